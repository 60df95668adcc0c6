//! Statements, with their braces and indents.

use std::ops::Range;

use gpudec_ir::{Element, Value};

use super::exprs::{Precedence, operator, precedence, truth};
use super::{Printer, Spelling, wrap};
use crate::syntax::{Binary, Case, Expr, LoopKind, Sources, Stmt, StmtKind};

const INDENT: &str = "    ";

/// Whether statements need no braces.
fn is_plain(stmts: &[Stmt]) -> bool {
    matches!(stmts, [only] if only.blocks().next().is_none() && !matches!(only.kind, StmtKind::Declare(..)))
}

impl<S: Spelling> Printer<'_, S> {
    /// Writes the body of a function after its head, and gives the spans.
    pub fn body(mut self, stmts: &[Stmt]) -> Vec<(Range<usize>, Sources)> {
        self.out.push_str("\n{\n");
        self.block(stmts);
        self.out.push_str("}\n");
        self.namer.release(self.first_name);
        self.spans.unwrap_or_default()
    }

    fn start_line(&mut self, words: &[&str]) {
        self.breaks.clear();
        self.line_start = self.out.len();
        self.out.extend(std::iter::repeat_n(INDENT, self.depth));
        self.out.extend(words.iter().copied());
    }

    fn end_line(&mut self, text: &str, sources: &[Value]) {
        self.out.push_str(text);
        wrap::fill(self.out, self.line_start, INDENT.len() * self.depth, &self.breaks);
        self.out.push('\n');
        if let (Some(spans), [_, ..]) = (&mut self.spans, sources) {
            spans.push((self.line_start..self.out.len(), sources.into()));
        }
    }

    fn line(&mut self, text: &str) {
        self.start_line(&[]);
        self.end_line(text, &[]);
    }

    fn block(&mut self, stmts: &[Stmt]) {
        let mark = self.namer.mark();
        self.depth += 1;
        stmts.iter().for_each(|stmt| self.statement(stmt));
        self.depth -= 1;
        self.namer.release(mark);
    }

    fn statement(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::If(..) => self.if_chain(stmt),
            StmtKind::Switch(selector, cases) => self.switch(selector, cases, &stmt.sources),
            StmtKind::Loop(kind, body) => self.repetition(kind, body, &stmt.sources),
            _ => {
                self.start_line(&[]);
                self.simple(stmt);
                self.end_line(";", &stmt.sources);
            }
        }
    }

    fn repetition(&mut self, kind: &LoopKind, body: &[Stmt], sources: &[Value]) {
        let (mark, is_tested_last) = (self.namer.mark(), matches!(kind, LoopKind::DoWhile(_) | LoopKind::Once));
        self.start_line(&[self.style.loop_attribute]);
        match kind {
            LoopKind::Forever => self.out.push_str("while (true)"),
            LoopKind::While(test) => self.condition("while (", test),
            LoopKind::DoWhile(_) | LoopKind::Once => self.out.push_str("do"),
            LoopKind::For(test, steps) => {
                self.out.push_str("for (");
                self.simple(&steps[0]);
                self.out.push(';');
                self.gap();
                self.expr(truth(test));
                self.out.push(';');
                self.gap();
                self.simple(&steps[1]);
                self.out.push(')');
            }
        }
        let is_braced = !is_plain(body) || is_tested_last;
        self.end_line(if is_braced { " {" } else { "" }, if is_tested_last { &[] } else { sources });
        self.block(body);
        match kind {
            LoopKind::DoWhile(test) => {
                self.start_line(&[]);
                self.condition("} while (", test);
                self.end_line(";", sources);
            }
            LoopKind::Once => self.line("} while (false);"),
            _ if is_braced => self.line("}"),
            _ => {}
        }
        if !self.style.keeps_counters {
            self.namer.release(mark);
        }
    }

    fn condition(&mut self, opening: &str, test: &Expr) {
        self.out.push_str(opening);
        self.expr(truth(test));
        self.out.push(')');
    }

    fn switch(&mut self, selector: &Expr, cases: &[Case], sources: &[Value]) {
        self.start_line(&["switch ("]);
        self.expr(selector);
        self.end_line(") {", sources);
        for Case { labels, body } in cases {
            let declares = body.iter().any(|stmt| matches!(stmt.kind, StmtKind::Declare(..)));
            for position in 0..labels.len().max(1) {
                self.start_line(&[if labels.is_empty() { "default" } else { "case " }]);
                labels.get(position).inspect(|label| self.expr(label));
                self.end_line(if declares && position + 1 >= labels.len() { ": {" } else { ":" }, &[]);
            }
            self.block(body);
            if !body.last().is_some_and(Stmt::is_jump) {
                self.block(&[StmtKind::Break.into()]);
            }
            if declares {
                self.line("}");
            }
        }
        self.line("}");
    }

    /// A chain has braces on all its branches, unless each is one plain statement.
    fn if_chain(&mut self, first: &Stmt) {
        let chain = std::iter::successors(Some(first), |stmt| match &stmt.kind {
            StmtKind::If(_, _, otherwise) => {
                otherwise.first().filter(|next| otherwise.len() == 1 && matches!(next.kind, StmtKind::If(..)))
            }
            _ => None,
        });
        let last = chain.clone().last().and_then(|last| last.blocks().nth(1)).filter(|otherwise| !otherwise.is_empty());
        let is_braced = !chain.clone().filter_map(|stmt| stmt.blocks().next()).chain(last).all(|body| is_plain(body));
        let (otherwise, open) = if is_braced { ("} else", " {") } else { ("else", "") };
        for (index, stmt) in chain.enumerate() {
            let StmtKind::If(condition, then, _) = &stmt.kind else { break };
            self.start_line(&[otherwise, " ", self.style.branch_attribute][if index == 0 { 2 } else { 0 }..]);
            self.condition("if (", condition);
            self.end_line(open, &stmt.sources);
            self.block(then);
        }
        if let Some(body) = last {
            self.start_line(&[otherwise]);
            self.end_line(open, &[]);
            self.block(body);
        }
        if is_braced {
            self.line("}");
        }
    }

    /// A statement that nests nothing, without its semicolon.
    fn simple(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Declare(var, value) => {
                self.declaration(*var);
                value.iter().for_each(|value| self.after(" = ", value));
            }
            StmtKind::Assign(target, value) => self.assignment(target, value),
            StmtKind::Eval(expr) => self.expr(expr),
            StmtKind::Yield(expr) => self.after("return ", expr),
            StmtKind::Break => self.out.push_str("break"),
            StmtKind::Continue => self.out.push_str("continue"),
            StmtKind::Return => self.out.push_str("return"),
            StmtKind::If(..) | StmtKind::Loop(..) | StmtKind::Switch(..) => {}
        }
    }

    fn after(&mut self, text: &str, expr: &Expr) {
        self.out.push_str(text);
        self.expr(expr);
    }

    fn assignment(&mut self, target: &Expr, value: &Expr) {
        use Binary::*;
        self.expr(target);
        if let Expr::Binary(op @ (Mul | Div | Rem | Add | Sub | Shl | Shr | BitAnd | BitXor | BitOr), operands) = value
        {
            let sides = if matches!(op, Mul | Add | BitAnd | BitXor | BitOr) { 2 } else { 1 };
            if let Some(side) = operands[..sides].iter().position(|operand| operand == target) {
                let (symbol, other) = (operator(*op).0, &operands[1 - side]);
                let is_one = matches!(other, Expr::Literal(one) if one.is_loose || one.element == Element::INT);
                if matches!(op, Add | Sub) && is_one && other.is_int(1) && precedence(target) == Precedence::Postfix {
                    return self.out.extend([symbol, symbol]);
                }
                self.out.extend([" ", symbol]);
                return self.after("= ", other);
            }
        }
        self.after(" = ", value);
    }
}
