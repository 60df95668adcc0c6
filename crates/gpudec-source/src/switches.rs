//! Writes a chain of comparisons of one integer with constants as a `switch`.

use crate::syntax::{Binary, Expr, Stmt, StmtKind, Unary};

const FEWEST_LABELS: usize = 3;

pub fn form(stmts: &mut Vec<Stmt>) {
    for stmt in stmts {
        if let Some(switch) = as_switch(stmt) {
            stmt.kind = switch;
        }
        stmt.blocks_mut().for_each(form);
    }
}

fn is_integer(expr: &Expr) -> bool {
    match expr {
        Expr::Atom(text) => {
            text.starts_with(|first: char| first.is_ascii_digit())
                && !text.contains(['.', 'l', '-'])
                && (text.starts_with("0x") || !text.contains('e'))
        }
        Expr::Unary(Unary::Negate, magnitude) => is_integer(magnitude),
        _ => false,
    }
}

/// The constants for which a condition holds, if it compares only the selector. The first comparison sets that.
fn labels(condition: &Expr, selector: &mut Option<Expr>) -> Option<Vec<Expr>> {
    match condition {
        Expr::Binary(Binary::Or, sides) => Some([labels(&sides[0], selector)?, labels(&sides[1], selector)?].concat()),
        Expr::Binary(Binary::Equal, sides) if is_integer(&sides[1]) => {
            (*selector.get_or_insert_with(|| sides[0].clone()) == sides[0]).then(|| vec![sides[1].clone()])
        }
        _ => None,
    }
}

/// In a `switch`, `break` would mean something else, and one compiler refuses `continue`.
fn leaves_loop(stmts: &[Stmt]) -> bool {
    stmts.iter().any(|stmt| match &stmt.kind {
        StmtKind::If(_, then, otherwise) => leaves_loop(then) || leaves_loop(otherwise),
        kind => matches!(kind, StmtKind::Break | StmtKind::Continue),
    })
}

fn as_switch(stmt: &Stmt) -> Option<StmtKind> {
    let (mut selector, mut rest) = (None, std::slice::from_ref(stmt));
    let mut cases: Vec<(Vec<Expr>, &[Stmt])> = Vec::new();
    while let [Stmt { kind: StmtKind::If(condition, then, otherwise), .. }] = rest {
        let sides = [(condition.clone(), then, otherwise), (condition.clone().negated(), otherwise, then)];
        let is_new = |label: &Expr| !cases.iter().any(|case| case.0.contains(label));
        let found =
            sides.into_iter().find_map(|(test, body, other)| Some((labels(&test, &mut selector)?, body, other)));
        let Some((labels, body, other)) = found.filter(|found| found.0.iter().all(is_new)) else { break };
        cases.push((labels, body));
        rest = other;
    }
    let count = cases.iter().map(|case| case.0.len()).sum::<usize>();
    if cases.len() < 2 || count < FEWEST_LABELS || leaves_loop(std::slice::from_ref(stmt)) {
        return None;
    }
    cases.extend((!rest.is_empty()).then_some((Vec::new(), rest)));
    let closed = |(labels, body): (Vec<Expr>, &[Stmt])| {
        let returns = body.last().is_some_and(|last| matches!(last.kind, StmtKind::Return | StmtKind::Yield(_)));
        (labels, body.iter().cloned().chain((!returns).then(|| StmtKind::Break.into())).collect())
    };
    Some(StmtKind::Switch(selector?, cases.into_iter().map(closed).collect()))
}
