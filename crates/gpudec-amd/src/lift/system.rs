//! Traps, messages and the hardware's own registers.

use gpudec_ir::{Op, Space, Type};

use super::state::Lifter;
use crate::isa::sets::{GFX9, GFX10, GFX11};
use crate::isa::{Instruction, Meaning, Slot};

const MODE: u64 = 1;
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
            (Meaning::Trap, Some(DEBUG_TRAP)) | (Meaning::SetRounding, Some(0)) => {}
            (Meaning::Send, Some(RELEASE_REGISTERS)) if self.isa.is(GFX11.onward()) => {}
            (Meaning::SetHardwareRegister, Some(operand)) => {
                // The output leaves denormals to the language, and addresses private memory from zero.
                let (register, first, width) = hardware_field(operand);
                let sets_denormals = register == MODE && first >= 4 && first + u64::from(width) <= 8;
                (sets_denormals || FLAT_SCRATCH.contains(&register) && self.isa.is(GFX10.to(GFX11))).then_some(())?;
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
