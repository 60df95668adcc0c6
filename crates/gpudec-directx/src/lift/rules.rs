//! Rules that undo what Microsoft's compilers do for want of an instruction.

use gpudec_ir::rules::{Phase, Rule, Site, rule};
use gpudec_ir::{Builder, Function, Math, Op, Type, Value};

pub const TRUNCATED_TWICE: Rule = rule("truncated-twice", Phase::Item, &[Op::FToS], truncated_twice);

/// For shader model 4 and later.
pub const RULES: &[Rule] = &[TRUNCATED_TWICE, rule("signed-division", Phase::Item, &[Op::Select], signed_division)];

fn truncated_twice(b: &mut Builder, site: &Site) -> Option<Value> {
    let x = b.as_unary(Op::Math(Math::Trunc), site.args[0])?;
    Some(b.build(site.op, site.ty, &[x]))
}

/// The integer whose magnitude a value is.
fn as_magnitude(f: &Function, value: Value) -> Option<Value> {
    let by_maximum = || f.either_order(Op::SMax, value).find(|&[x, negated]| f.as_negation(negated) == Some(x));
    f.as_unary(Op::Abs, value).or_else(|| Some(by_maximum()?[0]))
}

/// DXBC divides only unsigned numbers, so FXC divides the magnitudes and then sets the sign.
fn signed_division(b: &mut Builder, site: &Site) -> Option<Value> {
    let [is_positive, unsigned, negated] = site.args()?;
    if site.ty != Type::I32 || b.as_negation(negated) != Some(unsigned) {
        return None;
    }
    let sign = b.with_exactly(Op::And, b.with_exactly(Op::Eq, is_positive, 0)?, site.ty.sign_bit())?;
    let &[dividend, operand] = b[unsigned].args.as_slice() else { return None };
    let (op, divisor) = match (b[unsigned].op, b.as_constant(operand)) {
        (Op::UDiv, _) => (Op::SDiv, operand),
        (Op::URem, _) => (Op::SRem, operand),
        (Op::LShr, Some(count @ ..31)) => (Op::SDiv, b.constant(site.ty, 1 << count)),
        (Op::And, Some(mask)) if (mask + 1).is_power_of_two() => (Op::SRem, b.constant(site.ty, mask + 1)),
        _ => return None,
    };
    let x = as_magnitude(b, dividend)?;
    let other_sign = b.partner(Op::Xor, sign, x);
    let y = match b.as_constant(divisor) {
        Some(0 | 0x8000_0000..) => return None,
        Some(_) if other_sign == Some(b.negate(divisor)) => b.negate(divisor),
        Some(_) => divisor,
        None => as_magnitude(b, divisor)?,
    };
    let fits = if op == Op::SRem { sign == x } else { other_sign == Some(y) };
    fits.then(|| b.apply(op, &[x, y]))
}
