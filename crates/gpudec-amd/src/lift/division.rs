//! The steps of a correctly rounded division. The hardware scales the operands so that no step overflows or is denormal,
//! and undoes that at the end.

use gpudec_ir::{Intrinsic, Type, float_bits, float_value};

/// Takes the operand to scale, the divisor and the dividend.
pub(super) const DIV_SCALE: Intrinsic = Intrinsic { name: "div_scale", eval: scale };
/// Whether the two operands are scaled differently, so that the quotient must be scaled back.
pub(super) const DIV_SCALED: Intrinsic = Intrinsic {
    name: "div_scaled",
    eval: |ty, args| powers(ty, args[1], args[2]).is_some_and(|[divisor, dividend]| divisor != dividend).into(),
};
pub(super) const DIV_FMAS: Intrinsic = Intrinsic { name: "div_fmas", eval: fuse_and_scale };
/// Takes the estimate, the divisor and the dividend.
pub(super) const DIV_FIXUP: Intrinsic = Intrinsic { name: "div_fixup", eval: fix_up };
/// The same operation in a function that flushes denormal floats.
pub(super) const FLUSHING_DIV_FIXUP: Intrinsic = Intrinsic {
    eval: |ty, args| flush_single(ty, fix_up(ty, &[args[0], flush_single(ty, args[1]), flush_single(ty, args[2])])),
    ..DIV_FIXUP
};

/// The bits of a float of any width, with zero in place of a denormal if it has 32 bits.
fn flush_single(ty: Type, bits: u64) -> u64 {
    if ty == Type::F32 && exponent(ty, bits) == 0 { bits & ty.sign_bit() } else { bits }
}

/// With its bias.
fn exponent(ty: Type, bits: u64) -> i32 {
    ((bits & !ty.sign_bit()) >> float_bits(ty, f64::INFINITY).trailing_zeros()) as i32
}

fn step(ty: Type) -> i32 {
    2 * ty.bits() as i32
}

/// The powers of two by which the divisor and the dividend are scaled. `None` if either is zero.
fn powers(ty: Type, divisor: u64, dividend: u64) -> Option<[i32; 2]> {
    let (bottom, top) = (float_value(ty, divisor).abs(), float_value(ty, dividend).abs());
    if bottom == 0.0 || top == 0.0 {
        return None;
    }
    let (least, near_largest, tiny) =
        if ty == Type::F32 { (f32::MIN_POSITIVE.into(), 96, 23) } else { (f64::MIN_POSITIVE, 768, 53) };
    let (is_huge, underflows, step) = (bottom > least.recip(), top / bottom < least, step(ty));
    Some(match () {
        () if exponent(ty, dividend) - exponent(ty, divisor) >= near_largest => [step, 0],
        () if bottom < least => [step, step],
        // The manuals scale this divisor up, which could only overflow.
        () if is_huge && underflows => [-step, 0],
        () if is_huge => [-step, -step],
        () if underflows => [0, step],
        () if exponent(ty, dividend) <= tiny => [step, step],
        () => [0, 0],
    })
}

fn scale(ty: Type, args: &[u64]) -> u64 {
    let Some([of_divisor, of_dividend]) = powers(ty, args[1], args[2]) else { return float_bits(ty, f64::NAN) };
    let power = if of_divisor != 0 && (args[0] == args[1] || of_divisor == of_dividend) {
        of_divisor
    } else if args[0] == args[2] {
        of_dividend
    } else {
        0
    };
    float_bits(ty, float_value(ty, args[0]) * 2f64.powi(power))
}

/// A quotient that was scaled is either huge or tiny, which tells the direction. It is rounded only once.
fn fuse_and_scale(ty: Type, args: &[u64]) -> u64 {
    let [x, y, quotient] = [0, 1, 2].map(|index| float_value(ty, args[index]));
    let fused = x.mul_add(y, quotient);
    if args[3] == 0 {
        return if ty == Type::F32 {
            (x as f32).mul_add(y as f32, quotient as f32).to_bits().into()
        } else {
            fused.to_bits()
        };
    }
    let factor = 2f64.powi(if quotient.abs() >= 1.0 { step(ty) } else { -step(ty) });
    let rounded = float_value(ty, float_bits(ty, fused * factor));
    // If the sum was rounded to halfway between two results, what it lost decides.
    let (excess, lost) = (fused - rounded / factor, x.mul_add(y, quotient - fused));
    let other = float_value(ty, float_bits(ty, (fused + excess) * factor));
    let is_tie = excess != 0.0 && other / factor - fused == excess;
    float_bits(ty, if is_tie && lost != 0.0 && (lost > 0.0) == (excess > 0.0) { other } else { rounded })
}

fn fix_up(ty: Type, args: &[u64]) -> u64 {
    let [estimate, divisor, dividend] = [0, 1, 2].map(|index| float_value(ty, args[index]));
    let lowest = if ty == Type::F32 { -150 } else { -1075 };
    let magnitude = if [divisor, dividend].iter().any(|operand| *operand == 0.0 || !operand.is_finite()) {
        dividend / divisor
    } else if ty != Type::F16 && exponent(ty, args[2]) - exponent(ty, args[1]) < lowest {
        0.0
    } else if ty != Type::F16 && !estimate.is_finite() {
        f64::INFINITY
    } else {
        estimate
    };
    float_bits(ty, magnitude.abs()) | (args[1] ^ args[2]) & ty.sign_bit()
}
