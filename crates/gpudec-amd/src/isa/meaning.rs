//! The families of operations. A row's operand types say at what width and sign its family works.

use gpudec_ir::{AtomicOp, Math};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// It is listed, but is a gap when decompiling.
    Untranslated,
    /// It affects only timing or caches.
    Nothing,
    /// It fills the space after a function, and is never run.
    Padding,
    Alu(Alu),
    /// With its first two sources swapped.
    Reversed(Alu),
    Compare(Condition),
    /// Sets EXEC from a source and EXEC, and gives the old EXEC.
    SaveExec(Logic),
    Branch(Taken),
    End,
    GetPc,
    SetPc,
    /// Goes on at an address from a trap or a fork.
    Resume,
    Call,
    Barrier,
    /// Invalidates the vector cache, as an acquiring fence does.
    Acquire,
    SetHardwareRegister,
    ReadFirstLane,
    ReadLane,
    WriteLane,
    /// A move whose source register is offset by M0.
    MoveFromIndexed,
    MoveToIndexed,
    Load,
    Store,
    /// At two offsets, which count in so many elements.
    LoadPair(u8),
    StorePair(u8),
    Atomic(AtomicOp),
    /// An increment or decrement that wraps at a limit.
    WrappingAtomic(AtomicOp),
}

impl Meaning {
    /// Whether control never passes to the next instruction.
    pub fn is_final(self) -> bool {
        matches!(
            self,
            Meaning::End
                | Meaning::SetPc
                | Meaning::Resume
                | Meaning::Padding
                | Meaning::Branch(Taken::Unconditionally)
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alu {
    Move,
    Choose,
    /// Extends the sign of so many low bits.
    ExtendFrom(u8),
    Convert,
    ConvertByte(u8),
    ConvertFloor,
    /// Rounds halves upward.
    ConvertNearest,

    Add,
    Sub,
    Mul,
    MulHigh,
    /// Not fused.
    MulAdd,
    Min,
    Max,
    Median,
    Abs,
    AbsDifference,
    /// Adds the absolute differences of parts of this width to the third source, at this shift.
    SumOfDifferences(u8, u8),
    AverageBytes,

    Bitwise(Logic),
    Not,
    ShiftLeft,
    ShiftRight,
    /// Offset and width are two sources, or packed into one.
    ExtractField,
    InsertField,
    FieldMask,
    /// Shifts a pair of words right, in units of so many bits.
    Funnel(u8),
    PermuteBytes,
    Reverse,
    SetBit(bool),
    CountBits(bool),
    FindLowest(bool),
    /// Counts from the top to the first bit that is set, or that differs from the sign.
    FindHighest,
    /// Counts the bits for lower lanes in the low (0) or high (32) half of a mask.
    LanesBelow(u8),

    Float(Math),
    /// Zero times anything is zero.
    LegacyMul,
    Reciprocal,
    /// `sinpi` or `cospi` of an angle in turns.
    Turns(Math),
    Fract,
    Mantissa,
    Exponent,
    DivScale,
    DivFmas,
    DivFixup,
    TwoOverPi,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logic {
    And,
    Or,
    Xor,
    AndNot,
    OrNot,
    Nand,
    Nor,
    Xnor,
}

/// The `Not` forms are true for NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Never,
    Lt,
    Eq,
    Le,
    Gt,
    Lg,
    Ge,
    Ordered,
    Unordered,
    NotGe,
    NotLg,
    NotGt,
    NotLe,
    NotEq,
    NotLt,
    Always,
    /// The second source has a bit for each kind of float.
    OfClass,
    Bit(bool),
}

/// When a branch is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Taken {
    Unconditionally,
    Scc(bool),
    AnyVcc(bool),
    AnyExec(bool),
    /// Only under a debugger.
    WhenDebugged,
}
