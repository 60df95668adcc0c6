//! The instruction sets, as data. A [`Row`] says what an instruction takes and does, and a [`Format`] says where those
//! parts lie in an encoding. The decoder, the printer, the assembler and the lifter all read these two.

mod assemble;
mod decode;
mod formats;
mod immediates;
mod meaning;
mod modifiers;
mod print;
mod registers;
mod row;
mod tables;

pub use assemble::{Assembled, Reference, assemble};
pub use decode::{Decoded, Instruction, decode, decode_all};
pub(crate) use decode::{Operand, OperandKind};
pub(crate) use immediates::parse_number;
pub(crate) use meaning::{Alu, Condition, Logic, Meaning, Taken};
pub(crate) use modifiers::Modifier;
pub(crate) use registers::code;
pub(crate) use row::{Class, DataType, Slot, Traits};
