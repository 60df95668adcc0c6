//! Loads, stores and atomics, a lane at a time.

use super::code::CodeStep;
use super::launch_state::LaunchState;
use super::races::{AccessKind, Conflict, Stamp};
use super::region::WORD_BYTES;
use super::wave::{Stepped, Stop, Wave};
use super::{Cause, Location, Owner};
use crate::types::{each_bit, low_bits};
use crate::{Access, AtomicOp, Op, Space, Type, eval, little_endian};

/// Of 32 words, which is the widest vector.
const MOST_ACCESS_BYTES: usize = 128;
/// More than any runtime gives a work-item.
const MOST_PRIVATE_BYTES: u64 = 1 << 18;

/// One lane's access.
#[derive(Clone, Copy)]
pub(super) struct Transfer<'a> {
    pub step: &'a CodeStep,
    pub number: usize,
    pub lane: usize,
    pub space: Space,
    pub address: u64,
}

pub(super) fn updated(op: AtomicOp, ty: Type, old: u64, operand: u64, replacement: u64) -> u64 {
    match op {
        AtomicOp::CompareExchange if old == operand => replacement,
        AtomicOp::CompareExchange => old,
        AtomicOp::CountUp if old >= operand => 0,
        AtomicOp::CountUp => old + 1,
        AtomicOp::CountDown => old.wrapping_sub(1).min(operand),
        _ => op.arithmetic().and_then(|op| eval(op, ty, ty, &[old, operand])).unwrap_or(operand),
    }
}

impl Wave<'_> {
    pub(super) fn access(&mut self, run: &mut LaunchState, step: &CodeStep, number: usize) -> Stepped {
        let (pointer, data) = (step.args[0], step.args.get(1).copied().unwrap_or(step.result));
        let (space, size) = (pointer.ty.space().unwrap_or_default(), data.ty.lane().bytes() as usize);
        let mut buffer = [0; MOST_ACCESS_BYTES + 8];
        let length = (data.ty.bytes() as usize).min(MOST_ACCESS_BYTES);
        let is_unmasked = matches!(step.op, Op::Load(Access::Unmasked) | Op::Store(Access::Unmasked));
        let addresses = self.row(pointer.row(0));
        let is_scalar = is_unmasked
            && matches!(space, Space::Global | Space::Constant)
            && addresses.iter().all(|&address| address == addresses[0]);
        let mut lanes = match (is_scalar, is_unmasked) {
            (true, _) => 1 << (self.active.trailing_zeros() % 64),
            (_, true) => self.visible(),
            _ => self.active,
        };
        let is_reversed = run.settings.order & 2 != 0 && matches!(step.op, Op::Atomic(_));
        lanes = if is_reversed { lanes.reverse_bits() } else { lanes };
        for lane in each_bit(lanes).map(|lane| if is_reversed { 63 - lane } else { lane }) {
            let address = self.row(pointer.row(0))[lane];
            let (space, address) = match address >> 32 {
                high if space == Space::Generic && high == Space::Local.aperture() => {
                    (Space::Local, address & low_bits(32))
                }
                high if space == Space::Generic && high == Space::Private.aperture() => {
                    (Space::Private, address & low_bits(32))
                }
                _ => (space, address),
            };
            let transfer = Transfer { step, number, lane, space, address };
            if !matches!(step.op, Op::Store(_)) {
                match self.transfer(run, transfer, &mut buffer[..length], false) {
                    // A load that runs for no active lane is a guess of the compiler's, and may miss.
                    Err(_) if self.active == 0 => buffer.fill(0),
                    result => result?,
                }
                for component in step.result.components().take(length / size.max(1)) {
                    let bytes = buffer[component * size..].first_chunk().copied().unwrap_or_default();
                    let bits = u64::from_le_bytes(bytes) & data.ty.mask();
                    if is_scalar {
                        self.rows.set_uniform(step.result.row(component), bits);
                    } else {
                        self.set_component(step.result.row(component), lane, bits);
                    }
                }
            }
            match step.op {
                Op::Load(_) => continue,
                Op::Atomic(op) => {
                    let [operand, last] = [1, step.args.len() - 1].map(|arg| self.row(step.args[arg].row(0))[lane]);
                    let new = updated(op, data.ty, little_endian(&buffer[..size]), operand, last);
                    buffer[..8].copy_from_slice(&new.to_le_bytes());
                }
                _ => {
                    for component in data.components().take(length / size.max(1)) {
                        let bits = self.row(data.row(component))[lane];
                        buffer[component * size..][..8].copy_from_slice(&bits.to_le_bytes());
                    }
                }
            }
            self.transfer(run, transfer, &mut buffer[..length], true)?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn transfer(
        &mut self,
        run: &mut LaunchState,
        at: Transfer,
        bytes: &mut [u8],
        is_write: bool,
    ) -> Stepped {
        let length = bytes.len() as u64;
        let bad = |location| (at.lane, Stop::Own(Cause::BadAccess { is_write, bytes: length as u32, location }));
        if at.space == Space::Private {
            return self.transfer_private(run, at, bytes, is_write).map_err(bad);
        }
        let region = run.memory.region(at.space, at.address).map_err(bad)?;
        let (start, is_constant) = (at.address.wrapping_sub(region.address), region.owner == Owner::Constants);
        // Compilers widen a load as far as its alignment keeps it on the same page.
        let may_overhang = !is_write && at.address.is_multiple_of(length.next_power_of_two().min(16));
        if start >= region.size || length > region.size - start && !may_overhang || is_write && is_constant {
            return Err(bad(region.location(at.address)));
        }
        if is_constant {
            region.read_initial(start, bytes);
            return Ok(());
        }
        let is_atomic = match at.step.op {
            Op::Store(access) => !matches!(access, Access::Plain | Access::Unmasked),
            op => at.step.polls || matches!(op, Op::Atomic(_)),
        };
        let mut now = Stamp {
            time: run.time,
            step: if self.code_number == 0 { at.number.min(u16::MAX.into()) as u16 } else { u16::MAX },
            item: (self.first_item as usize + at.lane) as u16,
            bytes: 0,
            kind: if is_atomic { AccessKind::Atomic } else { AccessKind::Plain },
        };
        let horizon = &self.horizons[usize::from(at.space != Space::Local)];
        let (mut done, mut worst) = (0, None);
        while done < bytes.len() {
            let offset = start + done as u64;
            let (skipped, (word, shadow)) = (offset as usize % WORD_BYTES, region.word(offset));
            let count = (WORD_BYTES - skipped).min(bytes.len() - done);
            now.bytes = ((1 << count) - 1) << skipped;
            let (held, own) = (&mut word[skipped..][..count], &mut bytes[done..][..count]);
            let finding = if is_write {
                let changes = swap_in(held, own);
                shadow.record_write(now, changes, horizon)
            } else {
                swap_in(own, held);
                shadow.record_read(now, horizon)
            };
            if let Some(found) = finding
                && worst.is_none_or(|(conflict, _, _)| conflict < found.0)
            {
                worst = finding;
            }
            done += count;
        }
        if let Some((conflict, earlier, wrote)) = worst {
            let location = region.location(at.address);
            self.note_conflict(run, at, conflict, location, (earlier, wrote), is_write);
        }
        Ok(())
    }

    #[cold]
    fn note_conflict(
        &mut self,
        run: &mut LaunchState,
        at: Transfer,
        mut conflict: Conflict,
        location: Location,
        earlier: (Stamp, bool),
        is_write: bool,
    ) {
        if conflict == Conflict::Signal && at.step.polls {
            let time = run.tick();
            self.horizons.iter_mut().for_each(|horizon| horizon.signal = time);
        }
        // Lockstep does not say which lane of one store wins.
        let other = usize::from(earlier.0.item).wrapping_sub(self.first_item as usize);
        if conflict == Conflict::BetweenLanes && is_write && usize::from(earlier.0.step) == at.number {
            let place = at.step.args[usize::from(matches!(at.step.op, Op::Builtin(_)))];
            let is_same_place = || self.datum(place, other) == self.datum(place, at.lane);
            if other < at.lane && self.active >> other & 1 == 1 && is_same_place() {
                conflict = Conflict::BetweenWaves;
            }
        }
        let site = run.site(self.code.function[at.step.value].origin, self.first_item + at.lane as u32);
        run.report(conflict, location, earlier, (site, is_write));
    }

    fn transfer_private(
        &mut self,
        run: &LaunchState,
        at: Transfer,
        bytes: &mut [u8],
        is_write: bool,
    ) -> Result<(), Location> {
        let arrays = &run.memory.private;
        let after = arrays.partition_point(|&(start, _)| start <= at.address);
        let (start, size) = arrays.get(after.saturating_sub(1)).copied().unwrap_or_default();
        let end = at.address.saturating_add(bytes.len() as u64);
        if end > MOST_PRIVATE_BYTES.min(start + size) {
            return Err(Location { owner: Owner::Private, offset: i64::from((at.address - start) as i32), size });
        }
        let own = &mut self.private[at.lane];
        while own.len() < end as usize {
            own.extend_from_slice(&run.memory.junk);
        }
        let held = &mut own[at.address as usize..end as usize];
        if is_write {
            held.copy_from_slice(bytes)
        } else {
            bytes.copy_from_slice(held)
        }
        Ok(())
    }
}

/// Copies a word or a part of one, and returns whether that changed anything.
#[inline]
fn swap_in(to: &mut [u8], from: &[u8]) -> bool {
    if let (Ok(to), Ok(from)) = (<&mut [u8; WORD_BYTES]>::try_from(&mut *to), <[u8; WORD_BYTES]>::try_from(from)) {
        return std::mem::replace(to, from) != from;
    }
    to.iter_mut().zip(from).fold(false, |changes, (old, &new)| changes | (std::mem::replace(old, new) != new))
}
