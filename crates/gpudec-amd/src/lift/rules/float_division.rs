//! Float division, which the hardware does in steps around an approximate reciprocal.

use gpudec_ir::analysis::Linear;
use gpudec_ir::rules::Site;
use gpudec_ir::{Builder, Function, Math, Op, Type, Value, float_bits, float_value};

use super::{CLASS, FINITE_AND_NOT_ZERO};
use crate::lift::floats::{DIV_FIXUP, DIV_FMAS, DIV_SCALE, DIV_SCALED};

/// The `x` of `1 / x`.
pub(super) fn reciprocal_of(f: &Function, value: Value) -> Option<Value> {
    f.as_op(Op::FDiv, value).filter(|&[one, _]| f.is_constant(one, float_bits(f[value].ty, 1.0))).map(|[_, x]| x)
}

/// Both orders of the factors of a fused multiply-add, with its addend.
fn fused(f: &Function, value: Value) -> impl Iterator<Item = [Value; 3]> + use<> {
    f.as_op(Op::Math(Math::Fma), value).into_iter().flat_map(|[x, y, addend]| [[x, y, addend], [y, x, addend]])
}

/// Whether `value` is `addend - divisor * estimate`.
fn is_residual(f: &Function, value: Value, divisor: Value, estimate: Value, is_addend: impl Fn(Value) -> bool) -> bool {
    let negates = |negated: Value, plain: Value| f.as_unary(Op::FNeg, negated) == Some(plain);
    fused(f, value).any(|[x, y, addend]| {
        is_addend(addend) && (negates(x, divisor) && y == estimate || negates(x, estimate) && y == divisor)
    })
}

/// How many Newton steps made `value` from `1 / divisor`, up to three.
fn reciprocal_steps(f: &Function, mut value: Value, divisor: Value) -> Option<u32> {
    let is_one = |addend: Value| f.is_constant(addend, float_bits(f[addend].ty, 1.0));
    for steps in 0..=3 {
        if reciprocal_of(f, value) == Some(divisor) {
            return Some(steps);
        }
        value = fused(f, value)
            .find(|&[error, estimate, again]| estimate == again && is_residual(f, error, divisor, estimate, is_one))?
            [1];
    }
    None
}

/// The correctly rounded sequence: scale, refine the reciprocal and the quotient, and fix up.
pub(super) fn exact(b: &mut Builder, site: &Site) -> Option<Value> {
    if site.op != Op::Intrinsic(&DIV_FIXUP) {
        return None;
    }
    let [estimate, divisor, dividend] = site.args()?;
    let is_division = if site.ty == Type::F16 {
        is_half_quotient(b, estimate, divisor, dividend)
    } else {
        is_scaled_quotient(b, estimate, divisor, dividend)
    };
    is_division?.then(|| b.apply(Op::FDiv, &[dividend, divisor]))
}

fn is_scaled_quotient(b: &mut Builder, estimate: Value, divisor: Value, dividend: Value) -> Option<bool> {
    let [x, y, quotient, flag] = b.as_op(Op::Intrinsic(&DIV_FMAS), estimate)?;
    let [bottom, top] =
        [divisor, dividend].map(|scaled| b.apply(Op::Intrinsic(&DIV_SCALE), &[scaled, divisor, dividend]));
    // On gfx6 the flag is unreliable, so compilers test whether just one of the operands has changed.
    let changes = [(divisor, bottom), (dividend, top)].map(|(plain, scaled)| {
        let bits = [plain, scaled].map(|float| b.to_bits(float));
        let words = bits.map(|bits| if b[bits].ty == Type::I64 { b.high(bits) } else { bits });
        b.apply(Op::Eq, &words)
    });
    let is_own_flag = b.as_op(Op::Intrinsic(&DIV_SCALED), flag) == Some([dividend, divisor, dividend])
        || b.partner(Op::Xor, flag, changes[0]) == Some(changes[1]);
    let is_residual_of =
        |residual: Value, quotient: Value| is_residual(b, residual, bottom, quotient, |addend| addend == top);
    let [_, reciprocal] =
        [[x, y], [y, x]].into_iter().find(|&[residual, _]| is_own_flag && is_residual_of(residual, quotient))?;
    let refinement =
        fused(b, quotient).find(|&[residual, same, first]| same == reciprocal && is_residual_of(residual, first));
    let first = refinement.map_or(quotient, |[_, _, first]| first);
    let steps = reciprocal_steps(b, reciprocal, bottom)? + u32::from(refinement.is_some());
    Some(b.partner(Op::FMul, first, reciprocal) == Some(top) && steps >= 2)
}

/// Halves are divided as floats, which has precision to spare.
fn is_half_quotient(b: &mut Builder, estimate: Value, divisor: Value, dividend: Value) -> Option<bool> {
    let [bottom, top] = [divisor, dividend].map(|half| b.convert(Op::FConvert, Type::F32, half));
    let product = b.as_unary(Op::FConvert, estimate)?;
    Some(reciprocal_of(b, b.partner(Op::FMul, product, top)?) == Some(bottom))
}

/// Halves are never scaled, so any other estimate only needs its special cases put right.
pub(super) fn fix_half_quotient(b: &mut Builder, site: &Site) -> Option<Value> {
    if site.op != Op::Intrinsic(&DIV_FIXUP) || site.ty != Type::F16 {
        return None;
    }
    let [estimate, divisor, dividend] = site.args()?;
    let (exact, classes) = (b.apply(Op::FDiv, &[dividend, divisor]), b.constant(Type::I32, FINITE_AND_NOT_ZERO));
    let is_ordinary = b.build(Op::Intrinsic(&CLASS), Type::BOOL, &[exact, classes]);
    let signed = b.math(Math::CopySign, &[estimate, exact]);
    Some(b.select(is_ordinary, signed, exact))
}

/// Whether a float cannot be less than zero.
fn is_never_negative(f: &Function, value: Value, depth: u32) -> bool {
    let holds_for = |arg: &Value| depth > 0 && is_never_negative(f, *arg, depth - 1);
    let is_product = |x: Value, y: Value| x == y || holds_for(&x) && holds_for(&y);
    match (f[value].op, f[value].args.as_slice()) {
        (Op::Const(bits), _) => bits & f[value].ty.sign_bit() == 0,
        (Op::UToF | Op::Math(Math::Fabs | Math::Sqrt | Math::Exp2), _) => true,
        (Op::FAdd | Op::FConvert | Op::Math(Math::Fmin | Math::Fmax), args) => args.iter().all(holds_for),
        (Op::Select, args) => args[1..].iter().all(holds_for),
        (Op::FMul, &[x, y]) => is_product(x, y),
        (Op::Math(Math::Fma), &[x, y, addend]) => is_product(x, y) && holds_for(&addend),
        _ => false,
    }
}

/// `s * (x * (1 / (y * s)))`, where `s` is `2^-32` for a huge `y` and otherwise one. It is accurate to 2.5 ulp, unless
/// `y` is a denormal, whose reciprocal overflows.
pub(super) fn scaled(b: &mut Builder, site: &Site) -> Option<Value> {
    let one = b.float(site.ty, 1.0);
    if site.ty != Type::F32 {
        return None;
    }
    let is_power = |value: Value, power: i32| b.is_constant(value, float_bits(Type::F32, 2f64.powi(power)));
    let operands = site.either_order().find_map(|[scale, product]| {
        let [is_huge, ..] =
            b.as_op(Op::Select, scale).filter(|&[_, down, one]| is_power(down, -32) && is_power(one, 0))?;
        let [_, magnitude] = b.as_op(Op::FLt, is_huge).filter(|&[limit, _]| is_power(limit, 96))?;
        b.either_order(Op::FMul, product).chain([[one, product]]).find_map(|[dividend, reciprocal]| {
            let divisor = b.partner(Op::FMul, reciprocal_of(b, reciprocal)?, scale)?;
            let is_scaled = b.as_unary(Op::Math(Math::Fabs), magnitude) == Some(divisor)
                || magnitude == divisor && is_never_negative(b, divisor, 4);
            (is_scaled && (b.signature.flushes_denormals || dividend == one)).then_some([dividend, divisor])
        })
    })?;
    Some(b.apply(Op::FDiv, &operands))
}

/// The `x` and `-e` of `ldexp(x, -e)`, where `e` is the exponent that `frexp` gives for `x`.
fn as_mantissa(f: &Function, value: Value) -> Option<[Value; 2]> {
    let [whole, down] = f.as_op(Op::Math(Math::Ldexp), value)?;
    let [is_ordinary, exponent, zero] = f.as_op(Op::Select, f.as_negation(down)?)?;
    let logarithm = f.as_unary(Op::Math(Math::Ilogb), f.with_exactly(Op::Add, exponent, 1)?)?;
    let tested = f.with_exactly(Op::Intrinsic(&CLASS), is_ordinary, FINITE_AND_NOT_ZERO)?;
    (logarithm == whole && tested == whole && f.is_constant(zero, 0)).then_some([whole, down])
}

/// `ldexp(m / n, e - f)`, where `frexp` has split the dividend into `m` and `e`, and the divisor into `n` and `f`.
pub(super) fn of_mantissas(b: &mut Builder, site: &Site) -> Option<Value> {
    if site.op != Op::Math(Math::Ldexp) || site.ty != Type::F32 {
        return None;
    }
    let [quotient, exponent] = site.args()?;
    let (negated, one) = (b.as_unary(Op::FNeg, quotient), b.float(site.ty, 1.0));
    let quotient = negated.unwrap_or(quotient);
    let mut factors = b.either_order(Op::FMul, quotient).chain([[one, quotient]]);
    let mantissas = factors.find_map(|[top, reciprocal]| Some([top, reciprocal_of(b, reciprocal)?]))?;
    let (mut operands, mut powers) = (mantissas, vec![(exponent, 1)]);
    for (operand, sign) in operands.iter_mut().zip([1, u64::MAX]) {
        if let Some([whole, down]) = as_mantissa(b, *operand) {
            *operand = whole;
            powers.push((down, sign));
        } else if !(0.5..=1.0).contains(&float_value(site.ty, b.as_constant(*operand)?).abs()) {
            // Only a quotient of mantissas can neither overflow nor underflow.
            return None;
        }
    }
    // A constant was split by the compiler, and is what its exponent leaves over.
    let rest = Some(Linear::sum(b, Type::I32, &powers)).filter(|rest| rest.terms.is_empty() && powers.len() > 1)?;
    if rest.constant != 0 {
        let side = operands.iter().position(|&operand| b.as_constant(operand).is_some())?;
        let power = Type::I32.signed(rest.constant).clamp(-300, 300) as i32 * [1, -1][side];
        let whole = float_value(site.ty, b.as_constant(operands[side])?) * 2f64.powi(power);
        operands[side] = (whole as f32).is_normal().then(|| b.float(site.ty, whole))?;
    }
    let quotient = b.apply(Op::FDiv, &operands);
    Some(if negated.is_some() { b.apply(Op::FNeg, &[quotient]) } else { quotient })
}
