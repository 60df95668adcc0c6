//! Unless it is strict, FXC negates `x < y` as `x >= y`, which a NaN makes false too. It does that for `!`, and to get
//! the test that leaves a loop. This says both in ways that it leaves alone.

use cranelift_entity::EntitySet;
use gpudec_ir::Type;

use crate::syntax::{Binary, Called, Expr, LoopKind, Stmt, StmtKind, Unary, Var};

/// The variables that may hold an order of floats as it was computed.
#[derive(Default)]
struct Orders(EntitySet<Var>);

pub fn protect(body: &mut Vec<Stmt>, model: u8) {
    Orders::default().protect(body, model);
}

impl Orders {
    fn is_order(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Binary(Binary::CompareFloats(_), _) => true,
            Expr::Var(var) => self.0.contains(*var),
            // Lanes are taken apart and put together before the compiler looks at them.
            Expr::Member(whole, _) => self.is_order(whole),
            _ => {
                let ((Expr::Cast(ty, _), _) | (_, Some(Called::Construct(ty)))) = (expr, expr.called()) else {
                    return false;
                };
                ty.as_number().is_some_and(|own| own.ty.lane() == Type::BOOL)
                    && expr.operands().iter().any(|part| self.is_order(part))
            }
        }
    }

    /// Only a value that was assigned before a use can be seen through there.
    fn protect(&mut self, stmts: &mut Vec<Stmt>, model: u8) {
        for mut stmt in std::mem::take(stmts) {
            self.test_by_break(&mut stmt, stmts, model);
            // Direct3D 9 has `!` right wherever it branches, and otherwise no comparison but with zero.
            if model >= 4 {
                match &mut stmt.kind {
                    StmtKind::Loop(LoopKind::While(test) | LoopKind::DoWhile(test), _) => self.protect_test(test),
                    StmtKind::Loop(LoopKind::For(test, steps), _) => {
                        self.protect_test(test);
                        for step in steps.iter_mut() {
                            step.visit_own_exprs_mut(&mut |expr| self.compare_with_false(expr));
                        }
                    }
                    _ => stmt.visit_own_exprs_mut(&mut |expr| self.compare_with_false(expr)),
                }
            }
            if let StmtKind::Declare(var, Some(value)) | StmtKind::Assign(Expr::Var(var), value) = &stmt.kind
                && self.is_order(value)
            {
                self.0.insert(*var);
            }
            stmt.blocks_mut().for_each(|block| self.protect(block, model));
            stmts.push(stmt);
        }
    }

    /// The compiler's own negation undoes one that the whole test has.
    fn protect_test(&self, test: &mut Expr) {
        match test {
            Expr::Unary(Unary::Not, leaves) if matches!(**leaves, Expr::Binary(..)) => self.compare_with_false(leaves),
            _ => self.compare_with_false(test),
        }
    }

    fn compare_with_false(&self, expr: &mut Expr) {
        expr.operands_mut().iter_mut().for_each(|operand| self.compare_with_false(operand));
        if let Expr::Unary(Unary::Not, operand) = expr
            && self.is_order(operand)
        {
            *expr = Expr::binary(Binary::Equal, operand.take(), Expr::truth(false));
        }
    }

    /// Moves the orders out of a loop's test. In Direct3D 9 that goes for those beside a count too, which the compiler
    /// takes out of the test. No `for` or `do` has a `continue`, so its step or its test can end the body. A `for`'s
    /// start goes to `before`.
    fn test_by_break(&self, stmt: &mut Stmt, before: &mut Vec<Stmt>, model: u8) {
        let StmtKind::Loop(kind, body) = &mut stmt.kind else { return };
        let is_tested_last = matches!(kind, LoopKind::DoWhile(_));
        let Some(test) = kind.test_mut() else { return };
        let parts = if model < 4 { conjuncts(test) } else { vec![test.clone()] };
        let (orders, others): (Vec<Expr>, Vec<Expr>) = parts.into_iter().partition(|part| self.is_order(part));
        if orders.is_empty() {
            return;
        }
        let leave = |order: Expr| Stmt::when(order.negated(), vec![StmtKind::Break.into()]).of(&stmt.sources);
        let position = if is_tested_last { body.len() } else { 0 };
        body.splice(position..position, orders.into_iter().map(leave));
        if let Some(rest) = others.into_iter().reduce(|all, own| Expr::binary(Binary::And, all, own)) {
            *test = rest;
        } else if let LoopKind::For(_, steps) = std::mem::replace(kind, LoopKind::Forever) {
            let [start, step] = *steps;
            before.push(start);
            body.push(step);
        }
    }
}

fn conjuncts(test: &Expr) -> Vec<Expr> {
    match test {
        Expr::Binary(Binary::And, sides) => sides.iter().flat_map(conjuncts).collect(),
        _ => vec![test.clone()],
    }
}
