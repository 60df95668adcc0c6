//! Division of 32-bit integers, for which there is no instruction.
//!
//! LLVM estimates `2^32 / y` with floats, refines that once, multiplies by `x`, and corrects the quotient twice.

use gpudec_ir::analysis::Linear;
use gpudec_ir::rules::Site;
use gpudec_ir::{Builder, Function, Math, Op, Type, Value};

use super::float_division::reciprocal_of;

/// Just under `2^32` as a float, so that the estimate is never too large.
const SCALE: u64 = 0x4f7f_fffe;
const MINUS: u64 = u64::MAX;

pub(super) fn by_refined_reciprocal(b: &mut Builder, site: &Site) -> Option<Value> {
    if site.ty != Type::I32 {
        return None;
    }
    if let Some((once, y)) = reduced(b, site.op, site.args) {
        let (x, _) = first_correction(b, once, y)?;
        return Some(b.apply(Op::URem, &[x, y]));
    }
    let ([remainder, y], once) = incremented(b, site.op, site.args)?;
    let (tested, estimate) = incremented(b, b[once].op, &b[once].args)?;
    let (x, parts) = first_correction(b, remainder, y)?;
    (parts == [tested[0], estimate] && tested[1] == y).then(|| b.apply(Op::UDiv, &[x, y]))
}

/// The `r` and `y` of `r < y ? r : r - y`.
fn reduced(f: &Function, op: Op, args: &[Value]) -> Option<(Value, Value)> {
    match (op, args) {
        (Op::Select, &[is_less, same, less]) => {
            let [r, y] = f.as_op(Op::ULt, is_less)?;
            (same == r && Linear::sum(f, Type::I32, &[(less, 1), (y, 1), (r, MINUS)]).is_zero()).then_some((r, y))
        }
        (Op::UMin, &[first, second]) => [[first, second], [second, first]]
            .into_iter()
            .find_map(|[r, less]| f.as_op(Op::Sub, less).filter(|&[same, _]| same == r).map(|[_, y]| (r, y))),
        _ => None,
    }
}

/// The `[r, y]` and `q` of `r < y ? q : q + 1`.
fn incremented(f: &Function, op: Op, args: &[Value]) -> Option<([Value; 2], Value)> {
    let (Op::Select, &[is_less, q, more]) = (op, args) else { return None };
    (f.with_exactly(Op::Add, more, 1) == Some(q)).then_some((f.as_op(Op::ULt, is_less)?, q))
}

/// If `remainder` is the estimate's remainder corrected once: the dividend, and that remainder and the estimate.
fn first_correction(b: &mut Builder, remainder: Value, y: Value) -> Option<(Value, [Value; 2])> {
    let (rest, _) = reduced(b, b[remainder].op, &b[remainder].args).filter(|&(_, same)| same == y)?;
    let sum = Linear::of(b, rest, Type::I32);
    for estimate in sum.factors() {
        for [x, reciprocal] in b.either_order(Op::UMulHi, estimate) {
            let product = b.apply(Op::Mul, &[estimate, y]);
            if is_reciprocal(b, reciprocal, y)
                && Linear::sum(b, Type::I32, &[(rest, 1), (product, 1), (x, MINUS)]).is_zero()
            {
                return Some((x, [rest, estimate]));
            }
        }
    }
    None
}

/// Whether `value` is `z + mul_hi(z, -y * z)`, with `z` the float estimate.
fn is_reciprocal(b: &mut Builder, value: Value, y: Value) -> bool {
    let as_float = b.build(Op::UToF, Type::F32, &[y]);
    b.either_order(Op::Add, value).any(|[z, correction]| {
        let estimated =
            b.as_unary(Op::FToU, z).and_then(|scaled| reciprocal_of(b, b.with_exactly(Op::FMul, scaled, SCALE)?));
        let negated = b.partner(Op::UMulHi, correction, z).and_then(|error| b.partner(Op::Mul, error, z));
        estimated == Some(as_float)
            && negated.is_some_and(|negated| Linear::sum(b, Type::I32, &[(negated, 1), (y, 1)]).is_zero())
    })
}

/// Floats of 32 bits divide integers below this exactly, after one correction.
const SHORT_LIMIT: i64 = 1 << 21;

/// The integer that a float was made from, widened, if it is certainly short.
fn short_integer(b: &mut Builder, float: Value) -> Option<Value> {
    if b[float].ty != Type::F32 {
        return None;
    }
    let signed = b[float].op == Op::SToF;
    let integer =
        b.as_unary(if signed { Op::SToF } else { Op::UToF }, float).filter(|&integer| b[integer].ty.bits() <= 32)?;
    let widened = b.resize(Type::I32, integer, signed);
    let (low, high) = b.known(widened).signed_range(Type::I32);
    (if signed { -SHORT_LIMIT } else { 0 } <= low && high < SHORT_LIMIT).then_some(widened)
}

/// Short integers are divided as floats: `q = trunc(x * (1 / y))`, and one step further if `|x - q * y| >= |y|`.
pub(super) fn by_float_quotient(b: &mut Builder, site: &Site) -> Option<Value> {
    if site.ty != Type::I32 {
        return None;
    }
    site.either_order().find_map(|[estimate, step]| {
        let converted = b.as_unary(Op::FToU, estimate).or(b.as_unary(Op::FToS, estimate))?;
        let product = b.as_unary(Op::Math(Math::Trunc), converted).unwrap_or(converted);
        let (top, bottom) = b
            .either_order(Op::FMul, product)
            .find_map(|[top, reciprocal]| Some((top, reciprocal_of(b, reciprocal)?)))?;
        let (x, y) = (short_integer(b, top)?, short_integer(b, bottom)?);

        let whole = b.math(Math::Trunc, &[product]);
        let multiple = b.apply(Op::FMul, &[whole, bottom]);
        let rest = b.apply(Op::FSub, &[top, multiple]);
        let (rest, magnitude) = (b.math(Math::Fabs, &[rest]), b.math(Math::Fabs, &[bottom]));
        let is_unsigned = [x, y].iter().all(|&operand| b.known(operand).is_non_negative(Type::I32));
        let falls_short = |test: Value| {
            b.as_op(Op::FLe, test)
                .is_some_and(|[limit, same]| same == rest && (limit == magnitude || limit == bottom && is_unsigned))
        };
        if is_unsigned {
            return b.as_unary(Op::ZExt, step).is_some_and(falls_short).then(|| b.apply(Op::UDiv, &[x, y]));
        }
        // The step is the sign of the quotient: `(x ^ y) >> 30 | 1`.
        let [_, sign, _] =
            b.as_op(Op::Select, step).filter(|&[test, _, none]| falls_short(test) && b.is_constant(none, 0))?;
        let both = b.with_exactly(Op::AShr, b.with_exactly(Op::Or, sign, 1)?, 30)?;
        (b.partner(Op::Xor, both, x) == Some(y) && b[estimate].op == Op::FToS).then(|| b.apply(Op::SDiv, &[x, y]))
    })
}
