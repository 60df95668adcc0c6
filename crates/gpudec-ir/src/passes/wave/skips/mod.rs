//! Checks the one assumption behind reading a branch on "any lane is active" for a single lane.
//!
//! The lane that takes such a short cut alone would, among others, idle through the code instead. That is the same
//! unless the code sets a scalar, or this lane's part of a vector, that the lane uses afterwards. So each such
//! value is marked [`Op::Stale`] on the short cut. Where a mark cannot be shown to be unused, a vote tells
//! whether any lane ran the code. If one remains even so, the kernel keeps its [lockstep](super::lockstep).

mod after_loops;
mod bits;
mod flags;
mod saved_masks;

use cranelift_entity::EntitySet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::waking;
use crate::analysis::{Layout, Liveness, Uniformity, Users};
use crate::{Block, Builder, Function, Op, Space, Terminator, Type, Value};

pub struct Scalars {
    /// The values that are the same in all lanes, active or not.
    pub uniform: EntitySet<Value>,
    /// The bits of masks that mean nothing for a lane that was idle when they were set.
    pub flags: EntitySet<Value>,
    /// For an edge out of a loop, the scalars that the loop goes on changing for the lanes that stay.
    pub stale_on: FxHashMap<(Block, Block), Vec<Value>>,
    pub ever_stale: EntitySet<Value>,
    /// The first address at which it matters to a lane whether others are active.
    pub asking: Option<u64>,
    /// The addresses of work across lanes that a lane misses by its short cut, though it would be switched on for it.
    pub missed: Vec<u64>,
}

/// Marks the arguments of phis itself, and leaves to threading the marks that need new phis.
pub fn mark_stale_scalars(b: &mut Builder) -> Scalars {
    let layout = b.layout();
    let (uniformity, mut uniform) = (Uniformity::new(b, &layout), EntitySet::new());
    uniform.extend(layout.schedule.values.iter().copied().filter(|&own| uniformity.is_uniform(own, Block::default())));
    let skips = Skips::new(b, &layout, &uniform);
    let (asking, missed) = (skips.first_asking(), skips.missed_lane_work());
    let stale_on = skips.stale_after_loops();
    let mut ever_stale = EntitySet::new();
    ever_stale.extend(stale_on.values().flatten().copied());
    let marked: Vec<_> = skips.forks().flat_map(|fork| skips.stale_inputs(fork)).collect();
    let flags = skips.flags;
    if !marked.is_empty() {
        b.forget_layout();
    }
    for (phi, index, origin) in marked {
        b.origin = origin;
        let passed = b[phi].args[index];
        b[phi].args[index] = b.apply(Op::Stale, &[passed]);
    }
    Scalars { uniform, flags, stale_on, ever_stale, asking, missed }
}

/// A branch on whether any lane is active, or has some property.
#[derive(Clone, Copy)]
pub struct Fork {
    block: Block,
    pub condition: Value,
    busy: Block,
    pub idle: Block,
}

impl Fork {
    pub fn of(f: &Function, block: Block) -> Option<Fork> {
        let Terminator::Branch(condition, [busy, idle]) = f[block].terminator else { return None };
        matches!(f[condition].op, Op::AnyActive | Op::AnyLane).then_some(Fork { block, condition, busy, idle })
    }

    fn all(f: &Function, layout: &Layout) -> impl Iterator<Item = Fork> {
        layout.dominators.order.iter().filter_map(|&block| Fork::of(f, block))
    }
}

/// What the short cuts of a function pass over.
struct Skips<'a> {
    f: &'a Function,
    layout: &'a Layout,
    uniform: &'a EntitySet<Value>,
    flags: EntitySet<Value>,
    woken: EntitySet<Block>,
    writes_idle_lanes: bool,
}

impl<'a> Skips<'a> {
    fn new(f: &'a Function, layout: &'a Layout, uniform: &'a EntitySet<Value>) -> Skips<'a> {
        let woken = woken_blocks(f, layout);
        let writes_idle_lanes = f.signature.writes_idle_lanes || !woken.is_empty();
        Skips { f, layout, uniform, flags: flags::find(f, layout), woken, writes_idle_lanes }
    }

    fn users(&self) -> &Users {
        self.layout.schedule.users(self.f)
    }

    fn forks(&self) -> impl Iterator<Item = Fork> {
        Fork::all(self.f, self.layout)
    }

    fn woken_work(&self) -> impl Iterator<Item = Value> {
        self.woken.iter().flat_map(|block| &self.f[block].body).copied()
    }

    fn missed_lane_work(&self) -> Vec<u64> {
        let nodes = self.woken_work().map(|value| &self.f[value]);
        nodes.filter(|node| node.op.is_convergent()).map(|node| node.origin).collect()
    }

    /// The first address at which it matters to a lane whether others are active.
    fn first_asking(&self) -> Option<u64> {
        let (f, schedule) = (self.f, &self.layout.schedule);
        let stores = self.woken_work().filter(|&value| {
            matches!(f[value].op, Op::Store(_) | Op::Atomic(_))
                && f[f[value].args[0]].ty.space() != Some(Space::Private)
        });
        let operands = schedule.values.iter().flat_map(|&user| &f[user].args).copied();
        let votes = operands.filter(|&arg| matches!(f[arg].op, Op::AnyActive));
        // Other lanes may be active by now.
        let is_outdated = |fork: &Fork| schedule.block(fork.condition) != fork.block;
        let branches = self.forks().filter(|fork| f[fork.condition].op == Op::AnyActive).filter(is_outdated);
        stores
            .chain(votes)
            .chain(self.bits_changed_after_loops())
            .chain(branches.chain(self.fork_past_saved_mask()).map(|fork| fork.condition))
            .map(|value| f[value].origin)
            .min()
    }

    /// Whether a value is a vector register that may change in a lane that is switched off.
    fn is_vector(&self, value: Value) -> bool {
        self.writes_idle_lanes && !self.uniform.contains(value) && self.f[value].ty != Type::BOOL
    }

    /// Whether some code hands nothing but old values on to a lane that idles through it. The phis of a loop with two
    /// entries may not have been merged.
    fn only_passes(&self, new: Value, has_block: impl Fn(Block) -> bool, is_old: impl Fn(Value) -> bool) -> bool {
        let (f, mut work, mut seen) = (self.f, vec![new], FxHashSet::default());
        let is_idle =
            |lanes: Value| f[lanes].op == Op::Active && !self.woken.contains(self.layout.schedule.block(lanes));
        while let Some(value) = work.pop() {
            if is_old(value) || !seen.insert(value) {
                continue;
            }
            match (f[value].op, f[value].args.as_slice()) {
                _ if !has_block(self.layout.schedule.earliest(value)) => return false,
                // The lane is past the ways in from outside.
                (Op::Phi, args) => {
                    let edges = f[self.layout.schedule.block(value)].predecessors.iter().zip(args);
                    work.extend(edges.filter(|&(&from, _)| has_block(from)).map(|(_, &arg)| arg));
                }
                (Op::Select, &[lanes, _, old]) if is_idle(lanes) => work.push(old),
                _ => return false,
            }
        }
        true
    }

    fn stale_after_loops(&self) -> FxHashMap<(Block, Block), Vec<Value>> {
        let (f, Layout { schedule, loops, dominators, .. }) = (self.f, self.layout);
        let varies = |value: Value| loops.enclosing(schedule.earliest(value)).next().is_some();
        if self.forks().all(|fork| loops.left_between(fork.block, fork.idle).next().is_none()) {
            return FxHashMap::default();
        }
        let formulas =
            schedule.closure(f, |value| self.uniform.contains(value) && varies(value), |user| is_formula(f, user));
        let may_change = |value: Value| (formulas.contains(value) || self.is_vector(value)) && varies(value);
        let liveness = Liveness::new(f, schedule, schedule.use_sites(f, dominators, may_change));
        let changes = |value: Value, header: Block| {
            let is_inside = |value: Value| loops.contains(header, schedule.earliest(value));
            let (mut work, mut seen) = (vec![value], FxHashSet::default());
            while let Some(part) = work.pop() {
                if is_inside(part) && formulas.contains(part) && seen.insert(part) {
                    if self.uniform.contains(part) {
                        return true;
                    }
                    work.extend(&f[part].args);
                }
            }
            // The next round would start with what the lane has computed in its last.
            let is_outdated = f[header].phis.contains(&value);
            let passes =
                || self.only_passes(value, |block| loops.contains(header, block), |own| f[own].op == Op::Undef);
            self.is_vector(value) && is_inside(value) && (is_outdated || !passes())
        };
        let exits = self.forks().filter_map(|Fork { block, idle, .. }| {
            let header = loops.left_between(block, idle).last()?;
            let changed = liveness.live_in(idle).iter().copied().filter(|&value| changes(value, header));
            Some(((block, idle), changed.collect()))
        });
        exits.collect()
    }

    /// The phis that a short cut gives something else than the code would, each with that input and the branch's address.
    fn stale_inputs(&self, fork @ Fork { block, condition, busy, idle }: Fork) -> Vec<(Value, usize, u64)> {
        let (f, dominators) = (self.f, &self.layout.dominators);
        let (from, join) = waking::end_of_short_cut(f, block, idle);
        let edges = &f[join].predecessors;
        if f[busy].predecessors.len() != 1 || f[join].phis.is_empty() {
            return Vec::new();
        }
        let index = f.edge_index(from, join);
        let differs = |phi: Value| {
            let mut inputs = edges.iter().zip(&f[phi].args).filter(|&(&edge, _)| dominators.dominates(busy, edge));
            inputs.any(|(_, &new)| {
                !self.only_passes(new, |own| dominators.dominates(busy, own), |own| own == f[phi].args[index])
            })
        };
        let phis = f[join].phis.iter().copied().filter(|&phi| self.uniform.contains(phi) || self.is_vector(phi));
        let masks = self.bits_changed_before(fork, join, index);
        phis.filter(|&phi| differs(phi)).chain(masks).map(|phi| (phi, index, f[condition].origin)).collect()
    }
}

/// A vector that is computed from a scalar or a mask is as new as that, unless an instruction has kept it in a register.
fn is_formula(f: &Function, value: Value) -> bool {
    let is_active = |lanes: &Value| f[*lanes].op == Op::Active;
    let is_mask = |lanes: Value| is_active(&lanes) || f[lanes].op == Op::Phi && f[lanes].args.iter().all(is_active);
    let is_merge = f[value].op == Op::Select && is_mask(f[value].args[0]);
    !f[value].op.is_pinned() && f[value].ty != Type::BOOL && !is_merge
}

/// The blocks in which a lane would be switched on, had it not taken a short cut past them.
fn woken_blocks(f: &Function, layout: &Layout) -> EntitySet<Block> {
    let (mut woken, mut loops, may_wake) = (EntitySet::new(), EntitySet::new(), waking::may_wake(f, layout));
    for Fork { block: fork, condition, busy, idle } in Fork::all(f, layout) {
        match layout.loops.left_between(fork, idle).last() {
            _ if f[condition].op != Op::AnyActive => {}
            Some(header) if may_wake.contains(header) && loops.insert(header) => {
                woken.extend(waking::woken_in_loop(f, layout, header))
            }
            Some(_) => {}
            None if !may_wake.contains(busy) => {}
            None => {
                woken.extend(waking::woken_before(f, layout, [fork, busy, waking::end_of_short_cut(f, fork, idle).1]))
            }
        }
    }
    woken
}
