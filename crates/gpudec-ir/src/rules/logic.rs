//! Conditions, comparisons and selections.

use crate::Known;
use crate::Phase;
use crate::eval::eval;
use crate::rewriting::{Rule, Site, machine_rule, rule};
use crate::{Builder, Op, Space, Type, Value};

const COMPARISONS: &[Op] = &[Op::Eq, Op::ULt, Op::SLt];

pub(super) const DECIDED_SELECT: Rule = rule("decided-select", Phase::Wave, &[Op::Select], decided_select);

pub(super) const RULES: &[Rule] = &[
    rule("double-not", Phase::Wave, &[Op::Not], |b, site| b.as_unary(Op::Not, site.args[0])),
    machine_rule("own-bit", Phase::Wave, &[Op::LaneBit], own_bit),
    machine_rule("overwritten-lane", Phase::Wave, &[Op::Select], overwritten_lane),
    rule("complement", Phase::Wave, &[Op::And, Op::Or, Op::Xor], complement),
    rule("absorption", Phase::Item, &[Op::And, Op::Or], absorption),
    rule("decided-comparison", Phase::Wave, COMPARISONS, decided_comparison),
    machine_rule("distinct-addresses", Phase::Wave, &[Op::Eq], distinct_addresses),
    rule("compared-choice", Phase::Item, COMPARISONS, compared_choice),
    machine_rule("shifted-equality", Phase::Item, &[Op::Eq], shifted_equality),
    machine_rule("comparison-with-zero", Phase::Idiom, &[Op::SLt], comparison_with_zero),
    machine_rule("narrow-comparison", Phase::Item, COMPARISONS, narrow_comparison),
    DECIDED_SELECT,
    rule("nested-select", Phase::Wave, &[Op::Select], nested_select),
    rule("boolean-select", Phase::Item, &[Op::Select], boolean_select),
    rule("select-of-one-and-zero", Phase::Item, &[Op::Select], select_of_one_and_zero),
    machine_rule("unreachable-picks", Phase::Wave, &[Op::Pick], unreachable_picks),
    machine_rule("operation-on-picks", Phase::Item, &[Op::Trunc, Op::High, Op::Eq, Op::Or], operation_on_picks),
    machine_rule("same-picks", Phase::Item, &[Op::Pick], same_picks),
];

fn own_bit(b: &mut Builder, site: &Site) -> Option<Value> {
    let mask = site.args[0];
    if b.is_constant(mask, 0) || b.is_constant(mask, u64::MAX) {
        let truth = !b.is_constant(mask, 0);
        return Some(b.boolean(truth));
    }
    let Some(opposite) = b.as_unary(Op::Not, mask) else { return b.as_unary(Op::Ballot, mask) };
    let condition = b.as_unary(Op::Ballot, opposite)?;
    Some(b.not(condition))
}

/// A write to one lane is not seen if that lane takes the other choice.
fn overwritten_lane(b: &mut Builder, site: &Site) -> Option<Value> {
    let [bit, then, mut otherwise] = site.args()?;
    let mask = b.as_constant(b.as_unary(Op::LaneBit, bit)?)?;
    while let Some([old, _, lane]) = b.as_op(Op::WriteLane, otherwise)
        && b.as_constant(lane).is_some_and(|lane| mask >> (lane % 64) & 1 == 1)
    {
        otherwise = old;
    }
    (otherwise != site.args[2]).then(|| b.select(bit, then, otherwise))
}

/// An aperture is no other aperture and no part of a global address, and a local argument is never null.
fn distinct_addresses(b: &mut Builder, site: &Site) -> Option<Value> {
    let param_in = |address: Value| {
        let pointer = b.as_unary(Op::PtrToInt, address).filter(|&pointer| matches!(b[pointer].op, Op::Param(_)))?;
        b[pointer].ty.space()
    };
    let differ = site.either_order().any(|[x, y]| match b[x].op {
        Op::Aperture(_) => {
            x != y && matches!(b[y].op, Op::Aperture(_)) || b.as_unary(Op::High, y).and_then(param_in).is_some()
        }
        _ => b.is_constant(y, u64::MAX) && param_in(x) == Some(Space::Local),
    });
    differ.then(|| b.boolean(false))
}

/// `x op !x`.
fn complement(b: &mut Builder, site: &Site) -> Option<Value> {
    site.either_order().find(|&[x, y]| b.as_unary(Op::Not, x) == Some(y))?;
    Some(b.constant(site.ty, if site.op == Op::And { 0 } else { u64::MAX }))
}

/// `x && (x || y)`, `x && (!x || y)`, `x && (x && y)`, and their duals.
fn absorption(b: &mut Builder, site: &Site) -> Option<Value> {
    let dual = if site.op == Op::And { Op::Or } else { Op::And };
    site.either_order().find_map(|[x, inner]| {
        if b.partner(site.op, inner, x).is_some() {
            return Some(inner);
        }
        if b.partner(dual, inner, x).is_some() {
            return Some(x);
        }
        let are_opposite = |y: Value| b.as_unary(Op::Not, y) == Some(x) || b.as_unary(Op::Not, x) == Some(y);
        let [_, rest] = b.either_order(dual, inner).find(|&[first, _]| are_opposite(first))?;
        Some(b.apply(site.op, &[x, rest]))
    })
}

fn decided_comparison(b: &mut Builder, site: &Site) -> Option<Value> {
    let [x, y] = site.args()?;
    let (ty, left, right) = (b[x].ty, b.known(x), b.known(y));
    let bounds = |known: Known| match site.op {
        Op::SLt => (i128::from(known.signed_range(ty).0), i128::from(known.signed_range(ty).1)),
        _ => (known.ones.into(), known.max.into()),
    };
    let ((left_min, left_max), (right_min, right_max)) = (bounds(left), bounds(right));
    let truth = match site.op {
        _ if x == y => site.op == Op::Eq,
        Op::Eq if left.ones & right.zeros != 0 || left.zeros & right.ones != 0 => false,
        Op::Eq if left_max < right_min || right_max < left_min => false,
        Op::ULt | Op::SLt if left_max < right_min => true,
        Op::ULt | Op::SLt if left_min >= right_max => false,
        _ => return None,
    };
    Some(b.boolean(truth))
}

/// Compares a constant with a choice between two constants, which is how compilers keep a condition in a register.
fn compared_choice(b: &mut Builder, site: &Site) -> Option<Value> {
    let [x, y] = site.args()?;
    let (choice, bits) = b.as_constant(y).map(|bits| (x, bits)).or(b.as_constant(x).map(|bits| (y, bits)))?;
    let (condition, choices) = match b.as_op(Op::Select, choice) {
        Some([condition, then, otherwise]) => (condition, [b.as_constant(then)?, b.as_constant(otherwise)?]),
        None => (b.as_unary(Op::ZExt, choice).filter(|&inner| b[inner].ty == Type::BOOL)?, [1, 0]),
    };
    let [then, otherwise] = choices.map(|chosen| {
        let args = if choice == x { [chosen, bits] } else { [bits, chosen] };
        let truth = eval(site.op, Type::BOOL, b[x].ty, &args) == Some(1);
        b.boolean(truth)
    });
    Some(b.select(condition, then, otherwise))
}

/// `x - y == 0` and `x ^ y == 0` are `x == y`; a one-bit value equals its bit if it is not zero.
fn shifted_equality(b: &mut Builder, site: &Site) -> Option<Value> {
    let (x, bits) = site.with_constant(b)?;
    if bits != 0 {
        return (bits.is_power_of_two() && b.known(x).possible() == bits).then(|| b.is_nonzero(x));
    }
    let operands: [Value; 2] = b.as_op(Op::Sub, x).or(b.as_op(Op::Xor, x))?;
    Some(b.apply(Op::Eq, &operands))
}

/// `x > -1` is `x >= 0`, and `x < 1` is `x <= 0`.
fn comparison_with_zero(b: &mut Builder, site: &Site) -> Option<Value> {
    let [x, y] = site.args()?;
    let zero = b.constant(b[x].ty, 0);
    let opposite = if b.is_constant(x, u64::MAX) { [y, zero] } else { b.is_constant(y, 1).then_some([zero, x])? };
    let opposite = b.apply(Op::SLt, &opposite);
    Some(b.not(opposite))
}

/// Compares two values that were widened in the same way as they were before.
fn narrow_comparison(b: &mut Builder, site: &Site) -> Option<Value> {
    let extension = site.args.iter().copied().find(|&arg| matches!(b[arg].op, Op::ZExt | Op::SExt))?;
    let (op, wide, narrow) = (b[extension].op, b[extension].ty, b[b[extension].args[0]].ty);
    let fits = |value: Value| match b.as_constant(value) {
        Some(bits) => eval(op, wide, narrow, &[bits & narrow.mask()]) == Some(bits),
        None => b.as_unary(op, value).is_some_and(|inner| b[inner].ty == narrow),
    };
    if narrow == Type::BOOL || !site.args.iter().all(|&arg| fits(arg)) {
        return None;
    }
    let operands = site.args::<2>()?.map(|arg| b.convert(Op::Trunc, narrow, arg));
    Some(b.apply(if site.op == Op::SLt && op == Op::ZExt { Op::ULt } else { site.op }, &operands))
}

fn decided_select(b: &mut Builder, site: &Site) -> Option<Value> {
    let [condition, then, otherwise] = site.args()?;
    if let Some(opposite) = b.as_unary(Op::Not, condition) {
        return Some(b.select(opposite, otherwise, then));
    }
    match b.as_constant(condition) {
        Some(truth) => Some(if truth == 1 { then } else { otherwise }),
        None => (then == otherwise).then_some(then),
    }
}

fn nested_select(b: &mut Builder, site: &Site) -> Option<Value> {
    let [condition, then, otherwise] = site.args()?;
    let arm = |value: Value, side: usize| {
        b.as_op::<3>(Op::Select, value).filter(|args| args[0] == condition).map(|args| args[side])
    };
    match (arm(then, 1), arm(otherwise, 2)) {
        (None, None) => None,
        (first, second) => Some(b.select(condition, first.unwrap_or(then), second.unwrap_or(otherwise))),
    }
}

fn boolean_select(b: &mut Builder, site: &Site) -> Option<Value> {
    if site.ty != Type::BOOL {
        return None;
    }
    let [condition, then, otherwise] = site.args()?;
    let truth = |arm: Value, if_condition: u64| if arm == condition { Some(if_condition) } else { b.as_constant(arm) };
    let (op, inverted, rest) = match (truth(then, 1), truth(otherwise, 0)) {
        (Some(1), _) => (Op::Or, false, otherwise),
        (Some(_), _) => (Op::And, true, otherwise),
        (_, Some(1)) => (Op::Or, true, then),
        (_, Some(_)) => (Op::And, false, then),
        _ => return None,
    };
    let condition = if inverted { b.not(condition) } else { condition };
    Some(b.apply(op, &[condition, rest]))
}

fn select_of_one_and_zero(b: &mut Builder, site: &Site) -> Option<Value> {
    if !site.ty.is_int() {
        return None;
    }
    let [condition, then, otherwise] = site.args()?;
    let condition = match (b.as_constant(then)?, b.as_constant(otherwise)?) {
        (1, 0) => condition,
        (0, 1) => b.not(condition),
        _ => return None,
    };
    Some(b.convert(Op::ZExt, site.ty, condition))
}

/// Drops the choices that the index cannot reach.
fn unreachable_picks(b: &mut Builder, site: &Site) -> Option<Value> {
    let (&index, choices) = site.args.split_first()?;
    if let Some(position) = b.as_constant(index) {
        return choices.get(position as usize).copied();
    }
    let never_wraps = |&(inner, added): &(Value, u64)| b.known(inner).max <= b[index].ty.mask() - added;
    let (index, skipped) = b.with_constant(Op::Add, index).filter(never_wraps).unwrap_or((index, 0));
    let most = b.known(index).max;
    let reachable = choices.get(skipped as usize..)?.iter().take(usize::try_from(most).ok()?.saturating_add(1));
    let args: Vec<Value> = std::iter::once(&index).chain(reachable).copied().collect();
    (1 < args.len() && args.len() < site.args.len()).then(|| b.build(Op::Pick, site.ty, &args))
}

/// Works an operation out for each entry of a table of constants, such as the addresses of functions.
fn operation_on_picks(b: &mut Builder, site: &Site) -> Option<Value> {
    let table = Some(&b[site.args[0]]).filter(|table| table.op == Op::Pick)?.args.clone();
    let entry = |arg: Value, at: usize| match b[arg].op {
        Op::Pick if b[arg].args.len() == table.len() && b[arg].args[0] == table[0] => b.as_constant(b[arg].args[at]),
        _ => b.as_constant(arg),
    };
    let result = |at: usize| {
        let operands: Vec<u64> = site.args.iter().map(|&arg| entry(arg, at)).collect::<Option<_>>()?;
        eval(site.op, site.ty, b[site.args[0]].ty, &operands)
    };
    let results: Vec<u64> = (1..table.len()).map(result).collect::<Option<_>>()?;
    let args: Vec<Value> =
        [table[0]].into_iter().chain(results.into_iter().map(|bits| b.constant(site.ty, bits))).collect();
    Some(b.build(Op::Pick, site.ty, &args))
}

/// A table whose entries are all the same.
fn same_picks(_: &mut Builder, site: &Site) -> Option<Value> {
    let (&first, rest) = site.args[1..].split_first()?;
    rest.iter().all(|&choice| choice == first).then_some(first)
}
