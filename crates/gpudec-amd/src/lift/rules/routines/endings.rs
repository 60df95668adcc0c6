//! What compilers and the hardware do around a function of the library.

use gpudec_ir::rules::Site;
use gpudec_ir::{Builder, Math, Op, Value, eval, float_bits, float_value};

use super::numbers::{double, single};
use crate::lift::rules::CLASS;

/// The most operations of the caller that are taken out of a guard.
const MOST_MOVED: usize = 4;

/// A body ends in `guard ? special : result`, and compilers move the caller's next operations into both sides of that.
/// This takes them out again.
pub fn unfolded_guard(b: &mut Builder, site: &Site) -> Option<Value> {
    let [guard, then, otherwise] = site.args().filter(|_| site.ty.is_float())?;
    let (side, folded) =
        [then, otherwise].into_iter().enumerate().find_map(|(side, arm)| Some((side, b.as_constant(arm)?)))?;
    let has = |limits: &[f64]| {
        let mut magnitudes = b[guard].args.iter().filter_map(|&arg| Some(b.as_constant(arg)? & !site.ty.sign_bit()));
        magnitudes.any(|bits| limits.iter().any(|&limit| float_bits(site.ty, limit) == bits))
    };
    let is_of_class =
        b[guard].op == Op::Intrinsic(&CLASS) || matches!(b[guard].op, Op::FLt | Op::FEq) && has(&[f64::INFINITY]);
    let is_of_range = matches!(b[guard].op, Op::FLt | Op::FLe)
        && has(&[single::EXP[0], single::EXP[1], single::EXP[4], 1024.0, double::EXP[0]]);
    let guarded = |b: &mut Builder, result: Value, special: u64| {
        let mut sides = [result; 2];
        sides[side] = b.constant(site.ty, special);
        b.select(guard, sides[0], sides[1])
    };
    let moved = [otherwise, then][side];
    if is_of_class && float_value(site.ty, folded).is_nan() {
        let tested = b[guard].args[0];
        let tested = b.as_unary(Op::Math(Math::Fabs), tested).unwrap_or(tested);
        let source = b.as_unary(Op::Bitcast, tested).unwrap_or(tested);
        // A sine gets its sign as bits, and any arithmetic passes a NaN on.
        let is_sine = |b: &Builder, value: Value| {
            (b[value].op == Op::Bitcast && b[b[value].args[0]].op == Op::Xor && b.depends_on(&[value], &[source]))
                .then_some(folded)
        };
        return rebuilt(
            b,
            moved,
            &|b, value, _| is_sine(b, value).filter(|_| value != moved),
            &guarded,
            &mut Vec::new(),
        );
    }
    let gives = |b: &Builder, value: Value, path: &[Value]| {
        let outward = |(inner, bits): (Value, u64), &outer: &Value| {
            let args: Vec<u64> = b[outer]
                .args
                .iter()
                .map(|&arg| if arg == inner { Some(bits) } else { b.as_constant(arg) })
                .collect::<Option<_>>()?;
            Some((outer, eval(b[outer].op, site.ty, site.ty, &args)?))
        };
        let is_result = matches!(b[value].op, Op::Math(Math::Ldexp) | Op::Select) && !path.is_empty();
        let specials = [0.0, f64::INFINITY].map(|special| float_bits(site.ty, special));
        specials.into_iter().find(|&special| {
            is_result && path.iter().rev().try_fold((value, special), outward).is_some_and(|end| end.1 == folded)
        })
    };
    is_of_range.then(|| rebuilt(b, moved, &gives, &guarded, &mut Vec::new()))?
}

type Special<'a> = dyn Fn(&Builder, Value, &[Value]) -> Option<u64> + 'a;

/// Looks down through arithmetic for the result of the body, and guards that. `special` gives what it is to be in the
/// guarded case, from the operations that lead to it.
fn rebuilt(
    b: &mut Builder,
    value: Value,
    special: &Special,
    guarded: &dyn Fn(&mut Builder, Value, u64) -> Value,
    path: &mut Vec<Value>,
) -> Option<Value> {
    if let Some(bits) = special(b, value, path) {
        return Some(guarded(b, value, bits));
    }
    let node = b[value].clone();
    (path.len() < MOST_MOVED
        && matches!(node.op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FNeg | Op::Math(Math::Fma)))
    .then_some(())?;
    path.push(value);
    let found = node.args.iter().find_map(|&arg| Some((arg, rebuilt(b, arg, special, guarded, path)?)));
    path.pop();
    let (old, new) = found?;
    Some(b.apply(node.op, &node.args.iter().map(|&arg| if arg == old { new } else { arg }).collect::<Vec<_>>()))
}

/// The hardware's sine takes turns, so `native_sin` divides by a full angle first.
pub fn in_radians(b: &mut Builder, site: &Site) -> Option<Value> {
    let (_, function) =
        [(Math::SinPi, Math::Sin), (Math::CosPi, Math::Cos)].into_iter().find(|pair| site.op == Op::Math(pair.0))?;
    let turns = b.with_exactly(Op::FMul, site.args[0], float_bits(site.ty, 2.0))?;
    let angle = b.with_exactly(Op::FMul, turns, float_bits(site.ty, std::f64::consts::TAU.recip()))?;
    Some(b.math(function, &[angle]))
}
