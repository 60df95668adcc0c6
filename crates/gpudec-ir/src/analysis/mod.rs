//! Facts about a function. Each is computed from it and holds until it changes.

pub(crate) mod aliases;
pub mod conditions;
mod dominators;
mod known;
mod linear;
mod liveness;
mod loops;
mod marks;
mod phi_facts;
mod schedule;
mod uniformity;

pub use dominators::{Dominators, reverse_postorder};
pub use known::Known;
pub use linear::{Linear, Term};
pub use liveness::Liveness;
pub use loops::Loops;
pub(crate) use marks::Marks;
pub(crate) use phi_facts::refine_phis;
pub use schedule::{Schedule, Users, live_values};
pub use uniformity::Uniformity;

/// Where everything in a function stands.
pub struct Layout {
    pub dominators: Dominators,
    pub loops: Loops,
    pub schedule: Schedule,
}

impl Layout {
    pub fn of(function: &crate::Function) -> Layout {
        Layout::with_live(function, None)
    }

    /// Whether all the pinned operations that `needed` rests on have run wherever `user` is computed.
    pub(crate) fn is_ready_for(&self, function: &crate::Function, needed: crate::Value, user: crate::Value) -> bool {
        let (earliest, block) = (self.schedule.earliest(needed), self.schedule.block(user));
        let later = self.schedule.list(block).iter().skip_while(|&&value| value != user);
        let waits = || {
            function.depends_on(
                &[needed],
                &later.copied().filter(|&value| function[value].op.is_pinned()).collect::<Vec<_>>(),
            )
        };
        self.dominators.dominates(earliest, block) && (earliest != block || !waits())
    }

    /// Takes the live values, if they are at hand.
    pub(crate) fn with_live(function: &crate::Function, live: Option<Vec<crate::Value>>) -> Layout {
        let dominators = Dominators::of(function);
        debug_assert!(live.as_ref().is_none_or(|live| *live == live_values(function, &dominators.order)));
        let (loops, live) = (Loops::new(&dominators), live.unwrap_or_else(|| live_values(function, &dominators.order)));
        Layout { schedule: Schedule::around_loops(function, &dominators, &loops, live), loops, dominators }
    }
}
