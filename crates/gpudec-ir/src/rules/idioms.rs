//! Built-in functions that the hardware has no single instruction for.

use crate::Phase;
use crate::rewriting::{Rule, Site, machine_rule, rule};
use crate::{Builder, Op, Type, Value, eval};

pub(super) const RULES: &[Rule] = &[
    machine_rule("rotate-by-funnel", Phase::Idiom, &[Op::Trunc], rotate_by_funnel),
    machine_rule("rotate-by-shifts", Phase::Idiom, &[Op::Or], rotate_by_shifts),
    machine_rule("count-with-limit", Phase::Item, &[Op::UMin], count_with_limit),
    rule("absolute-value", Phase::Idiom, &[Op::SMax, Op::Xor], absolute_value),
    rule("offset-by-or", Phase::Idiom, &[Op::Or], offset_by_or),
    machine_rule("extremum", Phase::Idiom, &[Op::Select], extremum),
    machine_rule("saturating-addition", Phase::Idiom, &[Op::Select], saturating_addition),
];

/// The low half of `(x:x) >> count`.
fn rotate_by_funnel(b: &mut Builder, site: &Site) -> Option<Value> {
    if site.ty != Type::I32 {
        return None;
    }
    let [pair, count] = b.as_op(Op::LShr, site.args[0])?;
    let [x, _] = b.as_op(Op::Pack, pair).filter(|&[low, high]| low == high && b.known(count).max < 32)?;
    let right = b.with_exactly(Op::And, count, 31).unwrap_or(count);
    let left = b.negate(right);
    Some(b.apply(Op::RotateLeft, &[x, left]))
}

fn rotate_by_shifts(b: &mut Builder, site: &Site) -> Option<Value> {
    site.either_order().find_map(|[up, down]| {
        let ([x, left], [same, right]) = (b.as_op(Op::Shl, up)?, b.as_op(Op::LShr, down)?);
        let total = b.apply(Op::Add, &[left, right]);
        let is_whole_turn = x == same && b.as_constant(total)? % u64::from(site.ty.bits()) == 0;
        is_whole_turn.then(|| b.apply(Op::RotateLeft, &[x, left]))
    })
}

/// Hardware counts give -1 for zero, and compilers limit that to the width.
fn count_with_limit(b: &mut Builder, site: &Site) -> Option<Value> {
    let (choice, limit) = site.with_constant(b)?;
    if limit != site.ty.bits().into() {
        return None;
    }
    let [is_zero, none, count] = b.as_op(Op::Select, choice)?;
    let x = b.as_unary(Op::Clz, count).or(b.as_unary(Op::Ctz, count))?;
    let tested = b.apply_constant(Op::Eq, x, 0);
    (b.is_constant(none, u64::MAX) && is_zero == tested).then_some(count)
}

/// `max(x, -x)`, or `(x + sign) ^ sign`.
fn absolute_value(b: &mut Builder, site: &Site) -> Option<Value> {
    let x = site.either_order().find_map(|[first, second]| match site.op {
        Op::SMax => b.as_negation(first).filter(|&x| x == second),
        _ => b
            .with_exactly(Op::AShr, second, u64::from(site.ty.bits()) - 1)
            .filter(|&x| b.partner(Op::Add, first, second) == Some(x)),
    })?;
    Some(b.apply(Op::Abs, &[x]))
}

/// Compilers set the low bits of a multiple where the source added to it.
fn offset_by_or(b: &mut Builder, site: &Site) -> Option<Value> {
    let (multiple, offset) = site.with_constant(b)?;
    let is_small_multiple = b.known(multiple).trailing_zeros() <= 6 && matches!(b[multiple].op, Op::Shl | Op::Mul);
    (is_small_multiple && offset >> b.known(multiple).trailing_zeros() == 0).then(|| b.apply(Op::Add, site.args))
}

fn extremum(b: &mut Builder, site: &Site) -> Option<Value> {
    if !site.ty.is_int() {
        return None;
    }
    let [condition, then, otherwise] = site.args()?;
    [(Op::ULt, Op::UMin, Op::UMax), (Op::SLt, Op::SMin, Op::SMax)].into_iter().find_map(|(less, min, max)| {
        let operands: [Value; 2] = b.as_op(less, condition)?;
        // `x < 2` is `x <= 1`, and `0 < x` is `1 <= x`.
        let is_next = |small: Value, large: Value| {
            b.as_constant(small).zip(b.as_constant(large)).is_some_and(|(small, large)| {
                small.wrapping_add(1) & site.ty.mask() == large
                    && eval(less, Type::BOOL, site.ty, &[small, large]) == Some(1)
            })
        };
        let is_ordered = |&([small, large], _): &([Value; 2], Op)| {
            small == operands[0] && (large == operands[1] || is_next(large, operands[1]))
                || large == operands[1] && is_next(operands[0], small)
        };
        let (operands, op) = [([then, otherwise], min), ([otherwise, then], max)].into_iter().find(is_ordered)?;
        Some(b.apply(op, &operands))
    })
}

/// `x + y < x ? MAX : x + y` is a saturating addition.
fn saturating_addition(b: &mut Builder, site: &Site) -> Option<Value> {
    if !site.ty.is_int() {
        return None;
    }
    let [overflows, limit, sum] = site.args()?;
    let [compared, x] = b.as_op(Op::ULt, overflows)?;
    let y = b.partner(Op::Add, sum, x)?;
    if compared != sum || !b.is_constant(limit, u64::MAX) {
        return None;
    }
    Some(b.apply(Op::UAddSat, &[x, y]))
}
