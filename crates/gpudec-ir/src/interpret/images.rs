//! Reading, sampling and writing the images that are a kernel's arguments.

use super::access::Transfer;
use super::code::CodeStep;
use super::launch_state::LaunchState;
use super::wave::{Stepped, Stop, Wave};
use super::{Argument, Cause, Image, Launch};
use crate::types::each_bit;
use crate::{Builtin, Op, Space, Type, float_bits, float_value, little_endian};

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
        for lane in each_bit(if step.op.is_masked() { self.active } else { 0 }) {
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
    fn read_texel(
        &mut self,
        run: &mut LaunchState,
        texels: &Texels,
        place: [i64; 3],
    ) -> Result<[u64; 4], (usize, Stop)> {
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
