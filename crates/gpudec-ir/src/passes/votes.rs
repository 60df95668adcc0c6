//! Removes the cross-lane operations that only serve to hand a value to the scalar unit.

use rustc_hash::FxHashMap;

use super::rounds;
use crate::analysis::Uniformity;
use crate::{Block, Builder, Function, Op, Terminator, Type, Value};

/// A vote on a uniform condition is that condition, and the first lane's uniform value is every lane's.
pub(super) fn drop_uniform(b: &mut Builder) -> bool {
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
pub(super) fn join_halves(b: &mut Builder) -> bool {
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
    for block in b.blocks().filter(|_| !tests.is_empty()) {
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
    !tests.is_empty()
}

/// A waterfall loop repeats until the first lane's values are this lane's own, so afterwards they are. It stays if its
/// rounds matter to anything else.
pub(super) fn unwind_waterfalls(b: &mut Builder) -> bool {
    let waterfalls: Vec<(Block, Vec<Value>)> =
        b.blocks().filter_map(|block| Some((block, waterfall_reads(b, block)?))).collect();
    for (block, reads) in &waterfalls {
        b.decide_branch(*block, true);
        for &read in reads {
            let own = b[read].args[0];
            b.replace(read, own);
        }
    }
    !waterfalls.is_empty()
}

fn waterfall_reads(f: &Function, block: Block) -> Option<Vec<Value>> {
    let Terminator::Branch(condition, [_, again]) = f[block].terminator else { return None };
    let (latch, _) = Some(f.skip_empty(block, again)).filter(|edge| edge.1 == block)?;
    let waits_unchanged = f[block].phis.iter().all(|&phi| f.incoming(phi, block, latch) == phi);
    let (mut compared, mut work) = (Vec::new(), vec![condition]);
    while let Some(test) = work.pop().filter(|_| compared.len() + work.len() <= 2 * f[block].body.len()) {
        if let Some(both) = f.as_op::<2>(Op::And, test) {
            work.extend(both);
            continue;
        }
        compared.extend(f.either_order(Op::Eq, test).find_map(|[first, own]| reads_of(f, first, own))?);
    }
    let reads = &f[block].body;
    let is_exact = work.is_empty()
        && compared.iter().all(|read| reads.contains(read))
        && reads.iter().all(|read| compared.contains(read));
    (waits_unchanged && is_exact && !reads.is_empty() && !rounds::has_break(f, block)).then_some(compared)
}

/// The reads that make up `first`, if it is the first lane's `own`.
fn reads_of(f: &Function, first: Value, own: Value) -> Option<Vec<Value>> {
    if f.as_unary(Op::ReadFirst, first) == Some(own) {
        return Some(vec![first]);
    }
    let reads: [Value; 2] = f.as_op(Op::Pack, first)?;
    let halves = [f.as_unary(Op::ReadFirst, reads[0])?, f.as_unary(Op::ReadFirst, reads[1])?];
    let is_split = f.as_unary(Op::Trunc, halves[0]) == Some(own) && f.as_unary(Op::High, halves[1]) == Some(own);
    (is_split || f.as_op(Op::Pack, own) == Some(halves)).then(|| reads.to_vec())
}
