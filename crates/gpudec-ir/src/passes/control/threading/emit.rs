//! Builds the function that a plan describes.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::facts::Facts;
use super::plan::{Departure, LaneBlock, Planner, ThreadingPlan};
use crate::analysis::{Marks, sized};
use crate::node::copy_args;
use crate::passes::wave::rounds;
use crate::passes::wave::skips::Scalars;
use crate::rules::RuleSet;
use crate::{Block, Builder, Function, Loss, Op, SsaBuilder, Terminator, Type, Value};

struct Emitter<'a> {
    planner: &'a Planner<'a>,
    scalars: Option<&'a Scalars>,
    b: Builder<'a>,
    /// How many times each old block is written.
    copies: SecondaryMap<Block, u32>,
    /// Old values that have one definition. The rest are variables.
    direct: SecondaryMap<Value, PackedOption<Value>>,
    /// By rank, so that phis come in the order of their values.
    ssa: SsaBuilder<(u32, Value)>,
    /// Those that a phi or another block uses. Only they need to be variables.
    escaping: Marks,
    /// Those that a lane needs while it is switched off.
    needed_when_idle: Marks,
    /// What the values of the block that is being copied have become.
    current: SecondaryMap<Value, Value>,
    home: Option<Block>,
    /// What each pinned operation of an active lane has become.
    placed: SecondaryMap<Value, Option<Value>>,
    /// For a source map: the old values whose history has been handed on, and what they have become.
    claimed: EntitySet<Value>,
    last_copies: SecondaryMap<Value, PackedOption<Value>>,
}

/// Also gives the addresses of the operations that have lost their rounds.
pub fn emit(
    planner: &Planner,
    plan: &ThreadingPlan,
    scalars: Option<&Scalars>,
    rules: &RuleSet,
) -> (Function, Vec<u64>) {
    let old = planner.function;
    let mut function = Function::with_capacity(old.signature.clone(), 3 * planner.layout.schedule.values.len() / 2);
    function.blocks.reserve(5 * plan.order.len() / 2);
    let (copies, ssa, placed, claimed, last_copies) = Default::default();
    let (direct, current, escaping) = (sized(old.value_count()), sized(old.value_count()), escaping(planner));
    let (b, needed_when_idle) = (Builder::new(&mut function, rules), needed_when_idle(planner, &escaping));
    let mut emitter = Emitter {
        planner,
        scalars,
        b,
        copies,
        direct,
        ssa,
        escaping,
        needed_when_idle,
        current,
        home: None,
        placed,
        claimed,
        last_copies,
    };

    let mut blocks: SecondaryMap<LaneBlock, Block> = SecondaryMap::new();
    let mut arrivals: SecondaryMap<LaneBlock, u32> = SecondaryMap::new();
    plan.order[1..].iter().for_each(|&site| blocks[site] = emitter.b.add_block());
    for &site in &plan.order {
        emitter.copies[site.block] += 1;
        for (end, passed) in plan.anchors[site].routes.iter().filter_map(|route| route.split_last()) {
            arrivals[*end] += 1;
            passed.iter().for_each(|site| emitter.copies[site.block] += 1);
        }
    }
    for &site in &plan.order {
        let (block, anchor) = (blocks[site], &plan.anchors[site]);
        let mut facts = anchor.facts.clone();
        emitter.body(site, block, &mut facts);
        let edges: SmallVec<[Block; 2]> = match planner.step(site, &facts) {
            Departure::Return => smallvec![],
            // What a longer route copies must stay behind a break that `rounds::restore` puts at the end of this block.
            Departure::Go(_) if anchor.routes[0].len() == 1 => smallvec![block],
            Departure::Go(_) => {
                let edge = emitter.edge_from(block);
                emitter.b.terminate(block, Terminator::Jump(edge));
                smallvec![edge]
            }
            Departure::Fork(condition, _) => {
                let edges = [emitter.edge_from(block), emitter.edge_from(block)];
                let condition = emitter.read(block, condition, &facts);
                emitter.b.terminate(block, Terminator::Branch(condition, edges));
                edges.into()
            }
        };
        emitter.home = None;
        for (((_, facts), route), edge) in planner.ways_out(site, facts).into_iter().zip(&anchor.routes).zip(edges) {
            let end = emitter.route(site, route, edge, facts);
            emitter.b.terminate(edge, Terminator::Jump(blocks[end]));
            if arrivals[end] == 1 {
                emitter.ssa.continue_from(edge, blocks[end]);
            }
        }
    }

    let Emitter { mut b, ssa, placed, .. } = emitter;
    for (block, (_, variable), phi) in ssa.finish(&mut b) {
        let home = LaneBlock { block: planner.layout.schedule.block(variable), active: true };
        b[phi].shared = match scalars {
            Some(scalars) => scalars.uniform.contains(variable),
            None => old[variable].shared && blocks[home] == block,
        };
    }

    let (loops, mut sources) = (&planner.layout.loops, SecondaryMap::new());
    plan.order.iter().for_each(|&site| sources[blocks[site]] = Some(site.block));
    let bound = rounds::bound_operations(old, loops).into_iter();
    let bound = bound.filter_map(|(block, value)| Some((blocks[LaneBlock { block, active: true }], placed[value]?)));
    let bound: Vec<(Block, Value)> = bound.collect();
    let mut lost = rounds::restore(&mut b, loops, &sources, &bound);
    if !bound.is_empty() {
        let slept_in = loops_slept_through(planner, plan);
        let is_out_of_step = |block: Block| loops.enclosing(block).any(|header| slept_in.contains(header));
        lost.extend(bound.iter().filter(|own| sources[own.0].is_some_and(is_out_of_step)).map(|own| own.1));
    }
    let lost = lost.into_iter().map(|value| b[value].origin).collect();
    (function, lost)
}

fn escaping(planner: &Planner) -> Marks {
    let (f, schedule) = (planner.function, &planner.layout.schedule);
    let mut found = Marks::new(f);
    for &user in &schedule.values {
        let (is_phi, block) = (matches!(f[user].op, Op::Phi), schedule.block(user));
        f[user]
            .args
            .iter()
            .filter(|&&arg| is_phi || schedule.block(arg) != block)
            .for_each(|&arg| _ = found.insert(arg));
    }
    for block in f.blocks() {
        f[block].terminator.condition().filter(|&test| schedule.block(test) != block).map(|test| found.insert(test));
    }
    found
}

fn needed_when_idle(planner: &Planner, escaping: &Marks) -> Marks {
    let (f, schedule) = (planner.function, &planner.layout.schedule);
    let mut found = escaping.clone();
    f.blocks().filter_map(|block| f[block].terminator.condition()).for_each(|test| _ = found.insert(test));
    for &value in schedule.values.iter().rev() {
        let node = &f[value];
        let is_off = |lanes: Value| matches!(f[lanes].op, Op::Active) && schedule.block(lanes) == schedule.block(value);
        if node.op.is_pinned() {
            if node.op.is_masked() || node.op.is_convergent() {
                continue;
            }
            found.insert(value);
        }
        let operands = match node.op {
            _ if !found.contains(value) => &[],
            Op::Select if is_off(node.args[0]) => &node.args[2..],
            _ => &node.args[..],
        };
        operands.iter().for_each(|&arg| _ = found.insert(arg));
    }
    found
}

/// The loops in which a lane that is switched off passes the start of a round and wakes later in it. No loop of the lane's
/// own then has the wavefront's rounds.
fn loops_slept_through(planner: &Planner, plan: &ThreadingPlan) -> EntitySet<Block> {
    let loops = &planner.layout.loops;
    // Where a lane has come to since it passed the header of a loop while it was off.
    let mut work: Vec<(LaneBlock, Block)> = Vec::new();
    for &start in &plan.order {
        for route in &plan.anchors[start].routes {
            let is_entered = |header: Block| plan.anchors.get(LaneBlock { block: header, active: true }).is_some();
            let is_next_round =
                |block: Block| loops.is_header(block) && is_entered(block) && loops.contains(block, start.block);
            let passed = route.iter().filter(|site| !site.active && is_next_round(site.block));
            work.extend(passed.map(|header| (route[route.len() - 1], header.block)));
        }
    }
    let (mut found, mut seen) = (EntitySet::new(), FxHashSet::default());
    while let Some((site, header)) = work.pop() {
        if !loops.contains(header, site.block) || !seen.insert((site, header)) {
            continue;
        } else if !site.active {
            let inside = plan.anchors[site]
                .routes
                .iter()
                .filter(|route| route.iter().all(|own| loops.contains(header, own.block)));
            work.extend(inside.map(|route| (route[route.len() - 1], header)));
        } else if site.block != header {
            found.insert(header);
        }
    }
    found
}

impl Emitter<'_> {
    /// A block for a route.
    fn edge_from(&mut self, block: Block) -> Block {
        let edge = self.b.add_block();
        self.ssa.continue_from(block, edge);
        edge
    }

    /// Writes all of a route into one block, and returns the anchor that it ends at.
    fn route(&mut self, mut from: LaneBlock, route: &[LaneBlock], block: Block, mut facts: Facts) -> LaneBlock {
        let old = self.planner.function;
        for (index, &site) in route.iter().enumerate() {
            let stale = self.scalars.and_then(|scalars| scalars.stale_on.get(&(from.block, site.block)));
            for &variable in stale.into_iter().flatten() {
                let value = self.read(block, variable, &facts);
                self.b.origin = old[variable].origin;
                let value = self.b.apply(Op::Stale, &[value]);
                self.write(block, variable, value);
            }
            let phis = old.passed(from.block, site.block).filter(|&(phi, _)| self.planner.layout.schedule.is_live(phi));
            let passed: SmallVec<[(Value, Value); 16]> =
                phis.map(|(phi, value)| (phi, self.read(block, value, &facts))).collect();
            passed.into_iter().for_each(|(phi, value)| self.write(block, phi, value));
            facts = self.planner.cross(from.block, site.block, &facts);
            if index + 1 < route.len() {
                self.body(site, block, &mut facts);
                self.home = None;
            }
            from = site;
        }
        from
    }

    fn body(&mut self, site: LaneBlock, block: Block, facts: &mut Facts) {
        let old = self.planner.function;
        self.planner.run(site, facts);
        self.home = Some(site.block);
        for &value in self.planner.layout.schedule.list(site.block) {
            let is_stale = self.scalars.is_some_and(|scalars| scalars.ever_stale.contains(value));
            if let Some(same) = self.direct[value].expand() {
                self.current[value] = same;
                continue;
            } else if !site.active && !self.needed_when_idle.contains(value) {
                continue;
            }
            let (node, new) = (&old[value], self.copy(site, block, value, facts));
            self.hand_on_history(value, new);
            // A number that is computed from such values alone is the same in every copy.
            let is_direct = |arg: &Value| self.direct[*arg].is_some() && old[*arg].ty != Type::BOOL;
            let is_same = || !node.op.is_pinned() && node.ty != Type::BOOL && node.args.iter().all(is_direct);
            if !is_stale && (self.copies[site.block] == 1 || is_same()) {
                self.direct[value] = new.into();
            } else if self.escaping.contains(value) {
                self.write(block, value, new);
            }
            self.current[value] = new;
        }
    }

    fn hand_on_history(&mut self, old: Value, new: Value) {
        let Some(history) = &self.planner.function.history else { return };
        if matches!(self.b[new].op, Op::Const(_) | Op::Undef) {
            return;
        }
        let (schedule, mut origins, mut living) = (&self.planner.layout.schedule, Vec::new(), Vec::new());
        let is_gone = |value: Value| {
            living.extend(self.last_copies[value].expand());
            !schedule.is_live(value)
        };
        history.claim(old, is_gone, &mut self.claimed, &mut origins);
        self.last_copies[old] = new.into();
        self.b.inherit(new, &living);
        for origin in origins {
            self.b.origin = origin;
            self.b.pass_on(new);
        }
    }

    fn copy(&mut self, site: LaneBlock, block: Block, value: Value, facts: &Facts) -> Value {
        let old = self.planner.function;
        let node = &old[value];
        self.b.origin = node.origin;
        match (facts.truth(old, value), node.op) {
            (Some(truth), _) => return self.b.boolean(truth),
            (_, Op::Select) => {
                if let Some(truth) = facts.truth(old, node.args[0]) {
                    return self.read(block, node.args[2 - usize::from(truth)], facts);
                }
            }
            (_, op) if !site.active && op.is_masked() => return self.b.undef(node.ty),
            (_, op) if !site.active && op.is_convergent() => {
                let note = self.b.signature.loss(op.name(), Loss::IsOff);
                return self.b.build(Op::Opaque(note), node.ty, &[]);
            }
            _ => {}
        }
        let mut args = copy_args(&node.args);
        args.iter_mut().for_each(|arg| *arg = self.read(block, *arg, facts));
        self.b.origin = node.origin;
        if !node.op.is_pinned() {
            return self.b.build(node.op, node.ty, &args);
        }
        let new = self.b.append(block, node.op, node.ty, &args);
        if site.active {
            self.placed[value] = Some(new);
        }
        new
    }

    fn write(&mut self, block: Block, variable: Value, value: Value) {
        self.ssa.write(block, (self.planner.function[variable].rank, variable), value);
    }

    #[inline]
    fn read(&mut self, block: Block, value: Value, facts: &Facts) -> Value {
        let old = self.planner.function;
        let node = &old[value];
        self.b.origin = node.origin;
        match (facts.truth(old, value), self.direct[value].expand()) {
            (Some(truth), _) => self.b.boolean(truth),
            (None, Some(new)) => new,
            _ if self.home == Some(self.planner.layout.schedule.block(value)) && !matches!(node.op, Op::Phi) => {
                self.current[value]
            }
            _ => self.ssa.read(&mut self.b, block, (node.rank, value), node.ty),
        }
    }
}
