//! Finds the loops in which scalar code visits each lane of a mask in turn to combine their values. Wave form.

use crate::{AtomicOp, Block, Builder, Function, Op, Terminator, Type, Value};

struct LaneLoop {
    op: AtomicOp,
    /// Each lane's operand, and whether it takes part.
    operands: [Value; 2],
    total: Value,
    /// The register into which each lane's running total is written, as the loop leaves it.
    scan: Option<Value>,
    /// The phis and reads that change from turn to turn.
    varying: Vec<Value>,
}

pub(super) fn fold(b: &mut Builder) -> bool {
    let mut changed = false;
    for block in b.blocks() {
        let Some(found) = recognise(b, block) else { continue };
        let ty = b[found.total].ty;
        b.origin = b[found.total].origin;
        b.decide_branch(block, false);
        // Anything else that the loop leaves behind is the state of its last turn.
        let note = b.signature.note("lane_loop", "uses what a loop over the lanes leaves behind");
        for &value in &found.varying {
            let ty = b[value].ty;
            let unknown = b.build(Op::Opaque(note), ty, &[]);
            b.replace(value, unknown);
        }
        for (old, op) in [(Some(found.total), Op::Reduce(found.op)), (found.scan, Op::Scan(found.op))] {
            let new = b.append(block, op, ty, &found.operands);
            old.inspect(|&old| b.replace(old, new));
        }
        changed = true;
    }
    changed
}

fn recognise(f: &Function, block: Block) -> Option<LaneLoop> {
    let Terminator::Branch(more, [again, _]) = f[block].terminator else { return None };
    let (latch, _) =
        Some(f.skip_empty(block, again)).filter(|edge| edge.1 == block && f[block].predecessors.len() == 2)?;
    let entry = *f[block].predecessors.iter().find(|&&from| from != latch)?;
    let along = |phi: Value, from: Block| f[block].phis.contains(&phi).then(|| f.incoming(phi, block, from));
    let whole = |mask: Value, from: Block| {
        let Some([low, high]) = f.as_op(Op::Pack, mask) else { return along(mask, from) };
        f.as_unary(Op::Trunc, along(low, from)?)
            .filter(|&whole| along(high, from).and_then(|high| f.as_unary(Op::High, high)) == Some(whole))
    };

    let work: Vec<Value> = f[block].body.iter().copied().filter(|&value| f[value].op != Op::Active).collect();
    let &[read, test] = work.as_slice() else { return None };
    let ([operand, lane], [rest, _]) =
        (f.as_op(Op::ReadLane, read)?, f.as_op(Op::AnyBits, test).filter(|_| test == more)?);
    let [_, _, lowest] = f.as_op(Op::Select, lane)?;
    let mask = f.as_unary(Op::Ctz, f.as_unary(Op::Trunc, lowest).unwrap_or(lowest))?;
    let [one, position] = f.as_op(Op::Shl, f.as_unary(Op::Not, f.partner(Op::And, rest, mask)?)?)?;

    if !f.is_constant(one, 1) || position != lane || whole(mask, latch) != Some(rest) {
        return None;
    }
    let takes_part = f.as_unary(Op::Ballot, whole(mask, entry)?)?;

    let (op, running, total) = f[block].phis.iter().find_map(|&phi| {
        let total = along(phi, latch)?;
        let op = AtomicOp::from_arithmetic(f[total].op).filter(|_| f[total].op.is_commutative())?;
        let starts_neutral = f.is_constant(along(phi, entry)?, op.identity(Type::I32));
        (starts_neutral && f.partner(f[total].op, total, phi) == Some(read)).then_some((op, phi, total))
    })?;
    let scan = f[block]
        .phis
        .iter()
        .find_map(|&phi| along(phi, latch).filter(|&next| f.as_op(Op::WriteLane, next) == Some([phi, running, lane])));
    // A compiler may compute the operand again in each turn. Writing the same value twice changes nothing.
    let carried = [&f[block].phis[..], &work].concat();
    let is_rewritten = |phi: Value| {
        let write = along(phi, latch).and_then(|next| f.as_op(Op::Select, next));
        write.is_some_and(|[active, new, old]| old == phi && !f.depends_on(&[active, new], &carried))
    };
    let varying: Vec<Value> = carried.iter().copied().filter(|&value| !is_rewritten(value)).collect();
    (!f.depends_on(&[operand], &varying)).then_some(LaneLoop {
        op,
        operands: [operand, takes_part],
        total,
        scan,
        varying,
    })
}
