//! Operations across the lanes of a wavefront.

use super::access::updated;
use super::code::CodeStep;
use super::junk::JUNK;
use super::rows::MOST_LANES;
use super::wave::Wave;
use super::{Lanes, Noise};
use crate::types::{each_bit, low_bits};
use crate::{AtomicOp, CalleeId, Op, Type, WaveOp};

/// Of a mask that has four.
fn word_of(mask: u64, word: usize) -> u64 {
    mask.checked_shr(32 * word as u32).unwrap_or(0) & Type::I32.mask()
}

impl Wave<'_> {
    /// The lanes of a wavefront, and the one of them that is the first here. With fewer lanes than that, each work-item
    /// keeps the lane that the hardware would give it.
    #[inline]
    fn place_in_hardware(&self) -> (usize, usize) {
        (self.wave_size, if self.wave_size == self.width { 0 } else { self.first_item as usize % self.wave_size })
    }

    /// The operations that make masks or take them apart. `None` for any other.
    #[inline]
    pub(super) fn vote(&mut self, step: &CodeStep) -> Option<()> {
        let (result, row) = (step.result.row(0), |index: usize| step.args[index].row(0));
        let bits = match step.op {
            Op::Active => self.active,
            Op::LaneBit => self.rows.uniform(row(0))? >> self.place_in_hardware().1,
            Op::AnyBits => (self.rows.uniform(row(0))? != 0).into(),
            Op::AnyActive => (self.active != 0).into(),
            Op::Ballot => (self.rows.ballot(row(0)) & self.visible()) << self.place_in_hardware().1,
            Op::Any => (self.rows.ballot(row(0)) & self.active != 0).into(),
            Op::AnyLane => (self.rows.ballot(row(0)) & self.visible() != 0).into(),
            _ => return None,
        };
        match step.op {
            Op::Active | Op::LaneBit => self.rows.set_mask(result, bits),
            Op::Ballot if step.result.ty.is_vector() => step
                .result
                .components()
                .for_each(|word| self.rows.set_uniform(step.result.row(word), word_of(bits, word))),
            _ => self.fill(step.result, bits),
        }
        Some(())
    }

    /// `None` for any other operation.
    pub(super) fn across_lanes(&mut self, step: &CodeStep, noise: Option<Noise>) -> Option<()> {
        match step.op {
            Op::Call(callee) => self.call(step, callee),
            _ => step.result.components().try_for_each(|component| self.component_across(step, component, noise)),
        }
    }

    fn component_across(&mut self, step: &CodeStep, component: usize, noise: Option<Noise>) -> Option<()> {
        let (result, ty, active, visible) =
            (step.result.row(component), step.result.ty.lane(), self.active, self.visible());
        let rows = |index: usize| step.args[index].row(component);
        let (size, first) = self.place_in_hardware();
        let read_lane = |this: &Wave, number: u64| {
            let source = (number as usize % size).wrapping_sub(first);
            let has = |lanes: u64| source < this.width && lanes >> source & 1 == 1;
            match noise {
                _ if has(visible) => this.row(rows(0))[source],
                // Nothing defines what a lane without a work-item holds.
                Some(noise) if !has(this.present) => noise.seed,
                _ => JUNK,
            }
        };
        let uniform = match step.op {
            Op::ReadLane => self.rows.uniform(rows(1)).map(|number| read_lane(self, number)),
            Op::ReadFirst => Some(self.row(rows(0))[active.trailing_zeros() as usize % MOST_LANES]),
            Op::Reduce(op) => Some(self.combined(step, component, op, 0, visible)),
            _ => None,
        };
        if let Some(bits) = uniform {
            self.rows.set_uniform(result, bits & ty.mask());
            return Some(());
        }
        let mut set = |bits: &dyn Fn(&Wave, usize) -> u64| {
            self.set_each(result, |this, lane| bits(this, lane) & ty.mask());
            Some(())
        };
        let own = |this: &Wave, index: usize, lane: usize| this.row(rows(index))[lane];
        let among =
            |holds: &dyn Fn(usize) -> bool| each_bit(active).map(|lane| u64::from(holds(lane)) << lane).sum::<u64>();
        let in_quad = |lanes: u64, lane: usize| lanes >> (lane & !3) & 15;
        let across = |this: &Wave, lane: usize, flip: usize| read_lane(this, (lane ^ flip) as u64);
        match step.op {
            Op::LaneIndex => set(&|_, lane| (first + lane) as u64),
            Op::LaneBit => set(&|this, lane| own(this, 0, lane) >> ((first + lane) % MOST_LANES)),
            Op::LanesBelow => {
                set(&|this, lane| (own(this, 0, lane) & low_bits((first + lane) as u32)).count_ones().into())
            }
            Op::AnyBits => set(&|this, lane| (own(this, 0, lane) != 0).into()),
            Op::ReadLane => set(&|this, lane| read_lane(this, own(this, 1, lane))),
            Op::WriteLane => {
                set(&|this, lane| own(this, usize::from(own(this, 2, lane) as usize % size == first + lane), lane))
            }
            Op::Scan(op) => {
                set(&|this, lane| this.combined(step, component, op, lane, visible & low_bits(lane as u32)))
            }
            Op::Wave(op) => set(&|this, lane| match op {
                WaveOp::IsFirst => (lane == active.trailing_zeros() as usize).into(),
                WaveOp::All => (active & !this.rows.ballot(rows(0)) == 0).into(),
                WaveOp::AllEqual => (among(&|other| own(this, 0, other) == own(this, 0, lane)) == active).into(),
                WaveOp::Match => word_of(
                    among(&|other| this.datum(step.args[0], other) == this.datum(step.args[0], lane)),
                    component,
                ),
                WaveOp::QuadRead => read_lane(this, lane as u64 & !3 | own(this, 1, lane) & 3),
                WaveOp::QuadAcrossX => across(this, lane, 1),
                WaveOp::QuadAcrossY => across(this, lane, 2),
                WaveOp::QuadAcrossDiagonal => across(this, lane, 3),
                WaveOp::QuadAny => (in_quad(active & this.rows.ballot(rows(0)), lane) != 0).into(),
                WaveOp::QuadAll => (in_quad(active & !this.rows.ballot(rows(0)), lane) == 0).into(),
            }),
            _ => None,
        }
    }

    /// A reduction over those of `lanes` that the step's further arguments admit, as `lane` has those.
    fn combined(&self, step: &CodeStep, component: usize, op: AtomicOp, lane: usize, lanes: u64) -> u64 {
        let admitted = step.args[1..].iter().fold(lanes, |lanes, limit| match limit.ty {
            Type::BOOL => lanes & self.rows.ballot(limit.row(0)),
            _ => lanes & (self.row(limit.row(0))[lane] | self.row(limit.row(1))[lane] << 32),
        });
        let (ty, numbers) = (step.result.ty.lane(), self.row(step.args[0].row(component)));
        each_bit(admitted).fold(op.identity(ty), |total, other| updated(op, ty, total, numbers[other], 0))
    }

    fn call(&mut self, step: &CodeStep, callee: CalleeId) -> Option<()> {
        let signature = &self.code.function.signature;
        let callee = &signature.callees[callee];
        let lanes = Lanes {
            name: &callee.name,
            result: step.result.ty,
            types: step.args.iter().map(|arg| arg.ty).collect(),
            wave_size: signature.wave_size.filter(|&lanes| lanes as usize == self.width)? as usize,
            active: self.active,
            bits: &|arg, lane, component| self.row(step.args[arg].row(component)).get(lane).copied().unwrap_or(0),
        };
        let mut rows = vec![[0; MOST_LANES]; step.result.ty.lanes.into()];
        for (component, row) in rows.iter_mut().enumerate() {
            for lane in each_bit(self.active) {
                row[lane] = (callee.eval)(&lanes, lane, component)?;
            }
        }
        rows.iter().enumerate().for_each(|(component, row)| self.rows.set_lanes(step.result.row(component), row));
        Some(())
    }
}
