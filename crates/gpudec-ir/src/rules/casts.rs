//! Conversions that undo each other, and vectors that are made only to be taken apart.

use crate::Phase;
use crate::rewriting::{Rule, Site, machine_rule, rule};
use crate::{Builder, Op, Type, Value};

pub(super) const RULES: &[Rule] = &[
    rule("double-bitcast", Phase::Wave, &[Op::Bitcast], double_bitcast),
    machine_rule("pointer-round-trip", Phase::Wave, &[Op::PtrToInt], |b, site| b.as_unary(Op::IntToPtr, site.args[0])),
    rule("double-resize", Phase::Wave, &[Op::Trunc, Op::ZExt, Op::SExt], double_resize),
    machine_rule("lossless-round-trip", Phase::Item, &[Op::ZExt, Op::SExt], lossless_round_trip),
    machine_rule("widened-placement", Phase::Item, &[Op::ZExt], widened_placement),
    machine_rule("narrow-arithmetic", Phase::Item, &[Op::Trunc], narrow_arithmetic),
    machine_rule("sign-extension-by-shifts", Phase::Item, &[Op::AShr], sign_extension_by_shifts),
    machine_rule("converted-extension", Phase::Item, &[Op::UToF, Op::SToF], converted_extension),
    rule("lane-of-vector", Phase::Wave, &[Op::Extract(0)], lane_of_vector),
    rule("vector-of-lanes", Phase::Wave, &[Op::Vector], vector_of_lanes),
];

fn double_bitcast(b: &mut Builder, site: &Site) -> Option<Value> {
    let inner = b.as_unary(Op::Bitcast, site.args[0])?;
    Some(b.bitcast(site.ty, inner))
}

fn double_resize(b: &mut Builder, site: &Site) -> Option<Value> {
    let middle = site.args[0];
    let (first, inner) = (b[middle].op, *b[middle].args.first()?);
    match (first, site.op) {
        (Op::Trunc | Op::ZExt | Op::SExt | Op::Pack, Op::Trunc) | (Op::ZExt, _) | (Op::SExt, Op::SExt) => {
            Some(b.resize(site.ty, inner, first == Op::SExt))
        }
        _ => None,
    }
}

/// Widens what was narrowed from a value that fitted.
fn lossless_round_trip(b: &mut Builder, site: &Site) -> Option<Value> {
    let inner = b.as_unary(Op::Trunc, site.args[0])?;
    let (narrow, known, signed) = (b[site.args[0]].ty, b.known(inner), site.op == Op::SExt);
    let fitted = if signed { known.sign_bits > b[inner].ty.bits() - narrow.bits() } else { known.max <= narrow.mask() };
    fitted.then(|| b.resize(site.ty, inner, signed))
}

/// A byte that was shifted into a short, which is then widened, may as well be shifted afterwards.
fn widened_placement(b: &mut Builder, site: &Site) -> Option<Value> {
    let (part, count) = b.with_constant(Op::Shl, site.args[0]).filter(|&(part, _)| b[part].ty == Type::I16)?;
    (b[part].op == Op::ZExt && count == 8).then(|| {
        let widened = b.resize(site.ty, part, false);
        b.apply_constant(Op::Shl, widened, count)
    })
}

/// Does narrow arithmetic where only the low bits of wide arithmetic on narrow operands are wanted.
fn narrow_arithmetic(b: &mut Builder, site: &Site) -> Option<Value> {
    let wide = b[site.args[0]].clone();
    let is_narrow = |value: &Value| matches!(b[*value].op, Op::Const(_) | Op::ZExt | Op::SExt | Op::Pack);
    let is_narrow_product = |value: &Value| b[*value].op == Op::Mul && b[*value].args.iter().all(is_narrow);
    // A 64-bit multiply-add serves for a 32-bit one, with junk in the addend's high half.
    let is_multiply_add = wide.op == Op::Add && wide.args.iter().all(|arg| is_narrow(arg) || is_narrow_product(arg));
    if wide.ty != Type::I64 || site.ty != Type::I32 || !(wide.args.iter().all(is_narrow) || is_multiply_add) {
        return None;
    }
    match wide.op {
        Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => {
            let operands = [0, 1].map(|index| b.low(wide.args[index]));
            Some(b.apply(wide.op, &operands))
        }
        Op::Shl if b.as_constant(wide.args[1])? < 32 => {
            let operand = b.low(wide.args[0]);
            Some(b.apply(Op::Shl, &[operand, wide.args[1]]))
        }
        _ => None,
    }
}

/// `(x << 24) >> 24` is `(char)x`, and `(x << 32) >> 30` is `(long)(int)x << 2`.
fn sign_extension_by_shifts(b: &mut Builder, site: &Site) -> Option<Value> {
    let (shifted, right) = site.with_constant(b)?;
    let (inner, left) = b.with_constant(Op::Shl, shifted)?;
    if right <= left && left < b.known(inner).sign_bits.into() {
        return Some(b.apply_constant(Op::Shl, inner, left - right));
    }
    let kept = site.ty.bits().checked_sub(left as u32).filter(|kept| [8, 16, 32].contains(kept) && left > 0)?;
    let narrow = b.resize(Type::int(kept), inner, false);
    let extended = b.resize(site.ty, narrow, true);
    Some(b.apply_constant(if right <= left { Op::Shl } else { Op::AShr }, extended, left.abs_diff(right)))
}

fn converted_extension(b: &mut Builder, site: &Site) -> Option<Value> {
    let (op, inner) = match b.as_unary(Op::ZExt, site.args[0]) {
        Some(inner) => (Op::UToF, inner),
        None if site.op == Op::SToF => (Op::SToF, b.as_unary(Op::SExt, site.args[0])?),
        None => return None,
    };
    b[inner].ty.is_int().then(|| b.build(op, site.ty, &[inner]))
}

fn lane_of_vector(b: &mut Builder, site: &Site) -> Option<Value> {
    let (Op::Extract(lane), vector) = (site.op, site.args[0]) else { return None };
    if b[vector].op == Op::Vector {
        return b[vector].args.get(usize::from(lane)).copied();
    }
    let source = b.as_unary(Op::Bitcast, vector)?;
    let pieces = b.lanes(source);
    Some(b.slice(&pieces, u32::from(lane) * site.ty.bytes(), site.ty))
}

pub(super) fn vector_of_lanes(b: &mut Builder, site: &Site) -> Option<Value> {
    let source = b.as_unary(Op::Extract(0), site.args[0]).filter(|&source| b[source].ty == site.ty)?;
    let is_in_place = |(lane, &arg): (usize, &Value)| b.as_unary(Op::Extract(lane as u8), arg) == Some(source);
    site.args.iter().enumerate().all(is_in_place).then_some(source)
}
