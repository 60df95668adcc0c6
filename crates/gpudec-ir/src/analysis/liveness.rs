//! Which values are still needed on entry to each block.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{Schedule, sized};
use crate::{Block, Function, Value};

type Values = SmallVec<[Value; 6]>;

pub struct Liveness {
    live_in: SecondaryMap<Block, Values>,
}

impl Liveness {
    /// Tracks only the values in `uses`, each of which comes with a block that uses it.
    pub fn new(function: &Function, schedule: &Schedule, uses: Vec<(Value, Block)>) -> Liveness {
        Liveness::with_room(function, schedule, uses, |_| usize::MAX)
    }

    /// Leaves a value out of the blocks that have as many as its `room` already, and out of the ways to those.
    pub fn with_room(
        function: &Function,
        schedule: &Schedule,
        mut uses: Vec<(Value, Block)>,
        room: impl Fn(Value) -> usize,
    ) -> Liveness {
        let mut live_in: SecondaryMap<Block, Values> = sized(if uses.is_empty() { 0 } else { function.blocks.len() });
        uses.sort_unstable();
        let mut work = Vec::new();
        for (value, block) in uses {
            let (home, room) = (schedule.block(value), room(value));
            work.push(block);
            while let Some(block) = work.pop() {
                let live = &mut live_in[block];
                if block != home && live.last() != Some(&value) && live.len() < room {
                    live.push(value);
                    work.extend(&schedule.dominators.predecessors[block]);
                }
            }
        }
        Liveness { live_in }
    }

    /// In ascending order, without the block's own phis.
    pub fn live_in(&self, block: Block) -> &[Value] {
        &self.live_in[block]
    }
}
