//! The graphics functions that compilers spell out. Each rule gives the formula that defines its function.

use std::f64::consts::{LN_2, LOG2_E, LOG10_2};

use smallvec::smallvec;

use super::polish;
use crate::Builtin;
use crate::Phase;
use crate::Traits;
use crate::analysis::products::{lane_order, sum_of_products};
use crate::rewriting::{Rewrite, Rule, Site, rule};
use crate::shader::Range;
use crate::{Args, Builder, Function, Geometry, Math, Op, Type, Value, float_bits, float_value};

const fn same(name: &'static str, ops: &'static [Op], rewrite: Rewrite) -> Rule {
    rule(name, Phase::Polish, ops, rewrite).given(Traits::GRAPHICS_FUNCTIONS).unless(Traits::PRECISE)
}

const fn loose(name: &'static str, ops: &'static [Op], rewrite: Rewrite) -> Rule {
    same(name, ops, rewrite).unless(Traits::STRICT)
}

const fn strict(name: &'static str, ops: &'static [Op], rewrite: Rewrite) -> Rule {
    same(name, ops, rewrite).given(Traits::STRICT)
}

/// These functions compile to the very operations that they replace.
pub(crate) const SAME: &[Rule] = &[
    same("any-clamp", &[Op::Math(Math::Fmin), Op::SMin, Op::UMin], |b, site| polish::clamp(b, site, false)),
    same("dot-in-order", &[Op::Geometry(Geometry::Dot)], dot_in_order),
    same("normalized-in-order", &[Op::Extract(0)], normalized_in_order),
    same("power", &[Op::Math(Math::Exp2)], power),
    same("logarithm", &[Op::FMul], logarithm),
];

/// For arithmetic that a compiler may reorder.
pub(crate) const LOOSE: &[Rule] = &[
    loose("lerp", &[Op::FAdd], lerp),
    loose("length", &[Op::Math(Math::Sqrt)], |b, site| length(b, site, squared_anyhow)),
    loose("normalize", &[Op::FMul], |b, site| normalize(b, site, squared_anyhow)),
    loose("smoothstep", &[Op::FMul], |b, site| smoothstep(b, site, false)),
    loose("reflect", &[Op::FSub], reflect),
];

/// For a strict shader, in the forms that keep each rounding. There the output defines `lerp` by `mad`.
pub(crate) const STRICT: &[Rule] = &[
    strict("lerp", &[Builtin::Mad.with_sign(false)], fused_lerp),
    strict("length", &[Op::Math(Math::Sqrt)], |b, site| length(b, site, squared_by_dot)),
    strict("normalize", &[Op::FMul], |b, site| normalize(b, site, squared_by_dot)),
    strict("smoothstep", &[Op::FMul], |b, site| smoothstep(b, site, true)),
];

fn is_number(f: &Function, value: Value, number: f64) -> bool {
    f.is_constant(value, float_bits(f[value].ty, number))
}

/// These functions take floats, and would silently narrow a double.
fn is_double(site: &Site) -> bool {
    site.ty.bits() == 64
}

fn lerp(b: &mut Builder, site: &Site) -> Option<Value> {
    let args = polish::blend(b, site)?;
    if is_double(site) {
        return None;
    }
    Some(b.math(Math::Mix, &args))
}

fn fused_lerp(b: &mut Builder, site: &Site) -> Option<Value> {
    if site.op != Builtin::Mad.into() {
        return None;
    }
    lerp(b, &Site { op: Op::Math(Math::Fma), ..*site })
}

fn reordered(b: &mut Builder, vector: Value, order: &[usize]) -> Value {
    let lanes = b.lanes(vector);
    b.vector(&order.iter().map(|&position| lanes[position]).collect::<Args>())
}

/// A compiler may keep lanes in whichever order suits the next instruction.
fn dot_in_order(b: &mut Builder, site: &Site) -> Option<Value> {
    if site.op != Op::Geometry(Geometry::Dot) {
        return None;
    }
    let vectors: [Value; 2] = site.args()?;
    let orders = vectors.map(|vector| b.as_lanes(vector).and_then(|lanes| lane_order(b, lanes)));
    if orders[0] != orders[1] {
        return None;
    }
    let order = orders[0].as_ref()?;
    let vectors = vectors.map(|vector| reordered(b, vector, order));
    Some(b.build(site.op, site.ty, &vectors))
}

fn normalized_in_order(b: &mut Builder, site: &Site) -> Option<Value> {
    let (Op::Extract(lane), normalize) = (site.op, Op::Geometry(Geometry::Normalize)) else { return None };
    let vector = b.as_unary(normalize, site.args[0])?;
    let order = lane_order(b, b.as_lanes(vector)?)?;
    let vector = reordered(b, vector, &order);
    let unit = b.apply(normalize, &[vector]);
    Some(b.extract(unit, order.iter().position(|&position| position == usize::from(lane))? as u32))
}

fn power(b: &mut Builder, site: &Site) -> Option<Value> {
    if site.op != Op::Math(Math::Exp2) {
        return None;
    }
    let product = site.args.first().copied()?;
    // For a whole exponent compilers multiply, which unlike this has a result for a negative base.
    let is_whole = |y: Value| b.as_constant(y).is_some_and(|bits| float_value(site.ty, bits).fract() == 0.0);
    let with_base = b.either_order(Op::FMul, product).find_map(|[logarithm, y]| {
        Some([
            b.as_unary(Op::Math(Math::Log2), logarithm)
                .filter(|&x| !is_whole(y) || Range::of(b, x).is_never_negative())?,
            y,
        ])
    });
    if let Some(args) = with_base {
        return Some(b.math(Math::Pow, &args));
    }
    let [x, factor] = b.as_op(Op::FMul, product)?;
    let x = if is_number(b, factor, -LOG2_E) {
        b.apply(Op::FNeg, &[x])
    } else {
        is_number(b, factor, LOG2_E).then_some(x)?
    };
    Some(b.math(Math::Exp, &[x]))
}

fn logarithm(b: &mut Builder, site: &Site) -> Option<Value> {
    let x = b.as_unary(Op::Math(Math::Log2), site.args[0])?;
    let (function, _) =
        [(Math::Log, LN_2), (Math::Log10, LOG10_2)].into_iter().find(|own| is_number(b, site.args[1], own.1))?;
    Some(b.math(function, &[x]))
}

/// Gives the lanes of the vector whose squared length a value is.
type Squared = fn(&mut Builder, Value) -> Option<Args>;

fn squared_by_dot(b: &mut Builder, value: Value) -> Option<Args> {
    let [left, right] = b.as_op(Op::Geometry(Geometry::Dot), value)?;
    (left == right).then(|| b.lanes(left).into())
}

fn squared_anyhow(b: &mut Builder, value: Value) -> Option<Args> {
    squared_by_dot(b, value)
        .or_else(|| sum_of_products(b, value)?.into_iter().map(|[x, y]| (x == y).then_some(x)).collect())
}

fn length(b: &mut Builder, site: &Site, squared: Squared) -> Option<Value> {
    let lanes = (site.op == Op::Math(Math::Sqrt)).then(|| squared(b, site.args[0]))??;
    let vector = b.vector(&lanes);
    Some(b.build(Op::Geometry(Geometry::Length), site.ty, &[vector]))
}

fn normalize(b: &mut Builder, site: &Site, squared: Squared) -> Option<Value> {
    site.either_order().find_map(|[x, inverse]| {
        let lanes = squared(b, b.as_unary(Op::Math(Math::Rsqrt), inverse)?)?;
        let (lane, vector) = (lanes.iter().position(|&lane| lane == x)?, b.vector(&lanes));
        let unit = b.apply(Op::Geometry(Geometry::Normalize), &[vector]);
        Some(b.extract(unit, lane as u32))
    })
}

/// The three factors of a product, in each order that has another one first.
fn triples(f: &Function, [left, right]: [Value; 2]) -> Vec<[Value; 3]> {
    let all = [[left, right], [right, left]]
        .into_iter()
        .filter_map(|[x, inner]| f.as_op(Op::FMul, inner).map(|[y, z]| [x, y, z]));
    all.flat_map(|[x, y, z]| [[x, y, z], [y, x, z], [z, x, y]]).collect()
}

/// `t * t * (3 - 2 * t)`, where `t` is saturated.
fn smoothstep(b: &mut Builder, site: &Site, is_strict: bool) -> Option<Value> {
    if is_double(site) {
        return None;
    }
    let is_scaled = |value: Value, t: Value, factor: f64| {
        b.as_op(Op::FMul, value).is_some_and(|[own, by]| own == t && is_number(b, by, factor))
    };
    let is_slope = |slope: Value, t: Value| match (b[slope].op, b[slope].args.as_slice()) {
        (Op::FSub, &[three, double]) => is_number(b, three, 3.0) && is_scaled(double, t, 2.0),
        (Op::FAdd, &[double, three]) => is_number(b, three, 3.0) && is_scaled(double, t, -2.0),
        // Doubling is exact, so it makes no difference that this is fused.
        (op, &[own, factor, three]) if op == Builtin::Mad.into() => {
            own == t && is_number(b, factor, -2.0) && is_number(b, three, 3.0)
        }
        _ => false,
    };
    let fits =
        |&[slope, t, same]: &[Value; 3]| t == same && is_slope(slope, t) && (!is_strict || site.args.contains(&slope));
    let [_, t, _] = triples(b, site.args()?).into_iter().find(fits)?;
    let part = b.as_unary(Builtin::Saturate.into(), t)?;
    let args =
        edges(b, part, is_strict).unwrap_or_else(|| smallvec![b.float(site.ty, 0.0), b.float(site.ty, 1.0), part]);
    Some(b.math(Math::SmoothStep, &args))
}

/// The `low`, `high` and `x` of `(x - low) / (high - low)`. A compiler may multiply by the reciprocal.
fn edges(b: &mut Builder, part: Value, is_strict: bool) -> Option<Args> {
    let by_reciprocal = b.either_order(Op::FMul, part).find_map(|[top, reciprocal]| {
        let [one, bottom] = b.as_op(Op::FDiv, reciprocal)?;
        is_number(b, one, 1.0).then_some([top, bottom])
    });
    if let Some([top, bottom]) = if is_strict { by_reciprocal } else { by_reciprocal.or(b.as_op(Op::FDiv, part)) } {
        let ([x, low], [high, same]) = (b.as_op(Op::FSub, top)?, b.as_op(Op::FSub, bottom)?);
        return (low == same).then(|| smallvec![low, high, x]);
    }
    let (top, factor) = b.with_constant(Op::FMul, part)?;
    if b[part].ty != Type::F32 {
        return None;
    }
    let (x, low) = b.with_constant(Op::FAdd, top).map_or((top, 0.0), |(x, bits)| (x, -f32::from_bits(bits as u32)));
    // The compiler kept only the reciprocal of the width. The edge is the shortest number that gives it.
    let (factor, near) = (f32::from_bits(factor as u32), low + f32::from_bits(factor as u32).recip());
    let high = (0..8)
        .filter_map(|digits| format!("{near:.digits$e}").parse::<f32>().ok())
        .find(|high| (high - low).recip() == factor)?;
    Some(smallvec![b.float(Type::F32, low.into()), b.float(Type::F32, high.into()), x])
}

/// `i - 2 * dot(i, n) * n`.
fn reflect(b: &mut Builder, site: &Site) -> Option<Value> {
    let [left, right] = site.args()?;
    let (incident, product) =
        match b.as_unary(Op::FNeg, left).filter(|&product| b[product].op == Op::FMul && b[right].op != Op::FMul) {
            Some(product) => (b.apply(Op::FNeg, &[right]), product),
            None => (left, right),
        };
    let orders = triples(b, b.as_op(Op::FMul, product)?).into_iter().flat_map(|[x, y, z]| [[x, y, z], [x, z, y]]);
    let [_, dot, normal] =
        orders.into_iter().find(|&[two, dot, _]| is_number(b, two, 2.0) && b[dot].op == Op::Geometry(Geometry::Dot))?;
    let vectors: [Value; 2] = b.as_op(Op::Geometry(Geometry::Dot), dot)?;
    [vectors, [vectors[1], vectors[0]]].into_iter().find_map(|vectors| {
        let [incidents, normals] = vectors.map(|vector| b.lanes(vector));
        let lane = incidents.into_iter().zip(normals).position(|pair| pair == (incident, normal))?;
        let reflected = b.apply(Op::Geometry(Geometry::Reflect), &vectors);
        Some(b.extract(reflected, lane as u32))
    })
}
