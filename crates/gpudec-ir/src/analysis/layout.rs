//! Where everything in a function stands.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Dominators, Live, Loops, Schedule, live_values};
use crate::{Block, Function, Value};

/// What follows from the edges alone.
#[derive(Clone)]
pub struct ControlFlow {
    pub dominators: Arc<Dominators>,
    pub loops: Arc<Loops>,
    /// Each block's first and last successor.
    pub(crate) edges: Arc<[[Block; 2]]>,
}

fn edges(function: &Function) -> impl Iterator<Item = [Block; 2]> {
    function.blocks.values().map(|data| {
        let targets = data.terminator.successors();
        [targets.first(), targets.last()].map(|target| target.copied().unwrap_or(Function::ENTRY))
    })
}

impl ControlFlow {
    pub fn of(function: &Function) -> ControlFlow {
        let dominators = Arc::new(Dominators::of(function));
        ControlFlow { loops: Arc::new(Loops::new(&dominators)), dominators, edges: edges(function).collect() }
    }

    pub(crate) fn fits(&self, function: &Function) -> bool {
        self.edges.len() == function.blocks.len() && edges(function).eq(self.edges.iter().copied())
    }
}

pub struct Layout {
    pub dominators: Arc<Dominators>,
    pub loops: Arc<Loops>,
    pub schedule: Schedule,
}

impl Layout {
    pub fn of(function: &Function) -> Layout {
        Layout::new(function, ControlFlow::of(function), Arc::new(Live::of(function)))
    }

    pub(crate) fn new(
        function: &Function,
        ControlFlow { dominators, loops, .. }: ControlFlow,
        live: Arc<Live>,
    ) -> Layout {
        debug_assert!(
            BTreeSet::from_iter(&live.values)
                .into_iter()
                .eq(BTreeSet::from_iter(&live_values(function, &dominators.order)))
        );
        Layout { schedule: Schedule::new(function, dominators.clone(), &loops, live), loops, dominators }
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
