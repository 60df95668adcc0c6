//! The test of a float's class, as comparisons.

use gpudec_ir::rules::Site;
use gpudec_ir::{Builder, Intrinsic, Math, Op, Type, Value};

/// Takes a float and a mask, whose bits are: signalling NaN, quiet NaN, then infinite, normal, denormal and zero for
/// negative numbers, and the same in reverse for positive ones.
pub const CLASS: Intrinsic = Intrinsic {
    name: "class",
    eval: |ty, args| {
        let (magnitude, is_negative) = (args[0] & !ty.sign_bit(), args[0] & ty.sign_bit() != 0);
        let kind = bounds(ty).iter().rposition(|&least| magnitude >= least).unwrap_or(0);
        args[1] >> class_bit(kind, is_negative) & 1
    },
};

pub const FINITE_AND_NOT_ZERO: u64 = 0b01_1001_1000;

/// The least magnitude, as bits, of: zero, denormal, normal, infinite, signalling NaN and quiet NaN.
fn bounds(ty: Type) -> [u64; 6] {
    let infinity = gpudec_ir::float_bits(ty, f64::INFINITY);
    let least_normal = 1 << infinity.trailing_zeros();
    [0, 1, least_normal, infinity, infinity + 1, infinity + least_normal / 2]
}

fn class_bit(kind: usize, is_negative: bool) -> usize {
    match kind {
        4.. => kind - 4,
        _ if is_negative => 5 - kind,
        _ => 6 + kind,
    }
}

pub(super) fn lower(b: &mut Builder, site: &Site) -> Option<Value> {
    if site.op != Op::Intrinsic(&CLASS) {
        return None;
    }
    let [x, mask] = site.args()?;
    let Some(classes) = b.as_constant(mask) else { return Some(by_bits(b, x, mask)) };
    // Where comparisons take a denormal for zero, only the test that `frexp` makes may do so too.
    let needs_bits = b.signature.flushes_denormals && b[x].ty == Type::F32 && classes != FINITE_AND_NOT_ZERO;
    Some(by_comparison(b, x, classes & 0x3ff, needs_bits).unwrap_or_else(|| by_bits(b, x, mask)))
}

/// Serves the masks that treat both NaNs alike, both zeros alike, and denormals as normals.
fn by_comparison(b: &mut Builder, x: Value, mask: u64, needs_bits: bool) -> Option<Value> {
    let ty = b[x].ty;
    if mask & 3 == 3 && mask != 3 {
        return by_comparison(b, x, !mask & 0x3ff, needs_bits).map(|opposite| b.not(opposite));
    }
    let (magnitude, zero) = (b.math(Math::Fabs, &[x]), b.float(ty, 0.0));
    let [infinity, negative_infinity] = [f64::INFINITY, f64::NEG_INFINITY].map(|number| b.float(ty, number));
    let is_finite = b.apply(Op::FLt, &[magnitude, infinity]);
    let [is_zero, is_not_zero, is_positive, is_negative] = if needs_bits {
        let (bits, none) = (b.to_bits(x), b.constant(Type::I32, 0));
        let rest = b.apply_constant(Op::And, bits, !ty.sign_bit());
        let is_zero = b.apply(Op::Eq, &[rest, none]);
        let sign = b.constant(Type::I32, ty.sign_bit());
        [is_zero, b.not(is_zero), b.apply(Op::SLt, &[none, bits]), b.apply(Op::ULt, &[sign, bits])]
    } else {
        [(Op::FEq, [x, zero]), (Op::FLt, [zero, magnitude]), (Op::FLt, [zero, x]), (Op::FLt, [x, zero])]
            .map(|(op, operands)| b.apply(op, &operands))
    };
    let mut finite_and = |test: Value| b.apply(Op::And, &[test, is_finite]);
    let finite = [
        (0x1f8, is_finite),
        (0x198, finite_and(is_not_zero)),
        (0x180, finite_and(is_positive)),
        (0x18, finite_and(is_negative)),
    ];
    let others = [
        (0x60, is_zero),
        (0x204, b.apply(Op::FEq, &[magnitude, infinity])),
        (0x200, b.apply(Op::FEq, &[x, infinity])),
        (0x4, b.apply(Op::FEq, &[x, negative_infinity])),
        (0x3, b.apply(Op::FUnordered, &[x, x])),
    ];
    let (mut rest, mut any) = (mask, b.boolean(false));
    for (classes, test) in finite.into_iter().chain(others) {
        if rest & classes == classes {
            (rest, any) = (rest & !classes, b.apply(Op::Or, &[any, test]));
        }
    }
    (rest == 0).then_some(any)
}

fn by_bits(b: &mut Builder, x: Value, mask: Value) -> Value {
    let (ty, bits) = (b[x].ty, b.to_bits(x));
    let (magnitude, is_negative) =
        (b.apply_constant(Op::And, bits, !ty.sign_bit()), b.apply_constant(Op::SLt, bits, 0));
    let positions = [true, false].map(|is_negative| {
        let zero = b.constant(Type::I32, class_bit(0, is_negative) as u64);
        bounds(ty).into_iter().enumerate().skip(1).fold(zero, |lower, (kind, least)| {
            let (is_below, own) = (
                b.apply_constant(Op::ULt, magnitude, least),
                b.constant(Type::I32, class_bit(kind, is_negative) as u64),
            );
            b.select(is_below, lower, own)
        })
    });
    let position = b.select(is_negative, positions[0], positions[1]);
    let shifted = b.apply(Op::LShr, &[mask, position]);
    let bit = b.apply_constant(Op::And, shifted, 1);
    b.is_nonzero(bit)
}
