//! A comparison clears the bits of the lanes that are switched off. So what such a lane later finds in that mask depends on
//! whether any other lane ran the comparison.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::{Fork, Skips};
use crate::analysis::{Layout, Liveness};
use crate::{Block, Function, Op, Type, Value};

/// How far the logic that makes a mask is taken apart.
const LOGIC_DEPTH: u32 = 6;

impl Skips<'_> {
    /// What some code makes of an idle lane's bit of a mask, if that is the same whatever the lane had.
    fn idle_bit(&self, bit: Value, is_inside: &impl Fn(Value) -> bool, depth: u32) -> Option<bool> {
        let node = &self.f[bit];
        let of = |index: usize| self.idle_bit(node.args[index], is_inside, depth.checked_sub(1)?);
        match node.op {
            Op::Const(truth) => Some(truth == 1),
            _ if !is_inside(bit) => None,
            Op::Active => (!self.woken.contains(self.layout.schedule.block(bit))).then_some(false),
            Op::Phi if is_mask(self.f, bit) => Some(false),
            Op::Not => of(0).map(|truth| !truth),
            Op::Xor => Some(of(0)? != of(1)?),
            Op::And | Op::Or => {
                let (decisive, bits) = (node.op == Op::Or, [of(0), of(1)]);
                if bits.contains(&Some(decisive)) { Some(decisive) } else { bits[0].and(bits[1]) }
            }
            _ => None,
        }
    }

    /// The bits of masks that a lane takes out of a loop, though later rounds would clear them.
    pub(super) fn cleared_after_loops(&self) -> Vec<Value> {
        let (f, Layout { schedule, loops, dominators, .. }) = (self.f, self.layout);
        let is_bit = |value: Value| {
            (is_mask(f, value) || is_comparison_of_lanes(f, value))
                && loops.enclosing(schedule.earliest(value)).next().is_some()
        };
        let liveness = LazyCell::new(|| Liveness::new(f, schedule, schedule.use_sites(f, dominators, is_bit)));
        let mut cleared = Vec::new();
        for Fork { block, idle, .. } in self.forks() {
            let Some(header) = loops.left_between(block, idle).last() else { continue };
            let is_inside = |value: Value| loops.contains(header, schedule.earliest(value));
            // The lane is off already under the mask with which it leaves.
            cleared.extend(liveness.live_in(idle).iter().copied().filter(|&bit| {
                schedule.earliest(bit) != block
                    && self.idle_bit(bit, &is_inside, LOGIC_DEPTH) == Some(false)
                    && (!f.signature.has_compiled_branches || self.is_asked_for(bit, header))
            }));
        }
        cleared
    }

    /// Whether compiled code asks for such a bit after its loop. LLVM does by mistake, for a uniform condition, and that
    /// goes well among all the lanes that entered the loop. Otherwise it only merges the bit into flags, as junk.
    fn is_asked_for(&self, bit: Value, header: Block) -> bool {
        let (f, Layout { schedule, loops, dominators, .. }) = (self.f, self.layout);
        let has_fewer_lanes = |block: Block| {
            let is_new = |fork: Block| !dominators.dominates(fork, header) && !loops.contains(header, fork);
            let mut forks = self.forks().filter(|fork| f[fork.condition].op == Op::AnyActive && is_new(fork.block));
            forks.any(|fork| dominators.dominates(fork.busy, block))
        };
        let (mut work, mut seen) = (vec![bit], FxHashSet::default());
        while let Some(value) = work.pop() {
            // Once it is outside, it may come back with the next start of the loop.
            let is_later = |user: &&Value| value != bit || !loops.contains(header, schedule.block(**user));
            for &user in self.users()[value].iter().filter(is_later) {
                match f[user].op {
                    Op::And | Op::Not | Op::Phi => work.extend(seen.insert(user).then_some(user)),
                    Op::Any | Op::AnyLane if f[value].op == Op::And && has_fewer_lanes(schedule.block(user)) => {
                        return true;
                    }
                    Op::Select if f[user].args[0] == value => return true,
                    _ => {}
                }
            }
        }
        false
    }

    /// Whether the code behind a short cut would clear a phi's bit, for which the short cut is the input at `index`.
    pub(super) fn is_cleared(&self, fork: Fork, join: Block, phi: Value, index: usize) -> bool {
        let (f, Layout { schedule, dominators, .. }) = (self.f, self.layout);
        if f[phi].ty != Type::BOOL || self.uniform.contains(phi) || f[fork.condition].op != Op::AnyActive {
            return false;
        }
        let is_under_mask = |value: Value| {
            schedule.earliest(value) == fork.block || dominators.dominates(fork.busy, schedule.earliest(value))
        };
        let is_off = |bit: Value| self.idle_bit(bit, &is_under_mask, LOGIC_DEPTH) == Some(false);
        // A compiler sets a flag in a branch only where the other lanes' bits are clear already, or junk.
        let is_flag = || {
            let selects = |value: Value| self.users()[value].iter().any(|&user| f[user].op == Op::Select);
            let is_selecting = selects(phi) || f.find(Op::Not, Type::BOOL, &[phi]).is_some_and(selects);
            f.signature.has_compiled_branches && !is_selecting
        };
        let (passed, edges) = (f[phi].args[index], f[join].predecessors.iter().zip(&f[phi].args));
        if f[passed].op == Op::Undef || is_off(passed) {
            return false;
        }
        let inputs = edges.filter(|&(&edge, _)| dominators.dominates(fork.busy, edge));
        let (mut work, mut seen): (Vec<Value>, _) = (inputs.map(|(_, &new)| new).collect(), FxHashSet::default());
        while let Some(new) = work.pop() {
            if is_off(new) {
                return !is_flag();
            }
            if f[new].op == Op::Phi && dominators.dominates(fork.busy, schedule.block(new)) && seen.insert(new) {
                work.extend(&f[new].args);
            }
        }
        false
    }
}

/// Whether it is the lane's bit of the mask, which a loop hands from round to round.
fn is_mask(f: &Function, value: Value) -> bool {
    let inputs = || f[value].args.iter().map(|&arg| f[arg].op);
    match f[value].op {
        Op::Phi => inputs().any(|op| op == Op::Active) && inputs().all(|op| matches!(op, Op::Active | Op::Phi)),
        op => op == Op::Active,
    }
}

fn is_comparison_of_lanes(f: &Function, value: Value) -> bool {
    let is_test = |test: Value| f[f.as_unary(Op::Not, test).unwrap_or(test)].op.is_comparison();
    f[value].ty == Type::BOOL && f.either_order(Op::And, value).any(|[_, test]| is_test(test))
}
