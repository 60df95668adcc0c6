//! What an instruction reads or writes.

use super::data_type::Type;
use super::registers::Register;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operand {
    pub place: OperandPlace,
    /// `None` for a message's payload or a label, where the encoding has none.
    pub ty: Option<Type>,
    pub region: Region,
    /// Bitwise operations invert it instead.
    pub is_negated: bool,
    pub is_absolute: bool,
}

impl Operand {
    pub fn new(place: OperandPlace, ty: Option<Type>) -> Operand {
        Operand { place, ty, region: Region::default(), is_negated: false, is_absolute: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OperandPlace {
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
