//! The instruction sets, as data. A `Row` says what an instruction takes and does, and a `Format` says where those parts
//! lie in an encoding. An `Encoding` joins one of each for one instruction set, and is all that the decoder, the
//! printer, the assembler and the lifter read.

mod assemble;
mod bits;
mod constants;
mod data_type;
mod decode;
mod effects;
mod encoding;
mod explain;
mod formats;
mod index;
mod instruction;
mod meaning;
mod notation;
mod plain;
mod print;
mod registers;
mod restrictions;
mod row;
pub(crate) mod sets;
mod shapes;
mod tables;

pub use assemble::{Assembled, Reference, assemble};
pub(crate) use assemble::{is_mnemonic, rows_named};
pub(crate) use data_type::{DataType, Half};
pub use decode::{Decoded, decode, decode_all};
pub(crate) use decode::{Decoder, leading_bits};
pub use explain::explain;
pub use instruction::Instruction;
pub(crate) use instruction::{Operand, OperandKind};
pub(crate) use meaning::{Alu, Condition, Imaging, Logic, Meaning, Route, Taken};
pub(crate) use notation::{Immediate, Modifier, buffer_formats, parse_number};
pub(crate) use plain::PlainWriter;
pub(crate) use registers::code;
pub(crate) use row::{Class, Row, Slot, Traits};
pub use sets::Isa;
