//! Joins that only pass values on.
//!
//! ```text
//! inner: %x = phi a 1, b 2; jump outer     =>    outer: %y = phi a 1, b 2, c 3
//! outer: %y = phi inner %x, c 3
//!
//! done:  %at = phi found %i, missing -1    =>    found:   store %p %i; return
//!        store %p %at; return                    missing: store %p -1; return
//! ```

use super::loops::rewrite;
use crate::passes::pass::Pass;
use crate::{Args, Block, Builder, Function, Op, Terminator, Value};

pub const MERGE: Pass = Pass::new("joins", merge).idiom();
pub const EARLY_RETURNS: Pass = Pass::new("early-returns", copy_last_store).idiom();

/// Merges a join that does nothing into the join that follows it.
fn merge(b: &mut Builder) -> bool {
    let is_idle = |f: &Function, block: Block| {
        f[block].predecessors.len() > 1
            && f[block].body.is_empty()
            && matches!(f[block].terminator, Terminator::Jump(_))
    };
    if !b.blocks().any(|block| is_idle(b, block)) {
        return false;
    }
    let (layout, mut changed) = (b.layout(), false);
    for &block in &layout.dominators.order {
        let (true, Terminator::Jump(next)) = (is_idle(b, block), b[block].terminator) else { continue };
        let passed: Vec<Value> = b.passed(block, next).map(|(_, value)| value).collect();
        let is_only_passed =
            |&phi: &Value| layout.schedule.use_count(phi) as usize == passed.iter().filter(|&&own| own == phi).count();
        let by_jumps = b[block].predecessors.iter().all(|&from| b[from].terminator == Terminator::Jump(block));
        if [block, next].iter().any(|&own| layout.loops.is_header(own))
            || !by_jumps
            || !b[block].phis.iter().all(is_only_passed)
        {
            continue;
        }
        changed = true;
        for from in b[block].predecessors.clone() {
            let input =
                |&value: &Value| if b[block].phis.contains(&value) { b.incoming(value, block, from) } else { value };
            let inputs: Vec<Value> = passed.iter().map(input).collect();
            b.redirect(from, block, next);
            b[next].phis.clone().into_iter().zip(inputs).for_each(|(phi, input)| b[phi].args.push(input));
        }
    }
    changed
}

/// A search that stores what it found and returns, or else stores a default, has one store after the compiler. This
/// gives the default its own again, so that the loop needs no flag and no variable for the result.
fn copy_last_store(b: &mut Builder) -> bool {
    let is_last = |&block: &Block| {
        b[block].terminator == Terminator::Return && b[block].predecessors.len() == 2 && b[block].phis.len() == 1
    };
    let Some(join) = b
        .blocks()
        .filter(is_last)
        .find(|&block| matches!(*b[block].body, [store] if matches!(b[store].op, Op::Store(_))))
    else {
        return false;
    };
    let (layout, phi, store) = (b.layout(), b[join].phis[0], b[b[join].body[0]].clone());
    let left = |from: Block| layout.loops.left_between(*b[from].predecessors.first()?, from).next();
    let ends_loop = |&from: &Block| {
        left(from).is_some_and(|header| b[from].predecessors[0] == header)
            && b.as_constant(b.incoming(phi, join, from)).is_some()
    };
    let (edges, start) = (b[join].predecessors.clone(), layout.dominators.parent(join));
    if !edges.iter().any(ends_loop) || left(edges[0]) != left(edges[1]) || !layout.loops.is_header(start) {
        return false;
    }
    b.origin = store.origin;
    let on_edge = |&from: &Block| {
        let input = b.incoming(phi, join, from);
        let mut replace = |b: &mut Builder, value: Value| {
            Ok(if value == phi { Some(input) } else { (!b.depends_on(&[value], &[phi])).then_some(value) })
        };
        store.args.iter().map(|&arg| rewrite(b, arg, &mut replace)).collect::<Option<Args>>()
    };
    let Some(copies) = edges.iter().map(on_edge).collect::<Option<Vec<Args>>>() else { return false };
    for (from, args) in edges.into_iter().zip(copies) {
        b.append(from, store.op, store.ty, &args);
        b.detach(from, join);
        b[from].terminator = Terminator::Return;
    }
    true
}
