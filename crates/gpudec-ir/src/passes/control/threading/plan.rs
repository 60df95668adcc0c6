//! Decides where each edge leads.

use std::collections::BTreeSet;
use std::ops::Index;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use smallvec::{SmallVec, smallvec};

use super::facts::Facts;
use crate::analysis::{Layout, Liveness, Marks, sized};
use crate::passes::wave::rounds;
use crate::{Block, Function, Op, Terminator, Type, Value};

/// The most computations that passing a block may duplicate.
const MOST_COPIED: usize = 4;
/// Where so many booleans are live, the outcomes of further comparisons are forgotten.
const MOST_COMPARISONS: usize = 48;

/// A block, as a lane that is switched on or off meets it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LaneBlock {
    pub block: Block,
    pub active: bool,
}

impl EntityRef for LaneBlock {
    fn new(index: usize) -> LaneBlock {
        LaneBlock { block: Block::new(index / 2), active: index % 2 == 1 }
    }

    fn index(self) -> usize {
        2 * self.block.index() + usize::from(self.active)
    }
}

/// How a site is left.
pub enum Departure {
    Return,
    Go(LaneBlock),
    Fork(Value, [LaneBlock; 2]),
}

/// The sites that an edge passes through, each to be copied, and last the anchor that it ends at.
pub type Route = SmallVec<[LaneBlock; 2]>;

/// A site that exists once, with what holds however it is reached.
pub struct Anchor {
    pub facts: Facts,
    /// One for each way out.
    pub routes: SmallVec<[Route; 2]>,
}

/// Those that have been reached. An anchor is large, and most sites of idle lanes have none.
pub struct Anchors {
    numbers: SecondaryMap<LaneBlock, Option<u32>>,
    all: Vec<Anchor>,
}

impl Anchors {
    pub fn get(&self, site: LaneBlock) -> Option<&Anchor> {
        Some(&self.all[self.numbers[site]? as usize])
    }

    /// Keeps the facts that a way to a site agrees with, and returns whether anything has changed.
    fn arrive(&mut self, site: LaneBlock, facts: Facts) -> bool {
        if let Some(number) = self.numbers[site] {
            return self.all[number as usize].facts.meet(&facts);
        }
        self.numbers[site] = Some(self.all.len() as u32);
        self.all.push(Anchor { facts, routes: SmallVec::new() });
        true
    }

    fn number(&self, site: LaneBlock) -> usize {
        self.numbers[site].expect("a plan asks only for the anchors that it has reached") as usize
    }
}

impl Index<LaneBlock> for Anchors {
    type Output = Anchor;

    fn index(&self, site: LaneBlock) -> &Anchor {
        &self.all[self.number(site)]
    }
}

pub struct ThreadingPlan {
    pub anchors: Anchors,
    /// The anchors in use, each after those that dominate it.
    pub order: Vec<LaneBlock>,
}

impl ThreadingPlan {
    /// Those that a lane comes to while it is switched off.
    pub fn idle_blocks(&self) -> EntitySet<Block> {
        let (sites, mut blocks) = (self.order.iter().flat_map(|&site| &self.anchors[site].routes), EntitySet::new());
        blocks.extend(sites.flatten().filter(|site| !site.active).map(|site| site.block));
        blocks
    }
}

pub struct Planner<'a> {
    pub function: &'a Function,
    pub layout: &'a Layout,
    booleans: Liveness,
    /// The boolean phis of each block.
    flags: SecondaryMap<Block, SmallVec<[Value; 4]>>,
    /// The other booleans that each block computes, in order.
    tests: SecondaryMap<Block, SmallVec<[Value; 4]>>,
    /// The blocks that an active lane may pass through.
    light: EntitySet<Block>,
}

impl<'a> Planner<'a> {
    /// Without `passes_active`, every block that an active lane reaches is an anchor.
    pub fn new(function: &'a Function, layout: &'a Layout, passes_active: bool) -> Planner<'a> {
        let is_flag = |value: Value| function[value].ty == Type::BOOL && function.as_constant(value).is_none();
        let uses = layout.schedule.use_sites(function, &layout.dominators, is_flag);
        let (mut light, mut varying) = (EntitySet::new(), Marks::new(function));
        light.extend(
            layout
                .dominators
                .order
                .iter()
                .copied()
                .filter(|&block| passes_active && is_light(function, layout, block, &mut varying)),
        );
        let mut flags: SecondaryMap<Block, SmallVec<[Value; 4]>> = sized(function.blocks.len());
        let mut tests = flags.clone();
        let is_boolean = |&&value: &&Value| function[value].ty == Type::BOOL;
        for &block in &layout.dominators.order {
            flags[block].extend(function[block].phis.iter().filter(is_boolean).copied());
            tests[block].extend(layout.schedule.list(block).iter().filter(is_boolean).copied());
        }
        let room = |value: Value| if function[value].op.is_comparison() { MOST_COMPARISONS } else { usize::MAX };
        Planner {
            function,
            layout,
            flags,
            tests,
            booleans: Liveness::with_room(function, &layout.schedule, uses, room),
            light,
        }
    }

    /// Assumes the most of each anchor, and weakens that until all routes agree with it.
    pub fn plan(&self) -> ThreadingPlan {
        let entry = LaneBlock { block: Function::ENTRY, active: true };
        let count = self.function.blocks.len();
        let mut anchors = Anchors { numbers: sized(2 * count), all: Vec::with_capacity(count) };
        let (mut work, mut passed) = (BTreeSet::from([(0, entry)]), SecondaryMap::new());
        anchors.arrive(entry, Facts::default());
        while let Some((_, site)) = work.pop_first() {
            let mut facts = anchors[site].facts.clone();
            self.run(site, &mut facts);
            let mut routes = SmallVec::new();
            for (next, facts) in self.ways_out(site, facts) {
                let (route, facts) = self.walk(site, next, &facts, &mut passed);
                let end = route[route.len() - 1];
                if anchors.arrive(end, facts) {
                    work.insert((self.layout.loops.position(end.block), end));
                }
                routes.push(route);
            }
            let number = anchors.number(site);
            anchors.all[number].routes = routes;
        }
        let (mut order, mut seen, mut next) = (vec![entry], EntitySet::new(), 0);
        seen.insert(entry);
        while let Some(&site) = order.get(next) {
            let ends = anchors[site].routes.iter().filter_map(|route| route.last().copied());
            order.extend(ends.filter(|&end| seen.insert(end)));
            next += 1;
        }
        ThreadingPlan { anchors, order }
    }

    pub fn decides_anything(&self, plan: &ThreadingPlan) -> bool {
        plan.order.iter().any(|&site| {
            let routes = &plan.anchors[site].routes;
            routes.len() < self.function[site.block].terminator.successors().len()
                && rounds::as_break(self.function, site.block).is_none()
                || routes.iter().any(|route| route.len() > 1)
        })
    }

    pub fn ways_out(&self, site: LaneBlock, facts: Facts) -> SmallVec<[(LaneBlock, Facts); 2]> {
        match self.step(site, &facts) {
            Departure::Return => smallvec![],
            Departure::Go(next) => smallvec![(next, facts)],
            Departure::Fork(condition, sides) => sides
                .into_iter()
                .zip([true, false])
                .map(|(side, truth)| (side, facts.assuming(self.function, condition, truth)))
                .collect(),
        }
    }

    /// Passes sites for as long as that decides something. Returns the route, and the facts at its end.
    /// `passed` is only lent room.
    fn walk(
        &self,
        from: LaneBlock,
        first: LaneBlock,
        facts: &Facts,
        passed: &mut SecondaryMap<LaneBlock, bool>,
    ) -> (Route, Facts) {
        let mut facts = self.cross(from.block, first.block, facts);
        let (mut route, mut kept): (Route, _) = (smallvec![first], (1, facts.clone()));
        while let Some(&site) = route.last()
            && (!site.active || self.light.contains(site.block))
            && !std::mem::replace(&mut passed[site], true)
        {
            self.run(site, &mut facts);
            let Departure::Go(next) = self.step(site, &facts) else { break };
            facts = self.cross(site.block, next.block, &facts);
            route.push(next);
            if !site.active || self.function[site.block].terminator.condition().is_some() {
                kept = (route.len(), facts.clone());
            }
        }
        route.iter().for_each(|&site| passed[site] = false);
        route.truncate(kept.0);
        (route, kept.1)
    }

    pub fn run(&self, site: LaneBlock, facts: &mut Facts) {
        self.tests[site.block].iter().for_each(|&value| self.define(site, value, facts));
    }

    /// Updates the facts for computing `value`.
    pub fn define(&self, site: LaneBlock, value: Value, facts: &mut Facts) {
        if self.function[value].ty == Type::BOOL {
            facts.set(value, None);
            // A branch on "any lane is active" only passes over code that the others would idle through.
            let truth = match self.function[value].op {
                Op::Active | Op::AnyActive => Some(site.active),
                _ => facts.truth(self.function, value),
            };
            facts.set(value, truth);
        }
    }

    pub fn step(&self, site: LaneBlock, facts: &Facts) -> Departure {
        let at = |block: Block| LaneBlock { block, ..site };
        let (condition, sides) = match self.function[site.block].terminator {
            Terminator::Return => return Departure::Return,
            Terminator::Jump(next) => return Departure::Go(at(next)),
            // Emitting puts it back, where it is still needed.
            Terminator::Branch(test, [next, _]) if self.function[test].op == Op::Break => {
                return Departure::Go(at(next));
            }
            Terminator::Mask(condition, block) => (condition, [true, false].map(|active| LaneBlock { block, active })),
            Terminator::Branch(condition, targets) => {
                let own = self
                    .function
                    .as_unary(Op::AnyLane, condition)
                    .filter(|&own| self.sleeps_without(own, site, targets[0], facts));
                (own.unwrap_or(condition), targets.map(at))
            }
        };
        match facts.truth(self.function, condition) {
            Some(truth) => Departure::Go(sides[usize::from(!truth)]),
            None => Departure::Fork(condition, sides),
        }
    }

    /// Whether a lane that other lanes drag to `target`, though `own` is false for it, is switched off there at once.
    fn sleeps_without(&self, own: Value, from: LaneBlock, target: Block, facts: &Facts) -> bool {
        let (latch, block) = self.function.skip_empty(from.block, target);
        let Terminator::Mask(condition, _) = self.function[block].terminator else { return false };
        let mut facts = self.cross(latch, block, &facts.assuming(self.function, own, false));
        self.run(LaneBlock { block, ..from }, &mut facts);
        self.function[block].body.is_empty() && facts.truth(self.function, condition) == Some(false)
    }

    /// The facts on entry to `to`, for the values that are still needed.
    pub fn cross(&self, from: Block, to: Block, facts: &Facts) -> Facts {
        let function = self.function;
        let mut kept = facts.for_values(function, self.booleans.live_in(to));
        if !self.flags[to].is_empty() {
            let edge = function.edge_index(from, to);
            self.flags[to].iter().for_each(|&phi| kept.set(phi, facts.truth(function, function[phi].args[edge])));
        }
        kept
    }
}

/// Passing a loop's header could give the loop a second entry.
fn is_light(function: &Function, layout: &Layout, block: Block, varying: &mut Marks) -> bool {
    if !function[block].body.is_empty() || layout.loops.is_header(block) {
        return false;
    }
    // What does not depend on the way in is the same in every copy, and so merges again.
    let varies = |varying: &Marks, arg: Value| {
        layout.schedule.block(arg) == block && (matches!(function[arg].op, Op::Phi) || varying.contains(arg))
    };
    let mut copied = layout.schedule.list(block).iter().filter(|&&value| {
        function[value].args.iter().any(|&arg| varies(varying, arg))
            && varying.insert(value)
            && function[value].ty != Type::BOOL
    });
    copied.nth(MOST_COPIED).is_none()
}
