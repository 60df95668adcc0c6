//! What ROCm's library does around an image instruction, and what it reads in a descriptor.

use gpudec_ir::rules::Site;
use gpudec_ir::shader::Dimension;
use gpudec_ir::{Builder, Builtin, Function, Handle, Intrinsic, Math, Op, ParamKind, Type, Value};

use super::float_division::reciprocal_of;
use crate::lift::image_words::{DATA_TYPES, DRIVER_WORDS, ORDERS};

/// Marks a coordinate that goes to a sampler.
pub const COORDINATE: Intrinsic = Intrinsic { name: "coordinate", eval: |_, args| args[0] };

/// The parameter and its dimension, if the operation reads a word at this offset in an image's descriptor.
fn descriptor_word(f: &Function, op: Op, wanted: u32) -> Option<(u32, Dimension)> {
    let Op::Member { param, offset } = op else { return None };
    let ParamKind::Handle(Handle::Image { dimension, .. }) = f.signature.params[param as usize].kind else {
        return None;
    };
    (offset == wanted).then_some((param, dimension))
}

fn query(b: &mut Builder, param: u32, op: Builtin) -> Value {
    let image = b.build(Op::Handle(param), Type::VOID, &[]);
    b.build(op.into(), Type::I32, &[image])
}

/// ROCm puts the format and the width after the hardware's eight words. Catalyst gives the sizes and their reciprocals.
pub(super) fn extra_word(b: &mut Builder, site: &Site) -> Option<Value> {
    let image_word = |offset: u32| {
        if site.ty == Type::I32 { descriptor_word(b, site.op, offset) } else { None }
    };
    let sides = [Builtin::Width, Builtin::Height, Builtin::Depth].into_iter().zip((DRIVER_WORDS..).step_by(4));
    let sizes = sides.flat_map(|(op, offset)| [(offset, op, false), (offset + 16, op, true)]).chain([(
        40,
        Builtin::Width,
        false,
    )]);
    if let Some((param, op, is_reciprocal)) =
        sizes.filter_map(|(offset, op, is_reciprocal)| Some((image_word(offset)?.0, op, is_reciprocal))).next()
    {
        let size = query(b, param, op);
        let operands = [b.float(Type::F32, 1.0), b.build(Op::SToF, Type::F32, &[size])];
        let reciprocal = b.apply(Op::FDiv, &operands);
        return Some(if is_reciprocal { b.to_bits(reciprocal) } else { size });
    }
    let formats = [(32, Builtin::ChannelType, DATA_TYPES), (36, Builtin::ChannelOrder, ORDERS)];
    let (param, op, (first, numbers)) =
        formats.into_iter().find_map(|(offset, op, table)| Some((image_word(offset)?.0, op, table)))?;
    let value = query(b, param, op);
    let mut args = vec![b.apply_constant(Op::Sub, value, first)];
    args.extend(numbers.iter().map(|&number| b.constant(Type::I32, number)));
    Some(b.build(Op::Pick, Type::I32, &args))
}

/// The hardware's words hold each size less one.
pub(super) fn size_field(b: &mut Builder, site: &Site) -> Option<Value> {
    let (shifted, mask) = site.with_constant(b)?;
    let (word, position) = b.with_constant(Op::LShr, shifted).unwrap_or((shifted, 0));
    let (offset, (param, dimension)) =
        [8, 16, 20].into_iter().find_map(|offset| Some((offset, descriptor_word(b, b[word].op, offset)?)))?;
    let op = match (offset, position, mask.trailing_ones(), dimension.is_array()) {
        _ if !(mask + 1).is_power_of_two() => return None,
        (8, 14, 14 | 16, _) => Builtin::Height,
        (16, 0, 13 | 14, false) => Builtin::Depth,
        (16, 0, 13 | 14, true) | (20, 13, 13, true) => Builtin::Layers,
        _ => return None,
    };
    let size = query(b, param, op);
    Some(b.apply_constant(Op::Sub, size, 1))
}

/// For a sampler that takes the nearest texel, the library rounds a coordinate down, as `read_image` does anyway.
pub(super) fn plain_coordinate(b: &mut Builder, site: &Site) -> Option<Value> {
    if site.op != Op::Intrinsic(&COORDINATE) {
        return None;
    }
    let [coordinate] = site.args()?;
    if let unscaled @ Some(_) = before_normalizing(b, coordinate) {
        return unscaled;
    }
    let choice = b.as_unary(Op::Bitcast, coordinate).unwrap_or(coordinate);
    let Some([_, first, second]) = b.as_op(Op::Select, choice) else { return Some(coordinate) };
    let sides = [first, second].map(|side| b.bitcast(Type::F32, side));
    let rounds = |rounded: Value, plain: Value| {
        b.either_order(Op::FMul, rounded).any(|[reciprocal, floor]| {
            let scaled = b.as_unary(Op::Math(Math::Floor), floor);
            scaled
                .zip(reciprocal_of(b, reciprocal))
                .is_some_and(|(scaled, size)| b.partner(Op::FMul, scaled, size) == Some(plain))
        })
    };
    Some(
        [sides, [sides[1], sides[0]]]
            .into_iter()
            .find(|&[rounded, plain]| rounds(rounded, plain))
            .map_or(coordinate, |[_, plain]| plain),
    )
}

/// Catalyst sets up a sampler argument as normalized whatever it is, and computes `maybe_floor(x * scale) / size`, where
/// the scale is the size for a sampler that is normalized and otherwise one.
fn before_normalizing(b: &mut Builder, coordinate: Value) -> Option<Value> {
    let as_floats = |b: &mut Builder, choice: Value| {
        let [_, first, second] = b.as_op(Op::Select, b.as_unary(Op::Bitcast, choice).unwrap_or(choice))?;
        Some([first, second].map(|side| b.bitcast(Type::F32, side)))
    };
    let (size, rounded) = b
        .either_order(Op::FMul, coordinate)
        .find_map(|[reciprocal, rounded]| Some((reciprocal_of(b, reciprocal)?, rounded)))?;
    let sides = as_floats(b, rounded)?;
    let scaled = sides
        .into_iter()
        .filter_map(|side| b.as_unary(Op::Math(Math::Floor), side))
        .find(|plain| sides.contains(plain))?;
    let one = b.float(Type::F32, 1.0);
    let mut orders = b.either_order(Op::FMul, scaled);
    orders
        .find(|&[scale, _]| as_floats(b, scale).is_some_and(|sides| sides.contains(&one) && sides.contains(&size)))
        .map(|[_, plain]| plain)
}
