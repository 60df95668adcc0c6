//! Local addresses that pass through memory, or through generic pointers, cannot be traced to their arrays.
//!
//! So each local argument gets a number for its address, and each access chooses its array by that number.
//!
//! ```text
//! store table, (left, right)  =>  store table, (1 << 20, 2 << 20)
//! a = load table[i]               a = load table[i]
//! x = load local(a)               x = load local((a >> 20 == 2 ? right : left) + (a & 0xfffff))
//! ```

use crate::passes::pass::Pass;
use crate::{Builder, Contents, Op, Space, Type, Value};

pub const PASS: Pass = Pass::new("local-numbers", number_escaping_arguments);

/// The bits of an offset into one array. The kernel's own array is the first.
const OFFSET_BITS: u64 = 20;

fn number_escaping_arguments(b: &mut Builder) -> bool {
    let is_local = |b: &Builder, pointer: Value| b[pointer].ty.space() == Some(Space::Local);
    let mut addresses = b.live().with(b, |op| op == Op::PtrToInt);
    addresses.retain(|&address| is_local(b, b[address].args[0]));
    if addresses.is_empty() {
        return false;
    }
    let live = b.live();
    let moves = |user: Value| matches!(b[user].op, Op::Add | Op::Sub | Op::Or | Op::Phi | Op::Select);
    let derived = live.closure(b, |value| addresses.contains(&value), moves);
    let hides = |&user: &Value| {
        matches!(b[user].op, Op::Store(_) | Op::Vector | Op::Pack | Op::Pick)
            && b[user].args.iter().any(|&arg| derived.contains(arg))
    };
    if !live.values.iter().any(hides) {
        return false;
    }
    let numbered: Vec<(Value, u64)> = addresses.iter().copied().zip(1..).collect();
    for &user in &live.values {
        for index in 0..b[user].args.len() {
            if let Some(&(_, number)) = numbered.iter().find(|(address, _)| *address == b[user].args[index]) {
                b[user].args[index] = b.constant(Type::I32, number << OFFSET_BITS);
            }
        }
    }
    let is_own =
        |object: &crate::Object| object.space == Space::Local && matches!(object.contents, Contents::Uninitialized);
    let has_own = b.signature.objects.values().any(is_own);
    for pointer in live
        .values
        .iter()
        .copied()
        .filter(|&value| b[value].op == Op::IntToPtr && is_local(b, value))
        .collect::<Vec<_>>()
    {
        b.origin = b[pointer].origin;
        let address = b[pointer].args[0];
        let (array, offset) = (
            b.apply_constant(Op::LShr, address, OFFSET_BITS),
            b.apply_constant(Op::And, address, (1 << OFFSET_BITS) - 1),
        );
        let chosen = numbered.iter().fold(has_own.then_some(offset), |otherwise, &(base, number)| {
            let (is_meant, inside) = (b.apply_constant(Op::Eq, array, number), b.apply(Op::Add, &[base, offset]));
            Some(otherwise.map_or(inside, |otherwise| b.select(is_meant, inside, otherwise)))
        });
        b[pointer].args[0] = chosen.unwrap_or(address);
    }
    true
}
