//! Pure operations on whole rows. Their meaning is [`eval`]'s, which is compiled into a loop for each common one.

use cranelift_entity::EntitySet;
use smallvec::SmallVec;

use super::mix;
use super::rows::MOST_LANES;
use crate::analysis::Schedule;
use crate::eval::{eval, eval_inline};
use crate::types::low_bits;
use crate::{Function, Math, Op, Type, Value, float_bits};

type RowLoop = fn(&mut [u64], [&[u64]; 3]);

/// Moves each float that may have been rounded, to show which results depend on rounding.
#[derive(Clone, Copy, Debug)]
pub struct Noise {
    pub seed: u64,
    /// The most units in the last place.
    pub amplitude: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Rounding {
    Exact,
    /// It is exact where the operands and the result have few digits.
    Nearest,
    Approximate,
    /// An integer division, whose result for a divisor of zero is unspecified.
    Quotient,
}

#[derive(Clone, Copy)]
pub(crate) struct Arithmetic {
    op: Op,
    ty: Type,
    source: Type,
    fast: Option<RowLoop>,
    rounding: Rounding,
    flushes: bool,
}

fn rounding(op: Op) -> Rounding {
    use Math::*;
    match op {
        Op::Math(
            Fabs | Floor | Ceil | Trunc | Rint | Round | Fmin | Fmax | CopySign | Ldexp | Ilogb | Clamp | Flush,
        ) => Rounding::Exact,
        Op::FAdd | Op::FSub | Op::FMul | Op::Math(Fma) => Rounding::Nearest,
        Op::FDiv | Op::Math(_) | Op::Geometry(_) => Rounding::Approximate,
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem => Rounding::Quotient,
        _ => Rounding::Exact,
    }
}

/// The floats by which code estimates an integer quotient: a reciprocal that is scaled to just below 2^32 or 2^64, its
/// divisor, and what is made of it. The integer steps that follow leave no trace of their rounding, but fail under noise.
pub(super) fn quotient_estimates(f: &Function, schedule: &Schedule) -> EntitySet<Value> {
    let unflushed = |value: Value| f.as_unary(Op::Math(Math::Flush), value).unwrap_or(value);
    let reciprocal = |product: Value| {
        f.either_order(Op::FMul, product).find_map(|[factor, scale]| {
            let is_scale = matches!(f.as_constant(scale)?, 0x4f7f_fff0..=0x4f7f_ffff | 0x5f7f_fff0..=0x5f7f_ffff);
            Some(unflushed(factor)).filter(|&factor| is_scale && f[factor].op == Op::FDiv)
        })
    };
    let is_arithmetic = |user: Value| f[user].ty.is_float() && !f[user].op.is_pinned();
    let mut estimates = schedule.closure(f, |value| reciprocal(value).is_some(), is_arithmetic);
    let reciprocals: Vec<Value> = estimates.iter().filter_map(reciprocal).collect();
    estimates.extend(reciprocals.into_iter().flat_map(|own| [own, unflushed(f[own].args[1])]));
    estimates
}

impl Arithmetic {
    pub fn without_noise(self) -> Arithmetic {
        Arithmetic { rounding: Rounding::Exact, ..self }
    }

    /// `None` for an operation that needs more than its arguments in the same lane and component.
    pub fn of(function: &Function, value: Value) -> Option<Arithmetic> {
        let node = &function[value];
        let (op, whole_source) = (node.op, function[*node.args.first()?].ty);
        let (ty, source) = (node.ty.lane(), whole_source.lane());
        let is_lanewise = match op {
            Op::Bitcast => whole_source.lanes == node.ty.lanes,
            Op::Intrinsic(_) => true,
            _ => eval(op, ty, source, &[0; 3]).is_some(),
        };
        let computes = rounding(op) != Rounding::Exact
            || matches!(op, Op::FEq | Op::FLt | Op::FLe | Op::FConvert)
            || matches!(op, Op::Math(Math::Floor | Math::Ceil | Math::Ldexp | Math::Ilogb));
        is_lanewise.then(|| Arithmetic {
            op,
            ty,
            source,
            fast: fast_loop(op, ty, source),
            rounding: rounding(op),
            flushes: function.signature.flushes_denormals && computes && [ty, source].contains(&Type::F32),
        })
    }

    /// The same for one number, where no noise or flushing applies and the operation has a loop of its own.
    #[inline]
    pub fn compute_plainly(&self, [x, y, z]: [u64; 3]) -> Option<u64> {
        if self.flushes || self.rounding != Rounding::Exact {
            return None;
        }
        let (mut out, fast) = ([0], self.fast?);
        fast(&mut out, [&[x], &[y], &[z]]);
        Some(out[0])
    }

    pub fn compute(&self, out: &mut [u64], args: &[&[u64]], noise: Option<Noise>) {
        if self.flushes && self.source == Type::F32 {
            let floats = if self.op == Op::Math(Math::Ldexp) { 1 } else { args.len() };
            let mut copies = [[0; MOST_LANES]; 3];
            let mut flushed: SmallVec<[&[u64]; 3]> = args.into();
            for (copy, arg) in copies.iter_mut().zip(&mut flushed).take(floats) {
                copy.iter_mut().zip(*arg).for_each(|(own, &bits)| *own = flush(bits));
                *arg = &copy[..out.len()];
            }
            self.evaluate(out, &flushed);
        } else {
            self.evaluate(out, args);
        }
        if self.flushes && self.ty == Type::F32 {
            out.iter_mut().for_each(|bits| *bits = flush(*bits));
        }
        match (noise, self.rounding) {
            (None, _) | (_, Rounding::Exact) => {}
            (Some(noise), Rounding::Quotient) => {
                let by_zero = out.iter_mut().zip(args[1]).filter(|(_, divisor)| **divisor == 0);
                by_zero.for_each(|(bits, _)| *bits = mix(noise.seed) & self.ty.mask());
            }
            (Some(noise), rounding) => {
                let last_digits = low_bits(self.ty.bits() / 4);
                for (lane, bits) in out.iter_mut().enumerate() {
                    let digits = args.iter().fold(*bits, |digits, row| digits | row[lane]);
                    if rounding == Rounding::Approximate || digits & last_digits != 0 {
                        *bits = noise.add_to(*bits, self.ty);
                    }
                }
            }
        }
    }

    fn evaluate(&self, out: &mut [u64], args: &[&[u64]]) {
        if let Some(fast) = self.fast {
            return fast(out, [args[0], args[args.len() / 2], args[args.len() - 1]]);
        }
        if self.op == Op::Pick {
            let choice = |lane: usize| args[1..].get(args[0][lane] as usize).map_or(0, |row| row[lane]);
            return out.iter_mut().enumerate().for_each(|(lane, bits)| *bits = choice(lane));
        }
        if let (Some(stride), &[base, index]) = (self.op.stride(), args) {
            let offset = eval(self.op, self.ty, self.source, &[0, 0]).unwrap_or(0);
            let moved =
                |base: u64, index: u64| base.wrapping_add(index.wrapping_mul(stride.into())).wrapping_add(offset);
            let mask = self.ty.mask();
            return out
                .iter_mut()
                .zip(base)
                .zip(index)
                .for_each(|((bits, &base), &index)| *bits = moved(base, index) & mask);
        }
        let mut operands: SmallVec<[u64; 4]> = smallvec::smallvec![0; args.len()];
        for (lane, bits) in out.iter_mut().enumerate() {
            operands.iter_mut().zip(args).for_each(|(operand, row)| *operand = row[lane]);
            *bits = eval(self.op, self.ty, self.source, &operands).unwrap_or(0);
        }
    }
}

fn flush(bits: u64) -> u64 {
    if bits & 0x7f80_0000 == 0 { bits & 0x8000_0000 } else { bits }
}

impl Noise {
    /// Equal numbers move alike, so they stay equal. Zeros, infinities and NaN stay.
    pub(super) fn add_to(self, bits: u64, ty: Type) -> u64 {
        let amplitude = u64::from(if ty == Type::F16 { self.amplitude.min(2) } else { self.amplitude });
        let magnitude = bits & !ty.sign_bit();
        if !(amplitude + 1..float_bits(ty, f64::INFINITY) - amplitude).contains(&magnitude) {
            return bits;
        }
        bits + mix(magnitude ^ self.seed) % (2 * amplitude + 1) - amplitude
    }
}

/// Each line has the result's type, the first argument's, and the operations.
macro_rules! loops {
    ($wanted:expr; $($ty:ident $source:ident: $($op:expr),+;)+) => {
        $($(if $wanted == ($op, Type::$ty, Type::$source) {
            return Some(|out, [x, y, z]| {
                for (((bits, &x), &y), &z) in out.iter_mut().zip(x).zip(y).zip(z) {
                    *bits = eval_inline($op, Type::$ty, Type::$source, &[x, y, z]).unwrap_or(0);
                }
            });
        })+)+
    };
}

fn fast_loop(op: Op, ty: Type, source: Type) -> Option<RowLoop> {
    use crate::Math::{CopySign, Exp2, Fabs, Floor, Fma, Fmax, Fmin, Ldexp, Log2, Rint, Rsqrt, Sqrt};
    use Op::*;
    // These only move bits, so one width serves for all.
    let wanted = match op {
        Copy | ZExt | Bitcast | PtrToInt | IntToPtr | Stale if ty.bits() >= source.bits() => {
            (Copy, Type::I64, Type::I64)
        }
        And | Or | Xor | Select => (op, Type::I64, Type::I64),
        _ => (op, ty, source),
    };
    loops! { wanted;
        I64 I64: Copy, And, Or, Xor, Select, Not, Add, Sub, Mul, Shl, LShr, AShr, UMin, UDiv, URem;
        I32 I32: Not, Add, Sub, Mul, UMulHi, SMulHi, UMin, UMax, SMin, SMax, Shl, LShr, AShr, RotateLeft, AddCarry, SubBorrow,
            BitSelect, Clz, Ctz, PopCount, UDiv, URem;
        I16 I16: Add, Sub, Mul, Shl, LShr, AShr;
        I32 I64: Trunc, High;
        I16 I32: Trunc;
        I8 I32: Trunc;
        I64 I32: Pack, SExt;
        I32 I16: SExt;
        I32 I8: SExt;
        BOOL BOOL: Not;
        BOOL I16: Eq, ULt, SLt;
        BOOL I32: Eq, ULt, SLt, Carry, Borrow;
        BOOL I64: Eq, ULt, SLt;
        BOOL F32: FEq, FLt, FLe, FUnordered;
        BOOL F64: FEq, FLt, FLe;
        F32 I32: UToF, SToF;
        I32 F32: FToU, FToS;
        F32 F32: FAdd, FSub, FMul, FDiv, FNeg, Math(Fma), Math(Fabs), Math(Fmin), Math(Fmax), Math(Sqrt), Math(Rsqrt),
            Math(Rint), Math(Floor), Math(crate::Math::Trunc), Math(Ldexp), Math(Exp2), Math(Log2), Math(CopySign);
        F32 F64: FConvert;
        F64 F32: FConvert;
        F64 F64: FAdd, FMul, FDiv, FNeg, Math(Fma), Math(Fabs), Math(Ldexp);
    }
    None
}
