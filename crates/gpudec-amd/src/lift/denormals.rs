//! Denormal floats, where an instruction treats them otherwise than the IR does.
//!
//! The IR keeps them, except that all its arithmetic on 32-bit floats flushes them if the signature says so.

use gpudec_ir::{Math, Op, Type, Value, float_value};

use super::mode_register::ModeRegister;
use super::state::Lifter;

const MOST_DEPTH: u32 = 10;
const MOST_STEPS: u32 = 64;
/// A denormal float is its low bits times this power of two.
const DENORMAL_SCALE: i32 = -149;

/// The least exponent of a normal number, and the bits of its significand.
fn format(ty: Type) -> (i32, i32) {
    match ty.bits() {
        16 => (-14, 11),
        32 => (-126, 24),
        _ => (-1022, 53),
    }
}

/// A value is zero, infinite, NaN, or of a magnitude between these powers of two.
#[derive(Clone, Copy)]
struct Exponents {
    least: i32,
    most: i32,
}

impl Exponents {
    fn or(self, other: Exponents) -> Exponents {
        Exponents { least: self.least.min(other.least), most: self.most.max(other.most) }
    }

    fn times(self, other: Exponents) -> Exponents {
        Exponents { least: self.least + other.least, most: self.most + other.most }
    }

    /// All but the last of so many bits may cancel.
    fn plus(self, other: Exponents, bits: i32) -> Exponents {
        let Exponents { least, most } = self.or(other);
        Exponents { least: least - bits, most: most + 1 }
    }

    /// Only a number of about the constant's size can cancel it.
    fn plus_constant(self, constant: Exponents, bits: i32) -> Exponents {
        Exponents { least: constant.least - 1 - bits, ..self.plus(constant, bits) }
    }
}

impl Lifter<'_> {
    pub(super) fn ir_flushes(&self, ty: Type) -> bool {
        ty == Type::F32 && self.b.signature.flushes_denormals
    }

    /// Whether the mode keeps denormals that the IR would flush.
    pub(super) fn needs_doubles(&self, mode: ModeRegister, ty: Type) -> bool {
        self.ir_flushes(ty) && !(mode.flushes_inputs(ty) && mode.flushes_results(ty))
    }

    /// Zero in place of a denormal, unless the IR sees to that.
    pub(super) fn flushed(&mut self, x: Value) -> Value {
        let ty = self.b[x].ty;
        if self.ir_flushes(ty) || !self.may_be_denormal(x) {
            return x;
        }
        let (is_tiny, zero) = (self.is_below(x, format(ty).0), self.b.float(ty, 0.0));
        let zero = self.b.math(Math::CopySign, &[zero, x]);
        self.b.select(is_tiny, zero, x)
    }

    fn is_below(&mut self, x: Value, exponent: i32) -> Value {
        let operands = [self.b.math(Math::Fabs, &[x]), self.b.float(self.b[x].ty, 2f64.powi(exponent))];
        self.b.apply(Op::FLt, &operands)
    }

    /// A source as an operation takes it in this mode: as it is, flushed, or as a double.
    pub(super) fn float_input(&mut self, mode: ModeRegister, x: Value, as_double: bool) -> Value {
        let ty = self.b[x].ty;
        if !ty.is_float() {
            return x;
        }
        if !as_double || ty != Type::F32 {
            return if mode.flushes_inputs(ty) { self.flushed(x) } else { x };
        }
        let converted = self.b.convert(Op::FConvert, Type::F64, x);
        if mode.flushes_inputs(ty) {
            return converted;
        }
        let bits = self.b.to_bits(x);
        let magnitude = self.b.apply_constant(Op::And, bits, !ty.sign_bit());
        let is_denormal = self.b.apply_constant(Op::ULt, magnitude, 1 << 23);
        let factors =
            [self.b.convert(Op::UToF, Type::F64, magnitude), self.b.float(Type::F64, 2f64.powi(DENORMAL_SCALE))];
        let scaled = self.b.apply(Op::FMul, &factors);
        let (is_negative, negated) = (self.b.apply_constant(Op::SLt, bits, 0), self.b.apply(Op::FNeg, &[scaled]));
        let signed = self.b.select(is_negative, negated, scaled);
        self.b.select(is_denormal, signed, converted)
    }

    /// The float that is nearest to a double, even if it is denormal.
    pub(super) fn narrow_keeping_denormals(&mut self, x: Value) -> Value {
        let (converted, is_tiny) = (self.b.convert(Op::FConvert, Type::F32, x), self.is_below(x, format(Type::F32).0));
        let factors = [self.b.math(Math::Fabs, &[x]), self.b.float(Type::F64, 2f64.powi(-DENORMAL_SCALE))];
        let units = self.b.apply(Op::FMul, &factors);
        let units = self.b.math(Math::Rint, &[units]);
        let bits = self.b.to_bits(x);
        let high = self.b.high(bits);
        let parts = [self.b.convert(Op::FToU, Type::I32, units), self.b.apply_constant(Op::And, high, 1 << 31)];
        let (denormal, normal) = (self.b.apply(Op::Or, &parts), self.b.to_bits(converted));
        let chosen = self.b.select(is_tiny, denormal, normal);
        self.b.bitcast(Type::F32, chosen)
    }

    /// `x * y + z` of floats that were widened, rounded to odd so that narrowing it rounds only once.
    pub(super) fn fused_as_double(&mut self, [x, y, z]: [Value; 3]) -> Value {
        let product = self.b.apply(Op::FMul, &[x, y]);
        let sum = self.b.apply(Op::FAdd, &[product, z]);
        let z_part = self.b.apply(Op::FSub, &[sum, product]);
        let product_part = self.b.apply(Op::FSub, &[sum, z_part]);
        let errors = [[product, product_part], [z, z_part]].map(|operands| self.b.apply(Op::FSub, &operands));
        let (error, zero) = (self.b.apply(Op::FAdd, &errors), self.b.float(Type::F64, 0.0));
        let outward = self.b.apply(Op::FMul, &[error, sum]);
        let [is_too_large, is_too_small] =
            [[outward, zero], [zero, outward]].map(|operands| self.b.apply(Op::FLt, &operands));
        let is_inexact = self.b.apply(Op::Or, &[is_too_large, is_too_small]);
        let (bits, step) = (self.b.to_bits(sum), self.b.convert(Op::ZExt, Type::I64, is_too_large));
        let parts = [self.b.apply(Op::Sub, &[bits, step]), self.b.convert(Op::ZExt, Type::I64, is_inexact)];
        let odd = self.b.apply(Op::Or, &parts);
        self.b.bitcast(Type::F64, odd)
    }

    /// A float before it went through registers and the stack.
    pub(super) fn as_computed(&self, x: Value) -> Value {
        let Some(bits) = self.b.as_unary(Op::Bitcast, x) else { return self.copied_from(x) };
        let source = self.copied_from(bits);
        self.b.as_unary(Op::Bitcast, source).filter(|&float| self.b[float].ty == self.b[x].ty).unwrap_or(x)
    }

    fn may_be_denormal(&self, x: Value) -> bool {
        self.exponents(x, 0, &mut 0).least < format(self.b[x].ty).0
    }

    /// Whether an approximation of `x` may take a denormal that matters, or give one.
    pub(super) fn may_meet_denormal(&self, function: Math, x: Value) -> bool {
        let (Exponents { least, most }, least_normal) = (self.exponents(x, 0, &mut 0), format(Type::F32).0);
        match function {
            Math::Exp2 => 2f64.powi(most) > f64::from(-least_normal),
            Math::Reciprocal => least < least_normal || most > -least_normal,
            _ => least < least_normal,
        }
    }

    /// Integer division is done with instructions that flush, on numbers that are nowhere near denormal.
    fn exponents(&self, x: Value, depth: u32, steps: &mut u32) -> Exponents {
        let node = &self.b[self.as_computed(x)];
        let (least_normal, bits) = format(node.ty);
        let any = Exponents { least: least_normal - bits + 1, most: 2 - least_normal };
        *steps += 1;
        if depth == MOST_DEPTH || *steps > MOST_STEPS {
            return any;
        }
        let mut of = |index: usize| self.exponents(node.args[index], depth + 1, steps);
        let is_nonzero = |index: usize| {
            self.b.as_constant(node.args[index]).is_some_and(|constant| constant & !node.ty.sign_bit() != 0)
        };
        let own = match node.op {
            Op::Const(constant) => {
                let magnitude = float_value(node.ty, constant).abs();
                let exponent = if magnitude > 0.0 && magnitude.is_finite() { libm::log2(magnitude) } else { 0.0 };
                Exponents { least: exponent.floor() as i32, most: exponent.ceil() as i32 }
            }
            Op::UToF | Op::SToF => Exponents { least: 0, most: self.b[node.args[0]].ty.bits() as i32 },
            Op::Math(Math::Trunc | Math::Floor | Math::Ceil | Math::Rint) => {
                Exponents { least: 0, most: of(0).most.max(0) }
            }
            Op::FNeg | Op::FConvert | Op::Math(Math::Fabs) => of(0),
            Op::Select if self.is_flush(node.args[1]) => Exponents { least: least_normal, ..any },
            Op::Select => of(1).or(of(2)),
            Op::Math(Math::Fmin | Math::Fmax) => of(0).or(of(1)),
            Op::FMul => of(0).times(of(1)),
            Op::FDiv => {
                let divisor = of(1);
                of(0).times(Exponents { least: -divisor.most, most: -divisor.least })
            }
            Op::FAdd | Op::FSub if is_nonzero(0) => of(1).plus_constant(of(0), bits),
            Op::FAdd | Op::FSub if is_nonzero(1) => of(0).plus_constant(of(1), bits),
            Op::FAdd | Op::FSub => of(0).plus(of(1), bits),
            Op::Math(Math::Fma) if is_nonzero(2) => of(0).times(of(1)).plus_constant(of(2), 2 * bits),
            Op::Math(Math::Fma) => of(0).times(of(1)).plus(of(2), 2 * bits),
            Op::Math(Math::Sqrt | Math::Rsqrt | Math::Log2) => Exponents { least: any.least / 2 - 1, ..any },
            _ => any,
        };
        Exponents { least: own.least.clamp(any.least, any.most), most: own.most.clamp(any.least, any.most) }
    }

    /// Whether a choice of this value is what [`Self::flushed`] makes, which nothing else that is lifted looks like.
    fn is_flush(&self, choice: Value) -> bool {
        self.b.as_op(Op::Math(Math::CopySign), choice).is_some_and(|[zero, _]| self.b.is_constant(zero, 0))
    }
}
