//! Values, and the operations that make them.

use cranelift_entity::entity_impl;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;

use crate::{Op, Phase, Query, Type};

/// It keeps its number for as long as its function lives.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "%");

pub type Args = SmallVec<[Value; 4]>;

/// `Args::from_slice` calls `memcpy`, which costs more than the rest of making a node.
#[inline]
pub(crate) fn copy_args(args: &[Value]) -> Args {
    match args.len() {
        0 => Args::new(),
        count @ ..=4 => Args::from_buf_and_len(std::array::from_fn(|index| args[index.min(count - 1)]), count),
        _ => Args::from_slice(args),
    }
}

/// A bit for each [`Query`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ids(pub u16);

impl Ids {
    pub fn of(query: Query) -> Ids {
        Ids(1 << query as u16)
    }
}

/// It fills one line of the cache.
#[derive(Clone, Debug)]
#[repr(align(64))]
pub struct Node {
    pub op: Op,
    pub ty: Type,
    pub args: Args,
    /// The address of the instruction that it came from.
    pub origin: u64,
    /// On a phi: it lives in a register that all lanes share, so it is uniform however the branches go.
    pub shared: bool,
    /// The work-item functions that it may be a sum or a product of.
    pub(crate) ids: Ids,
    /// The rules up to this stage have had their chance at it, and it has not been touched since.
    pub(crate) settled: Option<Phase>,
    /// Greater than that of each operand, unless it is a phi.
    pub(crate) rank: u32,
    /// The first pure operation whose newest operand this is. Most have no other, which spares them the hash table.
    pub(crate) first_user: PackedOption<Value>,
}

const _: () = assert!(size_of::<Node>() == 64);

impl Node {
    #[inline]
    pub(crate) fn is(&self, op: Op, ty: Type, args: &[Value]) -> bool {
        let has_args = match (self.args.as_slice(), args) {
            (&[a, b], &[c, d]) => [a, b] == [c, d] || [a, b] == [d, c] && op.is_commutative(),
            (own, args) => own.iter().eq(args),
        };
        has_args && self.op.kind() == op.kind() && self.ty == ty && self.op == op
    }
}
