//! The bytes that a rehearsal's lanes have touched, and where they meet.

use std::ops::Range;

use crate::Value;

/// How many pairs of touches one launch may hold against each other.
const MOST_PAIRS: usize = 1 << 24;
/// How many earlier touches of the same bytes each one is shown with.
const MOST_COMPARED: usize = 24;
const MOST_STEP: u64 = 1 << 16;

/// Neighbouring lanes' turn at an access, at addresses that rise in even steps.
#[derive(Clone)]
pub struct Touch {
    pub access: Value,
    pub is_write: bool,
    pub is_local: bool,
    pub group: u8,
    pub wave: u8,
    pub barriers: u32,
    pub round: u32,
    pub size: u32,
    pub lanes: Range<u8>,
    pub start: u64,
    pub step: u32,
}

impl Touch {
    /// Adds touches like this one, for some lanes' addresses.
    pub fn record(&self, mut lanes: u64, addresses: &[u64], touches: &mut Vec<Touch>) {
        while lanes != 0 {
            let first = lanes.trailing_zeros() as usize;
            let neighbours = &addresses[first..][..(lanes >> first).trailing_ones() as usize];
            let step = neighbours.get(1).map_or(0, |second| second.wrapping_sub(neighbours[0]));
            let may_rise = step < MOST_STEP && neighbours[0].checked_add(64 * step).is_some();
            let last_even = || neighbours.windows(2).position(|pair| pair[1].wrapping_sub(pair[0]) != step);
            let end = first + if may_rise { last_even().map_or(neighbours.len(), |last| last + 1) } else { 1 };
            let step = if end > first + 1 { step as u32 } else { 0 };
            touches.push(Touch { lanes: first as u8..end as u8, start: neighbours[0], step, ..*self });
            lanes &= u64::MAX.checked_shl(end as u32).unwrap_or(0);
        }
    }

    /// Only the first group touches local memory, so there each barrier starts afresh.
    fn period(&self) -> u32 {
        if self.is_local { self.barriers + 1 } else { 0 }
    }

    /// The same for touches of the same bytes by the same lanes. It is made of numbers, which sort faster than fields.
    fn footprint(&self) -> (u128, u64) {
        let lanes = [0, 0, 0, self.group, self.wave, self.lanes.start, self.lanes.end, self.is_write.into()];
        let place = u128::from(self.period()) << 96 | u128::from(self.start) << 32 | u128::from(self.step);
        (place, u64::from(self.size) << 40 | u64::from_be_bytes(lanes))
    }

    fn count(&self) -> i64 {
        self.lanes.len() as i64
    }

    fn end(&self) -> u64 {
        self.start.saturating_add((self.count() - 1) as u64 * u64::from(self.step) + u64::from(self.size))
    }

    /// Among some numbers of steps from its start, those at which it touches one of these bytes from its start.
    fn steps_into(&self, bytes: Range<i64>, among: Range<i64>) -> Range<i64> {
        let (lowest, step) = (bytes.start - i64::from(self.size) + 1, i64::from(self.step));
        if step == 0 {
            return if (lowest..bytes.end).contains(&0) { among } else { 0..0 };
        }
        (lowest + step - 1).div_euclid(step).max(among.start)..(bytes.end + step - 1).div_euclid(step).min(among.end)
    }

    /// Whether a lane of each touches one byte. Their spans overlap. Within a wavefront, the lanes must differ.
    fn meets(&self, other: &Touch) -> bool {
        let is_one_wave = (self.group, self.wave) == (other.group, other.wave);
        let distance = other.start.wrapping_sub(self.start) as i64;
        let meets_at = |index: i64, among: Range<i64>| {
            let start = distance + index * i64::from(other.step);
            let mut steps = self.steps_into(start..start + i64::from(other.size), among);
            steps.any(|own| !is_one_wave || own + i64::from(self.lanes.start) != index + i64::from(other.lanes.start))
        };
        // The usual case: each lane has the same element in both, and the elements do not overlap.
        if is_one_wave
            && (self.start, self.step, self.lanes.start) == (other.start, other.step, other.lanes.start)
            && self.size.max(other.size) <= self.step
        {
            return false;
        }
        if self.step == other.step {
            return meets_at(0, 1 - other.count()..self.count());
        }
        (0..other.count()).any(|index| meets_at(index, 0..self.count()))
    }
}

/// Shows each pair of touches that meet with no barrier between them, the earlier one first. One of them is a write, and
/// they may be the same. Returns whether it got through them all.
pub fn find_meetings(touches: &[Touch], mut show: impl FnMut(&Touch, &Touch)) -> bool {
    let numbered = touches.iter().map(Touch::footprint).zip(0..);
    let mut order: Vec<(u128, u64, u32)> = numbered.map(|((place, lanes), number)| (place, lanes, number)).collect();
    order.sort();
    let (mut writes, mut reads, mut pairs) = (Vec::<((u32, u64), &Touch, &[_])>::new(), Vec::new(), 0);
    for alike in order.chunk_by(|one, other| (one.0, one.1) == (other.0, other.1)) {
        let touch = &touches[alike[0].2 as usize];
        let start = (touch.period(), touch.start);
        if touch.is_write { &mut writes } else { &mut reads }.push(((touch.period(), touch.end()), touch, alike));
        for open in [&mut writes, &mut reads].into_iter().take(1 + usize::from(touch.is_write)) {
            pairs += open.len();
            open.retain(|&(end, ..)| end > start);
            for &(.., others) in open.iter().filter(|(_, other, _)| other.meets(touch)) {
                for [earlier, later] in [[others, alike], [alike, others]] {
                    for &(.., number) in later {
                        let (late, before) =
                            (&touches[number as usize], &earlier[..earlier.partition_point(|own| own.2 <= number)]);
                        let nearest = before
                            .iter()
                            .rev()
                            .take(MOST_COMPARED)
                            .chain(before.first())
                            .map(|own| &touches[own.2 as usize]);
                        pairs += before.len().min(MOST_COMPARED);
                        nearest
                            .filter(|early| early.group != late.group || early.barriers == late.barriers)
                            .for_each(|early| show(early, late));
                    }
                }
            }
        }
        if pairs > MOST_PAIRS {
            return false;
        }
    }
    true
}
