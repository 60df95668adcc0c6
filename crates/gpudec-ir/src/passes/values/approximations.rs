//! The hardware's approximations take and give no denormal. One that no division or library function has absorbed says so.
//!
//! ```text
//! %y = log2 %x    =>    %y = log2 (flush %x)
//! ```

use crate::passes::pass::Pass;
use crate::{Builder, Math, Op, Type};

pub const PASS: Pass = Pass::new("approximations", flush_denormals);

fn flush_denormals(b: &mut Builder) -> bool {
    let mut approximations = std::mem::take(&mut b.signature.flushing_approximations);
    if approximations.is_empty() {
        return false;
    }
    approximations.sort_unstable_by_key(|&(address, _)| address);
    let one = b.float(Type::F32, 1.0);
    let mut found = b.live_with(|op| matches!(op, Op::FDiv | Op::Math(_)));
    found.retain(|&value| {
        let node = &b[value];
        let Ok(index) = approximations.binary_search_by_key(&node.origin, |&(address, _)| address) else {
            return false;
        };
        match approximations[index].1 {
            Math::Reciprocal => node.op == Op::FDiv && node.args[0] == one,
            function => node.op == Op::Math(function),
        }
    });
    for &value in &found {
        let node = b[value].clone();
        b.origin = node.origin;
        let flushing = match node.op {
            Op::FDiv => b.math(Math::Reciprocal, &node.args[1..]),
            Op::Math(Math::Exp2) => b.math(Math::FlushingExp2, &node.args),
            op => {
                let source = b.math(Math::Flush, &node.args);
                b.apply(op, &[source])
            }
        };
        b.replace(value, flushing);
    }
    !found.is_empty()
}
