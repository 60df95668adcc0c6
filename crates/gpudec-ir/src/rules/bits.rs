//! Masks and shifts, and bits that nothing looks at.

use crate::Phase;
use crate::rewriting::{Rule, Site, machine_rule, rule};
use crate::types::low_bits;
use crate::{Builder, Op, Type, Value};

const SHIFTS: &[Op] = &[Op::Shl, Op::LShr, Op::AShr];

pub(super) const RULES: &[Rule] = &[
    rule("idle-mask", Phase::Wave, &[Op::And], idle_mask),
    rule("double-shift", Phase::Wave, SHIFTS, double_shift),
    machine_rule("shifted-multiples", Phase::Wave, &[Op::LShr], shifted_multiples),
    rule("shift-of-non-negative", Phase::Item, &[Op::AShr], shift_of_non_negative),
    machine_rule("undemanded-bits", Phase::Item, &[Op::And, Op::Trunc, Op::Shl, Op::LShr, Op::AShr], undemanded_bits),
    rule("undemanded-count", Phase::Item, &[Op::Shl, Op::LShr, Op::AShr, Op::RotateLeft], undemanded_count),
    machine_rule("mask-of-extension", Phase::Item, &[Op::And], mask_of_extension),
    machine_rule("bit-from-condition", Phase::Item, &[Op::And, Op::Or, Op::Xor], bit_from_condition),
];

fn idle_mask(b: &mut Builder, site: &Site) -> Option<Value> {
    site.either_order().find(|&[x, mask]| b.known(x).possible() & !b.known(mask).ones == 0).map(|[x, _]| x)
}

fn double_shift(b: &mut Builder, site: &Site) -> Option<Value> {
    let (inner, second) = site.with_constant(b)?;
    let (first_op, width) = (b[inner].op, u64::from(site.ty.bits()));
    let (x, first) = b.with_constant(first_op, inner).filter(|&(_, first)| first < width && second < width)?;
    match (first_op, site.op) {
        (Op::AShr, Op::AShr) => Some(b.apply_constant(Op::AShr, x, (first + second).min(width - 1))),
        _ if first_op == site.op && first + second < width => Some(b.apply_constant(site.op, x, first + second)),
        (Op::Shl, Op::LShr) if first <= second || b.known(x).max <= site.ty.mask() >> first => {
            let moved = b.apply_constant(if first <= second { Op::LShr } else { Op::Shl }, x, first.abs_diff(second));
            Some(b.apply_constant(Op::And, moved, site.ty.mask() >> second))
        }
        (Op::AShr, Op::LShr) if second == width - 1 => Some(b.apply_constant(Op::LShr, x, second)),
        _ => None,
    }
}

/// `((x << 6) + 128) >> 6` is `x + 2`, if nothing overflows.
fn shifted_multiples(b: &mut Builder, site: &Site) -> Option<Value> {
    let (sum, count) = site.with_constant(b)?;
    let (scaled, added) = b.with_constant(Op::Add, sum)?;
    b.with_exactly(Op::Shl, scaled, count)?;
    if count >= 32 || b.known(scaled).max > site.ty.mask() - added {
        return None;
    }
    let plain = b.apply(Op::LShr, &[scaled, site.args[1]]);
    Some(b.apply_constant(Op::Add, plain, added >> count))
}

fn shift_of_non_negative(b: &mut Builder, site: &Site) -> Option<Value> {
    b.known(site.args[0]).is_non_negative(site.ty).then(|| b.apply(Op::LShr, site.args))
}

fn undemanded_bits(b: &mut Builder, site: &Site) -> Option<Value> {
    let (x, all) = (site.args[0], b[site.args[0]].ty.mask());
    let demanded = match site.op {
        Op::Trunc => site.ty.mask(),
        Op::And => site.with_constant(b)?.1,
        Op::Shl => all >> (site.with_constant(b)?.1 % 64),
        _ => all << (site.with_constant(b)?.1 % 64) & all,
    };
    let mut args = site.args.to_vec();
    args[0] = prune(b, x, demanded, 3)?;
    Some(b.build(site.op, site.ty, &args))
}

fn undemanded_count(b: &mut Builder, site: &Site) -> Option<Value> {
    let count = prune(b, site.args[1], u64::from(site.ty.bits()) - 1, 0)?;
    Some(b.apply(site.op, &[site.args[0], count]))
}

/// A smaller expression that agrees with `value` in the demanded bits.
fn prune(b: &mut Builder, value: Value, demanded: u64, depth: u32) -> Option<Value> {
    let node = b[value].clone();
    let reach = low_bits(64 - demanded.leading_zeros());
    let kept = b.either_order(node.op, value).find_map(|[x, y]| {
        let is_idle = match node.op {
            Op::Or | Op::Xor => b.known(y).possible() & demanded == 0,
            Op::Add => b.known(y).possible() & reach == 0,
            // A mask that shortens an index stays, as it is what bounds that index.
            Op::And => demanded & b.known(x).possible() & !b.known(y).ones == 0 && demanded >> 24 == 0,
            _ => false,
        };
        is_idle.then_some(x)
    });
    if kept.is_some() {
        return kept;
    }
    if let Op::ZExt | Op::SExt = node.op
        && let Some(inner) = b.as_unary(Op::Trunc, node.args[0])
        && b[inner].ty == node.ty
        && demanded <= b[node.args[0]].ty.mask()
    {
        return Some(inner);
    }
    let below = match (node.op, node.args.get(1).and_then(|&arg| b.as_constant(arg))) {
        (Op::Or, _) if b.are_disjoint(node.args[0], node.args[1]) => demanded,
        (Op::ZExt, _) if b[node.args[0]].ty.is_int() => demanded & b[node.args[0]].ty.mask(),
        (Op::LShr, Some(count)) => demanded << (count % 64) & node.ty.mask(),
        _ => return None,
    };
    let mut args = node.args;
    args[0] = prune(b, args[0], below, depth.checked_sub(1)?)?;
    Some(b.build(node.op, node.ty, &args))
}

/// `(int)(char)x & 0xff` is `(uchar)x`.
fn mask_of_extension(b: &mut Builder, site: &Site) -> Option<Value> {
    let (extended, mask) = site.with_constant(b)?;
    let inner = b.as_unary(Op::SExt, extended).filter(|&inner| mask <= b[inner].ty.mask())?;
    let widened = b.resize(site.ty, inner, false);
    Some(b.apply_constant(Op::And, widened, mask))
}

/// Bitwise logic on conditions that were made numbers.
fn bit_from_condition(b: &mut Builder, site: &Site) -> Option<Value> {
    let condition = |value: Value| b.as_unary(Op::ZExt, value).filter(|&inner| b[inner].ty == Type::BOOL);
    let [x, y] = site.args()?;
    let operands = [condition(x)?, condition(y)?];
    let combined = b.apply(site.op, &operands);
    Some(b.convert(Op::ZExt, site.ty, combined))
}
