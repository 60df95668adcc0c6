//! What scalar and vector ALU instructions do besides computing: carries, SCC, masks and EXEC.

use gpudec_ir::{Op, Type, Value};

use super::control::Lifter;
use super::state::Variable;
use crate::isa::{Alu, Condition, DataType, Instruction, Logic, Meaning, Modifier, OperandKind, Slot, Traits, code};

/// Whether the instruction sets SCC to "the new EXEC is not empty".
pub(super) fn tests_whole_exec(instruction: &Instruction) -> bool {
    let writes_exec = instruction
        .operand(Slot::Dst)
        .is_some_and(|dst| dst.kind == OperandKind::Registers { first: code::EXEC, count: 2 });
    match instruction.row.meaning {
        Meaning::SaveExec(_) => true,
        Meaning::Alu(Alu::Bitwise(_) | Alu::Not) => writes_exec,
        _ => false,
    }
}

impl Lifter<'_> {
    pub(super) fn alu(&mut self, instruction: &Instruction, alu: Alu, reversed: bool) -> Option<()> {
        let traits = instruction.row.traits;
        let mut args = self.sources(instruction)?;
        let mut types =
            instruction.row.operands.iter().filter(|operand| !operand.0.is_written()).map(|operand| operand.1);
        let result = instruction.operand(Slot::Dst)?.ty;
        let source = types.nth(reversed.into()).filter(|ty| !matches!(ty, DataType::Number(_))).unwrap_or(result);
        // A scalar choice takes its first source if the condition holds, and a vector one its second.
        if reversed || alu == Alu::Choose && !instruction.row.class.is_scalar() {
            args.swap(0, 1);
        }
        if traits.contains(Traits::READS_SCC) {
            args.push(self.get(Variable::Scc));
        }
        if traits.contains(Traits::READS_VCC) {
            let vcc = self.register_pair(code::VCC);
            args.push(self.own_bit(vcc));
        }

        let value = if source.is_float() || result.is_float() {
            self.float_operation(alu, source, result, &args)?
        } else if instruction.has(Modifier::Clamp) {
            let op = [(Alu::Add, Op::UAddSat), (Alu::Sub, Op::USubSat)]
                .into_iter()
                .find(|pair| pair.0 == alu && args.len() == 2)?
                .1;
            self.b.apply(op, &args)
        } else {
            self.integer_operation(alu, source, result, &args)?
        };
        if let Some(carry) = instruction.operand(Slot::CarryDst) {
            let bit = self.carry_out(alu, source, &args, value)?;
            let mask = self.ballot(bit);
            self.write(carry, mask)?;
        }
        if traits.contains(Traits::SETS_SCC) && !tests_whole_exec(instruction) {
            let scc = match alu {
                Alu::Add | Alu::Sub => self.carry_out(alu, source, &args, value)?,
                Alu::Min | Alu::Max => self.condition(
                    if alu == Alu::Min { Condition::Lt } else { Condition::Gt },
                    source,
                    args[0],
                    args[1],
                )?,
                Alu::Bitwise(_) | Alu::Not if source.bits() == 64 => self.any_bits(value),
                _ => self.b.is_nonzero(value),
            };
            self.set(Variable::Scc, scc);
        }
        self.write_result(instruction, value)
    }

    /// An unsigned carry, a signed overflow, or whether a division was scaled.
    fn carry_out(&mut self, alu: Alu, source: DataType, args: &[Value], result: Value) -> Option<Value> {
        let none = self.b.boolean(false);
        Some(match alu {
            Alu::DivScale => self.b.build(Op::Intrinsic(&super::floats::DIV_SCALED), Type::BOOL, args),
            Alu::MulAdd if source.is_signed() => {
                let note = self.b.signature.note("overflow", "the overflow of a signed multiply-add is not translated");
                self.b.build(Op::Opaque(note), Type::BOOL, &[])
            }
            Alu::MulAdd => self.b.apply(Op::ULt, &[result, args[2]]),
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
        if !instruction.row.class.is_scalar() {
            let holds = self.condition(condition, ty, left, right)?;
            let mask = self.ballot(holds);
            if instruction.row.traits.contains(Traits::SETS_EXEC) {
                self.next_exec = Some(mask);
            }
            return self.write(instruction.operand(Slot::ScalarDst)?, mask);
        }
        // A 64-bit scalar that is compared with zero may be a mask.
        let tested = [[left, right], [right, left]]
            .into_iter()
            .find(|&[_, zero]| ty == DataType::U64 && self.b.is_constant(zero, 0));
        let holds = match (condition, tested) {
            (Condition::Eq | Condition::NotEq, Some([mask, _])) => {
                let any = if self.exec == Some(mask) {
                    self.pinned(Op::AnyActive, Type::BOOL, &[])
                } else {
                    self.any_bits(mask)
                };
                if condition == Condition::Eq { self.b.not(any) } else { any }
            }
            _ => self.condition(condition, ty, left, right)?,
        };
        self.set(Variable::Scc, holds);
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
        let integer_opposites = [(Le, Gt), (Ge, Lt), (Bit(false), Bit(true))].into_iter().filter(|_| !ty.is_float());
        if let Some((_, opposite)) = opposites.into_iter().chain(integer_opposites).find(|pair| pair.0 == condition) {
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
            OfClass => self.is_of_class(left, right),
            _ => {
                let shifted = self.b.apply(Op::LShr, &[left, right]);
                let bit = self.b.apply_constant(Op::And, shifted, 1);
                self.b.is_nonzero(bit)
            }
        })
    }

    pub(super) fn save_exec(&mut self, instruction: &Instruction, logic: Logic) -> Option<()> {
        let (source, old) = (self.read_bits(instruction.operand(Slot::Src0)?)?, self.exec());
        self.write(instruction.operand(Slot::Dst)?, old)?;
        self.next_exec = Some(self.bitwise(logic, source, old));
        Some(())
    }

    /// Only the handling of denormals may change, which the output leaves to the language.
    pub(super) fn set_hardware_register(&mut self, instruction: &Instruction) -> Option<()> {
        const MODE: u64 = 1;
        const DENORMAL_BITS: u64 = 0xf0;
        let register = instruction.operand(Slot::Imm)?.constant()?;
        let changed = ((2 << (register >> 11)) - 1) << (register >> 6 & 31);
        (register & 63 == MODE && changed & !DENORMAL_BITS == 0).then_some(())
    }
}
