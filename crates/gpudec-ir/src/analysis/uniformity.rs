//! Which values are equal in all the lanes that compute them together, and which blocks all work-items pass together.

use std::collections::BTreeMap;

use cranelift_entity::EntitySet;

use super::{Layout, Loops, Marks, Schedule};
use crate::{Block, Function, Op, Query, Space, Terminator, Value};

pub struct Uniformity<'a> {
    function: &'a Function,
    loops: &'a Loops,
    schedule: &'a Schedule,
    divergent: Marks,
    /// Blocks where lanes that took different sides of a branch meet.
    joins: EntitySet<Block>,
    /// Loops that lanes leave in different iterations.
    ragged_loops: EntitySet<Block>,
    partial_blocks: EntitySet<Block>,
}

impl<'a> Uniformity<'a> {
    /// In item form the function must be reducible. In wave form no branch diverges, so any graph will do.
    pub fn new(function: &'a Function, layout: &'a Layout) -> Self {
        let Layout { loops, schedule, .. } = layout;
        let (divergent, (joins, ragged_loops, partial_blocks)) = (Marks::new(function), Default::default());
        let mut this = Uniformity { function, loops, schedule, divergent, joins, ragged_loops, partial_blocks };
        let in_lockstep = loops.order.iter().any(|&block| matches!(function[block].terminator, Terminator::Mask(..)));
        let mut split = EntitySet::new();
        loop {
            for &block in &loops.order {
                for value in schedule.definitions(function, block) {
                    if !this.divergent.contains(value) && this.diverges(value) {
                        this.divergent.insert(value);
                    }
                }
                if let Terminator::Branch(condition, _) = function[block].terminator
                    && !in_lockstep
                    && !this.is_uniform(condition, block)
                    && split.insert(block)
                {
                    this.split_at(block);
                }
            }
            // Only a phi can depend on what comes later.
            let mut phis = loops.order.iter().flat_map(|&block| &function[block].phis);
            if !phis.any(|&phi| schedule.is_live(phi) && !this.divergent.contains(phi) && this.diverges(phi)) {
                return this;
            }
        }
    }

    /// Whether the lanes that are in `block` together see the same `value`.
    pub fn is_uniform(&self, value: Value, block: Block) -> bool {
        let mut left = self.loops.left_between(self.schedule.earliest(value), block);
        !self.divergent.contains(value) && !left.any(|header| self.ragged_loops.contains(header))
    }

    /// Whether every work-item of a group passes the block, or none.
    pub fn is_converged(&self, block: Block) -> bool {
        !self.partial_blocks.contains(block)
    }

    /// Whether lanes may leave a loop in different rounds.
    pub fn is_ragged(&self, header: Block) -> bool {
        self.ragged_loops.contains(header)
    }

    fn diverges(&self, value: Value) -> bool {
        let (node, home) = (&self.function[value], self.schedule.earliest(value));
        let has_divergent_operand = || node.args.iter().any(|&arg| !self.is_uniform(arg, home));
        match node.op {
            Op::Phi => !node.shared && (self.joins.contains(home) || has_divergent_operand()),
            Op::WorkItem(query, _) => matches!(query, Query::GlobalId | Query::GridId | Query::LocalId),
            Op::Load(_) if self.may_be_private(node.args[0]) => true,
            Op::Gap { unmasked, .. } => !unmasked,
            Op::Atomic(_) | Op::Active | Op::LaneBit | Op::LanesBelow | Op::WriteLane | Op::Scan(_) => true,
            Op::Call(_) | Op::Invoke(_) => true,
            Op::Param(index) => self.function.signature.frame.is_some_and(|frame| frame.pointer != index),
            op if op.is_convergent() => false,
            _ => has_divergent_operand(),
        }
    }

    fn may_be_private(&self, pointer: Value) -> bool {
        matches!(self.function[pointer].ty.space(), Some(Space::Private | Space::Generic))
    }

    /// Follows both sides of a divergent branch in block order, until only one group of lanes is left.
    fn split_at(&mut self, branch: Block) {
        let mut frontier = Frontier::new();
        let function = self.function;
        for &next in function[branch].terminator.successors() {
            self.arrive(&mut frontier, branch, branch, next, (branch, next));
        }
        let mut some_returned = false;
        while (frontier.len() > 1 || some_returned)
            && let Some((_, stop)) = frontier.pop_first()
        {
            if stop.repeats {
                self.ragged_loops.insert(stop.block);
                for &inside in self.loops.body(stop.block) {
                    self.partial_blocks.insert(inside);
                    for &next in function[inside].terminator.successors() {
                        if !self.loops.contains(stop.block, next) {
                            self.arrive(&mut frontier, branch, inside, next, (inside, next));
                        }
                    }
                }
                continue;
            }
            self.partial_blocks.insert(stop.block);
            let successors = function[stop.block].terminator.successors();
            some_returned |= successors.is_empty();
            successors.iter().for_each(|&next| self.arrive(&mut frontier, branch, stop.block, next, stop.group));
        }
    }

    fn arrive(&mut self, frontier: &mut Frontier, branch: Block, from: Block, to: Block, group: (Block, Block)) {
        let repeats = self.loops.position(to) <= self.loops.position(from);
        if repeats && !self.loops.contains(to, branch) {
            return;
        }
        // The next iteration starts after the loop's last block, and after that of any loop inside it.
        let length = if repeats { self.loops.body(to).len() as u32 } else { 0 };
        let key = (self.loops.position(to) + length.saturating_sub(1), length);
        let stop = frontier.entry(key).or_insert(ReachedBlock { block: to, repeats, group });
        if stop.group != group {
            stop.group = (to, to);
            self.joins.insert(to);
        }
    }
}

type Frontier = BTreeMap<(u32, u32), ReachedBlock>;

/// A block that lanes have reached.
struct ReachedBlock {
    block: Block,
    /// They came by a back edge.
    repeats: bool,
    /// The edge on which they parted from the others.
    group: (Block, Block),
}
