//! Float operations that compilers do on the bits, or leave in a roundabout form.

use crate::Phase;
use crate::rewriting::{Rule, Site, machine_rule, rule};
use crate::{Builder, Function, Math, Op, Type, Value, float_bits};

pub(super) const RULES: &[Rule] = &[
    rule("double-negation", Phase::Wave, &[Op::FNeg], |b, site| b.as_unary(Op::FNeg, site.args[0])),
    machine_rule("sign-bit-logic", Phase::Item, &[Op::And, Op::Or, Op::Xor], sign_bit_logic),
    machine_rule("sign-of-high-half", Phase::Item, &[Op::Pack], sign_of_high_half),
    machine_rule("float-times-one", Phase::Item, &[Op::FMul], times_one),
    rule("float-added-negation", Phase::Item, &[Op::FAdd, Op::FSub], added_negation),
    rule("doubling", Phase::Item, &[Op::FAdd], |b, site| {
        let [x, _] = site.args().filter(|[x, y]| x == y)?;
        Some(b.apply_constant(Op::FMul, x, float_bits(site.ty, 2.0)))
    }),
    machine_rule("double-magnitude", Phase::Item, &[Op::Math(Math::Fabs)], double_magnitude),
    rule("negated-factor", Phase::Item, &[Op::FMul], negated_factor),
    machine_rule("quieting-maximum", Phase::Item, &[Op::Math(Math::Fmax)], quieting_maximum),
];

/// The float whose bits `value` is.
fn as_float(function: &Function, value: Value) -> Option<Value> {
    function.as_unary(Op::Bitcast, value).filter(|&float| function[float].ty.is_float())
}

fn sign_bit_logic(b: &mut Builder, site: &Site) -> Option<Value> {
    let sign = site.ty.sign_bit();
    let float = site.either_order().find_map(|[x, y]| match site.op {
        Op::Xor if b.is_constant(y, sign) => as_float(b, x).map(|float| b.apply(Op::FNeg, &[float])),
        Op::And if b.is_constant(y, !sign) => as_float(b, x).map(|float| b.math(Math::Fabs, &[float])),
        Op::Or => {
            let magnitude = b.as_unary(Op::Math(Math::Fabs), as_float(b, x)?)?;
            let source = b.with_exactly(Op::And, y, sign)?;
            let source = b.bitcast(b[magnitude].ty, source);
            Some(b.math(Math::CopySign, &[magnitude, source]))
        }
        _ => None,
    })?;
    Some(b.to_bits(float))
}

/// Whether a value is a constant that the function's arithmetic takes for zero. Libraries find out the mode with one.
fn is_flushed(function: &Function, value: Value) -> bool {
    function.signature.flushes_denormals
        && function[value].ty == Type::F32
        && function.as_constant(value).is_some_and(|bits| f32::from_bits(bits as u32).is_subnormal())
}

/// Compilers multiply by one to quieten a NaN or flush a denormal. The language leaves both to the next compiler.
pub(super) fn times_one(b: &mut Builder, site: &Site) -> Option<Value> {
    let [x, _] = site.either_order().find(|&[_, one]| b.is_constant(one, float_bits(site.ty, 1.0)))?;
    Some(if is_flushed(b, x) { b.constant(site.ty, b.as_constant(x)? & site.ty.sign_bit()) } else { x })
}

/// `fmax(x, x)` serves the same purpose, though only some GPUs flush in it.
fn quieting_maximum(b: &mut Builder, site: &Site) -> Option<Value> {
    site.args().filter(|&[x, y]| x == y && site.op == Op::Math(Math::Fmax) && !is_flushed(b, x)).map(|[x, _]| x)
}

fn added_negation(b: &mut Builder, site: &Site) -> Option<Value> {
    let (orders, opposite) = if site.op == Op::FAdd { (2, Op::FSub) } else { (1, Op::FAdd) };
    let (x, y) = site.either_order().take(orders).find_map(|[x, y]| Some((x, b.as_unary(Op::FNeg, y)?)))?;
    Some(b.apply(opposite, &[x, y]))
}

/// Moves a negation out of a product, where an addition can absorb it.
fn negated_factor(b: &mut Builder, site: &Site) -> Option<Value> {
    let position = site.args.iter().position(|&arg| b[arg].op == Op::FNeg)?;
    let mut factors: [Value; 2] = site.args()?;
    factors[position] = b[factors[position]].args[0];
    let product = b.apply(Op::FMul, &factors);
    Some(b.apply(Op::FNeg, &[product]))
}

fn double_magnitude(b: &mut Builder, site: &Site) -> Option<Value> {
    if site.op != Op::Math(Math::Fabs) {
        return None;
    }
    let signed = site.args.first().copied()?;
    let x = b.as_unary(site.op, signed).or(b.as_unary(Op::FNeg, signed))?;
    Some(b.apply(site.op, &[x]))
}

/// `copysign` of doubles, which works on their high halves.
fn sign_of_high_half(b: &mut Builder, site: &Site) -> Option<Value> {
    let [low, high] = site.args()?;
    let half_of = |masked: Value, mask: u64| b.as_unary(Op::High, b.with_exactly(Op::And, masked, mask)?);
    let [magnitude, source] = b
        .either_order(Op::Or, high)
        .find_map(|[rest, sign]| Some([half_of(rest, 0x7fff_ffff)?, half_of(sign, 1 << 31)?]))?;
    if b.as_unary(Op::Trunc, low) != Some(magnitude) {
        return None;
    }
    let magnitude = as_float(b, magnitude)?;
    let source = b.bitcast(b[magnitude].ty, source);
    let signed = b.math(Math::CopySign, &[magnitude, source]);
    Some(b.to_bits(signed))
}
