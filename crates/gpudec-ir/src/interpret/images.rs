//! The images and samplers that are a kernel's arguments.

use std::sync::Arc;

use super::access::Transfer;
use super::code::CodeStep;
use super::groups::LaunchState;
use super::rows::each_lane;
use super::wave::{Stepped, Stop, Wave};
use super::{Argument, Cause, Launch};
use crate::{Builtin, Op, Space, Type, float_bits, float_value, little_endian};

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

    /// What [`Builtin::ChannelType`] gives.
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

    fn is_integer(self) -> bool {
        matches!(self, Channel::Signed(_) | Channel::Unsigned(_))
    }

    /// The word that a read gives.
    fn widen(self, stored: u64) -> u64 {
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
    fn narrow(self, word: u64) -> u64 {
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
    fn texel_bytes(&self) -> u64 {
        (self.channels * self.channel.bits() / 8).into()
    }

    pub fn byte_count(&self) -> u64 {
        self.size.iter().fold(self.texel_bytes(), |bytes, &side| bytes.saturating_mul(side.into()))
    }

    /// What [`Builtin::ChannelOrder`] gives.
    pub fn channel_order(&self) -> u32 {
        0x10b0 + [0, 0, 2, 4, 5][self.channels.min(4) as usize]
    }

    fn offset_of(&self, place: [i64; 3]) -> Option<u64> {
        let mut axes = place.into_iter().zip(self.size).rev();
        let number = axes.try_fold(0, |number, (own, side)| {
            (0..side.into()).contains(&own).then(|| number * u64::from(side) + own as u64)
        });
        Some(number? * self.texel_bytes())
    }

    /// The two texels along an axis that a coordinate lies between, and the weight of the second.
    fn neighbours(&self, axis: usize, coordinate: f32, sampler: u32) -> ([i64; 2], f64) {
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

/// An image that is an argument, as one lane's step sees it.
struct Texels<'a> {
    image: &'a Image,
    at: Transfer<'a>,
}

impl Wave<'_> {
    pub(super) fn image(&mut self, run: &mut LaunchState, step: &CodeStep, number: usize, op: Builtin) -> Stepped {
        let (function, launch) = (self.code.function, run.launch);
        let argument = |position: usize| match function[function[step.value].args[position]].op {
            Op::Handle(param) => Some((param as usize, launch.arguments.get(param as usize)?)),
            _ => None,
        };
        let Some((param, Argument::Image(image))) = argument(0) else {
            return Err((0, Stop::Own(Cause::Meaningless("the image is not known".to_owned()))));
        };
        let fact = match op {
            Builtin::Width => image.size[0],
            Builtin::Height => image.size[1],
            Builtin::Depth => image.size[2],
            Builtin::Layers => image.layer_axis.map_or(1, |axis| image.size[axis]),
            Builtin::ChannelType => image.channel.data_type(),
            Builtin::ChannelOrder => image.channel_order(),
            _ => 0,
        };
        self.fill(step.result, fact.into());
        for lane in each_lane(if step.op.is_masked() { self.active } else { 0 }) {
            let at = Transfer { step, number, lane, space: Space::Global, address: Launch::buffer_address(param) };
            let (texels, has_sampler) = (Texels { image, at }, op == Builtin::SampleLevel);
            let coordinates = self.datum(step.args[1 + usize::from(has_sampler)], lane);
            let place = std::array::from_fn(|axis| coordinates.get(axis).map_or(0, |&bits| Type::I32.signed(bits)));
            let texel = match argument(1) {
                _ if op == Builtin::Store => {
                    self.write_texel(run, &texels, place, &self.datum(step.args[2], lane))?;
                    continue;
                }
                _ if !has_sampler => self.read_texel(run, &texels, place)?,
                Some((_, &Argument::Sampler(flags))) => self.sample(run, &texels, &coordinates, flags)?,
                _ => self.sample(run, &texels, &coordinates, self.row(step.args[1].row(0))[lane] as u32)?,
            };
            self.set_datum(step.result, lane, &texel);
        }
        Ok(())
    }

    /// Outside the image it is the border, which is black, and opaque if there is no alpha.
    fn read_texel(&mut self, run: &mut LaunchState, texels: &Texels, place: [i64; 3]) -> Result<[u64; 4], (usize, Stop)> {
        let (image, mut bytes) = (texels.image, [0; 16]);
        let bytes = &mut bytes[..image.texel_bytes() as usize];
        if let Some(offset) = image.offset_of(place) {
            self.transfer(run, Transfer { address: texels.at.address + offset, ..texels.at }, bytes, false)?;
        }
        let mut texel = [0, 0, 0, if image.channel.is_integer() { 1 } else { float_bits(Type::F32, 1.0) }];
        let stored = bytes.chunks(image.channel.bits() as usize / 8).map(little_endian);
        texel.iter_mut().zip(stored).for_each(|(word, stored)| *word = image.channel.widen(stored));
        Ok(texel)
    }

    /// The hardware drops a write outside the image.
    fn write_texel(&mut self, run: &mut LaunchState, texels: &Texels, place: [i64; 3], texel: &[u64]) -> Stepped {
        let (image, mut bytes) = (texels.image, [0; 16]);
        let Some(offset) = image.offset_of(place) else { return Ok(()) };
        let bytes = &mut bytes[..image.texel_bytes() as usize];
        for (stored, &word) in bytes.chunks_mut(image.channel.bits() as usize / 8).zip(texel) {
            stored.copy_from_slice(&image.channel.narrow(word).to_le_bytes()[..stored.len()]);
        }
        self.transfer(run, Transfer { address: texels.at.address + offset, ..texels.at }, bytes, true)
    }

    fn sample(
        &mut self,
        run: &mut LaunchState,
        texels: &Texels,
        coordinates: &[u64],
        sampler: u32,
    ) -> Result<[u64; 4], (usize, Stop)> {
        let is_float = texels.at.step.args[2].ty.lane().is_float();
        let axes: [_; 3] = std::array::from_fn(|axis| match coordinates.get(axis) {
            Some(&bits) if is_float => texels.image.neighbours(axis, f32::from_bits(bits as u32), sampler),
            Some(&bits) => texels.image.neighbours(axis, bits as i32 as f32, sampler),
            None => ([0; 2], 0.0),
        });
        if axes.iter().all(|axis| axis.1 == 0.0) {
            return self.read_texel(run, texels, axes.map(|axis| axis.0[0]));
        }
        let mut sums = [0.0; 4];
        for corner in 0..8 {
            let sides = [0, 1, 2].map(|axis| corner >> axis & 1);
            let weight: f64 = axes.iter().zip(sides).map(|(axis, side)| [1.0 - axis.1, axis.1][side]).product();
            if weight > 0.0 {
                let texel = self.read_texel(run, texels, std::array::from_fn(|axis| axes[axis].0[sides[axis]]))?;
                sums.iter_mut().zip(texel).for_each(|(sum, word)| *sum += weight * float_value(Type::F32, word));
            }
        }
        Ok(sums.map(|sum| float_bits(Type::F32, sum)))
    }
}
