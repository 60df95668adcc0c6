//! The functions of AMD's device library that are found again in their callers.

mod endings;
mod parts;

use gpudec_ir::Math::*;
use gpudec_ir::passes::Anchor::{self, Call, Number, Word};
use gpudec_ir::passes::Callable::{Division, Geometry as Of, Math as Is};
use gpudec_ir::passes::{Arguments, Callable, Routine};

use gpudec_ir::{Geometry, Op, Type};

pub(super) use self::endings::{in_half_turns, unfolded_guard};
use self::parts::{double as d, single as s, *};
use super::CLASS;

/// The classes of a float that is its own square root.
const ZERO_OR_INFINITY: u64 = 0x260;
/// The float that scales the reciprocal of a 64-bit divisor.
const BELOW_2_TO_64: u64 = 0x5f7f_fffc;

type Parts = &'static [&'static str];

const fn single(meanings: &'static [Callable], ulps: u64, anchor: Anchor, parts: Parts) -> Routine {
    let most_operations = if matches!(anchor, Number(_)) { 500 } else { 80 };
    Routine {
        meanings,
        ty: Type::F32,
        anchor,
        arguments: Arguments::Cut(1),
        parts,
        class: Op::Intrinsic(&CLASS),
        most_operations,
        ulps,
    }
}

const fn double(meanings: &'static [Callable], ulps: u64, anchor: Anchor, parts: Parts) -> Routine {
    Routine { ty: Type::F64, ..single(meanings, ulps, anchor, parts) }
}

const fn taking(arguments: Arguments, routine: Routine) -> Routine {
    Routine { arguments, ..routine }
}

const CIRCULAR: &[Callable] = &[Is(Sin), Is(Cos), Is(Tan)];
const DIVISIONS: &[Callable] = &[Division(Op::UDiv), Division(Op::URem), Division(Op::SDiv), Division(Op::SRem)];
const LENGTHS: &[Callable] = &[Of(Geometry::Length), Of(Geometry::Normalize)];

/// Where the code for GPUs with a slow `fma` has other constants, it has a row of its own.
#[rustfmt::skip]
#[expect(clippy::approx_constant, reason = "they are the library's roundings, to the bit")]
pub const ROUTINES: &[Routine] = &[
    single(CIRCULAR, 5, Number(0.63661975), &[s::REDUCTION, QUADRANT, s::LONG_REDUCTION, s::SINE, s::TANGENT, s::SPLIT]),
    single(&[Is(SinPi), Is(CosPi)], 4, Number(0.04977919), &[s::HALF_TURNS, QUADRANT, s::ANGLES]),
    single(&[Is(Asin), Is(Acos)], 4, Number(0.03811803), &[s::ARCSINE, s::ANGLES]),
    single(&[Is(Atan)], 5, Number(0.0026422944), &[s::ARCTANGENT, s::ANGLES, ARCTANGENT_OF_ONE]),
    taking(Arguments::Cut(2), single(&[Is(Atan2)], 6, Number(0.0026422944), &[s::ARCTANGENT, s::ANGLES, ARCTANGENT_OF_TWO])),
    single(&[Is(Sinh), Is(Cosh)], 4, Number(0.0013744964), &[s::SINH, s::LN2, s::SPLIT]),
    single(&[Is(Tanh)], 5, Number(0.0057000206), &[s::TANH, s::EXP, s::EXP2, s::EXP_OF_PRODUCT, s::SPLIT]),
    single(&[Is(Asinh), Is(Acosh), Is(Atanh), Is(Log1p)], 5, Number(0.3035711), &[s::INVERSE_HYPERBOLIC, MANTISSA_LOG, s::LONG_LOG, s::LN2, s::SPLIT]),
    single(&[Is(Exp)], 3, Number(1.9259629e-8), &[s::EXP, s::EXP2, s::EXP_LIMITS]),
    single(&[Is(Exp)], 3, Number(0.00031222837), &[s::EXP, s::EXP2, s::EXP_LIMITS, s::SPLIT]),
    single(&[Is(Exp10)], 3, Number(7.059537e-8), &[s::EXP10, s::EXP2]),
    single(&[Is(Exp10)], 3, Number(0.00063903234), &[s::EXP10, s::EXP2, s::SPLIT]),
    single(&[Is(Exp2)], 3, Call(Exp2), &[s::SCALED_EXP2]),
    single(&[Is(Expm1)], 3, Number(0.0001995105), &[s::EXPM1, s::LN2]),
    single(&[Is(Log)], 3, Number(5.769999e-8), &[s::LOG, s::LOG2]),
    single(&[Is(Log)], 3, Number(3.1946183e-5), &[s::LOG, s::LOG2, s::SPLIT]),
    single(&[Is(Log10)], 3, Number(1.5481332e-8), &[s::LOG10, s::LOG2]),
    single(&[Is(Log10)], 3, Number(4.6050386e-6), &[s::LOG10, s::LOG2, s::SPLIT]),
    single(&[Is(Log2)], 3, Call(Log2), &[s::LOG2]),
    taking(Arguments::Power, single(&[Is(Pow), Is(Powr)], 16, Number(88.72284), &[s::POW, POWER, ODD, MANTISSA_LOG, s::LONG_LOG, s::LN2, s::EXP, s::EXP2, s::EXP_OF_SUM, s::SPLIT])),
    single(&[Is(Sqrt)], 3, Call(Sqrt), &[s::SQRT]),
    single(&[Is(Sqrt)], 3, Word(ZERO_OR_INFINITY), &[s::SQRT, s::EXACT_SQRT]),
    single(&[Is(Rsqrt)], 2, Call(Rsqrt), &[s::RSQRT]),
    single(&[Is(Cbrt)], 2, Call(Exp2), &[s::CBRT]),
    taking(Arguments::Cut(2), single(&[Is(Hypot)], 4, Call(Sqrt), &[s::HYPOT, FREXP])),
    single(&[Is(Erf)], 16, Number(0.0005618018), &[s::ERF, s::EXP, s::EXP2, s::EXP_OF_SUM, s::SPLIT]),
    single(&[Is(Erfc)], 16, Number(0.00041002606), &[s::ERFC, s::EXP, s::EXP2, s::EXP_OF_PRODUCT, s::SPLIT]),
    single(&[Is(Round)], 0, Call(Trunc), &[ROUND]),
    taking(Arguments::Squared, single(LENGTHS, 6, Number(1.1754944e-38), &[s::SQUARES, LENGTH, NORMALIZE, s::SQRT, s::RSQRT, s::EXACT_LENGTH])),

    Routine { ty: Type::I64, arguments: Arguments::Division, most_operations: 300, ..single(DIVISIONS, 0, Word(BELOW_2_TO_64), &[DIVISION]) },

    double(CIRCULAR, 5, Number(0.6366197723675814), &[d::REDUCTION, QUADRANT, d::LONG_REDUCTION, d::RINT, d::SINE, d::TANGENT]),
    double(&[Is(Asin), Is(Acos)], 4, Number(0.031932998438794935), &[d::ARCSINE, d::ANGLES]),
    double(&[Is(Atan)], 5, Number(1.3180111349713125e-5), &[d::ARCTANGENT, d::ANGLES, ARCTANGENT_OF_ONE]),
    taking(Arguments::Cut(2), double(&[Is(Atan2)], 6, Number(1.3180111349713125e-5), &[d::ARCTANGENT, d::ANGLES, ARCTANGENT_OF_TWO])),
    double(&[Is(Sinh), Is(Cosh), Is(Tanh)], 5, Number(0.693147180559663), &[d::HYPERBOLIC, d::EXP, d::RINT]),
    double(&[Is(Exp), Is(Exp2), Is(Exp10)], 3, Number(2.502232256764614e-8), &[d::EXP, d::EXP_LIMITS, d::BASES, d::RINT]),
    double(&[Is(Expm1)], 3, Number(2.0896469682249346e-9), &[d::EXPM1, d::EXP, d::RINT]),
    double(&[Is(Log), Is(Log2), Is(Log10), Is(Log1p)], 3, Number(0.15367016165258582), &[d::LOG, MANTISSA_LOG, d::LONG_LOG, d::BASES]),
    taking(Arguments::Power, double(&[Is(Pow), Is(Powr)], 16, Number(1.4426950408889634), &[d::POW, POWER, ODD, MANTISSA_LOG, d::LONG_LOG, d::EXP, d::RINT, d::TRUNC])),
    double(&[Is(Sqrt), Is(Rsqrt)], 1, Call(Rsqrt), &[d::SQRT, d::RSQRT]),
    taking(Arguments::Cut(2), double(&[Is(Hypot)], 4, Call(Rsqrt), &[d::HYPOT, FREXP])),
    double(&[Is(Round)], 0, Call(Trunc), &[ROUND]),
    taking(Arguments::Squared, double(LENGTHS, 6, Number(f64::MIN_POSITIVE), &[d::SQUARES, LENGTH, NORMALIZE, d::SQRT, d::SQRT, d::SQRT, d::RSQRT])),
];
