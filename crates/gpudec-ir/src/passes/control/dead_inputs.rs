//! Finds the inputs of phis that are never used, because the flags that come with them steer around every use.
//!
//! Where a compiler passes "any value" into a join, the register holds whatever was there last. Left alone, that keeps
//! unrelated values alive and ties them into one variable.
//!
//! ```text
//! %found = phi true, false      =>    %found = phi true, false
//! %value = phi %x, %junk              %value = phi %x, undef
//! if %found: store %p %value          if %found: store %p %value
//! ```

use std::cell::OnceCell;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashSet;

use super::threading::facts::Facts;
use super::threading::plan::{LaneBlock, Planner, ThreadingPlan};
use crate::analysis::{Liveness, Marks, sized};
use crate::passes::pass::Pass;
use crate::{Block, Builder, Function, Op, Value};

pub const PASS: Pass = Pass::new("dead-inputs", remove);

/// How many operations the search from one edge may look at.
const BUDGET: usize = 4000;

/// In the order of the values: a bit for each of the phis under study that one is made from.
type Taint = Vec<(Value, u128)>;

struct UseSearch<'a> {
    planner: &'a Planner<'a>,
    liveness: OnceCell<Liveness>,
    /// The taint of the block that is being looked at. All zero between blocks.
    bits: SecondaryMap<Value, u128>,
    /// The states of one search. Only its room is kept.
    seen: FxHashSet<(Block, Facts, Taint)>,
}

fn remove(b: &mut Builder) -> bool {
    if b.blocks().all(|block| b[block].phis.is_empty()) {
        return false;
    }
    let layout = b.layout();
    let planner = Planner::new(b, &layout, false);
    let unused = unused_inputs(&planner, &planner.plan());
    for &(phi, index) in &unused {
        let ty = b[phi].ty;
        b[phi].args[index] = b.undef(ty);
    }
    !unused.is_empty()
}

/// Each unused input, as its phi and its index among the arguments.
fn unused_inputs(planner: &Planner, plan: &ThreadingPlan) -> Vec<(Value, usize)> {
    let (function, mut search) = (
        planner.function,
        UseSearch {
            planner,
            liveness: OnceCell::new(),
            bits: sized(planner.function.value_count()),
            seen: FxHashSet::default(),
        },
    );
    let mut unused = Vec::new();
    for &site in &plan.order {
        let &[join] = function[site.block].terminator.successors() else { continue };
        if function[join].phis.is_empty() {
            continue;
        }
        let index = function.edge_index(site.block, join);
        let mut facts = plan.anchors[site].facts.clone();
        planner.run(site, &mut facts);
        let facts = planner.cross(site.block, join, &facts);
        // Without a fact of its own the edge is like any other, and only a marked input is worth the search.
        let joined = LaneBlock { block: join, ..site };
        let has_own_facts = plan.anchors.get(joined).is_some_and(|anchor| anchor.facts != facts);
        let is_defined = |phi: &&Value| match function[function[**phi].args[index]].op {
            Op::Undef => false,
            op => has_own_facts || op == Op::Stale,
        };
        let phis: Vec<Value> = function[join].phis.iter().filter(is_defined).copied().collect();
        for phis in phis.chunks(u128::BITS as usize) {
            let used =
                search.used(join, facts.clone(), phis.iter().zip(0..).map(|(&phi, bit)| (phi, 1 << bit)).collect());
            unused.extend(phis.iter().zip(0..).filter(|&(_, bit)| used >> bit & 1 == 0).map(|(&phi, _)| (phi, index)));
        }
    }
    let voted_on = voted_on(function, &unused);
    unused.retain(|&(phi, _)| !voted_on.contains(phi));
    unused
}

/// What makes up the scalars that stay stale for some lanes. Those lanes need what the others bring, used by them or not.
fn voted_on(function: &Function, unused: &[(Value, usize)]) -> EntitySet<Value> {
    let (mut found, unused) = (EntitySet::new(), FxHashSet::from_iter(unused));
    let stays_stale = |&phi: &Value| {
        let mut inputs = function[phi].args.iter().enumerate();
        function[phi].shared
            && inputs.any(|(index, &arg)| function[arg].op == Op::Stale && !unused.contains(&(phi, index)))
    };
    let mut work: Vec<Value> =
        function.blocks().flat_map(|block| &function[block].phis).copied().filter(stays_stale).collect();
    while let Some(value) = work.pop() {
        if found.insert(value) {
            work.extend(&function[value].args);
        }
    }
    found
}

impl UseSearch<'_> {
    fn live_in(&self, block: Block) -> &[Value] {
        let (function, layout) = (self.planner.function, self.planner.layout);
        let of_phis = || {
            let mut may_be_tainted = Marks::new(function);
            for &value in &layout.schedule.values {
                let node = &function[value];
                if matches!(node.op, Op::Phi)
                    || !node.op.is_pinned() && node.args.iter().any(|&arg| may_be_tainted.contains(arg))
                {
                    may_be_tainted.insert(value);
                }
            }
            let uses = layout.schedule.use_sites(function, &layout.dominators, |value| may_be_tainted.contains(value));
            Liveness::new(function, &layout.schedule, uses)
        };
        self.liveness.get_or_init(of_phis).live_in(block)
    }

    /// The bits that reach an effect or a branch on some path that the facts allow.
    fn used(&mut self, start: Block, facts: Facts, taint: Taint) -> u128 {
        let (planner, function) = (self.planner, self.planner.function);
        let every = |taint: &Taint| taint.iter().fold(0, |all, (_, bits)| all | bits);
        let (all, mut used, mut budget) = (every(&taint), 0, BUDGET);
        self.seen.clear();
        let mut work = vec![(start, facts, taint)];
        while let Some(mut state) = work.pop()
            && used != all
        {
            state.2.retain(|(_, bits)| bits & !used != 0);
            state.2.sort_unstable_by_key(|entry| entry.0);
            if state.2.is_empty() || self.seen.contains(&state) {
                continue;
            }
            let (site, mut facts) = (LaneBlock { block: state.0, active: true }, state.1.clone());
            budget = budget.saturating_sub(planner.layout.schedule.list(site.block).len() + 16);
            if budget == 0 {
                used |= every(&state.2);
                continue;
            }
            let mut tainted: Vec<Value> = state.2.iter().map(|entry| entry.0).collect();
            state.2.iter().for_each(|&(value, bits)| self.bits[value] = bits);
            self.seen.insert(state);
            used = self.spread(site, &mut facts, &mut tainted, [used, all]);
            for (next, facts) in (used != all).then(|| planner.ways_out(site, facts)).into_iter().flatten() {
                let is_kept = |&value: &Value| {
                    self.bits[value] & !used != 0 && self.live_in(next.block).binary_search(&value).is_ok()
                };
                let kept = tainted.iter().copied().filter(is_kept).map(|value| (value, value));
                let taint = function
                    .passed(site.block, next.block)
                    .chain(kept)
                    .map(|(value, source)| (value, self.bits[source]));
                let taint: Taint = taint.filter(|(_, bits)| bits & !used != 0).collect();
                work.extend(
                    (!taint.is_empty()).then(|| (next.block, planner.cross(site.block, next.block, &facts), taint)),
                );
            }
            tainted.into_iter().for_each(|value| self.bits[value] = 0);
        }
        used
    }

    /// Takes the taint through a block, and returns the bits that are used by its end.
    fn spread(
        &mut self,
        site: LaneBlock,
        facts: &mut Facts,
        tainted: &mut Vec<Value>,
        [mut used, all]: [u128; 2],
    ) -> u128 {
        let function = self.planner.function;
        for &value in self.planner.layout.schedule.list(site.block) {
            self.planner.define(site, value, facts);
            let node = &function[value];
            let of = |args: &[Value]| args.iter().fold(0, |all, &arg| all | self.bits[arg]);
            let mut bits = of(&node.args);
            if bits != 0
                && let Some([test, then, otherwise]) = function.as_op(Op::Select, value)
                && let Some(truth) = facts.truth(function, test)
            {
                bits = of(&[test, if truth { then } else { otherwise }]);
            }
            if bits != 0 && matches!(node.op, Op::And | Op::Or) {
                let decides = |&&arg: &&Value| facts.truth(function, arg) == Some(node.op == Op::Or);
                bits = node.args.iter().find(decides).map_or(bits, |&arg| self.bits[arg]);
            }
            if bits != 0 && node.op.is_pinned() {
                used |= bits;
                if used == all {
                    return all;
                }
            }
            let (old, new) = (self.bits[value], bits & !used);
            if old != new {
                self.bits[value] = new;
                tainted.extend((old == 0).then_some(value));
            }
        }
        used | function[site.block].terminator.condition().map_or(0, |test| self.bits[test])
    }
}
