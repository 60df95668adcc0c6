//! The operand codes under which the lifter keeps registers.

use crate::isa::code;

/// The number of operand codes that can name a register.
pub(super) const REGISTERS: u16 = code::AGPR + 256;
/// The code under which this lane's bit of EXEC is kept.
pub(super) const ACTIVE: u16 = code::EXEC;
/// The code under which the MODE register is kept. No register has that of the literal.
pub(super) const MODE: u16 = code::LITERAL;
