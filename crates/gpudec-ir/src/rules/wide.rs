//! 64-bit operations, put back together from their 32-bit halves.

use smallvec::SmallVec;

use crate::Phase;
use crate::analysis::Linear;
use crate::rewriting::{Rule, Site, machine_rule, rule};
use crate::{Builder, Function, Op, Type, Value};

pub(super) const RULES: &[Rule] = &[
    rule("high-half", Phase::Wave, &[Op::High], high_half),
    machine_rule("high-half-by-shift", Phase::Wave, &[Op::Trunc], high_half_by_shift),
    machine_rule("idle-carry", Phase::Wave, &[Op::AddCarry, Op::SubBorrow, Op::Carry, Op::Borrow], idle_carry),
    machine_rule("carry-chain", Phase::Wave, &[Op::AddCarry, Op::SubBorrow], |b, site| carry_chain(b, site, false)),
    machine_rule("ambiguous-carry-chain", Phase::Late, &[Op::AddCarry], |b, site| carry_chain(b, site, true)),
    rule("pack-of-halves", Phase::Wave, &[Op::Pack], pack_of_halves),
    machine_rule("equal-halves", Phase::Item, &[Op::Eq], equal_halves),
    machine_rule("pack-as-extension", Phase::Item, &[Op::Pack], pack_as_extension),
    machine_rule("pack-of-products", Phase::Item, &[Op::Pack], pack_of_products),
    machine_rule("pack-of-lanewise", Phase::Item, &[Op::Pack], pack_of_lanewise),
    machine_rule("pack-of-shifts", Phase::Item, &[Op::Pack], pack_of_shifts),
];

fn high_half(b: &mut Builder, site: &Site) -> Option<Value> {
    let whole = site.args[0];
    if let Some([_, high]) = b.as_op(Op::Pack, whole) {
        return Some(high);
    }
    if let Some(inner) = b.with_exactly(Op::Shl, whole, 32) {
        return Some(b.low(inner));
    }
    let is_split = |operand: &Value| {
        matches!(b[*operand].op, Op::Pack | Op::ZExt) || b.with_exactly(Op::Shl, *operand, 32).is_some()
    };
    let is_upper = |operand: &Value| b.known(*operand).trailing_zeros() >= 32;
    if matches!(b[whole].op, Op::And | Op::Or | Op::Xor)
        && b[whole].args.iter().all(is_split)
        && b[whole].args.iter().any(is_upper)
    {
        let halves = [0, 1].map(|side| b.high(b[whole].args[side]));
        return Some(b.apply(b[whole].op, &halves));
    }
    let inner = b.as_unary(Op::SExt, whole)?;
    let low = b.resize(Type::I32, inner, true);
    Some(b.apply_constant(Op::AShr, low, 31))
}

fn high_half_by_shift(b: &mut Builder, site: &Site) -> Option<Value> {
    let whole = b.with_exactly(Op::LShr, site.args[0], 32).or(b.with_exactly(Op::AShr, site.args[0], 32))?;
    let high = b.high(whole);
    Some(b.resize(site.ty, high, false))
}

fn idle_carry(b: &mut Builder, site: &Site) -> Option<Value> {
    let [x, y, _] = site.args().filter(|&[_, _, carry]| b.is_constant(carry, 0))?;
    match site.op {
        Op::AddCarry => Some(b.apply(Op::Add, &[x, y])),
        Op::SubBorrow => Some(b.apply(Op::Sub, &[x, y])),
        Op::Carry if b.known(x).max.checked_add(b.known(y).max)? <= b[x].ty.mask() => Some(b.boolean(false)),
        Op::Borrow if b.known(y).max <= b.known(x).ones => Some(b.boolean(false)),
        _ => None,
    }
}

/// The upper half of an addition or subtraction whose lower half made the carry.
fn carry_chain(b: &mut Builder, site: &Site, may_guess: bool) -> Option<Value> {
    if site.ty != Type::I32 {
        return None;
    }
    let [x_high, y_high, carry] = site.args()?;
    let (maker, op) = if site.op == Op::AddCarry { (Op::Carry, Op::Add) } else { (Op::Borrow, Op::Sub) };
    let [x, y, _] = b.as_op(maker, carry).filter(|&[x, _, first]| b.is_constant(first, 0) && b[x].ty == Type::I32)?;
    let straight = [b.pack(x, x_high), b.pack(y, y_high)];
    // An addition is free to pair its halves either way.
    let crossed = if op == Op::Add { [b.pack(x, y_high), b.pack(y, x_high)] } else { straight };
    let cost = |operands: &[Value; 2]| operands.iter().map(|&operand| awkwardness(b, operand)).sum::<u32>();
    let (operands, other) = if cost(&crossed) < cost(&straight) { (crossed, straight) } else { (straight, crossed) };
    let is_clear = op == Op::Sub || cost(&operands) == 0 || cost(&operands) == 1 && cost(&other) > 1;
    if !is_clear && !may_guess {
        return None;
    }
    let whole = b.apply(op, &operands);
    Some(b.high(whole))
}

/// How unlikely it is that a 64-bit value put together from halves was one value in the source.
fn awkwardness(function: &Function, value: Value) -> u32 {
    let is_half = |half: Value| {
        matches!(function[half].op, Op::Trunc | Op::High) && function[function[half].args[0]].ty == Type::I64
    };
    let node = &function[value];
    match (node.op, node.args.as_slice()) {
        (Op::Pack, &[low, high]) if function[high].op == Op::Const(0) => u32::from(is_half(low)),
        (Op::Pack, &[low, high]) if function.with_exactly(Op::AShr, high, 31) == Some(low) => 0,
        (Op::Pack, &[low, high]) if is_half(low) || is_half(high) => 3,
        (Op::Pack, &[low, high]) => 1 + u32::from(function[low].op != function[high].op),
        (Op::ZExt, &[low]) => u32::from(is_half(low)),
        _ => 0,
    }
}

fn pack_of_halves(b: &mut Builder, site: &Site) -> Option<Value> {
    let [low, high] = site.args()?;
    let (whole, op) = (b.as_unary(Op::High, high)?, b[low].op);
    let is_lanewise = matches!(op, Op::And | Op::Or | Op::Xor) && b[whole].op == op && {
        let halves = [0, 1].map(|side| b.low(b[whole].args[side]));
        b.apply(op, &halves) == low
    };
    (is_lanewise || Linear::congruent(b, low, whole, Type::I32)).then_some(whole)
}

fn pack_as_extension(b: &mut Builder, site: &Site) -> Option<Value> {
    let [low, high] = site.args()?;
    if b.is_constant(high, 0) {
        return Some(b.resize(Type::I64, low, false));
    }
    if b.is_constant(low, 0) {
        let widened = b.resize(Type::I64, high, false);
        return Some(b.apply_constant(Op::Shl, widened, 32));
    }
    if let Some((x, count)) = b.with_constant(Op::Shl, low)
        && let Some(op) =
            [Op::LShr, Op::AShr].into_iter().find(|&op| b.with_exactly(op, high, 32 - count % 32) == Some(x))
    {
        let widened = b.resize(Type::I64, x, op == Op::AShr);
        return Some(b.apply_constant(Op::Shl, widened, count));
    }
    let (signed, _) = b.with_constant(Op::AShr, high).filter(|&(_, count)| count == 31)?;
    // The low half may be a shift of the same value, which may since have become a division.
    let count = b
        .with_constant(Op::AShr, low)
        .map(|(_, count)| count)
        .or(b.with_constant(Op::SDiv, low).map(|(_, divisor)| divisor.trailing_zeros().into()));
    let is_sign_of_low = signed == low || b.apply_constant(Op::AShr, signed, count?) == low;
    is_sign_of_low.then(|| b.resize(Type::I64, low, true))
}

/// The operands of a tree of additions, seen through truncations.
fn addends(function: &Function, sum: Value) -> Option<SmallVec<[Value; 6]>> {
    const MOST: usize = 6;
    let (mut found, mut work) = (SmallVec::new(), vec![sum]);
    while let Some(value) = work.pop() {
        let value = Linear::zero(function[sum].ty).peel(function, value);
        match function.as_op(Op::Add, value) {
            Some([left, right]) => work.extend([right, left]),
            None => found.push(value),
        }
        if found.len() + work.len() > MOST {
            return None;
        }
    }
    Some(found)
}

/// The 32-bit factors of an unsigned product that was formed in 64 bits.
pub(super) fn narrow_factors(b: &mut Builder, product: Value) -> Option<[Value; 2]> {
    let factors: [Value; 2] = b.as_op(Op::Mul, product)?;
    factors.iter().all(|&factor| b.known(factor).max >> 32 == 0).then(|| factors.map(|factor| b.low(factor)))
}

/// A 64-bit multiplication: the full product of the low halves, with the cross products added to its high half.
fn pack_of_products(b: &mut Builder, site: &Site) -> Option<Value> {
    let [low, high] = site.args()?;
    let mut rest = addends(b, high)?;
    let (position, base) = rest.clone().into_iter().enumerate().find_map(|(position, addend)| {
        let whole = match (b[addend].op, b[addend].args.clone().as_slice()) {
            (Op::High, &[whole]) => whole,
            (op @ (Op::UMulHi | Op::SMulHi), &[x, y]) if b[addend].ty == Type::I32 => {
                let factors = [x, y].map(|factor| b.resize(Type::I64, factor, op == Op::SMulHi));
                b.apply(Op::Mul, &factors)
            }
            _ => return None,
        };
        Linear::congruent(b, low, whole, Type::I32).then_some((position, whole))
    })?;
    rest.remove(position);

    let mut parts = addends(b, base).unwrap_or_else(|| [base].into_iter().collect());
    for part in &mut parts {
        let Some([x, y]) = narrow_factors(b, *part) else { continue };
        let [x_high, y_high] = [y, x].map(|other| take_cross_product(b, &mut rest, other));
        let factors = [b.pack(x, x_high), b.pack(y, y_high)];
        *part = b.apply(Op::Mul, &factors);
    }
    for addend in rest {
        let widened = b.resize(Type::I64, addend, false);
        parts.push(b.apply_constant(Op::Shl, widened, 32));
    }
    parts.into_iter().reduce(|sum, part| b.apply(Op::Add, &[sum, part]))
}

/// Removes an addend that is a multiple of `factor`, and returns its other factor. Zero if there is none.
fn take_cross_product(b: &mut Builder, addends: &mut SmallVec<[Value; 6]>, factor: Value) -> Value {
    let found = addends.iter().enumerate().find_map(|(position, &addend)| {
        let is_factor = |candidate: Value| Linear::congruent(b, candidate, factor, Type::I32);
        b.either_order(Op::Mul, addend).find(|&[first, _]| is_factor(first)).map(|[_, other]| (position, other))
    });
    let Some((position, other)) = found else { return b.constant(Type::I32, 0) };
    addends.remove(position);
    b.low(other)
}

/// Selections and bitwise operations, which compilers do on each half alone.
fn pack_of_lanewise(b: &mut Builder, site: &Site) -> Option<Value> {
    let [low, high] = site.args()?;
    if let (Some([condition, a, c]), Some([other, d, e])) = (b.as_op(Op::Select, low), b.as_op(Op::Select, high))
        && condition == other
    {
        let (then, otherwise) = (b.pack(a, d), b.pack(c, e));
        return Some(b.select(condition, then, otherwise));
    }
    if let (Some(x), Some(y)) = (b.as_unary(Op::Not, low), b.as_unary(Op::Not, high)) {
        let whole = b.pack(x, y);
        return Some(b.not(whole));
    }
    [Op::And, Op::Or, Op::Xor]
        .into_iter()
        .filter(|&op| b[low].op == op || b[high].op == op)
        .collect::<Vec<_>>()
        .into_iter()
        .find_map(|op| {
            let neutral = b.constant(Type::I32, if op == Op::And { u64::MAX } else { 0 });
            let readings = |half: Value| b.either_order(op, half).chain([[half, neutral]]).collect::<Vec<_>>();
            let (lows, highs) = (readings(low), readings(high));
            let mut pairs = lows.iter().flat_map(|&low| highs.iter().map(move |&high| (low, high)));
            let is_whole = |x: Value, y: Value| {
                b.as_unary(Op::High, y).is_some_and(|whole| Linear::congruent(b, x, whole, Type::I32))
                    || [Op::ReadLane, Op::ReadFirst].into_iter().any(|read| b[x].op == read && b[y].op == read)
            };
            let ([x, y], [x_high, y_high]) = pairs.find(|&([x, _], [x_high, _])| is_whole(x, x_high))?;
            let operands = [b.pack(x, x_high), b.pack(y, y_high)];
            Some(b.apply(op, &operands))
        })
}

/// A 64-bit right shift or rotation by a constant, done in halves.
fn pack_of_shifts(b: &mut Builder, site: &Site) -> Option<Value> {
    let [low, high] = site.args()?;
    let funnel = |half: Value| b.with_constant(Op::LShr, b.as_unary(Op::Trunc, half)?).filter(|&(_, count)| count < 32);
    let (whole, count) = funnel(low)?;
    let other = funnel(high);
    let (whole_low, whole_high) = (b.low(whole), b.high(whole));
    if other.is_some_and(|(swapped, same)| same == count && b.as_op(Op::Pack, swapped) == Some([whole_high, whole_low]))
    {
        return Some(b.apply_constant(Op::RotateLeft, whole, 64 - count));
    }
    let op = [Op::LShr, Op::AShr].into_iter().find(|&op| b.with_exactly(op, high, count) == Some(whole_high))?;
    Some(b.apply_constant(op, whole, count))
}

/// A comparison with a constant, where the upper half is that constant's anyway.
fn equal_halves(b: &mut Builder, site: &Site) -> Option<Value> {
    let (whole, bits) = site.with_constant(b)?;
    let [low, _] = b.as_op(Op::Pack, whole).filter(|&[_, high]| b.is_constant(high, bits >> 32))?;
    Some(b.apply_constant(Op::Eq, low, bits))
}
