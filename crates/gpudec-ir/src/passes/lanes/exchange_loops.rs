//! Restores the atomic operations that a compiler expanded into loops.
//!
//! ```text
//! retry: %old = phi %guess %found                                  =>   %found = atomic sub %p %x
//!        %found = atomic compareexchange %p %old (sub %old %x)
//!        branch (eq %found %old) end retry
//! ```

use crate::passes::pass::Pass;
use crate::{AtomicOp, Block, Builder, Function, Op, Terminator, Value};

pub const PASS: Pass = Pass::new("exchange-loops", fold);

/// A compare-exchange loop that applies one operation is that operation's atomic.
fn fold(b: &mut Builder) -> bool {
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
