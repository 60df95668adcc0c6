//! Finds the inputs of phis that are never used, because the flags that come with them steer around every use.
//!
//! Where a compiler passes "any value" into a join, the register holds whatever was there last. Left alone, that keeps
//! unrelated values alive and ties them into one variable.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::facts::Facts;
use super::plan::{Plan, Planner, Site};
use crate::analysis::Liveness;
use crate::{Block, Op, Value};

/// How many operations the search from one edge may look at.
const BUDGET: usize = 4000;

/// For each value, a bit for each of the phis under study that it is made from.
type Taint = FxHashMap<Value, u128>;

struct Search<'a> {
    planner: &'a Planner<'a>,
    liveness: OnceCell<Liveness>,
}

/// Each unused input, as its phi and its index among the arguments.
pub(super) fn unused_inputs(planner: &Planner, plan: &Plan) -> Vec<(Value, usize)> {
    let (function, search) = (planner.function, Search { planner, liveness: OnceCell::new() });
    let mut unused = Vec::new();
    for &site in &plan.order {
        let &[join] = function[site.block].terminator.successors() else { continue };
        if function[join].phis.is_empty() {
            continue;
        }
        let Some(index) = function[join].predecessors.iter().position(|&from| from == site.block) else { continue };
        let mut facts = plan.anchors[&site].facts.clone();
        planner.run(site, &mut facts);
        let facts = planner.cross(site.block, join, &facts);
        // Without a fact of its own the edge is like any other, and only a marked input is worth the search.
        let has_own_facts = plan.anchors.get(&Site { block: join, ..site }).is_some_and(|anchor| anchor.facts != facts);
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
    unused
}

impl Search<'_> {
    fn is_live_in(&self, block: Block, value: Value) -> bool {
        let (function, layout) = (self.planner.function, self.planner.layout);
        let liveness = self.liveness.get_or_init(|| {
            let mut uses = layout.schedule.use_sites(function, &layout.dominators);
            uses.retain(|&(value, _)| !function[value].args.is_empty());
            Liveness::new(function, &layout.schedule, uses)
        });
        liveness.live_in(block).binary_search(&value).is_ok()
    }

    /// The bits that reach an effect or a branch on some path that the facts allow.
    fn used(&self, start: Block, facts: Facts, taint: Taint) -> u128 {
        let function = self.planner.function;
        let (all, mut used, mut budget, mut seen) =
            (taint.values().fold(0, |all, bits| all | bits), 0, BUDGET, Vec::new());
        let mut work = vec![(start, facts, taint)];
        while let Some(mut state) = work.pop() {
            state.2.retain(|_, bits| *bits & !used != 0);
            if state.2.is_empty() || seen.contains(&state) {
                continue;
            }
            seen.push(state.clone());
            let (block, mut facts, mut taint) = state;
            let (site, list) = (Site { block, active: true }, self.planner.layout.schedule.list(block));
            budget = budget.saturating_sub(list.len() + 16);
            if budget == 0 {
                used = taint.values().fold(used, |used, bits| used | bits);
                continue;
            }
            for &value in list {
                self.planner.define(site, value, &mut facts);
                let node = &function[value];
                let ignored = function
                    .as_op::<3>(Op::Select, value)
                    .and_then(|[test, ..]| facts.truth(function, test))
                    .map(|truth| 1 + usize::from(truth));
                let read = node.args.iter().enumerate().filter(|&(index, _)| Some(index) != ignored);
                let bits = read.filter_map(|(_, arg)| taint.get(arg)).fold(0, |all, bits| all | bits);
                used |= if node.op.is_pinned() { bits } else { 0 };
                if used == all {
                    return all;
                }
                match bits & !used {
                    0 => taint.remove(&value),
                    bits => taint.insert(value, bits),
                };
            }
            used |= function[block].terminator.condition().and_then(|test| taint.get(&test)).unwrap_or(&0);
            for (next, facts) in self.planner.ways_out(site, facts) {
                let passed =
                    function[next.block].phis.iter().map(|&phi| (phi, function.incoming(phi, next.block, block)));
                let kept =
                    taint.keys().filter(|&&value| self.is_live_in(next.block, value)).map(|&value| (value, value));
                let taint =
                    passed.chain(kept).filter_map(|(value, source)| Some((value, *taint.get(&source)?))).collect();
                work.push((next.block, self.planner.cross(block, next.block, &facts), taint));
            }
        }
        used
    }
}
