//! The way from a lifted shader to one that has members and vectors.
//!
//! No pass here copies code or threads a jump: which lanes reach a derivative or a wave operation together is part of
//! what a shader means.

mod appends;
mod flags;
mod infer;
mod matrices;
mod members;
mod offsets;

use super::vectors::products;
use super::{Remark, Run, floats, joins, loops, pairs, reducible, vectors};
use crate::rules::{self, Rule, RuleSet, Selection, Stage};
use crate::shader::{Shader, ShaderOp};
use crate::{Builder, Function, Type};

/// The rules in force at each stage.
pub struct ShaderRules {
    pub scalar: RuleSet,
    late: RuleSet,
    polish: RuleSet,
    vector: RuleSet,
    selection: Selection,
}

impl ShaderRules {
    /// The rules for shaders and a vendor's.
    pub fn new(vendor: &'static [Rule], selection: Selection) -> ShaderRules {
        let common = rules::common().filter(|rule| rules::shader::COMMON.split(' ').any(|name| name == rule.name));
        let all = vendor.iter().chain(common).chain(rules::shader::SCALAR.into_iter().flatten());
        let [scalar, late, polish] =
            [Stage::Idiom, Stage::Late, Stage::Polish].map(|stage| selection.up_to(stage, all.clone()));
        ShaderRules { scalar, late, polish, vector: rules::swizzles::RULES.iter().collect(), selection }
    }
}

/// Whether a compiler may change these bits if it takes them for a float: those of a denormal or a NaN.
pub fn is_fragile(ty: Type, bits: u64) -> bool {
    let number = f32::from_bits(bits as u32);
    ty.bits() == 32 && (number.is_subnormal() || number.is_nan())
}

fn retype_floats(b: &mut Builder) -> bool {
    floats::retype_where(b, |_, votes| votes > 0, is_fragile)
}

/// Before model 6 there are no 64-bit integers.
fn retype_doubles(b: &mut Builder) -> bool {
    floats::retype_where(b, |ty, _| ty == Type::I64, |_, _| false)
}

/// `observe` sees a function after each pass that changed it.
pub fn raise_shader(
    Shader { interface, functions }: &mut Shader,
    rules: &ShaderRules,
    observe: &mut dyn FnMut(&'static str, &Function),
) -> Vec<Remark> {
    for function in functions.iter_mut() {
        let mut run = Run { function, rules: &rules.scalar, selection: &rules.selection, observe };
        run.pass("simplify", |_| true);
        run.pass("reducible", reducible::give_loops_one_entry);
        run.repeat(&[("flags", flags::to_booleans), ("pairs", pairs::join_phis), ("floats", retype_floats)]);
    }
    infer::shapes(interface, functions);
    let mut remarks = Vec::new();
    appends::drop_irregular(interface, functions, &mut remarks);
    for function in functions {
        let mut run = Run { function, rules: &rules.scalar, selection: &rules.selection, observe };
        run.pass("appends", |b| appends::restore(b, interface));
        run.pass("members", |b| members::resolve(b, interface));
        run.repeat(&[("pairs", pairs::join_phis), ("floats", retype_floats)]);
        if interface.model < 6 {
            run.pass("doubles", retype_doubles);
        }
        run.repeat_idioms(&[("joins", joins::merge), ("rotation", loops::test_first)]);
        run.rules = &rules.late;
        run.pass("lower", |_| true);
        // These may round otherwise, which what is `precise` must not.
        if run.function.live_with(|op| op == ShaderOp::Precise.into()).is_empty() {
            run.idiom("matrices", |b| matrices::find_products(b, interface));

            run.idiom("dots", |b| products::find_dots(b, vectors::in_hlsl, products::HLSL_TYPES));
            run.rules = &rules.polish;
            run.idiom("polish", |_| true);
            run.idiom("crosses", |b| products::find_crosses(b, products::HLSL_TYPES));
            run.idiom("dots", |b| products::find_dots(b, vectors::in_hlsl, products::HLSL_TYPES));
        }
        run.rules = &rules.vector;
        run.pass("vectors", |b| vectors::pack(b, vectors::in_hlsl));
    }
    remarks
}
