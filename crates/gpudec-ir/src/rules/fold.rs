//! Operations whose result is already known.

use smallvec::SmallVec;

use crate::Phase;
use crate::eval::eval;
use crate::floats::float_value;
use crate::rewriting::{Rule, Site, rule};
use crate::{Builder, Math, Op, Value};

pub(super) const CONSTANT_OPERANDS: Rule = rule("constant-operands", Phase::Wave, &[], constant_operands);

pub(super) const RULES: &[Rule] = &[
    rule("undefined-operand", Phase::Wave, &[], undefined_operand),
    CONSTANT_OPERANDS,
    rule("known-result", Phase::Wave, &[], known_result),
];

/// Junk may be anything: the other choice in a selection, and zero elsewhere.
fn undefined_operand(b: &mut Builder, site: &Site) -> Option<Value> {
    let position = site.args.iter().position(|&arg| matches!(b[arg].op, Op::Undef))?;
    match (site.op, position) {
        (Op::Select, 1 | 2) => Some(site.args[3 - position]),
        (Op::Stale | Op::Bitcast | Op::Trunc | Op::High | Op::Extract(_), _) => Some(b.undef(site.ty)),
        _ => {
            let ty = b[site.args[position]].ty;
            let mut args = site.args.to_vec();
            let zero = (!ty.is_vector()).then(|| b.constant(ty, 0))?;
            let undefined = args[position];
            args.iter_mut().filter(|arg| **arg == undefined).for_each(|arg| *arg = zero);
            Some(b.build(site.op, site.ty, &args))
        }
    }
}

fn constant_operands(b: &mut Builder, site: &Site) -> Option<Value> {
    let source = b[*site.args.first().filter(|&&first| b.as_constant(first).is_some())?].ty;
    let args: SmallVec<[u64; 3]> = site.args.iter().map(|&arg| b.as_constant(arg)).collect::<Option<_>>()?;
    // Float arithmetic stays, since its rounding, NaNs and denormals are the GPU's to decide.
    let is_tiny = || (f64::MIN_POSITIVE..f32::MIN_POSITIVE.into()).contains(&float_value(source, args[0]).abs());
    let moves_bits = matches!(site.op, Op::Bitcast | Op::FNeg | Op::Math(Math::Fabs))
        || site.op == Op::FConvert && !(b.signature.flushes_denormals && is_tiny());
    if source.is_float() && !moves_bits
        || site.ty.space().is_some()
        || site.ty.is_vector()
        || matches!(site.op, Op::Stale)
    {
        return None;
    }
    Some(b.constant(site.ty, eval(site.op, site.ty, source, &args)?))
}

fn known_result(b: &mut Builder, site: &Site) -> Option<Value> {
    if !site.ty.is_int() || matches!(site.op, Op::Stale) {
        return None;
    }
    // Nothing is known of the result of an operation on values of which nothing is known.
    if !site.args.is_empty()
        && site.args.iter().all(|&arg| b.known(arg).ones == 0 && b.known(arg).possible() == b[arg].ty.mask())
    {
        return None;
    }
    let bits = b.known_of(site.op, site.ty, site.args).constant()?;
    Some(b.constant(site.ty, bits))
}
