//! Gives each cycle one entry, by sending all its entries through a dispatch on a selector. No block is copied.
//!
//! ```text
//! start: branch %c a b               =>    head: %to = phi 0, 1, ...
//! a:     ...; jump b                             branch (eq %to 0) a b
//! b:     ...; branch %more a done          a:    ...; jump head
//!                                          b:    ...; branch %more head done
//! ```

use std::collections::BTreeSet;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;

use crate::analysis::Dominators;
use crate::passes::pass::Pass;
use crate::passes::wave::skips::Fork;
use crate::{Block, Builder, Function, Op, Terminator, Type, Value};

pub const PASS: Pass = Pass::new("reducible", give_loops_one_entry);
pub const LOOPS_OF_LANES: Pass = Pass::new("reducible-waves", give_loops_of_lanes_one_entry);

fn give_loops_one_entry(b: &mut Builder) -> bool {
    give_one_entry(b, |_, _| true)
}

/// Wave form. Removing the masks must know each loop that lanes leave one by one. Compilers also enter uniform loops in
/// two places, and those are best left for now, since a lane that is switched off cannot tell which way a selector goes.
fn give_loops_of_lanes_one_entry(b: &mut Builder) -> bool {
    give_one_entry(b, |f, cycle| {
        let mut forks = cycle.iter().filter_map(|&block| Fork::of(f, block));
        !f.signature.is_taken_for_compiled || forks.any(|fork| !cycle.contains(&fork.idle))
    })
}

fn give_one_entry(b: &mut Builder, is_wanted: impl Fn(&Function, &BTreeSet<Block>) -> bool) -> bool {
    let dominators = Dominators::of(b);
    if dominators.is_reducible() {
        return false;
    }
    let (mut regions, mut is_changed) = (vec![BTreeSet::from_iter(dominators.order)], false);
    while let Some(region) = regions.pop() {
        for mut cycle in cycles(b, &region) {
            let is_entry = |block: &&Block| b[**block].predecessors.iter().any(|from| !cycle.contains(from));
            let entries: Vec<Block> = cycle.iter().filter(is_entry).copied().collect();
            if entries.len() > 1 && is_wanted(b, &cycle) {
                dispatch(b, &entries);
                is_changed = true;
            } else {
                cycle.retain(|block| !entries.contains(block));
            }
            regions.push(cycle);
        }
    }
    is_changed
}

/// The strongly connected parts of a region that have more than one block.
fn cycles(function: &Function, region: &BTreeSet<Block>) -> Vec<BTreeSet<Block>> {
    let mut graph: DiGraph<Block, ()> = DiGraph::new();
    let nodes: FxHashMap<Block, _> = region.iter().map(|&block| (block, graph.add_node(block))).collect();
    for block in region {
        for next in function[*block].terminator.successors().iter().filter_map(|next| nodes.get(next)) {
            graph.add_edge(nodes[block], *next, ());
        }
    }
    let parts = kosaraju_scc(&graph).into_iter().filter(|part| part.len() > 1);
    parts.map(|part| part.into_iter().map(|node| graph[node]).collect()).collect()
}

fn dispatch(b: &mut Builder, entries: &[Block]) {
    let (header, origin) = (b.add_block(), b.origin);
    let mut edges: Vec<(usize, Vec<Value>)> = Vec::new();
    for (number, &entry) in entries.iter().enumerate() {
        for from in b[entry].predecessors.clone() {
            let edge = b.split_edge(from, entry);
            edges.push((number, b.redirect(edge, entry, header)));
        }
    }
    let selector = b.add_phi(header, Type::I32, origin);
    b[selector].args = edges.iter().map(|&(number, _)| b.constant(Type::I32, number as u64)).collect();
    let mut test = header;
    for (number, &entry) in entries.iter().enumerate() {
        for (position, phi) in std::mem::take(&mut b[entry].phis).into_iter().enumerate() {
            let ty = b[phi].ty;
            let junk = b.undef(ty);
            b[phi].args =
                edges.iter().map(|(target, passed)| if *target == number { passed[position] } else { junk }).collect();
            b[header].phis.push(phi);
        }
        if number + 1 == entries.len() {
            b.terminate(test, Terminator::Jump(entry));
        } else {
            let (is_chosen, rest) = (b.apply_constant(Op::Eq, selector, number as u64), b.add_block());
            b.terminate(test, Terminator::Branch(is_chosen, [entry, rest]));
            test = rest;
        }
    }
}
