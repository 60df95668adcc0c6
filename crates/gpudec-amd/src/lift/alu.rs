//! What scalar and vector ALU instructions do besides computing: carries, SCC, masks and EXEC.

use gpudec_ir::{Op, Type, Value};

use super::exchange::Skipped;
use super::operands::{ir_type, part_type};
use super::state::Lifter;
use crate::isa::sets::{GFX94, GFX115};
use crate::isa::{Alu, Class, Condition, DataType, Instruction, Modifier, Row, Slot, Traits, code};

/// The types of an operation's operands and of its result.
#[derive(Clone, Copy)]
pub(super) struct AluTypes {
    pub source: DataType,
    pub result: DataType,
}

impl Lifter<'_> {
    pub(super) fn alu(&mut self, instruction: &Instruction, alu: Alu, reversed: bool) -> Option<()> {
        let traits = instruction.row.traits;
        let mut types =
            instruction.row.operands.iter().filter(|operand| !operand.0.is_written()).map(|operand| operand.1);
        let result = instruction.operands.first()?.ty;
        let source = types.nth(reversed.into()).filter(|ty| !matches!(ty, DataType::Number(_))).unwrap_or(result);
        let types = AluTypes { source: scalar_float(instruction.row).unwrap_or(source), result };
        if part_type(source).is_some() || matches!(alu, Alu::Dot(_)) {
            return self.packed(instruction, alu, reversed, types);
        }
        if instruction.reads_other_lanes() && alu == Alu::Move {
            return self.move_across_lanes(instruction);
        }
        // No manual says what a choice of halves does to a whole word.
        if matches!(alu, Alu::Funnel(_)) && instruction.has(Modifier::OpSel) && instruction.operands[3].ty.bits() == 32
        {
            return None;
        }
        let mut args = self.sources(instruction)?;
        if types.source != source {
            args[0] = self.retyped(args[0], types.source);
        }
        // A scalar choice takes its first source if the condition holds, and a vector one its second.
        if reversed || alu == Alu::Choose && !instruction.row.class.is_scalar() {
            args.swap(0, 1);
        }
        if traits.contains(Traits::READS_SCC) {
            args.push(self.registers[code::SCC]);
        }
        if traits.contains(Traits::READS_VCC) {
            let vcc = self.vcc();
            args.push(self.own_bit(vcc));
        }

        let mut value = self.compute(instruction, alu, types, &args)?;
        let mut skipped = None;
        if instruction.reads_other_lanes() {
            (value, skipped) = self.unless_write_is_skipped(instruction, value)?;
        }
        if let Some(carry) = instruction.operand(Slot::CarryDst).filter(|carry| carry.registers().start != code::NULL) {
            let mut bit = self.carry_out(alu, source, &args, value)?;
            if let Some(Skipped { is_written, .. }) = skipped {
                bit = self.b.apply(Op::And, &[is_written, bit]);
            }
            let mask = self.ballot(bit);
            self.write(carry, mask)?;
        }
        if traits.contains(Traits::SETS_SCC) && !self.tests_whole_exec(instruction) {
            self.registers[code::SCC] = match alu {
                Alu::Add | Alu::Sub | Alu::ScaledAdd(_) => self.carry_out(alu, source, &args, value)?,
                Alu::Min => self.condition(Condition::Lt, source, args[0], args[1])?,
                // The manuals up to RDNA 3 and CDNA 2 take the second of two equal sources, and later ones the first.
                Alu::Max if self.isa.is(GFX94.or(GFX115.onward())) => {
                    self.condition(Condition::Ge, source, args[0], args[1])?
                }
                Alu::Max => self.condition(Condition::Gt, source, args[0], args[1])?,
                Alu::Bitwise(_) | Alu::Not => self.any_bits(value),
                _ => self.b.is_nonzero(value),
            };
        }
        if matches!(alu, Alu::ShiftToBytes(_)) {
            return self.write_half(&instruction.operands[0], instruction.modifier(Modifier::OpSel) & 8 != 0, value);
        }
        self.write_result(instruction, value)?;
        if let Some(Skipped { is_written, register, old }) = skipped {
            let word = self.b.select(is_written, self.registers[register], old);
            self.set_register(register, word);
        }
        if instruction.row.class == Class::Sop2 && traits.contains(Traits::READS_SCC) {
            self.settle_address(instruction.operands[0].registers().start);
        }
        Some(())
    }

    /// The low bits of a word as a value of a type.
    fn retyped(&mut self, bits: Value, ty: DataType) -> Value {
        let narrow = self.b.resize(Type::int(ty.bits()), bits, false);
        self.b.bitcast(ir_type(ty), narrow)
    }

    pub(super) fn compute(
        &mut self,
        instruction: &Instruction,
        alu: Alu,
        types: AluTypes,
        args: &[Value],
    ) -> Option<Value> {
        let AluTypes { source, result } = types;
        match (alu, args) {
            (Alu::Then(first, second), &[x, y, z]) => {
                let inner = self.compute(instruction, first.into(), types, &[x, y])?;
                self.compute(instruction, second.into(), types, &[inner, z])
            }
            (Alu::Pack(each), &[x, y]) => {
                let types = AluTypes { result: part_type(result).unwrap_or(source), ..types };
                let halves = [x, y].map(|half| self.compute(instruction, each.into(), types, &[half]));
                let halves = [self.clamped(instruction, halves[0]?)?, self.clamped(instruction, halves[1]?)?];
                Some(self.side_by_side(halves))
            }
            (Alu::TruthTable, &[x, y, z]) => {
                Some(self.truth_table(instruction.modifier(Modifier::TruthTable), &[x, y, z]))
            }
            (Alu::Move, &[x]) => Some(x),
            _ if source.is_float() || result.is_float() => self.float_in_mode(alu, source, result, args),
            _ if !instruction.has(Modifier::Clamp) => self.integer_operation(alu, source, result, args),
            (Alu::Add, [_, _]) => Some(self.b.apply(if source.is_signed() { Op::SAddSat } else { Op::UAddSat }, args)),
            (Alu::Sub, [_, _]) => Some(self.b.apply(if source.is_signed() { Op::SSubSat } else { Op::USubSat }, args)),
            _ => self.clamped_integer(alu, source, result, args),
        }
    }

    /// Both halves read their sources before either writes.
    pub(super) fn dual_issue(&mut self, halves: [&Instruction; 2]) {
        let result = halves[0].operands[0].registers().start;
        let before = self.registers[result];
        self.operation(halves[0]).unwrap_or_else(|| self.untranslated(halves[0]));
        let after = std::mem::replace(&mut self.registers[result], before);
        self.operation(halves[1]).unwrap_or_else(|| self.untranslated(halves[1]));
        self.registers[result] = after;
    }

    pub(super) fn swap(&mut self, instruction: &Instruction) -> Option<()> {
        let operands = [instruction.operand(Slot::Dst)?, instruction.operand(Slot::Src0)?];
        let values = [self.read(instruction, operands[1])?, self.read(instruction, operands[0])?];
        operands.into_iter().zip(values).try_for_each(|(operand, value)| match operand.ty.bits() {
            16 => self.write_half(operand, operand.half == crate::isa::Half::High, value),
            _ => self.write(operand, value),
        })
    }

    /// An unsigned carry, a signed overflow, or whether a division was scaled.
    fn carry_out(&mut self, alu: Alu, source: DataType, args: &[Value], result: Value) -> Option<Value> {
        let none = self.b.boolean(false);
        Some(match alu {
            Alu::DivScale => self.b.build(Op::Intrinsic(&super::division::DIV_SCALED), Type::BOOL, args),
            // The 65th bit of the sum is its true sign.
            Alu::MulAdd if source.is_signed() => {
                let product = self.b.apply(Op::Sub, &[result, args[2]]);
                let exact = self.b.apply(Op::SAddSat, &[product, args[2]]);
                self.b.apply_constant(Op::SLt, exact, 0)
            }
            Alu::MulAdd => self.b.apply(Op::ULt, &[result, args[2]]),
            Alu::ScaledAdd(shift) => {
                let fits = self.b.apply_constant(Op::ULt, args[0], 1 << (32 - shift));
                let overflows = [self.b.not(fits), self.b.apply(Op::ULt, &[result, args[1]])];
                self.b.apply(Op::Or, &overflows)
            }
            Alu::Add | Alu::Sub if source.is_signed() => {
                let second = if alu == Alu::Add { self.b.not(args[1]) } else { args[1] };
                let differences = [second, result].map(|other| self.b.apply(Op::Xor, &[args[0], other]));
                let both = self.b.apply(Op::And, &differences);
                self.b.apply_constant(Op::SLt, both, 0)
            }
            Alu::Add | Alu::Sub => {
                let op = if alu == Alu::Add { Op::Carry } else { Op::Borrow };
                self.b.build(op, Type::BOOL, &[args[0], args[1], args.get(2).copied().unwrap_or(none)])
            }
            _ => return None,
        })
    }

    pub(super) fn compare(&mut self, instruction: &Instruction, condition: Condition) -> Option<()> {
        let (&[left, right], ty) = (&self.sources(instruction)?[..], instruction.operand(Slot::Src0)?.ty) else {
            return None;
        };
        let float = scalar_float(instruction.row);
        let [left, right] = [left, right].map(|operand| float.map_or(operand, |float| self.retyped(operand, float)));
        let ty = float.unwrap_or(ty);
        let is_arithmetic = ty.is_float() && condition != Condition::OfClass;
        let [left, right] = if is_arithmetic { self.compared([left, right])? } else { [left, right] };
        if !instruction.row.class.is_scalar() {
            let mut holds = self.condition(condition, ty, left, right)?;
            if let Some(is_written) = self.lanes_written(instruction) {
                holds = self.b.apply(Op::And, &[is_written, holds]);
            }
            self.b.pass_on(holds);
            let mask = self.ballot(holds);
            if instruction.row.traits.contains(Traits::SETS_EXEC) {
                self.next_exec = Some(mask);
            }
            return instruction.operand(Slot::ScalarDst).map_or(Some(()), |result| self.write(result, mask));
        }
        // A scalar that is compared with zero may be a mask.
        let tested =
            [[left, right], [right, left]].into_iter().find(|&[_, zero]| !ty.is_float() && self.b.is_constant(zero, 0));
        let holds = match (condition, tested) {
            (Condition::Eq | Condition::NotEq, Some([mask, _])) => {
                let any = if self.exec == Some(mask) && self.detour.is_none() {
                    self.any_active()
                } else {
                    self.any_bits(mask)
                };
                if condition == Condition::Eq { self.b.not(any) } else { any }
            }
            _ => self.condition(condition, ty, left, right)?,
        };
        self.set_register(code::SCC, holds);
        Some(())
    }

    fn condition(&mut self, condition: Condition, ty: DataType, left: Value, right: Value) -> Option<Value> {
        use Condition::*;
        let opposites = [
            (Ordered, Unordered),
            (NotGe, Ge),
            (NotLg, Lg),
            (NotGt, Gt),
            (NotLe, Le),
            (NotEq, Eq),
            (NotLt, Lt),
            (Always, Never),
        ];
        let integer_opposites: &[_] = if ty.is_float() { &[] } else { &[(Le, Gt), (Ge, Lt), (Bit(false), Bit(true))] };
        if let Some(&(_, opposite)) = opposites.iter().chain(integer_opposites).find(|pair| pair.0 == condition) {
            return self.condition(opposite, ty, left, right).map(|holds| self.b.not(holds));
        }
        let less = match ty {
            _ if ty.is_float() => Op::FLt,
            _ if ty.is_signed() => Op::SLt,
            _ => Op::ULt,
        };
        Some(match condition {
            Never => self.b.boolean(false),
            Lt => self.b.apply(less, &[left, right]),
            Gt => self.b.apply(less, &[right, left]),
            Le => self.b.apply(Op::FLe, &[left, right]),
            Ge => self.b.apply(Op::FLe, &[right, left]),
            Eq => self.b.apply(if ty.is_float() { Op::FEq } else { Op::Eq }, &[left, right]),
            Lg => {
                let either = [[left, right], [right, left]].map(|operands| self.b.apply(less, &operands));
                self.b.apply(Op::Or, &either)
            }
            Unordered => self.b.apply(Op::FUnordered, &[left, right]),
            OfClass => {
                let classes = self.b.to_bits(right);
                let classes = self.b.resize(Type::I32, classes, false);
                self.is_of_class(left, classes)
            }
            _ => {
                let shifted = self.b.apply(Op::LShr, &[left, right]);
                let bit = self.b.apply_constant(Op::And, shifted, 1);
                self.b.is_nonzero(bit)
            }
        })
    }
}

/// The type of a scalar instruction's float source, where the tables have an integer because its constants are written so.
fn scalar_float(row: &Row) -> Option<DataType> {
    if !matches!(row.class, Class::Sop1 | Class::Sopc) {
        return None;
    }
    let (operation, ty) = match row.name().rsplit_once('_')? {
        (operation, "f32") => (operation, DataType::F32),
        (operation, "f16") => (operation, DataType::F16),
        _ => return None,
    };
    let has_start = |starts: &[&str]| starts.iter().any(|start| operation.starts_with(start));
    let is_untyped = has_start(&["s_cmp_", "s_cvt_", "s_ceil", "s_floor", "s_trunc", "s_rndne"]);
    (is_untyped && !has_start(&["s_cvt_hi", "s_cvt_pk"])).then_some(ty)
}
