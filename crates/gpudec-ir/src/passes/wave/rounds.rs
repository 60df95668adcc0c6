//! Keeps work in the round of a loop in which the wavefront did it.
//!
//! For one lane, what it does just before it leaves a loop may as well come after the loop. But there it would meet the
//! lanes of all the other rounds. So where that matters, an [`Op::Break`] holds the block in the loop:
//!
//! ```text
//! header: branch (eq (readfirst %key) %key) served header
//! served: %peers = ballot true
//!         branch (break) end header     ; in place of `jump end`
//! ```

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::analysis::{Dominators, Layout, Loops, Marks, Uniformity, live_values};
use crate::passes::pass::Pass;
use crate::{Block, Builder, Function, Op, Space, Terminator, Type, Value};

pub const IDLE_BREAKS: Pass = Pass::new("idle-breaks", drop_idle_breaks);

/// The operations in loops whose meaning depends on the round, each with its block.
pub fn bound_operations(f: &Function, loops: &Loops) -> Vec<(Block, Value)> {
    let exchanging = exchanging_waterfalls(f, loops);
    let (mut bound, mut locks, mut chosen) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
    for &block in loops.order.iter().filter(|&&block| loops.enclosing(block).next().is_some()) {
        let mut read = FxHashSet::default();
        for &value in &f[block].body {
            let (op, pointer) = (f[value].op, f[value].args.first().copied());
            let is_bound = match op {
                Op::Barrier(_) | Op::Invoke(_) | Op::Break | Op::AnyBits | Op::AnyLane => false,
                Op::ReadFirst | Op::Ballot => {
                    chosen.extend(loops.enclosing(block).next());
                    true
                }
                _ if !op.accesses_memory() => op.is_convergent(),
                _ if pointer.is_some_and(|pointer| f[pointer].ty.space() == Some(Space::Private)) => false,
                _ if loops.enclosing(block).any(|header| exchanging.contains(&header)) => true,
                Op::Load(_) => {
                    if loops.enclosing(block).next().is_some_and(|header| chosen.contains(&header)) {
                        read.insert(pointer);
                    }
                    false
                }
                // It frees a lock that the other lanes are waiting for, or the lanes take turns to update one place.
                _ => locks.contains(&pointer) || read.contains(&pointer),
            };
            if is_bound {
                bound.push((block, value));
            }
            if let Op::Atomic(_) = op {
                locks.insert(pointer);
            }
        }
    }
    bound
}

/// The loops that serve the lanes in turns, in which one turn may read or overwrite what another has stored.
fn exchanging_waterfalls(f: &Function, loops: &Loops) -> FxHashSet<Block> {
    let exchanges = |header: &Block| {
        let work = || loops.body(*header).iter().flat_map(|&block| &f[block].body).copied();
        let serves =
            |read: Value| f[read].op == Op::ReadFirst && f.find(Op::Eq, Type::BOOL, &[read, f[read].args[0]]).is_some();
        if !f[*header].body.iter().any(|&read| serves(read)) {
            return false;
        }
        let spaces = |is_wanted: fn(Op) -> bool| -> Vec<Space> {
            let accesses = work().filter(|&value| f[value].op.accesses_memory() && is_wanted(f[value].op));
            accesses.filter_map(|access| f[f[access].args[0]].ty.space()).filter(|&own| own != Space::Private).collect()
        };
        let (all, written) = (spaces(|_| true), spaces(|op| !matches!(op, Op::Load(_))));
        let may_meet = |own: Space, other: Space| own == other || [own, other].contains(&Space::Generic);
        written.iter().any(|&own| all.iter().filter(|&&other| may_meet(own, other)).count() > 1)
    };
    loops.order.iter().copied().filter(|&block| loops.is_header(block)).filter(exchanges).collect()
}

/// Wave form. Two loops may start at one instruction. The lanes that have left the inner one wait for the rest, so where
/// that matters the outer one gets a header of its own.
pub fn separate_loops(b: &mut Builder) {
    let layout = b.control_flow();
    let loops = &layout.loops;
    let is_shared = |&header: &Block| loops.is_header(header) && b[header].predecessors.len() > 2;
    let headers: Vec<Block> = loops.order.iter().copied().filter(is_shared).collect();
    let bound = if headers.is_empty() { Vec::new() } else { bound_operations(b, loops) };
    for first in headers.into_iter().filter(|&header| bound.iter().any(|own| loops.contains(header, own.0))) {
        let mut latches = b[first].predecessors.to_vec();
        latches.retain(|&from| loops.contains(first, from));
        let test_of = |latch: Block| {
            if b[latch].terminator.condition().is_some() { latch } else { layout.dominators.parent(latch) }
        };
        latches.sort_by_key(|&latch| loops.position(test_of(latch)));
        let waits = |latch: &Block| {
            b[test_of(*latch)]
                .terminator
                .condition()
                .is_some_and(|test| matches!(b[test].op, Op::AnyActive | Op::AnyLane))
        };
        let nest: Vec<Vec<Block>> = latches.split_inclusive(waits).map(<[Block]>::to_vec).collect();
        let mut header = first;
        for inner in &nest[..nest.len() - 1] {
            header = add_outer_header(b, header, inner);
        }
    }
}

/// Every edge to `header` but those from `latches` goes to a new block before it.
fn add_outer_header(b: &mut Builder, header: Block, latches: &[Block]) -> Block {
    let (outer, mut edges) = (b.add_block(), b[header].predecessors.clone());
    edges.retain(|from| !latches.contains(from));
    let passed: Vec<Vec<Value>> = edges.iter().map(|&from| b.redirect(from, header, outer)).collect();
    b.terminate(outer, Terminator::Jump(header));
    for (index, phi) in std::mem::take(&mut b[header].phis).into_iter().enumerate() {
        let (ty, origin, inputs) = (b[phi].ty, b[phi].origin, passed.iter().map(|values| values[index]).collect());
        if b[phi].args.iter().all(|&arg| arg == phi) {
            b[phi].args = inputs;
            b[outer].phis.push(phi);
        } else {
            let merged = b.add_phi(outer, ty, origin);
            b[merged].args = inputs;
            b[phi].args.push(merged);
            b[header].phis.push(phi);
        }
    }
    b.forget_layout();
    outer
}

/// Puts back what threading took out of its loops. `bound` has each operation's new block and value, and `sources` the
/// old block of each new one. Returns the operations whose loop is none for a single lane.
pub fn restore(
    b: &mut Builder,
    old: &Loops,
    sources: &SecondaryMap<Block, Option<Block>>,
    bound: &[(Block, Value)],
) -> Vec<Value> {
    if bound.is_empty() {
        return Vec::new();
    }
    let dominators = Dominators::of(b);
    let loops = Loops::new(&dominators);
    let old_loop = |block: Block| old.enclosing(sources[block]?).next();
    let (mut live, mut lost, mut breaks) = (None, Vec::new(), Vec::<(Block, Block)>::new());
    for &(block, value) in bound.iter().rev() {
        let mut inside = block;
        for wanted in sources[block].into_iter().flat_map(|source| old.enclosing(source)) {
            let mut above = dominators
                .ancestors(inside)
                .take_while(|&upper| sources[upper].is_none_or(|source| old.contains(wanted, source)));
            let around = loops.enclosing(inside).find(|&header| old_loop(header) == Some(wanted));
            let header =
                around.or_else(|| above.find(|&upper| loops.is_header(upper) && old_loop(upper) == Some(wanted)));
            if header.is_none_or(|header| !loops.contains(header, inside)) {
                let live = live.get_or_insert_with(|| Marks::of(b, &live_values(b, &dominators.order)));
                if !live.contains(value) {
                    break;
                }
                let Some(header) = header else {
                    lost.push(value);
                    break;
                };
                if !breaks.iter().any(|&(last, own)| own == header && dominators.dominates(inside, last)) {
                    let is_on_the_way =
                        |&later: &Block| dominators.dominates(inside, later) && old_loop(later) == Some(wanted);
                    breaks.push((dominators.order.iter().copied().rfind(is_on_the_way).unwrap_or(inside), header));
                }
            }
            inside = header.unwrap_or(inside);
        }
    }
    breaks.into_iter().rev().for_each(|(block, header)| add_break(b, block, header));
    if dominators.is_reducible() { lost } else { Vec::new() }
}

fn add_break(b: &mut Builder, block: Block, header: Block) {
    let end = b[block].body.len();
    b.origin = b[block].body.last().map_or(b.origin, |&last| b[last].origin);
    let targets = [b.split_block(block, end), b.add_block()];
    let leaves = b.append(block, Op::Break, Type::BOOL, &[]);
    b.terminate(block, Terminator::Branch(leaves, targets));
    b.terminate(targets[1], Terminator::Jump(header));
    for phi in b[header].phis.clone() {
        if b[phi].op == Op::Phi {
            b[phi].args.push(phi);
        }
    }
}

/// The targets of the [`Op::Break`] that ends a block: where it goes, and where it only seems to.
pub fn as_break(f: &Function, block: Block) -> Option<[Block; 2]> {
    match f[block].terminator {
        Terminator::Branch(test, targets) if f[test].op == Op::Break => Some(targets),
        _ => None,
    }
}

/// Whether a loop holds work that needs its rounds.
pub fn has_break(f: &Function, header: Block) -> bool {
    let mut near = f[header].predecessors.iter().flat_map(|from| f[*from].predecessors.iter().chain([from]));
    near.any(|&block| as_break(f, block).is_some_and(|[_, stay]| f.skip_empty(block, stay).1 == header))
}

/// Removes each break that holds nothing any more, or whose loop all lanes leave together.
fn drop_idle_breaks(b: &mut Builder) -> bool {
    let mut breaks: Vec<Block> = b.blocks().filter(|&block| as_break(b, block).is_some()).collect();
    if breaks.is_empty() {
        return false;
    }
    let layout = b.layout();
    let Layout { dominators, loops, .. } = &*layout;
    let (uniformity, bound) = (Uniformity::new(b, &layout), bound_operations(b, loops));
    let taken = |block: Block| {
        let targets = b[block].terminator.successors();
        if as_break(b, block).is_some() { &targets[..1] } else { targets }
    };
    let real = Loops::new(&Dominators::new(taken));
    breaks.retain(|&block| {
        let header = as_break(b, block).map_or(block, |[_, stay]| b.skip_empty(block, stay).1);
        let is_held = |own: Block| {
            let start = loops.enclosing(own).take_while(|&inner| inner != header).last().unwrap_or(own);
            loops.contains(header, own) && !real.contains(header, own) && dominators.dominates(start, block)
        };
        !(real.is_header(header) && uniformity.is_ragged(header) && bound.iter().any(|&(own, _)| is_held(own)))
    });
    breaks.iter().for_each(|&block| b.decide_branch(block, true));
    !breaks.is_empty()
}
