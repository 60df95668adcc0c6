//! A compiler leaves junk in the idle lanes' bits of its flags, and merges it from flag to flag. This tells such bits from
//! those that compiled code really uses.

use cranelift_entity::EntitySet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Fork, Skips};
use crate::analysis::Layout;
use crate::{Block, Function, Op, Type, Value};

/// Whether an operation uses the bits among its operands as data, and not to make masks or to branch.
fn is_choice(f: &Function, value: Value) -> bool {
    use Op::*;
    f[value].ty != Type::BOOL || !matches!(f[value].op, And | Or | Xor | Not | Select | Phi | Any | AnyLane)
}

/// The bits of compiled code that come from comparisons and only steer, so that they never choose between values. A
/// compiler changes such a flag for other lanes only where their bits are junk, or are right already.
pub fn find(f: &Function, layout: &Layout) -> EntitySet<Value> {
    let (values, mut flags) = (|| layout.schedule.values.iter().copied(), EntitySet::new());
    if !f.signature.is_taken_for_compiled {
        return flags;
    }
    let mut work: Vec<Value> =
        values().filter(|&own| is_choice(f, own)).flat_map(|own| &f[own].args).copied().collect();
    let mut choosing = EntitySet::new();
    while let Some(bit) = work.pop() {
        if f[bit].ty == Type::BOOL && choosing.insert(bit) && !f[bit].op.is_convergent() {
            work.extend(&f[bit].args);
        }
    }
    let numbers = layout.schedule.closure(f, |value| f[value].op == Op::LaneBit, |user| !is_choice(f, user));
    flags.extend(values().filter(|&bit| f[bit].ty == Type::BOOL && !choosing.contains(bit) && !numbers.contains(bit)));
    flags
}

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
