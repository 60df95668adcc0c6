//! An operand that must be in a scalar register is served by a loop, which repeats until the first lane's values are this
//! lane's own. So afterwards they are. The loop stays if its rounds matter to anything else.
//!
//! ```text
//! turn: %first = readfirst %key               =>   store plain %p %key
//!       branch (eq %first %key) done turn
//! done: store plain %p %first
//! ```

use gpudec_ir::passes::{Pass, has_break};
use gpudec_ir::{Block, Builder, Function, Op, Terminator, Value};

pub const PASS: Pass = Pass::new("waterfalls", unwind);

fn unwind(b: &mut Builder) -> bool {
    let waterfalls: Vec<(Block, Vec<Value>)> =
        b.blocks().filter_map(|block| Some((block, waterfall_reads(b, block)?))).collect();
    for (block, reads) in &waterfalls {
        b.decide_branch(*block, true);
        for &read in reads {
            let own = b[read].args[0];
            b.replace(read, own);
        }
    }
    !waterfalls.is_empty()
}

fn waterfall_reads(f: &Function, block: Block) -> Option<Vec<Value>> {
    let Terminator::Branch(condition, [_, again]) = f[block].terminator else { return None };
    let (latch, _) = Some(f.skip_empty(block, again)).filter(|edge| edge.1 == block)?;
    let waits_unchanged = f[block].phis.iter().all(|&phi| f.incoming(phi, block, latch) == phi);
    let (mut compared, mut work) = (Vec::new(), vec![condition]);
    while let Some(test) = work.pop()
        && compared.len() + work.len() <= 2 * f[block].body.len()
    {
        if let Some(both) = f.as_op::<2>(Op::And, test) {
            work.extend(both);
            continue;
        }
        compared.extend(f.either_order(Op::Eq, test).find_map(|[first, own]| reads_of(f, first, own))?);
    }
    let reads = &f[block].body;
    let is_exact = work.is_empty()
        && compared.iter().all(|read| reads.contains(read))
        && reads.iter().all(|read| compared.contains(read));
    (waits_unchanged && is_exact && !reads.is_empty() && !has_break(f, block)).then_some(compared)
}

/// The reads that make up `first`, if it is the first lane's `own`.
fn reads_of(f: &Function, first: Value, own: Value) -> Option<Vec<Value>> {
    if f.as_unary(Op::ReadFirst, first) == Some(own) {
        return Some(vec![first]);
    }
    let reads: [Value; 2] = f.as_op(Op::Pack, first)?;
    let halves = [f.as_unary(Op::ReadFirst, reads[0])?, f.as_unary(Op::ReadFirst, reads[1])?];
    let is_split = f.as_unary(Op::Trunc, halves[0]) == Some(own) && f.as_unary(Op::High, halves[1]) == Some(own);
    (is_split || f.as_op(Op::Pack, own) == Some(halves)).then(|| reads.to_vec())
}
