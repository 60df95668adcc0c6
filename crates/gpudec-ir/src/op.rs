//! The operations, and what each may be moved across.

use std::hash::{Hash, Hasher};

use strum::{Display, EnumDiscriminants, EnumString, IntoStaticStr};

use crate::shader::ShaderOp;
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
    /// A parameter that is an image or a sampler, for `Image` to take.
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
    #[strum(disabled)]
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
    Load(Access),
    /// Takes the pointer, then the value.
    Store(Access),
    /// Takes the pointer and the operands, and gives the old value.
    Atomic(AtomicOp),
    Barrier(Fences),
    /// As `Barrier`, for all memory, but only among the lanes of a wavefront that reach it together.
    WaveBarrier,
    Fence(Fence),
    /// Takes the image first.
    Image(ImageOp),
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
    /// Combines a value over the lanes in which the second argument holds.
    Reduce(AtomicOp),
    /// As `Reduce`, over the lower lanes only.
    Scan(AtomicOp),
    /// A function of the vendor's that works across the active lanes.
    Call(CalleeId),
    /// True, but no pass may know it. A branch on it leaves a loop though its other side stays, so what comes before it,
    /// and its arguments, belong to the loop: each round's lanes do that on their own.
    Break,
    /// Its argument if no other lane ran the code that this lane passed over, and otherwise unknown.
    Stale,

    #[strum(disabled)]
    Shader(ShaderOp),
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
}

#[derive(Clone, Copy, Debug, Default, Display, EnumString, PartialEq, Eq, Hash)]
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

/// Functions of floats, named and defined as in OpenCL C.
#[derive(Clone, Copy, Debug, Default, Display, EnumString, IntoStaticStr, PartialEq, Eq, Hash)]
#[strum(serialize_all = "lowercase")]
pub enum Math {
    #[default]
    Fabs,
    Floor,
    Ceil,
    Trunc,
    Rint,
    Sqrt,
    Rsqrt,
    /// These three are not OpenCL's. They are for 32-bit floats, and take and give zero in place of a denormal.
    Flush,
    Reciprocal,
    FlushingExp2,
    Exp2,
    Log2,
    SinPi,
    CosPi,
    Fmin,
    Fmax,
    CopySign,
    Fma,
    Ldexp,
    Ilogb,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Pow,
    Fmod,
    Powr,
    Atan2,
    Asinh,
    Acosh,
    Atanh,
    Exp,
    Exp10,
    Expm1,
    Log,
    Log10,
    Log1p,
    Cbrt,
    Hypot,
    Erf,
    Erfc,
    Round,
    /// Unlike OpenCL's, it is defined for any bounds, as `Mix` and `SmoothStep` are for any arguments.
    Clamp,
    Mix,
    SmoothStep,
}

/// Functions of whole vectors, which OpenCL C and HLSL name alike.
#[derive(Clone, Copy, Debug, Default, Display, EnumString, IntoStaticStr, PartialEq, Eq, Hash)]
#[strum(serialize_all = "lowercase")]
pub enum Geometry {
    #[default]
    Dot,
    Cross,
    Length,
    Normalize,
    Reflect,
}

#[derive(Clone, Copy, Debug, Default, Display, EnumString, PartialEq, Eq, Hash)]
#[strum(serialize_all = "lowercase")]
pub enum AtomicOp {
    #[default]
    Add,
    Sub,
    And,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    UMax,
    Exchange,
    /// Takes the expected value, then the new one.
    CompareExchange,
    FAdd,
    FMin,
    FMax,
    /// Counts up to the operand, and then starts again at zero.
    CountUp,
    /// Counts down to zero, and then starts again at the operand.
    CountDown,
}

/// A texel is four words, which are floats or integers as the image's format says.
#[derive(Clone, Copy, Debug, Default, Display, EnumString, PartialEq, Eq, Hash)]
#[strum(serialize_all = "snake_case")]
pub enum ImageOp {
    /// Takes the coordinates, and a sampler before them if it has one. A constant sampler is OpenCL's flags.
    #[default]
    Read,
    /// Takes the coordinates and the texel.
    Write,
    Width,
    Height,
    Depth,
    ArraySize,
    ChannelDataType,
    ChannelOrder,
}

impl AtomicOp {
    const ARITHMETIC: [(AtomicOp, Op); 12] = [
        (AtomicOp::Add, Op::Add),
        (AtomicOp::Sub, Op::Sub),
        (AtomicOp::And, Op::And),
        (AtomicOp::Or, Op::Or),
        (AtomicOp::Xor, Op::Xor),
        (AtomicOp::SMin, Op::SMin),
        (AtomicOp::SMax, Op::SMax),
        (AtomicOp::UMin, Op::UMin),
        (AtomicOp::UMax, Op::UMax),
        (AtomicOp::FAdd, Op::FAdd),
        (AtomicOp::FMin, Op::Math(Math::Fmin)),
        (AtomicOp::FMax, Op::Math(Math::Fmax)),
    ];

    /// The operation that makes the new value from the old one and the operand.
    pub fn arithmetic(self) -> Option<Op> {
        Self::ARITHMETIC.iter().find(|pair| pair.0 == self).map(|pair| pair.1)
    }

    pub fn from_arithmetic(op: Op) -> Option<AtomicOp> {
        Self::ARITHMETIC.iter().find(|pair| pair.1 == op).map(|pair| pair.0)
    }

    /// The operand that leaves memory as it is.
    pub fn identity(self, ty: Type) -> u64 {
        match self {
            AtomicOp::And | AtomicOp::UMin => ty.mask(),
            AtomicOp::SMin => ty.mask() >> 1,
            AtomicOp::SMax => ty.sign_bit(),
            _ => 0,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Display, EnumString, PartialEq, Eq, Hash)]
#[strum(serialize_all = "lowercase")]
pub enum Access {
    #[default]
    Plain,
    /// It happens where it stands, and is coherent with the whole system. A relaxed atomic access is no more than that.
    Volatile,
    /// Made once for the wavefront, whichever lanes are active.
    Unmasked,
}

/// The memory whose accesses a barrier orders.
#[derive(Clone, Copy, Debug, Default, Display, EnumString, PartialEq, Eq, Hash)]
#[strum(serialize_all = "lowercase")]
pub enum Fences {
    Local,
    Global,
    #[default]
    Both,
}

/// What orders one work-item's accesses to all memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fence {
    Orders(Order, Scope),
    /// An instruction that may or may not be there to order anything. The passes decide which.
    Wait(Wait),
}

impl Default for Fence {
    fn default() -> Fence {
        Fence::Orders(Order::AcquireRelease, Scope::System)
    }
}

#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq, Hash)]
#[strum(serialize_all = "snake_case")]
pub enum Order {
    Acquire,
    Release,
    AcquireRelease,
}

impl Order {
    pub(crate) fn union(self, other: Order) -> Order {
        if self == other { self } else { Order::AcquireRelease }
    }
}

/// The work-items that see an order.
#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[strum(serialize_all = "lowercase")]
pub enum Scope {
    Group,
    Device,
    /// The host and other devices too.
    System,
}

/// The accesses that a wavefront waits for, until none is under way.
#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq, Hash)]
#[strum(serialize_all = "snake_case")]
pub enum Wait {
    /// Loads and stores, but not of local memory.
    Memory,
    /// The same, where the next instruction uses a register that a load may have filled.
    Operand,
    /// Only the stores among those.
    Stores,
    /// Any of those, where the instruction just before is a store.
    LastStore,
    /// Accesses to local memory, and loads of scalars.
    Local,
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
enum Place {
    Floats,
    Pinned,
    Either,
}

/// By kind. Every pass asks this of every value, where a `match` would be a jump that is hard to predict.
const PLACES: [Place; Op::KINDS] = {
    use Kind::*;
    let (mut places, mut next) = ([Place::Floats; Op::KINDS], 0);
    #[rustfmt::skip]
    let pinned = [
        Phi, Load, Store, Atomic, Barrier, WaveBarrier, Fence, Invoke, Yield, Print, Trap, Gap, Expect,
        Active, AnyActive, Ballot, AnyBits, Any, AnyLane, ReadFirst, ReadLane, Reduce, Scan, Call, Break,
    ];
    while next < pinned.len() {
        places[pinned[next] as usize] = Place::Pinned;
        next += 1;
    }
    (places[Image as usize], places[Shader as usize]) = (Place::Either, Place::Either);
    places
};

impl Op {
    pub(crate) const KINDS: usize = <Kind as strum::EnumCount>::COUNT;

    pub fn name(self) -> &'static str {
        match self {
            Op::Intrinsic(intrinsic) => intrinsic.name,
            Op::Shader(_) => "shader",
            Op::Swizzle(_) => "swizzle",
            _ => self.into(),
        }
    }

    /// Whether it stands in a block. Every other operation is pure, and floats.
    #[inline]
    pub fn is_pinned(self) -> bool {
        match PLACES[self.kind()] {
            Place::Floats => false,
            Place::Pinned => true,
            Place::Either => self.is_pinned_variant(),
        }
    }

    fn is_pinned_variant(self) -> bool {
        matches!(self, Op::Image(ImageOp::Read | ImageOp::Write))
            || self.as_shader().is_some_and(|op| op.is_pinned() || op.has_effect())
            || self.is_convergent()
    }

    /// A small number that is the same for all payloads.
    #[inline]
    pub(crate) fn kind(self) -> usize {
        Kind::from(self) as usize
    }

    /// Whether it must stay although nothing uses its result. Such an operation is pinned, as is a convergent one.
    pub fn has_effect(self) -> bool {
        use Op::*;
        matches!(
            self,
            Load(Access::Volatile) | Store(_) | Atomic(_) | Image(ImageOp::Write) | Print(_) | Invoke(_) | Yield | Trap
        ) || matches!(self, Barrier(_) | WaveBarrier | Fence(_) | Gap { .. } | Expect(_))
            || self.as_shader().is_some_and(ShaderOp::has_effect)
    }

    /// Whether its meaning depends on which lanes reach it together, so that it must not be copied.
    pub fn is_convergent(self) -> bool {
        use Op::*;
        matches!(self, Barrier(_) | WaveBarrier | Ballot | AnyBits | Any | AnyLane | ReadFirst | ReadLane)
            || matches!(self, Reduce(_) | Scan(_) | Call(_) | Invoke(_) | Break)
            || self.as_builtin().is_some_and(|builtin| builtin.is_convergent())
    }

    /// Whether, in wave form, a lane that is switched off passes over it.
    pub fn is_masked(self) -> bool {
        match self {
            Op::Load(access) | Op::Store(access) => access != Access::Unmasked,
            Op::Gap { unmasked, .. } => !unmasked,
            Op::Atomic(_) | Op::Barrier(_) | Op::Fence(_) | Op::Expect(_) | Op::Trap | Op::Call(_) | Op::Print(_) => {
                true
            }
            Op::Image(op) => matches!(op, ImageOp::Read | ImageOp::Write),
            Op::WaveBarrier | Op::Invoke(_) | Op::Yield => true,
            _ => false,
        }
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
