//! Rules that undo what Microsoft's compilers do for want of an instruction.

use gpudec_ir::rules::{Rule, Site, Stage, rule};
use gpudec_ir::shader::Builtin;
use gpudec_ir::{Builder, Function, Math, Op, Type, Value, float_bits, float_value};

pub const RULES: &[Rule] = &[
    rule("floor-by-fraction", Stage::Idiom, &[Op::FSub], floor_by_fraction),
    rule("times-reciprocal", Stage::Idiom, &[Op::FMul], times_reciprocal),
    rule("root-by-reciprocal", Stage::Idiom, &[Op::FDiv], root_by_reciprocal),
    rule("rounded-whole", Stage::Item, &[Op::Math(Math::Rint)], rounded_whole),
    rule("converted-back", Stage::Item, &[Op::FToS], converted_back),
];

fn as_reciprocal(f: &Function, value: Value) -> Option<Value> {
    f.as_op(Op::FDiv, value).filter(|&[one, _]| f.is_constant(one, float_bits(f[one].ty, 1.0))).map(|[_, x]| x)
}

fn floor_by_fraction(b: &mut Builder, site: &Site) -> Option<Value> {
    let [x, fraction] = site.args()?;
    (b.as_unary(Builtin::Frac.into(), fraction) == Some(x)).then(|| b.math(Math::Floor, &[x]))
}

/// Direct3D lets a division of floats be exactly this.
fn times_reciprocal(b: &mut Builder, site: &Site) -> Option<Value> {
    let (x, divisor) = site.either_order().find_map(|[x, other]| Some((x, as_reciprocal(b, other)?)))?;
    (site.ty == Type::F32).then(|| b.apply(Op::FDiv, &[x, divisor]))
}

fn root_by_reciprocal(b: &mut Builder, site: &Site) -> Option<Value> {
    let [one, divisor] = site.args()?;
    let x = b.as_unary(Op::Math(Math::Rsqrt), divisor).filter(|_| b.is_constant(one, float_bits(site.ty, 1.0)))?;
    Some(b.math(Math::Sqrt, &[x]))
}

/// Whether a float has no fraction, so far as a few levels of its operands show.
fn is_whole(f: &Function, value: Value, depth: u32) -> bool {
    let are_whole = |args: &[Value]| depth > 0 && args.iter().all(|&arg| is_whole(f, arg, depth - 1));
    match f[value].op {
        Op::Const(bits) => float_value(f[value].ty, bits).fract() == 0.0,
        Op::SToF | Op::UToF | Op::Math(Math::Floor | Math::Ceil | Math::Trunc | Math::Rint) => true,
        Op::FAdd | Op::FSub | Op::FMul | Op::FNeg | Op::Math(Math::Fmin | Math::Fmax) => are_whole(&f[value].args),
        Op::Select => are_whole(&f[value].args[1..]),
        _ => false,
    }
}

fn rounded_whole(b: &mut Builder, site: &Site) -> Option<Value> {
    (site.op == Op::Math(Math::Rint) && is_whole(b, site.args[0], 5)).then(|| site.args[0])
}

fn converted_back(b: &mut Builder, site: &Site) -> Option<Value> {
    let x = b.as_unary(Op::Math(Math::Trunc), site.args[0])?;
    Some(b.build(site.op, site.ty, &[x]))
}
