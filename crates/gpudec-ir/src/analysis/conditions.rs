//! What the branches on the way to a block say about a value.

use smallvec::SmallVec;

use super::{Dominators, Linear};
use crate::{Block, Function, Op, Terminator, Value};

/// How many dominators are searched for conditions.
const REACH: usize = 24;

/// Comparisons, each with the truth that it has.
pub type Conditions = SmallVec<[(Value, bool); 8]>;

/// What the branches that dominate a block have established.
pub fn conditions(f: &Function, dominators: &Dominators, block: Block) -> Conditions {
    let above = dominators.ancestors(block);
    let mut work: Conditions = above
        .take(REACH)
        .filter_map(|block| match f[block].predecessors.as_slice() {
            &[only] => match f[only].terminator {
                Terminator::Branch(test, [then, _]) => Some((test, then == block)),
                _ => None,
            },
            _ => None,
        })
        .collect();
    let mut found = Conditions::new();
    for _ in 0..4 * REACH {
        let Some((test, truth)) = work.pop() else { break };
        match (f[test].op, truth) {
            (Op::Not, _) => work.push((f[test].args[0], !truth)),
            (Op::And, true) | (Op::Or, false) => work.extend(f[test].args.iter().map(|&operand| (operand, truth))),
            _ => found.push((test, truth)),
        }
    }
    found
}

/// The least that a value can be, and the most that the conditions alone allow it, unsigned.
pub(crate) fn bounds(f: &Function, conditions: &Conditions, value: Value) -> (u64, u64) {
    let ty = f[value].ty;
    let (mut least, mut most) = (f.known(value).ones, ty.mask());
    for &(test, truth) in conditions {
        let (op, &[left, right]) = (f[test].op, f[test].args.as_slice()) else { continue };
        // The condition says that `low + gap <= high`.
        let (low, high, gap) = if truth { (left, right, 1) } else { (right, left, 0) };
        match op {
            Op::ULt if low == value => most = most.min(f.known(high).max.saturating_sub(gap)),
            Op::ULt if high == value => least = least.max(f.known(low).ones.saturating_add(gap)),
            Op::SLt if low == value && f.known(value).is_non_negative(ty) => {
                most = most.min((f.known(high).signed_range(ty).1.max(0) as u64).saturating_sub(gap));
            }
            Op::SLt if high == value && f.known(low).is_non_negative(ty) => {
                (least, most) = (least.max(f.known(low).ones + gap), most.min(ty.mask() >> 1));
            }
            Op::Eq if !truth && left == value && f.is_constant(right, 0) => least = least.max(1),
            _ => {}
        }
    }
    (least, most)
}

/// The least and the most that a value can be, read as unsigned and as signed.
pub fn ranges(f: &Function, conditions: &Conditions, value: Value) -> [(i128, i128); 2] {
    let (ty, (least, most)) = (f[value].ty, bounds(f, conditions, value));
    let signed = |value: Value| {
        let (low, high) = f.known(value).signed_range(ty);
        (i128::from(low), i128::from(high))
    };
    let (mut low, mut high) = signed(value);
    for &(test, truth) in conditions {
        let Some([left, right]) = f.as_op(Op::SLt, test) else { continue };
        let (lower, upper, gap) = if truth { (left, right, 1) } else { (right, left, 0) };
        if lower == value {
            high = high.min(signed(upper).1 - gap);
        } else if upper == value {
            low = low.max(signed(lower).0 + gap);
        }
    }
    let unsigned = (i128::from(least), i128::from(most.min(f.known(value).max)));
    let both = (low.max(unsigned.0), high.min(unsigned.1));
    // The two readings agree on what is not negative.
    let ranges = if low >= 0 || unsigned.1 < ty.sign_bit().into() { [both; 2] } else { [unsigned, (low, high)] };
    if ranges.iter().all(|range| range.0 <= range.1) || conditions.is_empty() {
        ranges
    } else {
        self::ranges(f, &Conditions::new(), value)
    }
}

/// A condition, in a form that is the same for the usual ways to spell it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Truth {
    Constant(bool),
    /// The value, less the first number, is at most the second, unsigned.
    Within(Value, u64, u64),
    Other(Value, bool),
}

fn is_odd(sum: &Linear) -> bool {
    sum.constant % 2 == 1 && sum.terms.iter().all(|term| term.1 % 2 == 0)
}

impl Truth {
    pub(crate) fn new(f: &Function, test: Value, truth: bool) -> Truth {
        match (f[test].op, f[test].args.as_slice()) {
            (Op::Const(bits), _) => Truth::Constant((bits == 1) == truth),
            // A difference that is odd is not zero.
            (Op::Eq, &[left, right])
                if f[left].ty.is_int() && is_odd(&Linear::sum(f, f[left].ty, &[(left, 1), (right, u64::MAX)])) =>
            {
                Truth::Constant(!truth)
            }
            (Op::Not, &[opposite]) => Truth::new(f, opposite, !truth),
            (op @ (Op::Eq | Op::ULt | Op::SLt), &[left, right]) => {
                Truth::of_comparison(f, op, [left, right], truth).unwrap_or(Truth::Other(test, truth))
            }
            _ => Truth::Other(test, truth),
        }
    }

    fn of_comparison(f: &Function, op: Op, [left, right]: [Value; 2], truth: bool) -> Option<Truth> {
        let ty = f[left].ty;
        let least = if op == Op::SLt { ty.sign_bit() } else { 0 };
        // The values for which it holds run from the first up to, but not including, the second.
        let (value, range) = match (f.as_constant(left), f.as_constant(right)) {
            (None, Some(bits)) => (left, if op == Op::Eq { [bits, bits.wrapping_add(1)] } else { [least, bits] }),
            (Some(bits), None) if op != Op::Eq => (right, [bits.wrapping_add(1), least]),
            _ => return None,
        };
        // `x & -8` is zero where `x` is less than 8.
        let rounded = f.with_constant(Op::And, value).filter(|&(_, mask)| {
            (mask.wrapping_neg() & ty.mask()).is_power_of_two() && (range == [0, 1] || range == [1, 0])
        });
        let (value, range) =
            rounded.map_or((value, range), |(x, mask)| (x, range.map(|end| end * (mask.wrapping_neg() & ty.mask()))));
        let [first, end] = if truth { range } else { [range[1], range[0]] }.map(|bits| bits & ty.mask());
        let (last, most) = ((first != end).then(|| end.wrapping_sub(1) & ty.mask())?, f.known(value).max);
        let (first, last) = match (first <= last, first <= most) {
            (true, true) => (first, last.min(most)),
            (false, false) => (0, last.min(most)),
            _ => (first, last),
        };
        Some(Truth::Within(value, first, last.wrapping_sub(first) & ty.mask()))
    }

    pub(crate) fn follows_from(self, f: &Function, known: &Conditions) -> bool {
        let implies = |other: Truth| match (other, self) {
            (Truth::Within(value, first, span), Truth::Within(same, start, room)) if value == same => {
                (first.wrapping_sub(start) & f[value].ty.mask()).checked_add(span).is_some_and(|last| last <= room)
            }
            _ => other == self,
        };
        self == Truth::Constant(true) || known.iter().any(|&(test, truth)| implies(Truth::new(f, test, truth)))
    }
}
