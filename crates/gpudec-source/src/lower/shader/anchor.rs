//! A statement that keeps a compiler from moving or merging the code around it.

use gpudec_ir::{Element, Op, WaveOp};

use crate::syntax::{Called, Expr, Stmt};

/// A wave operation for no other purpose than to be there.
pub fn anchor(reason: &str) -> Stmt {
    Stmt::eval(Expr::call_as(Called::Across(Op::Wave(WaveOp::IsFirst)), [], vec![Element::BOOL]).remarked(reason))
}
