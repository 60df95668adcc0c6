//! Barriers: those that the compiler deleted, and the memory that each must order.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::Remark;
use crate::analysis::{Linear, Term, Uniformity};
use crate::{Block, Builder, Fences, Function, ImageOp, Op, ParamKind, Query, Space, Type, Value};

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
pub(super) fn restore(b: &mut Builder, remarks: &mut Vec<Remark>) -> bool {
    let items = b.signature.group_items();
    if items == 1
        || b.signature.wave_size.is_none_or(|lanes| items > lanes)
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
        for &access in b[block].body.iter().filter(|_| host[block] != block) {
            let (earlier, traffic) = (&mut divergent[host[block]], Traffic::of(b, access));
            if earlier.feeds(traffic) && remarks.is_empty() {
                let message = "work-items may exchange local memory here in lockstep, where no barrier can stand";
                remarks.push(Remark { origin: b[access].origin, message });
            }
            *earlier = earlier.union(traffic);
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
pub(super) fn narrow_fences(b: &mut Builder) -> bool {
    // What its callers did is not known.
    if b.signature.frame.is_some() {
        return false;
    }
    let uses_local = b.pinned().any(|(_, value)| accesses(b, value, Space::Local));
    let mut after_global = EntitySet::new();
    let mut work: Vec<Block> =
        b.pinned().filter(|&(_, value)| touches_writable_global(b, value)).map(|(block, _)| block).collect();
    while let Some(block) = work.pop() {
        work.extend(b[block].terminator.successors().iter().filter(|&&next| after_global.insert(next)));
    }
    let mut changed = false;
    for block in b.blocks() {
        let mut is_after_global = after_global.contains(block);
        for value in b[block].body.clone() {
            is_after_global |= touches_writable_global(b, value);
            if b[value].op == Op::Barrier(Fences::Both) && !(is_after_global && uses_local) {
                b[value].op = Op::Barrier(if is_after_global { Fences::Global } else { Fences::Local });
                changed = true;
            }
        }
    }
    changed
}

fn touches_writable_global(f: &Function, value: Value) -> bool {
    if !accesses(f, value, Space::Global) {
        return matches!(f[value].op, Op::Gap { .. } | Op::Image(ImageOp::Write) | Op::Invoke(_));
    }
    let mut base = f[value].args[0];
    while f[base].op.is_offset() {
        base = f[base].args[0];
    }
    let Op::Param(index) = f[base].op else { return true };
    let is_const =
        matches!(f.signature.params[index as usize].kind, ParamKind::Pointer { qualifiers, .. } if qualifiers.constant);
    !(is_const && matches!(f[value].op, Op::Load(_)))
}

/// A barrier is a fence already, and one fence is as good as two.
pub(super) fn drop_fences(b: &mut Builder) -> bool {
    let mut redundant = Vec::new();
    for block in b.blocks() {
        let steps: Vec<Value> = b[block]
            .body
            .iter()
            .copied()
            .filter(|&step| b[step].op.has_effect() || b[step].op.accesses_memory())
            .collect();
        let orders = |step: &Value| matches!(b[*step].op, Op::Fence(_) | Op::Barrier(_));
        for run in steps.split(|step| !orders(step)) {
            let has_barrier = run.iter().any(|&step| matches!(b[step].op, Op::Barrier(_)));
            redundant
                .extend(run.iter().filter(|&&step| matches!(b[step].op, Op::Fence(_))).skip(usize::from(!has_barrier)));
        }
    }
    redundant.iter().for_each(|&fence| b.remove(fence));
    !redundant.is_empty()
}
