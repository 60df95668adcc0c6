//! Turns a pointer that steps through an array into an index.
//!
//! ```text
//! %p = phi (index %data %first), (index %p 2)    =>    %i = phi %first, (add %i 2)
//! load (index %p 1)                                    load (index %data (add %i 1))
//! ```

use super::Loop;
use crate::passes::pass::Pass;
use crate::{Builder, Op, ParamKind, Type};

pub const PASS: Pass = Pass::new("cursors", index_from_start).idiom();

fn index_from_start(b: &mut Builder) -> bool {
    if !b.blocks().any(|block| b[block].phis.iter().any(|&phi| b[phi].ty.space().is_some())) {
        return false;
    }
    let layout = b.layout();
    let (users, mut replacements) = (layout.schedule.users(b), Vec::new());
    for own in Loop::all(b, &layout) {
        for phi in b[own.header].phis.clone() {
            let (start, next) = (b[own.start_of(b, phi)].clone(), own.next_of(b, phi));
            let (op @ Op::Index(element), &[array, first]) = (start.op, start.args.as_slice()) else { continue };
            let is_of_elements = |param: u32| matches!(b.signature.params[param as usize].kind, ParamKind::Pointer { pointee, .. } if pointee == Some(element));
            let is_plain = matches!(b[array].op, Op::Param(param) if is_of_elements(param))
                && b[first].ty == Type::I64
                && users[phi].iter().all(|&user| b[user].op == op);
            let Some([_, step]) = b.as_op(op, next).filter(|&[from, _]| from == phi && is_plain) else { continue };
            b.origin = b[phi].origin;
            let index = own.add_phi(b, first, |b, index| b.apply(Op::Add, &[index, step]));
            for &user in &users[phi] {
                let further = b[user].args[1];
                let moved = b.apply(Op::Add, &[index, further]);
                replacements.push((user, b.index(element, array, moved)));
            }
        }
    }
    replacements.iter().for_each(|&(old, new)| b.replace(old, new));
    !replacements.is_empty()
}
