//! Makes vectors of scalars again. Where a vector is built from like operations, those become one operation, and the
//! same is tried for their operands. This is Larsen and Amarasinghe's superword-level parallelism, for reading's sake.
//!
//! ```text
//! v = (a.x + b.x, a.y + b.y)  =>  v = a + b
//! store out[2], v.x               store out[2..4], v
//! store out[3], v.y
//! ```

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{EntityRef, SecondaryMap};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::analysis::Layout;
use crate::analysis::aliases::Spot;
use crate::passes::pass::{Context, Pass};
use crate::passes::pass::{Lanewise, MOST_ROUNDS};
use crate::rules::RuleSet;
use crate::{Args, Builder, Function, Math, Op, Type, Value};

pub const PASS: Pass = Pass::in_context("vectors", pack).idiom();
pub const REQUIRED: Pass = Pass::in_context("vectors", pack);
pub const STORES: Pass = Pass::in_context("vector-stores", join_stores).idiom();

/// How many levels of operands decide whether a pack is worth it.
pub const LOOKAHEAD: u32 = 3;

/// Like operations that become the lanes of one.
struct Pack {
    lanes: Args,
    /// For each operand, its value in each lane.
    columns: Vec<Args>,
    is_kept: bool,
}

/// What it takes to say some scalars as one vector.
#[derive(Clone, Copy, PartialEq)]
pub enum Cost {
    Free,
    Constants,
    Gather,
}

pub struct Packer<'a> {
    is_lanewise: Lanewise,
    pub f: &'a Function,
    layout: &'a Layout,
    packs: Vec<Pack>,
    home: SecondaryMap<Value, Option<usize>>,
}

/// Whether accesses go to one element after another, and were one instruction.
fn are_adjacent(f: &Function, accesses: &[Value]) -> bool {
    let distance = |pair: &[Value]| Spot::of(f, pair[0])?.distance(&Spot::of(f, pair[1])?);
    accesses.windows(2).all(|pair| {
        f[pair[0]].origin == f[pair[1]].origin && f[pair[0]].op == f[pair[1]].op && distance(pair) == Some(1)
    })
}

impl<'a> Packer<'a> {
    pub fn new(f: &'a Function, layout: &'a Layout, is_lanewise: Lanewise) -> Packer<'a> {
        Packer { is_lanewise, f, layout, packs: Vec::new(), home: SecondaryMap::new() }
    }

    fn are_alike(&self, left: Value, right: Value) -> bool {
        let (f, schedule) = (self.f, &self.layout.schedule);
        let types =
            |value: Value| f[value].args.iter().chain([value].iter()).map(|&part| f[part].ty).collect::<Vec<_>>();
        f[left].op == f[right].op
            && [left, right].iter().all(|&value| self.home[value].is_none() && (self.is_lanewise)(f, value))
            && schedule.block(left) == schedule.block(right)
            && types(left) == types(right)
    }

    /// The vector that a scalar is a lane of, or will be.
    fn source(&self, value: Value) -> Option<Value> {
        match self.f[value].op {
            Op::Extract(_) => Some(self.f[value].args[0]),
            _ => self.home[value].map(|pack| self.packs[pack].lanes[0]),
        }
    }

    /// How well two scalars would do as neighbouring lanes.
    pub fn affinity(&self, left: Value, right: Value, depth: u32) -> u32 {
        let f = self.f;
        if left == right || self.source(left).is_some_and(|source| self.source(right) == Some(source)) {
            return 4;
        }
        if depth == 0 || f[left].op == Op::Phi || !self.are_alike(left, right) {
            return u32::from(std::mem::discriminant(&f[left].op) == std::mem::discriminant(&f[right].op));
        }
        let best =
            |&own: &Value| f[right].args.iter().map(|&other| self.affinity(own, other, depth - 1)).max().unwrap_or(0);
        1 + f[left].args.iter().map(best).sum::<u32>() / f[left].args.len() as u32
    }

    fn columns(&self, lanes: &[Value]) -> Vec<Args> {
        let first = &self.f[lanes[0]];
        let mut columns = vec![Args::new(); first.args.len()];
        for &lane in lanes {
            let mut args = self.f[lane].args.clone();
            let fit = |x: Value, y: Value| self.affinity(first.args[0], x, 2) + self.affinity(first.args[1], y, 2);
            let may_swap =
                first.op.is_commutative() || matches!(first.op, Op::Math(Math::Fma | Math::Fmin | Math::Fmax));
            if may_swap && lane != lanes[0] && fit(args[1], args[0]) > fit(args[0], args[1]) {
                args.swap(0, 1);
            }
            columns.iter_mut().zip(args).for_each(|(column, arg)| column.push(arg));
        }
        columns
    }

    pub fn cost(&self, column: &[Value], depth: u32) -> Cost {
        let (first, distinct) = (column[0], distinct(column));
        if distinct.len() == 1
            || self.source(first).is_some() && column.iter().all(|&lane| self.source(lane) == self.source(first))
        {
            Cost::Free
        } else if column.iter().all(|&lane| matches!(self.f[lane].op, Op::Const(_) | Op::Undef)) {
            Cost::Constants
        } else if distinct.iter().all(|&lane| self.are_alike(first, lane))
            && (depth == 0 || self.is_worth(&distinct, depth - 1))
        {
            Cost::Free
        } else {
            Cost::Gather
        }
    }

    /// A pack saves one gathering of scalars, so it may cause one.
    fn is_worth(&self, lanes: &[Value], depth: u32) -> bool {
        if ![2, 3, 4, 8, 16].contains(&lanes.len()) {
            return false;
        }
        if let Op::Load(_) = self.f[lanes[0]].op {
            return are_adjacent(self.f, lanes);
        }
        let is_phi = self.f[lanes[0]].op == Op::Phi;
        let costs: Vec<Cost> =
            self.columns(lanes).iter().map(|column| self.cost(column, if is_phi { 0 } else { depth })).collect();
        let count = |wanted: Cost| costs.iter().filter(|&&cost| cost == wanted).count();
        match count(Cost::Gather) {
            0 => true,
            1 => is_phi || count(Cost::Constants) == 0 || lanes.len() > 2,
            _ => is_phi,
        }
    }

    /// Wide vectors go first, since a narrower use can still be a swizzle.
    fn grow(&mut self) {
        let seeds = self.layout.schedule.values.iter().filter(|&&value| self.f[value].op == Op::Vector);
        let mut order = 0..;
        let mut entry = |lanes: &[Value]| (distinct(lanes).len(), Reverse(order.next()), distinct(lanes));
        let mut work: BinaryHeap<_> = seeds.map(|&vector| entry(&self.f[vector].args)).collect();
        while let Some((_, _, wanted)) = work.pop() {
            let runs: Vec<&[Value]> = wanted.chunk_by(|&left, &right| self.are_alike(left, right)).collect();
            for run in runs {
                let Some(lanes) =
                    (2..=run.len()).rev().map(|count| &run[..count]).find(|lanes| self.is_worth(lanes, LOOKAHEAD))
                else {
                    continue;
                };
                let columns = if self.f[lanes[0]].op.accesses_memory() { Vec::new() } else { self.columns(lanes) };
                work.extend(columns.iter().map(|column| entry(column)));
                lanes.iter().for_each(|&lane| self.home[lane] = Some(self.packs.len()));
                self.packs.push(Pack { lanes: lanes.into(), columns, is_kept: true });
            }
        }
    }

    /// The groups of packs that would have to come before themselves.
    fn cycles(&self) -> Vec<Vec<usize>> {
        let kept = |value: Value| self.home[value].filter(|&pack| self.packs[pack].is_kept);
        let node = |value: Value| kept(value).map_or(value, |pack| self.packs[pack].lanes[0]).index() as u32;
        let mut edges: Vec<(u32, u32)> = Vec::new();
        for &value in self.layout.schedule.values.iter().filter(|&&value| self.f[value].op != Op::Phi) {
            edges.extend(self.f[value].args.iter().map(|&arg| (node(value), node(arg))));
        }
        for &block in &self.layout.dominators.order {
            let pairs = self.f[block].body.windows(2).map(|pair| (node(pair[1]), node(pair[0])));
            edges.extend(pairs.filter(|(later, earlier)| later != earlier));
        }
        let graph: DiGraph<(), ()> = DiGraph::from_edges(edges);
        let is_cycle = |part: &Vec<NodeIndex>| part.len() > 1 || graph.contains_edge(part[0], part[0]);
        let packs = |part: Vec<NodeIndex>| part.iter().filter_map(|node| kept(Value::new(node.index()))).collect();
        kosaraju_scc(&graph).into_iter().filter(is_cycle).map(packs).collect()
    }

    fn break_cycles(&mut self) {
        for round in 0.. {
            let cycles = if self.packs.is_empty() { Vec::new() } else { self.cycles() };
            if cycles.is_empty() {
                break;
            }
            for mut packs in cycles {
                packs.sort_unstable();
                let spared = if round < MOST_ROUNDS { packs.len() - 1 } else { 0 };
                packs[spared..].iter().for_each(|&pack| self.packs[pack].is_kept = false);
            }
        }
    }
}

pub fn distinct(values: &[Value]) -> Args {
    values
        .iter()
        .enumerate()
        .filter(|&(index, value)| !values[..index].contains(value))
        .map(|(_, &value)| value)
        .collect()
}

/// Joins the stores that one instruction was cut into, where their values are a vector anyway.
fn join_stores(b: &mut Builder, context: &mut Context) -> bool {
    let runs = b.blocks().flat_map(|block| {
        b[block].body.chunk_by(|&left, &right| b[left].ty == Type::VOID && are_adjacent(b, &[left, right]))
    });
    let with_values: Vec<_> = runs
        .filter(|run| (2..=4).contains(&run.len()) && b[b[run[0]].args[1]].ty.is_float())
        .map(|run| (run.to_vec(), run.iter().map(|&store| b[store].args[1]).collect::<Args>()))
        .collect();
    if with_values.is_empty() {
        return false;
    }
    let layout = b.layout();
    let packer = Packer::new(b, &layout, context.language.is_lanewise);
    let is_vector = |(stores, values): &(Vec<Value>, Args)| {
        let is_plain = Spot::of(b, stores[0]).is_some_and(|spot| !b[spot.base].op.is_offset());
        is_plain && distinct(values).len() == values.len() && packer.cost(values, LOOKAHEAD) == Cost::Free
    };
    let runs: Vec<_> = with_values.into_iter().filter(is_vector).collect();
    for (stores, values) in &runs {
        b.origin = b[stores[0]].origin;
        b[stores[0]].args[1] = b.vector(values);
        stores[1..].iter().for_each(|&store| b.merge_into(store, stores[0]));
    }
    !runs.is_empty()
}

/// Counts as a change wherever the rules for vectors have something to look at.
fn pack(b: &mut Builder, context: &mut Context) -> bool {
    if !b.live().values.iter().any(|&value| matches!(b[value].op, Op::Vector | Op::FMul)) {
        return false;
    }
    let layout = b.layout();
    // Vectors are made of lanes that are about to be replaced, so no rule may look at them yet.
    let no_rules = RuleSet::EMPTY;
    let b = &mut Builder::new(b, &no_rules);
    let mut packer = Packer::new(b, &layout, context.language.is_lanewise);
    packer.grow();
    packer.break_cycles();
    let mut replaced = Vec::new();
    for Pack { lanes, columns, .. } in packer.packs.into_iter().filter(|pack| pack.is_kept) {
        let (first, block) = (b[lanes[0]].clone(), layout.schedule.block(lanes[0]));
        b.origin = first.origin;
        let args: Args = if first.op.accesses_memory() {
            first.args
        } else {
            columns.iter().map(|column| b.vector(column)).collect()
        };
        let vector = b.add_node(first.op, first.ty.vector(lanes.len() as u32), &args, first.origin);
        match b[block].body.iter().position(|&value| value == lanes[0]) {
            _ if first.op == Op::Phi => b[block].phis.push(vector),
            Some(position) => b[block].body.insert(position, vector),
            None => {}
        }
        replaced.extend(lanes.iter().zip(0..).map(|(&old, lane)| (old, b.extract(vector, lane))));
    }
    replaced.into_iter().for_each(|(old, new)| b.replace(old, new));
    true
}
