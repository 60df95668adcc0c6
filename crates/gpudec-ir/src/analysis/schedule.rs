//! Gives each pure value a place: in the last block that dominates its uses, just before the first of them.

use std::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use super::{Dominators, Loops, Marks};
use crate::{Block, Function, Op, Value};

/// The values that the effects and branches of `blocks` need, each after its arguments except that phis close cycles.
pub fn live_values(function: &Function, blocks: &[Block]) -> Vec<Value> {
    let (mut order, mut seen) = (Vec::with_capacity(function.value_count()), Marks::new(function));
    let mut stack = Vec::new();
    let mut roots: Vec<Value> = Vec::new();
    for &block in blocks {
        roots.extend(function[block].body.iter().filter(|&&value| function[value].op.has_effect()));
        roots.extend(function[block].terminator.condition());
    }
    let mut next = 0;
    while let Some(&root) = roots.get(next) {
        let start = order.len();
        postorder(function, root, |value| seen.insert(value), &mut stack, &mut order);
        let phis = order[start..].iter().filter(|&&value| matches!(function[value].op, Op::Phi));
        roots.extend(phis.flat_map(|&phi| &function[phi].args));
        next += 1;
    }
    order
}

/// Appends `root` after those of its operands that `enter` accepts. Does not look into phis. `stack` is only lent room.
pub(super) fn postorder(
    function: &Function,
    root: Value,
    mut enter: impl FnMut(Value) -> bool,
    stack: &mut Vec<(Value, usize)>,
    order: &mut Vec<Value>,
) {
    if !enter(root) {
        return;
    }
    stack.push((root, 0));
    while let Some((value, next)) = stack.last_mut() {
        let node = &function[*value];
        let args = if matches!(node.op, Op::Phi) { &[][..] } else { &node.args[*next..] };
        match args.iter().position(|&arg| enter(arg)) {
            Some(index) => {
                *next += index + 1;
                stack.push((args[index], 0));
            }
            None => order.extend(stack.pop().map(|(value, _)| value)),
        }
    }
}

fn sized<Entry: Clone + Default>(values: usize) -> SecondaryMap<Value, Entry> {
    let mut map = SecondaryMap::new();
    map.resize(values);
    map
}

/// The operations and phis that use each value.
pub type Users = SecondaryMap<Value, SmallVec<[Value; 4]>>;

pub struct Schedule {
    /// The live values, as [`live_values`] orders them.
    pub values: Vec<Value>,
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

impl Schedule {
    pub fn new(function: &Function, dominators: &Dominators) -> Schedule {
        Schedule::around_loops(function, dominators, &Loops::new(dominators), live_values(function, &dominators.order))
    }

    pub(super) fn around_loops(
        function: &Function,
        dominators: &Dominators,
        loops: &Loops,
        values: Vec<Value>,
    ) -> Schedule {
        let count = function.value_count();
        let live = Marks::of(function, &values);
        let (uses, place, earliest, last_use, lists) =
            (sized(count), sized(count), sized(count), sized(count), SecondaryMap::new());
        let mut schedule = Schedule { values: Vec::new(), uses, place, earliest, last_use, listed: Vec::new(), lists };

        for &block in &dominators.order {
            let data = &function[block];
            let is_placed = |value: &&Value| live.contains(**value) && function[**value].op.is_pinned();
            for &value in data.phis.iter().chain(&data.body).filter(is_placed) {
                schedule.place[value] = Some(block);
            }
            let passed = data.terminator.successors().iter().flat_map(|&next| {
                function[next].phis.iter().filter(is_placed).map(move |&phi| function.incoming(phi, next, block))
            });
            for value in passed.chain(data.terminator.condition()) {
                schedule.record_use(function, dominators, loops, value, block);
            }
        }
        for &value in &values {
            let node = &function[value];
            let latest =
                node.args.iter().map(|&arg| schedule.earliest[arg]).max_by_key(|&block| dominators.position(block));
            schedule.earliest[value] =
                if node.op.is_pinned() { schedule.block(value) } else { latest.unwrap_or_default() };
        }
        for &value in values.iter().rev().filter(|&&value| !matches!(function[value].op, Op::Phi)) {
            // What is used both in a loop and after it, and does not depend on the loop, goes before the loop.
            let left = loops.left_between(schedule.block(value), schedule.last_use[value]);
            let outermost = left.take_while(|&header| !loops.contains(header, schedule.earliest[value])).last();
            let block = outermost.map_or(schedule.block(value), |header| dominators.parent(header));
            schedule.place[value] = Some(block);
            function[value].args.iter().for_each(|&arg| schedule.record_use(function, dominators, loops, arg, block));
        }

        schedule.values = values;
        schedule.order_within_blocks(function, dominators);
        schedule
    }

    fn order_within_blocks(&mut self, function: &Function, dominators: &Dominators) {
        let mut placed: SecondaryMap<Block, SmallVec<[Value; 6]>> = SecondaryMap::with_capacity(dominators.order.len());
        self.values.iter().for_each(|&value| placed[self.block(value)].push(value));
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
            let (start, others) = (list.len(), placed[block].iter().filter(|&&value| !is_tested.contains(value)));
            for &root in pinned.chain(others).chain(&tested) {
                postorder(function, root, |value| belongs(value) && is_listed.insert(value), &mut stack, &mut list);
            }
            self.lists[block] = start..list.len();
        }
        self.listed = list;
    }

    fn record_use(&mut self, function: &Function, dominators: &Dominators, loops: &Loops, value: Value, block: Block) {
        self.uses[value] += 1;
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

    pub fn users(&self, function: &Function) -> Users {
        let mut users: Users = sized(function.value_count());
        for &user in &self.values {
            function[user].args.iter().for_each(|&arg| users[arg].push(user));
        }
        users
    }

    /// The live values that are sources, and those that `passes` accepts and that use such a value.
    pub fn closure(
        &self,
        function: &Function,
        is_source: impl Fn(Value) -> bool,
        passes: impl Fn(Value) -> bool,
    ) -> EntitySet<Value> {
        let mut work: Vec<Value> = self.values.iter().copied().filter(|&value| is_source(value)).collect();
        let (mut found, users) =
            (EntitySet::new(), if work.is_empty() { SecondaryMap::new() } else { self.users(function) });
        while let Some(value) = work.pop() {
            if found.insert(value) {
                work.extend(users[value].iter().filter(|&&user| passes(user)));
            }
        }
        found
    }

    /// Every use, with the block in which the value must be at hand. For a phi that is the predecessor.
    pub fn use_sites(&self, function: &Function, dominators: &Dominators) -> Vec<(Value, Block)> {
        let mut sites = Vec::new();
        for &user in &self.values {
            let (node, block) = (&function[user], self.block(user));
            let place = |index: usize| if node.op == Op::Phi { function[block].predecessors[index] } else { block };
            sites.extend(node.args.iter().enumerate().map(|(index, &arg)| (arg, place(index))));
        }
        sites.extend(
            dominators.order.iter().filter_map(|&block| Some((function[block].terminator.condition()?, block))),
        );
        sites
    }
}
