//! What the mode adds to a float operation, and where the hardware departs from the function that it approximates.

use gpudec_ir::{Math, Op, Type, Value, float_bits};

use super::division::DIV_SCALE;
use super::mode_register::ModeRegister;
use super::operands::ir_type;
use super::state::Lifter;
use crate::isa::sets::{GFX6, GFX9, GFX12};
use crate::isa::{Alu, DataType, Instruction, Modifier};

const LARGEST_HALF: f64 = 65504.0;
/// No step of a division is further from a scaled operand.
const DIVISION_DEPTH: u32 = 4;

fn is_transcendental(alu: Alu) -> bool {
    matches!(alu, Alu::Reciprocal | Alu::Float(Math::Exp2 | Math::Log2 | Math::Sqrt | Math::Rsqrt))
}

/// Whether the result is always one that needs no rounding, or is rounded in a way of its own.
fn ignores_rounding(alu: Alu, source: DataType, result: DataType) -> bool {
    use Alu::*;
    !result.is_float()
        || matches!(alu, Min | Max | Median | Minimum | Maximum | LegacyMin | LegacyMax | Mantissa | ConvertByte(_))
        || matches!(alu, ConvertHigh | ConvertTowardZero | Float(Math::Floor | Math::Ceil | Math::Trunc | Math::Rint))
        || alu == Convert && source.bits() < result.bits()
}

impl Lifter<'_> {
    /// An operation with a float among its sources or as its result, in the current mode.
    pub(super) fn float_in_mode(
        &mut self,
        alu: Alu,
        source: DataType,
        result: DataType,
        args: &[Value],
    ) -> Option<Value> {
        if source == DataType::Bf16 {
            return self.float_operation(alu, source, result, args);
        }
        let mut mode = self.mode()?;
        let ty = ir_type(result);
        if !mode.rounds_to_nearest(ty) && !ignores_rounding(alu, source, result) {
            return None;
        }
        match (alu, args) {
            (Alu::MulAdd | Alu::LegacyMul, &[x, y, addend]) => {
                let multiply = if alu == Alu::MulAdd { Alu::Mul } else { alu };
                let product = self.float_with(mode.flushing(), multiply, source, result, &[x, y])?;
                return self.float_with(mode.flushing(), Alu::Add, source, result, &[product, addend]);
            }
            (Alu::Min | Alu::Max, &[x, y, z]) => {
                let inner = self.float_with(mode, alu, source, result, &[x, y])?;
                return self.float_with(mode, alu, source, result, &[inner, z]);
            }
            (Alu::ConvertHigh, &[x]) => {
                let half = self.part(x, 16, Type::F16);
                return self.float_with(mode, Alu::Convert, DataType::F16, result, &[half]);
            }
            (Alu::LegacyFma, _) if self.isa.is(GFX12) => mode = mode.flushing(),
            (_, &[x]) if is_transcendental(alu) && ty == Type::F32 => {
                if !self.is_unguarded(x) {
                    self.note_approximation(
                        if let Alu::Float(function) = alu { function } else { Math::Reciprocal },
                        x,
                    );
                    return self.float_operation(alu, source, result, args);
                }
                // A denormal power gives one either way, and no result is negative.
                if alu == Alu::Float(Math::Exp2) && !self.ir_flushes(ty) {
                    let power = self.b.math(Math::Exp2, args);
                    let [least, zero] = [f32::MIN_POSITIVE, 0.0].map(|number| self.b.float(ty, number.into()));
                    let is_tiny = self.b.apply(Op::FLt, &[power, least]);
                    return Some(self.b.select(is_tiny, zero, power));
                }
                mode = mode.flushing();
            }
            _ => {}
        }
        self.float_with(mode, alu, source, result, args)
    }

    pub(super) fn float_with(
        &mut self,
        mode: ModeRegister,
        alu: Alu,
        source: DataType,
        result: DataType,
        args: &[Value],
    ) -> Option<Value> {
        let (from, ty) = (ir_type(source), ir_type(result));
        let is_as_in_ir = |ty: Type| {
            let flushes = self.ir_flushes(ty);
            !ty.is_float() || mode.flushes_inputs(ty) == flushes && mode.flushes_results(ty) == flushes
        };
        let value = if is_as_in_ir(from) && is_as_in_ir(ty) || self.is_step_of_division(alu, args) {
            self.float_operation(alu, source, result, args)?
        } else if self.needs_doubles(mode, from) || self.needs_doubles(mode, ty) && from == Type::F64 {
            self.as_doubles(mode, alu, source, result, args)?
        } else {
            let inputs = args.iter().enumerate().map(|(position, &arg)| match (alu, position) {
                (Alu::DivFixup, 0) => arg,
                _ => self.float_input(mode, arg, false),
            });
            let inputs: Vec<Value> = inputs.collect();
            let value = self.float_operation(alu, source, result, &inputs)?;
            if ty.is_float() && mode.flushes_results(ty) && alu != Alu::DivScale { self.flushed(value) } else { value }
        };
        let value = self.with_corners(mode, alu, args, value);
        Some(if ty == Type::F16 && mode.saturates_halves() { self.saturated(alu, args, value) } else { value })
    }

    /// A division turns denormals on for its steps. They end in `/` or in a gap, so they need not say so.
    fn is_step_of_division(&self, alu: Alu, args: &[Value]) -> bool {
        match alu {
            Alu::DivFmas => true,
            Alu::Mul | Alu::Reciprocal | Alu::Float(Math::Fma) => {
                args.iter().any(|&arg| self.is_from_scaled_operand(arg, DIVISION_DEPTH))
            }
            _ => false,
        }
    }

    fn is_from_scaled_operand(&self, x: Value, depth: u32) -> bool {
        let node = &self.b[self.as_computed(x)];
        match node.op {
            Op::FNeg | Op::FMul | Op::FDiv | Op::Math(Math::Fma) if depth > 0 => {
                node.args.iter().any(|&arg| self.is_from_scaled_operand(arg, depth - 1))
            }
            op => op == Op::Intrinsic(&DIV_SCALE),
        }
    }

    /// For floats with denormals, in a function that otherwise flushes them.
    fn as_doubles(
        &mut self,
        mode: ModeRegister,
        alu: Alu,
        source: DataType,
        result: DataType,
        args: &[Value],
    ) -> Option<Value> {
        match alu {
            Alu::Fract | Alu::DivFixup | Alu::LegacyFma | Alu::ConvertFloor | Alu::Turns(_) => return None,
            // A denormal gives what zero gives, or is scaled for a division.
            Alu::ConvertTowardZero | Alu::ConvertNearest | Alu::DivScale => {
                return self.float_operation(alu, source, result, args);
            }
            _ => {}
        }
        let inputs: Vec<Value> = args.iter().map(|&arg| self.float_input(mode, arg, true)).collect();
        let wide = if result == DataType::F32 { DataType::F64 } else { result };
        let value = match (alu, inputs.as_slice()) {
            (Alu::Convert, &[x]) if wide == DataType::F64 => x,
            (Alu::Float(Math::Fma), &[x, y, z]) => self.fused_as_double([x, y, z]),
            _ => self.float_operation(alu, DataType::F64, wide, &inputs)?,
        };
        Some(match ir_type(result) {
            Type::F32 if mode.flushes_results(Type::F32) => self.b.convert(Op::FConvert, Type::F32, value),
            Type::F32 => self.narrow_keeping_denormals(value),
            Type::F16 if mode.flushes_results(Type::F16) => self.flushed(value),
            _ => value,
        })
    }

    /// Compilers scale or reduce the source of an approximation, and quieten that of a minimum, unless the language
    /// leaves those cases open. Other code has no such terms, unless it guards the source itself.
    fn is_unguarded(&self, x: Value) -> bool {
        !self.b.signature.is_taken_for_compiled && !self.is_guarded(x)
    }

    /// It may yet turn out to be a step of a division or a library function, so it gets its flushing later.
    fn note_approximation(&mut self, function: Math, x: Value) {
        let is_scaled = function != Math::Reciprocal && self.is_guarded(x);
        if !self.ir_flushes(Type::F32) && !is_scaled && self.may_meet_denormal(function, x) {
            let address = self.b.origin;
            self.b.signature.flushing_approximations.push((address, function));
        }
    }

    fn is_guarded(&self, x: Value) -> bool {
        let node = &self.b[self.as_computed(x)];
        let choices = |value: Value| {
            let value = self.as_computed(self.b.as_negation(value).unwrap_or(value));
            self.b.as_op::<3>(Op::Select, self.b.as_unary(Op::Bitcast, value).unwrap_or(value))
        };
        let is_constant = |value: Value| self.b.as_constant(value).is_some();
        // By one of two constants, or by a number's own exponent.
        let is_scale = |value: Value| {
            choices(value).is_some_and(|[_, then, otherwise]| {
                is_constant(otherwise) && (is_constant(then) || node.op == Op::Math(Math::Ldexp))
            })
        };
        let is_scaled = match node.op {
            Op::FAdd | Op::FMul | Op::Math(Math::Ldexp) => node.args.iter().any(|&arg| is_scale(arg)),
            op => op == Op::Intrinsic(&DIV_SCALE),
        };
        // A choice between a number and a multiple of it, or the fraction of a number.
        let is_chosen = choices(x).is_some_and(|[_, then, otherwise]| {
            let [then, otherwise] = [then, otherwise].map(|side| self.b.as_unary(Op::Bitcast, side).unwrap_or(side));
            let is_multiple = |multiple: Value, plain: Value| {
                self.b
                    .with_constant(Op::FMul, multiple)
                    .is_some_and(|(factor, _)| self.b.as_unary(Op::Bitcast, factor).unwrap_or(factor) == plain)
            };
            is_multiple(then, otherwise) || is_multiple(otherwise, then) || self.is_fraction(otherwise)
        });
        is_scaled || is_chosen
    }

    fn is_fraction(&self, x: Value) -> bool {
        self.b.as_op(Op::FSub, x).is_some_and(|[_, whole]| self.b[whole].op == Op::Math(Math::Floor))
    }

    /// Whether it came from anywhere but arithmetic, which gives no signalling NaN.
    fn is_raw(&self, mut x: Value) -> bool {
        for op in [Op::FNeg, Op::Math(Math::Fabs)] {
            x = self.b.as_unary(op, x).unwrap_or(x);
        }
        let op = self.b[self.as_computed(x)].op;
        !self.b.signature.is_taken_for_compiled
            && matches!(op, Op::Bitcast | Op::Param(_) | Op::Member { .. } | Op::Extract(_))
    }

    fn with_corners(&mut self, mode: ModeRegister, alu: Alu, args: &[Value], mut value: Value) -> Value {
        let ty = self.b[value].ty;
        match (alu, args) {
            (Alu::Min | Alu::Max, &[x, y]) if mode.is_ieee(self.isa) && x != y => {
                for source in [x, y] {
                    if self.is_raw(source) {
                        let (is_signalling, nan) = (self.is_signalling(source), self.b.float(ty, f64::NAN));
                        value = self.b.select(is_signalling, nan, value);
                    }
                }
                value
            }
            // Before gfx9 the angle must be within 256 turns. Later any will do, and a large one is whole.
            (Alu::Turns(function), &[x]) if self.is_raw(x) || self.isa.is(GFX9.before()) && self.is_unguarded(x) => {
                let limit = if self.isa.is(GFX9.before()) {
                    256.0
                } else if ty == Type::F16 {
                    1024.0
                } else {
                    8388608.0
                };
                let operands = [self.b.float(ty, limit), self.b.math(Math::Fabs, &[x])];
                let tests = [self.b.apply(Op::FLt, &operands), self.is_finite(x)];
                let (is_beyond, at_zero) =
                    (self.b.apply(Op::And, &tests), self.b.float(ty, if function == Math::CosPi { 1.0 } else { 0.0 }));
                self.b.select(is_beyond, at_zero, value)
            }
            (Alu::Exponent | Alu::Mantissa, &[x]) if self.isa.is(GFX6) && self.is_raw(x) => {
                let otherwise = if ty.is_float() { self.b.float(ty, f64::NAN) } else { self.b.constant(ty, u64::MAX) };
                let is_finite = self.is_finite(x);
                self.b.select(is_finite, value, otherwise)
            }
            _ => value,
        }
    }

    fn is_signalling(&mut self, x: Value) -> Value {
        let (ty, bits) = (self.b[x].ty, self.b.to_bits(x));
        let infinity = float_bits(ty, f64::INFINITY);
        let magnitude = self.b.apply_constant(Op::And, bits, !ty.sign_bit());
        let payload = self.b.apply_constant(Op::Sub, magnitude, infinity + 1);
        self.b.apply_constant(Op::ULt, payload, (1 << (infinity.trailing_zeros() - 1)) - 1)
    }

    fn is_finite(&mut self, x: Value) -> Value {
        let operands = [self.b.math(Math::Fabs, &[x]), self.b.float(self.b[x].ty, f64::INFINITY)];
        self.b.apply(Op::FLt, &operands)
    }

    /// The largest half in place of an overflow. An infinite source or a division by zero still gives infinity.
    fn saturated(&mut self, alu: Alu, args: &[Value], value: Value) -> Value {
        let operands = [self.b.math(Math::Fabs, &[value]), self.b.float(Type::F16, f64::INFINITY)];
        let mut overflows = self.b.apply(Op::FEq, &operands);
        for &source in &args[usize::from(alu == Alu::DivFixup)..] {
            if self.b[source].ty.is_float() {
                let is_finite = self.is_finite(source);
                overflows = self.b.apply(Op::And, &[overflows, is_finite]);
            }
        }
        if is_transcendental(alu) || alu == Alu::DivFixup {
            let is_pole = self.b.apply_constant(Op::FEq, args[usize::from(alu == Alu::DivFixup)], 0);
            let is_regular = self.b.not(is_pole);
            overflows = self.b.apply(Op::And, &[overflows, is_regular]);
        }
        let largest = self.b.float(Type::F16, LARGEST_HALF);
        let largest = self.b.math(Math::CopySign, &[largest, value]);
        self.b.select(overflows, largest, value)
    }

    /// The operands of a comparison of floats.
    pub(super) fn compared(&mut self, operands: [Value; 2]) -> Option<[Value; 2]> {
        let (mode, ty) = (self.mode()?, self.b[operands[0]].ty);
        let as_double = self.ir_flushes(ty) && !mode.flushes_inputs(ty);
        Some(operands.map(|operand| self.float_input(mode, operand, as_double)))
    }

    /// Multiplies a float by the output modifier. Before gfx12 that is ignored in IEEE mode, or if denormals are kept.
    pub(super) fn scaled(&mut self, instruction: &Instruction, value: Value) -> Option<Value> {
        let ty = self.b[value].ty;
        if !instruction.has(Modifier::Scale) || !ty.is_float() {
            return Some(value);
        }
        let mode = self.mode()?;
        if !self.isa.is(GFX12) && (mode.is_ieee(self.isa) || !mode.flushes_results(ty)) {
            return Some(value);
        }
        if ty == Type::F16 && mode.saturates_halves() {
            return None;
        }
        let factor = self.b.float(ty, [1.0, 2.0, 4.0, 0.5][instruction.modifier(Modifier::Scale) as usize]);
        let product = self.b.apply(Op::FMul, &[value, factor]);
        // It gives no negative zero.
        let operands = [self.flushed(product), self.b.float(ty, 0.0)];
        Some(self.b.apply(Op::FAdd, &operands))
    }

    /// Limits a float to between zero and one, if the instruction says so.
    pub(super) fn clamped(&mut self, instruction: &Instruction, value: Value) -> Option<Value> {
        let ty = self.b[value].ty;
        if !instruction.has(Modifier::Clamp) || !ty.is_float() {
            return Some(value);
        }
        let (mode, [zero, one]) = (self.mode()?, [0.0, 1.0].map(|limit| self.b.float(ty, limit)));
        if self.needs_doubles(mode, ty) {
            return None;
        }
        let raised = self.b.math(Math::Fmax, &[value, zero]);
        let limited = self.b.math(Math::Fmin, &[raised, one]);
        if mode.clamps_nan(self.isa) {
            return Some(limited);
        }
        let is_nan = self.b.apply(Op::FUnordered, &[value, value]);
        Some(self.b.select(is_nan, value, limited))
    }
}
