//! The instruction sets of the execution units, in the syntax of IGA, Intel's assembler.

mod align16;
mod compaction;
mod controls;
mod data_type;
mod decode;
mod effects;
mod encode;
mod explain;
mod field;
mod floats;
mod forms;
mod instruction;
mod messages;
mod opcodes;
mod operand;
mod parse;
mod part;
mod print;
mod registers;
mod scoreboard;
mod set;
mod truth_table;

pub use self::controls::{Condition, Grouping, Options, Predicate};
pub use self::data_type::Type;
pub use self::decode::size_of_first;
pub use self::explain::explain;
pub use self::instruction::{Descriptor, Instruction, Message};
pub use self::opcodes::OpcodeShape;
pub use self::operand::{NO_ACCUMULATOR, Operand, OperandPlace, Region};
pub use self::parse::{Mistake, Parsed};
pub use self::part::InstructionPart;
pub use self::registers::{File, Register};
pub use self::set::Isa;
