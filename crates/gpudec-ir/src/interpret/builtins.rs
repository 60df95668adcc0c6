//! The meaning of the graphics functions that a compiler may fold or spell out.

use super::rows::Datum;
use crate::{Builtin, Call};
use crate::{Geometry, Type, float_bits, float_value};

/// A shader narrows a float toward zero, so a finite one never becomes infinite.
fn half_toward_zero(x: f64) -> u64 {
    let nearest = float_bits(Type::F16, x);
    nearest - u64::from(float_value(Type::F16, nearest).abs() > x.abs())
}

/// `None` for any other. `source` is the type of the first argument's lanes.
pub(super) fn compute(Call { builtin, signed, .. }: Call, ty: Type, source: Type, args: &[&Datum]) -> Option<Datum> {
    let bits = |arg: usize, lane: usize| args.get(arg).map_or(0, |datum| datum[lane % datum.len()]);
    let number = |arg: usize, lane: usize| float_value(source, bits(arg, lane));
    let lane = |lane: usize| {
        let (x, word, float) = (number(0, lane), bits(0, lane), |number: f64| float_bits(ty.lane(), number));
        let highest =
            (if signed && word & source.sign_bit() != 0 { !word & source.mask() } else { word }).checked_ilog2();
        let position = |found: Option<u32>| found.unwrap_or(u32::MAX).into();
        Some(match builtin {
            Builtin::Saturate => float(crate::eval::saturate(x)),
            Builtin::Frac => match float(x - x.floor()) {
                one if one == float(1.0) => one - 1,
                fraction => fraction,
            },
            Builtin::Rcp => float(x.recip()),
            Builtin::Mad => float(x * number(1, lane) + number(2, lane)),
            Builtin::IsInf => x.is_infinite().into(),
            Builtin::IsFinite => x.is_finite().into(),
            Builtin::IsNormal => (x.is_finite() && word & float_bits(source, f64::INFINITY) != 0).into(),
            Builtin::FirstBitHigh => position(highest),
            Builtin::LeadingBit => position(highest.map(|bit| source.bits() - 1 - bit)),
            Builtin::FirstBitLow => position((word != 0).then(|| word.trailing_zeros())),
            Builtin::F16ToF32 => float(float_value(Type::F16, word)),
            Builtin::F32ToF16 => half_toward_zero(x),
            Builtin::AsDouble => word | bits(1, lane) << 32,
            Builtin::SplitDouble => bits(0, 0) >> (32 * (lane % 2)) & Type::I32.mask(),
            Builtin::LoopStart => 1,
            Builtin::ColourToBytes => (number(0, [2, 1, 0, 3][lane % 4]) * 255.001_953) as i32 as u32 as u64,
            _ => return None,
        })
    };
    (0..ty.lanes.into()).map(lane).collect()
}

/// As [`crate::eval::geometry`], but a shader's lengths do not scale, and there is no exception for a length of zero.
pub(super) fn geometry(function: Geometry, ty: Type, args: [&[u64]; 2], lane: usize) -> u64 {
    let length = || float_value(ty, crate::eval::geometry(Geometry::Dot, ty, [args[0]; 2], 0)).sqrt();
    match function {
        Geometry::Length => float_bits(ty, length()),
        Geometry::Normalize => float_bits(ty, float_value(ty, args[0][lane]) / length()),
        _ => crate::eval::geometry(function, ty, args, lane),
    }
}

#[test]
fn a_half_is_rounded_toward_zero() {
    let halves = [1.0009, -1.0009, 1e6, f64::INFINITY].map(half_toward_zero);
    assert_eq!(halves, [0x3c00, 0xbc00, 0x7bff, 0x7c00]);
}

#[test]
fn a_double_is_its_two_words() {
    let call = |builtin, ty, source, args: &[&Datum]| compute(Call::of(builtin), ty, source, args).unwrap();
    let [low, high] = [1, 0x3ff0_0000].map(|word| Datum::from_slice(&[word]));
    let double = call(Builtin::AsDouble, Type::F64, Type::I32, &[&low, &high]);
    assert_eq!(double[..], [(1.0 + f64::EPSILON).to_bits()]);
    assert_eq!(call(Builtin::SplitDouble, Type::I32.vector(2), Type::F64, &[&double])[..], [1, 0x3ff0_0000]);
}
