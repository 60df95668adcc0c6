//! Gives each pure value a place: in the last block that dominates its uses, just before the first of them.

use std::ops::{Deref, Range};
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::live::postorder;
use super::{Dominators, Live, Loops, Marks, sized};
use crate::{Block, Function, Op, Value};

#[derive(Clone, Copy, Default)]
struct Placement {
    block: PackedOption<Block>,
    /// The position among the dominators of the first block in which all operands exist.
    depth: u32,
    /// The last of the blocks that use it, in the order of the loops.
    last_use: Block,
    /// How many operations, phis and branches use it.
    uses: u32,
}

pub struct Schedule {
    live: Arc<Live>,
    pub(super) dominators: Arc<Dominators>,
    placements: SecondaryMap<Value, Placement>,
    /// The lists of all blocks, one after another, and where each lies.
    listed: Vec<Value>,
    lists: SecondaryMap<Block, Range<usize>>,
}

impl Deref for Schedule {
    type Target = Live;

    fn deref(&self) -> &Live {
        &self.live
    }
}

impl Schedule {
    pub(super) fn new(function: &Function, dominators: Arc<Dominators>, loops: &Loops, live: Arc<Live>) -> Schedule {
        let (placements, lists) = (sized(function.value_count()), sized(function.blocks.len()));
        let mut schedule =
            Schedule { live: live.clone(), dominators: dominators.clone(), placements, listed: Vec::new(), lists };
        let is_live = Marks::of(function, &live.values);
        for (&block, depth) in dominators.order.iter().zip(0..) {
            let data = &function[block];
            let is_placed = |value: &&Value| is_live.contains(**value) && function[**value].op.is_pinned();
            for &value in data.phis.iter().chain(&data.body).filter(is_placed) {
                let own = &mut schedule.placements[value];
                (own.block, own.depth) = (block.into(), depth);
            }
            let passed = data.terminator.successors().iter().flat_map(|&next| function.passed(block, next));
            let passed = passed.filter(|(phi, _)| is_placed(&phi)).map(|(_, value)| value);
            for value in passed.chain(data.terminator.condition()) {
                schedule.record_use(function, loops, value, block);
            }
        }
        for &value in &live.values {
            let node = &function[value];
            if !node.op.is_pinned() {
                let depth = node.args.iter().fold(0, |depth, &arg| schedule.placements[arg].depth.max(depth));
                schedule.placements[value].depth = depth;
            }
        }
        // Each block's values, as a chain from the first to the next.
        let (mut first, mut next) = (sized(function.blocks.len()), sized(function.value_count()));
        for &value in live.values.iter().rev().filter(|&&value| !matches!(function[value].op, Op::Phi)) {
            let (mut block, last_use) = (schedule.block(value), schedule.placements[value].last_use);
            if block != last_use {
                // What is used both in a loop and after it, and does not depend on the loop, goes before the loop.
                let left = loops.left_between(block, last_use);
                let outermost = left.take_while(|&header| !loops.contains(header, schedule.earliest(value))).last();
                block = outermost.map_or(block, |header| dominators.parent(header));
                schedule.placements[value].block = block.into();
            }
            next[value] = std::mem::replace(&mut first[block], value.into());
            function[value].args.iter().for_each(|&arg| schedule.record_use(function, loops, arg, block));
        }
        schedule.order_within_blocks(function, is_live, &first, &next);
        schedule
    }

    fn order_within_blocks(
        &mut self,
        function: &Function,
        mut waiting: Marks,
        first: &SecondaryMap<Block, PackedOption<Value>>,
        next: &SecondaryMap<Value, PackedOption<Value>>,
    ) {
        let (mut stack, mut tested, mut list) = (Vec::new(), Vec::new(), Vec::with_capacity(self.values.len()));
        let mut is_tested = Marks::new(function);
        function.blocks.values().flat_map(|data| &data.phis).for_each(|&phi| _ = waiting.remove(phi));
        for &block in self.dominators.order.iter().filter(|&&block| first[block].is_some()) {
            // What the blocks before it hold has been listed, so all that waits among the operands is its own.
            let (data, start) = (&function[block], list.len());
            // What only the branch needs comes last, next to it.
            tested.clear();
            if let Some(test) = data.terminator.condition() {
                let is_new = |value| waiting.contains(value) && is_tested.insert(value);
                postorder(function, test, is_new, &mut stack, &mut tested);
            }
            let pinned = data.body.iter().copied().filter(|&value| function[value].op.is_pinned());
            let placed = std::iter::successors(first[block].expand(), |&value| next[value].expand());
            let roots = pinned.chain(placed.filter(|&value| !is_tested.contains(value))).chain(tested.iter().copied());
            roots.for_each(|root| postorder(function, root, |value| waiting.remove(value), &mut stack, &mut list));
            self.lists[block] = start..list.len();
        }
        self.listed = list;
    }

    #[inline(always)]
    fn record_use(&mut self, function: &Function, loops: &Loops, value: Value, block: Block) {
        let own = &mut self.placements[value];
        own.uses += 1;
        if own.block == block.into() && own.last_use == block {
            return;
        }
        own.last_use = std::cmp::max_by_key(own.last_use, block, |&block| loops.position(block));
        let node = &function[value];
        if !node.op.is_pinned() {
            own.block = match own.block.expand() {
                _ if node.args.is_empty() => Function::ENTRY,
                Some(earlier) if self.dominators.dominates(earlier, block) => earlier,
                Some(earlier) => self.dominators.meet(earlier, block),
                None => block,
            }
            .into();
        }
    }

    pub fn is_live(&self, value: Value) -> bool {
        self.placements[value].block.is_some()
    }

    pub fn block(&self, value: Value) -> Block {
        self.placements[value].block.expand().unwrap_or_default()
    }

    /// How many operations, phis and branches use a value.
    pub fn use_count(&self, value: Value) -> u32 {
        self.placements[value].uses
    }

    /// The first block in which all of a value's operands exist.
    pub fn earliest(&self, value: Value) -> Block {
        self.dominators.order[self.placements[value].depth as usize]
    }

    /// The values computed in a block, in order, without its phis.
    pub fn list(&self, block: Block) -> &[Value] {
        &self.listed[self.lists[block].clone()]
    }

    /// A block's live phis, and then its list.
    pub fn definitions<'a>(&'a self, function: &'a Function, block: Block) -> impl Iterator<Item = Value> + 'a {
        function[block].phis.iter().filter(|&&phi| self.is_live(phi)).chain(self.list(block)).copied()
    }

    /// Every use of some values, with the block in which the value must be at hand. For a phi that is the predecessor.
    /// Those in the value's own block are left out.
    pub fn use_sites(
        &self,
        function: &Function,
        dominators: &Dominators,
        is_wanted: impl Fn(Value) -> bool,
    ) -> Vec<(Value, Block)> {
        let mut sites = Vec::new();
        let mut add = |value: Value, block: Block| {
            if is_wanted(value) && self.block(value) != block {
                sites.push((value, block));
            }
        };
        for &user in &self.values {
            let (node, block) = (&function[user], self.block(user));
            match node.op {
                Op::Phi => node.args.iter().zip(&function[block].predecessors).for_each(|(&arg, &from)| add(arg, from)),
                _ => node.args.iter().for_each(|&arg| add(arg, block)),
            }
        }
        dominators
            .order
            .iter()
            .for_each(|&block| function[block].terminator.condition().into_iter().for_each(|test| add(test, block)));
        sites
    }
}
