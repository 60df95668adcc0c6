//! Expressions, with the parentheses that they need.

use std::fmt::Write;
use std::slice::from_ref;

use super::{Arguments, Break, MemberName, Printer, Spelling, comment_text, string_literal, swizzle};
use crate::syntax::{Binary, CallExpr, Called, Expr, Relation, Selector, Unary};

/// How tightly an expression binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precedence {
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

pub(super) fn operator(op: Binary) -> (&'static str, Precedence) {
    match op {
        Binary::Mul => ("*", Precedence::Product),
        Binary::Div => ("/", Precedence::Product),
        Binary::Rem => ("%", Precedence::Product),
        Binary::Add => ("+", Precedence::Sum),
        Binary::Sub => ("-", Precedence::Sum),
        Binary::Shl => ("<<", Precedence::Shift),
        Binary::Shr => (">>", Precedence::Shift),
        Binary::Compare(relation) | Binary::CompareFloats(relation) => {
            let symbol = match relation {
                Relation::Less => "<",
                Relation::LessOrEqual => "<=",
                Relation::Greater => ">",
                Relation::GreaterOrEqual => ">=",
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

pub(super) fn precedence(expr: &Expr) -> Precedence {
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

/// Where only its truth matters, `(x & 4) != 0` is `x & 4`.
pub(super) fn truth(condition: &Expr) -> &Expr {
    condition.as_bit_test(Binary::NotEqual).unwrap_or(condition)
}

impl<S: Spelling> Printer<'_, S> {
    pub(super) fn expr(&mut self, expr: &Expr) {
        self.nesting += 1;
        self.at_same_depth(expr);
        self.nesting -= 1;
    }

    /// A space that the line may break at.
    pub(super) fn gap(&mut self) {
        self.breaks.push(Break { position: self.out.len(), depth: self.nesting });
        self.out.push(' ');
    }

    fn list(&mut self, exprs: &[Expr]) {
        for (index, expr) in exprs.iter().enumerate() {
            if index > 0 {
                self.out.push(',');
                self.gap();
            }
            self.expr(expr);
        }
    }

    fn enclosed(&mut self, [open, close]: [char; 2], exprs: &[Expr]) {
        self.out.push(open);
        self.list(exprs);
        self.out.push(close);
    }

    fn operand(&mut self, expr: &Expr, loosest: Precedence) {
        if precedence(expr) < loosest { self.enclosed(['(', ')'], from_ref(expr)) } else { self.expr(expr) }
    }

    fn at_same_depth(&mut self, expr: &Expr) {
        match expr {
            Expr::Var(var) => {
                let name = self.name(*var);
                self.out.push_str(&self.spelled[name]);
            }
            Expr::Global(global) => self.spelling.global(*global, self.out),
            Expr::Literal(literal) => self.spelling.literal(*literal, self.out),
            Expr::Text(text) => string_literal(text, self.out),
            Expr::Unary(op, operand) => {
                self.out.push(match op {
                    Unary::Not => '!',
                    Unary::Complement => '~',
                    Unary::Negate => '-',
                    Unary::Dereference => '*',
                    Unary::AddressOf => '&',
                });
                let is_doubled = matches!(**operand, Expr::Unary(inner, _) if inner == *op);
                self.operand(operand, if is_doubled { Precedence::Postfix } else { Precedence::Prefix });
            }
            Expr::Binary(op, operands) => {
                let (symbol, own) = operator(*op);
                let side =
                    |this: &mut Self, operand: &Expr, may_chain: bool| match may_chain && precedence(operand) == own {
                        true => this.at_same_depth(operand),
                        false => this.operand(operand, loosest_operand(own)),
                    };
                side(self, &operands[0], !matches!(own, Precedence::Equality | Precedence::Order | Precedence::Shift));
                self.gap();
                self.out.push_str(symbol);
                self.out.push(' ');
                side(self, &operands[1], matches!(op, Binary::And | Binary::Or));
            }
            Expr::Choice(operands) => {
                for (operand, symbol) in [(truth(&operands[0]), "? "), (&operands[1], ": ")] {
                    self.operand(operand, Precedence::Or);
                    self.gap();
                    self.out.push_str(symbol);
                }
                match &operands[2] {
                    further @ Expr::Choice(_) => self.at_same_depth(further),
                    last => self.expr(last),
                }
            }
            Expr::Cast(ty, operand) => {
                self.out.push('(');
                self.spelling.ty(ty, self.out);
                self.out.push(')');
                self.operand(operand, Precedence::Prefix);
            }
            Expr::Call(call) => self.call(call),
            Expr::Index(operands) => {
                self.operand(&operands[0], Precedence::Postfix);
                self.enclosed(['[', ']'], &operands[1..]);
            }
            Expr::Member(whole, selector) => self.member(whole, selector),
            Expr::Initializer(items) => self.enclosed(['{', '}'], items),
            Expr::Remarked(expr, remark) => {
                self.operand(expr, Precedence::Postfix);
                self.out.extend([" /* ", &comment_text(remark), " */"]);
            }
        }
    }

    fn call(&mut self, call: &CallExpr) {
        let mut args = call.args.as_slice();
        if let (true, [object, rest @ ..]) = (self.spelling.is_method(call), args) {
            self.operand(object, Precedence::Postfix);
            self.out.push('.');
            args = rest;
        }
        match self.spelling.function(call, self.out) {
            Arguments::Plain => self.enclosed(['(', ')'], args),
            Arguments::Followed(more) => {
                self.out.push('(');
                self.list(args);
                if !args.is_empty() {
                    self.out.push(',');
                    self.gap();
                }
                self.out.extend([&*more, ")"]);
            }
            Arguments::Enclosed => {
                self.enclosed(['(', ')'], args);
                self.out.push(')');
            }
            Arguments::None => {}
        }
    }

    fn member(&mut self, whole: &Expr, selector: &Selector) {
        match (selector, whole) {
            (Selector::Named(index, of), _) => {
                return match self.spelling.member(whole, *index as usize, of) {
                    MemberName::Alone(name) => self.out.push_str(name),
                    MemberName::Unsaid => self.at_same_depth(whole),
                    MemberName::Dotted(name) => {
                        self.operand(whole, Precedence::Postfix);
                        self.out.extend([".", &name]);
                    }
                };
            }
            (_, Expr::Unary(Unary::Dereference, pointer)) => self.operand(pointer, Precedence::Postfix),
            _ if self.style.casts_vectors && matches!(whole.called(), Some(Called::Construct(_))) => {
                self.enclosed(['(', ')'], from_ref(whole))
            }
            _ => self.operand(whole, Precedence::Postfix),
        }
        let is_pointer = matches!(whole, Expr::Unary(Unary::Dereference, _));
        match *selector {
            Selector::Field(offset) => _ = write!(self.out, "{}field{offset}", if is_pointer { "->" } else { "." }),
            Selector::Lanes(lanes) => {
                self.out.push_str(if is_pointer { "[0]" } else { "" });
                swizzle(lanes, self.out);
            }
            Selector::Cells(rows, column) => {
                self.out.push('.');
                rows.lanes().iter().for_each(|row| _ = write!(self.out, "_m{row}{column}"));
            }
            Selector::Samples | Selector::Named(..) => self.out.push_str(".sample"),
        }
    }
}
