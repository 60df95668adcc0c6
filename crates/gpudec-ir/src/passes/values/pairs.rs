//! Joins the phis of two registers that hold one 64-bit value.
//!
//! ```text
//! %low  = phi (trunc %a), (trunc %b)    =>    %whole = i64 phi %a, %b
//! %high = phi (high %a), (high %b)
//! store %p (pack %low %high)                  store %p %whole
//! ```

use std::cell::OnceCell;

use cranelift_entity::EntitySet;

use crate::analysis::{Linear, Live};
use crate::passes::pass::Pass;
use crate::{Block, Builder, Function, Op, Type, Value};

pub const JOIN: Pass = Pass::new("pairs", join_phis);
pub const SPLIT: Pass = Pass::new("unpaired", split_phis).idiom();

/// The block and the halves, if `value` packs two phis of one block.
pub fn packed_phis(function: &Function, live: &Live, value: Value) -> Option<(Block, [Value; 2])> {
    let halves: [Value; 2] = function.as_op(Op::Pack, value)?;
    let block = live.home(halves[0]);
    halves.iter().all(|&half| function[half].op == Op::Phi && live.home(half) == block).then_some((block, halves))
}

/// What two halves, at least one of them a phi, are together on the way from each predecessor.
pub fn packed_inputs(b: &mut Builder, halves: [Value; 2]) -> Vec<Value> {
    let edges = halves.iter().map(|&half| b[half].args.len()).max().unwrap_or(0);
    (0..edges)
        .map(|edge| {
            let [low, high] = halves.map(|half| if b[half].op == Op::Phi { b[half].args[edge] } else { half });
            b.pack(low, high)
        })
        .collect()
}

/// The phis of a block that receive the two halves of one value, or of one sum, from the most predecessors.
fn halves_by_inputs(f: &Function, block: Block) -> Vec<[Value; 2]> {
    let phis = || f[block].phis.iter().copied().filter(|&phi| f[phi].ty == Type::I32);
    // Each input is taken apart once at most, however many others it is held against.
    let inputs: Vec<Vec<OnceCell<Linear>>> = phis().map(|phi| vec![OnceCell::new(); f[phi].args.len()]).collect();
    let with_low_half = |high: Value| {
        let sums = f[high].args.iter().enumerate().filter_map(|(edge, &input)| {
            match (f[input].op, f[input].args.as_slice()) {
                (Op::High, &[whole]) => Some((edge, vec![(whole, 1)])),
                (Op::AddCarry, &[.., carry]) => {
                    Some((edge, f.as_op::<3>(Op::Carry, carry)?[..2].iter().map(|&summand| (summand, 1)).collect()))
                }
                _ => None,
            }
        });
        let sums: Vec<(usize, Linear)> =
            sums.map(|(edge, summands)| (edge, Linear::sum(f, Type::I32, &summands))).collect();
        let matches = |low: Value, inputs: &[OnceCell<Linear>]| {
            let is_low_half = |(edge, sum): &&(usize, Linear)| {
                let own = inputs[*edge].get_or_init(|| Linear::of(f, f[low].args[*edge], Type::I32));
                own.constant == sum.constant
                    && own.terms.len() == sum.terms.len()
                    && own.terms.iter().all(|term| sum.terms.contains(term))
            };
            sums.iter().filter(is_low_half).count()
        };
        let candidates = phis()
            .zip(&inputs)
            .take_while(|_| !sums.is_empty())
            .map(|(low, inputs)| (matches(low, inputs), std::cmp::Reverse(low)));
        candidates.max().filter(|best| best.0 > 0).map(|(_, low)| [low.0, high])
    };
    phis().filter_map(with_low_half).collect()
}

fn join_phis(b: &mut Builder) -> bool {
    if b.blocks().all(|block| b[block].phis.len() < 2) {
        return false;
    }
    let live = b.live();
    let mut work: Vec<Value> = Vec::new();
    if live.values.iter().any(|&value| packed_phis(b, &live, value).is_some()) {
        // A funnel shift packs two unrelated words.
        for &user in live.values.iter().filter(|&&user| !matches!(b[user].op, Op::LShr)) {
            work.extend(b[user].args.iter().filter(|&&arg| matches!(b[arg].op, Op::Pack)));
        }
    }
    for block in b.blocks() {
        let is_upper = |input: &Value| matches!(b[*input].op, Op::High | Op::AddCarry);
        if !b[block].phis.iter().any(|&phi| b[phi].args.iter().any(is_upper)) {
            continue;
        }
        work.extend(halves_by_inputs(b, block).into_iter().map(|[low, high]| b.pack(low, high)).collect::<Vec<_>>());
    }
    let (mut taken, mut joined) = (EntitySet::new(), Vec::new());
    while let Some(pack) = work.pop() {
        let Some((block, halves @ [low, high])) = packed_phis(b, &live, pack) else { continue };
        if low == high || halves.iter().any(|&half| taken.contains(half)) {
            continue;
        }
        taken.extend(halves);
        b.origin = b[low].origin;
        let (origin, inputs) = (b.origin, packed_inputs(b, halves));
        let phi = b.add_phi(block, Type::I64, origin);
        (b[phi].args, b[phi].shared) = (inputs.as_slice().into(), b[low].shared && b[high].shared);
        joined.extend([(low, b.low(phi)), (high, b.high(phi))]);
        // An input may be a sum that starts from another pair.
        for input in inputs {
            work.extend(b[input].args.iter().copied().chain([input]));
        }
    }
    joined.iter().for_each(|&(old, new)| b.replace(old, new));
    !joined.is_empty()
}

/// Splits the 64-bit phis that are only ever put together from words and taken apart again. They held short vectors.
fn split_phis(b: &mut Builder) -> bool {
    let is_wide = |f: &Function, value: Value| f[value].op == Op::Phi && f[value].ty == Type::I64;
    if !b.blocks().any(|block| {
        b[block].phis.iter().any(|&phi| is_wide(b, phi) && b[phi].args.iter().any(|&arg| b[arg].op == Op::Pack))
    }) {
        return false;
    }
    let live = b.live();
    let (users, mut seen, mut replacements) = (live.users(b), EntitySet::new(), Vec::new());
    for &first in &live.values {
        let mut web: Vec<Value> = Vec::from_iter((is_wide(b, first) && seen.insert(first)).then_some(first));
        for next in 0.. {
            let Some(&phi) = web.get(next) else { break };
            web.extend(b[phi].args.iter().chain(&users[phi]).filter(|&&other| is_wide(b, other) && seen.insert(other)));
        }
        let is_two_words = |&phi: &Value| {
            b[phi].args.iter().all(|&arg| matches!(b[arg].op, Op::Pack | Op::Const(_) | Op::Undef | Op::Phi))
                && users[phi].iter().all(|&user| matches!(b[user].op, Op::Trunc | Op::High | Op::Phi))
        };
        if !web.iter().all(is_two_words) {
            continue;
        }
        for phi in web {
            let node = b[phi].clone();
            b.origin = node.origin;
            let [low, high] = [Builder::low, Builder::high].map(|half| {
                let word = b.add_phi(live.home(phi), Type::I32, node.origin);
                (b[word].args, b[word].shared) = (node.args.iter().map(|&arg| half(b, arg)).collect(), node.shared);
                word
            });
            replacements.push((phi, b.pack(low, high)));
        }
    }
    replacements.iter().for_each(|&(old, new)| b.replace(old, new));
    !replacements.is_empty()
}
