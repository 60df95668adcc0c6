//! The sequences that compilers for AMD GPUs emit for one operation of the source.

mod classes;
mod float_division;
mod integer_division;

pub(super) use classes::CLASS;
use gpudec_ir::Op;
use gpudec_ir::rules::{Rule, Stage, rule};

pub const RULES: &[Rule] = &[
    rule("amd-exact-float-division", Stage::Item, &[Op::Intrinsic(&CLASS)], float_division::exact),
    rule("amd-scaled-float-division", Stage::Idiom, &[Op::FMul], float_division::scaled),
    rule("amd-integer-division", Stage::Idiom, &[Op::Select, Op::UMin], integer_division::by_refined_reciprocal),
    rule("amd-short-division", Stage::Idiom, &[Op::Add], integer_division::by_float_quotient),
    rule("amd-float-class", Stage::Lower, &[Op::Intrinsic(&CLASS)], classes::lower),
];
