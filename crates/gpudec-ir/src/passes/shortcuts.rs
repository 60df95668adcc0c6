//! Checks the one assumption behind reading a branch on "any lane is active" for a single lane.
//!
//! The lane that takes such a short cut alone would, among others, idle through the code instead. That is the same
//! unless the code sets a scalar that the lane uses afterwards, which no compiler does but a person can. So each such
//! scalar is marked [`Op::Stale`] on the short cut. A mark that cannot be shown to be unused is reported.

use std::collections::BTreeSet;

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::Remark;
use crate::analysis::{Liveness, Uniformity};
use crate::{Block, Builder, Op, Terminator, Type, Value};

pub(super) struct Scalars {
    /// The values that are the same in all lanes, active or not.
    pub uniform: EntitySet<Value>,
    /// For an edge out of a loop, the scalars that the loop goes on changing for the lanes that stay.
    pub stale_on: FxHashMap<(Block, Block), Vec<Value>>,
    pub ever_stale: EntitySet<Value>,
}

/// Marks the arguments of phis itself, and leaves to threading the marks that need new phis.
pub(super) fn mark_stale_scalars(b: &mut Builder) -> Scalars {
    let layout = b.layout();
    let (uniform, stale_on, ever_stale) = Default::default();
    let mut scalars = Scalars { uniform, stale_on, ever_stale };
    let uniformity = Uniformity::new(b, &layout);
    scalars
        .uniform
        .extend(layout.schedule.values.iter().copied().filter(|&value| uniformity.is_uniform(value, Block::default())));

    let is_number = |b: &Builder, value: Value| scalars.uniform.contains(value) && b[value].ty != Type::BOOL;
    let varies = |value: Value| layout.loops.enclosing(layout.schedule.earliest(value)).next().is_some();
    let uses = layout.schedule.use_sites(b, &layout.dominators, |value| is_number(b, value) && varies(value));
    let liveness = Liveness::new(b, &layout.schedule, uses);

    // Only a branch may ask whether any lane is active. As a value, the answer is about the other lanes.
    let operands = layout.schedule.values.iter().flat_map(|&user| &b[user].args).copied();
    let votes: BTreeSet<Value> = operands.filter(|&arg| matches!(b[arg].op, Op::AnyActive)).collect();
    for &vote in &votes {
        let note = b.signature.note("any_active", "whether other lanes are active is used as a value");
        b[vote].op = Op::Gap { note, unmasked: true };
    }

    let mut marked = Vec::new();
    for &block in &layout.dominators.order {
        let Terminator::Branch(condition, [busy, idle]) = b[block].terminator else { continue };
        if !matches!(b[condition].op, Op::AnyActive | Op::AnyLane) {
            continue;
        }
        if let Some(header) = layout.loops.left_between(block, idle).last() {
            let changed = liveness
                .live_in(idle)
                .iter()
                .filter(|&&value| layout.loops.contains(header, layout.schedule.earliest(value)));
            scalars.ever_stale.extend(changed.clone().copied());
            scalars.stale_on.insert((block, idle), changed.copied().collect());
        }
        let (from, join) = b.skip_empty(block, idle);
        let edges = b[join].predecessors.clone();
        for phi in b[join].phis.clone().into_iter().filter(|&phi| is_number(b, phi)) {
            let passed = b.incoming(phi, join, from);
            let differs =
                |&other: &Block| layout.dominators.dominates(busy, other) && b.incoming(phi, join, other) != passed;
            if b[busy].predecessors.len() == 1 && edges.iter().any(differs) {
                marked
                    .extend(edges.iter().position(|&edge| edge == from).map(|index| (phi, index, b[condition].origin)));
            }
        }
    }
    if !(marked.is_empty() && votes.is_empty()) {
        b.forget_layout();
    }
    for (phi, index, origin) in marked {
        b.origin = origin;
        let passed = b[phi].args[index];
        b[phi].args[index] = b.apply(Op::Stale, &[passed]);
    }
    scalars
}

/// A compiler reads such a scalar only where its value does not matter, so there a mark that remains is only remarked on.
pub(super) fn trust_compiler(b: &mut Builder, remarks: &mut Vec<Remark>) -> bool {
    let marks = if b.signature.is_compiled { b.live().with(b, |op| op == Op::Stale) } else { Vec::new() };
    let message =
        "a scalar that only other lanes may have set is taken to be unused, as in all correctly compiled code";
    remarks.extend(marks.first().map(|&mark| Remark { origin: b[mark].origin, message }));
    for &mark in &marks {
        let unmarked = b[mark].args[0];
        b.replace(mark, unmarked);
    }
    !marks.is_empty()
}
