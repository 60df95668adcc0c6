//! Finds the loops in which scalar code visits each lane of a mask in turn to combine their values.
//!
//! ```text
//! visit: %left = phi (ballot %c) %rest                    =>   %total = reduce add %x %c
//!        %sum = phi 0 %total
//!        %total = add %sum (readlane %x (ctz %left))
//!        %rest = and %left (not (shl 1 (ctz %left)))
//!        branch (eq %rest 0) end visit
//! ```

use crate::analysis::Uniformity;
use crate::passes::pass::Pass;
use crate::{AtomicOp, Block, Builder, Function, Op, Terminator, Type, Value};

pub const PASS: Pass = Pass::new("lane-loops", fold);

struct LaneLoop {
    op: AtomicOp,
    /// Each lane's operand, and whether it takes part.
    operands: [Value; 2],
    total: Value,
    /// The registers into which each lane's running total is written, as the loop leaves them, and the half of it that
    /// each takes.
    scans: Vec<(Value, Option<Op>)>,
    /// The phis and reads that change from turn to turn.
    varying: Vec<Value>,
}

fn fold(b: &mut Builder) -> bool {
    // In lockstep, what such a loop leaves in the registers of idle lanes cannot be shown to be junk.
    if b.signature.keeps_lockstep || b.blocks().all(|block| recognise(b, block, |_| true).is_none()) {
        return false;
    }
    let layout = b.layout();
    let uniformity = Uniformity::new(b, &layout);
    let loops =
        b.blocks().filter_map(|block| Some((block, recognise(b, block, |value| uniformity.is_uniform(value, block))?)));
    let loops: Vec<(Block, LaneLoop)> = loops.collect();
    let changed = !loops.is_empty();
    for (block, found) in loops {
        let ty = b[found.total].ty;
        b.origin = b[found.total].origin;
        b.decide_branch(block, true);
        // Anything else that the loop leaves behind is the state of its last turn.
        let note = b.signature.note("lane_loop", "uses what a loop over the lanes leaves behind");
        for &value in &found.varying {
            let ty = b[value].ty;
            let unknown = b.build(Op::Opaque(note), ty, &[]);
            b.replace(value, unknown);
        }
        let [total, scan] =
            [Op::Reduce(found.op), Op::Scan(found.op)].map(|op| b.append(block, op, ty, &found.operands));
        b.replace(found.total, total);
        for (register, half) in found.scans {
            let part = half.map_or(scan, |half| b.build(half, Type::I32, &[scan]));
            b.replace(register, part);
        }
    }
    changed
}

/// The whole value and the half of it that a word is, or the word alone.
fn as_half(f: &Function, word: Value) -> (Value, Option<Op>) {
    let half = [Op::Trunc, Op::High].into_iter().find_map(|half| Some((f.as_unary(half, word)?, Some(half))));
    half.unwrap_or((word, None))
}

fn recognise(f: &Function, block: Block, is_scalar: impl Fn(Value) -> bool) -> Option<LaneLoop> {
    let Terminator::Branch(is_done, [_, again]) = f[block].terminator else { return None };
    let (latch, _) =
        Some(f.skip_empty(block, again)).filter(|edge| edge.1 == block && f[block].predecessors.len() == 2)?;
    let entry = *f[block].predecessors.iter().find(|&&from| from != latch)?;
    let along = |phi: Value, from: Block| f[block].phis.contains(&phi).then(|| f.incoming(phi, block, from));

    let rest = f.with_exactly(Op::Eq, is_done, 0)?;
    let (mask, one, lane) = f.either_order(Op::And, rest).find_map(|[mask, others]| {
        let [one, lane] = f.as_op(Op::Shl, f.as_unary(Op::Not, others)?)?;
        Some((mask, one, lane))
    })?;
    let [_, _, lowest] = f.as_op(Op::Select, lane)?;
    if f.as_unary(Op::Ctz, as_half(f, lowest).0) != Some(mask)
        || !f.is_constant(one, 1)
        || along(mask, latch) != Some(rest)
    {
        return None;
    }
    let takes_part = f.as_unary(Op::Ballot, along(mask, entry)?)?;

    // An operand that all lanes share may be in a scalar register, which needs no read.
    let read = match *f[block].body {
        [] => None,
        [read] if f.as_op(Op::ReadLane, read).is_some_and(|[_, own]| own == lane) => Some(read),
        _ => return None,
    };
    let (op, running, total, term) = f[block].phis.iter().find_map(|&phi| {
        let total = along(phi, latch)?;
        let op = AtomicOp::from_arithmetic(f[total].op)?;
        if !f[total].op.is_commutative() || !f[total].ty.is_int() {
            return None;
        }
        let starts_neutral = f.is_constant(along(phi, entry)?, op.identity(f[phi].ty));
        let term = f.partner(f[total].op, total, phi)?;
        (starts_neutral && read.is_none_or(|read| read == term)).then_some((op, phi, total, term))
    })?;
    let operand = read.map_or(term, |read| f[read].args[0]);
    let mut scans = Vec::new();
    for &phi in &f[block].phis {
        let next = along(phi, latch)?;
        let words = f
            .as_op::<2>(Op::Pack, next)
            .map_or(vec![(next, None)], |[low, high]| vec![(low, Some(Op::Trunc)), (high, Some(Op::High))]);
        for (word, part) in words {
            let written =
                f.as_op(Op::WriteLane, word).filter(|&[old, _, at]| at == lane && as_half(f, old) == (phi, part));
            scans.extend(
                written
                    .map(|[_, scalar, _]| as_half(f, scalar))
                    .filter(|half| half.0 == running)
                    .map(|half| (word, half.1)),
            );
        }
    }
    let varying = [&f[block].phis[..], read.as_slice()].concat();
    (!f.depends_on(&[operand], &varying) && (read.is_some() || is_scalar(operand))).then_some(LaneLoop {
        op,
        operands: [operand, takes_part],
        total,
        scans,
        varying,
    })
}
