//! Expressions.

use std::ops;
use std::sync::Arc;

use gpudec_ir::shader::{Struct, VariableId};
use gpudec_ir::{Element, Type, float_bits};

use super::{Called, DefinitionId, Ty, Var};

#[derive(Clone, Debug, PartialEq)]
pub struct CallExpr {
    pub called: Called,
    /// The first is the object of a method.
    pub args: Vec<Expr>,
    /// The types of the parameters and then of the result, as far as the arguments do not decide them.
    pub prototype: Vec<Element>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Var(Var),
    Global(Global),
    Literal(Literal),
    Text(Box<str>),
    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<[Expr; 2]>),
    Choice(Box<[Expr; 3]>),
    Cast(Ty, Box<Expr>),
    Call(Box<CallExpr>),
    Index(Box<[Expr; 2]>),
    Member(Box<Expr>, Selector),
    Initializer(Box<[Expr]>),
    /// An expression with a comment after it.
    Remarked(Box<Expr>, Box<str>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Global {
    Defined(DefinitionId),
    Interface(VariableId),
    /// The heap of descriptors, whose items are taken as resources like this variable.
    Heap(VariableId),
}

/// A truth or a number. Only the lowest number of a type is negative, since its magnitude does not fit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Literal {
    pub bits: u64,
    pub element: Element,
    pub notation: Notation,
    /// It takes its type from the other operand.
    pub is_loose: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Notation {
    Plain,
    Mask,
    /// The name of an image's type of channel.
    Channel,
    /// A zero that stands for what the binary never set.
    Unset,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Selector {
    Lanes(Swizzle),
    /// These rows of a matrix's column.
    Cells(Swizzle, u8),
    /// Of a record, by the offset that it is named after.
    Field(u32),
    Named(u32, SharedStruct),
    /// What the samples of a texture are indexed in.
    Samples,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Swizzle {
    lanes: [u8; 4],
    count: u8,
    /// The lanes that the whole has.
    pub of: u8,
}

impl Swizzle {
    pub fn new(lanes: &[u8], of: u8) -> Swizzle {
        Swizzle {
            lanes: std::array::from_fn(|at| lanes.get(at).copied().unwrap_or(0)),
            count: lanes.len().min(4) as u8,
            of,
        }
    }

    pub fn lanes(&self) -> &[u8] {
        &self.lanes[..self.count.into()]
    }
}

/// It equals only itself, since it may have thousands of members.
#[derive(Clone, Debug)]
pub struct SharedStruct(pub Arc<Struct>);

impl PartialEq for SharedStruct {
    fn eq(&self, other: &SharedStruct) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Not,
    Complement,
    Negate,
    Dereference,
    AddressOf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Relation {
    pub fn opposite(self) -> Relation {
        use Relation::*;
        [GreaterOrEqual, Greater, LessOrEqual, Less][self as usize]
    }

    /// The same comparison with its operands swapped.
    pub fn mirrored(self) -> Relation {
        use Relation::*;
        [Greater, GreaterOrEqual, Less, LessOrEqual][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Mul,
    Div,
    Rem,
    Add,
    Sub,
    Shl,
    Shr,
    Compare(Relation),
    /// Has no opposite, because of NaN.
    CompareFloats(Relation),
    Equal,
    NotEqual,
    BitAnd,
    BitXor,
    BitOr,
    And,
    Or,
}

impl Literal {
    pub fn new(element: Element, bits: u64) -> Literal {
        Literal { bits, element, notation: Notation::Plain, is_loose: false }
    }

    pub fn written(self, notation: Notation) -> Literal {
        Literal { notation, ..self }
    }

    pub fn with_sign(self, is_negative: bool) -> Expr {
        if is_negative { -Expr::Literal(self) } else { Expr::Literal(self) }
    }
}

impl Expr {
    pub fn int(number: u32) -> Expr {
        Expr::Literal(Literal::new(Element::INT, number.into()))
    }

    pub fn float(number: f64) -> Expr {
        Literal::new(Element::FLOAT, float_bits(Type::F32, number.abs())).with_sign(number < 0.0)
    }

    pub fn truth(holds: bool) -> Expr {
        Expr::Literal(Literal::new(Element::BOOL, holds.into()))
    }

    pub fn unary(op: Unary, operand: Expr) -> Expr {
        Expr::Unary(op, Box::new(operand))
    }

    pub fn binary(op: Binary, left: Expr, right: Expr) -> Expr {
        Expr::Binary(op, Box::new([left, right]))
    }

    /// The side for a bit that is set comes first.
    pub fn choice(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        let is_negative =
            matches!(condition, Expr::Unary(Unary::Not, _)) || condition.as_bit_test(Binary::Equal).is_some();
        Expr::Choice(Box::new(if is_negative {
            [condition.negated(), otherwise, then]
        } else {
            [condition, then, otherwise]
        }))
    }

    pub fn cast(ty: impl Into<Ty>, operand: Expr) -> Expr {
        Expr::Cast(ty.into(), Box::new(operand))
    }

    pub fn call(called: Called, args: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::call_as(called, args, Vec::new())
    }

    pub fn call_as(called: Called, args: impl IntoIterator<Item = Expr>, prototype: Vec<Element>) -> Expr {
        Expr::Call(Box::new(CallExpr { called, args: args.into_iter().collect(), prototype }))
    }

    pub fn construct(element: Element, parts: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::call(Called::Construct(element.into()), parts)
    }

    pub fn reinterpreted(self, element: Element) -> Expr {
        Expr::call(Called::Reinterpret(element), [self])
    }

    pub fn index(array: Expr, index: Expr) -> Expr {
        Expr::Index(Box::new([array, index]))
    }

    pub fn member(self, selector: Selector) -> Expr {
        Expr::Member(Box::new(self), selector)
    }

    /// Some lanes of a vector that has so many.
    pub fn lanes(self, lanes: &[u8], of: u8) -> Expr {
        self.member(Selector::Lanes(Swizzle::new(lanes, of)))
    }

    pub fn remarked(self, remark: &str) -> Expr {
        Expr::Remarked(Box::new(self), remark.into())
    }

    pub fn called(&self) -> Option<&Called> {
        if let Expr::Call(call) = self { Some(&call.called) } else { None }
    }

    /// With whether a minus stands before it.
    pub fn as_literal(&self) -> Option<(Literal, bool)> {
        match self {
            &Expr::Literal(literal) => Some((literal, false)),
            Expr::Unary(Unary::Negate, magnitude) => magnitude.as_literal().map(|(literal, minus)| (literal, !minus)),
            _ => None,
        }
    }

    pub fn is_int(&self, number: u64) -> bool {
        matches!(self, Expr::Literal(literal) if literal.bits == number && literal.element.ty.is_int())
    }

    /// The `x & y` of a comparison of that with zero.
    pub fn as_bit_test(&self, comparison: Binary) -> Option<&Expr> {
        match self {
            Expr::Binary(op, sides) if *op == comparison && sides[1].is_int(0) => {
                matches!(sides[0], Expr::Binary(Binary::BitAnd, _)).then_some(&sides[0])
            }
            _ => None,
        }
    }

    /// The opposite condition, as directly as it can be said.
    pub fn negated(self) -> Expr {
        match self {
            Expr::Unary(Unary::Not, operand) => *operand,
            Expr::Binary(Binary::And, operands) => Expr::Binary(Binary::Or, Box::new(operands.map(Expr::negated))),
            Expr::Binary(Binary::Or, operands) => Expr::Binary(Binary::And, Box::new(operands.map(Expr::negated))),
            Expr::Binary(Binary::Compare(relation), operands) => {
                Expr::Binary(Binary::Compare(relation.opposite()), operands)
            }
            Expr::Binary(Binary::Equal, operands) => Expr::Binary(Binary::NotEqual, operands),
            Expr::Binary(Binary::NotEqual, operands) => Expr::Binary(Binary::Equal, operands),
            other => Expr::unary(Unary::Not, other),
        }
    }

    pub fn negate(&mut self) {
        *self = self.take().negated();
    }

    /// Leaves something meaningless in its place.
    pub fn take(&mut self) -> Expr {
        std::mem::replace(self, Expr::int(0))
    }

    pub fn operands(&self) -> &[Expr] {
        match self {
            Expr::Var(_) | Expr::Global(_) | Expr::Literal(_) | Expr::Text(_) => &[],
            Expr::Unary(_, operand)
            | Expr::Cast(_, operand)
            | Expr::Member(operand, _)
            | Expr::Remarked(operand, _) => std::slice::from_ref(operand),
            Expr::Binary(_, operands) | Expr::Index(operands) => &operands[..],
            Expr::Choice(operands) => &operands[..],
            Expr::Initializer(operands) => operands,
            Expr::Call(call) => &call.args,
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Expr] {
        match self {
            Expr::Var(_) | Expr::Global(_) | Expr::Literal(_) | Expr::Text(_) => &mut [],
            Expr::Unary(_, operand)
            | Expr::Cast(_, operand)
            | Expr::Member(operand, _)
            | Expr::Remarked(operand, _) => std::slice::from_mut(operand),
            Expr::Binary(_, operands) | Expr::Index(operands) => &mut operands[..],
            Expr::Choice(operands) => &mut operands[..],
            Expr::Initializer(operands) => operands,
            Expr::Call(call) => &mut call.args,
        }
    }

    pub fn contains(&self, is_wanted: &impl Fn(&Expr) -> bool) -> bool {
        is_wanted(self) || self.operands().iter().any(|operand| operand.contains(is_wanted))
    }

    /// Whether it neither touches memory nor calls anything.
    pub fn is_arithmetic(&self) -> bool {
        !self.contains(&|part| matches!(part, Expr::Call(_) | Expr::Index(_) | Expr::Unary(Unary::Dereference, _)))
    }

    pub fn size(&self) -> usize {
        1 + self.operands().iter().map(Expr::size).sum::<usize>()
    }

    pub fn visit_variables(&self, visit: &mut impl FnMut(Var)) {
        match self {
            Expr::Var(var) => visit(*var),
            _ => self.operands().iter().for_each(|operand| operand.visit_variables(visit)),
        }
    }

    pub fn mentions(&self, var: Var) -> bool {
        self.contains(&|part| matches!(part, Expr::Var(own) if *own == var))
    }
}

impl From<Var> for Expr {
    fn from(var: Var) -> Expr {
        Expr::Var(var)
    }
}

impl ops::Neg for Expr {
    type Output = Expr;

    fn neg(self) -> Expr {
        Expr::unary(Unary::Negate, self)
    }
}

macro_rules! operators {
    ($($op:ident $method:ident),*) => {$(
        impl ops::$op for Expr {
            type Output = Expr;

            fn $method(self, right: Expr) -> Expr {
                Expr::binary(Binary::$op, self, right)
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div, BitAnd bitand, BitOr bitor, Shl shl, Shr shr);
