//! Removes the cross-lane operations that only serve to hand a value to the scalar unit.
//!
//! ```text
//! %a = any (ult (param 0) 6)              =>   %a = ult (param 0) 6
//! %m = ballot %c
//! %b = eq (or (trunc %m) (high %m)) 0          %b = not (any %c)
//! ```

use rustc_hash::FxHashMap;

use crate::analysis::Uniformity;
use crate::passes::pass::Pass;
use crate::{Block, Builder, Op, Type, Value};

pub const UNIFORM: Pass = Pass::new("uniform-votes", drop_uniform);
pub const HALVED: Pass = Pass::new("halved-votes", join_halves);

/// A vote on a uniform condition is that condition, and the first lane's uniform value is every lane's.
fn drop_uniform(b: &mut Builder) -> bool {
    let mut votes: Vec<(Block, Value)> =
        b.pinned().filter(|&(_, value)| matches!(b[value].op, Op::Any | Op::ReadFirst)).collect();
    if votes.is_empty() {
        return false;
    }
    let layout = b.layout();
    let uniformity = Uniformity::new(b, &layout);
    votes.retain(|&(block, vote)| uniformity.is_uniform(b[vote].args[0], block));
    for &(_, vote) in &votes {
        let operand = b[vote].args[0];
        b.replace(vote, operand);
    }
    !votes.is_empty()
}

/// A ballot of which only the halves' union is tested is a vote.
fn join_halves(b: &mut Builder) -> bool {
    if !b.pinned().any(|(_, value)| b[value].op == Op::Ballot) {
        return false;
    }
    let ballot_of = |test: Value| {
        let [low, high] =
            b.either_order(Op::Or, b.with_exactly(Op::Eq, test, 0)?).find(|halves| b[halves[0]].op == Op::Trunc)?;
        let mask = b.as_unary(Op::High, high)?;
        (b[mask].op == Op::Ballot && b[low].args[0] == mask).then_some((mask, test))
    };
    let tests: FxHashMap<Value, Value> = b.live_with(|op| op == Op::Eq).into_iter().filter_map(ballot_of).collect();
    if tests.is_empty() {
        return false;
    }
    for block in b.blocks() {
        for value in std::mem::take(&mut b[block].body) {
            b[block].body.push(value);
            if let Some(&test) = tests.get(&value) {
                let condition = b[value].args[0];
                b.origin = b[value].origin;
                let any = b.append(block, Op::Any, Type::BOOL, &[condition]);
                let none = b.not(any);
                b.replace(test, none);
            }
        }
    }
    true
}
