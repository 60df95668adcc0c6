//! Cuts off the operands of which no bit can reach a result. Compilers leave junk there, often another value's.
//!
//! ```text
//! %word = phi %x, (or (shl %junk 16) %low)    =>    %word = phi %x, %low
//! store %p (and %word 0xffff)                       store %p (and %word 0xffff)
//! ```

use cranelift_entity::SecondaryMap;

use crate::analysis::{Marks, sized};
use crate::passes::pass::Pass;
use crate::types::low_bits;
use crate::{Builder, Function, Op, Value};

pub const PASS: Pass = Pass::new("demanded-bits", drop_unused_operands);

fn drop_unused_operands(b: &mut Builder) -> bool {
    let live = b.live();
    let values = &live.values;
    let mut demanded: SecondaryMap<Value, u64> = sized(b.value_count());
    let effects = b.pinned().map(|(_, value)| value).filter(|&value| b[value].op.has_effect());
    effects
        .chain(b.blocks().filter_map(|block| b[block].terminator.condition()))
        .for_each(|root| demanded[root] = u64::MAX);
    // Users come first, so only what a phi passes on needs a second look.
    let (mut is_seen, mut work) = (Marks::new(b), Vec::new());
    for &first in values.iter().rev() {
        is_seen.insert(first);
        work.push(first);
        while let Some(value) = work.pop() {
            for (index, &arg) in b[value].args.iter().enumerate() {
                let old = demanded[arg];
                if old != b[arg].ty.mask() && old != u64::MAX && demanded[value] != 0 {
                    demanded[arg] |= demand(b, value, index, demanded[value]);
                    work.extend((demanded[arg] != old && is_seen.contains(arg)).then_some(arg));
                }
            }
        }
    }
    let mut unused = Vec::new();
    for &value in values.iter().filter(|&&value| demanded[value] != 0 && !demanded[value] & b[value].ty.mask() != 0) {
        let is_unused = |&index: &usize| {
            demand(b, value, index, demanded[value]) == 0 && b.as_constant(b[value].args[index]).is_none()
        };
        unused.extend((0..b[value].args.len()).filter(is_unused).map(|index| (value, index)));
    }
    for &(value, index) in &unused {
        let ty = b[b[value].args[index]].ty;
        b[value].args[index] = b.constant(ty, 0);
    }
    if unused.is_empty() {
        return false;
    }
    // What was known of the bits that changed may no longer hold.
    for &phi in values.iter() {
        if b[phi].op == Op::Phi {
            b.known[phi] = b.known_of(Op::Undef, b[phi].ty, &[]);
        }
    }
    true
}

/// The bits of an operand that the `wanted` bits of the result depend on.
fn demand(f: &Function, value: Value, index: usize, wanted: u64) -> u64 {
    let node = &f[value];
    let (ty, wanted) = (f[node.args[index]].ty, wanted & node.ty.mask());
    if !ty.is_int() || !node.ty.is_int() || node.op.has_effect() {
        return u64::MAX;
    }
    let constant = if index == 0 { node.args.get(1).and_then(|&second| f.as_constant(second)) } else { None };
    let count = constant.map(|count| count % u64::from(ty.bits()));
    let sign = |spread: u64| if wanted & !spread != 0 { ty.sign_bit() } else { 0 };
    let bits = match (node.op, count) {
        (Op::And, _) => wanted & constant.unwrap_or(u64::MAX),
        (Op::Or | Op::Xor | Op::Not | Op::Select | Op::Phi | Op::Trunc | Op::ZExt | Op::Stale, _) => wanted,
        (Op::Shl | Op::LShr | Op::AShr, _) if index == 1 && wanted != 0 => u64::from(node.ty.bits()) - 1,
        (Op::Add | Op::Sub | Op::Mul, _) | (Op::Shl, None) => low_bits(64 - wanted.leading_zeros()),
        (Op::Shl, Some(count)) => wanted >> count,
        (Op::LShr, Some(count)) => wanted << count,
        (Op::AShr, Some(count)) => wanted << count | sign(ty.mask() >> count),
        (Op::SExt, _) => wanted | sign(ty.mask()),
        (Op::Pack, _) => wanted >> (32 * index),
        (Op::High, _) => wanted << 32,
        _ => u64::MAX,
    };
    bits & ty.mask()
}
