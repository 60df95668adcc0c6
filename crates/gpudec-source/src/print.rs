//! Statements and expressions as text.

use std::fmt::Write;
use std::slice::from_ref;

use cranelift_entity::SecondaryMap;

use crate::names::Namer;
use crate::syntax::{Binary, Expr, LoopKind, Order, Stmt, StmtKind, Unary, Var, Variables};
use crate::wrap::{self, WIDTH};

const INDENT: &str = "    ";

/// How tightly an expression binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Choice,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Order,
    Shift,
    Sum,
    Product,
    Prefix,
    Postfix,
}

fn operator(op: Binary) -> (&'static str, Precedence) {
    match op {
        Binary::Mul => ("*", Precedence::Product),
        Binary::Div => ("/", Precedence::Product),
        Binary::Rem => ("%", Precedence::Product),
        Binary::Add => ("+", Precedence::Sum),
        Binary::Sub => ("-", Precedence::Sum),
        Binary::Shl => ("<<", Precedence::Shift),
        Binary::Shr => (">>", Precedence::Shift),
        Binary::Compare(order) | Binary::CompareFloats(order) => {
            let symbol = match order {
                Order::Less => "<",
                Order::LessOrEqual => "<=",
                Order::Greater => ">",
                Order::GreaterOrEqual => ">=",
            };
            (symbol, Precedence::Order)
        }
        Binary::Equal => ("==", Precedence::Equality),
        Binary::NotEqual => ("!=", Precedence::Equality),
        Binary::BitAnd => ("&", Precedence::BitAnd),
        Binary::BitXor => ("^", Precedence::BitXor),
        Binary::BitOr => ("|", Precedence::BitOr),
        Binary::And => ("&&", Precedence::And),
        Binary::Or => ("||", Precedence::Or),
    }
}

fn precedence(expr: &Expr) -> Precedence {
    match expr {
        Expr::Binary(op, _) => operator(*op).1,
        Expr::Choice(_) => Precedence::Choice,
        Expr::Unary(..) | Expr::Cast(..) => Precedence::Prefix,
        _ => Precedence::Postfix,
    }
}

/// The loosest operand that needs no parentheses. Stricter than C where readers, and compilers' warnings, want it.
fn loosest_operand(own: Precedence) -> Precedence {
    match own {
        Precedence::Or | Precedence::And => Precedence::Equality,
        Precedence::Equality | Precedence::Order => Precedence::Sum,
        Precedence::Sum => Precedence::Product,
        _ => Precedence::Prefix,
    }
}

/// Whether statements need no braces.
fn is_plain(stmts: &[Stmt]) -> bool {
    matches!(stmts, [only] if !matches!(only.kind, StmtKind::If(..) | StmtKind::Loop(..) | StmtKind::Switch(..) | StmtKind::Declare(..)))
}

/// Where only its truth matters, `(x & 4) != 0` is `x & 4`.
fn truth(condition: &Expr) -> &Expr {
    match condition {
        Expr::Binary(Binary::NotEqual, sides)
            if matches!(sides[0], Expr::Binary(Binary::BitAnd, _)) && sides[1] == Expr::atom(0) =>
        {
            &sides[0]
        }
        _ => condition,
    }
}

/// Masks, and numbers that are not round, are hexadecimal.
pub fn digits(magnitude: u64, is_mask: bool) -> String {
    let is_round = magnitude < 100_000 || magnitude.is_multiple_of(1000);
    // With room for a suffix.
    let mut text = String::with_capacity(24);
    _ = if magnitude > 15 && is_mask || !is_round {
        write!(text, "{magnitude:#x}")
    } else {
        write!(text, "{magnitude}")
    };
    text
}

/// Text that cannot end the comment that it stands in.
pub fn comment_text(text: &str) -> String {
    let printable: String =
        text.chars().map(|letter| if letter == ' ' || letter.is_ascii_graphic() { letter } else { '_' }).collect();
    printable.replace("*/", "* /").replace("/*", "/ *").replace('\\', "/").replace("??", "? ?")
}

/// Joins items with commas, starting a new line where one would grow too long.
pub fn wrap_list(start: &str, items: impl IntoIterator<Item = String>, indent: usize) -> String {
    let mut text = start.to_owned();
    let mut column = start.len() - start.rfind('\n').map_or(0, |newline| newline + 1);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 && column + item.len() + 3 > WIDTH {
            text.push_str(",\n");
            text.extend(std::iter::repeat_n(' ', indent));
            column = indent;
        } else if index > 0 {
            text.push_str(", ");
            column += 2;
        }
        column += item.len();
        text.push_str(&item);
    }
    text
}

pub struct Printer<'a> {
    variables: &'a Variables,
    /// Variables are named as they first appear, so that numbers count upward.
    names: SecondaryMap<Var, Option<String>>,
    namer: &'a mut Namer,
    annotate: bool,
    depth: usize,
    /// How many expressions the one being written is inside.
    nesting: u32,
    /// A loop's counter is still declared after the loop.
    pub keeps_counters: bool,
    /// What stands before each loop.
    pub loop_attribute: &'static str,
    /// What stands before each `if`.
    pub branch_attribute: &'static str,
    pub text: String,
}

impl<'a> Printer<'a> {
    pub fn new(variables: &'a Variables, namer: &'a mut Namer, annotate: bool) -> Printer<'a> {
        Printer {
            variables,
            names: SecondaryMap::new(),
            namer,
            annotate,
            depth: 0,
            nesting: 0,
            keeps_counters: false,
            loop_attribute: "",
            branch_attribute: "",
            text: String::new(),
        }
    }

    fn name(&mut self, var: Var) -> &str {
        self.names[var].get_or_insert_with(|| self.namer.name(&self.variables[var].role))
    }

    pub fn declaration(&mut self, var: Var) -> String {
        let variable = &self.variables[var];
        let gap = if variable.ty.ends_with('*') { "" } else { " " };
        format!("{}{gap}{}{}", variable.ty, self.name(var), variable.dimensions)
    }

    fn line(&mut self, text: &str, origin: Option<u64>) {
        let start = self.text.len();
        self.text.extend(std::iter::repeat_n(INDENT, self.depth));
        wrap::fill(&mut self.text, text, INDENT.len() * self.depth);
        self.text.push('\n');
        if let Some(origin) = origin.filter(|_| self.annotate) {
            let lines = self.text.split_off(start);
            self.text.push_str(&lines.replace('\n', &format!(" // {origin:#x}\n")));
        }
    }

    pub fn block(&mut self, stmts: &[Stmt]) {
        let mark = self.namer.mark();
        self.depth += 1;
        stmts.iter().for_each(|stmt| self.statement(stmt));
        self.depth -= 1;
        self.namer.release(mark);
    }

    fn statement(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::If(..) => self.if_chain(stmt),
            StmtKind::Switch(selector, cases) => self.switch(selector, cases, stmt.origin),
            StmtKind::Loop(kind, body) => self.repetition(kind, body, stmt.origin),
            _ => {
                let text = self.simple(stmt) + ";";
                self.line(&text, stmt.origin);
            }
        }
    }

    fn repetition(&mut self, kind: &LoopKind, body: &[Stmt], origin: Option<u64>) {
        let (mark, gap) = (self.namer.mark(), wrap::marker(0));
        let head = match kind {
            LoopKind::Forever => "while (true)".to_owned(),
            LoopKind::While(test) => format!("while ({})", self.part(truth(test))),
            LoopKind::DoWhile(_) => "do".to_owned(),
            LoopKind::For(test, steps) => format!(
                "for ({};{gap}{};{gap}{})",
                self.simple(&steps[0]),
                self.part(truth(test)),
                self.simple(&steps[1])
            ),
        };
        let is_braced = !is_plain(body) || matches!(kind, LoopKind::DoWhile(_));
        self.line(&format!("{}{head}{}", self.loop_attribute, if is_braced { " {" } else { "" }), origin);
        self.block(body);
        if let LoopKind::DoWhile(test) = kind {
            let tail = format!("}} while ({});", self.part(truth(test)));
            self.line(&tail, None);
        } else if is_braced {
            self.line("}", None);
        }
        if !self.keeps_counters {
            self.namer.release(mark);
        }
    }

    fn switch(&mut self, selector: &Expr, cases: &[(Vec<Expr>, Vec<Stmt>)], origin: Option<u64>) {
        let head = format!("switch ({}) {{", self.part(selector));
        self.line(&head, origin);
        for (labels, body) in cases {
            let mut lines: Vec<String> = labels.iter().map(|label| format!("case {}:", self.part(label))).collect();
            let declares = body.iter().any(|stmt| matches!(stmt.kind, StmtKind::Declare(..)));
            let last = lines.pop().unwrap_or_else(|| "default:".to_owned()) + if declares { " {" } else { "" };
            lines.iter().chain([&last]).for_each(|line| self.line(line, None));
            self.block(body);
            if declares {
                self.line("}", None);
            }
        }
        self.line("}", None);
    }

    /// A chain has braces on all its branches, unless each is one plain statement.
    fn if_chain(&mut self, mut stmt: &Stmt) {
        let mut branches: Vec<(String, &[Stmt], Option<u64>)> = Vec::new();
        let mut conditions = Vec::new();
        while let StmtKind::If(condition, then, otherwise) = &stmt.kind {
            conditions.push(condition);
            let keyword = format!("{}{}if", if branches.is_empty() { "" } else { "else " }, self.branch_attribute);
            branches.push((keyword, then, stmt.origin));
            match otherwise.as_slice() {
                [next @ Stmt { kind: StmtKind::If(..), .. }] => stmt = next,
                _ => {
                    branches.extend((!otherwise.is_empty()).then(|| ("else".to_owned(), otherwise.as_slice(), None)));
                    break;
                }
            }
        }
        let braced = !branches.iter().all(|branch| is_plain(branch.1));
        for (index, (keyword, body, origin)) in branches.into_iter().enumerate() {
            let condition =
                conditions.get(index).map_or(String::new(), |condition| format!(" ({})", self.part(truth(condition))));
            let (close, open) = (if braced && index > 0 { "} " } else { "" }, if braced { " {" } else { "" });
            self.line(&format!("{close}{keyword}{condition}{open}"), origin);
            self.block(body);
        }
        if braced {
            self.line("}", None);
        }
    }

    /// A statement that nests nothing, without its semicolon.
    fn simple(&mut self, stmt: &Stmt) -> String {
        match &stmt.kind {
            StmtKind::Declare(var, None) => self.declaration(*var),
            StmtKind::Declare(var, Some(value)) => format!("{} = {}", self.declaration(*var), self.part(value)),
            StmtKind::Assign(target, value) => self.assignment(target, value),
            StmtKind::Eval(expr) => self.part(expr),
            StmtKind::Yield(expr) => format!("return {}", self.part(expr)),
            StmtKind::Break => "break".to_owned(),
            StmtKind::Continue => "continue".to_owned(),
            StmtKind::Return => "return".to_owned(),
            StmtKind::If(..) | StmtKind::Loop(..) | StmtKind::Switch(..) => String::new(),
        }
    }

    fn assignment(&mut self, target: &Expr, value: &Expr) -> String {
        use Binary::*;
        let place = self.part(target);
        if let Expr::Binary(op @ (Mul | Div | Rem | Add | Sub | Shl | Shr | BitAnd | BitXor | BitOr), operands) = value
        {
            let sides = if matches!(op, Mul | Add | BitAnd | BitXor | BitOr) { 2 } else { 1 };
            if let Some(side) = operands[..sides].iter().position(|operand| operand == target) {
                let (symbol, other) = (operator(*op).0, self.part(&operands[1 - side]));
                let is_step = matches!(op, Add | Sub) && other == "1" && precedence(target) == Precedence::Postfix;
                return if is_step { format!("{place}{symbol}{symbol}") } else { format!("{place} {symbol}= {other}") };
            }
        }
        format!("{place} = {}", self.part(value))
    }

    /// On one line.
    pub fn expr(&mut self, expr: Expr) -> String {
        if let Expr::Atom(text) = expr { text } else { wrap::unbroken(&self.part(&expr)) }
    }

    fn part(&mut self, expr: &Expr) -> String {
        let mut text = String::with_capacity(WIDTH);
        self.nested(expr, &mut text);
        text
    }

    fn nested(&mut self, expr: &Expr, out: &mut String) {
        self.nesting += 1;
        self.at_same_depth(expr, out);
        self.nesting -= 1;
    }

    fn enclosed(&mut self, [open, close]: [char; 2], exprs: &[Expr], out: &mut String) {
        out.push(open);
        for (index, expr) in exprs.iter().enumerate() {
            if index > 0 {
                out.extend([',', wrap::marker(self.nesting)]);
            }
            self.nested(expr, out);
        }
        out.push(close);
    }

    fn operand(&mut self, expr: &Expr, loosest: Precedence, out: &mut String) {
        if precedence(expr) < loosest { self.enclosed(['(', ')'], from_ref(expr), out) } else { self.nested(expr, out) }
    }

    fn at_same_depth(&mut self, expr: &Expr, out: &mut String) {
        let gap = wrap::marker(self.nesting);
        match expr {
            Expr::Var(var) => out.push_str(self.name(*var)),
            Expr::Atom(text) => out.push_str(text),
            Expr::Unary(op, operand) => {
                let symbol = match op {
                    Unary::Not => '!',
                    Unary::Complement => '~',
                    Unary::Negate => '-',
                    Unary::Dereference => '*',
                    Unary::AddressOf => '&',
                };
                out.push(symbol);
                let start = out.len();
                self.operand(operand, Precedence::Prefix, out);
                if out[start..].starts_with(symbol) {
                    out.insert(start, '(');
                    out.push(')');
                }
            }
            Expr::Binary(op, operands) => {
                let (symbol, own) = operator(*op);
                let chains = !matches!(own, Precedence::Equality | Precedence::Order | Precedence::Shift);
                let mut side =
                    |operand: &Expr, may_chain: bool, out: &mut String| match may_chain && precedence(operand) == own {
                        true => self.at_same_depth(operand, out),
                        false => self.operand(operand, loosest_operand(own), out),
                    };
                side(&operands[0], chains, out);
                out.push(gap);
                out.extend([symbol, " "]);
                side(&operands[1], matches!(op, Binary::And | Binary::Or), out);
            }
            Expr::Choice(operands) => {
                for (operand, symbol) in [(truth(&operands[0]), '?'), (&operands[1], ':')] {
                    self.operand(operand, Precedence::Or, out);
                    out.extend([gap, symbol, ' ']);
                }
                match &operands[2] {
                    further @ Expr::Choice(_) => self.at_same_depth(further, out),
                    last => self.nested(last, out),
                }
            }
            Expr::Cast(ty, operand) => {
                out.extend(["(", ty, ")"]);
                self.operand(operand, Precedence::Prefix, out);
            }
            Expr::Call(name, args) => {
                out.push_str(name);
                self.enclosed(['(', ')'], args, out);
            }
            Expr::Method(name, args) => {
                self.operand(&args[0], Precedence::Postfix, out);
                out.extend([".", name]);
                self.enclosed(['(', ')'], &args[1..], out);
            }
            Expr::Index(operands) => {
                self.operand(&operands[0], Precedence::Postfix, out);
                self.enclosed(['[', ']'], &operands[1..], out);
            }
            Expr::Member(whole, member) => {
                match &**whole {
                    Expr::Unary(Unary::Dereference, pointer) => {
                        self.operand(pointer, Precedence::Postfix, out);
                        out.push_str("[0]");
                    }
                    // A vector literal is a cast to the grammar, however much it looks like a call.
                    Expr::Call(name, _) if name.starts_with('(') => self.enclosed(['(', ')'], from_ref(whole), out),
                    _ => self.operand(whole, Precedence::Postfix, out),
                }
                out.extend([".", member]);
            }
            Expr::Arrow(pointer, member) => {
                self.operand(pointer, Precedence::Postfix, out);
                out.extend(["->", member]);
            }
            Expr::Initializer(items) => self.enclosed(['{', '}'], items, out),
            Expr::Remarked(expr, remark) => {
                self.operand(expr, Precedence::Postfix, out);
                out.extend([" /* ", &comment_text(remark), " */"]);
            }
        }
    }
}

/// Anything that could end the literal, or mislead a terminal, is escaped.
pub fn string_literal(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b'\n' => "\\n".to_owned(),
        b'\t' => "\\t".to_owned(),
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
