//! The float operation families.

use gpudec_ir::{Math, Op, Type, Value, float_bits, float_value};

use super::division::FLUSHING_DIV_FIXUP;
pub(super) use super::division::{DIV_FIXUP, DIV_FMAS, DIV_SCALE, DIV_SCALED};
use super::operands::ir_type;
use super::state::Lifter;
use crate::isa::{Alu, DataType};

/// The 1,201 bits of 2/π that the hardware holds, from the first after the point.
pub(super) const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_0000,
];

impl Lifter<'_> {
    /// With the IR's own treatment of denormals, whatever the mode is.
    pub(super) fn float_operation(
        &mut self,
        alu: Alu,
        source: DataType,
        result: DataType,
        args: &[Value],
    ) -> Option<Value> {
        let ty = ir_type(result);
        let (min, max) = (Op::Math(Math::Fmin), Op::Math(Math::Fmax));
        Some(match (alu, args) {
            (Alu::Convert, &[x]) if source == DataType::Bf16 => {
                let zero = self.b.constant(Type::I16, 0);
                let bits = self.side_by_side([zero, x]);
                self.b.bitcast(ty, bits)
            }
            (Alu::Convert, &[x]) => self.convert(source, result, x),
            (Alu::ConvertTowardZero, &[x]) => self.narrow_toward_zero(x),
            (Alu::ConvertByte(byte), &[x]) => {
                let byte = self.field(x, u64::from(byte) * 8, 8, false);
                self.convert(source, result, byte)
            }
            (Alu::ConvertFloor | Alu::ConvertNearest, &[x]) => {
                let half = self.b.float(Type::F32, 0.5);
                let biased = if alu == Alu::ConvertNearest { self.b.apply(Op::FAdd, &[x, half]) } else { x };
                let whole = self.b.math(Math::Floor, &[biased]);
                self.convert(source, result, whole)
            }
            (Alu::Add, _) => self.b.apply(Op::FAdd, args),
            (Alu::Sub, _) => self.b.apply(Op::FSub, args),
            (Alu::Mul, _) => self.b.apply(Op::FMul, args),
            (Alu::LegacyMul, &[x, y]) => {
                let (has_zero, zero) = (self.has_zero([x, y]), self.b.constant(ty, 0));
                let product = self.b.apply(Op::FMul, args);
                self.b.select(has_zero, zero, product)
            }
            (Alu::Min | Alu::Max, _) => self.fold(if alu == Alu::Min { min } else { max }, args)?,
            (Alu::LegacyFma, &[x, y, addend]) => {
                let (has_zero, fused) = (self.has_zero([x, y]), self.b.math(Math::Fma, args));
                self.b.select(has_zero, addend, fused)
            }
            (Alu::LegacyMin | Alu::LegacyMax, &[x, y]) => {
                let is_first = self.b.apply(Op::FLt, &if alu == Alu::LegacyMin { [x, y] } else { [y, x] });
                self.b.select(is_first, x, y)
            }
            (Alu::Minimum | Alu::Maximum, _) => {
                let nans: Vec<Value> = args.iter().map(|&arg| self.is_nan(arg)).collect();
                let (has_nan, nan) = (self.fold(Op::Or, &nans)?, self.b.float(ty, f64::NAN));
                let extreme = self.fold(if alu == Alu::Minimum { min } else { max }, args)?;
                self.b.select(has_nan, nan, extreme)
            }
            (Alu::Median, &[x, y, z]) => self.float_median([x, y, z])?,
            (Alu::Float(Math::Ldexp), &[x, exponent]) if ty == Type::F16 => {
                let exponent = self.b.resize(Type::I32, exponent, true);
                self.b.math(Math::Ldexp, &[x, exponent])
            }
            (Alu::Float(function), _) => self.b.math(function, args),
            (Alu::Reciprocal, &[x]) => {
                let one = self.b.float(ty, 1.0);
                self.b.apply(Op::FDiv, &[one, x])
            }
            (Alu::Turns(function), &[x]) => {
                let two = self.b.float(ty, 2.0);
                let half_turns = self.b.apply(Op::FMul, &[x, two]);
                self.b.math(function, &[half_turns])
            }
            (Alu::Fract, &[x]) => self.fract(x),
            (Alu::Exponent, &[x]) => {
                let exponent = self.exponent(x);
                self.b.resize(ty, exponent, true)
            }
            (Alu::Mantissa, &[x]) => {
                let exponent = self.exponent(x);
                let down = self.b.negate(exponent);
                self.b.math(Math::Ldexp, &[x, down])
            }
            (Alu::DivScale, _) => self.b.apply(Op::Intrinsic(&DIV_SCALE), args),
            (Alu::DivFmas, _) => self.b.apply(Op::Intrinsic(&DIV_FMAS), args),
            (Alu::DivFixup, _) if self.ir_flushes(Type::F32) => self.b.apply(Op::Intrinsic(&FLUSHING_DIV_FIXUP), args),
            (Alu::DivFixup, _) => self.b.apply(Op::Intrinsic(&DIV_FIXUP), args),
            (Alu::TwoOverPi, &[x, segment]) => self.two_over_pi(x, segment),
            _ => return None,
        })
    }

    fn convert(&mut self, source: DataType, result: DataType, x: Value) -> Value {
        let op = match (source.is_float(), result.is_float()) {
            (true, true) => Op::FConvert,
            (true, false) if result.is_signed() => Op::FToS,
            (true, false) => Op::FToU,
            _ if source.is_signed() => Op::SToF,
            _ => Op::UToF,
        };
        self.b.build(op, ir_type(result), &[x])
    }

    /// The nearest half, or the one before it if that is too large.
    fn narrow_toward_zero(&mut self, x: Value) -> Value {
        let nearest = self.b.convert(Op::FConvert, Type::F16, x);
        let magnitudes =
            [x, self.b.convert(Op::FConvert, Type::F32, nearest)].map(|float| self.b.math(Math::Fabs, &[float]));
        let is_too_large = self.b.apply(Op::FLt, &magnitudes);
        let operands = [self.b.to_bits(nearest), self.b.convert(Op::ZExt, Type::I16, is_too_large)];
        let bits = self.b.apply(Op::Sub, &operands);
        self.b.bitcast(Type::F16, bits)
    }

    fn has_zero(&mut self, factors: [Value; 2]) -> Value {
        let zeros = factors.map(|factor| self.b.apply_constant(Op::FEq, factor, 0));
        self.b.apply(Op::Or, &zeros)
    }

    fn is_nan(&mut self, x: Value) -> Value {
        self.b.apply(Op::FUnordered, &[x, x])
    }

    /// With a NaN among them it is the least of the others.
    fn float_median(&mut self, values: [Value; 3]) -> Option<Value> {
        let (min, max) = (Op::Math(Math::Fmin), Op::Math(Math::Fmax));
        let number = |value: &Value| {
            self.b
                .as_constant(*value)
                .map(|bits| float_value(self.b[*value].ty, bits))
                .filter(|number| !number.is_nan())
        };
        let (mut bounds, rest): (Vec<Value>, Vec<Value>) =
            values.into_iter().partition(|value| number(value).is_some());
        bounds.sort_by(|left, right| number(left).partial_cmp(&number(right)).unwrap_or(std::cmp::Ordering::Equal));
        if let (&[low, high], &[x]) = (&bounds[..], &rest[..]) {
            let raised = self.b.apply(max, &[x, low]);
            return Some(self.b.apply(min, &[raised, high]));
        }
        let nans: Vec<Value> = rest.into_iter().map(|value| self.is_nan(value)).collect();
        let (least, median) = (self.fold(min, &values)?, self.median(min, max, values));
        Some(self.fold(Op::Or, &nans).map_or(median, |has_nan| self.b.select(has_nan, least, median)))
    }

    /// Stays below one, where `x - floor(x)` would round up to it.
    fn fract(&mut self, x: Value) -> Value {
        let (ty, floor) = (self.b[x].ty, self.b.math(Math::Floor, &[x]));
        let (fraction, below_one) = (self.b.apply(Op::FSub, &[x, floor]), self.b.constant(ty, float_bits(ty, 1.0) - 1));
        let is_too_large = self.b.apply(Op::FLt, &[below_one, fraction]);
        self.b.select(is_too_large, below_one, fraction)
    }

    /// As `frexp` gives it, and zero for infinities and NaN.
    fn exponent(&mut self, x: Value) -> Value {
        let classes = self.b.constant(Type::I32, super::rules::FINITE_AND_NOT_ZERO);
        let is_ordinary = self.b.build(Op::Intrinsic(&super::rules::CLASS), Type::BOOL, &[x, classes]);
        let zero = self.b.constant(Type::I32, 0);
        let logarithm = self.b.build(Op::Math(Math::Ilogb), Type::I32, &[x]);
        let exponent = self.b.apply_constant(Op::Add, logarithm, 1);
        self.b.select(is_ordinary, exponent, zero)
    }

    /// The mask has a bit for signalling and quiet NaN, and then for each class from negative to positive infinity.
    pub(super) fn is_of_class(&mut self, x: Value, mask: Value) -> Value {
        // The instruction never flushes. A spare bit of the mask tells it from the test in `exponent`, which may.
        let mut mask = mask;
        if self.ir_flushes(self.b[x].ty) && self.b.is_constant(mask, super::rules::FINITE_AND_NOT_ZERO) {
            mask = self.b.apply_constant(Op::Or, mask, 1 << 10);
        }
        self.b.build(Op::Intrinsic(&super::rules::CLASS), Type::BOOL, &[x, mask])
    }

    /// 53 bits of 2/π, from where they start to matter for reducing `x`, scaled to their place.
    fn two_over_pi(&mut self, x: Value, segment: Value) -> Value {
        let bits = self.b.to_bits(x);
        let high = self.b.high(bits);
        let (exponent, segment) = (self.field(high, 20, 11, false), self.field(segment, 0, 5, false));
        let excess = self.b.apply_constant(Op::USubSat, exponent, 1077);
        let start = self.b.apply_constant(Op::Mul, segment, 53);
        let shift = self.b.apply(Op::Add, &[start, excess]);

        let table: Vec<Value> = TWO_OVER_PI.iter().chain(&[0]).map(|&word| self.b.constant(Type::I64, word)).collect();
        let position = self.b.apply_constant(Op::LShr, shift, 6);
        let [first, second] = [0, 1].map(|step| {
            let index = self.b.apply_constant(Op::Add, position, step);
            let index = self.b.apply_constant(Op::UMin, index, TWO_OVER_PI.len() as u64);
            self.b.build(Op::Pick, Type::I64, &[&[index], &table[..]].concat())
        });
        // Shifting by one and then by `63 - n` also works for an `n` of zero.
        let (second, rest) = (self.b.apply_constant(Op::LShr, second, 1), self.b.not(shift));
        let parts = [self.b.apply(Op::Shl, &[first, shift]), self.b.apply(Op::LShr, &[second, rest])];
        let window = self.b.apply(Op::Or, &parts);
        let digits = self.b.apply_constant(Op::LShr, window, 11);

        let is_ordinary = self.b.apply_constant(Op::ULt, exponent, 1968);
        let [plain, raised] = [-53i64, 128 - 53].map(|power| self.b.constant(Type::I32, power as u64));
        let base = self.b.select(is_ordinary, plain, raised);
        let operands = [self.b.build(Op::UToF, Type::F64, &[digits]), self.b.apply(Op::Sub, &[base, shift])];
        self.b.math(Math::Ldexp, &operands)
    }
}
