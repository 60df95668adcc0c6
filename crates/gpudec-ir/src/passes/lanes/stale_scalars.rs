//! Gives a lane that took a short cut the scalar that the others set meanwhile.
//!
//! ```text
//!       branch %c set join                  =>         branch %c set join
//! set:  jump join                                set:  jump join
//! join: %s = phi (stale %old) %new shared        join: %s = select (any %c) %new %old
//! ```

use cranelift_entity::EntitySet;

use crate::analysis::{Layout, Uniformity};
use crate::passes::pass::Pass;
use crate::{Block, Builder, Function, Op, Terminator, Type, Value};

pub const PASS: Pass = Pass::new("stale-scalars", settle_by_vote);

/// Where the lanes that passed over some code meet those that ran it, a vote tells whether any did.
fn settle_by_vote(b: &mut Builder) -> bool {
    if !b.mentions(|op| op == Op::Stale) {
        return false;
    }
    let layout = b.layout();
    let uniformity = Uniformity::new(b, &layout);
    let phis = b.blocks().flat_map(|join| b[join].phis.iter().map(move |&phi| (join, phi)));
    let found: Vec<_> =
        phis.filter_map(|(join, phi)| Some((join, phi, skip(b, &layout, &uniformity, join, phi)?))).collect();
    let mut replacements = Vec::new();
    for &(join, phi, Skip { mark, new, test, runs_if }) in &found {
        let old = b[mark].args[0];
        b.origin = b[mark].origin;
        let has_run = if runs_if { test } else { b.not(test) };
        let any = b.unplaced(Op::Any, Type::BOOL, &[has_run]);
        b[join].body.insert(0, any);
        let scalar = b.select(any, new, old);
        replacements.push((phi, scalar));
    }
    replacements.into_iter().for_each(|(phi, scalar)| b.replace(phi, scalar));
    !found.is_empty()
}

/// What the lanes that pass over some code hold, what that code sets, and the condition for running it.
struct Skip {
    mark: Value,
    new: Value,
    test: Value,
    runs_if: bool,
}

/// `None` unless one side of a branch gives the phi a stale input, and all the lanes of the other side come to it too.
fn skip(f: &Function, layout: &Layout, uniformity: &Uniformity, join: Block, phi: Value) -> Option<Skip> {
    let is_stale = |arg: Value| f[arg].op == Op::Stale;
    let (&mark, fork) = (f[phi].args.iter().find(|&&arg| is_stale(arg))?, layout.dominators.parent(join));
    let Terminator::Branch(test, targets) = f[fork].terminator else { return None };
    let &new = f[phi].args.iter().find(|&&arg| !is_stale(arg))?;
    let runs_code = |start: Block| {
        let mut inputs = f[phi].args.iter().zip(&f[join].predecessors);
        inputs.all(|(&arg, &from)| arg == if layout.dominators.dominates(start, from) { new } else { mark })
    };
    let is_at_hand = [new, mark].iter().all(|&own| layout.dominators.dominates(layout.schedule.earliest(own), fork));
    let side = targets.iter().position(|&start| runs_code(start))?;
    if !f[phi].shared || !is_at_hand || uniformity.is_uniform(test, fork) || layout.loops.is_header(join) {
        return None;
    }
    let (mut work, mut seen) = (vec![targets[side]], EntitySet::new());
    while let Some(block) = work.pop() {
        if block != join && seen.insert(block) {
            if f[block].terminator == Terminator::Return || !layout.dominators.dominates(targets[side], block) {
                return None;
            }
            work.extend(f[block].terminator.successors());
        }
    }
    Some(Skip { mark, new, test, runs_if: side == 0 })
}
