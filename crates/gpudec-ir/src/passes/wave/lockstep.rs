//! The way to item form for code that cannot be read for one lane alone. Every lane follows the wavefront through all its
//! branches, and keeps whether it is active in a variable. That is always right, but does not read like source.
//!
//! ```text
//!     mask %c b1                       jump b1
//! b1: store plain %p %x       =>   b1: branch %c b2 b3
//!     branch (anyactive) ..        b2: store plain %p %x
//!                                  b3: branch (any %c) ..
//! ```

use super::idle_bits::{Bit, IdleLogic};
use crate::analysis::Uniformity;
use crate::passes::pass::{Context, Pass};
use crate::{Block, Builder, Function, Loss, Op, SsaBuilder, Terminator, Type, Value};

pub const PASS: Pass = Pass::new("lockstep", predicate);
pub const OUT_OF_STEP: Pass = Pass::in_context("out-of-step", mark_out_of_step);
pub const LANE_READS: Pass = Pass::new("lane-reads", hoist_lane_reads);
pub const BARRIERS: Pass = Pass::new("lockstep-barriers", drop_barriers);

/// Makes a gap of the work across lanes that is left at these addresses.
fn mark_out_of_step(b: &mut Builder, context: &mut Context) -> bool {
    let mut addresses = std::mem::take(&mut context.out_of_step);
    addresses.sort_unstable();
    let is_lost = |value: &Value| b[*value].op.is_convergent() && addresses.binary_search(&b[*value].origin).is_ok();
    let lost: Vec<Value> = b.pinned().map(|(_, value)| value).filter(is_lost).collect();
    for &value in &lost {
        let name = b[value].op.name();
        let note = b.signature.loss(name, Loss::InTurns);
        b[value].op = Op::Gap { note, unmasked: false };
    }
    !lost.is_empty()
}

/// Whether a kernel in item form has lost something that its lanes got from each other.
pub fn is_needed(f: &mut Function) -> bool {
    if f.signature.wave_size.is_none() || f.signature.frame.is_some() {
        return false;
    }
    let live = f.live();
    let (mut is_lost, mut is_off, mut reads_lanes) = (false, false, false);
    for &value in &live.values {
        match f[value].op {
            Op::Stale | Op::AnyLane => is_lost = true,
            Op::Opaque(note) | Op::Gap { note, .. } => match f.signature.notes[note].loss {
                Some(Loss::InTurns | Loss::AsksForOthers) => is_lost = true,
                Some(Loss::IsOff) => is_off = true,
                _ => {}
            },
            Op::Call(_) | Op::ReadLane => reads_lanes = true,
            _ => {}
        }
    }
    // Such code may switch on lanes that no work-item has, which source code cannot.
    if is_off && reads_lanes {
        return has_full_wavefronts(f);
    }
    // Compilers leave undefined what a lane that is elsewhere holds. To a person it is what the lane put there last.
    is_lost || is_off || reads_lanes && !f.signature.is_compiled && !reads_of_absent_lanes(f).is_empty()
}

/// Whether a kernel's branches have turned out not to keep its accesses in the order that the wavefront does.
pub fn is_needed_for_order(f: &mut Function) -> bool {
    f.signature.frame.is_none() && f.signature.notes.values().any(|note| note.loss == Some(Loss::AcrossSides))
}

/// The reads of a lane that may have gone another way.
fn reads_of_absent_lanes(f: &mut Function) -> Vec<(Block, Value)> {
    let mut reads: Vec<(Block, Value)> = f.pinned().filter(|&(_, value)| f[value].op == Op::ReadLane).collect();
    if !reads.is_empty() {
        let layout = f.layout();
        let uniformity = Uniformity::new(f, &layout);
        reads.retain(|&(block, _)| !uniformity.is_converged(block));
    }
    reads
}

/// A read of a lane that may have gone another way moves to where all lanes were last together, if its operands are
/// there. Otherwise the next compiler could compute them for the present lanes only.
fn hoist_lane_reads(b: &mut Builder) -> bool {
    let reads = reads_of_absent_lanes(b);
    if reads.is_empty() {
        return false;
    }
    let layout = b.layout();
    let (dominators, uniformity) = (&layout.dominators, Uniformity::new(b, &layout));
    let moves = reads.into_iter().filter_map(|(block, read)| {
        let host = dominators.ancestors(block).find(|&upper| uniformity.is_converged(upper))?;
        let is_at_hand = b[read].args.iter().all(|&arg| dominators.dominates(layout.schedule.earliest(arg), host));
        (is_at_hand && uniformity.is_uniform(b[read].args[1], host)).then_some((block, read, host))
    });
    let moves: Vec<_> = moves.collect();
    for &(block, read, host) in &moves {
        b[block].body.retain(|&value| value != read);
        b[host].body.push(read);
    }
    !moves.is_empty()
}

/// Takes wave form to item form.
fn predicate(b: &mut Builder) -> bool {
    for mark in b.live_with(|op| op == Op::Stale) {
        let unmarked = b[mark].args[0];
        b.replace(mark, unmarked);
    }
    mark_votes_of_missing_lanes(b);
    b.signature.keeps_lockstep = true;
    let (mut ssa, everyone) = (SsaBuilder::default(), b.boolean(true));
    ssa.write(Function::ENTRY, (), everyone);
    let mut blocks = Vec::new();
    for block in b.blocks() {
        blocks.push((block, ssa.read(b, block, (), Type::BOOL)));
        if let Terminator::Mask(condition, next) = b[block].terminator {
            ssa.write(block, (), condition);
            b[block].terminator = Terminator::Jump(next);
        }
    }
    ssa.finish(b);
    for (mut block, active) in blocks {
        let body = std::mem::take(&mut b[block].body);
        // Or work under two masks could become the sides of a branch, which have no order.
        if body.iter().any(|&value| b[value].op.accesses_memory()) {
            b.append(block, Op::WaveBarrier, Type::VOID, &[]);
        }
        for value in body {
            b.origin = b[value].origin;
            block = place(b, block, value, active);
        }
    }
    true
}

/// A mask has bits for lanes with no work-item too, which take part in no vote.
fn mark_votes_of_missing_lanes(b: &mut Builder) {
    let votes = b.live_with(|op| op == Op::AnyLane);
    if votes.is_empty() || has_full_wavefronts(b) {
        return;
    }
    let layout = b.layout();
    let mut logic = IdleLogic::new(b, &layout, votes.iter().map(|&vote| b[vote].args[0]).collect(), |_| true);
    while logic.update(|logic, value| match b[value].op {
        Op::Active => Bit::Known(false),
        Op::Phi => b[value].args.iter().map(|&arg| logic.bit(arg)).fold(Bit::Unreached, Bit::join),
        _ => Bit::of(&b[value], |arg| logic.bit(arg)),
    }) {}
    for vote in votes {
        if logic.bit(b[vote].args[0]).may_be_set() {
            let note = b.signature.note("any_lane", "a mask is tested that may have lanes with no work-item");
            b[vote].op = Op::Gap { note, unmasked: true };
        }
    }
}

fn has_full_wavefronts(f: &Function) -> bool {
    let signature = &f.signature;
    signature.group_size.is_some()
        && signature.wave_size.is_some_and(|lanes| signature.group_items().is_multiple_of(lanes))
}

/// Takes out the barriers that have kept the branches apart, so that only those that the accesses need are put back.
fn drop_barriers(b: &mut Builder) -> bool {
    let barriers = if b.signature.keeps_lockstep { b.live_with(|op| op == Op::WaveBarrier) } else { Vec::new() };
    barriers.iter().for_each(|&barrier| b.remove(barrier));
    !barriers.is_empty()
}

/// Appends what an operation is for a lane that may be switched off, and returns the block that goes on.
fn place(b: &mut Builder, block: Block, value: Value, active: Value) -> Block {
    let node = b[value].clone();
    let lanes = b.signature.wave_size.unwrap_or(64);
    let (mut rest, vote) =
        (block, |b: &mut Builder, condition: Value| b.append(block, Op::Any, Type::BOOL, &[condition]));
    let result = match node.op {
        Op::Active => active,
        Op::AnyActive => vote(b, active),
        Op::AnyLane => vote(b, node.args[0]),
        Op::Any => {
            let both = b.apply(Op::And, &[node.args[0], active]);
            vote(b, both)
        }
        // With no lane active it is the first of all.
        Op::ReadFirst => {
            let mask = b.append(block, Op::Ballot, Type::int(lanes), &[active]);
            let first = b.apply(Op::Ctz, &[mask]);
            let first = b.low(first);
            let first = b.apply_constant(Op::And, first, u64::from(lanes) - 1);
            b.append(block, Op::ReadLane, node.ty, &[node.args[0], first])
        }
        op if op.is_masked() => {
            let end = b[block].body.len();
            let guarded = b.add_block();
            rest = b.split_block(block, end);
            b.terminate(block, Terminator::Branch(active, [guarded, rest]));
            b.terminate(guarded, Terminator::Jump(rest));
            let done = b.append(guarded, op, node.ty, &node.args);
            if node.ty == Type::VOID {
                b.remove(value);
                return rest;
            }
            let (phi, junk) = (b.add_phi(rest, node.ty, node.origin), b.undef(node.ty));
            b[phi].args = [junk, done].into_iter().collect();
            phi
        }
        _ => {
            b[block].body.push(value);
            value
        }
    };
    b.replace(value, result);
    rest
}
