//! Statements and expressions as text.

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
pub fn digits(magnitude: u128, is_mask: bool) -> String {
    let is_round = magnitude < 100_000 || magnitude.is_multiple_of(1000);
    if magnitude > 15 && is_mask || !is_round { format!("{magnitude:#x}") } else { magnitude.to_string() }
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
        let separator = match index {
            0 => String::new(),
            _ if column + item.len() + 3 > WIDTH => format!(",\n{:indent$}", ""),
            _ => ", ".to_owned(),
        };
        column = item.len() + if separator.contains('\n') { indent } else { column + separator.len() };
        text.extend([separator, item]);
    }
    text
}

pub struct Printer<'a> {
    variables: &'a Variables,
    /// Variables are named as they first appear, so that numbers count upward.
    names: SecondaryMap<Var, Option<String>>,
    namer: Namer,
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
    pub fn new(variables: &'a Variables, namer: Namer, annotate: bool) -> Printer<'a> {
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

    fn name(&mut self, var: Var) -> String {
        self.names[var].get_or_insert_with(|| self.namer.name(&self.variables[var].role)).clone()
    }

    pub fn declaration(&mut self, var: Var) -> String {
        let variable = &self.variables[var];
        let gap = if variable.ty.ends_with('*') { "" } else { " " };
        format!("{}{gap}{}{}", variable.ty, self.name(var), variable.dimensions)
    }

    fn line(&mut self, text: &str, origin: Option<u64>) {
        let start = self.text.len();
        self.text.push_str(&INDENT.repeat(self.depth));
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

    fn operand(&mut self, expr: &Expr, loosest: Precedence) -> String {
        let text = self.part(expr);
        if precedence(expr) < loosest { format!("({text})") } else { text }
    }

    fn list(&mut self, exprs: &[Expr]) -> String {
        exprs.iter().map(|expr| self.part(expr)).collect::<Vec<_>>().join(&format!(",{}", wrap::marker(self.nesting)))
    }

    /// On one line.
    pub fn expr(&mut self, expr: &Expr) -> String {
        wrap::unbroken(&self.part(expr))
    }

    fn part(&mut self, expr: &Expr) -> String {
        self.nesting += 1;
        let text = self.at_same_depth(expr);
        self.nesting -= 1;
        text
    }

    fn at_same_depth(&mut self, expr: &Expr) -> String {
        let gap = wrap::marker(self.nesting);
        match expr {
            Expr::Var(var) => self.name(*var),
            Expr::Atom(text) => text.clone(),
            Expr::Unary(op, operand) => {
                let symbol = match op {
                    Unary::Not => '!',
                    Unary::Complement => '~',
                    Unary::Negate => '-',
                    Unary::Dereference => '*',
                    Unary::AddressOf => '&',
                };
                let operand = self.operand(operand, Precedence::Prefix);
                if operand.starts_with(symbol) { format!("{symbol}({operand})") } else { format!("{symbol}{operand}") }
            }
            Expr::Binary(op, operands) => {
                let (symbol, own) = operator(*op);
                let chains = |operand: &Expr| {
                    precedence(operand) == own
                        && !matches!(own, Precedence::Equality | Precedence::Order | Precedence::Shift)
                };
                let regroups = matches!(op, Binary::And | Binary::Or);
                let [left, right] = [(&operands[0], true), (&operands[1], regroups)].map(|(operand, may_chain)| {
                    if may_chain && chains(operand) {
                        self.at_same_depth(operand)
                    } else {
                        self.operand(operand, loosest_operand(own))
                    }
                });
                format!("{left}{gap}{symbol} {right}")
            }
            Expr::Choice(operands) => {
                let [test, then] =
                    [truth(&operands[0]), &operands[1]].map(|operand| self.operand(operand, Precedence::Or));
                let otherwise = if let Expr::Choice(_) = operands[2] {
                    self.at_same_depth(&operands[2])
                } else {
                    self.part(&operands[2])
                };
                format!("{test}{gap}? {then}{gap}: {otherwise}")
            }
            Expr::Cast(ty, operand) => format!("({ty}){}", self.operand(operand, Precedence::Prefix)),
            Expr::Call(name, args) => format!("{name}({})", self.list(args)),
            Expr::Method(name, args) => {
                format!("{}.{name}({})", self.operand(&args[0], Precedence::Postfix), self.list(&args[1..]))
            }
            Expr::Index(operands) => {
                format!("{}[{}]", self.operand(&operands[0], Precedence::Postfix), self.part(&operands[1]))
            }
            Expr::Member(whole, member) => match &**whole {
                Expr::Unary(Unary::Dereference, pointer) => {
                    format!("{}[0].{member}", self.operand(pointer, Precedence::Postfix))
                }
                // A vector literal is a cast to the grammar, however much it looks like a call.
                Expr::Call(name, _) if name.starts_with('(') => format!("({}).{member}", self.part(whole)),
                _ => format!("{}.{member}", self.operand(whole, Precedence::Postfix)),
            },
            Expr::Arrow(pointer, member) => format!("{}->{member}", self.operand(pointer, Precedence::Postfix)),
            Expr::Initializer(items) => format!("{{{}}}", self.list(items)),
            Expr::Remarked(expr, remark) => {
                format!("{} /* {} */", self.operand(expr, Precedence::Postfix), comment_text(remark))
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
