//! Finds code that a branch on "any lane is active" passes over, though it would switch idle lanes on.
//!
//! What such a lane does then depends on the other lanes. Compilers only switch on there what they switched off there.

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

/// Whether a lane that is idle at `fork` may be switched on along the way from `busy` to `idle`.
pub(super) fn may_wake(f: &Function, layout: &Layout, fork: Block, [busy, idle]: [Block; 2]) -> bool {
    let skipped = skipped_blocks(f, layout, fork, [busy, idle]);
    let masks = skipped.iter().filter(|&&block| matches!(f[block].terminator, Terminator::Mask(..)));
    let conditions: Vec<Value> = masks.filter_map(|&block| f[block].terminator.condition()).collect();
    // What a loop's header holds may be from a round in which the lane was active.
    let is_inside = |value: Value| {
        let block = layout.schedule.earliest(value);
        let is_carried = f[value].op == Op::Phi && layout.loops.is_header(block) && layout.loops.contains(block, fork);
        skipped.contains(&block) && !is_carried
    };

    let (mut work, mut parts) = (conditions.clone(), FxHashSet::default());
    while let Some(value) = work.pop() {
        if f[value].ty == Type::BOOL && parts.insert(value) && is_inside(value) {
            work.extend(&f[value].args);
        }
    }
    let mut parts = Vec::from_iter(parts);
    parts.sort_unstable();

    let mut known: FxHashMap<Value, Possible> = FxHashMap::default();
    let mut is_changed = true;
    while std::mem::take(&mut is_changed) {
        for &value in &parts {
            let arg = |index: usize| known.get(&f[value].args[index]).copied().unwrap_or_default();
            let found = match f[value].op {
                Op::Const(truth) => Possible::only(truth == 1),
                Op::Undef => Possible::only(false),
                Op::Active if is_inside(value) || layout.schedule.block(value) == fork => Possible::only(false),
                _ if !is_inside(value) => Possible::EITHER,
                Op::Not => arg(0).not(),
                Op::And => arg(0).and(arg(1)),
                Op::Or => arg(0).not().and(arg(1).not()).not(),
                Op::Xor => arg(0).select(arg(1).not(), arg(1)),
                Op::Select => arg(0).select(arg(1), arg(2)),
                Op::Phi => (0..f[value].args.len()).map(arg).fold(Possible::default(), Possible::join),
                _ => Possible::EITHER,
            };
            is_changed |= known.insert(value, found) != Some(found);
        }
    }
    conditions.iter().any(|condition| known[condition].yes)
}

fn skipped_blocks(f: &Function, layout: &Layout, fork: Block, [busy, idle]: [Block; 2]) -> FxHashSet<Block> {
    if let Some(header) = layout.loops.left_between(fork, idle).last() {
        return layout.loops.body(header).iter().copied().collect();
    }
    let (mut work, mut skipped) = (f[f.skip_empty(fork, idle).1].predecessors.to_vec(), FxHashSet::default());
    while let Some(block) = work.pop() {
        if f[busy].predecessors.len() == 1 && layout.dominators.dominates(busy, block) && skipped.insert(block) {
            work.extend(&f[block].predecessors);
        }
    }
    skipped
}
