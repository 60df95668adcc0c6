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

use cranelift_entity::EntitySet;

use super::vectors::products;
use super::{Remark, Run, floats, joins, loops, pairs, reducible, vectors};
use crate::rules::{self, Rule, RuleSet, Selection, Stage};
use crate::shader::{Shader, ShaderOp};
use crate::{Builder, Function, Geometry, Op, Type};

/// The rules in force at each stage.
pub struct ShaderRules {
    pub scalar: RuleSet,
    late: RuleSet,
    polish: RuleSet,
    strict_polish: RuleSet,
    level_9: RuleSet,
    vector: RuleSet,
    selection: Selection,
}

impl ShaderRules {
    /// The rules for shaders and a vendor's.
    pub fn new(vendor: &'static [Rule], selection: Selection) -> ShaderRules {
        let common = rules::common().filter(|rule| rules::shader::COMMON.split(' ').any(|name| name == rule.name));
        let all = vendor.iter().chain(common).chain(rules::shader::RULES);
        let [scalar, late] = [Stage::Idiom, Stage::Late].map(|stage| selection.up_to(stage, all.clone()));
        let [polish, strict_polish] = [rules::shader::LOOSE, rules::shader::STRICT]
            .map(|own| selection.up_to(Stage::Polish, all.clone().chain(own).chain(rules::shader::SAME)));
        let (level_9, vector) = (rules::shader::LEVEL_9.iter().collect(), rules::swizzles::RULES.iter().collect());
        ShaderRules { scalar, late, polish, strict_polish, level_9, vector, selection }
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

/// Whether anything `precise` is computed by sums or products, which one of HLSL's functions might round otherwise.
fn has_precise_arithmetic(f: &Function) -> bool {
    if !f.mentions(|op| op == ShaderOp::Precise.into()) {
        return false;
    }
    let (mut work, mut seen) = (f.live_with(|op| op == ShaderOp::Precise.into()), EntitySet::new());
    while let Some(value) = work.pop() {
        if matches!(f[value].op, Op::FAdd | Op::FSub | Op::FMul | Op::Geometry(Geometry::Dot)) {
            return true;
        }
        work.extend(f[value].args.iter().filter(|&&arg| seen.insert(arg)));
    }
    false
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
        if interface.is_strict {
            run.idiom("matrices", |b| matrices::find_products(b, interface));
            run.rules = &rules.strict_polish;
            run.idiom("polish", |_| true);
        } else if !has_precise_arithmetic(run.function) {
            run.idiom("matrices", |b| matrices::find_products(b, interface));
            run.idiom("dots", |b| products::find_dots(b, vectors::in_hlsl, products::HLSL_TYPES));
            run.rules = &rules.polish;
            run.idiom("polish", |_| true);
            run.idiom("crosses", |b| products::find_crosses(b, products::HLSL_TYPES));
            run.idiom("dots", |b| products::find_dots(b, vectors::in_hlsl, products::HLSL_TYPES));
        }
        if interface.is_level_9() {
            run.rules = &rules.level_9;
            run.pass("level-9", |_| true);
        }
        run.rules = &rules.vector;
        run.pass("vectors", |b| vectors::pack(b, vectors::in_hlsl));
    }
    remarks
}
