//! A comparison leaves a mask in a register. The phis that carry only masks become booleans.
//!
//! ```text
//! %mask = i32 phi -1, (select %c -1 0)    =>    %flag = bool phi true, %c
//! branch (eq %mask 0) no yes                    branch %flag yes no
//! ```

use cranelift_entity::SecondaryMap;

use crate::passes::pass::Pass;
use crate::rules::shader::{is_mask, mask_of};
use crate::{Builder, Op, Type, Value};

pub const PASS: Pass = Pass::new("truths", to_booleans);

fn to_booleans(b: &mut Builder) -> bool {
    let layout = b.layout();
    let schedule = &layout.schedule;
    let is_phi = |value: Value| b[value].op == Op::Phi && b[value].ty == Type::I32;
    let carries_other = |value: Value| {
        is_phi(value) && b[value].args.iter().any(|&arg| !is_phi(arg) && !is_mask(b, arg) && b[arg].op != Op::Undef)
    };
    let others = schedule.closure(b, carries_other, is_phi);
    let flags: Vec<Value> =
        schedule.values.iter().copied().filter(|&value| is_phi(value) && !others.contains(value)).collect();

    let mut booleans: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    for &flag in &flags {
        let origin = b[flag].origin;
        booleans[flag] = Some(b.add_phi(schedule.block(flag), Type::BOOL, origin));
    }
    for &flag in &flags {
        let (args, boolean) = (b[flag].args.clone(), booleans[flag].unwrap_or_default());
        b.origin = b[flag].origin;
        let mut truth = |arg: Value| if b[arg].op == Op::Undef { b.undef(Type::BOOL) } else { b.is_nonzero(arg) };
        b[boolean].args = args.iter().map(|&arg| booleans[arg].unwrap_or_else(|| truth(arg))).collect();
        let mask = mask_of(b, boolean);
        b.replace(flag, mask);
    }
    !flags.is_empty()
}
