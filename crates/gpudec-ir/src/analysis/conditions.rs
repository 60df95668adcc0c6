//! What the branches on the way to a block say about a value.

use smallvec::SmallVec;

use super::Dominators;
use crate::{Block, Function, Op, Terminator, Value};

/// How many dominators are searched for conditions.
const REACH: usize = 24;

/// Comparisons, each with the truth that it has.
pub(crate) type Conditions = SmallVec<[(Value, bool); 8]>;

/// What the branches that dominate a block have established.
pub(crate) fn conditions(f: &Function, dominators: &Dominators, block: Block) -> Conditions {
    let above =
        std::iter::successors(Some(block), |&block| (block != Function::ENTRY).then(|| dominators.parent(block)));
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
    let (mut least, mut most) = (f[value].known.ones, ty.mask());
    for &(test, truth) in conditions {
        let (op, &[left, right]) = (f[test].op, f[test].args.as_slice()) else { continue };
        // The condition says that `low + gap <= high`.
        let (low, high, gap) = if truth { (left, right, 1) } else { (right, left, 0) };
        match op {
            Op::ULt if low == value => most = most.min(f[high].known.max.saturating_sub(gap)),
            Op::ULt if high == value => least = least.max(f[low].known.ones.saturating_add(gap)),
            Op::SLt if low == value && f[value].known.is_non_negative(ty) => {
                most = most.min((f[high].known.signed_range(ty).1.max(0) as u64).saturating_sub(gap));
            }
            Op::SLt if high == value && f[low].known.is_non_negative(ty) => {
                (least, most) = (least.max(f[low].known.ones + gap), most.min(ty.mask() >> 1));
            }
            Op::Eq if !truth && left == value && f.is_constant(right, 0) => least = least.max(1),
            _ => {}
        }
    }
    (least, most)
}
