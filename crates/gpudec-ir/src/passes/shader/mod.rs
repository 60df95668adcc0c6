//! The way from a lifted shader to one that has members and vectors.
//!
//! No pass here copies code or threads a jump: which lanes reach a derivative or a wave operation together is part of
//! what a shader means.

mod appends;
mod flags;
mod infer;
mod members;
mod offsets;
mod vectors;

use super::{Remark, Run, floats, pairs, reducible};
use crate::rules::{self, Rule, RuleSet, Stage};
use crate::shader::Shader;
use crate::{Builder, Function, Type};

/// The rules in force at each stage.
pub struct ShaderRules {
    pub scalar: RuleSet,
    late: RuleSet,
    vector: RuleSet,
}

impl ShaderRules {
    /// The rules for shaders and a vendor's, less those that `is_enabled` refuses.
    pub fn new(vendor: &'static [Rule], is_enabled: impl Fn(&Rule) -> bool) -> ShaderRules {
        let common =
            |names: &'static str| rules::common().filter(move |rule| names.split(' ').any(|name| name == rule.name));
        let all = vendor.iter().chain(common(rules::shader::COMMON)).chain(rules::shader::SCALAR);
        let up_to = |stage: Stage| all.clone().filter(|rule| rule.stage <= stage && is_enabled(rule)).collect();
        ShaderRules {
            scalar: up_to(Stage::Idiom),
            late: up_to(Stage::Late),
            vector: rules::shader::VECTOR.iter().chain(common(rules::shader::COMMON_AFTER_VECTORS)).collect(),
        }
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
        let mut run = Run { function, rules: &rules.scalar, observe };
        run.pass("simplify", |_| true);
        run.pass("reducible", reducible::give_loops_one_entry);
        run.repeat(&[("flags", flags::to_booleans), ("pairs", pairs::join_phis), ("floats", retype_floats)]);
    }
    infer::shapes(interface, functions);
    let mut remarks = Vec::new();
    appends::drop_irregular(interface, functions, &mut remarks);
    for function in functions {
        let mut run = Run { function, rules: &rules.scalar, observe };
        run.pass("appends", |b| appends::restore(b, interface));
        run.pass("members", |b| members::resolve(b, interface));
        run.repeat(&[("pairs", pairs::join_phis), ("floats", retype_floats)]);
        if interface.model < 6 {
            run.pass("doubles", retype_doubles);
        }
        run.rules = &rules.late;
        run.pass("lower", |_| true);
        let none = RuleSet::default();
        run.rules = &rules.vector;
        run.pass("vectors", |b| {
            vectors::pack(&mut Builder::new(b, &none));
            true
        });
    }
    remarks
}
