//! Made-up numbers.

use gpudec_ir::interpret::mix;
use gpudec_ir::{Type, float_bits, float_value};

use super::profile::{Profile, Record};

/// The elements after which a buffer repeats. It is prime, so that few strides meet the same element again.
const PERIOD: usize = 1021;
const MOST_PERIOD_BYTES: usize = 1 << 16;

pub(super) struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(1);
        mix(self.0)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.bits() % bound.max(1) as u64) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Copy + Default>(&mut self, choices: &[T]) -> T {
        choices.get(self.below(choices.len())).copied().unwrap_or_default()
    }

    /// From 0 to 1.
    fn fraction(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }
}

/// How the numbers of a buffer are chosen.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// Integers from zero below this, and floats from 0 to 1.
    Small(u32),
    /// Integers from one up to this, and floats from a quarter to eight.
    Positive(u32),
    /// Of either sign. Floats are sixteenths, which keeps most arithmetic exact and makes ties.
    Signed(u32),
    /// Each integer once, as the indices of a scatter.
    Shuffled,
    /// In small steps, as the starts of rows.
    Rising,
    Constant(u32),
    /// Any bits, and floats of any ordinary size.
    Wide,
    /// Mostly the code's own constants, and their neighbours.
    Compared,
    /// Mostly extremes, NaN and infinities.
    Extreme,
}

impl Style {
    /// A tame one keeps indices in range and loops short.
    pub fn choose(random: &mut Random, is_tame: bool) -> Style {
        let bound = random.pick(&[2, 3, 4, 8, 8, 16, 16, 64, 256, 1000]);
        match random.below(if is_tame { 8 } else { 20 }) {
            0..=2 => Style::Small(bound),
            3..=5 => Style::Positive(bound),
            6 => Style::Shuffled,
            7 => Style::Rising,
            8..=10 => Style::Signed(bound),
            11 => Style::Constant(random.below(3) as u32),
            12..=15 => Style::Wide,
            16 | 17 => Style::Compared,
            _ => Style::Extreme,
        }
    }

    fn integer(self, random: &mut Random, profile: &Profile, ty: Type, index: usize) -> u64 {
        let mut below = |bound: u32| random.below(bound as usize) as u64;
        match self {
            Style::Small(bound) => below(bound),
            Style::Positive(bound) => 1 + below(bound),
            Style::Signed(bound) => below(2 * bound + 1).wrapping_sub(bound.into()),
            Style::Shuffled => (index * 389 % PERIOD) as u64,
            Style::Rising => 3 * index as u64 + below(3),
            Style::Constant(number) => number.into(),
            Style::Compared | Style::Extreme if below(4) == 0 => below(16),
            Style::Compared => {
                let constant = random.pick(&profile.integers).wrapping_mul(random.pick(&[1, 1, 1, -1]));
                constant.wrapping_add(random.pick(&[-1, 0, 0, 1])) as u64
            }
            Style::Extreme => (1u64 << random.below(ty.bits() as usize + 1).min(63))
                .wrapping_sub(random.below(2) as u64)
                .wrapping_mul(random.pick(&[1, u64::MAX])),
            Style::Wide => random.bits(),
        }
    }

    fn float(self, random: &mut Random, profile: &Profile, ty: Type, index: usize) -> u64 {
        let sign = random.pick(&[1.0, -1.0]);
        let number = match self {
            Style::Small(_) | Style::Shuffled => random.fraction(),
            Style::Positive(_) => 0.25 + 7.75 * random.fraction(),
            Style::Signed(bound) => sign * random.below(bound.max(64) as usize + 1) as f64 / 16.0,
            Style::Rising => (index as f64 + random.fraction()) / 64.0,
            Style::Constant(number) => number.into(),
            Style::Wide => sign * libm::exp2((random.fraction() - 0.5) * f64::from(ty.bits()) * 1.25),
            Style::Compared | Style::Extreme if random.one_in(3) => sign * 4.0 * random.fraction(),
            Style::Compared => {
                let bits = float_bits(ty, random.pick(&profile.floats) * random.pick(&[1.0, 1.0, -1.0]));
                let step = if bits & !ty.sign_bit() == 0 { 0 } else { random.pick(&[0, 0, 0, 1, u64::MAX]) };
                // Past infinity lie the signalling NaNs, which OpenCL may take for quiet ones.
                let neighbour = bits.wrapping_add(step);
                return if float_value(ty, neighbour).is_nan() { bits } else { neighbour };
            }
            Style::Extreme => sign * random.pick(&[0.0, 1.0, f64::NAN, f64::INFINITY, 1e9, 1e-9, 0.5, 2.5]),
        };
        float_bits(ty, number)
    }

    pub fn number(self, random: &mut Random, profile: &Profile, ty: Type, index: usize) -> u64 {
        if ty.is_float() { self.float(random, profile, ty, index) } else { self.integer(random, profile, ty, index) }
    }

    /// One period of a buffer.
    pub fn fill(self, random: &mut Random, profile: &Profile, element: &Record) -> Vec<u8> {
        let size = (element.size as usize).clamp(1, MOST_PERIOD_BYTES);
        let mut bytes = vec![0; size * PERIOD.min(MOST_PERIOD_BYTES / size)];
        for (index, own) in bytes.chunks_mut(size).enumerate() {
            for (&offset, &ty) in &element.fields {
                set(own, offset as usize, ty, self.number(random, profile, ty, index));
            }
        }
        bytes
    }
}

pub(super) fn set(bytes: &mut [u8], offset: usize, ty: Type, bits: u64) {
    let slots = bytes.iter_mut().skip(offset).take(ty.bytes() as usize);
    slots.zip(bits.to_le_bytes()).for_each(|(slot, byte)| *slot = byte);
}

pub(super) fn get(bytes: &[u8], offset: usize, ty: Type) -> u64 {
    gpudec_ir::little_endian(bytes.get(offset..offset + ty.bytes() as usize).unwrap_or_default())
}
