//! The functions of AMD's device library that are found again in their callers.

mod endings;
mod numbers;

use gpudec_ir::Math::*;
use gpudec_ir::passes::Anchor::{self, Call, Number, Word};
use gpudec_ir::passes::Meaning::{Division, Geometry as Of, Math as Is};
use gpudec_ir::passes::{Arguments, Meaning, Routine};

use gpudec_ir::{Geometry, Op, Type};

pub(super) use self::endings::{in_radians, unfolded_guard};
use self::numbers::{double as d, single as s};
use crate::lift::floats::TWO_OVER_PI;

/// The classes of a float that is its own square root.
const ZERO_OR_INFINITY: u64 = 0x260;
/// The float that scales the reciprocal of a 64-bit divisor.
const BELOW_2_TO_64: u64 = 0x5f7f_fffc;
/// The bits of this one are a mask that splits a positive float.
const SPLITTER: &[f64] = &[1.99951171875];
const THIRD: &[f64] = &[1.0 / 3.0];

type Numbers = &'static [&'static [f64]];

const fn single(meanings: &'static [Meaning], ulps: u64, anchor: Anchor, numbers: Numbers) -> Routine {
    let most_operations = if matches!(anchor, Number(_)) { 500 } else { 80 };
    Routine {
        meanings,
        ty: Type::F32,
        anchor,
        arguments: Arguments::Cut(1),
        numbers,
        words: &[],
        most_operations,
        ulps,
    }
}

const fn double(meanings: &'static [Meaning], ulps: u64, anchor: Anchor, numbers: Numbers) -> Routine {
    Routine { ty: Type::F64, ..single(meanings, ulps, anchor, numbers) }
}

const fn taking(arguments: Arguments, routine: Routine) -> Routine {
    Routine { arguments, ..routine }
}

const fn reducing(routine: Routine) -> Routine {
    Routine { words: &TWO_OVER_PI, ..routine }
}

const CIRCULAR: &[Meaning] = &[Is(Sin), Is(Cos), Is(Tan)];
const DIVISIONS: &[Meaning] = &[Division(Op::UDiv), Division(Op::URem), Division(Op::SDiv), Division(Op::SRem)];
const LENGTHS: &[Meaning] = &[Of(Geometry::Length), Of(Geometry::Normalize)];

/// Where the code for GPUs with a slow `fma` has other constants, it has a row of its own.
#[rustfmt::skip]
pub(super) const ROUTINES: &[Routine] = &[
    reducing(single(CIRCULAR, 5, Number(s::REDUCTION[0]), &[s::REDUCTION, s::SINE, s::TANGENT, SPLITTER])),
    single(&[Is(SinPi), Is(CosPi)], 4, Number(s::HALF_TURNS[1]), &[s::HALF_TURNS, s::ANGLES]),
    single(&[Is(Asin), Is(Acos)], 4, Number(s::ARCSINE[0]), &[s::ARCSINE, s::ANGLES]),
    single(&[Is(Atan)], 5, Number(s::ARCTANGENT[0]), &[s::ARCTANGENT, s::ANGLES]),
    taking(Arguments::Cut(2), single(&[Is(Atan2)], 6, Number(s::ARCTANGENT[0]), &[s::ARCTANGENT, s::ANGLES])),
    single(&[Is(Sinh), Is(Cosh)], 4, Number(s::SINH[4]), &[s::SINH, s::EXP, s::LONG_LOG]),
    single(&[Is(Tanh)], 5, Number(s::TANH[0]), &[s::TANH, s::EXP]),
    single(&[Is(Asinh), Is(Acosh), Is(Atanh), Is(Log1p)], 5, Number(s::LONG_LOG[4]), &[s::LONG_LOG, s::LOG, &[1.0 / 16777216.0]]),
    single(&[Is(Exp)], 3, Number(s::EXP[3]), &[s::EXP]),
    single(&[Is(Exp)], 3, Number(s::EXP[6]), &[s::EXP]),
    single(&[Is(Exp10)], 3, Number(s::EXP10[3]), &[s::EXP10]),
    single(&[Is(Exp10)], 3, Number(s::EXP10[6]), &[s::EXP10]),
    single(&[Is(Exp2)], 3, Call(Exp2), &[&[126.0]]),
    single(&[Is(Expm1)], 3, Number(s::EXPM1[2]), &[s::EXPM1, s::EXP, s::LONG_LOG]),
    single(&[Is(Log)], 3, Number(s::LOG[1]), &[s::LOG]),
    single(&[Is(Log)], 3, Number(s::LOG[4]), &[s::LOG]),
    single(&[Is(Log10)], 3, Number(s::LOG10[1]), &[s::LOG10]),
    single(&[Is(Log10)], 3, Number(s::LOG10[4]), &[s::LOG10]),
    single(&[Is(Log2)], 3, Call(Log2), &[]),
    taking(Arguments::Power, single(&[Is(Pow), Is(Powr)], 16, Number(s::EXP[0]), &[s::POW, s::LONG_LOG, s::LOG, s::EXP])),
    single(&[Is(Sqrt)], 3, Call(Sqrt), &[]),
    single(&[Is(Sqrt)], 3, Word(ZERO_OR_INFINITY), &[]),
    single(&[Is(Rsqrt)], 2, Call(Rsqrt), &[]),
    single(&[Is(Cbrt)], 2, Call(Exp2), &[THIRD]),
    taking(Arguments::Cut(2), single(&[Is(Hypot)], 4, Call(Sqrt), &[])),
    single(&[Is(Erf)], 16, Number(s::ERF[7]), &[s::ERF, s::EXP]),
    single(&[Is(Erfc)], 16, Number(s::ERFC[1]), &[s::ERFC, s::EXP]),
    single(&[Is(Round)], 0, Call(Trunc), &[]),
    taking(Arguments::Squared, single(LENGTHS, 6, Number(s::TINY[0]), &[s::TINY])),

    Routine { ty: Type::I64, arguments: Arguments::Division, words: &[BELOW_2_TO_64], most_operations: 300, ..single(DIVISIONS, 0, Word(BELOW_2_TO_64), &[]) },

    reducing(double(CIRCULAR, 5, Number(d::REDUCTION[0]), &[d::REDUCTION, d::SINE, d::TANGENT])),
    double(&[Is(Asin), Is(Acos)], 4, Number(d::ARCSINE[0]), &[d::ARCSINE, d::ANGLES]),
    double(&[Is(Atan)], 5, Number(d::ARCTANGENT[0]), &[d::ARCTANGENT, d::ANGLES]),
    taking(Arguments::Cut(2), double(&[Is(Atan2)], 6, Number(d::ARCTANGENT[0]), &[d::ARCTANGENT, d::ANGLES])),
    double(&[Is(Sinh), Is(Cosh), Is(Tanh)], 5, Number(d::HYPERBOLIC[2]), &[d::HYPERBOLIC, d::EXP]),
    double(&[Is(Exp), Is(Exp2), Is(Exp10)], 3, Number(d::EXP[4]), &[d::EXP, d::BASES]),
    double(&[Is(Expm1)], 3, Number(d::EXPM1[2]), &[d::EXPM1, d::EXP]),
    double(&[Is(Log), Is(Log2), Is(Log10), Is(Log1p)], 3, Number(d::LOG[1]), &[d::LOG, d::EXP, d::BASES]),
    taking(Arguments::Power, double(&[Is(Pow), Is(Powr)], 16, Number(d::EXP[1]), &[d::POW, d::LOG, d::EXP])),
    double(&[Is(Sqrt), Is(Rsqrt)], 1, Call(Rsqrt), &[]),
    taking(Arguments::Cut(2), double(&[Is(Hypot)], 4, Call(Rsqrt), &[])),
    double(&[Is(Round)], 0, Call(Trunc), &[]),
    taking(Arguments::Squared, double(LENGTHS, 6, Number(f64::MIN_POSITIVE), &[&[f64::MIN_POSITIVE]])),
];
