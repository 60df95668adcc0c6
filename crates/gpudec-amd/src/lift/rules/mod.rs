//! The sequences that compilers for AMD GPUs emit for one operation of the source.

mod classes;
mod float_division;
mod images;
mod integer_division;
mod routines;

pub(super) use classes::{CLASS, FINITE_AND_NOT_ZERO};
use gpudec_ir::rules::{Phase, Rule, rule};
use gpudec_ir::{Math, Op};
pub(super) use images::COORDINATE;
pub(super) use routines::ROUTINES;

pub(super) const RULES: &[Rule] = &[
    rule("amd-class-of-constant", Phase::Item, &[Op::Intrinsic(&CLASS)], |b, site| {
        if site.op != Op::Intrinsic(&CLASS) {
            return None;
        }
        let [x, mask] = site.args()?;
        let is_member = (CLASS.eval)(b[x].ty, &[b.as_constant(x)?, b.as_constant(mask)?]);
        Some(b.boolean(is_member == 1))
    }),
    rule("amd-exact-float-division", Phase::Item, &[Op::Intrinsic(&CLASS)], float_division::exact),
    rule("amd-scaled-float-division", Phase::Idiom, &[Op::FMul], float_division::scaled),
    rule("amd-mantissa-division", Phase::Idiom, &[Op::Math(Math::Ldexp)], float_division::of_mantissas),
    rule("amd-half-turns", Phase::Polish, &[Op::Math(Math::SinPi)], routines::in_half_turns),
    rule("amd-unfolded-guard", Phase::Idiom, &[Op::Select], routines::unfolded_guard),
    rule("amd-integer-division", Phase::Idiom, &[Op::Select, Op::UMin], integer_division::by_refined_reciprocal),
    rule("amd-short-division", Phase::Idiom, &[Op::Add], integer_division::by_float_quotient),
    rule("amd-image-coordinate", Phase::Late, &[Op::Intrinsic(&CLASS)], images::plain_coordinate),
    rule("amd-image-size", Phase::Late, &[Op::And], images::size_field),
    rule("amd-image-format", Phase::Late, &[Op::Member { param: 0, offset: 0 }], images::extra_word),
    rule("amd-half-quotient", Phase::Lower, &[Op::Intrinsic(&CLASS)], float_division::fix_half_quotient),
    rule("amd-float-class", Phase::Lower, &[Op::Intrinsic(&CLASS)], classes::lower),
];
