//! Rewrites correct statements into those that a person would write.

use super::graph::MOST_CONDITION_SIZE;
use crate::syntax::{Binary, Expr, LoopKind, Stmt, StmtKind, Var};

/// Up to so many statements after `if (c) return;` read better under `if (!c)`.
const MOST_WRAPPED: usize = 3;
/// How many times in a row an early exit may turn into nesting.
const MOST_RENESTED: usize = 6;

/// How many assignments the start and the step of a `for` may move past.
const MOST_PASSED: usize = 8;

pub fn tidy(body: &mut Vec<Stmt>) {
    tidy_list(body, Some(&StmtKind::Return));
}

/// `after` is the jump that falling out of the list amounts to, if any.
fn tidy_list(stmts: &mut Vec<Stmt>, after: Option<&StmtKind>) {
    if let Some(after) = after {
        drop_final_jumps(stmts, after);
    }
    let count = stmts.len();
    for (index, mut stmt) in std::mem::take(stmts).into_iter().enumerate() {
        let after = if index + 1 == count { after } else { None };
        match &mut stmt.kind {
            StmtKind::If(..) | StmtKind::Switch(..) => stmt.blocks_mut().for_each(|side| tidy_list(side, after)),
            StmtKind::Loop(LoopKind::Once, body) => {
                body.pop_if(|last| last.kind == StmtKind::Break);
                tidy_list(body, None);
            }
            StmtKind::Loop(_, body) => {
                if after == Some(&StmtKind::Return) {
                    return_to_break(body);
                }
                tidy_list(body, Some(&StmtKind::Continue));
            }
            _ => {}
        }
        hoist_defaults(&mut stmt, stmts);
        tidy_if(&mut stmt);
        choose_loop_kind(&mut stmt, stmts);
        stmts.push(stmt);
    }
}

fn ends_with(stmts: &[Stmt], kind: &StmtKind) -> bool {
    stmts.last().is_some_and(|last| last.kind == *kind)
}

fn weight(stmts: &[Stmt]) -> usize {
    stmts.iter().map(|stmt| 1 + stmt.blocks().map(|block| weight(block)).sum::<usize>()).sum()
}

/// Removes the jumps that go where falling out of the list goes anyway.
fn drop_final_jumps(stmts: &mut Vec<Stmt>, after: &StmtKind) {
    if ends_with(stmts, after) {
        stmts.pop();
    }
    for _ in 0..MOST_RENESTED {
        let leaves_early = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::If(_, then, otherwise) if otherwise.is_empty() && ends_with(then, after));
        let Some(position) = stmts.iter().rposition(leaves_early) else { return };
        let mut rest = stmts.split_off(position + 1);
        let StmtKind::If(condition, then, otherwise) = &mut stmts[position].kind else { return };
        if [StmtKind::Break, StmtKind::Return].iter().any(|leave| ends_with(&rest, leave)) {
            // `if (c) { a; continue; } b; break;` is `if (!c) { b; break; } a;`.
            condition.negate();
            std::mem::swap(then, &mut rest);
            rest.pop();
            stmts.extend(rest);
        } else if then.len() > 1 || *after == StmtKind::Continue || weight(&rest) <= MOST_WRAPPED {
            then.pop();
            *otherwise = rest;
        } else {
            return stmts.extend(rest);
        }
    }
}

/// In a loop that ends its function, `return` is `break`.
fn return_to_break(stmts: &mut [Stmt]) {
    for stmt in stmts {
        match stmt.kind {
            StmtKind::Return => stmt.kind = StmtKind::Break,
            StmtKind::If(..) => stmt.blocks_mut().for_each(|side| return_to_break(side)),
            _ => {}
        }
    }
}

/// `if (c) x = 0; else { x = 0; ... }` is `x = 0; if (!c) { ... }`. The assignments go to the end of `before`.
fn hoist_defaults(stmt: &mut Stmt, before: &mut Vec<Stmt>) {
    let StmtKind::If(condition, then, otherwise) = &mut stmt.kind else { return };
    let (plain, busy) = if weight(then) <= weight(otherwise) { (then, otherwise) } else { (otherwise, then) };
    let overwritten = |default: &Stmt| match &default.kind {
        StmtKind::Assign(Expr::Var(var), Expr::Literal(_)) if !condition.mentions(*var) => first_overwrite(busy, *var),
        _ => None,
    };
    if busy.len() <= plain.len() || !plain.iter().all(|default| overwritten(default).is_some()) {
        return;
    }
    for default in plain.drain(..) {
        if let Some(position) = default.assigned().and_then(|var| first_overwrite(busy, var))
            && busy[position] == default
        {
            busy.remove(position);
        }
        before.push(default);
    }
}

/// The statement that sets a variable before anything can read it or jump away.
fn first_overwrite(stmts: &[Stmt], var: Var) -> Option<usize> {
    let is_relevant = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Assign(target, value) => target.mentions(var) || value.mentions(var),
        _ => true,
    };
    let position = stmts.iter().position(is_relevant)?;
    matches!(&stmts[position].kind, StmtKind::Assign(target, value) if *target == Expr::Var(var) && !value.mentions(var)).then_some(position)
}

pub(super) fn tidy_if(stmt: &mut Stmt) {
    let StmtKind::If(condition, then, otherwise) = &mut stmt.kind else { return };
    let is_lone_if = |side: &[Stmt]| matches!(side, [Stmt { kind: StmtKind::If(..), .. }]);
    if then.is_empty() || is_lone_if(then) && !otherwise.is_empty() && !is_lone_if(otherwise) {
        condition.negate();
        std::mem::swap(then, otherwise);
    }
    if let [Stmt { kind: StmtKind::If(inner, body, nothing), sources }] = then.as_mut_slice()
        && otherwise.is_empty()
        && nothing.is_empty()
        && condition.size() + inner.size() <= MOST_CONDITION_SIZE
    {
        *condition = Expr::binary(Binary::And, condition.take(), inner.take());
        stmt.sources.append(sources);
        *then = std::mem::take(body);
    }
}

/// The condition for staying, if the statement is `if (c) break;`.
fn staying_condition(stmt: Option<&Stmt>) -> Option<Expr> {
    match &stmt?.kind {
        StmtKind::If(condition, then, otherwise)
            if otherwise.is_empty() && then.len() == 1 && ends_with(then, &StmtKind::Break) =>
        {
            Some(condition.clone().negated())
        }
        _ => None,
    }
}

fn continues(stmts: &[Stmt]) -> bool {
    stmts.iter().any(|stmt| match &stmt.kind {
        StmtKind::If(..) | StmtKind::Switch(..) => stmt.blocks().any(|block| continues(block)),
        kind => *kind == StmtKind::Continue,
    })
}

/// Whether an assignment can move behind the statements that follow it.
fn may_go_last(stmts: &[Stmt], position: usize) -> bool {
    let (moved, later) = (&stmts[position], &stmts[position + 1..]);
    let (Some(var), StmtKind::Assign(_, value)) = (moved.assigned(), &moved.kind) else { return false };
    later.iter().all(|other| match (other.assigned(), &other.kind) {
        (Some(set), StmtKind::Assign(_, own)) => {
            set != var && !value.mentions(set) && !own.mentions(var) && (own.is_arithmetic() || value.is_arithmetic())
        }
        _ => false,
    })
}

/// `before` holds the statements that precede the loop, one of which may become a `for`'s start.
fn choose_loop_kind(stmt: &mut Stmt, before: &mut Vec<Stmt>) {
    let StmtKind::Loop(kind @ LoopKind::Forever, body) = &mut stmt.kind else { return };
    if let Some(condition) = staying_condition(body.first()) {
        stmt.sources = body.remove(0).sources;
        let steps = (0..body.len()).rev().take(if body.len() > 1 && !continues(body) { MOST_PASSED } else { 0 }).find_map(|step| {
            let counter = body[step].assigned().filter(|&counter| condition.mentions(counter) && may_go_last(body, step))?;
            let start = before.iter().rev().take(MOST_PASSED).position(|start| start.assigned() == Some(counter));
            let is_step = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Assign(_, value) if value.mentions(counter) && !matches!(value, Expr::Choice(_)));
            Some([before.len() - (1 + start?), step]).filter(|&[start, _]| may_go_last(before, start) && is_step(&body[step]))
        });
        *kind = match steps {
            Some([start, step]) => {
                let steps = [before.remove(start), body.remove(step)];
                stmt.sources.extend(steps.iter().flat_map(|own| own.sources.iter().copied()));
                LoopKind::For(Box::new(condition), Box::new(steps))
            }
            None => LoopKind::While(Box::new(condition)),
        };
    } else if let Some(condition) = staying_condition(body.last())
        && !continues(body)
    {
        stmt.sources = body.pop().map(|test| test.sources).unwrap_or_default();
        *kind = LoopKind::DoWhile(Box::new(condition));
    }
}
