//! Division of 64-bit integers, which is done on their halves: the operands, and the probes for them.

use std::collections::BTreeSet;

use smallvec::smallvec;

use super::arguments::ancestors;
use super::probes::{Domain, Probe, random};
use crate::analysis::{Linear, Users};
use crate::{Args, Builder, Op, Type, Value, eval};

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
pub(super) fn operands(b: &mut Builder, users: &Users, anchor: Value) -> Vec<Args> {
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

/// Of all sizes and both signs, and many with a remainder of none or of the most, which are what needs correcting.
pub(super) fn probes(halves: &[Domain], numbers: std::ops::Range<u64>) -> Vec<Probe> {
    let probe = |number: u64| {
        let sized = |position: usize| {
            let bits = random(number, position) >> (random(number, position + 2) % 64 * u64::from(number > 1));
            if number >> position & 5 == 5 { bits.wrapping_neg() } else { bits }
        };
        let (x, y) = (sized(0), (sized(1) >> (number % 2 * 20)).max(1));
        let x = [x, x, x / y * y, (x / y * y).wrapping_sub(1)][number as usize / 8 % 4];
        let fitted = halves
            .iter()
            .zip([x, x >> 32, y, y >> 32])
            .map(|(Domain { known, .. }, bits)| (bits & known.possible()).min(known.max) | known.ones);
        fitted.collect::<Probe>()
    };
    numbers.map(probe).filter(|probe| probe[2] | probe[3] != 0).collect()
}

pub(super) fn expected(op: Op, lane: usize, halves: &[u64]) -> u64 {
    let whole = eval(op, Type::I64, Type::I64, &[0, 2].map(|low| halves[low] | halves[low + 1] << 32)).unwrap_or(0);
    [whole, whole & Type::I32.mask(), whole >> 32][lane]
}
