//! Jump threading: follows one lane's path through the blocks whose branches that path has already decided.
//!
//! It runs in two ways. First it removes the masks: each change of the active lanes becomes a branch, and the side that
//! is switched off is threaded on to where the lane wakes. Later it removes the flags that compilers use to give
//! branches one entry and one exit. Either way each block that does real work exists once in the result.

mod emit;
mod facts;
mod junk;
mod plan;

use super::{lockstep, rounds, shortcuts, unequal_sides};
use crate::{Builder, Function, Op, Terminator, Type};

/// What removing the masks leaves for the case that it has lost something.
pub(super) struct Unmasked {
    pub wave_form: Function,
    /// The addresses of the operations that lanes reach in turns, though no loop of a single lane says so.
    pub out_of_step: Vec<u64>,
}

pub(super) fn remove_masks(b: &mut Builder) -> Option<Unmasked> {
    if !b.blocks().any(|block| matches!(b[block].terminator, Terminator::Mask(..))) {
        return None;
    }
    rounds::separate_loops(b);
    let scalars = shortcuts::mark_stale_scalars(b);
    let layout = b.layout();
    let planner = plan::Planner::new(b, &layout, false);
    let plan = planner.plan();
    let (threaded, mut out_of_step) = emit::emit(&planner, &plan, Some(&scalars), b.rules());
    let asking = scalars.asking.or_else(|| unequal_sides::find(b, &layout, &plan.idle_blocks(), &scalars));
    out_of_step.extend(&scalars.missed);
    let wave_form = std::mem::replace(&mut **b, threaded);
    if let Some(origin) = asking {
        let note = b.signature.note("any_active", lockstep::ASKS_FOR_OTHERS);
        b.origin = origin;
        b.append(Function::ENTRY, Op::Gap { note, unmasked: true }, Type::VOID, &[]);
    }
    Some(Unmasked { wave_form, out_of_step })
}

pub(super) fn remove_flags(b: &mut Builder) -> bool {
    if b.blocks().count() == 1 {
        return false;
    }
    let layout = b.layout();
    let planner = plan::Planner::new(b, &layout, true);
    let plan = planner.plan();
    if !planner.decides_anything(&plan) {
        return false;
    }
    let (threaded, _) = emit::emit(&planner, &plan, None, b.rules());
    **b = threaded;
    true
}

pub(super) fn remove_junk(b: &mut Builder) -> bool {
    if b.blocks().all(|block| b[block].phis.is_empty()) {
        return false;
    }
    let layout = b.layout();
    let planner = plan::Planner::new(b, &layout, false);
    let unused = junk::unused_inputs(&planner, &planner.plan());
    for &(phi, index) in &unused {
        let ty = b[phi].ty;
        b[phi].args[index] = b.undef(ty);
    }
    !unused.is_empty()
}
