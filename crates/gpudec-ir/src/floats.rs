//! Between numbers and the bits of floats.

use half::f16;

use crate::Type;

/// The number that the bits of a float of type `ty` stand for.
#[inline(always)]
pub fn float_value(ty: Type, bits: u64) -> f64 {
    match ty.bits() {
        16 => f16::from_bits(bits as u16).into(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The bits of the float of type `ty` that is nearest to `number`.
#[inline(always)]
pub fn float_bits(ty: Type, number: f64) -> u64 {
    match ty.bits() {
        16 => f16::from_f32(round_to_odd(number)).to_bits().into(),
        32 => (number as f32).to_bits().into(),
        _ => number.to_bits(),
    }
}

/// Whether a compiler may change these bits if it takes them for a float: those of a denormal or a NaN.
pub fn is_fragile(ty: Type, bits: u64) -> bool {
    let number = f32::from_bits(bits as u32);
    ty.bits() == 32 && (number.is_subnormal() || number.is_nan())
}

/// A float that rounds to the same half as `number` does, which the nearest float may not.
fn round_to_odd(number: f64) -> f32 {
    let nearest = number as f32;
    if f64::from(nearest) == number || !nearest.is_finite() {
        return nearest;
    }
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > number.abs());
    f32::from_bits(toward_zero | 1)
}
