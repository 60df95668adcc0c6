//! The operations, and what each may be moved across.

mod builtin;
mod conversions;
mod math;
mod memory;
mod typing;

use serde::{Deserialize, Serialize};
use std::hash::{Hash, Hasher};

use strum::{Display, EnumDiscriminants, EnumString, IntoStaticStr};

pub use self::builtin::{Builtin, Call};
pub use self::math::{Geometry, Math};
pub use self::memory::{Access, AtomicOp, Fence, Fences, Order, Scope, Wait};
use crate::shader::VariableId;
use crate::{CalleeId, Element, NoteId, ObjectId, Space, Type};

/// Integer arithmetic wraps, shift counts are taken modulo the width, and floats round to nearest even.
#[derive(Clone, Copy, Debug, EnumDiscriminants, EnumString, IntoStaticStr, PartialEq, Eq, Hash)]
#[strum(serialize_all = "lowercase")]
#[strum_discriminants(name(Kind), derive(strum::EnumCount))]
pub enum Op {
    Const(u64),
    /// Bits that a correct program never depends on, such as a register that was not set.
    Undef,
    Param(u32),
    /// The bytes at an offset in a struct passed by value, or in the descriptor of an image or a sampler.
    Member {
        param: u32,
        offset: u32,
    },
    /// A work-item function, with its dimension.
    WorkItem(Query, u8),
    /// The size of the local memory that the launch adds to the kernel's own.
    SharedBytes,
    Address(ObjectId),
    /// The high half of the generic addresses in local or private memory.
    Aperture(Space),
    /// A parameter that is an image or a sampler, for a `Builtin` to take.
    Handle(u32),
    /// One argument for each predecessor of its block, in their order.
    Phi,
    /// What [`Function::replace`](crate::Function::replace) leaves behind, until the next simplification.
    Copy,

    Add,
    Sub,
    Mul,
    /// Like the other divisions, gives an unspecified value for a zero divisor, and never traps.
    UDiv,
    SDiv,
    URem,
    SRem,
    UMulHi,
    SMulHi,
    UMin,
    UMax,
    SMin,
    SMax,
    /// `min(max(x, low), high)`, as is `SClamp`.
    UClamp,
    SClamp,
    UAddSat,
    USubSat,
    SAddSat,
    SSubSat,
    Abs,
    And,
    Or,
    Xor,
    Not,
    /// Like the other shifts, takes an `i32` count.
    Shl,
    LShr,
    AShr,
    RotateLeft,
    /// The width for zero, as is `Ctz`.
    Clz,
    Ctz,
    PopCount,
    BitReverse,
    ByteSwap,
    /// The bits of the second argument where the third has ones, and of the first elsewhere.
    BitSelect,

    /// `a + b + carry`, with a boolean carry.
    AddCarry,
    /// `a - b - borrow`.
    SubBorrow,
    /// Whether `a + b + carry` overflows.
    Carry,
    /// Whether `a - b - borrow` is negative.
    Borrow,
    /// An `i64` from its low and high halves.
    Pack,
    /// The high half of an `i64`.
    High,

    // Other comparisons are these with swapped arguments, or under `Not`, so a condition and its opposite share a node.
    Eq,
    ULt,
    SLt,
    FEq,
    FLt,
    FLe,
    FUnordered,
    Select,
    /// The argument, after the first, that the first one numbers.
    Pick,

    ZExt,
    SExt,
    Trunc,
    /// Of a pointer, it starts an array of another type.
    Bitcast,
    UToF,
    SToF,
    /// Rounds toward zero and saturates, as does `FToS`. NaN gives zero.
    FToU,
    FToS,
    FConvert,

    FAdd,
    FSub,
    FMul,
    FDiv,
    FNeg,
    Math(Math),

    Geometry(Geometry),

    Vector,
    Extract(u8),
    /// These lanes of a vector or a scalar, as many as the result has.
    Swizzle([u8; 4]),
    /// The lanes of all its arguments.
    Join,

    PtrToInt,
    IntToPtr,
    /// A pointer moved by a signed number of elements.
    Index(Element),
    /// A pointer moved by a signed number of rows of so many bytes.
    Row(u32),
    /// A pointer to a member, in the struct at an index in an array of structs of this size.
    Field {
        size: u32,
        offset: u32,
    },

    /// A reference to a variable of the interface. It takes an index if that is an array of resources.
    Variable(VariableId),
    /// A reference to the descriptor at an index in a heap, taken as a resource like this variable.
    FromHeap(VariableId),
    /// A reference to what a buffer or a texture holds at an index, or at coordinates.
    Item,
    /// A reference to an element of an array, a stored vector of a matrix, or a lane of a vector.
    Subscript,
    /// A reference to the member of this number.
    MemberOf(u32),
    /// A reference to the lanes of this mask, for a store.
    Components(u8),
    /// A reference to a byte offset in another. In the end, only buffers of bytes have it.
    At,
    /// Its argument, as an index of resources that may differ between lanes.
    NonUniform,

    /// Loads what cannot change, so it floats.
    Read,
    Load(Access),
    /// Takes the pointer, then the value.
    Store(Access),
    /// Takes the pointer and the operands, and gives the old value.
    Atomic(AtomicOp),
    Barrier(Fences),
    /// As `Barrier`, for all memory, but only among the lanes of a wavefront that reach it together.
    WaveBarrier,
    Fence(Fence),
    /// A function of a resource, which it takes first, or of the pipeline.
    Builtin(Call),
    /// Whether the memory that such a call read was mapped, as a word for [`Builtin::CheckAccessFullyMapped`].
    Status,
    /// Calls another function of the program, which may touch any memory.
    Invoke(CalleeId),
    /// Gives the function's result. Only its end follows.
    Yield,
    /// Takes the arguments of the format of this number.
    Print(u32),
    /// Ends the whole launch with an error.
    Trap,

    /// Whether this lane is switched on. Wave form only, as is `AnyActive`.
    Active,
    AnyActive,
    /// The mask of the lanes in which a condition holds.
    Ballot,
    /// This lane's bit of a mask.
    LaneBit,
    /// How many bits of a mask belong to lower lanes.
    LanesBelow,
    /// Whether a value that may be a lane mask has any bit set. Also takes the `Active` that holds at that place.
    AnyBits,
    /// Whether a condition holds in any active lane.
    Any,
    /// Whether a condition holds in any lane, active or not.
    AnyLane,
    ReadFirst,
    /// Takes a value and a lane.
    ReadLane,
    /// Takes the old value, the new value and the one lane that gets it.
    WriteLane,
    /// Combines a value over the lanes that every further argument admits. Each is a truth, or a mask of four words.
    Reduce(AtomicOp),
    /// As `Reduce`, over the lower lanes only.
    Scan(AtomicOp),
    Wave(WaveOp),
    LaneIndex,
    LaneCount,
    /// A function of the vendor's that works across the active lanes.
    Call(CalleeId),
    /// True, but no pass may know it. A branch on it leaves a loop though its other side stays, so what comes before it,
    /// and its arguments, belong to the loop: each round's lanes do that on their own.
    Break,
    /// Its argument if no other lane ran the code that this lane passed over, and otherwise unknown.
    Stale,

    /// Its argument, which must be computed exactly as it is written.
    Precise,
    /// An operation of one vendor, which that vendor's rules are to remove.
    #[strum(disabled)]
    Intrinsic(&'static Intrinsic),
    /// A value that cannot be expressed. It is a gap only if something uses it.
    Opaque(NoteId),
    /// An effect that cannot be expressed.
    Gap {
        note: NoteId,
        unmasked: bool,
    },
    /// An assumption that the translation rests on. It is a gap unless its argument is proved true.
    Expect(NoteId),
    /// What a language requires of a program, whose behaviour is otherwise undefined.
    Require(NoteId),
}

/// The rarer operations across the active lanes. A quad is four lanes that start at a multiple of four.
#[derive(Clone, Copy, Debug, Default, Display, EnumString, PartialEq, Eq, Hash)]
#[strum(serialize_all = "snake_case")]
pub enum WaveOp {
    #[default]
    All,
    AllEqual,
    /// The mask of the lanes that have the same value.
    Match,
    IsFirst,
    /// Takes a value and a lane of the quad.
    QuadRead,
    QuadAcrossX,
    QuadAcrossY,
    QuadAcrossDiagonal,
    QuadAny,
    QuadAll,
}

#[derive(Clone, Copy, Debug, Default, Display, EnumString, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[strum(serialize_all = "snake_case")]
pub enum Query {
    #[default]
    GlobalId,
    GlobalOffset,
    /// The global id less the global offset.
    GridId,
    LocalId,
    GroupId,
    GlobalSize,
    /// Of this group, which may be a partial one.
    LocalSize,
    /// Of the whole groups. Only a function that may have partial ones asks for it.
    EnqueuedLocalSize,
    NumGroups,
    WorkDim,
}

impl Query {
    pub fn result_type(self) -> Type {
        if matches!(self, Query::GlobalId | Query::GlobalOffset) { Type::I64 } else { Type::I32 }
    }
}

/// A pure operation that a vendor's crate defines. Its name identifies it.
#[derive(Debug)]
pub struct Intrinsic {
    pub name: &'static str,
    /// Takes the type of the first argument, and the arguments' bits.
    pub eval: fn(Type, &[u64]) -> u64,
}

impl PartialEq for Intrinsic {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Intrinsic {}

impl Hash for Intrinsic {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

#[derive(Clone, Copy)]
enum Placement {
    Floats,
    Pinned,
    Either,
}

/// By kind. Every pass asks this of every value, where a `match` would be a jump that is hard to predict.
const PLACEMENTS: [Placement; Op::KINDS] = {
    use Kind::*;
    let (mut places, mut next) = ([Placement::Floats; Op::KINDS], 0);
    #[rustfmt::skip]
    let pinned = [
        Phi, Load, Store, Atomic, Barrier, WaveBarrier, Fence, Invoke, Yield, Print, Trap, Gap, Expect, Require,
        Active, AnyActive, Ballot, AnyBits, Any, AnyLane, ReadFirst, ReadLane, Reduce, Scan, Wave, Call, Break,
    ];
    while next < pinned.len() {
        places[pinned[next] as usize] = Placement::Pinned;
        next += 1;
    }
    places[Builtin as usize] = Placement::Either;
    places
};

impl Op {
    pub(crate) const KINDS: usize = <Kind as strum::EnumCount>::COUNT;

    pub fn name(self) -> &'static str {
        match self {
            Op::Intrinsic(intrinsic) => intrinsic.name,
            _ => self.into(),
        }
    }

    /// Whether it stands in a block. Every other operation is pure, and floats.
    #[inline]
    pub fn is_pinned(self) -> bool {
        match PLACEMENTS[self.kind()] {
            Placement::Floats => false,
            Placement::Pinned => true,
            Placement::Either => matches!(self, Op::Builtin(call) if call.is_pinned()),
        }
    }

    /// A small number that is the same for all payloads.
    #[inline]
    pub(crate) fn kind(self) -> usize {
        Kind::from(self) as usize
    }

    /// Whether it must stay although nothing uses its result. Such an operation is pinned, as is a convergent one.
    pub fn has_effect(self) -> bool {
        use Op::*;
        matches!(self, Load(Access::Volatile) | Store(_) | Atomic(_) | Print(_) | Invoke(_) | Yield | Trap)
            || matches!(self, Barrier(_) | WaveBarrier | Fence(_) | Gap { .. } | Expect(_) | Require(_))
            || matches!(self, Builtin(call) if call.builtin.has_effect())
    }

    /// Whether its meaning depends on which lanes reach it together, so that it must not be copied.
    pub fn is_convergent(self) -> bool {
        use Op::*;
        matches!(self, Barrier(_) | WaveBarrier | Ballot | AnyBits | Any | AnyLane | ReadFirst | ReadLane)
            || matches!(self, Reduce(_) | Scan(_) | Wave(_) | Call(_) | Invoke(_) | Break)
            || matches!(self, Builtin(call) if call.builtin.is_convergent())
    }

    /// Whether its result depends on the other lanes of the wavefront, or on the place among them.
    pub fn crosses_lanes(self) -> bool {
        use Op::*;
        matches!(self, LaneIndex | LaneCount)
            || self.is_convergent() && !matches!(self, Barrier(_) | Builtin(_) | Invoke(_) | Break)
    }

    /// Whether other work-items may rely on where it stands among the accesses.
    pub fn is_ordering(self) -> bool {
        use Op::*;
        matches!(self, Load(Access::Volatile) | Store(Access::Volatile) | Atomic(_) | Barrier(_) | WaveBarrier)
            || matches!(self, Fence(self::Fence::Orders(..)))
    }

    /// Whether, in wave form, a lane that is switched off passes over it.
    pub fn is_masked(self) -> bool {
        use Op::*;
        match self {
            Load(access) | Store(access) => access != Access::Unmasked,
            Gap { unmasked, .. } => !unmasked,
            Atomic(_) | Barrier(_) | WaveBarrier | Fence(_) | Expect(_) | Trap | Print(_) => true,
            Call(_) | Invoke(_) | Yield => true,
            Builtin(call) => call.is_pinned(),
            _ => false,
        }
    }

    pub fn note(mut self) -> Option<NoteId> {
        self.note_mut().copied()
    }

    pub(crate) fn note_mut(&mut self) -> Option<&mut NoteId> {
        match self {
            Op::Opaque(note) | Op::Gap { note, .. } | Op::Expect(note) | Op::Require(note) => Some(note),
            _ => None,
        }
    }

    pub fn as_builtin(self) -> Option<Builtin> {
        if let Op::Builtin(call) = self { Some(call.builtin) } else { None }
    }

    pub fn is_reference(self) -> bool {
        use Op::*;
        matches!(self, Variable(_) | FromHeap(_) | Item | Subscript | MemberOf(_) | Components(_) | At)
    }

    pub fn accesses_memory(self) -> bool {
        matches!(self, Op::Load(_) | Op::Store(_) | Op::Atomic(_))
    }

    /// Whether it moves the pointer that is its first argument.
    pub fn is_offset(self) -> bool {
        matches!(self, Op::Index(_) | Op::Row(_) | Op::Field { .. })
    }

    /// For such an operation, how far each step of its index goes.
    pub fn stride(self) -> Option<u32> {
        match self {
            Op::Index(element) => Some(element.stride()),
            Op::Row(size) | Op::Field { size, .. } => Some(size),
            _ => None,
        }
    }

    pub fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | UMulHi | SMulHi | UMin | UMax | SMin | SMax | UAddSat | SAddSat | And | Or | Xor)
            || matches!(self, Eq | FEq | FUnordered | FAdd | FMul)
    }

    /// Whether it reads its operands as signed, if it cares.
    pub fn reading(self) -> Option<bool> {
        use Op::*;
        match self {
            SLt | SExt | AShr | SDiv | SRem | SMin | SMax | SClamp | SMulHi | SToF | Abs | SAddSat | SSubSat => {
                Some(true)
            }
            ULt | ZExt | LShr | UDiv | URem | UMin | UMax | UClamp | UMulHi | UToF | UAddSat | USubSat => Some(false),
            _ => None,
        }
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Op::Eq | Op::ULt | Op::SLt | Op::FEq | Op::FLt | Op::FLe | Op::FUnordered)
    }
}
