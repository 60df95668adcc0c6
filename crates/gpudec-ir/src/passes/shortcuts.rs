//! Checks the one assumption behind reading a branch on "any lane is active" for a single lane.
//!
//! The lane that takes such a short cut alone would, among others, idle through the code instead. That is the same
//! unless the code sets a scalar, or this lane's part of a vector, that the lane uses afterwards. So each such
//! value is marked [`Op::Stale`] on the short cut. Where a mark cannot be shown to be unused, a vote tells
//! whether any lane ran the code. If one remains even so, the kernel keeps its [lockstep](super::lockstep).

use cranelift_entity::EntitySet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::waking;
use crate::analysis::{Layout, Liveness, Uniformity};
use crate::{Block, Builder, Function, Op, Space, Terminator, Type, Value};

#[derive(Default)]
pub(super) struct Scalars {
    /// The values that are the same in all lanes, active or not.
    pub uniform: EntitySet<Value>,
    /// For an edge out of a loop, the scalars that the loop goes on changing for the lanes that stay.
    pub stale_on: FxHashMap<(Block, Block), Vec<Value>>,
    pub ever_stale: EntitySet<Value>,
    /// The address at which "any lane is active" is first used as a value.
    pub asking: Option<u64>,
    /// The addresses of work across lanes that a lane misses by its short cut, though it would be switched on for it.
    pub missed: Vec<u64>,
}

/// Marks the arguments of phis itself, and leaves to threading the marks that need new phis.
pub(super) fn mark_stale_scalars(b: &mut Builder) -> Scalars {
    let layout = b.layout();
    let mut scalars = Scalars::default();
    let uniformity = Uniformity::new(b, &layout);
    scalars
        .uniform
        .extend(layout.schedule.values.iter().copied().filter(|&value| uniformity.is_uniform(value, Block::default())));

    let woken = woken_blocks(b, &layout);
    for &value in woken.iter().flat_map(|block| &b[block].body) {
        let (op, origin) = (b[value].op, b[value].origin);
        scalars.missed.extend(op.is_convergent().then_some(origin));
        if matches!(op, Op::Store(_) | Op::Atomic(_)) && b[b[value].args[0]].ty.space() != Some(Space::Private) {
            scalars.asking.get_or_insert(origin);
        }
    }
    let is_idle = |lanes: Value| b[lanes].op == Op::Active && !woken.contains(layout.schedule.block(lanes));
    let writes_idle_lanes = b.signature.writes_idle_lanes || !woken.is_empty();

    let is_scalar = |value: Value| scalars.uniform.contains(value);
    let varies = |value: Value| layout.loops.enclosing(layout.schedule.earliest(value)).next().is_some();
    let is_vector =
        |b: &Builder, value: Value| writes_idle_lanes && !scalars.uniform.contains(value) && b[value].ty != Type::BOOL;
    // A vector that is computed from a scalar is as new as that, unless an instruction has kept it in a register.
    let is_formula = |value: Value| {
        let is_merge = b[value].op == Op::Select && b[b[value].args[0]].op == Op::Active;
        !b[value].op.is_pinned() && b[value].op != Op::Phi && b[value].ty != Type::BOOL && !is_merge
    };
    let formulas = layout.schedule.closure(b, |value| is_scalar(value) && varies(value), is_formula);
    let may_change = |value: Value| (formulas.contains(value) || is_vector(b, value)) && varies(value);
    let uses = layout.schedule.use_sites(b, &layout.dominators, may_change);
    let liveness = Liveness::new(b, &layout.schedule, uses);

    // Only a branch may ask whether any lane is active. As a value, the answer is about the other lanes.
    let operands = layout.schedule.values.iter().flat_map(|&user| &b[user].args).copied();
    let votes = operands.filter(|&arg| matches!(b[arg].op, Op::AnyActive));
    scalars.asking = votes.map(|vote| b[vote].origin).chain(scalars.asking).min();

    let mut marked = Vec::new();
    for &block in &layout.dominators.order {
        let Terminator::Branch(condition, [busy, idle]) = b[block].terminator else { continue };
        if !matches!(b[condition].op, Op::AnyActive | Op::AnyLane) {
            continue;
        }
        // Other lanes may be active by now.
        if b[condition].op == Op::AnyActive && layout.schedule.block(condition) != block {
            scalars.asking.get_or_insert(b[condition].origin);
        }
        if let Some(header) = layout.loops.left_between(block, idle).last() {
            let is_inside = |value: Value| layout.loops.contains(header, layout.schedule.earliest(value));
            let changed = liveness.live_in(idle).iter().filter(|&&value| {
                let (mut work, mut seen) = (vec![value], FxHashSet::default());
                while let Some(part) = work.pop() {
                    if is_inside(part) && formulas.contains(part) && seen.insert(part) {
                        if is_scalar(part) {
                            return true;
                        }
                        work.extend(&b[part].args);
                    }
                }
                is_vector(b, value) && !only_passes(b, value, is_idle, is_inside, |own| !is_inside(own))
            });
            scalars.ever_stale.extend(changed.clone().copied());
            scalars.stale_on.insert((block, idle), changed.copied().collect());
        }
        let (from, join) = b.skip_empty(block, idle);
        let edges = b[join].predecessors.clone();
        for phi in b[join].phis.clone().into_iter().filter(|&phi| scalars.uniform.contains(phi) || is_vector(b, phi)) {
            let passed = b.incoming(phi, join, from);
            let is_inside = |value: Value| layout.dominators.dominates(busy, layout.schedule.earliest(value));
            let differs = |&other: &Block| {
                layout.dominators.dominates(busy, other)
                    && !only_passes(b, b.incoming(phi, join, other), is_idle, is_inside, |own| own == passed)
            };
            if b[busy].predecessors.len() == 1 && edges.iter().any(differs) {
                marked
                    .extend(edges.iter().position(|&edge| edge == from).map(|index| (phi, index, b[condition].origin)));
            }
        }
    }
    if !marked.is_empty() {
        b.forget_layout();
    }
    for (phi, index, origin) in marked {
        b.origin = origin;
        let passed = b[phi].args[index];
        b[phi].args[index] = b.apply(Op::Stale, &[passed]);
    }
    scalars
}

/// The blocks in which a lane would be switched on, had it not taken a short cut past them.
fn woken_blocks(f: &Function, layout: &Layout) -> EntitySet<Block> {
    let (mut woken, mut loops) = (EntitySet::new(), EntitySet::new());
    for &fork in &layout.dominators.order {
        let Terminator::Branch(condition, [busy, idle]) = f[fork].terminator else { continue };
        match layout.loops.left_between(fork, idle).last() {
            _ if f[condition].op != Op::AnyActive => {}
            Some(header) if loops.insert(header) => woken.extend(waking::woken_in_loop(f, layout, header)),
            Some(_) => {}
            None => woken.extend(waking::woken_before(f, layout, [fork, busy, f.skip_empty(fork, idle).1])),
        }
    }
    woken
}

/// Whether some code hands nothing but old values on to a lane that idles through it. The phis of a loop with two entries
/// may not have been merged.
fn only_passes(
    f: &Function,
    new: Value,
    is_idle: impl Fn(Value) -> bool,
    is_inside: impl Fn(Value) -> bool,
    is_old: impl Fn(Value) -> bool,
) -> bool {
    let (mut work, mut seen) = (vec![new], FxHashSet::default());
    while let Some(value) = work.pop() {
        if is_old(value) || !seen.insert(value) {
            continue;
        }
        match (f[value].op, f[value].args.as_slice()) {
            _ if !is_inside(value) => return false,
            (Op::Phi, args) => work.extend(args),
            (Op::Select, &[lanes, _, old]) if is_idle(lanes) => work.push(old),
            _ => return false,
        }
    }
    true
}

/// Where the lanes that passed over some code meet those that ran it, a vote tells whether any did.
pub(super) fn settle_by_vote(b: &mut Builder) -> bool {
    if !b.mentions(|op| op == Op::Stale) {
        return false;
    }
    let layout = b.layout();
    let uniformity = Uniformity::new(b, &layout);
    let phis = b.blocks().flat_map(|join| b[join].phis.iter().map(move |&phi| (join, phi)));
    let found: Vec<_> =
        phis.filter_map(|(join, phi)| Some((join, phi, skip(b, &layout, &uniformity, join, phi)?))).collect();
    let mut replacements = Vec::new();
    for &(join, phi, Skip { mark, new, test, runs_if }) in &found {
        let old = b[mark].args[0];
        b.origin = b[mark].origin;
        let has_run = if runs_if { test } else { b.not(test) };
        let any = b.unplaced(Op::Any, Type::BOOL, &[has_run]);
        b[join].body.insert(0, any);
        let scalar = b.select(any, new, old);
        replacements.push((phi, scalar));
    }
    replacements.into_iter().for_each(|(phi, scalar)| b.replace(phi, scalar));
    !found.is_empty()
}

/// What the lanes that pass over some code hold, what that code sets, and the condition for running it.
struct Skip {
    mark: Value,
    new: Value,
    test: Value,
    runs_if: bool,
}

/// `None` unless one side of a branch gives the phi a stale input, and all the lanes of the other side come to it too.
fn skip(f: &Function, layout: &Layout, uniformity: &Uniformity, join: Block, phi: Value) -> Option<Skip> {
    let is_stale = |arg: Value| f[arg].op == Op::Stale;
    let (&mark, fork) = (f[phi].args.iter().find(|&&arg| is_stale(arg))?, layout.dominators.parent(join));
    let Terminator::Branch(test, targets) = f[fork].terminator else { return None };
    let &new = f[phi].args.iter().find(|&&arg| !is_stale(arg))?;
    let runs_code = |start: Block| {
        let mut inputs = f[phi].args.iter().zip(&f[join].predecessors);
        inputs.all(|(&arg, &from)| arg == if layout.dominators.dominates(start, from) { new } else { mark })
    };
    let is_at_hand = layout.dominators.dominates(layout.schedule.earliest(new), fork);
    let side = targets.iter().position(|&start| runs_code(start))?;
    if !f[phi].shared || !is_at_hand || uniformity.is_uniform(test, fork) || layout.loops.is_header(join) {
        return None;
    }
    let (mut work, mut seen) = (vec![targets[side]], EntitySet::new());
    while let Some(block) = work.pop() {
        if block != join && seen.insert(block) {
            if f[block].terminator == Terminator::Return || !layout.dominators.dominates(targets[side], block) {
                return None;
            }
            work.extend(f[block].terminator.successors());
        }
    }
    Some(Skip { mark, new, test, runs_if: side == 0 })
}
