//! Masks are scalars, so code changes the bits of lanes that are switched off: a comparison clears them. What such a lane
//! later finds in that mask depends on whether any other lane ran the code.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::{Fork, Skips, is_formula};
use crate::analysis::{Layout, Liveness};
use crate::passes::wave::idle_bits::{Bit, IdleLogic};
use crate::{Block, Op, Terminator, Type, Value};

/// How far the logic before a branch is taken apart.
pub const LOGIC_DEPTH: u32 = 6;

impl Skips<'_> {
    fn is_bit(&self, value: Value) -> bool {
        self.f[value].ty == Type::BOOL && !self.uniform.contains(value)
    }

    /// The bit that a lane has as it takes a short cut.
    pub fn held(&self, fork: Fork, value: Value, depth: u32) -> Bit {
        let (node, is_near) = (&self.f[value], depth > 0 && self.layout.schedule.earliest(value) == fork.block);
        let found = match node.op {
            _ if self.f.as_unary(Op::AnyLane, fork.condition) == Some(value) => Bit::Known(false),
            Op::Active if is_near && self.f[fork.condition].op == Op::AnyActive => Bit::Known(false),
            _ if is_near || node.args.is_empty() => Bit::of(node, |arg| self.held(fork, arg, depth - 1)),
            _ => Bit::Unknown,
        };
        if found == Bit::Unknown { Bit::Old(value, true) } else { found }
    }

    /// The bits that the lane would have, had it idled through the blocks that it passes over, as often as they run.
    fn idled(&self, fork: Fork, bits: Vec<Value>, is_passed: impl Fn(Block) -> bool) -> IdleLogic {
        let (f, Layout { schedule, loops, .. }) = (self.f, self.layout);
        let is_early = |value: Value| loops.position(schedule.earliest(value)) <= loops.position(fork.block);
        let mut logic = IdleLogic::new(f, self.layout, bits, |value| is_passed(schedule.earliest(value)));
        let evaluate = |logic: &IdleLogic, value: Value| {
            let (node, home) = (&f[value], schedule.earliest(value));
            let starts_round = node.op == Op::Phi && loops.is_header(home) && loops.contains(home, fork.block);
            // The first idle round goes on from the lane's last active one.
            let operand = |arg: Value| match is_early(arg) && (starts_round || !is_early(value)) {
                true => logic.bit(arg).join(self.held(fork, arg, LOGIC_DEPTH)),
                false => logic.bit(arg),
            };
            match node.op {
                _ if !is_passed(home) => self.held(fork, value, LOGIC_DEPTH),
                Op::Active if !self.woken.contains(home) => Bit::Known(false),
                Op::Phi => {
                    let edges = f[home].predecessors.iter().zip(&node.args).filter(|&(&from, _)| is_passed(from));
                    edges.map(|(_, &arg)| operand(arg)).fold(Bit::Unreached, Bit::join)
                }
                _ => Bit::of(node, operand),
            }
        };
        while logic.update(evaluate) {}
        logic
    }

    fn may_differ(&self, fork: Fork, held: Value, idled: Bit) -> bool {
        ![Bit::Unreached, self.held(fork, held, LOGIC_DEPTH)].contains(&idled)
    }

    /// The phis whose bit the code behind a short cut may change. The short cut is their input at `index`.
    pub fn bits_changed_before(&self, fork: Fork, join: Block, index: usize) -> Vec<Value> {
        let (f, is_passed) = (self.f, |block: Block| self.layout.dominators.dominates(fork.busy, block));
        let inputs = |phi: Value| {
            f[join].predecessors.iter().zip(&f[phi].args).filter(|&(&from, _)| is_passed(from)).map(|(_, &new)| new)
        };
        let mut phis = f[join].phis.clone();
        phis.retain(|&phi| self.is_bit(phi) && !self.flags.contains(phi) && f[f[phi].args[index]].op != Op::Undef);
        if phis.is_empty() {
            return phis;
        }
        let logic = self.idled(fork, phis.iter().flat_map(|&phi| inputs(phi)).collect(), is_passed);
        phis.retain(|&phi| inputs(phi).any(|new| self.may_differ(fork, f[phi].args[index], logic.bit(new))));
        phis
    }

    /// The bits that a lane takes out of a loop, though later rounds may change them.
    pub fn bits_changed_after_loops(&self) -> Vec<Value> {
        let (f, Layout { schedule, loops, dominators, .. }) = (self.f, self.layout);
        let varies = |value: Value| {
            self.is_bit(value)
                && !f[value].op.is_comparison()
                && loops.enclosing(schedule.earliest(value)).next().is_some()
        };
        let formulas = LazyCell::new(|| schedule.closure(f, varies, |user| is_formula(f, user)));
        let uses = || schedule.use_sites(f, dominators, |value| formulas.contains(value));
        let liveness = LazyCell::new(|| Liveness::new(f, schedule, uses()));
        let masks = LazyCell::new(|| {
            let ends = f.blocks().filter(|&block| matches!(f[block].terminator, Terminator::Mask(..)));
            ends.filter_map(|block| Some((f[block].terminator.condition()?, block))).collect()
        });
        let mut changed = Vec::new();
        for fork in self.forks() {
            let Some(header) = loops.left_between(fork.block, fork.idle).last() else { continue };
            let is_inside = |value: &Value| loops.contains(header, schedule.earliest(*value));
            let (mut bits, mut work): (Vec<Value>, Vec<Value>) =
                liveness.live_in(fork.idle).iter().copied().filter(is_inside).partition(|&value| self.is_bit(value));
            // A value that the code computes after the loop may be one that the loop has computed too.
            let mut chosen = FxHashSet::default();
            while let Some(formula) = work.pop() {
                let parts = f[formula].args.iter().copied().filter(|&arg| formulas.contains(arg)).filter(is_inside);
                for part in parts.filter(|&part| chosen.insert(part)) {
                    if self.is_bit(part) { bits.push(part) } else { work.push(part) }
                }
            }
            let logic = self.idled(fork, bits.clone(), |block| loops.contains(header, block));
            let is_used = |bit: Value| {
                !f.signature.is_taken_for_compiled
                    || chosen.contains(&bit)
                    || self.is_asked_for(bit, header)
                    || self.narrows_mask(bit, header, &masks)
            };
            changed.extend(bits.into_iter().filter(|&bit| self.may_differ(fork, bit, logic.bit(bit)) && is_used(bit)));
        }
        changed
    }
}
