//! Reading sources and writing results, with the modifiers that may wrap them.

use gpudec_ir::{Math, Op, Type, Value};

use super::control::Lifter;
use super::state::Variable;
use crate::isa::{DataType, Instruction, Modifier, Operand, OperandKind, Slot, Traits, code};
use crate::program::Relocation;

pub(super) fn ir_type(ty: DataType) -> Type {
    match ty {
        DataType::Words(count) if count % 2 == 0 => Type::I64.vector(u32::from(count) / 2),
        DataType::Words(count) => Type::I32.vector(count.into()),
        _ if ty.is_float() => Type::float(ty.bits()),
        _ => Type::int(ty.bits()),
    }
}

/// The offset and width in bits of the part of a register that an SDWA selector names.
fn part(instruction: &Instruction, selector: Modifier) -> Option<(u64, u32)> {
    instruction.setting(selector)?;
    match u64::from(instruction.modifier(selector)) {
        byte @ 0..4 => Some((byte * 8, 8)),
        word @ 4..6 => Some((word % 2 * 16, 16)),
        _ => None,
    }
}

impl Lifter<'_> {
    /// An operand of one or two registers, as an `i32` or an `i64`.
    pub(super) fn read_bits(&mut self, operand: &Operand) -> Option<Value> {
        let ty = Type::int(Some(operand.ty.bits().max(32)).filter(|&bits| bits <= 64)?);
        let relocation = self.program.relocations.get(&self.b.origin.wrapping_add(4));
        let bits = match (operand.kind, relocation) {
            (OperandKind::Registers { first: code::SCC, .. }, _) => self.get(Variable::Scc),
            (OperandKind::Registers { first: code::VCCZ | code::EXECZ | code::LDS_DIRECT, .. }, _) => return None,
            (OperandKind::Registers { first, count: 1 }, _) => self.register(first),
            (OperandKind::Registers { first, .. }, _) => self.register_pair(first),
            (OperandKind::Literal(_), Some(&Relocation::Constant(bits))) if ty == Type::I32 => {
                self.b.constant(ty, bits.into())
            }
            (OperandKind::Literal(_), Some(&Relocation::Absolute { address, is_high })) if ty == Type::I32 => {
                let address = self.program_address(address);
                if is_high { self.b.high(address) } else { self.b.low(address) }
            }
            (OperandKind::Literal(_), Some(_)) => return None,
            // The manuals and LLVM disagree on what a float constant gives a 16-bit integer.
            (OperandKind::Inline(240..), _) if matches!(operand.ty, DataType::I16 | DataType::U16) => return None,
            _ => self.b.constant(ty, operand.constant()?),
        };
        Some(self.b.resize(ty, bits, false))
    }

    /// A source as a value of its type. A mask gives this lane's bit.
    pub(super) fn read(&mut self, instruction: &Instruction, operand: &Operand) -> Option<Value> {
        let mut bits = self.read_bits(operand)?;
        let selector = [(Slot::Src0, Modifier::Src0Sel), (Slot::Src1, Modifier::Src1Sel)]
            .into_iter()
            .find(|pair| pair.0 == operand.slot);
        if let Some((offset, width)) = selector.and_then(|(_, selector)| part(instruction, selector)) {
            bits = self.field(bits, offset, width, operand.sext);
        }
        let bits = match operand.ty {
            DataType::Mask => return Some(self.own_bit(bits)),
            DataType::I24 | DataType::U24 => self.field(bits, 0, 24, operand.ty.is_signed()),
            ty => self.b.resize(Type::int(ty.bits()), bits, false),
        };
        if !operand.abs && !operand.neg {
            return Some(self.b.bitcast(ir_type(operand.ty), bits));
        }
        let mut float = self.b.bitcast(Type::float(operand.ty.bits()), bits);
        for (is_on, op) in [(operand.abs, Op::Math(Math::Fabs)), (operand.neg, Op::FNeg)] {
            float = if is_on { self.b.apply(op, &[float]) } else { float };
        }
        Some(self.b.bitcast(ir_type(operand.ty), float))
    }

    /// All that an instruction reads, in order, with the destination last if it is read too.
    pub(super) fn sources(&mut self, instruction: &Instruction) -> Option<Vec<Value>> {
        let read = instruction.operands.iter().filter(|operand| !operand.slot.is_written());
        let accumulator = instruction.operand(Slot::Dst).filter(|_| instruction.row.traits.contains(Traits::READS_DST));
        read.chain(accumulator).map(|operand| self.read(instruction, operand)).collect()
    }

    /// Bits of an integer at a fixed place, extended to its width.
    pub(super) fn field(&mut self, value: Value, offset: u64, width: u32, signed: bool) -> Value {
        let spare = u64::from(self.b[value].ty.bits() - width);
        if signed && offset <= spare {
            let at_top = self.b.apply_constant(Op::Shl, value, spare - offset);
            return self.b.apply_constant(Op::AShr, at_top, spare);
        }
        let at_bottom = self.b.apply_constant(if signed { Op::AShr } else { Op::LShr }, value, offset);
        if offset >= spare { at_bottom } else { self.b.apply_constant(Op::And, at_bottom, (1 << width) - 1) }
    }

    /// Writes a value of any type. One narrower than a register is extended with zeros.
    pub(super) fn write(&mut self, operand: &Operand, value: Value) -> Option<()> {
        let OperandKind::Registers { first, count } = operand.kind else { return None };
        let bits = self.b.to_bits(value);
        let bits = if self.b[bits].ty.bits() < 32 { self.b.resize(Type::I32, bits, false) } else { bits };
        (self.b[bits].ty.bytes() == u32::from(count) * 4 && !(code::VCCZ..code::VGPR).contains(&first)).then_some(())?;
        let pieces = self.b.lanes(bits);
        for index in 0..count {
            let word = self.b.slice(&pieces, u32::from(index) * 4, Type::I32);
            self.set_register(first + index, word);
        }
        Some(())
    }

    /// Writes an ALU result through the output modifiers. Integer clamping is left to the operation.
    pub(super) fn write_result(&mut self, instruction: &Instruction, mut value: Value) -> Option<()> {
        let (operand, ty) = (instruction.operand(Slot::Dst)?, self.b[value].ty);
        if instruction.has(Modifier::Scale) {
            // The hardware ignores the scale in IEEE mode, and for types whose denormals are kept.
            (ty == Type::F32 && self.kernel.setup.resources[0] & (1 << 23 | 3 << 16) == 0).then_some(())?;
            let factor = self.b.float(ty, [1.0, 2.0, 4.0, 0.5][instruction.modifier(Modifier::Scale) as usize]);
            value = self.b.apply(Op::FMul, &[value, factor]);
        }
        if instruction.has(Modifier::Clamp) && ty.is_float() {
            for (function, limit) in [(Math::Fmax, 0.0), (Math::Fmin, 1.0)] {
                let limit = self.b.float(ty, limit);
                value = self.b.math(function, &[value, limit]);
            }
        }
        if let Some((offset, width)) = part(instruction, Modifier::DstSel) {
            const SIGN_EXTEND: u32 = 1;
            const PRESERVE: u32 = 2;
            let (bits, unused) = (self.b.to_bits(value), instruction.modifier(Modifier::DstUnused));
            let bits = self.b.resize(Type::I32, bits, false);
            let kept = self.field(bits, 0, width, unused == SIGN_EXTEND);
            value = self.b.apply_constant(Op::Shl, kept, offset);
            if unused == PRESERVE {
                let old = self.read_bits(operand)?;
                let rest = self.b.apply_constant(Op::And, old, !(((1 << width) - 1) << offset));
                value = self.b.apply(Op::Or, &[rest, value]);
            }
        }
        self.write(operand, value)
    }

    /// Marks an instruction as a gap that reads its sources and defines its results.
    pub(super) fn untranslated(&mut self, instruction: &Instruction) {
        let (results, sources): (Vec<&Operand>, Vec<&Operand>) =
            instruction.operands.iter().partition(|operand| operand.slot.is_written());
        let registers = |operands: Vec<&Operand>| -> Vec<u16> {
            let ranges = operands.into_iter().filter_map(|operand| match operand.kind {
                OperandKind::Registers { first, count } => Some(first..first + count),
                _ => None,
            });
            ranges.flatten().collect()
        };
        let args: Vec<Value> = registers(sources).into_iter().map(|register| self.register(register)).collect();
        let cause = match instruction.row.meaning {
            _ if instruction.reads_other_lanes() => "DPP reads other lanes, which is not translated",
            crate::isa::Meaning::Untranslated => "the instruction is not translated",
            _ => "the instruction is not translated with these operands or modifiers",
        };
        let (name, unmasked) = (instruction.row.name, instruction.row.class.is_scalar());
        let (first, _) = self.gap(name, cause, &args, unmasked);
        for (register, index) in registers(results).into_iter().zip(0..) {
            let number = self.b.constant(Type::I32, index);
            let value = if index == 0 { first } else { self.gap("result", cause, &[first, number], unmasked).0 };
            self.set_register(register, value);
        }
        if instruction.row.traits.contains(Traits::SETS_SCC) {
            let unknown = self.b.is_nonzero(first);
            self.set(Variable::Scc, unknown);
        }
    }
}
