//! Integer divisions that compilers turn into multiplications and shifts.
//!
//! A multiplier is accepted only if its error bound proves it exact for every dividend.

use crate::Phase;
use crate::analysis::Linear;
use crate::rewriting::{Rule, Site, machine_rule};
use crate::{Builder, Function, Op, Type, Value};

pub(super) const RULES: &[Rule] = &[
    machine_rule("unsigned-magic-division", Phase::Idiom, &[Op::LShr, Op::UMulHi], unsigned_magic),
    machine_rule("signed-magic-division", Phase::Idiom, &[Op::Add], signed_magic),
    machine_rule("signed-division-by-shift", Phase::Idiom, &[Op::AShr], signed_by_shift),
    machine_rule("division-in-steps", Phase::Idiom, &[Op::UDiv, Op::LShr], division_in_steps),
    machine_rule("division-of-magnitudes", Phase::Idiom, &[Op::Sub], division_of_magnitudes),
    machine_rule("remainder", Phase::Idiom, &[Op::Sub, Op::Add], remainder),
    machine_rule("divisibility-by-inverse", Phase::Idiom, &[Op::ULt], divisibility_by_inverse),
    machine_rule("divisibility", Phase::Idiom, &[Op::Eq], divisibility),
];

/// The divisor `d` for which `x * multiplier >> shift` is `x / d` whenever `x <= largest`.
fn exact_divisor(multiplier: u128, shift: u32, largest: u64) -> Option<u64> {
    if multiplier == 0 {
        return None;
    }
    let power = 1u128.checked_shl(shift)?;
    let divisor = power.div_ceil(multiplier);
    let excess = multiplier.checked_mul(divisor)? - power;
    // The error peaks at the largest dividend that is one short of a multiple.
    let worst = ((u128::from(largest) + 1) / divisor * divisor).checked_sub(1)?;
    let is_exact = excess.checked_mul(worst)? < power && excess.checked_mul(largest.into())? < 2 * power;
    u64::try_from(divisor).ok().filter(|&divisor| is_exact && divisor > 2 && !divisor.is_power_of_two())
}

fn unsigned_magic(b: &mut Builder, site: &Site) -> Option<Value> {
    let (product, bits) = site.with_constant(b)?;
    let width = site.ty.bits();
    let (x, multiplier, shift) = if site.op == Op::UMulHi {
        (product, bits.into(), width)
    } else if let Some((x, multiplier)) = b.with_constant(Op::UMulHi, product) {
        (x, multiplier.into(), width + bits as u32)
    } else if let Some((x, multiplier)) = b.with_constant(Op::Mul, product) {
        b.known(x).max.checked_mul(multiplier).filter(|&largest| largest <= site.ty.mask())?;
        (x, multiplier.into(), bits as u32)
    } else {
        // The multiplier has one bit too many, so the top bit is added apart: `((x - t) >> 1) + t`.
        b.either_order(Op::Add, product).find_map(|[half, t]| {
            let (x, multiplier) = b.with_constant(Op::UMulHi, t)?;
            let difference = b.with_exactly(Op::LShr, half, 1)?;
            let is_difference = b.as_op(Op::Sub, difference) == Some([x, t]);
            is_difference.then_some((x, u128::from(multiplier) + (1 << width), width + bits as u32 + 1))
        })?
    };
    let divisor = exact_divisor(multiplier, shift, b.known(x).max)?;
    Some(b.apply_constant(Op::UDiv, x, divisor))
}

/// `(t >> shift) + (t < 0)`, where `t` is the high half of the product.
fn signed_magic(b: &mut Builder, site: &Site) -> Option<Value> {
    let width = site.ty.bits();
    site.either_order().find_map(|[floor, sign]| {
        let t = b.with_exactly(Op::LShr, sign, u64::from(width) - 1)?;
        let (_, shift) =
            b.with_constant(Op::AShr, floor).filter(|&(inner, _)| inner == t).or((floor == t).then_some((t, 0)))?;
        let is_large = |multiplier: u64| site.ty.signed(multiplier) < 0;
        let plain = b.with_constant(Op::SMulHi, t).filter(|&(_, multiplier)| !is_large(multiplier));
        let (x, multiplier) = plain.or_else(|| {
            b.either_order(Op::Add, t).find_map(|[product, x]| {
                b.with_constant(Op::SMulHi, product).filter(|&(factor, multiplier)| factor == x && is_large(multiplier))
            })
        })?;
        // Rounding up a negative quotient allows the same error as one dividend less does for a positive one.
        let (least, most) = b.known(x).signed_range(site.ty);
        let largest = least.unsigned_abs().max(most.max(0).unsigned_abs() + 1);
        let divisor = exact_divisor(multiplier.into(), width + shift as u32, largest - 1)?;
        let excess = u128::from(multiplier) * u128::from(divisor) - (1 << (width + shift as u32));
        (excess * u128::from(largest) <= 1 << (width + shift as u32)).then(|| b.apply_constant(Op::SDiv, x, divisor))
    })
}

/// The `x` of `x + (x < 0 ? 2^shift - 1 : 0)`.
fn rounded_toward_zero(function: &Function, biased: Value, shift: u64) -> Option<Value> {
    let top = u64::from(function[biased].ty.bits()) - 1;
    if shift >= top {
        return None;
    }
    function.either_order(Op::Add, biased).find_map(|[x, bias]| {
        let sign = function.with_exactly(Op::LShr, bias, top + 1 - shift)?;
        (function.with_exactly(Op::AShr, sign, top) == Some(x) || shift == 1 && sign == x).then_some(x)
    })
}

fn signed_by_shift(b: &mut Builder, site: &Site) -> Option<Value> {
    let (biased, shift) = site.with_constant(b)?;
    let x = rounded_toward_zero(b, biased, shift)?;
    Some(b.apply_constant(Op::SDiv, x, 1 << shift))
}

/// `(x >> k) / d` and `(x / d) >> k`.
fn division_in_steps(b: &mut Builder, site: &Site) -> Option<Value> {
    let (inner, outer) = site.with_constant(b)?;
    let (x, divisor, shift) = match site.op {
        Op::UDiv => b.with_constant(Op::LShr, inner).map(|(x, shift)| (x, outer, shift))?,
        _ => b.with_constant(Op::UDiv, inner).map(|(x, divisor)| (x, divisor, outer))?,
    };
    let divisor = divisor.checked_mul(1 << (shift % 64)).filter(|&divisor| divisor <= site.ty.mask())?;
    Some(b.apply_constant(Op::UDiv, x, divisor))
}

/// `(|x| / |y| ^ sign) - sign`, and the same for the remainder.
fn division_of_magnitudes(b: &mut Builder, site: &Site) -> Option<Value> {
    let [flipped, sign] = site.args()?;
    let magnitude = b.partner(Op::Xor, flipped, sign)?;
    let op = [(Op::UDiv, Op::SDiv), (Op::URem, Op::SRem)].into_iter().find(|pair| b[magnitude].op == pair.0)?.1;
    let [x, y] = [0, 1].map(|index| b.as_unary(Op::Abs, b[magnitude].args[index]));
    let (x, y) = (x?, y?);
    let sign_source = |value: Value| b.with_exactly(Op::AShr, value, u64::from(site.ty.bits()) - 1);
    let is_result_sign = match op {
        Op::SRem => sign_source(sign) == Some(x),
        _ => {
            sign_source(sign).is_some_and(|both| b.partner(Op::Xor, both, x) == Some(y))
                || b.either_order(Op::Xor, sign).any(|signs| signs.map(sign_source) == [Some(x), Some(y)])
        }
    };
    is_result_sign.then(|| b.apply(op, &[x, y]))
}

/// `x - x / y * y`.
fn remainder(b: &mut Builder, site: &Site) -> Option<Value> {
    let (orders, sign) = if site.op == Op::Sub { (1, u64::MAX) } else { (2, 1) };
    site.either_order().take(orders).find_map(|[x, multiple]| {
        if let Some((biased, mask)) = b.with_constant(Op::And, multiple)
            && site.op == Op::Sub
            && let divisor = mask.wrapping_neg() & site.ty.mask()
            && divisor.is_power_of_two()
            && rounded_toward_zero(b, biased, divisor.ilog2().into()) == Some(x)
        {
            return Some(b.apply_constant(Op::SRem, x, divisor));
        }
        let quotient = quotient_in(b, multiple, site.ty)?;
        let [dividend, divisor] = [0, 1].map(|index| b[quotient].args[index]);
        let product = b.apply(Op::Mul, &[quotient, divisor]);
        let difference = Linear::sum(b, site.ty, &[(x, 1), (multiple, sign), (dividend, u64::MAX), (product, 1)]);
        let op = if b[quotient].op == Op::UDiv { Op::URem } else { Op::SRem };
        difference.is_zero().then(|| {
            let remainder = b.apply(op, &[dividend, divisor]);
            b.resize(site.ty, remainder, false)
        })
    })
}

/// `x / y * y == x`.
fn divisibility(b: &mut Builder, site: &Site) -> Option<Value> {
    let [x, multiple] = site.either_order().find(|&[x, multiple]| quotient_in(b, multiple, b[x].ty).is_some())?;
    let rest = remainder(b, &Site { op: Op::Sub, ty: b[x].ty, args: &[x, multiple] })?;
    Some(b.apply_constant(Op::Eq, rest, 0))
}

/// Multiplying by the inverse of an odd number takes its multiples, and only those, to the smallest values.
fn divisibility_by_inverse(b: &mut Builder, site: &Site) -> Option<Value> {
    let [left, right] = site.args()?;
    let (product, most) = b
        .as_constant(left)
        .map(|most| (right, most))
        .or(b.as_constant(right).map(|end| (left, end.wrapping_sub(1))))?;
    let ((x, inverse), mask) = (b.with_constant(Op::Mul, product)?, b[product].ty.mask());
    let divisor = mask
        .checked_div(most)
        .filter(|&divisor| divisor > 1 && divisor.wrapping_mul(inverse) & mask == 1 && mask / divisor == most)?;
    let rest = b.apply_constant(Op::URem, x, divisor);
    Some(if product == left { b.apply_constant(Op::Eq, rest, 0) } else { b.is_nonzero(rest) })
}

fn quotient_in(function: &Function, product: Value, ty: Type) -> Option<Value> {
    let zero = Linear::zero(ty);
    let mut factors = function.either_order(Op::Mul, product).map(|[factor, _]| zero.peel(function, factor));
    factors.find(|&factor| matches!(function[factor].op, Op::UDiv | Op::SDiv))
}
