//! An instruction with typed operands: what the decoder and the parser make, and the printer and the encoder take.

use arrayvec::ArrayVec;
use strum::{EnumString, IntoStaticStr};

use super::forms::Form;
use super::registers::Register;
use super::scoreboard::Scoreboard;

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub form: &'static Form,
    pub channels: u8,
    /// Its first channel among those of the thread.
    pub first_channel: u8,
    /// It runs in channels that control flow has switched off, too.
    pub ignores_mask: bool,
    pub predicate: Option<Predicate>,
    pub condition: Option<Condition>,
    /// The flag of both the predicate and the condition, counted in halves: 3 is `f1.1`.
    pub flag: u8,
    pub saturates: bool,
    pub options: Options,
    pub scoreboard: Scoreboard,
    pub destination: Option<Operand>,
    pub sources: ArrayVec<Operand, 3>,
    pub message: Option<Message>,
}

impl Instruction {
    /// With no operands yet.
    pub fn new(form: &'static Form) -> Instruction {
        Instruction {
            form,
            channels: 1,
            first_channel: 0,
            ignores_mask: false,
            predicate: None,
            condition: None,
            flag: 0,
            saturates: false,
            options: Options::empty(),
            scoreboard: Scoreboard::default(),
            destination: None,
            sources: ArrayVec::new(),
            message: None,
        }
    }

    /// In bytes.
    pub fn size(&self) -> u32 {
        if self.options.contains(Options::Compacted) { 8 } else { 16 }
    }

    /// What the numbers in its labels count from, if it lies at an address.
    pub fn label_base(&self, address: u64) -> u64 {
        if self.form.row.has_absolute_label() { 0 } else { address }
    }

    /// Where it may jump, and then where its channels meet again, if it names that.
    pub fn targets(&self, address: u64) -> impl Iterator<Item = u64> {
        self.sources.iter().filter_map(move |source| match source.place {
            Place::Label(distance) => Some(self.label_base(address).wrapping_add_signed(distance.into())),
            _ => None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Predicate {
    pub grouping: Grouping,
    pub is_inverted: bool,
}

/// Which of the flag's bits decide for a channel.
#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Grouping {
    Own,
    Any,
    All,
    AnyV,
    AllV,
    Any2H,
    All2H,
    Any4H,
    All4H,
    Any8H,
    All8H,
    Any16H,
    All16H,
    Any32H,
    All32H,
}

/// What sets a channel's bit in the flag.
#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Condition {
    Eq,
    Ne,
    Gt,
    Ge,
    Lt,
    Le,
    #[strum(serialize = "ov")]
    Overflow,
    #[strum(serialize = "un")]
    Unordered,
    /// The first approximation of a quotient or a root needs no refining.
    #[strum(serialize = "eo")]
    EarlyOut,
}

bitflags::bitflags! {
    /// Named and ordered as between an instruction's braces.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Options: u16 {
        const AccWrEn = 1;
        const Atomic = 1 << 1;
        const Breakpoint = 1 << 2;
        const Compacted = 1 << 3;
        const EOT = 1 << 4;
        const NoDDChk = 1 << 5;
        const NoDDClr = 1 << 6;
        const NoPreempt = 1 << 7;
        const NoSrcDepSet = 1 << 8;
        const Switch = 1 << 9;
        const Serialize = 1 << 10;
        const ExBSO = 1 << 11;
        const CPS = 1 << 12;
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operand {
    pub place: Place,
    /// `None` for a message's payload or a label, where the encoding has none.
    pub ty: Option<Type>,
    pub region: Region,
    /// Bitwise operations invert it instead.
    pub is_negated: bool,
    pub is_absolute: bool,
}

impl Operand {
    pub fn new(place: Place, ty: Option<Type>) -> Operand {
        Operand { place, ty, region: Region::default(), is_negated: false, is_absolute: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    /// From an element on, counted in the operand's type.
    Register { register: Register, element: u16 },
    /// A register, with further precision in one of the math accumulators, or with `NO_ACCUMULATOR` in none.
    Extended { register: Register, accumulator: u8 },
    /// In the general registers, at an offset from the byte that an element of `a0` names.
    Indirect { address: u8, offset: i16 },
    /// The general registers that `s0` lists from one of its bytes on.
    Gathered { list: u8 },
    /// The bits of its type, and zeros above them.
    Immediate(u64),
    /// In bytes from [`Instruction::label_base`].
    Label(i32),
}

pub const NO_ACCUMULATOR: u8 = 8;

/// Channels take their elements in rows. The parts that an operand's encoding lacks are `None`, and so is the vertical
/// stride if each row has its own element of `a0`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Region {
    pub vertical: Option<u8>,
    pub width: Option<u8>,
    pub horizontal: Option<u8>,
}

impl Region {
    pub const SCALAR: Region = Region::rows(0, 1, 0);
    pub const PACKED: Region = Region::rows(1, 1, 0);

    pub const fn rows(vertical: u8, width: u8, horizontal: u8) -> Region {
        Region { vertical: Some(vertical), width: Some(width), horizontal: Some(horizontal) }
    }

    pub const fn strides(vertical: Option<u8>, horizontal: u8) -> Region {
        Region { vertical, width: None, horizontal: Some(horizontal) }
    }
}

/// Named as after an operand's colon.
#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Type {
    U1,
    S1,
    U2,
    S2,
    U4,
    S4,
    Ub,
    B,
    Uw,
    W,
    Ud,
    D,
    Uq,
    Q,
    Bf8,
    Hf8,
    Bf,
    Hf,
    Tf32,
    F,
    Df,
    /// The accumulator's own precision.
    Nf,
    /// Eight numbers of four bits.
    Uv,
    V,
    /// Four floats of eight bits.
    Vf,
}

impl Type {
    pub fn bits(self) -> u32 {
        use Type::*;
        match self {
            U1 | S1 => 1,
            U2 | S2 => 2,
            U4 | S4 => 4,
            Ub | B | Bf8 | Hf8 => 8,
            Uw | W | Bf | Hf => 16,
            Ud | D | Tf32 | F | Nf | Uv | V | Vf => 32,
            Uq | Q | Df => 64,
        }
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn is_signed_integer(self) -> bool {
        matches!(self, Type::S1 | Type::S2 | Type::S4 | Type::B | Type::W | Type::D | Type::Q)
    }

    pub fn sign_extend(self, bits: u64) -> i64 {
        (bits << (64 - self.bits())) as i64 >> (64 - self.bits())
    }
}

/// What a `send` asks of a shared unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Message {
    pub descriptor: Descriptor,
    pub extended: Descriptor,
    /// Bits of an extended descriptor in a register that the instruction gives nonetheless.
    pub offset: u32,
    /// The registers of the second payload, where no descriptor has their number.
    pub length: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Descriptor {
    Immediate(u32),
    /// An element of `a0`.
    Register(u8),
}
