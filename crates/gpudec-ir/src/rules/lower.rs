//! Operations that help recognition but that source languages lack, spelled out with those that they have.

use super::wide::narrow_factors;
use crate::Phase;
use crate::eval::eval;
use crate::rewriting::{Rule, Site, machine_rule};
use crate::types::low_bits;
use crate::{Builder, Op, Query, Space, Type, Value};

pub(super) const RULES: &[Rule] = &[
    machine_rule("lower-carry", Phase::Lower, &[Op::AddCarry, Op::SubBorrow, Op::Carry, Op::Borrow], carry),
    machine_rule("lower-trailing-zeros", Phase::Lower, &[Op::Ctz], trailing_zeros),
    machine_rule("lower-bit-reverse", Phase::Lower, &[Op::BitReverse], bit_reverse),
    machine_rule("lower-grid-id", Phase::Lower, &[Op::WorkItem(Query::GridId, 0)], grid_id),
    machine_rule("lower-lane-bits", Phase::Lower, &[Op::LaneBit, Op::LanesBelow, Op::WriteLane], lane_bits),
    machine_rule("lower-aperture", Phase::Lower, &[Op::Aperture(Space::Local)], |b, site| {
        Some(b.constant(site.ty, eval(site.op, site.ty, site.ty, &[])?))
    }),
    machine_rule("lower-picked-condition", Phase::Lower, &[Op::Pick], picked_condition),
    machine_rule("lower-high-product", Phase::Lower, &[Op::High], high_product),
];

fn carry(b: &mut Builder, site: &Site) -> Option<Value> {
    let [x, y, carry] = site.args()?;
    let op = if matches!(site.op, Op::AddCarry | Op::Carry) { Op::Add } else { Op::Sub };
    let (partial, one) = (b.apply(op, &[x, y]), b.convert(Op::ZExt, b[x].ty, carry));
    let total = b.apply(op, &[partial, one]);
    let comparisons = match site.op {
        Op::Carry => [[partial, x], [total, partial]],
        Op::Borrow => [[x, y], [partial, one]],
        _ => return Some(total),
    };
    let overflows = comparisons.map(|operands| b.apply(Op::ULt, &operands));
    Some(b.apply(Op::Or, &overflows))
}

fn trailing_zeros(b: &mut Builder, site: &Site) -> Option<Value> {
    let operands = [b.not(site.args[0]), b.apply_constant(Op::Add, site.args[0], u64::MAX)];
    let below_lowest = b.apply(Op::And, &operands);
    Some(b.apply(Op::PopCount, &[below_lowest]))
}

/// Swaps neighbouring bits, then pairs of bits, and so on.
fn bit_reverse(b: &mut Builder, site: &Site) -> Option<Value> {
    Some((0..site.ty.bits().ilog2()).fold(site.args[0], |x, step| {
        let distance = 1u32 << step;
        let lower = (0..64).step_by(2 * distance as usize).fold(0, |mask, at| mask | low_bits(distance) << at);
        let (low, high) = (b.apply_constant(Op::And, x, lower), b.apply_constant(Op::LShr, x, distance.into()));
        let swapped = [b.apply_constant(Op::Shl, low, distance.into()), b.apply_constant(Op::And, high, lower)];
        b.apply(Op::Or, &swapped)
    }))
}

fn grid_id(b: &mut Builder, site: &Site) -> Option<Value> {
    let Op::WorkItem(Query::GridId, dimension) = site.op else { return None };
    let operands =
        [Query::GlobalId, Query::GlobalOffset].map(|query| b.build(Op::WorkItem(query, dimension), Type::I64, &[]));
    let position = b.apply(Op::Sub, &operands);
    Some(b.low(position))
}

/// The high half of a product of two 32-bit numbers.
fn high_product(b: &mut Builder, site: &Site) -> Option<Value> {
    let narrow = narrow_factors(b, site.args[0])?;
    Some(b.apply(Op::UMulHi, &narrow))
}

/// Work-items fill the wavefronts in order, so a lane's number follows from its local id.
fn lane_bits(b: &mut Builder, site: &Site) -> Option<Value> {
    let (lanes, mut position) = (b.signature.wave_size?, b.constant(Type::I32, 0));
    for dimension in (0..3).rev() {
        let [size, id] =
            [Query::LocalSize, Query::LocalId].map(|query| b.build(Op::WorkItem(query, dimension), Type::I32, &[]));
        let rows = b.apply(Op::Mul, &[position, size]);
        position = b.apply(Op::Add, &[rows, id]);
    }
    let lane = b.apply_constant(Op::And, position, u64::from(lanes) - 1);
    if let Some([old, new, written]) = site.args() {
        let written = b.apply_constant(Op::And, written, u64::from(lanes) - 1);
        let is_written = b.apply(Op::Eq, &[lane, written]);
        return Some(b.select(is_written, new, old));
    }
    let one = b.constant(b[site.args[0]].ty, 1);
    if site.op == Op::LanesBelow && b.is_constant(site.args[0], u64::MAX) {
        return Some(lane);
    }
    let own = b.apply(Op::Shl, &[one, lane]);
    let looked_at = if site.op == Op::LaneBit { own } else { b.apply_constant(Op::Sub, own, 1) };
    let bits = b.apply(Op::And, &[site.args[0], looked_at]);
    if site.op == Op::LaneBit {
        return Some(b.is_nonzero(bits));
    }
    let count = b.apply(Op::PopCount, &[bits]);
    Some(b.low(count))
}

fn picked_condition(b: &mut Builder, site: &Site) -> Option<Value> {
    if site.ty != Type::BOOL {
        return None;
    }
    let (&index, choices) = site.args.split_first()?;
    let never = b.boolean(false);
    Some(choices.iter().zip(0..).fold(never, |any, (&choice, position)| {
        let is_picked = b.apply_constant(Op::Eq, index, position);
        let holds = b.apply(Op::And, &[is_picked, choice]);
        b.apply(Op::Or, &[any, holds])
    }))
}
