//! The functions that code calls. As in the languages, most are overloaded: the arguments' types decide what they do.

use gpudec_ir::shader::Dimension;
use gpudec_ir::{AtomicOp, Call, CalleeId, Element, Fence, Fences, Geometry, Math, Op, Order, Query, Type};

use super::{DefinitionId, Ty};

#[derive(Clone, Debug, PartialEq)]
pub enum Called {
    /// A vector of the arguments' lanes, or of one scalar in all.
    Construct(Ty),
    Reinterpret(Element),
    Convert(Element),
    ConvertSaturated(Element),

    Min,
    Max,
    Clamp,
    Abs,
    MulHigh,
    AddSaturated,
    SubSaturated,
    Rotate,
    BitSelect,
    LeadingZeros,
    PopCount,
    ReverseBits,
    /// Takes the high half first.
    Upsample,
    IsNan,
    IsUnordered,
    Math(Math),
    Geometry(Geometry),
    /// These three are `?:`, `&&` and `||` for each lane.
    Select,
    And,
    Or,
    Transpose,

    /// Takes an offset in units of so many lanes, and a pointer. Halves are widened to floats.
    Load {
        lanes: u8,
        halves: bool,
    },
    /// Takes the data before those two.
    Store {
        lanes: u8,
        halves: bool,
    },
    /// Takes a buffer and an offset in bytes, and then perhaps the place for a status.
    LoadBytes(Type),
    StoreBytes(Type),
    /// The minimum and the maximum stand for any sign, as in `Across`.
    Atomic(AtomicOp, Type, AtomicForm),
    /// For images whose channels are of this kind.
    ReadImage(Element),
    WriteImage(Element),
    /// With the dimension of a sampler that is also its texture.
    Builtin(Call, Option<Dimension>),
    NonUniform,

    WorkItem(Query),
    Barrier(Fences),
    Fence(Fence),
    WaveFence(Order),
    /// An operation across lanes, with the IR's operands.
    Across(Op),
    /// Counts the lanes in which a condition holds, or only the lower ones.
    Tally {
        is_prefix: bool,
    },
    /// Makes a compiler forget what it knows of a variable.
    Forget {
        is_volatile: bool,
    },
    Print {
        is_error: bool,
    },
    Trap,

    Helper(DefinitionId),
    /// A function of the program.
    Own(CalleeId),
    Vendor(CalleeId),
    /// It is declared nowhere, and so marks a gap.
    Missing(Box<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicForm {
    /// It takes a pointer, and gives the old value.
    Pointer,
    /// The same, with one as the operand.
    Step,
    /// The same, for the host and other devices too. A comparison takes a pointer to what it expects, and leaves the old
    /// value there.
    System,
    /// It takes the place itself, and leaves the old value in a further argument if there is one.
    InPlace,
    /// The same, with a buffer and an offset for the place.
    InBytes,
}
