//! One wavefront's way through a rehearsal.

use std::hash::BuildHasher;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::plan::{Basis, LOGIC_DEPTH, Rehearsal, RehearsalStep, RehearsedLaunch, Spaces};
use super::touches::Touch;
use crate::analysis::aliases::{qualifiers, root};
use crate::analysis::sized;
use crate::interpret::{RowForm, Rows};
use crate::passes::ordering::{shared_space, writes};
use crate::types::each_bit;
use crate::{Block, Function, Op, Query, Space, Terminator, Value, eval};

/// What a number is taken to be that no address uses, so that no bound stops a lane.
const LARGE: u64 = 1 << 20;
/// Enough to halve the largest group down to one.
const MOST_ROUNDS: u32 = 12;
/// For a loop whose end is not known, or that has loops in it.
const FEW_ROUNDS: u32 = 3;
const MOST_TOUCHES: usize = 1 << 19;

pub struct RehearsedWave<'a> {
    plan: &'a Rehearsal<'a>,
    launch: RehearsedLaunch,
    group: u64,
    wave: u64,
    /// One for each slot, and then room for the phis' next values.
    rows: Rows,
    /// The lanes that have a work-item.
    present: u64,
    barriers: u32,
    round: u32,
    touches: &'a mut Vec<Touch>,
    /// The accesses that have left their arrays.
    pub spoilt: EntitySet<Value>,
}

impl<'a> RehearsedWave<'a> {
    pub fn new(plan: &'a Rehearsal, launch: RehearsedLaunch, touches: &'a mut Vec<Touch>) -> RehearsedWave<'a> {
        let phis =
            plan.f.blocks().map(|block| plan.f[block].phis.iter().filter(|&&phi| plan.slots[phi].is_some()).count());
        let rows = Rows::new(plan.slot_count + phis.max().unwrap_or(0), plan.lanes as usize);
        RehearsedWave {
            plan,
            launch,
            group: 0,
            wave: 0,
            rows,
            present: 0,
            barriers: 0,
            round: 0,
            touches,
            spoilt: EntitySet::new(),
        }
    }

    /// Takes the blocks in the order of the loops, so that lanes meet again as early as they can.
    pub fn run(&mut self, group: u64, wave: u64, spaces: Spaces) {
        (self.group, self.wave, self.barriers, self.round) = (group, wave, 0, 0);
        let (f, loops) = (self.plan.f, &self.plan.layout.loops);
        let items = (self.launch.shape.iter().product::<u64>() - self.wave * self.plan.lanes).min(self.plan.lanes);
        let mut waiting: SecondaryMap<Block, u64> = sized(loops.order.len());
        self.present = u64::MAX >> (64 - items);
        waiting[Function::ENTRY] = self.present;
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
            if self.touches.len() >= MOST_TOUCHES {
                return;
            }
            let Some(&block) = loops.order.get(position) else { return };
            position += 1;
            let active = std::mem::take(&mut waiting[block]);
            if active == 0 {
                continue;
            }
            if loops.is_header(block) && open.last().is_none_or(|own| own.0 != block) {
                open.push((block, 1));
            }
            self.allow(active);
            self.plan.steps[block]
                .iter()
                .filter(|step| step.0.intersects(spaces))
                .for_each(|step| self.step(&step.1, active));
            let sides = self.sides(block, active, &open);
            for (&next, lanes) in f[block].terminator.successors().iter().zip(sides).filter(|side| side.1 != 0) {
                self.pass(block, next, lanes);
                waiting[next] |= lanes;
            }
        }
    }

    fn allow(&mut self, lanes: u64) {
        self.rows.writable = if lanes == self.present { u64::MAX } else { lanes };
    }

    /// Sets the phis, all at once.
    fn pass(&mut self, from: Block, to: Block, lanes: u64) {
        let plan = self.plan;
        let passed = || plan.f.passed(from, to).filter(|&(phi, _)| plan.slots[phi].is_some()).zip(plan.slot_count..);
        self.allow(self.present);
        passed().for_each(|((_, value), spare)| self.rows.copy(spare, plan.slot(value)));
        self.allow(lanes);
        passed().for_each(|((phi, _), spare)| self.rows.copy(plan.slot(phi), spare));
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
        if let Some(side) = targets.iter().position(is_new)
            && self.launch.is_forced
        {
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
            let holds = self.rows.ballot(self.plan.slot(test)) & active;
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

    fn get(&self, value: Value, lane: usize) -> u64 {
        self.rows.lanes(self.plan.slot(value))[lane]
    }

    fn step(&mut self, step: &RehearsalStep, active: u64) {
        match *step {
            RehearsalStep::Barrier => self.barriers += 1,
            RehearsalStep::Access(access) => self.touch(access, active),
            RehearsalStep::Compute { slot, ref arithmetic, args, count } => match args.map(|arg| self.rows.form(arg)) {
                [RowForm::Uniform(x), RowForm::Uniform(y), RowForm::Uniform(z)] => {
                    let mut out = [0];
                    arithmetic.compute(&mut out, &[&[x][..], &[y], &[z]][..count], None);
                    self.rows.set_uniform(slot, out[0]);
                }
                _ => self.rows.compute(slot, args, |out, args| arithmetic.compute(out, &args[..count], None)),
            },
            RehearsalStep::Work(value, is_uniform) => {
                self.plan.f[value].args.iter().for_each(|&arg| self.rows.spread(self.plan.slot(arg)));
                self.set(value, is_uniform, active, RehearsedWave::compute);
            }
            RehearsalStep::MakeUp(value, is_uniform) => self.set(value, is_uniform, active, RehearsedWave::make_up),
        }
    }

    #[inline]
    fn set(&mut self, value: Value, is_uniform: bool, active: u64, bits: impl Fn(&Self, Value, usize) -> u64) {
        let (slot, mask) = (self.plan.slot(value), self.plan.f[value].ty.mask());
        if is_uniform {
            return self.rows.set_uniform(slot, bits(self, value, active.trailing_zeros() as usize) & mask);
        }
        let mut lanes = [0; 64];
        each_bit(active).for_each(|lane| lanes[lane] = bits(self, value, lane) & mask);
        self.rows.set_lanes(slot, &lanes);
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
        let room =
            if let Op::Address(object) = f[base].op { f.signature.objects[object].size.into() } else { u64::MAX };
        let [slot, base_slot] = [pointer, base].map(|value| self.plan.slot(value));
        [slot, base_slot].into_iter().for_each(|slot| self.rows.spread(slot));
        let (addresses, mut lanes) = (self.rows.lanes(slot), active);
        if room < u64::MAX {
            let (start, places) = (self.get(base, active.trailing_zeros() as usize), (room + 1).saturating_sub(size));
            let is_outside = |address: &u64| address.wrapping_sub(start) >= places;
            if addresses.iter().any(is_outside) {
                each_bit(active).filter(|&lane| is_outside(&addresses[lane])).for_each(|lane| lanes &= !(1 << lane));
            }
            self.spoilt.extend((lanes != active && self.plan.basis[pointer] != Basis::Data).then_some(access));
        }
        let (group, wave, barriers, round) = (self.group as u8, self.wave as u8, self.barriers, self.round);
        let (is_write, size) = (writes(f, access), size as u32);
        let touch =
            Touch { access, is_write, is_local, group, wave, barriers, round, size, lanes: 0..0, start: 0, step: 0 };
        touch.record(lanes, addresses, self.touches);
    }
}
