//! Operations on the parts of a register: packed pairs, dot products, and floats mixed with halves.

use gpudec_ir::{Math, Op, Type, Value};

use super::alu::AluTypes;
use super::operands::{ir_type, part_type, source_operands};
use super::state::Lifter;
use crate::isa::sets::{GFX12, UNIFIED_REGISTERS};
use crate::isa::{Alu, Class, DataType, Half, Instruction, Modifier, Operand, OperandKind, Slot};

/// An operand's bit in a modifier that has one for each source.
fn flag(instruction: &Instruction, modifier: Modifier, operand: &Operand) -> Option<bool> {
    Some(instruction.setting(modifier)? >> operand.slot.position()? & 1 == 1)
}

impl Lifter<'_> {
    /// The bits of an integer from a position on, as a value of a type.
    pub(super) fn part(&mut self, bits: Value, position: u32, ty: Type) -> Value {
        self.b.slice(&[bits], position / 8, ty)
    }

    /// An integer of two values, with the first in its low bits.
    pub(super) fn side_by_side(&mut self, parts: [Value; 2]) -> Value {
        self.b.slice(&parts, 0, Type::int(2 * self.b[parts[0]].ty.bits()))
    }

    /// The part of a source that goes into the low or the high part of the result.
    fn chosen_part(&mut self, instruction: &Instruction, operand: &Operand, is_high: bool) -> Option<Value> {
        let (ty, bits) = (ir_type(part_type(operand.ty)?), self.read_bits(operand)?);
        let [choice, negation] =
            if is_high { [Modifier::OpSelHi, Modifier::NegHi] } else { [Modifier::OpSel, Modifier::NegLo] };
        let position = if flag(instruction, choice, operand).unwrap_or(is_high) { ty.bits() } else { 0 };
        let (part, neg) = (self.part(bits, position, ty), flag(instruction, negation, operand) == Some(true));
        (!operand.neg && !operand.abs && (ty.is_float() || !neg)).then(|| self.signed(part, false, neg, ty))
    }

    pub(super) fn packed(
        &mut self,
        instruction: &Instruction,
        alu: Alu,
        reversed: bool,
        types: AluTypes,
    ) -> Option<()> {
        if instruction.reads_other_lanes() || instruction.setting(Modifier::Src0Sel).is_some() {
            return None;
        }
        if let Alu::Dot(count) = alu {
            return self.dot_product(instruction, count.into(), types);
        }
        let types = AluTypes { source: part_type(types.source)?, result: part_type(types.result)? };
        let parts = [false, true].map(|is_high| {
            if alu == Alu::PickWords {
                return self.chosen_part(instruction, source_operands(instruction).nth(is_high.into())?, false);
            }
            let mut args: Vec<Value> = source_operands(instruction)
                .map(|source| self.chosen_part(instruction, source, is_high))
                .collect::<Option<_>>()?;
            args.swap(0, reversed.into());
            self.compute(instruction, alu, types, &args).and_then(|part| self.clamped(instruction, part))
        });
        let value = self.side_by_side([parts[0]?, parts[1]?]);
        self.write(instruction.operand(Slot::Dst)?, value)
    }

    fn dot_product(&mut self, instruction: &Instruction, count: u32, types: AluTypes) -> Option<()> {
        let &[left, right, addend] = source_operands(instruction).collect::<Vec<_>>().as_slice() else { return None };
        let (ty, start) = (ir_type(types.result), self.read(instruction, addend)?);
        let is_negated = flag(instruction, Modifier::NegLo, addend) == Some(true);
        let sum = if ty.is_float() {
            let start = self.signed(start, false, is_negated, ty);
            self.float_dot_product(instruction, [left, right], start)?
        } else if is_negated {
            return None;
        } else {
            self.integer_dot_product(instruction, [left, right], start, count, types)?
        };
        self.write_result(instruction, sum)
    }

    fn float_dot_product(&mut self, instruction: &Instruction, pairs: [&Operand; 2], mut sum: Value) -> Option<Value> {
        // From CDNA 2 on it has no denormals, whatever the mode says.
        let mode = if self.isa.is(UNIFIED_REGISTERS) { self.mode()?.flushing() } else { self.mode()? };
        let repeats_constants = instruction.row.class == Class::Vopd || self.isa.is(GFX12);
        if !mode.rounds_to_nearest(Type::F32) {
            return None;
        }
        for is_high in [false, true] {
            let [x, y] = pairs.map(|&pair| {
                let is_repeated = repeats_constants && matches!(pair.kind, OperandKind::Inline(_));
                let ty = if is_repeated { DataType::F16Twice } else { pair.ty };
                let half = self.chosen_part(instruction, &Operand { ty, ..pair }, is_high)?;
                self.float_with(mode, Alu::Convert, DataType::F16, DataType::F32, &[half])
            });
            sum = self.float_with(mode, Alu::Float(Math::Fma), DataType::F32, DataType::F32, &[x?, y?, sum])?;
        }
        Some(sum)
    }

    fn integer_dot_product(
        &mut self,
        instruction: &Instruction,
        words: [&Operand; 2],
        start: Value,
        count: u32,
        types: AluTypes,
    ) -> Option<Value> {
        let (clamps, is_signed) = (instruction.has(Modifier::Clamp), types.result.is_signed());
        let ty = if clamps { Type::I64 } else { Type::I32 };
        let mut sum = self.b.resize(ty, start, is_signed);
        for index in 0..count {
            let [x, y] = words.map(|operand| {
                if part_type(operand.ty).is_some() {
                    let part = self.chosen_part(instruction, operand, index == 1)?;
                    return Some(self.b.resize(ty, part, is_signed));
                }
                // Where each source has a sign of its own, the flag for negation gives it.
                let has_own_sign = instruction.row.name().contains("_iu");
                let signed = if has_own_sign { flag(instruction, Modifier::NegLo, operand)? } else { is_signed };
                let bits = self.read_bits(operand)?;
                let part = self.field(bits, (index * 32 / count).into(), 32 / count, signed);
                Some(self.b.resize(ty, part, signed))
            });
            let product = self.b.apply(Op::Mul, &[x?, y?]);
            sum = self.b.apply(Op::Add, &[sum, product]);
        }
        Some(if clamps { self.saturate(sum, true, Type::I32, is_signed) } else { sum })
    }

    pub(super) fn mixed(&mut self, instruction: &Instruction, alu: Alu, half: Half) -> Option<()> {
        let args = source_operands(instruction).map(|operand| {
            let is_half = flag(instruction, Modifier::IsHalf, operand)?;
            let bits =
                self.read_bits(&Operand { ty: if is_half { DataType::F16x2 } else { DataType::F32 }, ..*operand })?;
            let float = if is_half {
                let part =
                    self.part(bits, if flag(instruction, Modifier::OpSel, operand)? { 16 } else { 0 }, Type::F16);
                self.float_in_mode(Alu::Convert, DataType::F16, DataType::F32, &[part])?
            } else {
                bits
            };
            Some(self.signed(float, operand.abs, operand.neg, Type::F32))
        });
        let args: Vec<Value> = args.collect::<Option<_>>()?;
        if instruction.reads_other_lanes() {
            return None;
        }
        let value = self.float_in_mode(alu, DataType::F32, DataType::F32, &args)?;
        let (value, result) = (self.clamped(instruction, value)?, instruction.operand(Slot::Dst)?);
        if half == Half::NoChoice {
            return self.write(result, value);
        }
        let narrow = self.float_in_mode(Alu::Convert, DataType::F32, DataType::F16, &[value])?;
        self.write_half(result, half == Half::High, narrow)
    }
}
