//! Removes the masks. Each change of the active lanes becomes a branch, and the side that is switched off is threaded on
//! to where the lane wakes.
//!
//! ```text
//!     mask %c b1             =>       branch %c b1 b2
//! b1: store plain %p 1            b1: store plain %p 1
//!     mask (not %c) b2                return
//! b2: store plain %p 2            b2: store plain %p 2
//! ```

use super::{rounds, skips, unequal_sides};
use crate::passes::control::threading::emit::emit;
use crate::passes::control::threading::plan::Planner;
use crate::passes::pass::{Context, Pass};
use crate::{Builder, Function, Loss, Op, Terminator, Type};

pub const PASS: Pass = Pass::in_context("unmask", remove_masks).regrouping();

fn remove_masks(b: &mut Builder, context: &mut Context) -> bool {
    if !b.blocks().any(|block| matches!(b[block].terminator, Terminator::Mask(..))) {
        return false;
    }
    rounds::separate_loops(b);
    let scalars = skips::mark_stale_scalars(b);
    let layout = b.layout();
    let planner = Planner::new(b, &layout, false);
    let plan = planner.plan();
    let (threaded, out_of_step) = emit(&planner, &plan, Some(&scalars), b.rules());
    let asking = scalars.asking.or_else(|| unequal_sides::find(b, &layout, &plan.idle_blocks(), &scalars));
    context.out_of_step = [out_of_step, scalars.missed].concat();
    context.wave_form = Some(std::mem::replace(&mut **b, threaded));
    if let Some(origin) = asking {
        let note = b.signature.loss("any_active", Loss::AsksForOthers);
        b.origin = origin;
        b.append(Function::ENTRY, Op::Gap { note, unmasked: true }, Type::VOID, &[]);
    }
    true
}
