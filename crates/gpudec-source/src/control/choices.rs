//! Moves between `?:` and `if`, toward whichever says less.

use cranelift_entity::SecondaryMap;

use crate::syntax::{Binary, Expr, Local, Locals, Stmt, StmtKind, Var};

/// The most nodes in a choice that was an `if`.
const MOST_CHOICE_SIZE: usize = 24;

pub struct Choices<'a> {
    pub locals: &'a Locals,
    pub mentions: SecondaryMap<Var, u32>,
    /// Whether an `if` that only sets this variable may become a choice.
    pub may_choose: fn(&Local) -> bool,
}

/// The condition of `x = c ? y : x` or `x = c ? x : y`, whether it must hold, and `x = y`.
fn as_update(stmt: &Stmt) -> Option<(&Expr, bool, Stmt)> {
    let StmtKind::Assign(target @ Expr::Var(_), Expr::Choice(parts)) = &stmt.kind else { return None };
    let kept = parts[1..].iter().position(|part| part == target)?;
    Some((
        &parts[0],
        kept == 1,
        Stmt::from(StmtKind::Assign(target.clone(), parts[2 - kept].clone())).of(&stmt.sources),
    ))
}

impl Choices<'_> {
    pub fn settle(&self, stmts: &mut Vec<Stmt>) {
        let mut rest = std::mem::take(stmts).into_iter().peekable();
        while let Some(mut stmt) = rest.next() {
            stmt.blocks_mut().for_each(|block| self.settle(block));
            let is_scalar = |var: Var| self.locals[var].ty.as_number().is_none_or(|own| !own.ty.is_vector());
            let (Some((condition, holds, first)), true) = (as_update(&stmt), stmt.assigned().is_some_and(is_scalar))
            else {
                stmts.push(self.as_choice(&stmt).unwrap_or(stmt));
                continue;
            };
            let (mut sides, mut count) = ([Vec::new(), Vec::new()], 1);
            sides[usize::from(!holds)].push(first);
            let is_alike = |next: &Stmt| {
                matches!(condition, Expr::Var(_))
                    && as_update(next).is_some_and(|own| {
                        own.0 == condition && next.assigned().map(Expr::Var).as_ref() != Some(condition)
                    })
            };
            while let Some((_, holds, update)) = rest.next_if(is_alike).as_ref().and_then(as_update) {
                sides[usize::from(!holds)].push(update);
                count += 1;
            }
            let is_own_flag = |last: &mut Stmt| {
                last.assigned().is_some_and(|flag| *condition == Expr::Var(flag) && self.mentions[flag] == count + 1)
            };
            let (condition, sources) = match stmts.pop_if(is_own_flag) {
                Some(Stmt { kind: StmtKind::Assign(_, test), sources }) => (test, sources),
                _ => (condition.clone(), stmt.sources.clone()),
            };
            let [then, otherwise] = sides;
            let kind = if then.is_empty() {
                StmtKind::If(condition.negated(), otherwise, then)
            } else {
                StmtKind::If(condition, then, otherwise)
            };
            stmts.push(Stmt { kind, sources });
        }
    }

    fn as_choice(&self, stmt: &Stmt) -> Option<Stmt> {
        let StmtKind::If(condition, then, otherwise) = &stmt.kind else { return None };
        let ([then], [otherwise]) = (then.as_slice(), otherwise.as_slice()) else { return None };
        let (StmtKind::Assign(_, first), StmtKind::Assign(_, second)) = (&then.kind, &otherwise.kind) else {
            return None;
        };
        let var =
            then.assigned().filter(|&var| otherwise.assigned() == Some(var) && (self.may_choose)(&self.locals[var]))?;
        let choice = Expr::choice(condition.clone(), first.clone(), second.clone());
        let is_update = |value: &Expr| matches!(value, Expr::Binary(op, sides) if sides.contains(&Expr::Var(var)) && *op != Binary::Equal);
        (choice.size() <= MOST_CHOICE_SIZE && !is_update(first) && !is_update(second))
            .then(|| Stmt::assign(var, choice).of(&[&stmt.sources[..], &then.sources, &otherwise.sources].concat()))
    }
}
