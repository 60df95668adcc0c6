//! A compiler leaves junk in the idle lanes' bits of its flags, and merges it from flag to flag. This tells such bits from
//! those that compiled code really uses.

use cranelift_entity::EntitySet;

use crate::analysis::Layout;
use crate::{Function, Op, Type, Value};

/// Whether an operation uses the bits among its operands as data, and not to make masks or to branch.
pub fn is_choice(f: &Function, value: Value) -> bool {
    use Op::*;
    f[value].ty != Type::BOOL || !matches!(f[value].op, And | Or | Xor | Not | Select | Phi | Any | AnyLane)
}

/// The bits of compiled code that come from comparisons and only steer, so that they never choose between values. A
/// compiler changes such a flag for other lanes only where their bits are junk, or are right already.
pub fn find(f: &Function, layout: &Layout) -> EntitySet<Value> {
    let (values, mut flags) = (|| layout.schedule.values.iter().copied(), EntitySet::new());
    if !f.signature.is_taken_for_compiled {
        return flags;
    }
    let (mut work, mut choosing) = (Vec::<Value>::new(), EntitySet::new());
    for choice in values().filter(|&own| is_choice(f, own)) {
        work.extend(f[choice].args.iter().filter(|&&arg| f[arg].ty == Type::BOOL));
    }
    while let Some(bit) = work.pop() {
        if f[bit].ty == Type::BOOL && choosing.insert(bit) && !f[bit].op.is_convergent() {
            work.extend(&f[bit].args);
        }
    }
    let numbers = layout.schedule.closure(f, |value| f[value].op == Op::LaneBit, |user| !is_choice(f, user));
    flags.extend(values().filter(|&bit| f[bit].ty == Type::BOOL && !choosing.contains(bit) && !numbers.contains(bit)));
    flags
}
