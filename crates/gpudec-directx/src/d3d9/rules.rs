//! Rules that undo what the compiler does for want of an instruction in Direct3D 9. Each holds only for these models,
//! where the function that it gives compiles to the same instructions again.

use std::f64::consts::{PI, TAU};

use gpudec_ir::Builtin;
use gpudec_ir::rules::{Phase, Rule, Site, rule};
use gpudec_ir::shader::Range;
use gpudec_ir::{Builder, Function, Math, Op, Type, Value, float_bits, float_value};

use crate::lift::rules::TRUNCATED_TWICE;

pub const RULES: &[Rule] = &[
    rule("floor-by-fraction", Phase::Idiom, &[Op::FSub], floor_by_fraction),
    rule("truncation-by-floor", Phase::Idiom, &[Op::FAdd], truncation_by_floor),
    rule("times-reciprocal", Phase::Idiom, &[Op::FMul], times_reciprocal),
    rule("root-by-reciprocal", Phase::Idiom, &[Op::FDiv], root_by_reciprocal),
    rule("unreduced-angle", Phase::Idiom, &[Op::Math(Math::Sin)], unreduced_angle),
    rule("idle-magnitude", Phase::Item, &[Op::Math(Math::Fabs)], idle_magnitude),
    rule("rounded-whole", Phase::Item, &[Op::Math(Math::Rint)], rounded_whole),
    rule("equal-numbers", Phase::Item, &[Op::FEq], equal_numbers),
    TRUNCATED_TWICE,
];

fn as_reciprocal(f: &Function, value: Value) -> Option<Value> {
    f.as_op(Op::FDiv, value).filter(|&[one, _]| f.is_constant(one, float_bits(f[one].ty, 1.0))).map(|[_, x]| x)
}

fn floor_by_fraction(b: &mut Builder, site: &Site) -> Option<Value> {
    let [x, fraction] = site.args()?;
    (b.as_unary(Builtin::Frac.into(), fraction) == Some(x)).then(|| b.math(Math::Floor, &[x]))
}

/// `floor(x) + (x < -x) * (-frac(x) < frac(x))`.
fn truncation_by_floor(b: &mut Builder, site: &Site) -> Option<Value> {
    let (x, step) =
        site.either_order().find_map(|[floor, step]| Some((b.as_unary(Op::Math(Math::Floor), floor)?, step)))?;
    let as_less = |flag: Value| {
        let [test, one, zero] = b.as_op(Op::Select, flag)?;
        let compared = b.as_op(Op::FLt, test)?;
        let is_flag = b.is_constant(one, float_bits(site.ty, 1.0)) && b.is_constant(zero, 0);
        is_flag.then_some(compared)
    };
    let is_step = |[sign, fraction]: [Value; 2]| {
        let ([own, negated], [below, fraction]) = (as_less(sign)?, as_less(fraction)?);
        let sources = [b.as_unary(Op::FNeg, negated)?, b.as_unary(Builtin::Frac.into(), fraction)?, own];
        (sources == [x; 3] && b.as_unary(Op::FNeg, below) == Some(fraction)).then_some(())
    };
    b.either_order(Op::FMul, step).find_map(is_step).map(|()| b.math(Math::Trunc, &[x]))
}

fn times_reciprocal(b: &mut Builder, site: &Site) -> Option<Value> {
    let (x, divisor) = site.either_order().find_map(|[x, other]| Some((x, as_reciprocal(b, other)?)))?;
    (site.ty == Type::F32).then(|| b.apply(Op::FDiv, &[x, divisor]))
}

fn root_by_reciprocal(b: &mut Builder, site: &Site) -> Option<Value> {
    let [one, divisor] = site.args()?;
    let x = b.as_unary(Op::Math(Math::Rsqrt), divisor)?;
    if !b.is_constant(one, float_bits(site.ty, 1.0)) {
        return None;
    }
    Some(b.math(Math::Sqrt, &[x]))
}

/// `sincos` takes an angle from -pi to pi, which the compiler makes as `frac(x / tau + 0.5) * tau - pi`.
fn unreduced_angle(b: &mut Builder, site: &Site) -> Option<Value> {
    let with = |op: Op, value: Value, number: f64| b.with_exactly(op, value, float_bits(site.ty, number));
    if !matches!(site.op, Op::Math(Math::Sin | Math::Cos)) {
        return None;
    }
    let angle = *site.args.first()?;
    let scaled = with(Op::FAdd, angle, -PI).or_else(|| with(Op::FSub, angle, PI))?;
    let turns = with(Op::FAdd, b.as_unary(Builtin::Frac.into(), with(Op::FMul, scaled, TAU)?)?, 0.5)?;
    let (x, factor) =
        b.with_constant(Op::FMul, turns).map_or((turns, 1.0), |(x, bits)| (x, float_value(site.ty, bits)));
    let factor = b.float(site.ty, factor / f64::from(TAU.recip() as f32));
    let angle = b.apply(Op::FMul, &[x, factor]);
    Some(b.apply(site.op, &[angle]))
}

/// The compiler writes a plain `break` as one on `1 != -1`.
fn equal_numbers(b: &mut Builder, site: &Site) -> Option<Value> {
    let [x, y] = site.args()?.map(|arg| b.as_constant(arg).map(|bits| f32::from_bits(bits as u32)));
    let (x, y) = (x?, y?);
    (x.is_normal() && y.is_normal()).then(|| b.boolean(x == y))
}

fn idle_magnitude(b: &mut Builder, site: &Site) -> Option<Value> {
    (site.op == Op::Math(Math::Fabs) && Range::of(b, site.args[0]).is_never_negative()).then(|| site.args[0])
}

/// Whether a float has no fraction, so far as a few levels of its operands show.
pub fn is_whole(f: &Function, value: Value) -> bool {
    is_whole_within(f, value, 6)
}

fn is_whole_within(f: &Function, value: Value, depth: u32) -> bool {
    let are_whole = |args: &[Value]| depth > 0 && args.iter().all(|&arg| is_whole_within(f, arg, depth - 1));
    match f[value].op {
        Op::Const(bits) => float_value(f[value].ty, bits).fract() == 0.0,
        Op::SToF | Op::UToF | Op::Math(Math::Floor | Math::Ceil | Math::Trunc | Math::Rint) => true,
        Op::FAdd | Op::FSub | Op::FMul | Op::FNeg | Op::Math(Math::Fmin | Math::Fmax) => are_whole(&f[value].args),
        Op::Select => are_whole(&f[value].args[1..]),
        _ => false,
    }
}

fn rounded_whole(b: &mut Builder, site: &Site) -> Option<Value> {
    (matches!(site.op, Op::Math(Math::Rint | Math::Floor)) && is_whole(b, site.args[0])).then(|| site.args[0])
}
