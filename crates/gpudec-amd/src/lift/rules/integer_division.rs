//! Division of 32-bit integers, for which there is no instruction.
//!
//! LLVM estimates `2^32 / y` with floats, refines that once, multiplies by `x`, and corrects the quotient twice.

use gpudec_ir::analysis::{Linear, Term};
use gpudec_ir::rules::Site;
use gpudec_ir::{Builder, Function, Op, Type, Value};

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
    let factors = sum.terms.iter().flat_map(|&(term, _)| match term {
        Term::Product(left, right) => [left, right],
        Term::Value(value) => [value, value],
    });
    for estimate in factors {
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
