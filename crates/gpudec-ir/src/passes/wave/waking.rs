//! Finds code that a branch on "any lane is active" passes over, though it would switch idle lanes on.
//!
//! What such a lane does then depends on the other lanes.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashSet;

use super::idle_bits::{Bit, IdleLogic};
use crate::analysis::Layout;
use crate::{Block, Function, Op, Terminator, Value};

/// The blocks that dominate a mask which may have a lane that no older mask has. In compiled code, nothing wakes
/// anywhere else.
pub fn may_wake(f: &Function, layout: &Layout) -> EntitySet<Block> {
    let mut found = EntitySet::new();
    if !f.signature.is_compiled {
        found.extend(f.blocks());
        return found;
    }
    let masks = || {
        f.blocks()
            .filter(|&block| is_mask(f, block))
            .filter_map(|block| Some((block, f[block].terminator.condition()?)))
    };
    let mut logic = IdleLogic::new(f, layout, masks().map(|mask| mask.1).collect(), |_| true);
    while logic.update(|logic, value| match f[value].op {
        Op::Active => Bit::Known(false),
        Op::Phi => f[value].args.iter().map(|&arg| logic.bit(arg)).fold(Bit::Known(false), Bit::join),
        _ => Bit::of(&f[value], |arg| logic.bit(arg)),
    }) {}
    for (block, _) in masks().filter(|mask| logic.bit(mask.1).may_be_set()) {
        layout.dominators.ancestors(block).all(|upper| found.insert(upper));
    }
    found
}

/// The blocks of a loop in which a lane may be on, though it was idle at the end of the round before.
pub fn woken_in_loop(f: &Function, layout: &Layout, header: Block) -> Vec<Block> {
    woken(f, layout, layout.loops.body(header).iter().copied().collect(), Some(header), f.signature.is_compiled)
}

/// The blocks between `fork` and `join` in which a lane may be on, though it came to `busy` idle.
pub fn woken_before(f: &Function, layout: &Layout, [fork, busy, join]: [Block; 3]) -> Vec<Block> {
    if f[join].predecessors.len() > 2 && sleeps_until_next_exit(f, layout, [fork, join]) {
        return Vec::new();
    }
    let (mut work, mut region) = (f[join].predecessors.to_vec(), FxHashSet::default());
    while let Some(block) = work.pop() {
        if f[busy].predecessors.len() == 1 && layout.dominators.dominates(busy, block) && region.insert(block) {
            work.extend(&f[block].predecessors);
        }
    }
    if !region.iter().any(|&block| is_mask(f, block)) {
        return Vec::new();
    }
    woken_after(f, layout, fork, region, f.signature.is_compiled)
}

/// Whether a lane that is idle at `fork` stays so up to the next short cuts to its `join`. The rest is then their
/// matter, so that a row of early exits costs no more than its length.
pub fn sleeps_until_next_exit(f: &Function, layout: &Layout, [fork, join]: [Block; 2]) -> bool {
    let busy = f[fork].terminator.successors()[0];
    let (mut work, mut region) = (vec![busy], FxHashSet::default());
    while let Some(block) = work.pop() {
        if layout.dominators.dominates(busy, block)
            && region.insert(block)
            && join_of_short_cut(f, layout, block) != Some(join)
        {
            work.extend(f[block].terminator.successors());
        }
    }
    woken_after(f, layout, fork, region, false).is_empty()
}

/// Where the short cut of a block's branch on "any lane is active" ends, if it has one that stays in its loop.
pub fn join_of_short_cut(f: &Function, layout: &Layout, fork: Block) -> Option<Block> {
    let Terminator::Branch(test, [_, idle]) = f[fork].terminator else { return None };
    let stays = layout.loops.left_between(fork, idle).next().is_none();
    (f[test].op == Op::AnyActive && stays).then(|| end_of_short_cut(f, fork, idle).1)
}

/// The blocks of a region in which a lane may be on, though it was idle at `fork`.
pub fn woken_after(
    f: &Function,
    layout: &Layout,
    fork: Block,
    mut region: FxHashSet<Block>,
    is_nested: bool,
) -> Vec<Block> {
    // The lane has been idle since the last change of the mask.
    let mut work = vec![fork];
    while let Some(block) = work.pop() {
        if region.insert(block) {
            let is_unchanged = |&&from: &&Block| !is_mask(f, from) && !layout.dominators.goes_back(from, block);
            work.extend(f[block].predecessors.iter().filter(is_unchanged));
        }
    }
    woken(f, layout, region, None, is_nested)
}

/// The edge by which a short cut from `fork` to `idle` comes to a join, or to any effect.
pub fn end_of_short_cut(f: &Function, mut fork: Block, mut idle: Block) -> (Block, Block) {
    while let Terminator::Jump(next) = f[idle].terminator
        && f[idle].predecessors.len() == 1
        && !f[idle].body.iter().any(|&value| f[value].op.has_effect())
    {
        (fork, idle) = (idle, next);
    }
    (fork, idle)
}

fn is_mask(f: &Function, block: Block) -> bool {
    matches!(f[block].terminator, Terminator::Mask(..))
}

/// Follows a lane that is idle on each way into `region`, and at the start of each round of the loop at `header`.
/// `is_nested` says that no mask from before the region has more lanes, as where a compiler brings one back inside it.
fn woken(
    f: &Function,
    layout: &Layout,
    region: FxHashSet<Block>,
    header: Option<Block>,
    is_nested: bool,
) -> Vec<Block> {
    let mut blocks = Vec::from_iter(region.iter().copied());
    blocks.sort_unstable_by_key(|&block| layout.loops.position(block));
    let is_inside = |value: Value| region.contains(&layout.schedule.block(value));
    let masks = blocks.iter().filter(|&&block| is_mask(f, block));
    let conditions = masks.filter_map(|&block| f[block].terminator.condition()).collect();
    let mut logic = IdleLogic::new(f, layout, conditions, |value| f[value].op != Op::Phi || is_inside(value));
    let older = if is_nested { Bit::Known(false) } else { Bit::Unknown };
    // A source has a barrier only where all work-items go, so no lane that takes a short cut misses one.
    let only_waits = |block: Block| {
        let mut work = f[block].body.iter().map(|&value| f[value].op).filter(|&op| op != Op::Active);
        f.signature.is_taken_for_compiled && matches!((work.next(), work.next()), (Some(Op::Barrier(_)), None))
    };
    let mut on = FxHashSet::default();
    let enter = |block: Block, logic: &IdleLogic, on: &mut FxHashSet<Block>| {
        let leaves_on = |from: &Block| match f[*from].terminator {
            Terminator::Mask(condition, _) => {
                region.contains(from) && logic.bit(condition).may_be_set() && !only_waits(block)
            }
            _ => on.contains(from),
        };
        f[block].predecessors.iter().any(leaves_on) && on.insert(block)
    };
    let mut is_changed = true;
    while std::mem::take(&mut is_changed) {
        // Blocks and bits depend on each other, so both go in one order.
        let mut pending = blocks.iter().copied().peekable();
        let has_new_bits = logic.update(|logic, value| {
            let (node, home) = (&f[value], layout.schedule.earliest(value));
            while let Some(block) = pending.next_if(|&next| layout.loops.position(next) <= layout.loops.position(home))
            {
                is_changed |= enter(block, logic, &mut on);
            }
            let incoming = |(from, &arg): (&Block, &Value)| match (region.contains(from), Some(home) == header) {
                (false, true) => Bit::Unreached,
                // Any other mask may be from a round in which the lane was active.
                (true, true) if !matches!(f[arg].op, Op::Active | Op::Phi) => older,
                _ => logic.bit(arg),
            };
            match node.op {
                Op::Active | Op::Phi if !is_inside(value) => older,
                Op::Active if !on.contains(&home) => Bit::Known(false),
                Op::Phi => f[home].predecessors.iter().zip(&node.args).map(incoming).fold(Bit::Unreached, Bit::join),
                _ => Bit::of(node, |arg| logic.bit(arg)),
            }
        });
        pending.for_each(|block| is_changed |= enter(block, &logic, &mut on));
        is_changed |= has_new_bits;
    }
    blocks.retain(|block| on.contains(block));
    blocks
}
