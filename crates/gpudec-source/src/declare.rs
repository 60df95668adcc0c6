//! Declares each variable in the smallest scope that holds all its uses, at its first assignment if it can.
//!
//! A variable that a loop carries is always assigned before that loop, so its scope is never the loop's body.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;

use crate::syntax::{Expr, LoopKind, Stmt, StmtKind, Var, Variables};

type Mentions = SecondaryMap<Var, u32>;

pub fn declare(body: &mut Vec<Stmt>, variables: &Variables) {
    let mut totals = mentions(body);
    variables.iter().filter(|(_, variable)| variable.is_declared).for_each(|(var, _)| totals[var] = u32::MAX);
    declare_in(body, variables, &totals);
}

pub fn mentions(body: &mut [Stmt]) -> Mentions {
    let mut totals = Mentions::new();
    count(body, &mut totals);
    totals
}

fn count(stmts: &mut [Stmt], totals: &mut Mentions) {
    for stmt in stmts {
        stmt.visit_own_variables(&mut |var| totals[var] += 1);
        stmt.blocks_mut().for_each(|block| count(block, totals));
    }
}

/// Returns how often the list mentions each variable that it leaves for an outer scope to declare.
fn declare_in(stmts: &mut Vec<Stmt>, variables: &Variables, totals: &Mentions) -> BTreeMap<Var, u32> {
    // For each variable, its mentions and the first statement with one.
    let mut seen: BTreeMap<Var, (u32, usize)> = BTreeMap::new();
    for (position, stmt) in stmts.iter_mut().enumerate() {
        let mut own: BTreeMap<Var, u32> = BTreeMap::new();
        stmt.visit_own_variables(&mut |var| *own.entry(var).or_default() += 1);
        for (var, mentions) in stmt.blocks_mut().flat_map(|block| declare_in(block, variables, totals)) {
            *own.entry(var).or_default() += mentions;
        }
        if let StmtKind::Loop(LoopKind::For(_, steps), _) = &mut stmt.kind
            && let Some(counter) = steps[0].assigned().filter(|counter| own[counter] == totals[*counter])
            && initialise(&mut steps[0], counter)
        {
            own.remove(&counter);
        }
        own.into_iter().for_each(|(var, mentions)| seen.entry(var).or_insert((0, position)).0 += mentions);
    }
    let mut bare: BTreeMap<usize, Vec<Stmt>> = BTreeMap::new();
    seen.retain(|&var, &mut (mentions, first)| {
        if mentions == totals[var] && !initialise(&mut stmts[first], var) {
            bare.entry(first)
                .or_default()
                .push(StmtKind::Declare(var, variables[var].needs_zero.then(|| Expr::atom(0))).into());
        }
        mentions != totals[var]
    });
    let numbered = std::mem::take(stmts).into_iter().enumerate();
    stmts.extend(numbered.flat_map(|(position, stmt)| bare.remove(&position).into_iter().flatten().chain([stmt])));
    seen.into_iter().map(|(var, (mentions, _))| (var, mentions)).collect()
}

/// Turns an assignment to `var` into its declaration.
fn initialise(stmt: &mut Stmt, var: Var) -> bool {
    match &stmt.kind {
        StmtKind::Assign(_, value) if stmt.assigned() == Some(var) && !value.mentions(var) => {
            stmt.kind = StmtKind::Declare(var, Some(value.clone()));
            true
        }
        _ => false,
    }
}
