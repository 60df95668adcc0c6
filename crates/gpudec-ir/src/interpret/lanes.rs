//! Operations across the lanes of a wavefront.

use super::Noise;
use super::code::Step;
use super::rows::MOST_LANES;
use super::rows::each_lane;
use super::wave::{JUNK, Wave};
use crate::types::low_bits;
use crate::{CalleeId, Op, Type, eval};

/// The arguments of a call in all the lanes of a wavefront.
pub struct Lanes<'a> {
    pub name: &'a str,
    pub result: Type,
    pub types: Vec<Type>,
    pub wave_size: usize,
    /// A bit for each lane that takes part.
    pub active: u64,
    /// Takes the numbers of an argument, a lane and a component.
    pub bits: &'a dyn Fn(usize, usize, usize) -> u64,
}

/// Gives one component of a call's result in one lane, or `None` for a form whose meaning is not known.
pub type LaneFunction = fn(&Lanes, usize, usize) -> Option<u64>;

impl Wave<'_> {
    /// The lanes of a wavefront, and the one of them that is the first here. With fewer lanes than that, each work-item
    /// keeps the lane that the hardware would give it.
    #[inline]
    fn place_in_hardware(&self) -> (usize, usize) {
        let size = self.code.function.signature.wave_size.map_or(MOST_LANES, |lanes| lanes as usize);
        (size, if size == self.width { 0 } else { self.first_item as usize % size })
    }

    /// The operations that make masks or take them apart. `None` for any other.
    #[inline]
    pub(super) fn vote(&mut self, step: &Step) -> Option<()> {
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
            _ => self.fill(step.result, bits),
        }
        Some(())
    }

    /// `None` for any other operation.
    pub(super) fn across_lanes(&mut self, step: &Step, noise: Option<Noise>) -> Option<()> {
        let (result, active, visible) = (step.result, self.active, self.visible());
        let rows = |index: usize| step.args[index].row(0);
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
        if let Some(number) = (step.op == Op::ReadLane).then(|| self.rows.uniform(rows(1))).flatten() {
            self.fill(result, read_lane(self, number));
            return Some(());
        }
        let mut set = |bits: &dyn Fn(&Wave, usize) -> u64| {
            self.set_each(result.row(0), |this, lane| bits(this, lane) & result.ty.mask());
            Some(())
        };
        let uniform = match step.op {
            Op::LaneBit => return set(&|this, lane| this.row(rows(0))[lane] >> ((first + lane) % MOST_LANES)),
            Op::LanesBelow => {
                return set(&|this, lane| {
                    (this.row(rows(0))[lane] & low_bits((first + lane) as u32)).count_ones().into()
                });
            }
            Op::AnyBits => return set(&|this, lane| (this.row(rows(0))[lane] != 0).into()),
            Op::ReadLane => return set(&|this, lane| read_lane(this, this.row(rows(1))[lane])),
            Op::WriteLane => {
                return set(&|this, lane| {
                    this.row(rows(usize::from(this.row(rows(2))[lane] as usize % size == first + lane)))[lane]
                });
            }
            Op::Call(callee) => return self.call(step, callee),
            Op::Reduce(op) | Op::Scan(op) => {
                let (mut total, mut before) = (op.identity(result.ty), [0; MOST_LANES]);
                let included = self.rows.ballot(rows(1)) & visible;
                for (lane, &bits) in self.row(rows(0)).iter().enumerate() {
                    before[lane] = total;
                    if included >> lane & 1 == 1 {
                        total = eval(op.arithmetic()?, result.ty, result.ty, &[total, bits])?;
                    }
                }
                if step.op == Op::Scan(op) {
                    self.rows.set_lanes(result.row(0), &before);
                    return Some(());
                }
                total
            }
            Op::ReadFirst => self.row(rows(0))[active.trailing_zeros() as usize % MOST_LANES],
            _ => return None,
        };
        self.fill(result, uniform);
        Some(())
    }

    fn call(&mut self, step: &Step, callee: CalleeId) -> Option<()> {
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
            for lane in each_lane(self.active) {
                row[lane] = (callee.eval)(&lanes, lane, component)?;
            }
        }
        rows.iter().enumerate().for_each(|(component, row)| self.rows.set_lanes(step.result.row(component), row));
        Some(())
    }
}
