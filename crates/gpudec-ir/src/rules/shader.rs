//! Rules for shaders, whose instructions take truths as masks and whose language has no 64-bit view of a double.

use crate::Builtin;
use crate::Phase;
use crate::Traits;
use crate::rewriting::{Rule, Site, rule};
use crate::shader::Range;
use crate::{Builder, Function, Math, Op, Type, Value};

pub(super) const RULES: &[Rule] = &[
    rule("mask-logic", Phase::Item, &[Op::And, Op::Or, Op::Xor, Op::Not, Op::Sub], mask_logic)
        .given(Traits::WORD_TRUTHS),
    rule("choice-of-masks", Phase::Item, &[Op::Select], choice_of_masks).given(Traits::WORD_TRUTHS),
    rule("highest-bit", Phase::Item, &[Op::Select], highest_bit).given(Traits::WORD_TRUTHS),
    rule("precise-bits", Phase::Item, &[Op::Precise], precise_bits),
    rule("lower-leading-bit", Phase::Lower, &[Builtin::LeadingBit.with_sign(false)], lower_leading_bit),
    rule("lower-double-bits", Phase::Lower, &[Op::Bitcast], lower_double_bits).given(Traits::NO_DOUBLE_BITS),
    rule("arithmetic-for-bits", Phase::Lower, &[Op::Shl, Op::LShr, Op::And], arithmetic_for_bits)
        .given(Traits::FLOAT_INTEGERS),
    rule("unsigned-from-zero", Phase::Lower, &[Op::FToU], unsigned_from_zero).given(Traits::FLOAT_INTEGERS),
];

/// A word of ones if a condition holds, and otherwise zero.
pub fn mask_of(b: &mut Builder, condition: Value) -> Value {
    let [ones, zero] = [u64::MAX, 0].map(|bits| b.constant(Type::I32, bits));
    b.select(condition, ones, zero)
}

pub(crate) fn is_mask(f: &Function, value: Value) -> bool {
    let is_constant = |&value: &Value| f.is_constant(value, 0) || f.is_constant(value, u64::MAX);
    f[value].ty == Type::I32
        && (is_constant(&value)
            || f.as_op::<3>(Op::Select, value).is_some_and(|args| args[1..].iter().all(is_constant)))
}

fn mask_logic(b: &mut Builder, site: &Site) -> Option<Value> {
    let position = site.args.iter().position(|&arg| b[arg].op == Op::Select && is_mask(b, arg))?;
    let other = site.args[site.args.len() - 1 - position];
    let applies = match site.op {
        Op::Sub => position == 1 && b.is_constant(other, 0),
        op => op == Op::And || is_mask(b, other),
    };
    if !applies {
        return None;
    }
    let [condition, then, otherwise] = b.as_op(Op::Select, site.args[position])?;
    let [then, otherwise] = [then, otherwise].map(|mask| {
        let mut args = site.args.to_vec();
        args[position] = mask;
        b.apply(site.op, &args)
    });
    Some(b.select(condition, then, otherwise))
}

fn choice_of_masks(b: &mut Builder, site: &Site) -> Option<Value> {
    let [condition, then, otherwise] = site.args()?;
    let is_computed = [then, otherwise].iter().any(|&arm| b[arm].op == Op::Select);
    (is_computed && is_mask(b, then) && is_mask(b, otherwise)).then(|| {
        let [then, otherwise] = [then, otherwise].map(|arm| b.is_nonzero(arm));
        let chosen = b.select(condition, then, otherwise);
        mask_of(b, chosen)
    })
}

/// Compilers write the position of the highest bit as `31 - count`, unless there is no such bit.
fn highest_bit(b: &mut Builder, site: &Site) -> Option<Value> {
    let [is_none, none, position] = site.args()?;
    let [last, count] = b.as_op(Op::Sub, position)?;
    if !b.is_constant(none, u64::MAX) {
        return None;
    }
    let Op::Builtin(call) = b[count].op else { return None };
    if call.builtin != Builtin::LeadingBit {
        return None;
    }
    let x = b[count].args.first().copied()?;
    let is_tested = b.with_exactly(Op::Eq, is_none, u64::MAX) == Some(count)
        || !call.signed && b.with_exactly(Op::Eq, is_none, 0) == Some(x);
    (is_tested && b.is_constant(last, u64::from(b[x].ty.bits()) - 1))
        .then(|| b.build(Builtin::FirstBitHigh.with_sign(call.signed), site.ty, &[x]))
}

/// A register holds bits, but the mark belongs on the float.
fn precise_bits(b: &mut Builder, site: &Site) -> Option<Value> {
    if site.ty.is_float() {
        return None;
    }
    let float = b.as_unary(Op::Bitcast, site.args[0])?;
    let marked = b.apply(site.op, &[float]);
    Some(b.bitcast(site.ty, marked))
}

fn arithmetic_for_bits(b: &mut Builder, site: &Site) -> Option<Value> {
    let (x, bits) = site.with_constant(b)?;
    let (op, operand) = match site.op {
        Op::Shl if bits < 31 => (Op::Mul, 1 << bits),
        Op::LShr if bits < 31 => (Op::UDiv, 1 << bits),
        Op::And if bits < 1 << 30 && (bits + 1).is_power_of_two() => (Op::URem, bits + 1),
        _ => return None,
    };
    Some(b.apply_constant(op, x, operand))
}

fn unsigned_from_zero(b: &mut Builder, site: &Site) -> Option<Value> {
    let x = site.args[0];
    if b[x].ty != Type::F32 || Range::of(b, x).is_never_negative() {
        return None;
    }
    let zero = b.float(Type::F32, 0.0);
    let limited = b.math(Math::Fmax, &[x, zero]);
    Some(b.build(site.op, site.ty, &[limited]))
}

fn lower_leading_bit(b: &mut Builder, site: &Site) -> Option<Value> {
    let signed = [false, true].into_iter().find(|&signed| site.op == Builtin::LeadingBit.with_sign(signed))?;
    let position = b.build(Builtin::FirstBitHigh.with_sign(signed), site.ty, site.args);
    let last = u64::from(b[site.args[0]].ty.bits()) - 1;
    let (is_none, last) = (b.apply_constant(Op::Eq, position, u64::MAX), b.constant(site.ty, last));
    let count = b.apply(Op::Sub, &[last, position]);
    Some(b.select(is_none, position, count))
}

fn lower_double_bits(b: &mut Builder, site: &Site) -> Option<Value> {
    let x = site.args[0];
    if site.ty == Type::F64 {
        let halves = [b.low(x), b.high(x)];
        return Some(b.build(Builtin::AsDouble.into(), site.ty, &halves));
    }
    (b[x].ty == Type::F64).then(|| {
        let halves = b.build(Builtin::SplitDouble.into(), Type::I32.vector(2), &[x]);
        let [low, high] = [0, 1].map(|half| b.extract(halves, half));
        b.pack(low, high)
    })
}
