//! DXC keeps the code before a `break` in its loop only if the last stretch without a branch depends on a wave
//! operation of that loop. Otherwise that code runs after the loop, when all lanes have met again.

use cranelift_entity::EntitySet;
use gpudec_ir::{Op, WaveOp};

use crate::lower::shader::anchor;
use crate::syntax::{Binary, Called, Expr, Stmt, StmtKind, Var};

/// Gives each `break` an anchor if it needs one.
pub fn keep_in_loops(stmts: &mut Vec<Stmt>) {
    add_anchors(stmts, &mut EntitySet::new());
}

/// Those whose results DXC takes to depend on the active lanes.
fn is_wave_operation(expr: &Expr) -> bool {
    match expr.called() {
        Some(Called::Across(Op::Wave(op))) => {
            matches!(op, WaveOp::All | WaveOp::AllEqual | WaveOp::Match | WaveOp::IsFirst)
        }
        Some(Called::Across(op)) => matches!(op, Op::Any | Op::Ballot | Op::ReadFirst | Op::Reduce(_) | Op::Scan(_)),
        called => matches!(called, Some(Called::Tally { .. })),
    }
}

fn any_expr(stmt: &Stmt, is_wanted: &impl Fn(&Expr) -> bool) -> bool {
    let mut found = false;
    stmt.visit_own_exprs(&mut |expr| found |= expr.contains(is_wanted));
    found
}

/// `results` are the variables that wave operations of the innermost loop have set.
fn add_anchors(stmts: &mut Vec<Stmt>, results: &mut EntitySet<Var>) {
    for stmt in stmts.iter_mut() {
        if let StmtKind::Declare(var, Some(value)) | StmtKind::Assign(Expr::Var(var), value) = &stmt.kind
            && is_wave_operation(value)
        {
            results.insert(*var);
        }
        let mut own = EntitySet::new();
        let results = if matches!(stmt.kind, StmtKind::Loop(..)) { &mut own } else { &mut *results };
        stmt.blocks_mut().for_each(|block| add_anchors(block, results));
    }
    if let [before @ .., Stmt { kind: StmtKind::Break, .. }] = stmts.as_mut_slice()
        && !stays_by_itself(before, results)
    {
        stmts.insert(stmts.len() - 1, anchor("keeps the above in the loop"));
    }
}

/// Whether the statements before a `break` need no help to stay in the loop, or do the same anywhere.
fn stays_by_itself(stmts: &[Stmt], results: &EntitySet<Var>) -> bool {
    let branches = |expr: &Expr| matches!(expr, Expr::Choice(_) | Expr::Binary(Binary::And | Binary::Or, _));
    let depends_on_lanes = |expr: &Expr| match expr {
        Expr::Index(parts) => matches!(parts[1], Expr::Var(index) if results.contains(index)),
        _ => is_wave_operation(expr),
    };
    for stmt in stmts.iter().rev() {
        if stmt.blocks().next().is_some() || any_expr(stmt, &branches) {
            return false;
        }
        if any_expr(stmt, &depends_on_lanes) {
            return true;
        }
    }
    !stmts.iter().any(|stmt| any_expr(stmt, &|expr| !expr.is_arithmetic()))
}
