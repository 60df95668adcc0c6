//! LLVM's own instructions on numbers.

use gpudec_ir::{Math, Op, Type, Value, float_value};

use super::Lifter;
use crate::dxil::bitcode::{Instruction, Operation};
use crate::lift::emitter::{MALFORMED, Outcome};
use crate::lift::formulas::Formula::{self, Negated, Plain, Swapped};

/// Among the flags of floats, and of integers.
const FAST: u64 = 1;
const NO_SIGNED_WRAP: u64 = 2;

impl Lifter<'_, '_, '_> {
    pub(super) fn arithmetic(&mut self, instruction: &Instruction) -> Outcome<Value> {
        let (args, ty) = (self.numbers(&instruction.operands)?, self.scalar(instruction.ty)?);
        let is_fast = instruction.flags & FAST != 0;
        match instruction.operation {
            Operation::Binary(op) if ty.is_float() => {
                if is_fast {
                    self.fast.extend(instruction.result);
                }
                self.on_floats(op, &args, !is_fast)
            }
            Operation::Binary(op) => {
                let origin = self.e.origin;
                self.e
                    .interface
                    .signed_origins
                    .extend((op <= 2 && instruction.flags & NO_SIGNED_WRAP != 0).then_some(origin));
                self.on_integers(op, [args[0], args[1]])
            }
            Operation::Compare(test @ ..16) if self.e[args[0]].ty.is_float() => {
                // DXC drops the flag when it negates a comparison. What is `precise` has no fast operand.
                if is_fast || instruction.operands.iter().any(|operand| self.fast.contains(&operand.0)) {
                    return Ok(self.compare_floats(test, &args));
                }
                let args = [args[0], args[1]].map(|arg| self.e.without_precise(arg));
                let truth = self.compare_floats(test, &args);
                Ok(self.e.precise(truth))
            }
            Operation::Compare(test @ 32..42) if !self.e[args[0]].ty.is_float() => {
                Ok(self.compare_integers(test - 32, [args[0], args[1]]))
            }
            Operation::Cast(cast) => self.cast(cast, args[0], ty),
            Operation::Select if self.e[args[0]].ty == Type::BOOL => Ok(self.e.select(args[0], args[1], args[2])),
            _ => Err(MALFORMED),
        }
    }

    fn on_floats(&mut self, op: u64, args: &[Value], is_precise: bool) -> Outcome<Value> {
        let formula = Plain(match op {
            1 if self.e.is_constant(args[0], self.e[args[0]].ty.sign_bit()) => {
                return Ok(self.e.apply(Op::FNeg, &args[1..]));
            }
            0 => Op::FAdd,
            1 => Op::FSub,
            2 => Op::FMul,
            4 => Op::FDiv,
            6 => Op::Math(Math::Fmod),
            _ => return Err(MALFORMED),
        });
        Ok(formula.emit(self.e, args, is_precise))
    }

    fn on_integers(&mut self, op: u64, [x, y]: [Value; 2]) -> Outcome<Value> {
        use Op::*;
        let op = *[Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor]
            .get(op as usize)
            .ok_or(MALFORMED)?;
        Ok(match op {
            Xor if self.e.is_constant(y, u64::MAX) => self.e.not(x),
            And | Or | Xor => self.e.apply(op, &[x, y]),
            _ if self.e[x].ty == Type::BOOL => return Err(super::FOREIGN_TYPE),
            Shl | LShr | AShr => {
                let count = self.e.resize(Type::I32, y, false);
                self.e.apply(op, &[x, count])
            }
            _ => self.e.apply(op, &[x, y]),
        })
    }

    /// The bits of a test say whether it holds for equal, greater, less and unordered floats.
    fn compare_floats(&mut self, test: u64, args: &[Value]) -> Value {
        let formula = match test {
            0 => return self.e.boolean(false),
            1 => Plain(Op::FEq),
            2 => Swapped(Op::FLt),
            3 => Swapped(Op::FLe),
            4 => Plain(Op::FLt),
            5 => Plain(Op::FLe),
            6 => {
                let sides = [2, 4].map(|side| self.compare_floats(side, args));
                return self.e.apply(Op::Or, &sides);
            }
            7 => {
                // LLVM compares with a number to test one float alone.
                let is_number = |bits: u64| !float_value(self.e[args[1]].ty, bits).is_nan();
                let other = if self.e.as_constant(args[1]).is_some_and(is_number) { args[0] } else { args[1] };
                return Negated(Op::FUnordered).emit(self.e, &[args[0], other], false);
            }
            _ => {
                let opposite = self.compare_floats(15 - test, args);
                return self.e.not(opposite);
            }
        };
        formula.emit(self.e, args, false)
    }

    fn compare_integers(&mut self, test: u64, [x, y]: [Value; 2]) -> Value {
        let less = if test < 6 { Op::ULt } else { Op::SLt };
        let (formula, args): (Formula, _) = match (test, test.wrapping_sub(2) % 4) {
            (0 | 1, _) if self.e[x].ty == Type::BOOL => {
                (if test == 0 { Negated(Op::Xor) } else { Plain(Op::Xor) }, [x, y])
            }
            (0, _) => (Plain(Op::Eq), [x, y]),
            (1, _) => (Negated(Op::Eq), [x, y]),
            (_, 0) => (Plain(less), [y, x]),
            (_, 1) => (Negated(less), [x, y]),
            (_, 2) => (Plain(less), [x, y]),
            _ => (Negated(less), [y, x]),
        };
        let args = if test > 1 && self.e[x].ty == Type::BOOL {
            args.map(|truth| self.widened(truth, Type::I32, test >= 6))
        } else {
            args
        };
        formula.emit(self.e, &args, false)
    }

    /// A truth as a number.
    fn widened(&mut self, truth: Value, ty: Type, signed: bool) -> Value {
        if !signed && !ty.is_float() {
            return self.e.convert(Op::ZExt, ty, truth);
        }
        let one = if ty.is_float() {
            self.e.float(ty, if signed { -1.0 } else { 1.0 })
        } else {
            self.e.constant(ty, u64::MAX)
        };
        let zero = self.e.constant(ty, 0);
        self.e.select(truth, one, zero)
    }

    fn cast(&mut self, cast: u64, x: Value, ty: Type) -> Outcome<Value> {
        let source = self.e[x].ty;
        let op = match (cast, source.is_float(), ty.is_float()) {
            (1 | 2 | 5 | 6, ..) if source == Type::BOOL && ty != Type::BOOL => {
                return Ok(self.widened(x, ty, cast % 4 == 2));
            }
            (0, false, _) if ty == Type::BOOL && source != Type::BOOL => {
                let lowest = self.e.apply_constant(Op::And, x, 1);
                return Ok(self.e.is_nonzero(lowest));
            }
            _ if ty == Type::BOOL || source == Type::BOOL => return Err(super::FOREIGN_TYPE),
            (0..=2, false, false) => return Ok(self.e.resize(ty, x, cast == 2)),
            (3, true, false) => Op::FToU,
            (4, true, false) => Op::FToS,
            (5, false, true) => Op::UToF,
            (6, false, true) => Op::SToF,
            (7 | 8, true, true) => Op::FConvert,
            (11, ..) if source.bits() == ty.bits() => Op::Bitcast,
            _ => return Err(MALFORMED),
        };
        Ok(self.e.convert(op, ty, x))
    }
}
