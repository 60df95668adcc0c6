//! Reading sources and writing results, with the modifiers that may wrap them.

use std::ops::Range;

use gpudec_ir::{Args, Math, Op, Space, Type, Value};

use super::state::Lifter;
use crate::isa::{DataType, Half, Instruction, Modifier, Operand, OperandKind, Slot, Traits, code};
use crate::program::Relocation;

pub(super) fn ir_type(ty: DataType) -> Type {
    match ty {
        DataType::Words(count) if count % 2 == 0 => Type::I64.vector(u32::from(count) / 2),
        DataType::Words(count) => Type::I32.vector(count.into()),
        DataType::Bf16 => Type::I16,
        _ if ty.is_float() => Type::float(ty.bits()),
        _ => Type::int(ty.bits()),
    }
}

/// The type of each part of a pair.
pub(super) fn part_type(pair: DataType) -> Option<DataType> {
    Some(match pair {
        DataType::I16x2 => DataType::I16,
        DataType::U16x2 => DataType::U16,
        DataType::F16x2 | DataType::F16Twice => DataType::F16,
        DataType::U32x2 => DataType::U32,
        DataType::F32x2 => DataType::F32,
        _ => return None,
    })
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

/// All that an instruction reads, in order, with the destination last if it is read too.
pub(super) fn source_operands(instruction: &Instruction) -> impl Iterator<Item = &Operand> {
    let accumulates = instruction.row.traits.contains(Traits::READS_DST);
    let accumulator = if accumulates { instruction.operand(Slot::Dst) } else { None };
    instruction.operands.iter().filter(|operand| !operand.slot.is_written()).chain(accumulator)
}

impl Lifter<'_> {
    /// An operand of one or two registers, as an `i32` or an `i64`.
    pub(super) fn read_bits(&mut self, operand: &Operand) -> Option<Value> {
        let ty = match operand.ty {
            DataType::Mask => self.mask_type(),
            ty => Type::int(Some(ty.bits().max(32)).filter(|&bits| bits <= 64)?),
        };
        let is_literal = matches!(operand.kind, OperandKind::Literal(_));
        let relocation = if is_literal { self.program.relocations.get(&self.b.origin.wrapping_add(4)) } else { None };
        let bits = match (operand.kind, relocation) {
            (OperandKind::Registers { first: code::SCC, .. }, _) => self.registers[code::SCC],
            (OperandKind::Registers { first: first @ code::APERTURES..code::VGPR, .. }, _) => {
                let space = [(0, Space::Local), (2, Space::Private)]
                    .into_iter()
                    .find(|base| code::APERTURES + base.0 == first)?
                    .1;
                let (zero, aperture) =
                    (self.b.constant(Type::I32, 0), self.b.build(Op::Aperture(space), Type::I32, &[]));
                self.b.pack(zero, aperture)
            }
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
        if operand.slot == Slot::Src0 && instruction.reads_other_lanes() {
            bits = self.fetch_from_lanes(instruction, bits)?;
        }
        let selector = [(Slot::Src0, Modifier::Src0Sel), (Slot::Src1, Modifier::Src1Sel)]
            .into_iter()
            .find(|pair| pair.0 == operand.slot);
        if let Some((offset, width)) = selector.and_then(|(_, selector)| part(instruction, selector)) {
            bits = self.field(bits, offset, width, operand.sext);
        }
        if operand.half == Half::High {
            // What a constant has in its upper half differs between the manuals.
            let is_defined = !matches!(operand.kind, OperandKind::Inline(_));
            bits = is_defined.then(|| self.b.apply_constant(Op::LShr, bits, 16))?;
        }
        let bits = match operand.ty {
            DataType::Mask => return Some(self.own_bit(bits)),
            DataType::I24 | DataType::U24 => self.field(bits, 0, 24, operand.ty.is_signed()),
            ty => self.b.resize(Type::int(ty.bits()), bits, false),
        };
        Some(self.signed(bits, operand.abs, operand.neg, ir_type(operand.ty)))
    }

    /// Bits as a value of a type, after the modifiers that treat them as a float.
    pub(super) fn signed(&mut self, mut bits: Value, abs: bool, neg: bool, ty: Type) -> Value {
        for (_, op) in [(abs, Op::Math(Math::Fabs)), (neg, Op::FNeg)].into_iter().filter(|modifier| modifier.0) {
            let float = self.b.bitcast(Type::float(ty.bits()), bits);
            bits = self.b.apply(op, &[float]);
        }
        self.b.bitcast(ty, bits)
    }

    pub(super) fn sources(&mut self, instruction: &Instruction) -> Option<Args> {
        source_operands(instruction).map(|operand| self.read(instruction, operand)).collect()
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
        self.write_registers(operand.registers(), value)
    }

    pub(super) fn write_registers(&mut self, registers: Range<u16>, value: Value) -> Option<()> {
        if registers.start == code::NULL {
            return Some(());
        }
        let bits = self.b.to_bits(value);
        let bits = if self.b[bits].ty.bytes() < 4 { self.b.resize(Type::I32, bits, false) } else { bits };
        let is_writable = !(code::APERTURES..code::VGPR).contains(&registers.start);
        if self.b[bits].ty.bytes() as usize != registers.len() * 4 || !is_writable {
            return None;
        }
        if self.b[bits].ty == Type::I32 {
            self.set_register(registers.start, bits);
            return Some(());
        }
        let pieces = self.b.lanes(bits);
        for (register, offset) in registers.zip((0..).step_by(4)) {
            let word = self.b.slice(&pieces, offset, Type::I32);
            self.set_register(register, word);
        }
        Some(())
    }

    pub(super) fn write_half(&mut self, operand: &Operand, is_high: bool, value: Value) -> Option<()> {
        let old = self.register(operand.registers().next()?);
        self.write_half_over(operand, is_high, value, old)
    }

    /// The other half comes from `old`.
    pub(super) fn write_half_over(&mut self, operand: &Operand, is_high: bool, value: Value, old: Value) -> Option<()> {
        let bits = self.b.to_bits(value);
        let (kept, bits) = (
            self.b.apply_constant(Op::And, old, if is_high { 0xffff } else { 0xffff_0000 }),
            self.b.resize(Type::I32, bits, false),
        );
        let placed = self.b.apply_constant(Op::Shl, bits, if is_high { 16 } else { 0 });
        let word = self.b.apply(Op::Or, &[kept, placed]);
        self.write(operand, word)
    }

    /// Writes an ALU result through the output modifiers. Integer clamping is left to the operation.
    pub(super) fn write_result(&mut self, instruction: &Instruction, mut value: Value) -> Option<()> {
        let operand = instruction.operands.first().filter(|first| first.slot.is_written())?;
        value = self.scaled(instruction, value)?;
        value = self.clamped(instruction, value)?;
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
        let keeps_half = operand.slot == Slot::Dst
            && instruction.keeps_other_half(operand)
            && instruction.setting(Modifier::DstSel).is_none();
        if keeps_half {
            self.write_half(operand, operand.half == Half::High, value)
        } else {
            self.write(operand, value)
        }
    }

    /// Marks an instruction as a gap that reads its sources and defines its results.
    pub(super) fn untranslated(&mut self, instruction: &Instruction) {
        let results: Vec<&Operand> =
            instruction.operands.iter().filter(|operand| instruction.is_written(operand)).collect();
        let sources: Vec<&Operand> = instruction.operands.iter().filter(|operand| !operand.slot.is_written()).collect();
        let registers = |operands: Vec<&Operand>| -> Vec<u16> {
            let ranges = operands.into_iter().filter_map(|operand| match operand.kind {
                OperandKind::Registers { first, count } => Some(first..first + count),
                _ => None,
            });
            ranges.flatten().filter(|register| !(code::APERTURES..code::VGPR).contains(register)).collect()
        };
        let args: Vec<Value> = registers(sources).into_iter().map(|register| self.register(register)).collect();
        let cause = match instruction.row.meaning {
            crate::isa::Meaning::Untranslated => "the instruction is not translated",
            _ => "the instruction is not translated with these operands or modifiers",
        };
        let (name, unmasked) = (instruction.row.name(), instruction.row.class.is_scalar());
        let first = self.gap(name, cause, &args, unmasked);
        for (register, index) in registers(results).into_iter().zip(0..) {
            let number = self.b.constant(Type::I32, index);
            let value = if index == 0 { first } else { self.gap("result", cause, &[first, number], unmasked) };
            self.set_register(register, value);
        }
        if instruction.row.traits.contains(Traits::SETS_SCC) {
            self.registers[code::SCC] = self.b.is_nonzero(first);
        }
    }
}
