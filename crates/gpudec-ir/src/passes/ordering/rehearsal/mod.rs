//! Works out which addresses the lanes of a few wavefronts touch, to find the accesses by which they exchange values.
//!
//! Only addresses and the conditions on the way are computed. A parameter gets a made-up number, and a branch on data sends
//! its lanes both ways. Two lanes of one wavefront that meet at an address exchange there, unless lanes of different
//! wavefronts meet there too: lockstep would not help those, so no program relies on such a launch.

mod wave;

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{shared_space, writes};
use crate::analysis::{Layout, Uniformity};
use crate::{AtomicOp, Block, Function, Op, Query, Space, Value, eval};

/// What the numbers in addresses are taken to be, in turn. Any other is [`LARGE`], so that no bound stops a lane.
const NUMBERS: [u64; 4] = [1, 8, 64, 4096];
const LARGE: u64 = 1 << 20;
/// How many earlier touches of a word each one is held against.
const MOST_COMPARED: usize = 24;
/// How far a condition on data is taken apart, for the parts that are not.
const LOGIC_DEPTH: u32 = 5;

/// Two accesses at which lanes of one wavefront meet, in the order in which they happen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Exchange {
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
    /// Lanes also go where no other launch has led them, whatever the conditions say.
    is_forced: bool,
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

pub struct Rehearsal<'a> {
    f: &'a Function,
    layout: &'a Layout,
    uniformity: &'a Uniformity<'a>,
    accesses: EntitySet<Value>,
    /// The blocks that dominate one of them.
    leads_to_access: EntitySet<Block>,
    /// The same for those that some launch has reached so far.
    entered: EntitySet<Block>,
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
        let is_data = |value: Value| {
            is_made_up(value) && (f[value].op == Op::Ballot || !uniformity.is_uniform(value, schedule.block(value)))
        };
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
            entered: EntitySet::new(),
            basis,
            slots,
            slot_count: 0,
            in_address,
            lanes,
        };
        let parts = this.need(accesses.iter().map(|&access| f[access].args[0]).collect());
        this.in_address.extend(parts);
        let (mut tests, mut work) = (Vec::new(), Vec::new());
        for block in f.blocks() {
            work.extend(f[block].terminator.condition().map(|test| (test, LOGIC_DEPTH)));
            while let Some((test, depth)) = work.pop() {
                if this.is_decided(test, block) {
                    tests.push(test);
                } else if depth > 0 && matches!(f[test].op, Op::And | Op::Or | Op::Not) {
                    work.extend(f[test].args.iter().map(|&part| (part, depth - 1)));
                }
            }
        }
        this.need(tests);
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

    /// Whether a condition is taken to be what it comes out as, in a block.
    fn is_decided(&self, test: Value, block: Block) -> bool {
        match self.basis[test] {
            Basis::Ids => true,
            Basis::Numbers => !self.uniformity.is_uniform(test, block),
            Basis::Data => false,
        }
    }

    fn addresses_use(&self, is_wanted: impl Fn(Value) -> bool) -> bool {
        self.in_address.iter().any(is_wanted)
    }

    /// The shape of a group with so many work-items, along the axes that tell them apart.
    fn shape(&self, items: u64) -> [u64; 3] {
        let mut axes = BTreeSet::new();
        for &value in self.layout.schedule.values.iter().filter(|&&value| self.slots[value].is_some()) {
            match self.f[value].op {
                Op::WorkItem(Query::LocalId, axis) => axes.insert(axis),
                Op::WorkItem(Query::GlobalId | Query::GridId, axis) => {
                    self.in_address.contains(value) && axes.insert(axis)
                }
                _ => false,
            };
        }
        let (mut shape, side) = ([1; 3], 1 << (items.ilog2() as usize / axes.len().max(1)));
        axes.iter().skip(1).for_each(|&axis| shape[usize::from(axis)] = side);
        shape[usize::from(axes.first().copied().unwrap_or(0))] = items / shape.iter().product::<u64>();
        shape
    }

    pub fn exchanges(&mut self) -> BTreeSet<Exchange> {
        let (signature, is_alone) = (&self.f.signature, self.f.signature.is_one_wavefront());
        let has_space = |space| self.accesses.iter().any(|access| shared_space(self.f, access) == Some(space));
        let required = signature.group_size.map(|size| size.map(|side| side.clamp(1, 1024).into()));
        let shape = required.unwrap_or_else(|| self.shape(signature.group_items().min(256).into()));
        let first = Launch { shape, number: 1, has_permutation: false, has_one_buffer: false, is_forced: false };
        let mut launches = vec![first];
        if self.addresses_use(|value| self.basis[value] == Basis::Numbers) {
            launches.extend(NUMBERS[1..].iter().map(|&number| Launch { number, ..first }));
        } else if self
            .f
            .blocks()
            .any(|block| self.f[block].terminator.condition().is_some_and(|test| !self.is_decided(test, block)))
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
        for launch in launches.into_iter().chain([Launch { is_forced: true, ..first }]) {
            if launch.is_forced && self.leads_to_access.iter().all(|block| self.entered.contains(block)) {
                break;
            }
            let last = launch.shape.iter().product::<u64>().min(1024).div_ceil(self.lanes) - 1;
            let waves = BTreeSet::from([0, last.min(1), last]);
            let (mut touches, mut spoilt) = (Vec::new(), FxHashSet::default());
            for (group, wave) in
                (0..=u64::from(has_groups)).flat_map(|group| waves.iter().map(move |&wave| (group, wave)))
            {
                wave::run(self, launch, [group, wave], &mut touches, &mut spoilt);
            }
            for touch in &touches {
                let mut block = self.layout.schedule.block(touch.access);
                while self.entered.insert(block) {
                    block = self.layout.dominators.parent(block);
                }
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
        let (f, is_alone) = (self.f, self.f.signature.is_one_wavefront());
        let is_local = |access: Value| shared_space(f, access) == Some(Space::Local);
        let basis = |access: Value| self.basis[f[access].args[0]];
        // Lanes that store to one place suggest that the group has another shape.
        let is_flat = launch.shape.iter().filter(|&&side| side > 1).count() < 2;
        let is_shape_guessed = is_shrunk || !is_flat && f.signature.group_size.is_none();
        let mut met: BTreeMap<Exchange, SmallVec<[(u8, u8); 2]>> = BTreeMap::new();
        touches.sort_by_key(|touch| touch.word);
        for word in touches.chunk_by(|one, other| one.word == other.word) {
            let mut write: Option<usize> = None;
            for (index, late) in word.iter().enumerate() {
                let start = if writes(f, late.access) { index.saturating_sub(MOST_COMPARED) } else { index };
                let first = word.iter().take(start.min(1));
                write = if index > 0 && writes(f, word[index - 1].access) { Some(index - 1) } else { write };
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
                        spoilt.extend(is_shape_guessed.then_some(early.access));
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
            // Nothing keeps the sides of a branch in order, and a launch may have one group.
            let [early, late] = [first, second].map(|access| self.layout.schedule.block(access));
            let fork = self.layout.dominators.meet(early, late);
            let is_on_side = |block: Block| {
                let mut sides = f[fork].terminator.successors().iter();
                sides.any(|&side| f[side].predecessors.len() == 1 && self.layout.dominators.dominates(side, block))
            };
            let is_sideways = is_on_side(early) && is_on_side(late);
            is_likely && (is_alone && is_sideways || !spoilt.contains(&first) && !spoilt.contains(&second))
        });
        met.into_keys().collect()
    }
}

/// Whether it matters which of two accesses to one place comes first, and the accesses do not settle that themselves.
pub fn conflict(f: &Function, pair: [Value; 2]) -> bool {
    match pair.map(|access| f[access].op) {
        [Op::Load(_), Op::Load(_)] | [Op::Atomic(_), Op::Atomic(_)] => false,
        // The first guess for a compare-exchange may be out of date.
        [Op::Load(_), Op::Atomic(AtomicOp::CompareExchange)] | [Op::Atomic(AtomicOp::CompareExchange), Op::Load(_)] => {
            false
        }
        _ => true,
    }
}
