//! Restores the atomic operations that a compiler combined into one for the wavefront.
//!
//! ```text
//!        %total = reduce add %x true                          =>   atomic add %p %x
//!        branch (eq (lanesbelow (ballot true)) 0) first end
//! first: atomic add %p %total
//! ```

use rustc_hash::FxHashSet;

use crate::analysis::aliases::base_of;
use crate::analysis::{Linear, Uniformity, Users};
use crate::passes::pass::Pass;
use crate::{Access, AtomicOp, Block, Builder, Function, Op, Terminator, Type, Value};

pub const PASS: Pass = Pass::new("combined-atomics", uncombine);

/// How many operations may lie between a count of lanes and the operand that is made from it.
const DEPTH: u32 = 8;
/// The most pairs of values that are held against each other.
const MOST_COMPARED: usize = 64;

/// The first active lane does one atomic for all: `if (lanes_below(ballot(true)) == 0) atomic(address, total)`.
struct Election {
    block: Block,
    rank: Value,
    /// An atomic, or the load that stands for one that changes nothing.
    access: Value,
    /// Where the elected lane hands the old value to the others.
    broadcast: Option<Value>,
}

/// Gives each lane its own atomic again.
fn uncombine(b: &mut Builder) -> bool {
    let layout = b.layout();
    let (users, uniformity) = (layout.schedule.users(b), Uniformity::new(b, &layout));
    let elections = b.blocks().filter_map(|block| {
        let election = election(b, block, users)?;
        let is_uniform = |value: &Value| uniformity.is_uniform(*value, layout.schedule.block(election.access));
        let ballots = b[block].body.iter().filter(|&&mask| is_active_lanes(b, block, mask));
        let counts =
            ballots.flat_map(|&ballot| &users[ballot]).copied().filter(|&user| b[user].op == Op::PopCount).collect();
        let (address, operands) = b[election.access].args.split_first()?;
        let (has_one_address, has_one_operand) = (is_uniform(address), operands.iter().all(is_uniform));
        has_one_address.then_some((election, counts, has_one_operand))
    });
    let (elections, mut replacements): (Vec<(Election, Vec<Value>, bool)>, _) = (elections.collect(), Vec::new());
    let mut changed = false;
    for (election, counts, is_uniform) in &elections {
        b.origin = b[election.access].origin;
        let Some(share) = share(b, election, counts, *is_uniform) else { continue };
        replacements.extend(own_results(b, election, share, users));
        if let Share::Reduced(_, own) | Share::Uniform(_, own) = share {
            b[election.access].args[1] = own;
        }
        b.decide_branch(election.block, true);
        changed = true;
    }
    replacements.into_iter().for_each(|(old, new)| b.replace(old, new));
    changed
}

fn is_active_lanes(f: &Function, block: Block, mask: Value) -> bool {
    f.as_unary(Op::Ballot, mask).is_some_and(|lanes| f.is_constant(lanes, 1)) && f[block].body.contains(&mask)
}

fn election(f: &Function, block: Block, users: &Users) -> Option<Election> {
    let Terminator::Branch(is_first, [elected, others]) = f[block].terminator else { return None };
    let rank = f.with_exactly(Op::Eq, is_first, 0)?;
    f.as_unary(Op::LanesBelow, rank)
        .filter(|&mask| is_active_lanes(f, block, mask) && f[elected].predecessors.len() == 1)?;
    let effects: Vec<Value> = f[elected]
        .body
        .iter()
        .copied()
        .filter(|&value| f[value].op.has_effect() || f[value].op.is_convergent())
        .filter(|&value| !matches!(f[value].op, Op::Fence(_)))
        .collect();
    let &[access] = effects.as_slice() else { return None };

    let (skipped, join) = f.skip_empty(block, others);
    let mut broadcast = None;
    match f[elected].terminator {
        Terminator::Return if f[join].terminator == Terminator::Return && f[join].body.is_empty() => {}
        Terminator::Jump(next) => {
            let (done, _) = Some(f.skip_empty(elected, next)).filter(|edge| edge.1 == join)?;
            for &phi in &f[join].phis {
                let [new, old] = [done, skipped].map(|from| f.incoming(phi, join, from));
                match &users[phi] {
                    _ if new == old || matches!(f[old].op, Op::Undef | Op::Stale) && new != access => {}
                    _ if is_same_reading(f, elected, new, old) => {}
                    &[read]
                        if new == access
                            && f[read].op == Op::ReadFirst
                            && f[join].predecessors.len() == 2
                            && f[join].body.contains(&read) =>
                    {
                        broadcast = Some(read);
                    }
                    _ => return None,
                }
            }
        }
        _ => return None,
    }
    Some(Election { block, rank, access, broadcast })
}

/// Whether the elected lane only works a value out again, from an array that the function never writes. Compilers do that
/// after an atomic that might have changed the array. If it had, the other lanes' reads would have raced with it.
fn is_same_reading(f: &Function, elected: Block, new: Value, old: Value) -> bool {
    let is_never_written = |load: Value| {
        let is_write = |value: &Value| matches!(f[*value].op, Op::Store(_) | Op::Atomic(_) | Op::Invoke(_));
        let mut writes = f.pinned().map(|(_, value)| value).filter(is_write);
        let Some(base) = base_of(f, load) else { return false };
        writes.all(|write| {
            f[write].op.accesses_memory()
                && (f[f[write].args[0]].ty != f[f[load].args[0]].ty || base_of(f, write).is_some_and(|own| own != base))
        })
    };
    let (mut work, mut seen) = (vec![(new, old)], FxHashSet::default());
    while let Some((new, old)) = work.pop() {
        if new == old || !seen.insert((new, old)) {
            continue;
        }
        let is_alike = f[new].op == f[old].op && f[new].ty == f[old].ty && f[new].args.len() == f[old].args.len();
        match f[new].op {
            _ if seen.len() > MOST_COMPARED => return false,
            _ if f[old].op == Op::Phi => work.extend(f[old].args.iter().map(|&input| (new, input))),
            Op::Load(Access::Plain) if is_alike && f[elected].body.contains(&new) && is_never_written(new) => {
                work.push((f[new].args[0], f[old].args[0]));
            }
            op if is_alike && !op.is_pinned() => {
                work.extend(f[new].args.iter().copied().zip(f[old].args.iter().copied()))
            }
            _ => return false,
        }
    }
    true
}

/// Each lane's part in the combined operand.
#[derive(Clone, Copy)]
enum Share {
    /// The atomic changes nothing.
    Nothing,
    /// The operand of a reduction.
    Reduced(AtomicOp, Value),
    /// The same value in every lane.
    Uniform(AtomicOp, Value),
}

/// What so many lanes with the same operand amount to.
fn repeated(b: &mut Builder, op: AtomicOp, own: Value, lanes: u64) -> Value {
    let ty = b[own].ty;
    match op {
        AtomicOp::Add => b.apply_constant(Op::Mul, own, lanes),
        _ if lanes == 0 || op == AtomicOp::Xor && lanes.is_multiple_of(2) => b.constant(ty, op.identity(ty)),
        _ => own,
    }
}

/// Whether `value` is `expected(n)` wherever `count` is `n`.
fn follows(
    b: &mut Builder,
    value: Value,
    count: Value,
    mut numbers: impl Iterator<Item = u64>,
    expected: impl Fn(&mut Builder, u64) -> Value,
) -> bool {
    numbers.all(|number| {
        let constant = b.constant(b[count].ty, number);
        let (found, expected) = (b.substitute(value, [count, constant], DEPTH), expected(b, number));
        Linear::congruent(b, found, expected, b[value].ty)
    })
}

fn share(b: &mut Builder, election: &Election, counts: &[Value], is_uniform: bool) -> Option<Share> {
    let op = match b[election.access].op {
        Op::Load(Access::Volatile) => return Some(Share::Nothing),
        Op::Atomic(AtomicOp::Sub) => AtomicOp::Add,
        Op::Atomic(op) if op.arithmetic().is_some() && b[election.access].ty.is_int() => op,
        _ => return None,
    };
    let total = b[election.access].args[1];
    if let Some([own, takes_part]) = b.as_op(Op::Reduce(op), total) {
        return (b.is_constant(takes_part, 1) && b[election.block].body.contains(&total))
            .then_some(Share::Reduced(op, own));
    }
    if !is_uniform {
        return None;
    }
    let Some(&count) = counts.iter().find(|&&count| b.depends_on(&[total], &[count])) else {
        let is_idempotent = !matches!(op, AtomicOp::Add | AtomicOp::Xor) || b.is_constant(total, 0);
        return is_idempotent.then_some(Share::Uniform(op, total));
    };
    let (one, lanes) = (b.constant(b[count].ty, 1), b.signature.wave_size?.into());
    let own = b.substitute(total, [count, one], DEPTH);
    follows(b, total, count, 1..=lanes, |b, lanes| repeated(b, op, own, lanes)).then_some(Share::Uniform(op, own))
}

fn half_of(b: &mut Builder, whole: Value, half: Option<Op>) -> Value {
    half.map_or(whole, |half| b.build(half, Type::I32, &[whole]))
}

/// A lane's old value is the first lane's, combined with the operands before it. Any other use stays cross-lane work.
fn own_results(b: &mut Builder, election: &Election, share: Share, users: &Users) -> Vec<(Value, Value)> {
    let Election { access, rank, broadcast: Some(first), .. } = *election else { return Vec::new() };
    let (Op::Atomic(op), ty) = (b[access].op, b[access].ty) else { return vec![(first, access)] };
    let (Share::Reduced(combined, own) | Share::Uniform(combined, own)) = share else { return Vec::new() };
    let is_scan = |scan: &Value| {
        b.as_op(Op::Scan(combined), *scan).is_some_and(|[operand, lanes]| operand == own && b.is_constant(lanes, 1))
    };
    let scan = b[election.block].body.iter().copied().find(is_scan);
    if combined == AtomicOp::Add {
        let times = b.resize(ty, rank, false);
        let before = if let Share::Uniform(..) = share { Some(b.apply(Op::Mul, &[own, times])) } else { scan };
        // Solving for the first lane's value lets the sums cancel, in whatever order they were formed.
        let undo = if op == AtomicOp::Add { Op::Sub } else { Op::Add };
        return Vec::from_iter(before.map(|before| (first, b.apply(undo, &[access, before]))));
    }
    // Operations on 64 bits are done in halves.
    let mut results = Vec::new();
    let (lanes, is_bitwise) =
        (b.signature.wave_size.unwrap_or(64).into(), matches!(op, AtomicOp::And | AtomicOp::Or | AtomicOp::Xor));
    let halves: &[_] = if ty == Type::I64 && is_bitwise { &[Some(Op::Trunc), Some(Op::High), None] } else { &[None] };
    for &half in halves {
        let part = |b: &mut Builder, whole: Value| half_of(b, whole, half);
        let old = part(b, first);
        let mut candidates: Vec<(Value, Vec<_>)> = users[old].iter().map(|&user| (user, vec![(user, half)])).collect();
        if half.is_none() && ty == Type::I64 && !is_bitwise {
            let [lows, highs] = [b.low(first), b.high(first)].map(|half| &users[half]);
            let pairs = lows.iter().flat_map(|&low| highs.iter().map(move |&high| (low, high)));
            let words: Vec<(Value, Value)> =
                pairs.filter(|&(low, high)| b[low].ty == Type::I32 && b[high].ty == Type::I32).collect();
            candidates.extend(
                words
                    .into_iter()
                    .map(|(low, high)| (b.pack(low, high), vec![(low, Some(Op::Trunc)), (high, Some(Op::High))])),
            );
        }
        for (user, parts) in candidates {
            let Some(before) = op.arithmetic().and_then(|op| b.partner(op, user, old)) else { continue };
            let is_own = match share {
                Share::Uniform(..) => follows(b, before, rank, 0..lanes, |b, lanes| {
                    let whole = repeated(b, op, own, lanes);
                    part(b, whole)
                }),
                _ => scan.is_some_and(|scan| part(b, scan) == before),
            };
            if is_own {
                results.extend(parts.into_iter().map(|(user, half)| (user, half_of(b, access, half))));
            }
        }
    }
    results
}
