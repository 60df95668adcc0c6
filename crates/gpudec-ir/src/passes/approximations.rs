//! A reciprocal of the hardware takes and gives no denormal. One that no division has absorbed says so.

use crate::{Builder, Math, Op, Type};

pub(super) fn name_reciprocals(b: &mut Builder) -> bool {
    let mut addresses = std::mem::take(&mut b.signature.flushing_reciprocals);
    if addresses.is_empty() {
        return false;
    }
    addresses.sort_unstable();
    let one = b.float(Type::F32, 1.0);
    let mut found = b.live_with(|op| op == Op::FDiv);
    found.retain(|&quotient| {
        // Neither an integer nor its reciprocal is denormal.
        let is_integer = matches!(b[b[quotient].args[1]].op, Op::UToF | Op::SToF);
        b[quotient].args[0] == one && !is_integer && addresses.binary_search(&b[quotient].origin).is_ok()
    });
    for &quotient in &found {
        b.origin = b[quotient].origin;
        let divisor = b[quotient].args[1];
        let reciprocal = b.math(Math::Reciprocal, &[divisor]);
        b.replace(quotient, reciprocal);
    }
    !found.is_empty()
}
