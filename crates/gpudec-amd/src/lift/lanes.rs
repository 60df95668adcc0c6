//! Moves between lanes, and between registers that are chosen at run time.

use gpudec_ir::{Op, Type, Value};

use super::control::Lifter;
use super::state::Variable;
use crate::isa::{Instruction, Meaning, OperandKind, Slot, code};

fn first_register(instruction: &Instruction, slot: Slot) -> Option<u16> {
    match instruction.operand(slot)?.kind {
        OperandKind::Registers { first, count: 1 } => Some(first),
        _ => None,
    }
}

/// The vector register and lane of a lane read or write, if the lane is a constant. Compilers spill scalars so.
pub(super) fn fixed_lane(instruction: &Instruction) -> Option<(u16, u8)> {
    let register = first_register(
        instruction,
        if instruction.row.meaning == Meaning::WriteLane { Slot::Dst } else { Slot::Src0 },
    )?;
    Some((register, instruction.operand(Slot::Src1)?.constant()? as u8 % 64))
}

impl Lifter<'_> {
    pub(super) fn move_lane(&mut self, instruction: &Instruction) -> Option<()> {
        let (meaning, result) = (instruction.row.meaning, instruction.operands.first()?);
        self.merge_vector_writes();
        let args = self.sources(instruction)?;
        let spill = fixed_lane(instruction).filter(|lane| self.spill_lanes.contains(lane));
        let value = match (meaning, args.as_slice(), spill) {
            (Meaning::ReadFirstLane, ..) => self.pinned(Op::ReadFirst, Type::I32, &args),
            (Meaning::ReadLane, _, Some((register, lane))) => self.get(Variable::Lane(register, lane)),
            (Meaning::ReadLane, ..) => self.pinned(Op::ReadLane, Type::I32, &args),
            (_, &[scalar, lane, old], _) => {
                let (register, new) =
                    (first_register(instruction, Slot::Dst)?, self.b.apply(Op::WriteLane, &[old, scalar, lane]));
                self.set_for_all_lanes(register, new);
                match spill {
                    Some((_, lane)) => self.set(Variable::Lane(register, lane), scalar),
                    None => self.forget_lanes(register, new),
                }
                return Some(());
            }
            _ => return None,
        };
        self.write(result, value)
    }

    /// After a write to a whole register, a lane that held a scalar holds what the write left there.
    pub(super) fn forget_lanes(&mut self, register: u16, value: Value) {
        for (_, lane) in self.spill_lanes.range((register, 0)..=(register, u8::MAX)).copied().collect::<Vec<_>>() {
            let number = self.b.constant(Type::I32, lane.into());
            let read = self.pinned(Op::ReadLane, Type::I32, &[value, number]);
            self.set(Variable::Lane(register, lane), read);
        }
    }

    /// An array in registers. Any register may be meant, until what is known of the index rules it out.
    pub(super) fn move_indexed(&mut self, instruction: &Instruction) -> Option<()> {
        let is_read = instruction.row.meaning == Meaning::MoveFromIndexed;
        let base = first_register(instruction, if is_read { Slot::Src0 } else { Slot::Dst })?;
        let setup = self.kernel.setup;
        let file = match base {
            code::VGPR.. => {
                code::VGPR
                    ..code::VGPR + (((setup.resources[0] & 63) + 1) * 4).max(setup.vector_registers).min(256) as u16
            }
            _ => 0..code::SGPRS,
        };
        let (offset, skipped) =
            (self.register(code::M0), base.checked_sub(file.start).filter(|_| file.contains(&base))?);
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
