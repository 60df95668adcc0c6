//! Registers hold bits, so phis and selections start as integers. Those that mostly carry floats become floats.
//!
//! ```text
//! %bits = i32 phi 0x3f800000, (bitcast %x)    =>    %number = f32 phi 1.0, %x
//! %y = fmul (bitcast %bits) %z                      %y = fmul %number %z
//! ```

use cranelift_entity::{EntityRef, SecondaryMap};
use petgraph::unionfind::UnionFind;

use crate::passes::pass::{Context, Pass};
use crate::{Builder, Function, Op, Traits, Type, Value, is_fragile};

pub const PASS: Pass = Pass::in_context("floats", retype);
pub const DOUBLES: Pass = Pass::new("doubles", retype_doubles);

/// The arguments that pass through unchanged, if `value` only moves bits that could be a float's.
fn moved(function: &Function, value: Value) -> Option<&[Value]> {
    let node = &function[value];
    let is_word = || matches!(node.ty, Type::I32 | Type::I64);
    match node.op {
        Op::Phi | Op::Member { .. } if is_word() => Some(&node.args),
        Op::Select | Op::Pick if is_word() => Some(&node.args[1..]),
        _ => None,
    }
}

fn retype(b: &mut Builder, context: &mut Context) -> bool {
    let live = b.live();
    // Only these vote for floats.
    let is_cast = |value: Value| {
        b.as_unary(Op::Bitcast, value).is_some_and(|bits| b[bits].ty.is_float() || moved(b, bits).is_some())
    };
    live.values.iter().any(|&value| is_cast(value))
        && retype_where(b, |_, tally| tally > 0, context.language.traits.contains(Traits::FRAGILE_FLOATS))
}

/// In a language without 64-bit integers, all such bits are a double's.
fn retype_doubles(b: &mut Builder) -> bool {
    retype_where(b, |ty, _| ty == Type::I64, false)
}

/// `is_float` takes a type and the votes for floats.
fn retype_where(b: &mut Builder, is_float: fn(Type, i32) -> bool, spares_fragile: bool) -> bool {
    const VETO: i32 = i32::MIN / 2;
    let live = b.live();
    let mut webs = UnionFind::new(b.value_count());
    let mut votes: Vec<(Value, i32)> = Vec::new();
    for &value in &live.values {
        let node = &b[value];
        let fixed = node.args.len() - moved(b, value).map_or(0, <[_]>::len);
        for (index, &arg) in node.args.iter().enumerate() {
            let is_float = |value: Value| b[value].ty.is_float();
            match (index >= fixed, moved(b, arg).is_some()) {
                (true, true) => drop(webs.union(value.index(), arg.index())),
                (true, false) if spares_fragile && b.as_constant(arg).is_some_and(|bits| is_fragile(node.ty, bits)) => {
                    votes.push((value, VETO))
                }
                (true, false) if matches!(b[arg].op, Op::Const(_) | Op::Undef | Op::Load(_) | Op::Read) => {}
                (true, false) => {
                    votes.push((value, if b.as_unary(Op::Bitcast, arg).is_some_and(is_float) { 2 } else { -1 }))
                }
                (false, true) if matches!(node.op, Op::Store(_) | Op::Vector) => {}
                (false, true) => votes.push((arg, if node.op == Op::Bitcast && is_float(value) { 2 } else { -1 })),
                (false, false) => {}
            }
        }
    }
    if !votes.iter().any(|&(value, vote)| is_float(b[value].ty, vote)) && !is_float(Type::I64, 0) {
        return false;
    }
    let mut tally = vec![0i32; b.value_count()];
    for (value, vote) in votes {
        let total = &mut tally[webs.find_mut(value.index())];
        *total = total.saturating_add(vote);
    }
    let floats: Vec<Value> = live
        .values
        .iter()
        .copied()
        .filter(|&value| moved(b, value).is_some() && is_float(b[value].ty, tally[webs.find_mut(value.index())]))
        .collect();

    let mut retyped: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    let converted = |b: &mut Builder, retyped: &SecondaryMap<Value, Option<Value>>, value: Value| -> Vec<Value> {
        let (node, fixed) = (b[value].clone(), b[value].args.len() - moved(b, value).map_or(0, <[_]>::len));
        let mut convert = |&arg: &Value| retyped[arg].unwrap_or_else(|| b.bitcast(Type::float(node.ty.bits()), arg));
        node.args[..fixed].iter().copied().chain(node.args[fixed..].iter().map(&mut convert)).collect()
    };
    for &value in &floats {
        let (op, ty, origin) = (b[value].op, Type::float(b[value].ty.bits()), b[value].origin);
        b.origin = origin;
        retyped[value] = Some(if op == Op::Phi {
            b.add_phi(live.home(value), ty, origin)
        } else {
            let args = converted(b, &retyped, value);
            b.build(op, ty, &args)
        });
    }
    for &value in &floats {
        let Some(new) = retyped[value] else { continue };
        if b[value].op == Op::Phi {
            (b[new].args, b[new].shared) = (converted(b, &retyped, value).into(), b[value].shared);
        }
        let bits = b.to_bits(new);
        b.replace(value, bits);
    }
    !floats.is_empty()
}
