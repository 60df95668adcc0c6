//! Works out which addresses the lanes of a few wavefronts touch, to find the accesses by which they exchange values.
//!
//! Only addresses and the conditions on the way are computed. A parameter gets a made-up number, and a branch on data sends
//! its lanes both ways. Two lanes of one wavefront that meet at an address exchange there, unless lanes of different
//! wavefronts meet there too: lockstep would not help those, so no program relies on such a launch.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::{is_one_wavefront, shared_space, writes};
use crate::analysis::aliases::{qualifiers, root};
use crate::analysis::{Layout, Uniformity};
use crate::{AtomicOp, Block, Function, Op, Query, Space, Terminator, Value, eval};

/// What the numbers in addresses are taken to be, in turn. Any other is [`LARGE`], so that no bound stops a lane.
const NUMBERS: [u64; 4] = [1, 8, 64, 4096];
const LARGE: u64 = 1 << 20;
/// Enough to halve the largest group down to one.
const MOST_ROUNDS: u32 = 12;
/// For a loop whose end is not known, or that has loops in it.
const FEW_ROUNDS: u32 = 3;
/// How many earlier touches of a word each one is held against.
const MOST_COMPARED: usize = 24;
const MOST_TOUCHES: usize = 1 << 21;

/// Two accesses at which lanes of one wavefront meet, in the order in which they happen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Exchange {
    pub first: Value,
    pub second: Value,
    /// No loop has started another round in between.
    pub in_one_round: bool,
}

/// What a value rests on.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Basis {
    #[default]
    Ids,
    /// Numbers that all lanes share, such as parameters.
    Numbers,
    /// What each lane loads for itself.
    Data,
}

#[derive(Clone, Copy)]
struct Launch {
    shape: [u64; 3],
    number: u64,
    /// Each lane loads its neighbour's number, as if from a permutation. Otherwise data are random.
    has_permutation: bool,
    /// The host passes one buffer for all pointers that allow it.
    has_one_buffer: bool,
}

#[derive(Clone, Copy)]
struct Touch {
    word: u64,
    bytes: u8,
    access: Value,
    group: u8,
    wave: u8,
    lane: u8,
    barriers: u32,
    round: u32,
}

pub(super) struct Rehearsal<'a> {
    f: &'a Function,
    layout: &'a Layout,
    uniformity: &'a Uniformity<'a>,
    accesses: EntitySet<Value>,
    /// The blocks that dominate one of them.
    leads_to_access: EntitySet<Block>,
    basis: SecondaryMap<Value, Basis>,
    /// The values that are computed, each with its number among them, and those that addresses are made of.
    slots: SecondaryMap<Value, Option<usize>>,
    slot_count: usize,
    in_address: EntitySet<Value>,
    lanes: u64,
}

/// Whether the rehearsal computes an operation, as opposed to making up its result.
fn is_computed(f: &Function, value: Value) -> bool {
    let is_plain = |value: &Value| !f[*value].ty.is_vector() && !f[*value].ty.is_float();
    let node = &f[value];
    let is_known = matches!(node.op, Op::Phi | Op::WorkItem(..) | Op::Address(_) | Op::LanesBelow | Op::Break)
        || matches!(node.op, Op::Param(_)) && node.ty.space().is_some()
        || !node.op.is_pinned() && node.args.iter().all(is_plain) && eval(node.op, node.ty, node.ty, &[0; 4]).is_some();
    is_plain(&value) && is_known
}

impl<'a> Rehearsal<'a> {
    pub fn new(f: &'a Function, layout: &'a Layout, uniformity: &'a Uniformity, accesses: &[Value]) -> Self {
        let schedule = &layout.schedule;
        let (mut basis, mut leads_to_access) = (SecondaryMap::new(), EntitySet::new());
        let is_made_up = |value: Value| !is_computed(f, value);
        let is_data = |value: Value| is_made_up(value) && !uniformity.is_uniform(value, schedule.block(value));
        let numbers = schedule.closure(f, is_made_up, |user| !is_made_up(user));
        let data = schedule.closure(f, is_data, |user| !is_made_up(user));
        for &value in schedule.values.iter().filter(|&&value| numbers.contains(value)) {
            basis[value] = if data.contains(value) { Basis::Data } else { Basis::Numbers };
        }
        for &access in accesses {
            let mut block = schedule.block(access);
            while leads_to_access.insert(block) {
                block = layout.dominators.parent(block);
            }
        }
        let (slots, in_address, mut wanted) = (SecondaryMap::new(), EntitySet::new(), EntitySet::new());
        wanted.extend(accesses.iter().copied());
        let lanes = f.signature.wave_size.unwrap_or(64).into();
        let mut this = Rehearsal {
            f,
            layout,
            uniformity,
            accesses: wanted,
            leads_to_access,
            basis,
            slots,
            slot_count: 0,
            in_address,
            lanes,
        };
        let parts = this.need(accesses.iter().map(|&access| f[access].args[0]).collect());
        this.in_address.extend(parts);
        let tests = f.blocks().filter_map(|block| f[block].terminator.condition().filter(|_| this.is_decided(block)));
        this.need(tests.collect());
        this
    }

    /// Gives slots to values and what they are computed from, and returns those that had none.
    fn need(&mut self, mut work: Vec<Value>) -> Vec<Value> {
        let mut new = Vec::new();
        while let Some(value) = work.pop() {
            if self.slots[value].is_none() {
                self.slots[value] = Some(self.slot_count);
                self.slot_count += 1;
                new.push(value);
                if is_computed(self.f, value) {
                    work.extend(&self.f[value].args);
                }
            }
        }
        new
    }

    /// Whether each lane goes where the branch's condition says.
    fn is_decided(&self, block: Block) -> bool {
        self.f[block].terminator.condition().is_some_and(|test| match self.basis[test] {
            Basis::Ids => true,
            Basis::Numbers => !self.uniformity.is_uniform(test, block),
            Basis::Data => false,
        })
    }

    fn addresses_use(&self, is_wanted: impl Fn(Value) -> bool) -> bool {
        self.in_address.iter().any(is_wanted)
    }

    /// The shape of a group with so many work-items, in as many dimensions as the kernel asks about.
    fn shape(&self, items: u64) -> [u64; 3] {
        let asks_about = |dimension: u8| {
            let is_id = |op| matches!(op, Op::WorkItem(Query::LocalId | Query::GlobalId | Query::GridId, own) if own == dimension);
            self.layout.schedule.values.iter().any(|&value| is_id(self.f[value].op))
        };
        let depth = if asks_about(2) { 1 << (items.ilog2() / 3) } else { 1 };
        let height = if asks_about(1) { 1 << ((items / depth).ilog2() / 2) } else { 1 };
        [items / depth / height, height, depth]
    }

    pub fn exchanges(&self) -> BTreeSet<Exchange> {
        let (signature, is_alone) = (&self.f.signature, is_one_wavefront(self.f));
        let has_space = |space| self.accesses.iter().any(|access| shared_space(self.f, access) == Some(space));
        let required = signature.group_size.map(|size| size.map(|side| side.clamp(1, 1024).into()));
        let shape = required.unwrap_or_else(|| self.shape(signature.group_items().min(256).into()));
        let first = Launch { shape, number: 1, has_permutation: false, has_one_buffer: false };
        let mut launches = vec![first];
        if self.addresses_use(|value| self.basis[value] == Basis::Numbers) {
            launches.extend(NUMBERS[1..].iter().map(|&number| Launch { number, ..first }));
        } else if self.f.blocks().any(|block| self.f[block].terminator.condition().is_some() && !self.is_decided(block))
        {
            launches.push(Launch { number: NUMBERS[1], ..first });
        }
        if self.addresses_use(|value| self.basis[value] == Basis::Data) {
            launches.push(Launch { has_permutation: true, ..first });
        }
        // A kernel may be meant for smaller groups than it allows.
        if required.is_none() && !is_alone && has_space(Space::Local) {
            let sizes = [64, 32, 16].into_iter().filter(|&items| items <= self.lanes);
            launches.extend(sizes.map(|items| Launch { shape: self.shape(items), ..first }));
        }
        if is_alone && has_space(Space::Global) {
            launches.extend(launches.clone().into_iter().map(|launch| Launch { has_one_buffer: true, ..launch }));
        }
        let has_groups = has_space(Space::Global)
            && self.addresses_use(|value| {
                matches!(self.f[value].op, Op::WorkItem(Query::GlobalId | Query::GridId | Query::GroupId, _))
            });
        let mut found = BTreeSet::new();
        for launch in launches {
            let last = launch.shape.iter().product::<u64>().min(1024).div_ceil(self.lanes) - 1;
            let waves = BTreeSet::from([0, last.min(1), last]);
            let (mut touches, mut spoilt) = (Vec::new(), FxHashSet::default());
            for (group, wave) in
                (0..=u64::from(has_groups)).flat_map(|group| waves.iter().map(move |&wave| (group, wave)))
            {
                let values = vec![0; self.slot_count * self.lanes as usize];
                let (touches, spoilt) = (&mut touches, &mut spoilt);
                Wave { plan: self, launch, group, wave, values, barriers: 0, round: 0, touches, spoilt }.run();
            }
            found.extend(self.meetings(launch, launch.shape != shape, touches, spoilt));
        }
        found
    }

    /// `spoilt` are the accesses for which the launch cannot be one that the kernel was meant for.
    fn meetings(
        &self,
        launch: Launch,
        is_shrunk: bool,
        mut touches: Vec<Touch>,
        mut spoilt: FxHashSet<Value>,
    ) -> Vec<Exchange> {
        let (f, is_alone) = (self.f, is_one_wavefront(self.f));
        let is_local = |access: Value| shared_space(f, access) == Some(Space::Local);
        let basis = |access: Value| self.basis[f[access].args[0]];
        let mut met: BTreeMap<Exchange, SmallVec<[(u8, u8); 2]>> = BTreeMap::new();
        touches.sort_by_key(|touch| touch.word);
        for word in touches.chunk_by(|one, other| one.word == other.word) {
            let last_write = |index: usize| word[..index].iter().rposition(|touch| writes(f, touch.access));
            let mut write = None;
            for (index, late) in word.iter().enumerate() {
                let start = if writes(f, late.access) { index.saturating_sub(MOST_COMPARED) } else { index };
                let first = word.iter().take(start.min(1));
                write = if index > 0 && writes(f, word[index - 1].access) { last_write(index) } else { write };
                let writers = write.map_or(&[][..], |last| &word[last.saturating_sub(3)..=last]);
                for early in word[start..index].iter().chain(writers).chain(first) {
                    let is_apart = early.group == late.group && early.barriers != late.barriers;
                    if early.bytes & late.bytes == 0 || is_apart || !conflict(f, [early.access, late.access]) {
                        continue;
                    }
                    if (early.group, early.wave) != (late.group, late.wave) {
                        // In a group of one wavefront, a barrier too many costs nothing.
                        if !is_alone
                            || launch.has_one_buffer
                            || basis(early.access).max(basis(late.access)) > Basis::Ids
                        {
                            spoilt.extend([early.access, late.access]);
                        }
                    } else if early.lane != late.lane && early.access == late.access {
                        spoilt.extend(is_shrunk.then_some(early.access));
                    } else if early.lane != late.lane {
                        let in_one_round = early.round == late.round;
                        let waves =
                            met.entry(Exchange { first: early.access, second: late.access, in_one_round }).or_default();
                        if !waves.contains(&(late.group, late.wave)) {
                            waves.push((late.group, late.wave));
                        }
                    }
                }
            }
        }
        met.retain(|&Exchange { first, second, .. }, waves| {
            let is_sure = basis(first).max(basis(second)) == Basis::Ids;
            let is_likely = match is_local(first) {
                true => is_sure || !is_shrunk,
                // With made-up numbers, a bound that only a few lanes pass must not be taken for a wavefront's.
                false => !is_shrunk && (is_sure || is_alone || waves.len() > 1 && !launch.has_permutation),
            };
            is_likely && !spoilt.contains(&first) && !spoilt.contains(&second)
        });
        met.into_keys().collect()
    }
}

/// Whether it matters which of two accesses to one place comes first, and the accesses do not settle that themselves.
pub(super) fn conflict(f: &Function, pair: [Value; 2]) -> bool {
    match pair.map(|access| f[access].op) {
        [Op::Load(_), Op::Load(_)] | [Op::Atomic(_), Op::Atomic(_)] => false,
        // The first guess for a compare-exchange may be out of date.
        [Op::Load(_), Op::Atomic(AtomicOp::CompareExchange)] | [Op::Atomic(AtomicOp::CompareExchange), Op::Load(_)] => {
            false
        }
        _ => true,
    }
}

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

fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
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
                let passed = passed.flat_map(|(phi, value)| lanes_of(lanes).map(move |lane| (phi, value, lane)));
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
        if self.plan.is_decided(block) {
            let taken = lanes_of(active).fold(0, |mask, lane| mask | (self.get(test, lane) & 1) << lane);
            return [taken, active & !taken];
        }
        if !uniformity.is_uniform(test, block) {
            return [active; 2];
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
        for lane in lanes_of(active) {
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
        let group = if dimension == 0 { self.group } else { 0 };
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
        for lane in lanes_of(active) {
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
