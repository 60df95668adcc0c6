//! Barriers: those that the compiler deleted, and the memory that each must order.
//!
//! ```text
//! store (index %slots %id) %x        =>    store (index %slots %id) %x
//!                                          barrier local
//! load (index %slots (xor %id 1))          load (index %slots (xor %id 1))
//! ```

use cranelift_entity::SecondaryMap;

use super::{Around, are_own, is_one_row, writes};
use crate::analysis::aliases::{Spot, qualifiers, root};
use crate::analysis::{Linear, Term, Uniformity};
use crate::passes::pass::Pass;
use crate::{Block, Builder, Builtin, Fences, Function, Op, Query, Space, Type, Value};

pub const RESTORE: Pass = Pass::new("restored-barriers", restore_local_barriers);
pub const NARROW: Pass = Pass::new("narrow-barriers", narrow_fences);

/// The addresses that accesses of one kind touch.
#[derive(Clone, Copy, Default, PartialEq)]
enum Footprint {
    #[default]
    Nothing,
    /// One address that differs for each work-item.
    Own(Value),
    Anything,
}

impl Footprint {
    fn union(self, other: Footprint) -> Footprint {
        match (self, other) {
            (Footprint::Nothing, only) | (only, Footprint::Nothing) => only,
            _ if self == other => self,
            _ => Footprint::Anything,
        }
    }

    fn is_shared_with(self, other: Footprint) -> bool {
        self != Footprint::Nothing && other != Footprint::Nothing && self.union(other) == Footprint::Anything
    }
}

/// Local memory traffic, by kind.
#[derive(Clone, Copy, Default, PartialEq)]
struct Traffic {
    reads: Footprint,
    writes: Footprint,
    atomics: Footprint,
}

impl Traffic {
    fn of(f: &Function, access: Value) -> Traffic {
        let none = Traffic::default();
        if !accesses(f, access, Space::Local) {
            return none;
        }
        let pointer = f[access].args[0];
        let footprint = if is_own_element(f, access) { Footprint::Own(pointer) } else { Footprint::Anything };
        match f[access].op {
            Op::Load(_) => Traffic { reads: footprint, ..none },
            Op::Store(_) => Traffic { writes: footprint, ..none },
            _ => Traffic { atomics: footprint, ..none },
        }
    }

    fn union(self, other: Traffic) -> Traffic {
        Traffic {
            reads: self.reads.union(other.reads),
            writes: self.writes.union(other.writes),
            atomics: self.atomics.union(other.atomics),
        }
    }

    fn feeds(self, later: Traffic) -> bool {
        self.writes.union(self.atomics).is_shared_with(later.reads) || self.writes.is_shared_with(later.atomics)
    }

    fn conflicts_with(self, later: Traffic) -> bool {
        self.feeds(later) || later.feeds(self) || self.writes.is_shared_with(later.writes)
    }
}

fn accesses(f: &Function, value: Value, space: Space) -> bool {
    f[value].op.accesses_memory() && f[f[value].args[0]].ty.space() == Some(space)
}

/// Whether the access is to `array[local_id + constant]` in a group of one dimension.
fn is_own_element(f: &Function, access: Value) -> bool {
    let pointer = &f[f[access].args[0]];
    let (Op::Index(element), &[base, index]) = (pointer.op, pointer.args.as_slice()) else { return false };
    let sum = Linear::of(f, index, Type::I32);
    let by_local_id =
        matches!(*sum.terms, [(Term::Value(id), 1..=1024)] if f[id].op == Op::WorkItem(Query::LocalId, 0));
    let size = f.accessed_type(access).bytes();
    let is_one_row = f.signature.group_size.is_some_and(|size| size[1..] == [1, 1]);
    by_local_id && is_one_row && size <= element.stride() && matches!(f[base].op, Op::Param(_) | Op::Address(_))
}

/// A group that fits one wavefront runs in lockstep, so compilers drop its barriers. This puts one between local
/// accesses that may conflict, wherever all work-items pass.
fn restore_local_barriers(b: &mut Builder) -> bool {
    if b.signature.group_items() == 1
        || !b.signature.is_one_wavefront()
        || !b.pinned().any(|(_, value)| accesses(b, value, Space::Local))
    {
        return false;
    }
    let layout = b.layout();
    let uniformity = Uniformity::new(b, &layout);
    // What happens in divergent code counts as one step at the end of the block where the lanes were last together.
    let mut divergent: SecondaryMap<Block, Traffic> = SecondaryMap::new();
    let mut host: SecondaryMap<Block, Block> = SecondaryMap::new();
    for &block in &layout.dominators.order {
        host[block] = if uniformity.is_converged(block) { block } else { host[layout.dominators.parent(block)] };
        if host[block] == block {
            continue;
        }
        for &access in &b[block].body {
            divergent[host[block]] = divergent[host[block]].union(Traffic::of(b, access));
        }
    }

    let mut pending: SecondaryMap<Block, Traffic> = SecondaryMap::new();
    let (mut unsettled, mut restored) = (true, false);
    while std::mem::take(&mut unsettled) {
        for &block in &layout.dominators.order {
            let mut since_barrier =
                b[block].predecessors.iter().fold(Traffic::default(), |all, &from| all.union(pending[from]));
            if host[block] == block {
                restored |= separate_conflicts(b, block, divergent[block], &mut since_barrier);
            }
            let grown = pending[block].union(since_barrier);
            unsettled |= std::mem::replace(&mut pending[block], grown) != grown;
        }
    }
    restored
}

fn separate_conflicts(b: &mut Builder, block: Block, after: Traffic, since_barrier: &mut Traffic) -> bool {
    let mut restored = false;
    for step in std::mem::take(&mut b[block].body).into_iter().map(Some).chain([None]) {
        let traffic = step.map_or(after, |value| Traffic::of(b, value));
        let conflicts = since_barrier.conflicts_with(traffic);
        step.inspect(|&value| b.origin = b[value].origin);
        if conflicts {
            b.append(block, Op::Barrier(Fences::Both), Type::VOID, &[]);
        }
        if conflicts || step.is_some_and(|value| matches!(b[value].op, Op::Barrier(_))) {
            *since_barrier = Traffic::default();
        }
        *since_barrier = since_barrier.union(traffic);
        b[block].body.extend(step);
        restored |= conflicts;
    }
    restored
}

/// The instruction does not say which memory a barrier is for, so it is for all that it can matter to.
fn narrow_fences(b: &mut Builder) -> bool {
    // What its callers did is not known.
    if b.signature.frame.is_some() || !b.pinned().any(|(_, value)| b[value].op == Op::Barrier(Fences::Both)) {
        return false;
    }
    let f: &Function = b;
    let uses_local = f.pinned().any(|(_, value)| accesses(f, value, Space::Local));
    let is_unknown =
        |value: Value| matches!(f[value].op, Op::Gap { .. } | Op::Invoke(_)) || f[value].op == Builtin::Store.into();
    let declared = |access: Value| qualifiers(f, root(f, f[access].args[0]));
    let is_global = |value: Value| accesses(f, value, Space::Global);
    let writable = Around::new(f, |value| {
        is_unknown(value) || is_global(value) && (writes(f, value) || !declared(value).constant)
    });
    // `const` does not say that no other pointer leads there.
    let reads = Around::new(f, |value| is_global(value) && !declared(value).restrict);
    let overwrites =
        Around::new(f, |value| is_unknown(value) || is_global(value) && writes(f, value) && !declared(value).restrict);
    let spots: Option<Vec<Spot>> =
        f.pinned().filter(|&(_, value)| is_global(value)).map(|(_, access)| Spot::of(f, access)).collect();
    let is_one_row = is_one_row(f);
    let is_elementwise = spots.is_some_and(|spots| {
        spots.iter().all(|spot| spot.offset_from(&spots[0]) == Some(0) && are_own(f, [&spots[0], spot], is_one_row))
    });
    let mut narrowed = Vec::new();
    for block in f.blocks() {
        for (index, &value) in f[block].body.iter().enumerate() {
            if f[value].op != Op::Barrier(Fences::Both) {
                continue;
            }
            let orders_global = writable.precedes(block, index)
                || !is_elementwise && reads.precedes(block, index) && overwrites.follows(block, index);
            if !(orders_global && uses_local) {
                narrowed.push((value, if orders_global { Fences::Global } else { Fences::Local }));
            }
        }
    }
    narrowed.iter().for_each(|&(barrier, fences)| b[barrier].op = Op::Barrier(fences));
    !narrowed.is_empty()
}
