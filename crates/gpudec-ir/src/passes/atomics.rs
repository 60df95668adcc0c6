//! Restores the atomic operations that a compiler expanded or combined.

use crate::analysis::{Layout, Linear, Term, Uniformity};
use crate::{Access, AtomicOp, Block, Builder, Function, Op, Terminator, Type, Value};

/// A compare-exchange loop that applies one operation is that operation's atomic.
pub(super) fn fold_exchange_loops(b: &mut Builder) -> bool {
    let mut changed = false;
    for block in b.blocks() {
        let Some((exchange, old, op, operand)) = exchange_loop(b, block) else { continue };
        b.decide_branch(block, true);
        b[exchange].op = Op::Atomic(op);
        b[exchange].args = [b[exchange].args[0], operand].into_iter().collect();
        b.replace(old, exchange);
        changed = true;
    }
    changed
}

fn exchange_loop(f: &Function, block: Block) -> Option<(Value, Value, AtomicOp, Value)> {
    let (Terminator::Branch(done, [_, again]), &[exchange], &[old]) =
        (f[block].terminator, &f[block].body[..], &f[block].phis[..])
    else {
        return None;
    };
    let (latch, _) = Some(f.skip_empty(block, again)).filter(|edge| edge.1 == block)?;
    let [address, expected, new] = f.as_op(Op::Atomic(AtomicOp::CompareExchange), exchange)?;
    let op = AtomicOp::from_arithmetic(f[new].op)?;
    let [_, operand] =
        f.either_order(f[new].op, new).take(if op == AtomicOp::Sub { 1 } else { 2 }).find(|args| args[0] == old)?;
    let retries = f.partner(Op::Eq, done, exchange) == Some(old) && f.incoming(old, block, latch) == exchange;
    (retries && expected == old && !f.depends_on(&[address, operand], &[old])).then_some((exchange, old, op, operand))
}

/// The first active lane does one atomic for all: `if (lanes_below(ballot(true)) == 0) atomic(address, total)`.
struct Election {
    block: Block,
    is_first: Value,
    rank: Value,
    /// An atomic, or the load that stands for one that changes nothing.
    access: Value,
    /// Where the elected lane hands the old value to the others.
    broadcast: Option<Value>,
}

/// Gives each lane its own atomic again.
pub(super) fn uncombine(b: &mut Builder) -> bool {
    if !b.pinned().any(|(_, value)| b[value].op == Op::Ballot) {
        return false;
    }
    let layout = Layout::of(b);
    let (users, uniformity) = (layout.schedule.users(b), Uniformity::new(b, &layout));
    let found: Vec<(Election, Share)> = b
        .blocks()
        .filter_map(|block| {
            let election = election(b, block, |value| &users[value])?;
            let elected = layout.schedule.block(election.access);
            let is_uniform = |value: Value| uniformity.is_uniform(value, elected);
            let share = share(b, &election, is_uniform).filter(|_| is_uniform(b[election.access].args[0]))?;
            Some((election, share))
        })
        .collect();
    for (election, share) in &found {
        b.origin = b[election.access].origin;
        b.decide_branch(election.block, true);
        let before = give_own_operand(b, election, share);
        if let Some(first) = election.broadcast {
            give_own_result(b, election.access, first, before, &users[first]);
        }
    }
    !found.is_empty()
}

fn is_active_lanes(f: &Function, block: Block, mask: Value) -> bool {
    f.as_unary(Op::Ballot, mask).is_some_and(|lanes| f.is_constant(lanes, 1)) && f[block].body.contains(&mask)
}

fn election<'a>(f: &Function, block: Block, users: impl Fn(Value) -> &'a Vec<Value>) -> Option<Election> {
    let Terminator::Branch(is_first, [elected, others]) = f[block].terminator else { return None };
    let rank = f.with_exactly(Op::Eq, is_first, 0)?;
    f.as_unary(Op::LanesBelow, rank)
        .filter(|&mask| is_active_lanes(f, block, mask) && f[elected].predecessors.len() == 1)?;
    let effects: Vec<Value> = f[elected]
        .body
        .iter()
        .copied()
        .filter(|&value| f[value].op.has_effect() || f[value].op.is_convergent())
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
                match users(phi).as_slice() {
                    _ if new == old || matches!(f[old].op, Op::Undef | Op::Stale) && new != access => {}
                    // A compiler may load again after the atomic only in the lane that did it, since the others would race with it.
                    _ if f.signature.is_compiled
                        && f[elected].body.iter().any(|&load| load != access && f.depends_on(&[new], &[load]))
                        && !f.depends_on(&[new], &[access]) => {}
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
    Some(Election { block, is_first, rank, access, broadcast })
}

/// Each lane's part in the combined operand.
enum Share {
    /// The atomic changes nothing.
    Nothing,
    /// The operand of a reduction.
    Reduced(AtomicOp, Value),
    /// A uniform value that was multiplied by the number of lanes.
    Counted(Linear),
    /// A uniform value for which once is as good as many times.
    Idempotent(AtomicOp, Value),
}

fn share(f: &Function, election: &Election, is_uniform: impl Fn(Value) -> bool) -> Option<Share> {
    let op = match f[election.access].op {
        Op::Load(Access::Volatile) => return Some(Share::Nothing),
        Op::Atomic(AtomicOp::Sub) => AtomicOp::Add,
        Op::Atomic(op) => op.arithmetic().map(|_| op)?,
        _ => return None,
    };
    let total = f[election.access].args[1];
    if let Some([own, takes_part]) = f.as_op(Op::Reduce(op), total) {
        return (f.is_constant(takes_part, 1) && f[election.block].body.contains(&total))
            .then_some(Share::Reduced(op, own));
    }
    if !matches!(op, AtomicOp::Add | AtomicOp::Xor) {
        return is_uniform(total).then_some(Share::Idempotent(op, total));
    }
    let mut each = Linear::zero(f[total].ty);
    let is_count = |value: Value| {
        let count = if op == AtomicOp::Xor { f.with_exactly(Op::And, value, 1) } else { Some(value) };
        let count = count.map(|count| Linear::zero(Type::I32).peel(f, count));
        count
            .and_then(|count| f.as_unary(Op::PopCount, count))
            .is_some_and(|mask| is_active_lanes(f, election.block, mask))
    };
    let sum = Linear::of(f, total, each.ty);
    for &(term, scale) in &sum.terms {
        match term {
            Term::Value(count) if is_count(count) => each.constant = scale,
            Term::Product(count, other) | Term::Product(other, count) if is_count(count) && is_uniform(other) => {
                each.add_value(f, other, scale);
            }
            _ => return None,
        }
    }
    (sum.constant == 0).then_some(Share::Counted(each))
}

/// Returns what the lanes before this one contribute, as the combined code computes it.
fn give_own_operand(b: &mut Builder, election: &Election, share: &Share) -> Option<Value> {
    let ty = b[election.access].ty;
    let (own, before) = match *share {
        Share::Nothing => return None,
        Share::Reduced(op, own) => {
            let mut scans = b[election.block].body.iter().copied();
            (
                own,
                scans.find(|&scan| {
                    b.as_op(Op::Scan(op), scan)
                        .is_some_and(|[operand, lanes]| operand == own && b.is_constant(lanes, 1))
                }),
            )
        }
        Share::Counted(ref each) => {
            let is_xor = b[election.access].op == Op::Atomic(AtomicOp::Xor);
            let (own, rank) = (each.build(b), b.resize(ty, election.rank, false));
            let times = if is_xor { b.apply_constant(Op::And, rank, 1) } else { rank };
            (own, Some(b.apply(Op::Mul, &[own, times])))
        }
        Share::Idempotent(op, own) => {
            let identity = b.constant(ty, op.identity(ty));
            (own, Some(b.select(election.is_first, identity, own)))
        }
    };
    b[election.access].args[1] = own;
    before
}

/// A lane's old value is the first lane's, combined with the operands before it. Any other use stays cross-lane work.
fn give_own_result(b: &mut Builder, access: Value, first: Value, before: Option<Value>, users: &[Value]) {
    match (b[access].op, before) {
        (Op::Load(_), _) => b.replace(first, access),
        (Op::Atomic(op @ (AtomicOp::Add | AtomicOp::Sub)), Some(before)) => {
            // Solving for the first lane's value lets the sums cancel, in whatever order they were formed.
            let solved = b.apply(if op == AtomicOp::Add { Op::Sub } else { Op::Add }, &[access, before]);
            b.replace(first, solved);
        }
        (Op::Atomic(op), Some(before)) => {
            let is_own = |&&user: &&Value| op.arithmetic().and_then(|op| b.partner(op, user, first)) == Some(before);
            users.iter().filter(is_own).collect::<Vec<_>>().into_iter().for_each(|&user| b.replace(user, access));
        }
        _ => {}
    }
}
