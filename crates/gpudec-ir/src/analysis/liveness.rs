//! Which values are still needed on entry to each block.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{Schedule, sized};
use crate::types::each_bit;
use crate::{Block, Function, Value};

type Values = SmallVec<[Value; 6]>;

pub struct Liveness {
    live_in: SecondaryMap<Block, Values>,
}

#[derive(Clone, Default)]
struct Tally {
    /// Of the values that are live on entry to a block.
    count: usize,
    /// Those of the current batch.
    bits: u64,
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
        let blocks = if uses.is_empty() { 0 } else { function.blocks.len() };
        let (mut live_in, mut tallies): (SecondaryMap<Block, Values>, SecondaryMap<Block, Tally>) =
            (sized(blocks), sized(blocks));
        uses.sort_unstable();
        let by_value: Vec<&[(Value, Block)]> = uses.chunk_by(|left, right| left.0 == right.0).collect();
        let (mut work, mut reached) = (Vec::new(), Vec::new());
        // A long function's lists do not fit in the cache, so each is written once for a batch of values.
        for batch in by_value.chunks(u64::BITS as usize) {
            for (bit, uses) in batch.iter().enumerate() {
                let (home, room) = (schedule.block(uses[0].0), room(uses[0].0));
                work.extend(uses.iter().map(|&(_, block)| block));
                while let Some(block) = work.pop() {
                    let Tally { count, bits } = &mut tallies[block];
                    if block != home && *bits >> bit == 0 && *count < room {
                        reached.extend((*bits == 0).then_some(block));
                        (*count, *bits) = (*count + 1, *bits | 1 << bit);
                        work.extend(&schedule.dominators.predecessors[block]);
                    }
                }
            }
            for block in reached.drain(..) {
                let bits = std::mem::take(&mut tallies[block].bits);
                live_in[block].reserve(bits.count_ones() as usize);
                live_in[block].extend(each_bit(bits).map(|bit| batch[bit][0].0));
            }
        }
        Liveness { live_in }
    }

    /// In ascending order, without the block's own phis.
    pub fn live_in(&self, block: Block) -> &[Value] {
        &self.live_in[block]
    }
}

#[test]
fn values_live_to_their_uses_as_far_as_there_is_room() {
    const COUNT: usize = 150;
    let loads: String = (0..COUNT).map(|index| format!("%v{index} = i32 load plain %data\n")).collect();
    let store = |index: usize| format!("jump use{index}\nuse{index}:\nstore plain %data %v{index}\n");
    let stores: String = (0..COUNT).map(store).collect();
    let text = format!("kernel test(global i32)\nstart:\n%data = global param 0\n{loads}{stores}return\n");
    let function = crate::text::parse(&text).unwrap();
    let (layout, loaded) = (function.last_layout(), &function[Function::ENTRY].body);
    let uses = || layout.schedule.use_sites(&function, &layout.dominators, |value| loaded.contains(&value));
    let whole = Liveness::new(&function, &layout.schedule, uses());
    let cramped = Liveness::with_room(&function, &layout.schedule, uses(), |_| 70);
    assert_eq!((loaded.len(), whole.live_in(Function::ENTRY)), (COUNT, &[][..]));
    for (index, &block) in layout.dominators.order[1..].iter().enumerate() {
        assert_eq!(whole.live_in(block), &loaded[index..]);
        assert_eq!(cramped.live_in(block), &loaded[index..COUNT.min(index + 70)]);
    }
}
