//! Chooses the sign of a variable so that few casts remain.

use gpudec_ir::analysis::Users;
use gpudec_ir::{Function, Op, ParamKind, Value};

/// The sign that a value's own expression has, if it has a clear one.
fn natural(function: &Function, value: Value) -> Option<bool> {
    let node = &function[value];
    match node.op {
        Op::Load(_) | Op::Atomic(_) => match function[node.args[0]].op {
            Op::Index(element) => Some(element.signed),
            _ => None,
        },
        Op::Param(index) => match function.signature.params[index as usize].kind {
            ParamKind::Value(element) => Some(element.signed),
            _ => None,
        },
        Op::FToS | Op::Math(_) => Some(true),
        Op::Abs => Some(false),
        op => op.reading(),
    }
}

pub fn is_signed(function: &Function, users: &Users, values: &[Value]) -> bool {
    let vote = |signed: Option<bool>, weight: i32| signed.map_or(0, |signed| if signed { weight } else { -weight });
    let mut tally = 0;
    for &value in values {
        let is_negative = |&input: &Value| {
            function.as_constant(input).is_some_and(|bits| (-16..0).contains(&function[input].ty.signed(bits)))
        };
        tally += vote(natural(function, value), 1)
            + i32::from(function[value].op == Op::Phi && function[value].args.iter().any(is_negative));
        let is_non_negative = |value: Value| function.known(value).is_non_negative(function[value].ty);
        let is_bounded = users[value].iter().any(|&test| function[test].op == Op::SLt);
        for &user in &users[value] {
            let node = &function[user];

            tally += match node.op {
                _ if is_non_negative(value)
                    && (!node.op.is_comparison() || node.args.iter().all(|&arg| is_non_negative(arg))) =>
                {
                    0
                }
                // A counter that is compared with its limit does not overflow.
                Op::Add
                    if is_bounded
                        && function[value].args.contains(&user)
                        && function.as_constant(node.args[1]).is_some() =>
                {
                    0
                }
                // Signed arithmetic needs a cast, or a suffix on its constant, since it must not overflow.
                Op::Add | Op::Sub | Op::Mul if node.ty.bits() >= 32 => -2,
                Op::LShr | Op::AShr if node.args[0] != value => 0,
                op => vote(op.reading(), 3),
            };
        }
    }
    tally > 0
}
