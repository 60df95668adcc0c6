//! What compilers and the hardware do around a function of the library.

use gpudec_ir::rules::Site;
use gpudec_ir::{Builder, Math, Op, Value, eval, float_bits};

use crate::lift::rules::CLASS;

/// The most operations of the caller that are taken out of a guard.
const MOST_MOVED: usize = 4;
/// Past these, an exponential of a float or a double is zero or infinite.
const EXP_LIMITS: [f64; 5] = [88.72284, 103.27893, 87.33655, 1024.0, 1075.0];

/// A body ends in `guard ? special : result`, and compilers move the caller's next operations into both sides of that.
/// This takes them out again.
pub fn unfolded_guard(b: &mut Builder, site: &Site) -> Option<Value> {
    if !site.ty.is_float() {
        return None;
    }
    let [guard, then, otherwise] = site.args()?;
    let (side, folded) =
        [then, otherwise].into_iter().enumerate().find_map(|(side, arm)| Some((side, b.as_constant(arm)?)))?;
    let has = |limits: &[f64]| {
        let mut magnitudes = b[guard].args.iter().filter_map(|&arg| Some(b.as_constant(arg)? & !site.ty.sign_bit()));
        magnitudes.any(|bits| limits.iter().any(|&limit| float_bits(site.ty, limit) == bits))
    };
    let is_of_class =
        b[guard].op == Op::Intrinsic(&CLASS) || matches!(b[guard].op, Op::FLt | Op::FEq) && has(&[f64::INFINITY]);
    let is_of_range = matches!(b[guard].op, Op::FLt | Op::FLe) && has(&EXP_LIMITS);
    let guarded = |b: &mut Builder, result: Value, special: u64| {
        let mut sides = [result; 2];
        sides[side] = b.constant(site.ty, special);
        b.select(guard, sides[0], sides[1])
    };
    let moved = [otherwise, then][side];
    // Arithmetic passes a quiet NaN on as it is.
    let quiet = float_bits(site.ty, f64::NAN);
    if is_of_class && folded & quiet == quiet {
        // A sine gets its sign as bits.
        let of_sine = |b: &Builder, value: Value, path: &[Value]| {
            let is_sine = b.as_unary(Op::Bitcast, value).is_some_and(|bits| b[bits].op == Op::Xor);
            let negations = path.iter().filter(|&&outer| b[outer].op == Op::FNeg).count();
            let sign = if negations % 2 == 1 { site.ty.sign_bit() } else { 0 };
            (is_sine && !path.is_empty()).then_some(folded ^ sign)
        };
        return rebuilt(b, moved, &of_sine, &guarded, &mut Vec::new());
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

/// Looks down through arithmetic for results of bodies, and guards those. `special` gives what one is to be in the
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
    let is_arithmetic = matches!(node.op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FNeg | Op::Math(Math::Fma));
    if !is_arithmetic || path.len() == MOST_MOVED {
        return None;
    }
    path.push(value);
    let args: Vec<Value> =
        node.args.iter().map(|&arg| rebuilt(b, arg, special, guarded, path).unwrap_or(arg)).collect();
    path.pop();
    (args != node.args[..]).then(|| b.apply(node.op, &args))
}

/// The hardware's sine takes turns, so `native_sin` divides by a full angle first. That is no `sin`: the rounding of
/// the quotient grows with the angle. This only joins the two factors, of which one is exact.
pub fn in_half_turns(b: &mut Builder, site: &Site) -> Option<Value> {
    if !matches!(site.op, Op::Math(Math::SinPi | Math::CosPi)) {
        return None;
    }
    let turns = b.with_exactly(Op::FMul, site.args[0], float_bits(site.ty, 2.0))?;
    let angle = b.with_exactly(Op::FMul, turns, float_bits(site.ty, std::f64::consts::TAU.recip()))?;
    let half_turns = b.apply_constant(Op::FMul, angle, float_bits(site.ty, std::f64::consts::FRAC_1_PI));
    Some(b.apply(site.op, &[half_turns]))
}
