//! The descriptors of images and samplers, as far as code reads them: sizes, formats and filters.

use gpudec_ir::Handle;
use gpudec_ir::ParamKind;
use gpudec_ir::interpret::{Argument, Image};

use crate::isa::Isa;
use crate::isa::sets::RDNA;
use crate::lift::image_words::{DATA_TYPES, DRIVER_WORDS, ORDERS};
use crate::program::{Kernel, Role};

/// `None` for a kernel from Catalyst that takes a sampler, since what the driver passes for that is not known.
pub(super) fn describer(kernel: &Kernel, isa: Isa) -> Option<fn(&Argument) -> Vec<u32>> {
    let takes_sampler = kernel.arguments.iter().any(|argument| {
        matches!(&argument.role, Role::Explicit { param, .. } if matches!(param.kind, ParamKind::Handle(Handle::Sampler)))
    });
    if kernel.bindings.is_some() && takes_sampler {
        return None;
    }
    Some(if isa.is(RDNA) { describe::<true> } else { describe::<false> })
}

fn describe<const IS_RDNA: bool>(argument: &Argument) -> Vec<u32> {
    match argument {
        Argument::Image(own) => image(own, IS_RDNA),
        &Argument::Sampler(flags) => sampler(flags),
        _ => Vec::new(),
    }
}

/// The hardware's eight words, then ROCm's, and further on Catalyst's.
fn image(image: &Image, is_rdna: bool) -> Vec<u32> {
    let [width, rows, depth] = image.size;
    let (height, slices) = if image.layer_axis == Some(1) { (1, rows) } else { (rows, depth) };
    let mut words = vec![0; DRIVER_WORDS as usize / 4];
    let (last_column, last_slice) = (width - 1, slices - 1);
    (words[1], words[2]) = if is_rdna { (last_column << 30, last_column >> 2) } else { (0, last_column) };
    (words[2], words[4], words[5]) = (words[2] | (height - 1) << 14, last_slice, last_slice << 13);
    let number = |(first, numbers): (u64, &[u64]), own: u32| numbers[(u64::from(own) - first) as usize] as u32;
    (words[8], words[9]) = (number(DATA_TYPES, image.channel.data_type()), number(ORDERS, image.channel_order()));
    words[10] = width;
    let sides = [width, height, slices, 0];
    words.extend(sides.into_iter().chain(sides.map(|side| (side as f32).recip().to_bits())));
    words
}

fn sampler(flags: u32) -> Vec<u32> {
    let clamp = [2, 2, 6, 0, 1][(flags as usize >> 1 & 7).min(4)];
    let (is_normalized, is_linear) = (flags & 1, flags >> 5 & 1);
    vec![(clamp * 0o111) | (1 - is_normalized) << 15, 0, is_linear << 20 | is_linear << 22, 0]
}
