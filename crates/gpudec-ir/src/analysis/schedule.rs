//! Gives each pure value a place: in the last block that dominates its uses, just before the first of them.

use std::ops::{Deref, Range};
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::live::postorder;
use super::{Dominators, Live, Loops, Marks, sized};
use crate::{Block, Function, Op, Value};

pub struct Schedule {
    live: Arc<Live>,
    /// How many operations, phis and branches use each value.
    pub uses: SecondaryMap<Value, u32>,
    place: SecondaryMap<Value, Option<Block>>,
    earliest: SecondaryMap<Value, Block>,
    /// The last of the blocks that use each value, in the order of the loops.
    last_use: SecondaryMap<Value, Block>,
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
    pub(super) fn new(function: &Function, dominators: &Dominators, loops: &Loops, needed: Arc<Live>) -> Schedule {
        let (count, values) = (function.value_count(), &needed.values);
        let live = Marks::of(function, values);
        let (uses, place, earliest, last_use, lists) =
            (sized(count), sized(count), sized(count), sized(count), SecondaryMap::new());
        let mut schedule =
            Schedule { live: needed.clone(), uses, place, earliest, last_use, listed: Vec::new(), lists };

        for &block in &dominators.order {
            let data = &function[block];
            let is_placed = |value: &&Value| live.contains(**value) && function[**value].op.is_pinned();
            for &value in data.phis.iter().chain(&data.body).filter(is_placed) {
                schedule.place[value] = Some(block);
            }
            let passed = data.terminator.successors().iter().flat_map(|&next| function.passed(block, next));
            let passed = passed.filter(|(phi, _)| is_placed(&phi)).map(|(_, value)| value);
            for value in passed.chain(data.terminator.condition()) {
                schedule.record_use(function, dominators, loops, value, block);
            }
        }
        for &value in values {
            let node = &function[value];
            let latest =
                node.args.iter().map(|&arg| schedule.earliest[arg]).max_by_key(|&block| dominators.position(block));
            schedule.earliest[value] =
                if node.op.is_pinned() { schedule.block(value) } else { latest.unwrap_or_default() };
        }
        for &value in values.iter().rev().filter(|&&value| !matches!(function[value].op, Op::Phi)) {
            // What is used both in a loop and after it, and does not depend on the loop, goes before the loop.
            let (own, last_use) = (schedule.block(value), schedule.last_use[value]);
            let left = loops.left_between(own, last_use).take_while(|_| own != last_use);
            let outermost = left.take_while(|&header| !loops.contains(header, schedule.earliest[value])).last();
            let block = outermost.map_or(own, |header| dominators.parent(header));
            schedule.place[value] = Some(block);
            function[value].args.iter().for_each(|&arg| schedule.record_use(function, dominators, loops, arg, block));
        }

        schedule.order_within_blocks(function, dominators);
        schedule
    }

    fn order_within_blocks(&mut self, function: &Function, dominators: &Dominators) {
        // Each block's values, as a chain from the first to the next.
        let (mut first, mut next) = (SecondaryMap::<Block, PackedOption<Value>>::new(), sized(function.value_count()));
        for &value in self.live.values.iter().rev() {
            next[value] = std::mem::replace(&mut first[self.block(value)], value.into());
        }
        let placed = |block: Block| std::iter::successors(first[block].expand(), |&value| next[value].expand());
        let (mut stack, mut tested, mut list) = (Vec::new(), Vec::new(), Vec::with_capacity(self.values.len()));
        let (mut is_listed, mut is_tested) = (Marks::new(function), Marks::new(function));
        for &block in &dominators.order {
            let pinned = function[block].body.iter().filter(|&&value| function[value].op.is_pinned());
            let belongs = |value: Value| self.place[value] == Some(block) && !matches!(function[value].op, Op::Phi);
            // What only the branch needs comes last, next to it.
            tested.clear();
            function[block].terminator.condition().inspect(|&test| {
                postorder(function, test, |value| belongs(value) && is_tested.insert(value), &mut stack, &mut tested)
            });
            let (start, others) = (list.len(), placed(block).filter(|&value| !is_tested.contains(value)));
            for root in pinned.copied().chain(others).chain(tested.iter().copied()) {
                postorder(function, root, |value| belongs(value) && is_listed.insert(value), &mut stack, &mut list);
            }
            self.lists[block] = start..list.len();
        }
        self.listed = list;
    }

    #[inline]
    fn record_use(&mut self, function: &Function, dominators: &Dominators, loops: &Loops, value: Value, block: Block) {
        self.uses[value] += 1;
        if self.place[value] == Some(block) && self.last_use[value] == block {
            return;
        }
        self.last_use[value] = std::cmp::max_by_key(self.last_use[value], block, |&block| loops.position(block));
        let node = &function[value];
        if !node.op.is_pinned() {
            self.place[value] = Some(match self.place[value] {
                _ if node.args.is_empty() => Function::ENTRY,
                Some(earlier) if dominators.dominates(earlier, block) => earlier,
                Some(earlier) => dominators.meet(earlier, block),
                None => block,
            });
        }
    }

    pub fn is_live(&self, value: Value) -> bool {
        self.place[value].is_some()
    }

    pub fn block(&self, value: Value) -> Block {
        self.place[value].unwrap_or_default()
    }

    /// The first block in which all of a value's operands exist.
    pub fn earliest(&self, value: Value) -> Block {
        self.earliest[value]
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
            if self.block(value) != block && is_wanted(value) {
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
