//! Moves between lanes, and between registers that are chosen at run time.

use gpudec_ir::{Op, Type, Value};

use super::state::Lifter;
use crate::isa::{Alu, Instruction, Meaning, OperandKind, Slot, code};

fn first_register(instruction: &Instruction, slot: Slot) -> Option<u16> {
    match instruction.operand(slot)?.kind {
        OperandKind::Registers { first, count: 1 } => Some(first),
        _ => None,
    }
}

impl Lifter<'_> {
    pub(super) fn lane_number(&mut self) -> Value {
        let all = self.b.constant(self.mask_type(), u64::MAX);
        self.b.build(Op::LanesBelow, Type::I32, &[all])
    }

    pub(super) fn move_lane(&mut self, instruction: &Instruction) -> Option<()> {
        let (meaning, result) = (instruction.row.meaning, instruction.operands.first()?);
        if meaning == Meaning::ReadFirstLane {
            self.end_detour();
        } else {
            self.merge_vector_writes();
        }
        let mut args = self.sources(instruction)?;
        if let Some(lane) = args.get_mut(1).filter(|lane| self.b.as_constant(**lane).is_some()) {
            *lane = self.b.apply_constant(Op::And, *lane, u64::from(self.isa.wave_size()) - 1);
        }
        let value = match (meaning, args.as_slice()) {
            // With no lane active it reads the first of all.
            (Meaning::ReadFirstLane, &[written]) => {
                let whole = first_register(instruction, Slot::Src0).map_or(written, |own| self.in_all_lanes(own));
                self.pinned(Op::ReadFirst, Type::I32, &[whole])
            }
            (Meaning::ReadLane, &[register, lane]) => {
                let written = self.b.as_constant(lane).and_then(|lane| self.b.written_lane(register, lane).ok());
                written.unwrap_or_else(|| self.pinned(Op::ReadLane, Type::I32, &args))
            }
            (_, &[scalar, lane, old]) => {
                self.b.signature.writes_idle_lanes = true;
                self.registers[first_register(instruction, Slot::Dst)?] =
                    self.b.apply(Op::WriteLane, &[old, scalar, lane]);
                return Some(());
            }
            _ => return None,
        };
        self.write(result, value)
    }

    pub(super) fn set_indexing(&mut self, instruction: &Instruction, is_on: bool) -> Option<()> {
        self.indexing = 0;
        if is_on {
            let index = self.read_bits(instruction.operand(Slot::Src0)?)?;
            self.indexing = instruction.operand(Slot::Imm)?.constant()? as u32 & 15;
            let kept = self.b.apply_constant(Op::And, self.registers[code::M0], !0xf0ff);
            let kept = self.b.apply_constant(Op::Or, kept, u64::from(self.indexing) << 12);
            let index = self.b.apply_constant(Op::And, index, 0xff);
            self.registers[code::M0] = self.b.apply(Op::Or, &[kept, index]);
        }
        Some(())
    }

    /// Compilers use the mode only for moves.
    pub(super) fn indexed_operation(&mut self, instruction: &Instruction) -> Option<()> {
        const SOURCE: u32 = 1;
        const RESULT: u32 = 8;
        let is_move = instruction.row.meaning == Meaning::Alu(Alu::Move) && [SOURCE, RESULT].contains(&self.indexing);
        is_move.then(|| self.move_indexed(instruction, self.indexing == SOURCE))?
    }

    /// An array in registers. Any register may be meant, until what is known of the index rules it out.
    pub(super) fn move_indexed(&mut self, instruction: &Instruction, is_read: bool) -> Option<()> {
        let base = first_register(instruction, if is_read { Slot::Src0 } else { Slot::Dst })?;
        let setup = self.kernel.setup;
        let file = match base {
            code::VGPR.. => {
                code::VGPR
                    ..code::VGPR + (((setup.resources[0] & 63) + 1) * 4).max(setup.vector_registers).min(256) as u16
            }
            _ => 0..code::SGPRS,
        };
        let mut offset = self.register(code::M0);
        if !file.contains(&base) {
            return None;
        }
        let skipped = base - file.start;
        if self.indexing != 0 && !instruction.row.class.is_scalar() {
            let mut parts = self.b.either_order(Op::Or, offset);
            let low = parts.find(|&[rest, _]| self.b.known(rest).possible() & 0xff == 0).map_or(offset, |[_, low]| low);
            offset = self.b.apply_constant(Op::And, low, 0xff);
        }
        let index = self.b.apply_constant(Op::Add, offset, skipped.into());
        let registers: Vec<Value> = file.clone().map(|register| self.register(register)).collect();
        if is_read {
            let value = self.b.build(Op::Pick, Type::I32, &[&[index], &registers[..]].concat());
            return self.write_result(instruction, value);
        }
        let new = self.read(instruction, instruction.operand(Slot::Src0)?)?;
        for (register, old) in file.zip(registers) {
            let is_meant = self.b.apply_constant(Op::Eq, offset, u64::from(register).wrapping_sub(base.into()));
            let value = self.b.select(is_meant, new, old);
            self.set_register(register, value);
        }
        Some(())
    }
}
