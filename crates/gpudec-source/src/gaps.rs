//! Marks for what could not be translated.

use gpudec_ir::passes::MOST_LOOP_NESTING;

use crate::names::identifier;
use crate::syntax::{Expr, Stmt, StmtKind};

/// A place where the output calls an undeclared function, because the binary could not be translated there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    /// The address of the instruction.
    pub origin: u64,
    pub cause: String,
}

pub struct Gaps<'a> {
    /// Gives the instruction at an address.
    pub describe: &'a dyn Fn(u64) -> String,
    found: Vec<Gap>,
}

impl<'a> Gaps<'a> {
    pub fn new(describe: &'a dyn Fn(u64) -> String) -> Gaps<'a> {
        Gaps { describe, found: Vec::new() }
    }

    /// A call that no compiler will pass over, with the instruction that it stands for.
    pub fn mark(&mut self, name: &str, cause: &str, origin: u64, args: Vec<Expr>) -> Expr {
        self.found.push(Gap { origin, cause: cause.to_owned() });
        let call = Expr::call(identifier(&format!("unsupported_{name}")), args);
        Expr::Remarked(Box::new(call), format!("{origin:#x}: {}", (self.describe)(origin)))
    }

    /// What stands for a body that cannot be nested.
    pub fn mark_too_deep(&mut self, origin: u64) -> Vec<Stmt> {
        let cause = format!("loops nest more than {MOST_LOOP_NESTING} deep");
        vec![StmtKind::Eval(self.mark("nesting", &cause, origin, Vec::new())).into()]
    }

    pub fn finish(mut self) -> Vec<Gap> {
        self.found.sort();
        self.found.dedup();
        self.found
    }
}
