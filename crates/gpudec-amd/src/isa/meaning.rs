//! The families of operations. A row's operand types say at what width and sign its family works.

use gpudec_ir::{AtomicOp, Math};

use super::{DataType, Half};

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
    /// Each source is a half or a float, and the result is a float or goes into this half.
    Mixed(Alu, Half),
    Compare(Condition),
    Swap,
    /// Sets EXEC from a source and EXEC, and gives the old EXEC.
    SaveExec(Logic),
    /// The same, but gives the new EXEC.
    WriteExec(Logic),
    Branch(Taken),
    End,
    GetPc,
    SetPc,
    /// Goes on at an address from a trap or a fork.
    Resume,
    Call,
    Barrier,
    /// The first half of a split barrier. The wait is the whole of it.
    BarrierSignal,
    /// Waits until few enough accesses are under way.
    Wait,
    /// Invalidates a cache or writes it back.
    Fence,
    Trap,
    /// Sends a message.
    Send,
    GetHardwareRegister,
    SetHardwareRegister,
    SetRounding,
    SetDenormals,
    ReadFirstLane,
    ReadLane,
    WriteLane,
    Exchange(Route),
    MatrixProduct,
    /// A move whose source register is offset by M0.
    MoveFromIndexed,
    MoveToIndexed,
    /// Starts or ends the mode in which M0 offsets the registers of vector instructions.
    Indexing(bool),
    Load,
    Store,
    /// Keeps the other half of the register.
    LoadInto(Half),
    /// Into local memory, each lane after the one before it, from where M0 says.
    LoadToLocal(DataType),
    StoreHigh,
    /// At two offsets, which count in so many elements.
    LoadPair(u8),
    StorePair(u8),
    Atomic(AtomicOp),
    /// A compare-exchange in local memory that names the new value first.
    CompareStore,
    Image(Imaging),
}

/// How lanes choose each other's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// Each names the lane that it reads.
    Gather,
    /// Each names the lane that it writes.
    Scatter,
    Pattern,
    InRow,
    AcrossRows,
    AcrossHalves,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Imaging {
    Fetch,
    Sample,
    Write,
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

/// The operations that others are made of. A reference to an [`Alu`] would put a pointer into the rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Move,
    Convert,
    ConvertTowardZero,
    Add,
    ShiftLeft,
    ShortShiftLeft,
    Bitwise(Logic),
    Min,
    Max,
    Minimum,
    Maximum,
}

impl From<Step> for Alu {
    fn from(step: Step) -> Alu {
        match step {
            Step::Move => Alu::Move,
            Step::Convert => Alu::Convert,
            Step::ConvertTowardZero => Alu::ConvertTowardZero,
            Step::Add => Alu::Add,
            Step::ShiftLeft => Alu::ShiftLeft,
            Step::ShortShiftLeft => Alu::ShortShiftLeft,
            Step::Bitwise(logic) => Alu::Bitwise(logic),
            Step::Min => Alu::Min,
            Step::Max => Alu::Max,
            Step::Minimum => Alu::Minimum,
            Step::Maximum => Alu::Maximum,
        }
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
    ConvertTowardZero,
    /// Widens the half in the upper bits.
    ConvertHigh,
    /// Works on each of two sources, and puts the results side by side.
    Pack(Step),
    /// Sixteen bits of each source, from these positions.
    PackHalves(u8, u8),
    /// The word of each source that `op_sel` names.
    PickWords,
    /// Limits two signed halves to bytes.
    SaturateHalves,
    /// Shifts two sources right and limits them to signed or unsigned bytes, in one half of the register.
    ShiftToBytes(bool),
    /// The first operation on two sources, and the second on that result and the third source.
    Then(Step, Step),

    Add,
    /// Shifts its first source left by this much.
    ScaledAdd(u8),
    Sub,
    Mul,
    MulHigh,
    /// Not fused.
    MulAdd,
    /// Adds the products of so many parts to the third source.
    Dot(u8),
    Min,
    Max,
    Median,
    Abs,
    AbsDifference,
    /// Adds the absolute differences of parts of this width to the third source, at this shift.
    SumOfDifferences(u8, u8),
    AverageBytes,

    Bitwise(Logic),
    TruthTable,
    Not,
    ShiftLeft,
    /// Takes three bits of the count, and does not shift for more than four.
    ShortShiftLeft,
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
    LegacyFma,
    /// The second source unless the comparison holds.
    LegacyMin,
    LegacyMax,
    /// NaN if any source is.
    Minimum,
    Maximum,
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
    NotAnd,
    NotOr,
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
