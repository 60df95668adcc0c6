//! Puts a barrier between the accesses by which lanes of one wavefront exchange values. In the binary, lockstep is enough.
//!
//! ```text
//! store plain (index %slots %id) %x            store plain (index %slots %id) %x
//!                                         =>   wavebarrier
//! load plain (index %slots (xor %id 1))        load plain (index %slots (xor %id 1))
//! ```
//!
//! A compiler keeps two accesses in order unless it can tell that they differ, so the danger lies in the addresses that
//! follow from a work-item's number. Those are the ones that a [`Rehearsal`] works out.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::rehearsal::{Exchange, Rehearsal};
use super::{are_own, conflict, is_one_row, shared_space, writes};
use crate::analysis::aliases::{Spot, qualifiers, root};
use crate::analysis::{Dominators, Layout, Uniformity, sized};
use crate::passes::pass::Pass;
use crate::{Block, Builder, Fences, Function, Loss, Op, Space, Terminator, Type, Value};

pub const PASS: Pass = Pass::new("exchanges", separate_exchanges).regrouping();

/// The most accesses since a barrier that are held against each other. Past that, all are suspects.
const MOST_PENDING: usize = 48;

fn separate_exchanges(b: &mut Builder) -> bool {
    if b.signature.wave_size.is_none() || b.signature.group_items() == 1 {
        return false;
    }
    let layout = b.layout();
    let mut suspects = suspects(b, &layout);
    let is_callee = b.signature.frame.is_some();
    suspects.retain(|&access| !is_callee || shared_space(b, access) == Some(Space::Local));
    if suspects.is_empty() {
        return false;
    }
    let uniformity = Uniformity::new(b, &layout);
    let rehearsed = Rehearsal::new(b, &layout, &uniformity, &suspects).exchanges();
    let mut exchanges = Vec::from_iter(rehearsed.iter().flatten().copied());
    if rehearsed.as_ref().is_some_and(BTreeSet::is_empty) && !b.signature.keeps_lockstep && !is_callee {
        return false;
    }
    let mut converged = EntitySet::new();
    converged.extend(b.blocks().filter(|&block| uniformity.is_converged(block)));
    let mut places: SecondaryMap<Value, BodyPosition> = sized(b.value_count());
    for block in b.blocks() {
        b[block].body.iter().enumerate().for_each(|(index, &value)| places[value] = (block, index));
    }
    let rank = |access: Value| (layout.loops.position(places[access].0), places[access].1);
    // A function's arguments, and whether a lane in lockstep is on, count as data, of which a rehearsal knows too little.
    // So each access waits for the last.
    if b.signature.keeps_lockstep || is_callee || rehearsed.is_none() {
        suspects.sort_by_key(|&access| rank(access));
        let in_order = |pair: &[Value]| Exchange { first: pair[0], second: pair[1], in_one_round: true };
        exchanges.extend(suspects.windows(2).map(in_order));
        let mut next_rounds = BTreeMap::new();
        for &access in &suspects {
            for header in layout.loops.enclosing(places[access].0) {
                let exchange = Exchange { first: access, second: access, in_one_round: false };
                next_rounds.entry(header).or_insert(exchange).first = access;
            }
        }
        exchanges.extend(next_rounds.into_values().filter(|exchange| exchange.first != exchange.second));
    }
    exchanges.sort_by_key(|exchange| (!exchange.in_one_round, rank(exchange.second)));
    let (barriers, forks) = Default::default();
    let mut plan = BarrierPlan { layout: &layout, converged, places, barriers, forks };
    exchanges.into_iter().for_each(|exchange| plan.separate(b, exchange));

    for &(block, index) in plan.barriers.iter().rev() {
        let is_for_group = b.signature.is_one_wavefront() && plan.converged.contains(block);
        b.origin = b[block].body.get(index).or(b[block].body.last()).map_or(b.origin, |&near| b[near].origin);
        let barrier =
            b.unplaced(if is_for_group { Op::Barrier(Fences::Both) } else { Op::WaveBarrier }, Type::VOID, &[]);
        b[block].body.insert(index, barrier);
    }
    for (&fork, &(side, origin)) in &plan.forks {
        b.origin = origin;
        let is_for_group = b.signature.is_one_wavefront() && plan.converged.contains(fork);
        let (block, op) = match side.and_then(|side| run_in_turn(b, fork, side)) {
            Some(between) => (between, if is_for_group { Op::Barrier(Fences::Both) } else { Op::WaveBarrier }),
            None => (fork, Op::Gap { note: b.signature.loss("exchange", Loss::AcrossSides), unmasked: false }),
        };
        b.append(block, op, Type::VOID, &[]);
    }
    !plan.barriers.is_empty() || !plan.forks.is_empty()
}

/// The accesses that may meet another lane's with no barrier in between.
fn suspects(f: &Function, layout: &Layout) -> Vec<Value> {
    let accesses = || f.pinned().map(|(_, value)| value).filter(|&value| shared_space(f, value).is_some());
    let has_one_buffer = f.signature.is_one_wavefront();
    // A pointer that is computed may lead into any array of its space.
    let array = |access: Value| {
        let base = root(f, f[access].args[0]);
        let is_named = matches!(f[base].op, Op::Param(_) | Op::Address(_));
        let may_be_shared =
            has_one_buffer && f[base].ty.space() == Some(Space::Global) && !qualifiers(f, base).restrict;
        (shared_space(f, access), (is_named && !may_be_shared).then_some(base))
    };
    let may_share = |one: (Option<Space>, Option<Value>), other: (Option<Space>, Option<Value>)| {
        one.0 == other.0 && (one.1 == other.1 || one.1.is_none() || other.1.is_none())
    };
    let written: BTreeSet<_> = accesses().filter(|&access| writes(f, access)).map(array).collect();
    let relevant = accesses().filter(|&access| written.iter().any(|&other| may_share(array(access), other)));
    let relevant: FxHashMap<Value, Option<Spot>> = relevant.map(|access| (access, Spot::of(f, access))).collect();
    let is_one_row = is_one_row(f);
    let may_meet = |pair: [Value; 2]| {
        let is_update = f[pair[0]].args[0] == f[pair[1]].args[0]
            && layout.schedule.block(pair[0]) == layout.schedule.block(pair[1])
            && pair.iter().all(|&access| !matches!(f[access].op, Op::Atomic(_)))
            && (pair[0] == pair[1] || shared_space(f, pair[0]) != Some(Space::Local));
        let are_own = match pair.map(|access| &relevant[&access]) {
            [Some(one), Some(other)] => are_own(f, [one, other], is_one_row),
            _ => false,
        };
        conflict(f, pair) && may_share(array(pair[0]), array(pair[1])) && !is_update && !are_own
    };

    let (mut found, mut pending) = (EntitySet::new(), SecondaryMap::<Block, BTreeSet<Value>>::new());
    let mut is_unsettled = relevant.len() > 1;
    while std::mem::take(&mut is_unsettled) {
        for &block in &layout.loops.order {
            let mut since_barrier = pending[block].clone();
            for &value in &f[block].body {
                if let Op::Barrier(_) = f[value].op {
                    since_barrier.clear();
                } else if relevant.contains_key(&value) {
                    for pair in since_barrier.iter().map(|&early| [early, value]) {
                        if !pair.iter().all(|&access| found.contains(access)) && may_meet(pair) {
                            found.extend(pair);
                        }
                    }
                    since_barrier.insert(value);
                }
                if since_barrier.len() > MOST_PENDING {
                    return accesses().filter(|access| relevant.contains_key(access)).collect();
                }
            }
            // The sides of a branch run one after the other, in an order that is not known.
            let sides = f[block].terminator.successors().iter().copied();
            let neighbour = layout.loops.order.get(layout.loops.position(block) as usize + 1).copied();
            for next in sides.chain(neighbour) {
                let known = pending[next].len();
                pending[next].extend(&since_barrier);
                is_unsettled |= pending[next].len() > known && layout.dominators.goes_back(block, next);
            }
        }
    }
    found.iter().collect()
}

/// A block, and an index in its body.
type BodyPosition = (Block, usize);

struct BarrierPlan<'a> {
    layout: &'a Layout,
    converged: EntitySet<Block>,
    places: SecondaryMap<Value, BodyPosition>,
    barriers: BTreeSet<BodyPosition>,
    /// The branches whose sides must run in turn, each with the side that can go first, if any, and an access's address.
    forks: BTreeMap<Block, (Option<usize>, u64)>,
}

impl BarrierPlan<'_> {
    /// Within a round.
    fn leads_to(&self, f: &Function, from: Block, to: Block) -> bool {
        let dominators = &self.layout.dominators;
        let (mut seen, mut work) = (FxHashSet::default(), vec![from]);
        while let Some(block) = work.pop() {
            if dominators.dominates(block, to) {
                return true;
            }
            let is_on_the_way = |next: Block| {
                !dominators.goes_back(block, next) && dominators.position(next) <= dominators.position(to)
            };
            work.extend(
                f[block].terminator.successors().iter().filter(|&&next| is_on_the_way(next) && seen.insert(next)),
            );
        }
        false
    }

    fn separate(&mut self, f: &Function, Exchange { first, second, in_one_round }: Exchange) {
        let Layout { dominators, loops, .. } = self.layout;
        let [early, late] = [first, second].map(|access| self.places[access]);
        let fork = dominators.meet(early.0, late.0);
        let is_forward = if early.0 == late.0 { early.1 < late.1 } else { self.leads_to(f, early.0, late.0) };
        // A loop inside one side counts rounds too.
        if !is_forward && !f.signature.keeps_lockstep && (in_one_round || !self.leads_to(f, late.0, early.0)) {
            let leader = if f[first].origin <= f[second].origin { early.0 } else { late.0 };
            let side = f[fork].terminator.successors().iter().position(|&side| dominators.dominates(side, leader));
            let turns = self.forks.entry(fork).or_insert((side, f[second].origin));
            turns.0 = turns.0.filter(|&own| Some(own) == side);
            if in_one_round || loops.enclosing(fork).next().is_none() {
                return;
            }
        }
        // The places on the way to the second access that the lanes of the first one pass too.
        let mut way = vec![late.0];
        while let Some(&block) = way.last().filter(|&&block| block != fork) {
            let parent = dominators.parent(block);
            if is_forward && !self.leads_to(f, early.0, parent) {
                break;
            }
            way.push(parent);
        }
        let is_fit =
            |block: &&Block| self.converged.contains(**block) && loops.left_between(**block, early.0).next().is_none();
        let block = way.iter().find(is_fit).or(way.last()).copied().unwrap_or(fork);
        let place = if block == late.0 { late } else { (block, f[block].body.len()) };
        let start = if is_forward && block == early.0 { early.1 + 1 } else { 0 };
        let is_separated = self.barriers.range((block, start)..=place).next().is_some()
            || !is_forward
                && block == early.0
                && self.barriers.range((block, early.1 + 1)..=(block, usize::MAX)).next().is_some();
        if !is_separated {
            self.barriers.insert(place);
        }
    }
}

/// Turns `if (c) A else B` into `if (c) A; if (!c) B`, where `side` says which is `A`. Returns the block in between.
fn run_in_turn(b: &mut Builder, fork: Block, side: usize) -> Option<Block> {
    let Terminator::Branch(test, targets) = b[fork].terminator else { return None };
    let dominators = Dominators::of(b);
    let (first, second) = (targets[side], targets[1 - side]);
    let inside: Vec<Block> =
        dominators.order.iter().copied().filter(|&block| dominators.dominates(first, block)).collect();
    let edges =
        inside.iter().flat_map(|&block| b[block].terminator.successors().iter().map(move |&next| (block, next)));
    let mut exits: Vec<(Block, Block)> = edges.filter(|edge| !dominators.dominates(first, edge.1)).collect();
    let returns: Vec<Block> =
        inside.iter().copied().filter(|&block| b[block].terminator == Terminator::Return).collect();
    let has_one_end = exits.iter().all(|edge| edge.1 == exits[0].1 && edge.1 != second && returns.is_empty());
    if dominators.predecessors[first].iter().any(|&from| from != fork && !dominators.dominates(first, from))
        || !has_one_end
    {
        return None;
    }
    let join = exits.first().map_or_else(|| b.add_block(), |edge| edge.1);
    for block in returns {
        b.terminate(block, Terminator::Jump(join));
        exits.push((block, join));
    }
    let (between, skipped) = (b.add_block(), b.split_edge(fork, second));
    let passed: Vec<Vec<Value>> = exits.iter().map(|&(from, _)| b.redirect(from, join, between)).collect();
    let to_second = b.redirect(skipped, second, between);
    let mut next = [join, second];
    next.swap(0, side);
    b.terminate(between, Terminator::Branch(test, next));
    for (index, phi) in b[join].phis.clone().into_iter().enumerate() {
        let (ty, origin) = (b[phi].ty, b[phi].origin);
        let (carried, junk) = (b.add_phi(between, ty, origin), b.undef(ty));
        b[carried].args = passed.iter().map(|values| values[index]).chain([junk]).collect();
        b[phi].args.push(carried);
    }
    b[second].phis.clone().into_iter().zip(to_second).for_each(|(phi, value)| b[phi].args.push(value));
    Some(between)
}
