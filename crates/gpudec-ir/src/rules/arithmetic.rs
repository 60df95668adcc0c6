//! Identities of integer arithmetic.

use crate::Phase;
use crate::analysis::Linear;
use crate::rewriting::{Rule, Site, machine_rule, rule};
use crate::{Builder, Function, Op, Value};

const WITH_NEUTRAL: &[Op] =
    &[Op::Add, Op::Sub, Op::Mul, Op::UDiv, Op::And, Op::Or, Op::Xor, Op::Shl, Op::LShr, Op::AShr, Op::RotateLeft];
const EXTREMA: &[Op] = &[Op::UMin, Op::UMax, Op::SMin, Op::SMax];

pub(super) const RULES: &[Rule] = &[
    rule("neutral-operand", Phase::Wave, WITH_NEUTRAL, neutral_operand),
    rule("equal-operands", Phase::Wave, &[Op::Sub, Op::And, Op::Or, Op::Xor, Op::UMin, Op::UMax], equal_operands),
    rule("subtracted-constant", Phase::Wave, &[Op::Sub], subtracted_constant),
    rule("gathered-constants", Phase::Wave, &[Op::Add, Op::Mul, Op::And, Op::Or, Op::Xor], gathered_constants),
    rule("added-negation", Phase::Item, &[Op::Add, Op::Sub], added_negation),
    machine_rule("cancelled-terms", Phase::Item, &[Op::Add, Op::Sub], cancelled_terms),
    rule("decided-extremum", Phase::Item, EXTREMA, decided_extremum),
    machine_rule("lanes-below-in-halves", Phase::Wave, &[Op::Add], lanes_below_in_halves),
];

fn neutral_operand(b: &mut Builder, site: &Site) -> Option<Value> {
    let (x, bits) = site.with_constant(b)?;
    match site.op {
        Op::Mul | Op::UDiv => (bits == 1).then_some(x),
        Op::And if bits == 0 => Some(site.args[1]),
        Op::And => (bits == site.ty.mask()).then_some(x),
        Op::Or if bits == site.ty.mask() => Some(site.args[1]),
        Op::Xor if bits == site.ty.mask() => Some(b.not(x)),
        Op::Shl | Op::LShr | Op::AShr | Op::RotateLeft if bits >= site.ty.bits().into() => {
            Some(b.apply_constant(site.op, x, bits % u64::from(site.ty.bits())))
        }
        _ => (bits == 0).then_some(x),
    }
}

fn equal_operands(b: &mut Builder, site: &Site) -> Option<Value> {
    let [x, _] = site.args().filter(|[x, y]| x == y)?;
    Some(if matches!(site.op, Op::Sub | Op::Xor) { b.constant(site.ty, 0) } else { x })
}

fn subtracted_constant(b: &mut Builder, site: &Site) -> Option<Value> {
    let (x, bits) = site.with_constant(b)?;
    Some(b.apply_constant(Op::Add, x, bits.wrapping_neg()))
}

fn gathered_constants(b: &mut Builder, site: &Site) -> Option<Value> {
    let (inner, _) = site.with_constant(b)?;
    let [x, first] = b.as_op(site.op, inner).filter(|&[_, first]| b.as_constant(first).is_some())?;
    let both = b.apply(site.op, &[first, site.args[1]]);
    Some(b.apply(site.op, &[x, both]))
}

fn added_negation(b: &mut Builder, site: &Site) -> Option<Value> {
    let (orders, opposite) = if site.op == Op::Add { (2, Op::Sub) } else { (1, Op::Add) };
    let (x, y) = site.either_order().take(orders).find_map(|[x, y]| Some((x, b.as_negation(y)?)))?;
    Some(b.apply(opposite, &[x, y]))
}

/// A sum whose terms cancel until one is left, as in `(x + y) - y`.
fn cancelled_terms(b: &mut Builder, site: &Site) -> Option<Value> {
    let [x, y] = site.args().filter(|args: &[Value; 2]| args.iter().all(|&arg| b.as_constant(arg).is_none()))?;
    if site.op == Op::Add && ![x, y].iter().any(|&operand| may_subtract(b, operand, 4)) {
        return None;
    }
    let [left, right] = [x, y].map(|operand| Linear::of(b, operand, site.ty));
    let sign = if site.op == Op::Add { 1 } else { u64::MAX };
    let cancels =
        |&(term, scale): &(_, u64)| left.scale_of(term).wrapping_add(scale.wrapping_mul(sign)) & site.ty.mask() == 0;
    if !right.terms.iter().any(cancels) {
        return None;
    }
    let sum = Linear::sum(b, site.ty, &[(x, 1), (y, sign)]);
    (sum.terms.len() < left.terms.len().max(right.terms.len())).then(|| sum.build(b))
}

/// Whether one of the nearer terms of a sum is negative.
fn may_subtract(f: &Function, value: Value, depth: u32) -> bool {
    let node = &f[value];
    match node.op {
        Op::Sub | Op::Not => true,
        Op::Mul
            if f.as_constant(node.args[1]).is_some_and(|factor| factor >> 31 != 0 || node.ty.signed(factor) < 0) =>
        {
            true
        }
        Op::Add | Op::Or | Op::And | Op::Mul | Op::Shl | Op::ZExt | Op::SExt | Op::Trunc | Op::Pack => {
            depth > 0 && node.args.iter().any(|&arg| may_subtract(f, arg, depth - 1))
        }
        _ => false,
    }
}

fn decided_extremum(b: &mut Builder, site: &Site) -> Option<Value> {
    site.either_order().find_map(|[small, large]| {
        let is_ordered = match site.op {
            Op::UMin | Op::UMax => b.known(small).max <= b.known(large).ones,
            _ => b.known(small).signed_range(site.ty).1 <= b.known(large).signed_range(site.ty).0,
        };
        is_ordered.then_some(if matches!(site.op, Op::UMin | Op::SMin) { small } else { large })
    })
}

fn lanes_below_in_halves(b: &mut Builder, site: &Site) -> Option<Value> {
    let [x, y] = site.args()?;
    let masks = [b.as_unary(Op::LanesBelow, x)?, b.as_unary(Op::LanesBelow, y)?];
    if masks.iter().any(|&mask| b[mask].ty.bits() != 64) {
        return None;
    }
    let is_split = |[low, high]: &[Value; 2]| b.known(*low).max >> 32 == 0 && b.known(*high).trailing_zeros() >= 32;
    let [low, high] = [masks, [masks[1], masks[0]]].into_iter().find(is_split)?;
    let (low, high) = (b.low(low), b.high(high));
    let mask = b.pack(low, high);
    Some(b.build(Op::LanesBelow, site.ty, &[mask]))
}
