//! The order of accesses to memory. Much of what a source says about it leaves no instruction of its own, since the
//! hardware keeps a wavefront's accesses in order. The next compiler must be told again.

pub mod barriers;
pub mod exchanges;
pub mod fences;
pub mod polls;
mod rehearsal;

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::analysis::Term;
use crate::analysis::aliases::Spot;
use crate::{AtomicOp, Block, Function, Op, Query, Space, Value};

/// The space of an access to memory that other work-items can change.
fn shared_space(f: &Function, value: Value) -> Option<Space> {
    if !f[value].op.accesses_memory() {
        return None;
    }
    f[f[value].args[0]].ty.space().filter(|space| !matches!(space, Space::Private | Space::Constant))
}

fn writes(f: &Function, access: Value) -> bool {
    matches!(f[access].op, Op::Store(_) | Op::Atomic(_))
}

/// Whether work-items are told apart by their first dimension alone.
fn is_one_row(f: &Function) -> bool {
    !f.mentions(|op| matches!(op, Op::WorkItem(Query::LocalId | Query::GlobalId | Query::GridId, 1..)))
}

/// Whether no two work-items of a group meet in these elements, even if their arrays are one: `a[4 * i + 1]` and
/// `a[4 * i + 2]`, or `a[id]` and `b[id]`.
fn are_own(f: &Function, [one, other]: [&Spot; 2], is_one_row: bool) -> bool {
    let Some(distance) = one.offset_from(other) else { return false };
    let step = one.index.terms.iter().fold(0, |all, term| all | term.1).trailing_zeros();
    let is_id = |mut value: Value| {
        while let Op::ZExt | Op::SExt | Op::Trunc = f[value].op
            && f[value].ty.bits() >= 16
        {
            value = f[value].args[0];
        }
        matches!(f[value].op, Op::WorkItem(Query::LocalId | Query::GlobalId | Query::GridId, 0))
    };
    let is_by_id =
        matches!(*one.index.terms, [(Term::Value(id), scale)] if is_id(id) && distance.unsigned_abs() < scale);
    let are_named = [one, other].iter().all(|spot| matches!(f[spot.base].op, Op::Param(_) | Op::Address(_)));
    are_named && (distance.trailing_zeros() < step || is_by_id && is_one_row)
}

/// Where some operations may have run already, or may be still to come.
struct Around {
    /// The indices of the first and the last one in each block.
    spans: SecondaryMap<Block, Option<(usize, usize)>>,
    /// The blocks that can be entered after one, and those that can be left before one.
    after: EntitySet<Block>,
    before: EntitySet<Block>,
}

impl Around {
    fn new(f: &Function, is_wanted: impl Fn(Value) -> bool) -> Around {
        let mut spans = SecondaryMap::new();
        for block in f.blocks() {
            let (body, is_wanted) = (&f[block].body, |&value: &Value| is_wanted(value));
            spans[block] = body.iter().position(is_wanted).zip(body.iter().rposition(is_wanted));
        }
        let homes: Vec<Block> = f.blocks().filter(|&block| spans[block].is_some()).collect();
        let (mut after, mut work) = (EntitySet::new(), homes.clone());
        while let Some(block) = work.pop() {
            work.extend(f[block].terminator.successors().iter().filter(|&&next| after.insert(next)));
        }
        let (mut before, mut work) = (EntitySet::new(), homes);
        while let Some(block) = work.pop() {
            work.extend(f[block].predecessors.iter().filter(|&&from| before.insert(from)));
        }
        Around { spans, after, before }
    }

    fn precedes(&self, block: Block, index: usize) -> bool {
        self.after.contains(block) || self.spans[block].is_some_and(|(first, _)| first < index)
    }

    fn follows(&self, block: Block, index: usize) -> bool {
        self.before.contains(block) || self.spans[block].is_some_and(|(_, last)| last > index)
    }
}

/// Whether it matters which of two accesses to one place comes first, and the accesses do not settle that themselves.
fn conflict(f: &Function, pair: [Value; 2]) -> bool {
    match pair.map(|access| f[access].op) {
        [Op::Load(_), Op::Load(_)] | [Op::Atomic(_), Op::Atomic(_)] => false,
        // The first guess for a compare-exchange may be out of date.
        [Op::Load(_), Op::Atomic(AtomicOp::CompareExchange)] | [Op::Atomic(AtomicOp::CompareExchange), Op::Load(_)] => {
            false
        }
        _ => true,
    }
}
