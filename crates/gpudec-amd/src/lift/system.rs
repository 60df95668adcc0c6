//! Traps, messages and the hardware's own registers.

use gpudec_ir::{Op, Space, Type};

use super::codes::MODE;
use super::state::Lifter;
use crate::isa::sets::{GFX9, GFX10, GFX11};
use crate::isa::{Instruction, Meaning, Slot};

const MODE_REGISTER: u64 = 1;
const MEMORY_BASES: u64 = 15;
const FLAT_SCRATCH: [u64; 2] = [20, 21];
const RELEASE_REGISTERS: u64 = 3;
const ABORT: u64 = 2;
const DEBUG_TRAP: u64 = 3;

/// The number, first bit and width that an operand names.
fn hardware_field(operand: u64) -> (u64, u64, u32) {
    (operand & 63, operand >> 6 & 31, (operand >> 11) as u32 + 1)
}

impl Lifter<'_> {
    pub(super) fn system(&mut self, instruction: &Instruction) -> Option<()> {
        let number =
            instruction.operand(Slot::Imm).or(instruction.operand(Slot::Src0)).and_then(|operand| operand.constant());
        match (instruction.row.meaning, number) {
            (Meaning::Trap, Some(ABORT)) => drop(self.pinned(Op::Trap, Type::VOID, &[])),
            (Meaning::Trap, Some(DEBUG_TRAP)) => {}
            (meaning @ (Meaning::SetRounding | Meaning::SetDenormals), Some(bits)) => {
                let bits = self.b.constant(Type::I32, bits);
                self.set_mode(if meaning == Meaning::SetRounding { 0 } else { 4 }, 4, bits);
            }
            (Meaning::Send, Some(RELEASE_REGISTERS)) if self.isa.is(GFX11.onward()) => {}
            (Meaning::SetHardwareRegister, Some(operand)) => match hardware_field(operand) {
                (MODE_REGISTER, first, width) => {
                    let value = self.read_bits(instruction.operands.last()?)?;
                    self.set_mode(first, width, value);
                }
                // The output addresses private memory from zero.
                (register, ..) if FLAT_SCRATCH.contains(&register) && self.isa.is(GFX10.to(GFX11)) => {}
                _ => return None,
            },
            (Meaning::GetHardwareRegister, Some(operand)) if hardware_field(operand).0 == MODE_REGISTER => {
                let (_, first, width) = hardware_field(operand);
                let value = self.field(self.registers[MODE], first, width, false);
                self.write(instruction.operand(Slot::Dst)?, value)?;
            }
            (Meaning::GetHardwareRegister, Some(operand)) if self.isa.is(GFX9.to(GFX11)) => {
                let space = match hardware_field(operand) {
                    (MEMORY_BASES, 0, 16) => Space::Private,
                    (MEMORY_BASES, 16, 16) => Space::Local,
                    _ => return None,
                };
                let aperture = self.b.build(Op::Aperture(space), Type::I32, &[]);
                let top = self.b.apply_constant(Op::LShr, aperture, 16);
                self.write(instruction.operand(Slot::Dst)?, top)?;
            }
            _ => return None,
        }
        Some(())
    }
}
