//! Finds the short cuts past a mask that was saved while the lane was still on. Among others, the lane would come back.
//!
//! ```text
//! round: %saved = active
//!        mask (and %saved %c) b1
//! b1:    branch (anyactive) b2 exit      A lane without %c goes on with the next round, unless it is the last.
//! b2:    mask %saved round
//! ```
//!
//! A branch on whether any lane is in a saved mask is a short cut too, if that mask comes into force at once. That is how
//! one compiler leaves a loop. The lane may be on as it takes that short cut.

use rustc_hash::FxHashSet;

use super::bits::LOGIC_DEPTH;
use super::{Fork, Skips};
use crate::analysis::Layout;
use crate::passes::wave::idle_bits::{Bit, IdleLogic};
use crate::passes::wave::waking;
use crate::{Block, Function, Op, Terminator, Value};

/// Each branch on a saved mask costs a walk through its loop. Past so many, none is taken for a short cut.
const MOST_BRANCHES: usize = 128;

impl Skips<'_> {
    pub fn fork_past_saved_mask(&self) -> Option<Fork> {
        let too_many = self.forks().filter(|fork| self.f[fork.condition].op == Op::AnyLane).nth(MOST_BRANCHES);
        too_many.or_else(|| self.forks().find(|&fork| self.passes_saved_mask(fork)))
    }

    fn passes_saved_mask(&self, fork: Fork) -> bool {
        let (f, Layout { loops, dominators, .. }) = (self.f, self.layout);
        let may_be_on = f[fork.condition].op == Op::AnyLane;
        if may_be_on && works_before_mask(f, self.layout, fork.idle) {
            return true;
        }
        match loops.left_between(fork.block, fork.idle).last() {
            Some(header) => self.wakes_in_loop(fork, header, may_be_on),
            None if may_be_on => {
                let join = waking::end_of_short_cut(f, fork.block, fork.idle).1;
                let passed =
                    reached(f, fork.busy, |block| block != join, |block| dominators.dominates(fork.busy, block));
                let strays = |&block: &Block| {
                    !dominators.dominates(fork.busy, block) || f[block].terminator == Terminator::Return
                };
                passed.iter().any(strays) || self.wakes(&passed, &self.after_fork(fork, &passed, Vec::new()))
            }
            None => false,
        }
    }

    fn wakes_in_loop(&self, fork: Fork, header: Block, may_be_on: bool) -> bool {
        let (f, Layout { loops, schedule, .. }) = (self.f, self.layout);
        // What follows the next such exit is that one's matter, so that a row of them costs no more than its length.
        let is_exit = |block: Block| {
            Fork::of(f, block)
                .is_some_and(|next| f[next.condition].op == Op::AnyActive && !loops.contains(header, next.idle))
        };
        let is_in_round = |block: Block| block != header && loops.contains(header, block);
        let mut rest = reached(f, fork.busy, is_in_round, |block| may_be_on || !is_exit(block));
        rest.retain(|&block| loops.position(block) > loops.position(fork.block));
        // For a lane that is off, [`waking`] follows the further rounds.
        if !may_be_on {
            return self.wakes(&rest, &self.after_fork(fork, &rest, Vec::new()));
        }
        let body: FxHashSet<Block> = loops.body(header).iter().copied().collect();
        let headers = loops.left_between(fork.block, fork.idle);
        let carried = headers.flat_map(|own| &f[own].phis).flat_map(|&phi| &f[phi].args).copied().collect();
        let this_round = self.after_fork(fork, &rest, carried);
        let before = |value: Value, from: Option<Block>| match from {
            Some(from) if loops.contains(schedule.block(value), fork.block) => {
                this_round.bit(f.incoming(value, schedule.block(value), from))
            }
            Some(_) => Bit::Unreached,
            None => Bit::of(&f[value], |_| Bit::Unknown),
        };
        self.wakes(&rest, &this_round) || self.wakes(&body, &self.follow(&body, None, Vec::new(), before))
    }

    /// The lane's bits in some blocks that it comes to from a fork's busy side.
    fn after_fork(&self, fork: Fork, blocks: &FxHashSet<Block>, wanted: Vec<Value>) -> IdleLogic {
        let before = |value: Value, from: Option<Block>| match from {
            Some(_) => Bit::Unreached,
            None => self.held(fork, value, LOGIC_DEPTH),
        };
        self.follow(blocks, Some(fork.block), wanted, before)
    }

    /// Works out the masks of some blocks for a lane that is off there, and comes from `entry`. `before` gives a value from
    /// outside them, or what else a phi may have from one of them.
    fn follow(
        &self,
        blocks: &FxHashSet<Block>,
        entry: Option<Block>,
        mut wanted: Vec<Value>,
        before: impl Fn(Value, Option<Block>) -> Bit,
    ) -> IdleLogic {
        let (f, schedule) = (self.f, &self.layout.schedule);
        let is_inside = |value: Value| blocks.contains(&schedule.earliest(value));
        wanted.extend(self.masks(blocks));
        let mut logic = IdleLogic::new(f, self.layout, wanted, is_inside);
        while logic.update(|logic, value| match (f[value].op, schedule.earliest(value)) {
            _ if !is_inside(value) => before(value, None),
            (Op::Active, home) if !self.woken.contains(home) => Bit::Known(false),
            (Op::Phi, home) => {
                let edges = f[home].predecessors.iter().zip(&f[value].args);
                let taken = edges.filter(|&(&from, _)| blocks.contains(&from) || Some(from) == entry);
                taken
                    .map(|(&from, &arg)| logic.bit(arg).join(before(value, Some(from))))
                    .fold(Bit::Unreached, Bit::join)
            }
            _ => Bit::of(&f[value], |arg| logic.bit(arg)),
        }) {}
        logic
    }

    /// Those of some blocks, but for the ones that are known to wake lanes.
    fn masks(&self, blocks: &FxHashSet<Block>) -> impl Iterator<Item = Value> {
        blocks.iter().filter_map(|&block| match self.f[block].terminator {
            Terminator::Mask(condition, next) if !self.woken.contains(next) => Some(condition),
            _ => None,
        })
    }

    fn wakes(&self, blocks: &FxHashSet<Block>, logic: &IdleLogic) -> bool {
        self.masks(blocks).any(|condition| logic.bit(condition).may_be_set())
    }
}

/// The blocks from `start` on that `is_wanted` accepts. The search passes only those that `goes_on` does.
fn reached(
    f: &Function,
    start: Block,
    is_wanted: impl Fn(Block) -> bool,
    goes_on: impl Fn(Block) -> bool,
) -> FxHashSet<Block> {
    let (mut work, mut found) = (vec![start], FxHashSet::default());
    while let Some(block) = work.pop() {
        if is_wanted(block) && found.insert(block) && goes_on(block) {
            work.extend(f[block].terminator.successors());
        }
    }
    found
}

/// Whether it can matter from a block on that a lane is on, before another mask is in force.
fn works_before_mask(f: &Function, layout: &Layout, mut block: Block) -> bool {
    let heeds_mask = |op: Op| op == Op::Active || op.is_masked() || op.is_convergent();
    loop {
        match f[block].terminator {
            _ if f[block].body.iter().any(|&value| heeds_mask(f[value].op)) => return true,
            Terminator::Jump(next) if !layout.dominators.goes_back(block, next) => block = next,
            terminator => return !matches!(terminator, Terminator::Mask(..) | Terminator::Return),
        }
    }
}
