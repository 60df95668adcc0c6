//! Statements.

use gpudec_ir::Value;
use smallvec::SmallVec;

use super::{Expr, Var};

/// The values that a statement computes, the main one first.
pub type Sources = SmallVec<[Value; 4]>;

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub sources: Sources,
}

impl PartialEq for Stmt {
    fn eq(&self, other: &Stmt) -> bool {
        self.kind == other.kind
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    Declare(Var, Option<Expr>),
    Assign(Expr, Expr),
    Eval(Expr),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    Loop(LoopKind, Vec<Stmt>),
    Switch(Expr, Vec<Case>),
    Break,
    Continue,
    Return,
    /// Returns a value.
    Yield(Expr),
}

/// None runs on into the next.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// The default has none.
    pub labels: Vec<Expr>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LoopKind {
    Forever,
    While(Box<Expr>),
    DoWhile(Box<Expr>),
    /// The first statement starts the loop, and the second steps it.
    For(Box<Expr>, Box<[Stmt; 2]>),
    /// It runs once, for `break` to leave it early.
    Once,
}

impl LoopKind {
    pub fn test_mut(&mut self) -> Option<&mut Expr> {
        match self {
            LoopKind::While(test) | LoopKind::DoWhile(test) | LoopKind::For(test, _) => Some(test),
            LoopKind::Forever | LoopKind::Once => None,
        }
    }
}

impl From<StmtKind> for Stmt {
    fn from(kind: StmtKind) -> Stmt {
        Stmt { kind, sources: Sources::new() }
    }
}

/// One body for shared and for unique references.
macro_rules! own_exprs {
    ($kind:expr, $visit:ident, $steps:ident, $method:ident) => {
        match $kind {
            StmtKind::Declare(_, Some(expr))
            | StmtKind::Eval(expr)
            | StmtKind::Yield(expr)
            | StmtKind::If(expr, ..)
            | StmtKind::Switch(expr, _) => $visit(expr),
            StmtKind::Assign(target, value) => [target, value].into_iter().for_each($visit),
            StmtKind::Loop(LoopKind::While(test) | LoopKind::DoWhile(test), _) => $visit(test),
            StmtKind::Loop(LoopKind::For(test, steps), _) => {
                steps.$steps().for_each(|step| step.$method($visit));
                $visit(test);
            }
            _ => {}
        }
    };
}

macro_rules! blocks {
    ($kind:expr) => {{
        let (own, cases) = match $kind {
            StmtKind::If(_, then, otherwise) => ([Some(then), Some(otherwise)], None),
            StmtKind::Loop(_, body) => ([Some(body), None], None),
            StmtKind::Switch(_, cases) => ([None, None], Some(cases)),
            _ => ([None, None], None),
        };
        own.into_iter().flatten().chain(cases.into_iter().flatten().map(|Case { body, .. }| body))
    }};
}

impl Stmt {
    pub fn assign(var: Var, value: Expr) -> Stmt {
        StmtKind::Assign(Expr::Var(var), value).into()
    }

    pub fn eval(expr: Expr) -> Stmt {
        StmtKind::Eval(expr).into()
    }

    pub fn when(condition: Expr, then: Vec<Stmt>) -> Stmt {
        StmtKind::If(condition, then, Vec::new()).into()
    }

    pub fn of(self, sources: &[Value]) -> Stmt {
        Stmt { sources: sources.into(), ..self }
    }

    /// The variable, if this assigns to a whole one.
    pub fn assigned(&self) -> Option<Var> {
        match self.kind {
            StmtKind::Assign(Expr::Var(var), _) => Some(var),
            _ => None,
        }
    }

    pub fn is_jump(&self) -> bool {
        matches!(self.kind, StmtKind::Break | StmtKind::Continue | StmtKind::Return | StmtKind::Yield(_))
    }

    /// The statement lists nested directly in this one.
    pub fn blocks(&self) -> impl Iterator<Item = &Vec<Stmt>> {
        blocks!(&self.kind)
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Vec<Stmt>> {
        blocks!(&mut self.kind)
    }

    /// Visits the whole expressions of everything but the nested statement lists.
    pub fn visit_own_exprs(&self, visit: &mut impl FnMut(&Expr)) {
        own_exprs!(&self.kind, visit, iter, visit_own_exprs)
    }

    pub fn visit_own_exprs_mut(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        own_exprs!(&mut self.kind, visit, iter_mut, visit_own_exprs_mut)
    }

    pub fn visit_own_variables(&self, visit: &mut impl FnMut(Var)) {
        self.visit_own_exprs(&mut |expr| expr.visit_variables(visit));
    }
}

/// Visits every expression and every part of one, the parts first.
pub fn visit_exprs(stmts: &mut [Stmt], visit: &mut impl FnMut(&mut Expr)) {
    fn descend(expr: &mut Expr, visit: &mut impl FnMut(&mut Expr)) {
        expr.operands_mut().iter_mut().for_each(|operand| descend(operand, visit));
        visit(expr);
    }
    for stmt in stmts {
        stmt.visit_own_exprs_mut(&mut |expr| descend(expr, visit));
        stmt.blocks_mut().for_each(|block| visit_exprs(block, visit));
    }
}
