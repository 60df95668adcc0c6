//! Declares each variable in the smallest scope that holds all its uses, at its first assignment if it can.
//!
//! A variable that a loop carries is always assigned before that loop, so its scope is never the loop's body.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;

use crate::syntax::{Expr, Locals, LoopKind, Stmt, StmtKind, Var};

type Mentions = SecondaryMap<Var, u32>;

pub fn declare(body: &mut Vec<Stmt>, locals: &Locals) {
    let mut totals = mentions(body);
    locals.iter().filter(|(_, local)| local.is_declared).for_each(|(var, _)| totals[var] = u32::MAX);
    declare_in(body, locals, &totals);
}

pub fn mentions(body: &[Stmt]) -> Mentions {
    let mut totals = Mentions::new();
    count(body, &mut totals);
    totals
}

fn count(stmts: &[Stmt], totals: &mut Mentions) {
    for stmt in stmts {
        stmt.visit_own_variables(&mut |var| totals[var] += 1);
        stmt.blocks().for_each(|block| count(block, totals));
    }
}

/// Returns how often the list mentions each variable that it leaves for an outer scope to declare.
fn declare_in(stmts: &mut Vec<Stmt>, locals: &Locals, totals: &Mentions) -> Vec<(Var, u32)> {
    // Each with the position of a statement, and its mentions there.
    let mut seen: Vec<(Var, usize, u32)> = Vec::new();
    let mut own: Vec<(Var, u32)> = Vec::new();
    for (position, stmt) in stmts.iter_mut().enumerate() {
        stmt.visit_own_variables(&mut |var| own.push((var, 1)));
        stmt.blocks_mut().for_each(|block| own.extend(declare_in(block, locals, totals)));
        let mentions_of = |var: Var| own.iter().filter(|entry| entry.0 == var).map(|entry| entry.1).sum::<u32>();
        if let StmtKind::Loop(LoopKind::For(_, steps), _) = &mut stmt.kind
            && let Some(counter) = steps[0].assigned().filter(|&counter| mentions_of(counter) == totals[counter])
            && initialise(&mut steps[0], counter)
        {
            own.retain(|entry| entry.0 != counter);
        }
        seen.extend(own.drain(..).map(|(var, mentions)| (var, position, mentions)));
    }
    seen.sort_unstable_by_key(|&(var, position, _)| u64::from(var.as_u32()) << 32 | position as u64);
    let (mut bare, mut outer) = (BTreeMap::<usize, Vec<Stmt>>::new(), Vec::new());
    for all in seen.chunk_by(|left, right| left.0 == right.0) {
        let ((var, first, _), mentions) = (all[0], all.iter().map(|entry| entry.2).sum());
        if mentions != totals[var] {
            outer.push((var, mentions));
        } else if !initialise(&mut stmts[first], var) {
            let declaration = StmtKind::Declare(var, locals[var].needs_zero.then(|| Expr::int(0)));
            bare.entry(first).or_default().push(declaration.into());
        }
    }
    if !bare.is_empty() {
        let numbered = std::mem::take(stmts).into_iter().enumerate();
        stmts.extend(numbered.flat_map(|(position, stmt)| bare.remove(&position).into_iter().flatten().chain([stmt])));
    }
    outer
}

/// Turns an assignment to `var` into its declaration.
fn initialise(stmt: &mut Stmt, var: Var) -> bool {
    let is_assigned = stmt.assigned() == Some(var);
    match &mut stmt.kind {
        StmtKind::Assign(_, value) if is_assigned && !value.mentions(var) => {
            stmt.kind = StmtKind::Declare(var, Some(value.take()));
            true
        }
        _ => false,
    }
}
