//! Facts about a function. Each is computed from it and holds until it changes.

pub(crate) mod aliases;
pub mod conditions;
mod dominators;
mod known;
mod linear;
mod live;
mod liveness;
mod loops;
mod marks;
mod phi_facts;
mod schedule;
mod uniformity;

use std::sync::Arc;

use cranelift_entity::{EntityRef, SecondaryMap};

pub use dominators::{Dominators, reverse_postorder};
pub use known::Known;
pub use linear::{Linear, Term};
pub use live::{Live, Users, live_values};
pub use liveness::Liveness;
pub use loops::Loops;
pub(crate) use marks::Marks;
pub(crate) use phi_facts::refine_phis;
pub use schedule::Schedule;
pub use uniformity::Uniformity;

use crate::{Function, Value};

/// A map that need not grow as it is filled.
pub(crate) fn sized<Key: EntityRef, Entry: Clone + Default>(keys: usize) -> SecondaryMap<Key, Entry> {
    let mut map = SecondaryMap::new();
    map.resize(keys);
    map
}

/// Where everything in a function stands.
pub struct Layout {
    pub dominators: Dominators,
    pub loops: Loops,
    pub schedule: Schedule,
}

impl Layout {
    pub fn of(function: &Function) -> Layout {
        Layout::with_live(function, Arc::new(Live::of(function)))
    }

    pub(crate) fn with_live(function: &Function, live: Arc<Live>) -> Layout {
        let dominators = Dominators::of(function);
        debug_assert!(live.values == live_values(function, &dominators.order));
        let loops = Loops::new(&dominators);
        Layout { schedule: Schedule::new(function, &dominators, &loops, live), loops, dominators }
    }

    /// Whether all the pinned operations that `needed` rests on have run wherever `user` is computed.
    pub(crate) fn is_ready_for(&self, function: &Function, needed: Value, user: Value) -> bool {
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
}
