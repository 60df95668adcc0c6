//! Division of 64-bit integers, which is done on their halves: which values its operands are.

use std::collections::BTreeSet;

use smallvec::smallvec;

use super::body::ancestors;
use crate::analysis::{Linear, Users};
use crate::{Args, Builder, Op, Type, Value};

/// The operations after the anchor among which the first products with the dividend are.
const REACH: usize = 160;

/// The halves of the number whose magnitude this is a half of, if it is one.
fn signed_halves(b: &mut Builder, half: Value) -> Option<[Value; 2]> {
    let near = ancestors(b, half, 6);
    let (sign, high) = near.iter().find_map(|&sign| Some((sign, b.with_exactly(Op::AShr, sign, 31)?)))?;
    let is_plain = |&&own: &&Value| {
        own != sign
            && own != high
            && b[own].ty == Type::I32
            && b.as_constant(own).is_none()
            && !b.depends_on(&[own], &[sign])
    };
    let low = near.iter().find(is_plain).copied().or_else(|| Some(b.low(b.as_unary(Op::High, high)?)))?;
    Some([low, high])
}

/// Guesses at the low and the high half of the dividend, and then of the divisor.
pub fn operands(b: &mut Builder, users: &Users, anchor: Value) -> Vec<Args> {
    let converted: Vec<Value> =
        ancestors(b, anchor, 10).into_iter().filter_map(|value| b.as_unary(Op::UToF, value)).collect();
    let &[first, second, ..] = converted.as_slice() else { return Vec::new() };
    let (mut after, mut factors) = (vec![anchor], BTreeSet::new());
    for next in 0..REACH {
        let Some(&value) = after.get(next) else { break };
        let new: Vec<Value> =
            users[value].iter().copied().filter(|user| !after.contains(user) && !b[*user].op.is_pinned()).collect();
        after.extend(new);
    }
    for &product in
        after.iter().filter(|&&value| b[value].op == Op::UMulHi || b[value].op == Op::Mul && b[value].ty == Type::I64)
    {
        let narrow = b[product].args.iter().map(|&factor| b.as_unary(Op::ZExt, factor).unwrap_or(factor));
        factors.extend(narrow.filter(|&factor| b[factor].ty == Type::I32 && !b.depends_on(&[factor], &[anchor])));
    }
    let zero = b.constant(Type::I32, 0);
    let mut readings = |halves: &[Value]| -> BTreeSet<[Value; 2]> {
        let signed = halves.iter().filter_map(|&half| signed_halves(b, half));
        let pairs = halves.iter().flat_map(|&low| halves.iter().chain([&zero]).map(move |&high| [low, high]));
        pairs.chain(signed).filter(|[low, high]| low != high).collect()
    };
    let (dividends, divisors) =
        (readings(&factors.into_iter().take(6).collect::<Vec<_>>()), readings(&[first, second]));
    let is_sound = |&&[low, high]: &&[Value; 2]| {
        b.as_unary(Op::High, high).is_none_or(|whole| Linear::congruent(b, low, whole, Type::I32))
            && b[low].op != Op::High
    };
    let pairs = dividends
        .iter()
        .filter(is_sound)
        .flat_map(|x| divisors.iter().filter(is_sound).map(move |y| smallvec![x[0], x[1], y[0], y[1]]));
    pairs.filter(|halves: &Args| halves[3] != zero && !halves[2..].contains(&halves[0])).collect()
}
