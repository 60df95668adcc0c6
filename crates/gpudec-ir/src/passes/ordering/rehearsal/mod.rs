//! Works out which addresses the lanes of a few wavefronts touch, to find the accesses by which they exchange values.
//!
//! Only addresses and the conditions on the way are computed. A parameter gets a made-up number, and a branch on data sends
//! its lanes both ways. Two lanes of one wavefront that meet at an address exchange there, unless lanes of different
//! wavefronts meet there too: lockstep would not help those, so no program relies on such a launch.

mod plan;
mod touches;
mod wave;

use std::collections::BTreeSet;

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use self::plan::Rehearsal;
use self::plan::{Basis, RehearsedLaunch, Spaces};
use self::touches::{Touch, find_meetings};
use self::wave::RehearsedWave;
use super::{conflict, shared_space};
use crate::{Block, Op, Query, Space, Value};

/// What the numbers in addresses are taken to be, in turn.
const NUMBERS: [u64; 4] = [1, 8, 64, 4096];

/// Two accesses at which lanes of one wavefront meet, in the order in which they happen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Exchange {
    pub first: Value,
    pub second: Value,
    /// No loop has started another round in between.
    pub in_one_round: bool,
}

impl Rehearsal<'_> {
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

    /// `None` if too many accesses meet to tell.
    pub fn exchanges(&mut self) -> Option<BTreeSet<Exchange>> {
        let (signature, is_alone) = (&self.f.signature, self.f.signature.is_one_wavefront());
        let has_space = |space| self.accesses.iter().any(|access| shared_space(self.f, access) == Some(space));
        let required = signature.group_size.map(|size| size.map(|side| side.clamp(1, 1024).into()));
        let shape = required.unwrap_or_else(|| self.shape(signature.group_items().min(256).into()));
        let first =
            RehearsedLaunch { shape, number: 1, has_permutation: false, has_one_buffer: false, is_forced: false };
        let mut launches = vec![first];
        if self.addresses_use(|value| self.basis[value] == Basis::Numbers) {
            launches.extend(NUMBERS[1..].iter().map(|&number| RehearsedLaunch { number, ..first }));
        } else if self
            .f
            .blocks()
            .any(|block| self.f[block].terminator.condition().is_some_and(|test| !self.is_decided(test, block)))
        {
            launches.push(RehearsedLaunch { number: NUMBERS[1], ..first });
        }
        if self.addresses_use(|value| self.basis[value] == Basis::Data) {
            launches.push(RehearsedLaunch { has_permutation: true, ..first });
        }
        // A kernel may be meant for smaller groups than it allows.
        if required.is_none() && !is_alone && has_space(Space::Local) {
            let sizes = [64, 32, 16].into_iter().filter(|&items| items <= self.lanes);
            launches.extend(sizes.map(|items| RehearsedLaunch { shape: self.shape(items), ..first }));
        }
        if is_alone && has_space(Space::Global) {
            launches
                .extend(launches.clone().into_iter().map(|launch| RehearsedLaunch { has_one_buffer: true, ..launch }));
        }
        let has_groups = has_space(Space::Global)
            && self.addresses_use(|value| {
                matches!(self.f[value].op, Op::WorkItem(Query::GlobalId | Query::GridId | Query::GroupId, _))
            });
        let (mut found, mut touches) = (BTreeSet::new(), Vec::new());
        for launch in launches.into_iter().chain([RehearsedLaunch { is_forced: true, ..first }]) {
            if launch.is_forced && self.leads_to_access.iter().all(|block| self.entered.contains(block)) {
                break;
            }
            let last = launch.shape.iter().product::<u64>().min(1024).div_ceil(self.lanes) - 1;
            let waves = BTreeSet::from([0, last.min(1), last]);
            touches.clear();
            let mut player = RehearsedWave::new(self, launch, &mut touches);
            // A smaller group tells only of local memory, and a second group only of the rest.
            let is_shrunk = launch.shape != shape;
            waves.iter().for_each(|&wave| player.run(0, wave, if is_shrunk { Spaces::LOCAL } else { Spaces::all() }));
            if has_groups && !is_shrunk {
                waves.iter().for_each(|&wave| player.run(1, wave, Spaces::OTHERS));
            }
            let spoilt = player.spoilt;
            for touch in &touches {
                let mut block = self.layout.schedule.block(touch.access);
                while self.entered.insert(block) {
                    block = self.layout.dominators.parent(block);
                }
            }
            found.extend(self.meetings(launch, is_shrunk, &touches, spoilt)?);
        }
        Some(found)
    }

    /// `spoilt` are the accesses for which the launch cannot be one that the kernel was meant for.
    fn meetings(
        &self,
        launch: RehearsedLaunch,
        is_shrunk: bool,
        touches: &[Touch],
        mut spoilt: EntitySet<Value>,
    ) -> Option<Vec<Exchange>> {
        let (f, is_alone) = (self.f, self.f.signature.is_one_wavefront());
        let is_local = |access: Value| shared_space(f, access) == Some(Space::Local);
        let basis = |access: Value| self.basis[f[access].args[0]];
        // Lanes that store to one place suggest that the group has another shape.
        let is_flat = launch.shape.iter().filter(|&&side| side > 1).count() < 2;
        let is_shape_guessed = is_shrunk || !is_flat && f.signature.group_size.is_none();
        let mut met: FxHashMap<Exchange, SmallVec<[(u8, u8); 2]>> = FxHashMap::default();
        let is_complete = find_meetings(touches, |early, late| {
            let (first, second, wave) = (early.access, late.access, (late.group, late.wave));
            if !is_alone && spoilt.contains(first) && spoilt.contains(second) || !conflict(f, [first, second]) {
                return;
            }
            if (early.group, early.wave) != wave {
                // In a group of one wavefront, a barrier too many costs nothing.
                if !is_alone || launch.has_one_buffer || basis(first).max(basis(second)) > Basis::Ids {
                    spoilt.extend([first, second]);
                }
            } else if first == second {
                spoilt.extend(is_shape_guessed.then_some(first));
            } else {
                let waves = met.entry(Exchange { first, second, in_one_round: early.round == late.round }).or_default();
                if !waves.contains(&wave) {
                    waves.push(wave);
                }
            }
        });
        if !is_complete {
            return None;
        }
        met.retain(|&Exchange { first, second, .. }, waves| {
            let is_sure = basis(first).max(basis(second)) == Basis::Ids;
            let is_likely = match is_local(first) {
                true => is_sure || !is_shrunk,
                // With made-up numbers, a bound that only a few lanes pass must not be taken for a wavefront's.
                false => is_sure || is_alone || waves.len() > 1 && !launch.has_permutation,
            };
            // Nothing keeps the sides of a branch in order, and a launch may have one group.
            let is_spoilt = spoilt.contains(first) || spoilt.contains(second);
            is_likely && (!is_spoilt || is_alone && self.are_on_sides([first, second]))
        });
        Some(met.into_keys().collect())
    }

    /// Whether two accesses lie on the sides of one branch.
    fn are_on_sides(&self, accesses: [Value; 2]) -> bool {
        let (f, dominators) = (self.f, &self.layout.dominators);
        let [early, late] = accesses.map(|access| self.layout.schedule.block(access));
        let sides = f[dominators.meet(early, late)].terminator.successors();
        let is_on_side = |block: Block| {
            sides.iter().any(|&side| f[side].predecessors.len() == 1 && dominators.dominates(side, block))
        };
        is_on_side(early) && is_on_side(late)
    }
}
