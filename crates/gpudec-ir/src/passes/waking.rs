//! Finds code that a branch on "any lane is active" passes over, though it would switch idle lanes on.
//!
//! What such a lane does then depends on the other lanes.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Layout;
use crate::{Block, Function, Op, Terminator, Type, Value};

/// The truth values that a condition may have for an idle lane.
#[derive(Clone, Copy, Default, PartialEq)]
struct Possible {
    yes: bool,
    no: bool,
}

impl Possible {
    const EITHER: Possible = Possible { yes: true, no: true };

    fn only(truth: bool) -> Possible {
        Possible { yes: truth, no: !truth }
    }

    fn join(self, other: Possible) -> Possible {
        Possible { yes: self.yes || other.yes, no: self.no || other.no }
    }

    fn not(self) -> Possible {
        Possible { yes: self.no, no: self.yes }
    }

    fn and(self, other: Possible) -> Possible {
        Possible { yes: self.yes && other.yes, no: self.no || other.no }
    }

    fn select(self, then: Possible, otherwise: Possible) -> Possible {
        let taken = [(self.yes, then), (self.no, otherwise)].into_iter().filter(|side| side.0);
        taken.fold(Possible::default(), |all, side| all.join(side.1))
    }
}

/// The blocks of a loop in which a lane may be on, though it was idle at the end of the round before.
pub(super) fn woken_in_loop(f: &Function, layout: &Layout, header: Block) -> Vec<Block> {
    woken(f, layout, layout.loops.body(header).iter().copied().collect(), Some(header), f.signature.is_compiled)
}

/// The blocks between `fork` and `join` in which a lane may be on, though it came to `busy` idle.
pub(super) fn woken_before(f: &Function, layout: &Layout, [fork, busy, join]: [Block; 3]) -> Vec<Block> {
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

/// The blocks of a region in which a lane may be on, though it was idle at `fork`.
pub(super) fn woken_after(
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
pub(super) fn end_of_short_cut(f: &Function, mut fork: Block, mut idle: Block) -> (Block, Block) {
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
    let (mut work, mut parts): (Vec<Value>, FxHashSet<Value>) =
        (masks.filter_map(|&block| f[block].terminator.condition()).collect(), FxHashSet::default());
    while let Some(value) = work.pop() {
        if f[value].ty == Type::BOOL && parts.insert(value) && (f[value].op != Op::Phi || is_inside(value)) {
            work.extend(&f[value].args);
        }
    }
    let mut parts = Vec::from_iter(parts);
    parts.sort_unstable_by_key(|&value| (layout.loops.position(layout.schedule.earliest(value)), value));

    let older = if is_nested { Possible::only(false) } else { Possible::EITHER };
    // A source has a barrier only where all work-items go, so no lane that takes a short cut misses one.
    let only_waits = |block: Block| {
        let mut work = f[block].body.iter().map(|&value| f[value].op).filter(|&op| op != Op::Active);
        f.signature.has_compiled_branches && matches!((work.next(), work.next()), (Some(Op::Barrier(_)), None))
    };
    let (mut known, mut on) = (FxHashMap::<Value, Possible>::default(), FxHashSet::default());
    let mut is_changed = true;
    while std::mem::take(&mut is_changed) {
        for &value in &parts {
            let (node, home) = (&f[value], layout.schedule.block(value));
            let arg = |index: usize| known.get(&node.args[index]).copied().unwrap_or_default();
            let incoming = |index: usize| match (region.contains(&f[home].predecessors[index]), Some(home) == header) {
                (false, true) => Possible::default(),
                // Any other mask may be from a round in which the lane was active.
                (true, true) if !matches!(f[node.args[index]].op, Op::Active | Op::Phi) => older,
                _ => arg(index),
            };
            let found = match node.op {
                Op::Const(truth) => Possible::only(truth == 1),
                Op::Undef => Possible::only(false),
                Op::Not => arg(0).not(),
                Op::And => arg(0).and(arg(1)),
                Op::Or => arg(0).not().and(arg(1).not()).not(),
                Op::Xor => arg(0).select(arg(1).not(), arg(1)),
                Op::Select => arg(0).select(arg(1), arg(2)),
                Op::Active if is_inside(value) => Possible { yes: on.contains(&home), no: true },
                Op::Phi if is_inside(value) => {
                    (0..node.args.len()).map(incoming).fold(Possible::default(), Possible::join)
                }
                Op::Active | Op::Phi => older,
                _ => Possible::EITHER,
            };
            is_changed |= known.insert(value, found) != Some(found);
        }
        for &block in &blocks {
            let leaves_on = |from: &Block| match f[*from].terminator {
                Terminator::Mask(condition, _) => region.contains(from) && known[&condition].yes && !only_waits(block),
                _ => on.contains(from),
            };
            is_changed |= f[block].predecessors.iter().any(leaves_on) && on.insert(block);
        }
    }
    blocks.retain(|block| on.contains(block));
    blocks
}
