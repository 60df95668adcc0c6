//! Decides the comparisons with constants that the branches before them have already settled.
//!
//! ```text
//! if (ult %x 8):                       =>    if (ult %x 8):
//!     %y = select (ult %x 16) %a %b              %y = %a
//! ```

use crate::analysis::conditions::conditions;
use crate::passes::pass::Pass;
use crate::{Builder, Function, Op, Value};

pub const PASS: Pass = Pass::new("implied-comparisons", decide);

/// The value that is compared, and the least and the most that it is if the comparison has this truth.
fn interval(f: &Function, test: Value, truth: bool) -> Option<(Op, Value, [i128; 2])> {
    let (op @ (Op::ULt | Op::SLt), &[left, right]) = (f[test].op, f[test].args.as_slice()) else { return None };
    let number = |value: Value| {
        f.as_constant(value).map(|bits| if op == Op::SLt { f[value].ty.signed(bits).into() } else { i128::from(bits) })
    };
    let (value, first_above, is_below) = match (number(left), number(right)) {
        (None, Some(limit)) => (left, limit, truth),
        (Some(limit), None) => (right, limit + 1, !truth),
        _ => return None,
    };
    Some((op, value, if is_below { [i128::MIN, first_above - 1] } else { [first_above, i128::MAX] }))
}

fn decide(b: &mut Builder) -> bool {
    let layout = b.layout();
    let (dominators, schedule) = (&layout.dominators, &layout.schedule);
    let mut decided = Vec::new();
    for &test in schedule.values.iter().filter(|&&test| interval(b, test, true).is_some()) {
        let known = conditions(b, dominators, schedule.block(test));
        let implies = |truth: bool| {
            let Some((op, value, [low, high])) = interval(b, test, truth) else { return false };
            let mut intervals = known.iter().filter_map(|&(earlier, truth)| interval(b, earlier, truth));
            intervals
                .any(|(same_op, same, [least, most])| (same_op, same) == (op, value) && low <= least && most <= high)
        };
        decided.extend([true, false].into_iter().find(|&truth| implies(truth)).map(|truth| (test, truth)));
    }
    for &(test, truth) in &decided {
        let constant = b.boolean(truth);
        b.replace(test, constant);
    }
    !decided.is_empty()
}
