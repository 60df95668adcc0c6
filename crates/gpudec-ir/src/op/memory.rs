//! The kinds of accesses, and of what orders them.

use strum::{Display, EnumString, IntoStaticStr};

use crate::{Type, float_bits};

/// How an atomic makes a new value from the old one, and how a reduction combines lanes.
#[derive(Clone, Copy, Debug, Default, Display, EnumString, IntoStaticStr, PartialEq, Eq, Hash)]
#[strum(serialize_all = "lowercase")]
pub enum AtomicOp {
    #[default]
    Add,
    Sub,
    Mul,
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
    FMul,
    FMin,
    FMax,
    /// Counts up to the operand, and then starts again at zero.
    CountUp,
    /// Counts down to zero, and then starts again at the operand.
    CountDown,
}

impl AtomicOp {
    /// The operand that leaves memory as it is.
    pub fn identity(self, ty: Type) -> u64 {
        match self {
            AtomicOp::And | AtomicOp::UMin => ty.mask(),
            AtomicOp::SMin => ty.mask() >> 1,
            AtomicOp::SMax => ty.sign_bit(),
            AtomicOp::Mul => 1,
            AtomicOp::FMul => float_bits(ty, 1.0),
            AtomicOp::FMin => float_bits(ty, f64::INFINITY),
            AtomicOp::FMax => float_bits(ty, f64::NEG_INFINITY),
            _ => 0,
        }
    }

    /// The like operation for floats, or for integers of this sign.
    pub fn for_numbers(self, ty: Type, signed: bool) -> AtomicOp {
        use AtomicOp::*;
        let choices = match self {
            Add | FAdd => [Add, Add, FAdd],
            Mul | FMul => [Mul, Mul, FMul],
            UMin | SMin | FMin => [UMin, SMin, FMin],
            UMax | SMax | FMax => [UMax, SMax, FMax],
            _ => return self,
        };
        choices[if ty.lane().is_float() { 2 } else { signed.into() }]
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

/// The memory whose accesses a barrier or a fence orders.
#[derive(Clone, Copy, Debug, Default, Display, EnumString, PartialEq, Eq, Hash)]
#[strum(serialize_all = "lowercase")]
pub enum Fences {
    Local,
    Global,
    #[default]
    Both,
}

/// What orders one work-item's accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fence {
    Orders(Order, Scope, Fences),
    /// An instruction that may or may not be there to order anything. The passes decide which.
    Wait(Wait),
}

impl Default for Fence {
    fn default() -> Fence {
        Fence::all(Order::AcquireRelease, Scope::System)
    }
}

impl Fence {
    /// For all memory.
    pub const fn all(order: Order, scope: Scope) -> Fence {
        Fence::Orders(order, scope, Fences::Both)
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
