//! How an image stores its texels, and which of them a coordinate names.

use std::sync::Arc;

use crate::{Type, float_bits, float_value};

const NORMALIZED: u32 = 1;
const ADDRESSING: u32 = 0xe;
const CLAMP_TO_BORDER: u32 = 4;
const REPEAT: u32 = 6;
const MIRRORED_REPEAT: u32 = 8;
const LINEAR: u32 = 0x20;

/// How a channel is stored, in so many bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    Float(u32),
    Signed(u32),
    Unsigned(u32),
    /// An integer that stands for a number from -1 to 1.
    SignedNormalized(u32),
    UnsignedNormalized(u32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// The width, and then the height, the depth or the number of layers, as far as it has them. The rest are one.
    pub size: [u32; 3],
    /// The axis that counts the layers of an array.
    pub layer_axis: Option<usize>,
    /// Red, green, blue and alpha, or the first of them.
    pub channels: u32,
    pub channel: Channel,
    /// They repeat until they fill the image.
    pub bytes: Arc<[u8]>,
}

impl Channel {
    pub fn bits(self) -> u32 {
        use Channel::*;
        let (Float(bits) | Signed(bits) | Unsigned(bits) | SignedNormalized(bits) | UnsignedNormalized(bits)) = self;
        bits
    }

    /// What [`crate::Builtin::ChannelType`] gives.
    pub fn data_type(self) -> u32 {
        let step = self.bits().ilog2() - 3;
        0x10d0
            + match self {
                Channel::SignedNormalized(_) => step,
                Channel::UnsignedNormalized(_) => 2 + step,
                Channel::Signed(_) => 7 + step,
                Channel::Unsigned(_) => 10 + step,
                Channel::Float(_) => 12 + step,
            }
    }

    pub(super) fn is_integer(self) -> bool {
        matches!(self, Channel::Signed(_) | Channel::Unsigned(_))
    }

    /// The word that a read gives.
    pub(super) fn widen(self, stored: u64) -> u64 {
        let ty = Type::int(self.bits());
        let number = match self {
            Channel::Float(32) | Channel::Unsigned(_) => return stored,
            Channel::Signed(_) => return ty.signed(stored) as u32 as u64,
            Channel::Float(bits) => float_value(Type::float(bits), stored),
            Channel::SignedNormalized(_) => (ty.signed(stored) as f64 / (ty.mask() >> 1) as f64).max(-1.0),
            Channel::UnsignedNormalized(_) => stored as f64 / ty.mask() as f64,
        };
        float_bits(Type::F32, number)
    }

    /// What a write stores. Integers saturate.
    pub(super) fn narrow(self, word: u64) -> u64 {
        let (ty, number) = (Type::int(self.bits()), float_value(Type::F32, word));
        let highest = (ty.mask() >> 1) as i64;
        match self {
            Channel::Float(32) => word,
            Channel::Float(bits) => float_bits(Type::float(bits), number),
            Channel::Signed(_) => Type::I32.signed(word).clamp(-highest - 1, highest) as u64,
            Channel::Unsigned(_) => word.min(ty.mask()),
            Channel::SignedNormalized(_) => (number.clamp(-1.0, 1.0) * highest as f64).round_ties_even() as i64 as u64,
            Channel::UnsignedNormalized(_) => (number.clamp(0.0, 1.0) * ty.mask() as f64).round_ties_even() as u64,
        }
    }
}

impl Image {
    pub(super) fn texel_bytes(&self) -> u64 {
        (self.channels * self.channel.bits() / 8).into()
    }

    pub fn byte_count(&self) -> u64 {
        self.size.iter().fold(self.texel_bytes(), |bytes, &side| bytes.saturating_mul(side.into()))
    }

    /// What [`crate::Builtin::ChannelOrder`] gives.
    pub fn channel_order(&self) -> u32 {
        0x10b0 + [0, 0, 2, 4, 5][self.channels.min(4) as usize]
    }

    pub(super) fn offset_of(&self, place: [i64; 3]) -> Option<u64> {
        let mut axes = place.into_iter().zip(self.size).rev();
        let number = axes.try_fold(0, |number, (own, side)| {
            (0..side.into()).contains(&own).then(|| number * u64::from(side) + own as u64)
        });
        Some(number? * self.texel_bytes())
    }

    /// The two texels along an axis that a coordinate lies between, and the weight of the second.
    pub(super) fn neighbours(&self, axis: usize, coordinate: f32, sampler: u32) -> ([i64; 2], f64) {
        let side = i64::from(self.size[axis]);
        if self.layer_axis == Some(axis) {
            return ([(coordinate.round_ties_even() as i64).clamp(0, side - 1); 2], 0.0);
        }
        let scaled = if sampler & NORMALIZED != 0 { coordinate * side as f32 } else { coordinate };
        let is_linear = sampler & LINEAR != 0 && !self.channel.is_integer();
        let position = if scaled.is_nan() { 0.0 } else { f64::from(scaled).clamp(-1e15, 1e15) };
        let position = if is_linear { position - 0.5 } else { position.floor() };
        let wrap = |index: i64| match sampler & ADDRESSING {
            CLAMP_TO_BORDER => index,
            REPEAT => index.rem_euclid(side),
            MIRRORED_REPEAT => index.rem_euclid(2 * side).min((-1 - index).rem_euclid(2 * side)),
            _ => index.clamp(0, side - 1),
        };
        ([0, 1].map(|step| wrap(position.floor() as i64 + step)), position - position.floor())
    }
}
