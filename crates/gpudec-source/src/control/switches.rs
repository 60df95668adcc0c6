//! Chains of comparisons of one integer with constants.
//!
//! A chain becomes one exit of the graph, so that its length costs no nesting. Until [`close`], `break` and `continue` in
//! its cases are those of the loop around it.

use cranelift_entity::EntitySet;
use gpudec_ir::{Block, Element};
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Exit, Graph};
use super::tidy::tidy_if;
use crate::syntax::{Binary, Case, Expr, Local, Locals, Sources, Stmt, StmtKind, Var};

const FEWEST_LABELS: usize = 3;
/// With no more labels, a switch that leaves a loop reads better as a chain.
const MOST_CHAINED: usize = 12;

/// A comparison that a condition makes, and its constant.
type Label<'a> = (&'a Expr, &'a Expr);

/// Those for which a condition is `holds`, if it is that for nothing else.
fn labels<'a>(condition: &'a Expr, holds: bool, found: &mut Vec<Label<'a>>) -> bool {
    let Expr::Binary(op, sides) = condition else { return false };
    match (op, holds) {
        (Binary::Or, true) | (Binary::And, false) => sides.iter().all(|side| labels(side, holds, found)),
        (Binary::Equal, true) | (Binary::NotEqual, false) => {
            found.push((&sides[0], &sides[1]));
            sides[1].as_literal().is_some_and(|(own, _)| own.element.ty.is_int() && own.element.ty.bits() <= 32)
        }
        _ => false,
    }
}

impl Graph {
    pub(super) fn form_switches(&mut self) {
        let (dominators, mut absorbed) = (self.dominators(), EntitySet::new());
        for &head in &dominators.order {
            if !absorbed.contains(head)
                && let Some(exit) = self.chain(head, &|block| dominators.predecessors[block].len() == 1, &mut absorbed)
            {
                self.nodes[head].exit = exit;
            }
        }
    }

    fn chain(
        &self,
        head: Block,
        has_one_entry: &dyn Fn(Block) -> bool,
        absorbed: &mut EntitySet<Block>,
    ) -> Option<Exit> {
        let (mut selector, mut seen, mut sources) = (None, FxHashSet::default(), Sources::new());
        let (mut cases, mut numbers, mut tests) = (Vec::<(Block, Vec<Expr>)>::new(), FxHashMap::default(), Vec::new());
        let mut rest = head;
        while let Exit::Branch { condition, sources: own, targets } = &self.nodes[rest].exit
            && (rest == head || has_one_entry(rest) && self.nodes[rest].stmts.is_empty())
        {
            let (mut found, side) =
                (Vec::new(), usize::from(matches!(condition, Expr::Binary(Binary::NotEqual | Binary::And, _))));
            let is_new = |&(compared, label): &Label| {
                let number = label
                    .as_literal()
                    .map(|(own, minus)| if minus { (own.bits as u32).wrapping_neg() } else { own.bits as u32 });
                *selector.get_or_insert_with(|| compared.clone()) == *compared && seen.insert(number)
            };
            if !labels(condition, side == 0, &mut found) || !found.iter().all(is_new) {
                break;
            }
            let is_like = |case: &&(Block, _)| has_one_entry(targets[side]) && self.are_alike(case.0, targets[side]);
            let target = cases.last().filter(is_like).map_or(targets[side], |case| case.0);
            let number = *numbers.entry(target).or_insert(cases.len());
            cases.extend((number == cases.len()).then(|| (target, Vec::new())));
            cases[number].1.extend(found.iter().map(|label| label.1.clone()));
            sources.extend_from_slice(own);
            tests.push(rest);
            rest = targets[1 - side];
        }
        absorbed.extend(tests);
        cases.retain(|case| case.0 != rest);
        if cases.len() < 2 || cases.iter().map(|case| case.1.len()).sum::<usize>() < FEWEST_LABELS {
            return None;
        }
        let (targets, labels) = cases.into_iter().chain([(rest, Vec::new())]).unzip();
        Some(Exit::Switch { selector: selector?, sources, labels, targets })
    }
}

/// Gives `break` in each switch the meaning that it has in C. One compiler refuses `continue` there, so that goes too.
pub fn close(stmts: &mut Vec<Stmt>, locals: &mut Locals) {
    for mut stmt in std::mem::take(stmts) {
        stmt.blocks_mut().for_each(|block| close(block, locals));
        let StmtKind::Switch(selector, cases) = &mut stmt.kind else {
            stmts.push(stmt);
            continue;
        };
        cases.pop_if(|case| case.labels.is_empty() && case.body.is_empty());
        let is_short = cases.iter().map(|case| case.labels.len()).sum::<usize>() <= MOST_CHAINED;
        if is_short && cases.iter().any(|case| leaves_loop(&case.body)) {
            stmts.extend(as_chain(selector, std::mem::take(cases), &stmt.sources));
            continue;
        }
        let mut flags = [("leaves", StmtKind::Break, None), ("again", StmtKind::Continue, None)];
        cases.iter_mut().for_each(|case| jump_by_flags(&mut case.body, &mut flags, locals));
        let used = flags.into_iter().filter_map(|(_, jump, flag)| Some((flag?, jump)));
        stmts.extend(used.clone().map(|(flag, _)| Stmt::assign(flag, Expr::truth(false))));
        stmts.push(stmt);
        stmts.extend(used.map(|(flag, jump)| Stmt::when(flag.into(), vec![jump.into()])));
    }
}

fn leaves_loop(stmts: &[Stmt]) -> bool {
    stmts.iter().any(|stmt| match &stmt.kind {
        StmtKind::If(_, then, otherwise) => leaves_loop(then) || leaves_loop(otherwise),
        kind => matches!(kind, StmtKind::Break | StmtKind::Continue),
    })
}

fn as_chain(selector: &Expr, cases: Vec<Case>, sources: &Sources) -> Vec<Stmt> {
    cases.into_iter().rfold(Vec::new(), |otherwise, Case { labels, body }| {
        let tests = labels.into_iter().map(|label| Expr::binary(Binary::Equal, selector.clone(), label));
        let Some(test) = tests.reduce(|any, own| Expr::binary(Binary::Or, any, own)) else { return body };
        let mut stmt = Stmt::from(StmtKind::If(test, body, otherwise)).of(sources);
        tidy_if(&mut stmt);
        vec![stmt]
    })
}

fn jump_by_flags(stmts: &mut Vec<Stmt>, flags: &mut [(&'static str, StmtKind, Option<Var>)], locals: &mut Locals) {
    for mut stmt in std::mem::take(stmts) {
        if let StmtKind::If(..) = stmt.kind {
            stmt.blocks_mut().for_each(|side| jump_by_flags(side, flags, locals));
        } else if let Some((role, _, flag)) = flags.iter_mut().find(|own| own.1 == stmt.kind) {
            let flag = *flag.get_or_insert_with(|| locals.push(Local::new(*role, Element::BOOL)));
            stmts.push(Stmt::assign(flag, Expr::truth(true)));
            stmt.kind = StmtKind::Break;
        }
        stmts.push(stmt);
    }
}
