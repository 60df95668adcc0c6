//! Which values are still needed on entry to each block.

use cranelift_entity::SecondaryMap;

use super::Schedule;
use crate::{Block, Function, Value};

pub struct Liveness {
    live_in: SecondaryMap<Block, Vec<Value>>,
}

impl Liveness {
    /// Tracks only the values in `uses`, each of which comes with a block that uses it.
    pub fn new(function: &Function, schedule: &Schedule, mut uses: Vec<(Value, Block)>) -> Liveness {
        let mut live_in: SecondaryMap<Block, Vec<Value>> = SecondaryMap::new();
        uses.sort_unstable();
        let mut work = Vec::new();
        for (value, block) in uses {
            work.push(block);
            while let Some(block) = work.pop() {
                if block != schedule.block(value) && live_in[block].last() != Some(&value) {
                    live_in[block].push(value);
                    work.extend(&function[block].predecessors);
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
