//! Finds a branch on "any lane is active" that is no short cut, since its two sides do different things for an idle lane.
//!
//! ```text
//!     branch (anyactive) b1 b2
//! b1: return                      A lane that is idle stores only if all others are too.
//! b2: mask true b3
//! b3: store plain %p %x
//! ```
//!
//! A loop's exits are such sides too. A lane that takes one alone would, among others, idle on to the one that they take.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::skips::{Fork, Scalars};
use super::waking;
use crate::analysis::Layout;
use crate::{Block, Function, Op, Terminator, Type, Value};

const BUSY: u8 = 1;
const IDLE: u8 = 2;

/// What lies between a branch and the block where its sides meet.
struct Sides {
    /// Each with the sides that lead to it.
    blocks: FxHashMap<Block, u8>,
    meeting: Option<Block>,
    /// Some way leads on to another round of a loop around the branch, and not all do.
    goes_round: bool,
    /// Some way leads to the end of the function before the sides meet.
    ends: bool,
}

/// From one block to another.
type Edge = (Block, Block);

impl Sides {
    fn of_fork(f: &Function, layout: &Layout, [fork, join]: [Block; 2]) -> Sides {
        let sleeps = LazyCell::new(|| waking::sleeps_until_next_exit(f, layout, [fork, join]));
        let is_next_exit = |block: Block| waking::join_of_short_cut(f, layout, block) == Some(join) && *sleeps;
        Sides::of(f, layout, [0, 1].map(|side| (fork, f[fork].terminator.successors()[side])), is_next_exit)
    }

    /// The busy side comes first. It only takes the short cuts that `is_next_exit` accepts.
    fn of(f: &Function, layout: &Layout, starts: [Edge; 2], is_next_exit: impl Fn(Block) -> bool) -> Sides {
        let mut sides = Sides { blocks: FxHashMap::default(), meeting: None, goes_round: false, ends: false };
        // The next round of a loop comes last.
        let key = |from: Block, to: Block| {
            (layout.loops.position(to) <= layout.loops.position(from), layout.loops.position(to), to)
        };
        let starts = starts.into_iter().zip([BUSY, IDLE]);
        let mut frontier: BTreeMap<_, u8> = starts.map(|((from, to), side)| (key(from, to), side)).collect();
        while let Some(((is_next_round, _, block), side)) = frontier.pop_first() {
            if frontier.is_empty() && !sides.ends && !sides.goes_round {
                sides.meeting = Some(block);
            } else if is_next_round {
                sides.goes_round = true;
            } else {
                sides.blocks.insert(block, side);
                sides.ends |= f[block].terminator == Terminator::Return;
                let ways = &f[block].terminator.successors()[usize::from(side == BUSY && is_next_exit(block))..];
                for &next in ways.iter().filter(|next| !sides.blocks.contains_key(next)) {
                    *frontier.entry(key(block, next)).or_default() |= side;
                }
            }
        }
        sides
    }

    /// Those of its blocks in which a lane may be on, though it was idle at `fork`.
    fn woken(&self, f: &Function, layout: &Layout, fork: Block, is_nested: bool) -> Vec<(Block, u8)> {
        let found = waking::woken_after(f, layout, fork, self.blocks.keys().copied().collect(), is_nested);
        found.into_iter().filter_map(|block| Some((block, *self.blocks.get(&block)?))).collect()
    }

    /// Whether it matters to an idle lane which side is taken, given where it wakes.
    fn differ(&self, f: &Function, woken: &[(Block, u8)], scalars: &Scalars) -> bool {
        let has_effect = |&(block, _): &(Block, u8)| f[block].body.iter().any(|&value| f[value].op.has_effect());
        let Some(meeting) = self.meeting else { return self.goes_round || woken.iter().any(has_effect) };
        let may_differ = |&phi: &Value| match f[phi].ty {
            Type::BOOL => !scalars.flags.contains(phi),
            _ => scalars.uniform.contains(phi) || f.signature.writes_idle_lanes,
        };
        !woken.is_empty() || f[meeting].phis.iter().any(may_differ)
    }
}

/// The address of one such branch among the blocks that an idle lane comes to.
pub fn find(f: &Function, layout: &Layout, idle_blocks: &EntitySet<Block>, scalars: &Scalars) -> Option<u64> {
    let exits = exit_counts(f, layout);
    let is_diamond = |fork: Block, join: Block| {
        let busy = f[fork].terminator.successors()[0];
        let arrivals = f[join].predecessors.iter().filter(|&&from| layout.dominators.dominates(busy, from));
        f[busy].predecessors.len() == 1 && busy != join && arrivals.count() as isize == exits[busy] + 1
    };
    // By their headers, the loops that an idle lane leaves alone, and how.
    let mut left = FxHashMap::default();
    for (fork, Fork { condition, idle, .. }) in f.blocks().filter_map(|block| Some((block, Fork::of(f, block)?))) {
        if idle_blocks.contains(fork) || f[condition].op == Op::AnyLane {
            left.extend(layout.loops.left_between(fork, idle).map(|header| (header, (fork, idle))));
        }
    }
    // A compiler's branches within the further rounds are all short cuts.
    let is_idled = |block: Block| {
        idle_blocks.contains(block)
            || !f.signature.is_taken_for_compiled && layout.loops.enclosing(block).any(|own| left.contains_key(&own))
    };
    let is_unequal_fork = |fork: Block| {
        waking::join_of_short_cut(f, layout, fork)
            .is_some_and(|join| !is_diamond(fork, join) && are_unequal(f, layout, [fork, join], scalars))
    };
    let mut compared = FxHashSet::default();
    let mut is_unequal_exit = |(from, to): Edge| {
        let mut own_exits = layout.loops.left_between(from, to).filter_map(|header| left.get(&header));
        own_exits.any(|&own| {
            own.1 != to && compared.insert((own, to)) && are_unequal_exits(f, layout, [(from, to), own], scalars)
        })
    };
    let fork = f.blocks().find(|&block| {
        is_idled(block) && is_unequal_fork(block)
            || f[block].terminator.successors().iter().any(|&next| is_unequal_exit((block, next)))
    })?;
    f[fork].terminator.condition().map(|test| f[test].origin)
}

/// For the blocks that each dominates, how many more ways lead out than in. A return is a way out.
fn exit_counts(f: &Function, layout: &Layout) -> SecondaryMap<Block, isize> {
    let mut counts = SecondaryMap::new();
    for &block in layout.dominators.order[1..].iter().rev() {
        counts[block] += f[block].terminator.successors().len().max(1) as isize - f[block].predecessors.len() as isize;
        counts[layout.dominators.parent(block)] += counts[block];
    }
    counts
}

/// What the busy side does before it comes to the idle one's start is [`waking`]'s matter.
fn are_unequal(f: &Function, layout: &Layout, [fork, join]: [Block; 2], scalars: &Scalars) -> bool {
    let sides = Sides::of_fork(f, layout, [fork, join]);
    if sides.meeting == Some(join) {
        return false;
    }
    let mut found = sides.woken(f, layout, fork, false);
    if f.signature.is_taken_for_compiled {
        // The order of the blocks does not show where the sides meet in a loop with two entries.
        let is_unclear = sides.goes_round && !sides.ends || !layout.dominators.is_reducible();
        let beyond_old_masks = sides.woken(f, layout, fork, true);
        if beyond_old_masks.is_empty() && (is_unclear || restores_one_mask(f, layout, &sides.blocks, &found)) {
            return false;
        }
        found.retain(|&(_, sides)| sides != BUSY);
        found.extend(beyond_old_masks);
    }
    sides.differ(f, &found, scalars)
}

/// The others' exit comes first, and then the idle lane's own.
fn are_unequal_exits(f: &Function, layout: &Layout, exits: [Edge; 2], scalars: &Scalars) -> bool {
    let sides = Sides::of(f, layout, exits, |_| false);
    let woken = sides.woken(f, layout, exits[1].0, false);
    // A compiler's ways out are copies of each other. Only inline assembly ends the wavefront with lanes still to wake.
    let ends_asleep = || {
        let is_end = |(&block, &side): (&Block, &u8)| side == BUSY && f[block].terminator == Terminator::Return;
        sides.blocks.iter().any(|own| is_end(own) && !woken.contains(&(*own.0, BUSY)))
    };
    (!f.signature.is_taken_for_compiled || ends_asleep()) && sides.differ(f, &woken, scalars)
}

/// Whether the busy side has its own way to bring back the lanes that the idle one does first, as a copy of it has.
fn restores_one_mask(f: &Function, layout: &Layout, blocks: &FxHashMap<Block, u8>, woken: &[(Block, u8)]) -> bool {
    let older_parts = |&(block, _): &(Block, u8)| {
        let Terminator::Mask(condition, _) = f[f[block].predecessors[0]].terminator else { return None };
        let (mut work, mut seen, mut parts) = (vec![condition], FxHashSet::default(), FxHashSet::default());
        while let Some(part) = work.pop() {
            let is_older = !blocks.contains_key(&layout.schedule.earliest(part));
            match f[part].op {
                _ if f[part].ty != Type::BOOL || !seen.insert(part) => {}
                op if is_older && (op.is_pinned() || op == Op::Phi) => _ = parts.insert(part),
                _ => work.extend(&f[part].args),
            }
        }
        Some(parts)
    };
    let first = woken.iter().find(|&&(_, sides)| sides != BUSY).and_then(older_parts).unwrap_or_default();
    woken.iter().filter(|&&(_, sides)| sides == BUSY).filter_map(older_parts).any(|copy| !copy.is_disjoint(&first))
}
