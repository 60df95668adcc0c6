//! Jump threading: follows one lane's path through the blocks whose branches that path has already decided.
//!
//! It runs in two ways. First it removes the masks: each change of the active lanes becomes a branch, and the side that
//! is switched off is threaded on to where the lane wakes. Later it removes the flags that compilers use to give
//! branches one entry and one exit. Either way each block that does real work exists once in the result.

mod emit;
mod facts;
mod junk;
mod plan;

use super::shortcuts;
use crate::{Builder, Terminator};

pub(super) fn remove_masks(b: &mut Builder) -> bool {
    if !b.blocks().any(|block| matches!(b[block].terminator, Terminator::Mask(..))) {
        return false;
    }
    let scalars = shortcuts::mark_stale_scalars(b);
    let layout = b.layout();
    let planner = plan::Planner::new(b, &layout, false);
    let threaded = emit::emit(&planner, &planner.plan(), Some(&scalars), b.rules());
    **b = threaded;
    true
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
    let threaded = emit::emit(&planner, &plan, None, b.rules());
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
