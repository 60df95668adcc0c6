//! EXEC, and the masks that are made from it.

use gpudec_ir::{Op, Terminator, Type, Value};

use super::codes::ACTIVE;
use super::state::Lifter;
use super::tracked::Detour;
use crate::isa::{Alu, Instruction, Logic, Meaning, Slot, code};

impl Lifter<'_> {
    pub(super) fn mask_type(&self) -> Type {
        Type::int(self.isa.wave_size())
    }

    /// The mask of the active lanes in which a condition holds.
    pub(super) fn ballot(&mut self, condition: Value) -> Value {
        self.end_detour();
        let both = self.b.apply(Op::And, &[self.registers[ACTIVE], condition]);
        self.pinned(Op::Ballot, self.mask_type(), &[both])
    }

    pub(super) fn exec(&mut self) -> Value {
        if let Some(exec) = self.detour.map(|detour| detour.mask).or(self.exec) {
            return exec;
        }
        let all = self.b.boolean(true);
        let exec = self.ballot(all);
        *self.exec.insert(exec)
    }

    pub(super) fn vcc(&mut self) -> Value {
        if self.mask_type() == Type::I32 { self.register(code::VCC) } else { self.register_pair(code::VCC) }
    }

    /// A mask as a condition, for a lane that is active.
    pub(super) fn own_bit(&mut self, mask: Value) -> Value {
        let bit = self.b.build(Op::LaneBit, Type::BOOL, &[mask]);
        if self.detour.is_some() {
            return bit;
        }
        self.b.partner(Op::And, bit, self.registers[ACTIVE]).unwrap_or(bit)
    }

    /// Whether a scalar is not zero. It may be a mask.
    pub(super) fn any_bits(&mut self, value: Value) -> Value {
        let is_plain = |operand: &Value| self.b.as_constant(*operand).is_some() && self.mask_type() == Type::I32;
        let may_be_mask = match self.b[value].op {
            Op::And | Op::Or | Op::Xor => !self.b[value].args.iter().any(is_plain),
            op => matches!(op, Op::Not | Op::Ballot | Op::Phi | Op::Select | Op::Pack | Op::ReadLane),
        };
        if may_be_mask && self.b[value].ty == self.mask_type() {
            self.pinned(Op::AnyBits, Type::BOOL, &[value, self.registers[ACTIVE]])
        } else {
            self.b.is_nonzero(value)
        }
    }

    pub(super) fn any_active(&mut self) -> Value {
        self.end_detour();
        self.pinned(Op::AnyActive, Type::BOOL, &[])
    }

    pub(super) fn set_exec_half(&mut self, is_low: bool, value: Value) {
        if self.mask_type() == Type::I32 {
            self.next_exec = if is_low { Some(value) } else { self.next_exec };
            return;
        }
        let old = self.next_exec.unwrap_or_else(|| self.exec());
        let halves = if is_low { [value, self.b.high(old)] } else { [self.b.low(old), value] };
        self.next_exec = Some(self.b.pack(halves[0], halves[1]));
    }

    /// Whether the instruction sets SCC to "the new EXEC is not empty".
    pub(super) fn tests_whole_exec(&self, instruction: &Instruction) -> bool {
        let exec = code::EXEC..code::EXEC + self.isa.wave_size() as u16 / 32;
        match instruction.row.meaning {
            Meaning::SaveExec(_) | Meaning::WriteExec(_) => true,
            Meaning::Alu(Alu::Bitwise(_) | Alu::Not) => {
                instruction.operand(Slot::Dst).is_some_and(|dst| dst.registers() == exec)
            }
            _ => false,
        }
    }

    pub(super) fn combine_exec(&mut self, instruction: &Instruction, logic: Logic, gives_old: bool) -> Option<()> {
        let source = self.read_bits(instruction.operand(Slot::Src0)?)?;
        let old = self.exec();
        if self.b[source].ty != self.mask_type() {
            return None;
        }
        let new = self.bitwise(logic, source, old);
        self.write(instruction.operand(Slot::Dst)?, if gives_old { old } else { new })?;
        self.next_exec = Some(new);
        Some(())
    }

    /// Acts on what an instruction has written to EXEC.
    pub(super) fn apply_exec(&mut self, instruction: &Instruction) {
        let Some(mask) = self.next_exec.take() else { return };
        let (own_bit, active) = (self.b.build(Op::LaneBit, Type::BOOL, &[mask]), self.registers[ACTIVE]);
        let is_detour = self.b.as_constant(mask).is_some() || self.is_opposite(own_bit, active);
        self.detour = None;
        if is_detour {
            self.merge_vector_writes();
            self.detour = Some(Detour { mask, own_bit });
        } else if own_bit != active {
            self.switch_lanes(own_bit);
        }
        if self.tests_whole_exec(instruction) {
            self.registers[code::SCC] = if is_detour { self.any_bits(mask) } else { self.any_active() };
        }
    }

    fn is_opposite(&mut self, bit: Value, active: Value) -> bool {
        match self.b[active].op {
            Op::Active => self.b.as_unary(Op::Not, bit) == Some(active),
            _ => bit == self.b.not(active),
        }
    }

    pub(super) fn end_detour(&mut self) {
        if let Some(detour) = self.detour.take() {
            self.switch_lanes(detour.own_bit);
        }
    }

    pub(super) fn switch_lanes(&mut self, condition: Value) {
        let next = self.b.add_block();
        self.end_block(Terminator::Mask(condition, next));
        self.block = next;
        self.registers[ACTIVE] = self.pinned(Op::Active, Type::BOOL, &[]);
    }

    /// Runs `lift` with only the lanes of a condition active, and then goes on with those that were.
    pub(super) fn with_lanes<T>(&mut self, condition: Value, lift: impl FnOnce(&mut Self) -> T) -> T {
        let active = self.registers[ACTIVE];
        self.switch_lanes(condition);
        let result = lift(self);
        self.switch_lanes(active);
        self.registers[ACTIVE] = active;
        result
    }
}
