//! One wavefront's way through a rehearsal.

use std::hash::BuildHasher;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::{Basis, LARGE, LOGIC_DEPTH, Launch, Rehearsal, Touch, is_computed};
use crate::analysis::aliases::{qualifiers, root};
use crate::interpret::each_lane;
use crate::passes::ordering::{shared_space, writes};
use crate::{Block, Function, Op, Query, Space, Terminator, Value, eval};

/// Enough to halve the largest group down to one.
const MOST_ROUNDS: u32 = 12;
/// For a loop whose end is not known, or that has loops in it.
const FEW_ROUNDS: u32 = 3;
const MOST_TOUCHES: usize = 1 << 21;

struct Wave<'a> {
    plan: &'a Rehearsal<'a>,
    launch: Launch,
    group: u64,
    wave: u64,
    /// For each slot, a number for each lane.
    values: Vec<u64>,
    barriers: u32,
    round: u32,
    touches: &'a mut Vec<Touch>,
    spoilt: &'a mut FxHashSet<Value>,
}

/// Adds what one wavefront of a group touches.
pub fn run(
    plan: &Rehearsal,
    launch: Launch,
    [group, wave]: [u64; 2],
    touches: &mut Vec<Touch>,
    spoilt: &mut FxHashSet<Value>,
) {
    let values = vec![0; plan.slot_count * plan.lanes as usize];
    Wave { plan, launch, group, wave, values, barriers: 0, round: 0, touches, spoilt }.run();
}

impl Wave<'_> {
    /// Takes the blocks in the order of the loops, so that lanes meet again as early as they can.
    fn run(mut self) {
        let (f, loops) = (self.plan.f, &self.plan.layout.loops);
        let items = (self.launch.shape.iter().product::<u64>() - self.wave * self.plan.lanes).min(self.plan.lanes);
        let mut waiting: SecondaryMap<Block, u64> = SecondaryMap::new();
        waiting[Function::ENTRY] = u64::MAX >> (64 - items);
        let (mut open, mut position) = (Vec::<(Block, u32)>::new(), 0);
        loop {
            if let Some(&(header, round)) = open.last()
                && loops.order.get(position).is_none_or(|&block| !loops.contains(header, block))
            {
                open.pop();
                if waiting[header] != 0 && round <= MOST_ROUNDS.min(self.most_rounds(header, open.len())) {
                    open.push((header, round + 1));
                    (position, self.round) = (loops.position(header) as usize, self.round + 1);
                } else {
                    waiting[header] = 0;
                }
                continue;
            }
            let Some(&block) = loops.order.get(position).filter(|_| self.touches.len() < MOST_TOUCHES) else { return };
            position += 1;
            let active = std::mem::take(&mut waiting[block]);
            if active == 0 {
                continue;
            }
            if loops.is_header(block) && open.last().is_none_or(|own| own.0 != block) {
                open.push((block, 1));
            }
            self.plan.layout.schedule.list(block).iter().for_each(|&value| self.step(value, block, active));
            let sides = self.sides(block, active, &open);
            for (&next, lanes) in f[block].terminator.successors().iter().zip(sides) {
                let passed = f.passed(block, next).filter(|&(phi, _)| self.plan.slots[phi].is_some());
                let passed = passed.flat_map(|(phi, value)| each_lane(lanes).map(move |lane| (phi, value, lane)));
                let passed: Vec<_> =
                    passed.map(|(phi, value, lane)| (self.place(phi, lane), self.get(value, lane))).collect();
                passed.into_iter().for_each(|(place, bits)| self.values[place] = bits);
                waiting[next] |= lanes;
            }
        }
    }

    /// Fewer for a loop with others in it, and none again for one that lies deep, so that the work stays in proportion.
    fn most_rounds(&self, header: Block, depth: usize) -> u32 {
        let loops = &self.plan.layout.loops;
        match (loops.body(header)[1..].iter().any(|&block| loops.is_header(block)), depth) {
            (false, _) => MOST_ROUNDS,
            (true, ..2) => FEW_ROUNDS,
            (true, _) => 0,
        }
    }

    /// The lanes that go to each successor.
    fn sides(&self, block: Block, active: u64, open: &[(Block, u32)]) -> [u64; 2] {
        let Rehearsal { f, layout, uniformity, leads_to_access, .. } = self.plan;
        let Terminator::Branch(test, targets) = f[block].terminator else { return [active, 0] };
        let all_to = |side: usize| if side == 0 { [active, 0] } else { [0, active] };
        let (header, round) = open.last().copied().unwrap_or_default();
        let exit = targets.iter().position(|&target| !open.is_empty() && !layout.loops.contains(header, target));
        if let Some(exit) = exit {
            let most = if self.plan.basis[test] == Basis::Ids { MOST_ROUNDS } else { FEW_ROUNDS };
            if round > most.min(self.most_rounds(header, open.len() - 1)) {
                return all_to(exit);
            }
        }
        let is_new = |target: &Block| leads_to_access.contains(*target) && !self.plan.entered.contains(*target);
        if let Some(side) = targets.iter().position(is_new).filter(|_| self.launch.is_forced) {
            return if targets.iter().all(is_new) { [active; 2] } else { all_to(side) };
        }
        if self.plan.is_decided(test, block) || !uniformity.is_uniform(test, block) {
            return self.may_be(test, block, active, LOGIC_DEPTH);
        }
        // All wavefronts take the same side: the one with something to see, or each in turn.
        let is_worth = |target: Block| f[target].predecessors.len() == 1 && leads_to_access.contains(target);
        all_to(match (exit, targets.map(is_worth)) {
            (Some(exit), _) => 1 - exit,
            (_, [true, false]) => 0,
            (_, [false, true]) => 1,
            _ => (self.launch.number.ilog2() + round) as usize % 2,
        })
    }

    /// The lanes in which a condition may hold, and those in which it may not.
    fn may_be(&self, test: Value, block: Block, active: u64, depth: u32) -> [u64; 2] {
        if self.plan.is_decided(test, block) {
            let holds = each_lane(active).fold(0, |mask, lane| mask | (self.get(test, lane) & 1) << lane);
            return [holds, active & !holds];
        }
        let node = &self.plan.f[test];
        let part = |index: usize| self.may_be(node.args[index], block, active, depth - 1);
        match node.op {
            Op::Not if depth > 0 => {
                let [holds, fails] = part(0);
                [fails, holds]
            }
            Op::And | Op::Or if depth > 0 => {
                let [left, right] = [part(0), part(1)];
                match node.op {
                    Op::And => [left[0] & right[0], left[1] | right[1]],
                    _ => [left[0] | right[0], left[1] & right[1]],
                }
            }
            _ => [active; 2],
        }
    }

    fn place(&self, value: Value, lane: usize) -> usize {
        self.plan.slots[value].unwrap_or(0) * self.plan.lanes as usize + lane
    }

    fn get(&self, value: Value, lane: usize) -> u64 {
        self.values[self.place(value, lane)]
    }

    fn step(&mut self, value: Value, block: Block, active: u64) {
        let f = self.plan.f;
        self.barriers += u32::from(matches!(f[value].op, Op::Barrier(_)));
        if self.plan.accesses.contains(value) {
            self.touch(value, active);
        }
        if self.plan.slots[value].is_none() {
            return;
        }
        let (is_uniform, is_computed) = (self.plan.uniformity.is_uniform(value, block), is_computed(f, value));
        let mut shared = None;
        for lane in each_lane(active) {
            let bits = shared.unwrap_or_else(|| match is_computed {
                true => self.compute(value, lane),
                false => self.make_up(value, lane) & f[value].ty.mask(),
            });
            shared = is_uniform.then_some(bits);
            let place = self.place(value, lane);
            self.values[place] = bits;
        }
    }

    fn make_up(&self, value: Value, lane: usize) -> u64 {
        let item = self.wave * self.plan.lanes + lane as u64;
        match self.plan.basis[value] {
            // Only a path that no lane takes uses it, so it should lead far from everything else.
            _ if self.plan.f[value].op == Op::Undef => 0x2aaa_aaaa,
            Basis::Data if self.launch.has_permutation && !writes(self.plan.f, value) => item ^ 1,
            Basis::Data => {
                FxBuildHasher.hash_one((value, self.group, item, self.round)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 34
            }
            // Each pointer that is not followed leads to memory of its own.
            _ if self.plan.f[value].ty.space().is_some() => (value.index() as u64) << 40,
            _ if self.plan.in_address.contains(value) => self.launch.number,
            _ => LARGE,
        }
    }

    fn compute(&self, value: Value, lane: usize) -> u64 {
        let (f, node) = (self.plan.f, &self.plan.f[value]);
        let is_shared = self.launch.has_one_buffer && node.ty.space() == Some(Space::Global);
        match node.op {
            Op::WorkItem(query, dimension) => self.query(query, dimension.into(), lane),
            Op::Param(_) if is_shared && !qualifiers(f, value).restrict => 1 << 40,
            Op::Param(index) => (2 * u64::from(index) + 2) << (node.ty.bits() - 12),
            Op::Address(object) => (2 * object.index() as u64 + 1) << (node.ty.bits() - 12),
            Op::LanesBelow => (self.get(node.args[0], lane) & ((1 << lane) - 1)).count_ones().into(),
            Op::Break => 1,
            op => {
                let args: SmallVec<[u64; 4]> = node.args.iter().map(|&arg| self.get(arg, lane)).collect();
                eval(op, node.ty, node.args.first().map_or(node.ty, |&first| f[first].ty), &args).unwrap_or(0)
            }
        }
    }

    fn query(&self, query: Query, dimension: usize, lane: usize) -> u64 {
        const GROUPS: u64 = 16;
        let (shape, item) = (self.launch.shape, self.wave * self.plan.lanes + lane as u64);
        let local = item / shape[..dimension].iter().product::<u64>() % shape[dimension];
        // The second group is the neighbour along the first axis that has any length.
        let group =
            if shape[..dimension].iter().all(|&side| side == 1) && shape[dimension] > 1 { self.group } else { 0 };
        match query {
            Query::GlobalId | Query::GridId => group * shape[dimension] + local,
            Query::GlobalOffset => 0,
            Query::LocalId => local,
            Query::GroupId => group,
            Query::GlobalSize => GROUPS * shape[dimension],
            Query::NumGroups => GROUPS,
            Query::WorkDim => 3,
            _ => shape[dimension],
        }
    }

    fn touch(&mut self, access: Value, active: u64) {
        let f = self.plan.f;
        let (pointer, size) = (f[access].args[0], u64::from(f.accessed_type(access).bytes()));
        let (is_local, base) = (shared_space(f, access) == Some(Space::Local), root(f, pointer));
        if is_local && self.group > 0 {
            return;
        }
        let room =
            if let Op::Address(object) = f[base].op { f.signature.objects[object].size.into() } else { u64::MAX };
        let mut last = [None; 2];
        for lane in each_lane(active) {
            let address = self.get(pointer, lane);
            if address.wrapping_sub(self.get(base, lane)).saturating_add(size) > room {
                self.spoilt.extend((self.plan.basis[pointer] != Basis::Data).then_some(access));
                continue;
            }
            // Two lanes stand for all that share an address.
            if last == [Some(address); 2] {
                continue;
            }
            last = [last[1], Some(address)];
            let (mut at, end) = (address, address.saturating_add(size));
            while at < end {
                let count = (4 - at % 4).min(end - at);
                self.touches.push(Touch {
                    word: at / 4,
                    bytes: ((1 << count) - 1) << (at % 4),
                    access,
                    group: self.group as u8,
                    wave: self.wave as u8,
                    lane: lane as u8,
                    barriers: self.barriers,
                    round: self.round,
                });
                at += count;
            }
        }
    }
}
