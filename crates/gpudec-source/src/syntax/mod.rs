//! The syntax tree of the C-like languages. It holds no text but string literals and comments: a language spells the rest.

mod calls;
mod definitions;
mod expr;
mod stmt;
mod types;

use std::borrow::Cow;

use cranelift_entity::{PrimaryMap, entity_impl};
use gpudec_ir::shader::VariableId;

pub use self::calls::{AtomicForm, Called};
pub use self::definitions::{Definition, DefinitionId, Definitions, Helper, Record, RecordMember, Table};
pub use self::expr::{
    Binary, CallExpr, Expr, Global, Literal, Notation, Relation, Selector, SharedStruct, Swizzle, Unary,
};
pub use self::stmt::{Case, LoopKind, Sources, Stmt, StmtKind, visit_exprs};
pub use self::types::{Array, Pointee, Pointer, Ty};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(u32);
entity_impl!(Var, "var");

pub type Locals = PrimaryMap<Var, Local>;

/// The role of a loop's counter.
pub const COUNTER: &str = "i";

/// A variable or a parameter of a function.
#[derive(Clone)]
pub struct Local {
    /// What the name is made from.
    pub role: Cow<'static, str>,
    pub ty: Ty,
    pub storage: Storage,
    /// Parameters and arrays of the whole function need no place found for their declarations.
    pub is_declared: bool,
    /// Some path passes it on without setting it, so its declaration must.
    pub needs_zero: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Plain,
    Precise,
    Volatile,
    /// It is the signature's parameter of this number.
    Param(u32),
    Interface(VariableId),
}

impl Local {
    pub fn new(role: impl Into<Cow<'static, str>>, ty: impl Into<Ty>) -> Local {
        Local { role: role.into(), ty: ty.into(), storage: Storage::Plain, is_declared: false, needs_zero: false }
    }

    pub fn declared(self, storage: Storage) -> Local {
        Local { storage, is_declared: true, ..self }
    }
}

/// A function.
#[derive(Clone)]
pub struct Procedure {
    pub result: Ty,
    pub params: Vec<Var>,
    pub locals: Locals,
    pub body: Vec<Stmt>,
}
