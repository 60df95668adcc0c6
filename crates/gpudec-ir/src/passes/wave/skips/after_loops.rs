//! How a bit is used after the loop that changes it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::flags::is_choice;
use super::{Fork, Skips};
use crate::analysis::Layout;
use crate::{Block, Op, Value};

impl Skips<'_> {
    /// Whether compiled code asks for a bit after the loop that changes it. One compiler does by mistake, for a uniform
    /// condition, and a vote on that goes well among all the lanes that entered the loop.
    pub fn is_asked_for(&self, bit: Value, header: Block) -> bool {
        let (f, Layout { schedule, loops, dominators, .. }) = (self.f, self.layout);
        let has_fewer_lanes = |block: Block| {
            let mut sides =
                dominators.ancestors(block).take_while(|&side| !dominators.dominates(dominators.parent(side), header));
            sides.any(|side| {
                Fork::of(f, dominators.parent(side)).is_some_and(|fork| {
                    fork.busy == side && f[fork.condition].op == Op::AnyActive && !loops.contains(header, fork.block)
                })
            })
        };
        let is_inside = |value: Value| loops.contains(header, schedule.block(value));
        let (mut work, mut seen) = (vec![bit], FxHashSet::default());
        while let Some(value) = work.pop() {
            // Once it is outside, it may come back with the next start of the loop.
            for &user in self.users()[value].iter().filter(|&&user| value != bit || !is_inside(user)) {
                match f[user].op {
                    Op::And | Op::Not | Op::Phi => work.extend(seen.insert(user).then_some(user)),
                    Op::Or | Op::Xor if !is_inside(user) => work.extend(seen.insert(user).then_some(user)),
                    _ if is_choice(f, user) => return true,
                    Op::Any | Op::AnyLane if f[value].op == Op::And && has_fewer_lanes(schedule.block(user)) => {
                        return true;
                    }
                    _ => {}
                }
            }
        }
        false
    }

    /// Whether such a bit decides which lanes are on after its loop, with no merge on the way. `masks` has the condition
    /// of each change of the mask, and its block.
    pub fn narrows_mask(&self, bit: Value, header: Block, masks: &FxHashMap<Value, Block>) -> bool {
        let (mut work, mut seen) = (vec![bit], FxHashSet::default());
        while let Some(value) = work.pop() {
            if masks.get(&value).is_some_and(|&block| !self.layout.loops.contains(header, block)) {
                return true;
            }
            let users = self.users()[value].iter().copied();
            work.extend(users.filter(|&user| matches!(self.f[user].op, Op::And | Op::Not) && seen.insert(user)));
        }
        false
    }
}
