//! The syntax tree of the C-like languages.

use cranelift_entity::{PrimaryMap, entity_impl};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(u32);
entity_impl!(Var, "var");

pub type Variables = PrimaryMap<Var, Variable>;

pub struct Variable {
    /// What the name is made from.
    pub role: String,
    /// The declaration's text before the name, and after it.
    pub ty: String,
    pub dimensions: String,
    /// Parameters and arrays of the whole function need no place found for their declarations.
    pub is_declared: bool,
    /// Some path passes it on without setting it, so its declaration must.
    pub needs_zero: bool,
}

impl Variable {
    pub fn new(role: impl Into<String>, ty: impl Into<String>) -> Variable {
        Variable { role: role.into(), ty: ty.into(), dimensions: String::new(), is_declared: false, needs_zero: false }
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
pub enum Order {
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Order {
    pub fn opposite(self) -> Order {
        match self {
            Order::Less => Order::GreaterOrEqual,
            Order::LessOrEqual => Order::Greater,
            Order::Greater => Order::LessOrEqual,
            Order::GreaterOrEqual => Order::Less,
        }
    }

    /// The same comparison with its operands swapped.
    pub fn mirrored(self) -> Order {
        match self {
            Order::Less => Order::Greater,
            Order::LessOrEqual => Order::GreaterOrEqual,
            Order::Greater => Order::Less,
            Order::GreaterOrEqual => Order::LessOrEqual,
        }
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
    Compare(Order),
    /// Has no opposite, because of NaN.
    CompareFloats(Order),
    Equal,
    NotEqual,
    BitAnd,
    BitXor,
    BitOr,
    And,
    Or,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Var(Var),
    /// A number without a sign, or a name that is not a variable's.
    Atom(String),
    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<[Expr; 2]>),
    Choice(Box<[Expr; 3]>),
    Cast(String, Box<Expr>),
    /// Also a vector literal, whose "function" is a type in the language's notation.
    Call(String, Vec<Expr>),
    /// The first operand is the object.
    Method(String, Vec<Expr>),
    Index(Box<[Expr; 2]>),
    Member(Box<Expr>, String),
    /// A member of what a pointer points to.
    Arrow(Box<Expr>, String),
    Initializer(Vec<Expr>),
    /// An expression with a comment after it.
    Remarked(Box<Expr>, String),
}

impl Expr {
    pub fn atom(text: impl ToString) -> Expr {
        Expr::Atom(text.to_string())
    }

    pub fn unary(op: Unary, operand: Expr) -> Expr {
        Expr::Unary(op, Box::new(operand))
    }

    pub fn binary(op: Binary, left: Expr, right: Expr) -> Expr {
        Expr::Binary(op, Box::new([left, right]))
    }

    /// The side for a bit that is set comes first.
    pub fn choice(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        let is_negative = match &condition {
            Expr::Binary(Binary::Equal, sides) => {
                matches!(sides[0], Expr::Binary(Binary::BitAnd, _)) && sides[1] == Expr::atom(0)
            }
            other => matches!(other, Expr::Unary(Unary::Not, _)),
        };
        Expr::Choice(Box::new(if is_negative {
            [condition.negated(), otherwise, then]
        } else {
            [condition, then, otherwise]
        }))
    }

    pub fn cast(ty: impl Into<String>, operand: Expr) -> Expr {
        Expr::Cast(ty.into(), Box::new(operand))
    }

    pub fn call(name: impl Into<String>, args: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::Call(name.into(), args.into_iter().collect())
    }

    pub fn index(array: Expr, index: Expr) -> Expr {
        Expr::Index(Box::new([array, index]))
    }

    pub fn member(self, name: impl Into<String>) -> Expr {
        Expr::Member(Box::new(self), name.into())
    }

    /// A literal, from its sign and its digits.
    pub fn signed(is_negative: bool, magnitude: String) -> Expr {
        if is_negative { Expr::unary(Unary::Negate, Expr::Atom(magnitude)) } else { Expr::Atom(magnitude) }
    }

    /// The opposite condition, as directly as it can be said.
    pub fn negated(self) -> Expr {
        let opposite = |op: Binary| match op {
            Binary::Compare(order) => Some(Binary::Compare(order.opposite())),
            Binary::Equal => Some(Binary::NotEqual),
            Binary::NotEqual => Some(Binary::Equal),
            _ => None,
        };
        match self {
            Expr::Unary(Unary::Not, operand) => *operand,
            Expr::Binary(Binary::And, operands) => Expr::Binary(Binary::Or, Box::new(operands.map(Expr::negated))),
            Expr::Binary(Binary::Or, operands) => Expr::Binary(Binary::And, Box::new(operands.map(Expr::negated))),
            Expr::Binary(op, operands) => match opposite(op) {
                Some(op) => Expr::Binary(op, operands),
                None => Expr::unary(Unary::Not, Expr::Binary(op, operands)),
            },
            other => Expr::unary(Unary::Not, other),
        }
    }

    pub fn operands(&self) -> &[Expr] {
        match self {
            Expr::Var(_) | Expr::Atom(_) => &[],
            Expr::Unary(_, operand)
            | Expr::Cast(_, operand)
            | Expr::Member(operand, _)
            | Expr::Arrow(operand, _)
            | Expr::Remarked(operand, _) => std::slice::from_ref(operand),
            Expr::Binary(_, operands) | Expr::Index(operands) => &operands[..],
            Expr::Choice(operands) => &operands[..],
            Expr::Call(_, operands) | Expr::Method(_, operands) | Expr::Initializer(operands) => operands,
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Expr] {
        match self {
            Expr::Var(_) | Expr::Atom(_) => &mut [],
            Expr::Unary(_, operand)
            | Expr::Cast(_, operand)
            | Expr::Member(operand, _)
            | Expr::Arrow(operand, _)
            | Expr::Remarked(operand, _) => std::slice::from_mut(operand),
            Expr::Binary(_, operands) | Expr::Index(operands) => &mut operands[..],
            Expr::Choice(operands) => &mut operands[..],
            Expr::Call(_, operands) | Expr::Method(_, operands) | Expr::Initializer(operands) => operands,
        }
    }

    /// Whether it neither touches memory nor calls anything.
    pub fn is_arithmetic(&self) -> bool {
        !matches!(
            self,
            Expr::Call(..) | Expr::Method(..) | Expr::Arrow(..) | Expr::Index(_) | Expr::Unary(Unary::Dereference, _)
        ) && self.operands().iter().all(Expr::is_arithmetic)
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
        *self == Expr::Var(var) || self.operands().iter().any(|operand| operand.mentions(var))
    }
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    /// The address of the instruction that it mainly comes from.
    pub origin: Option<u64>,
}

impl PartialEq for Stmt {
    fn eq(&self, other: &Stmt) -> bool {
        self.kind == other.kind
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    Declare(Var, Option<Expr>),
    Assign(Expr, Expr),
    Eval(Expr),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    Loop(LoopKind, Vec<Stmt>),
    /// Each case has its labels, or none if it is the default. None runs on into the next.
    Switch(Expr, Vec<(Vec<Expr>, Vec<Stmt>)>),
    Break,
    Continue,
    Return,
    /// Returns a value.
    Yield(Expr),
}

#[derive(Clone, Debug, PartialEq)]
pub enum LoopKind {
    Forever,
    While(Expr),
    DoWhile(Expr),
    /// The first statement starts the loop, and the second steps it.
    For(Expr, Box<[Stmt; 2]>),
}

impl From<StmtKind> for Stmt {
    fn from(kind: StmtKind) -> Stmt {
        Stmt { kind, origin: None }
    }
}

impl Stmt {
    pub fn assign(var: Var, value: Expr) -> Stmt {
        StmtKind::Assign(Expr::Var(var), value).into()
    }

    pub fn when(condition: Expr, then: Vec<Stmt>) -> Stmt {
        StmtKind::If(condition, then, Vec::new()).into()
    }

    pub fn at(self, origin: u64) -> Stmt {
        Stmt { origin: Some(origin), ..self }
    }

    /// The variable, if this assigns to a whole one.
    pub fn assigned(&self) -> Option<Var> {
        match self.kind {
            StmtKind::Assign(Expr::Var(var), _) => Some(var),
            _ => None,
        }
    }

    /// The statement lists nested directly in this one.
    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Vec<Stmt>> {
        let (own, cases) = match &mut self.kind {
            StmtKind::If(_, then, otherwise) => ([Some(then), Some(otherwise)], None),
            StmtKind::Loop(_, body) => ([Some(body), None], None),
            StmtKind::Switch(_, cases) => ([None, None], Some(cases)),
            _ => ([None, None], None),
        };
        own.into_iter().flatten().chain(cases.into_iter().flatten().map(|case| &mut case.1))
    }

    /// Visits the whole expressions of everything but the nested statement lists.
    pub fn visit_own_exprs(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        match &mut self.kind {
            StmtKind::Declare(_, value) => value.iter_mut().for_each(visit),
            StmtKind::Assign(target, value) => [target, value].into_iter().for_each(visit),
            StmtKind::Eval(expr) | StmtKind::Yield(expr) | StmtKind::If(expr, ..) | StmtKind::Switch(expr, _) => {
                visit(expr)
            }
            StmtKind::Loop(LoopKind::While(test) | LoopKind::DoWhile(test), _) => visit(test),
            StmtKind::Loop(LoopKind::For(test, steps), _) => {
                steps.iter_mut().for_each(|step| step.visit_own_exprs(visit));
                visit(test);
            }
            StmtKind::Loop(LoopKind::Forever, _) | StmtKind::Break | StmtKind::Continue | StmtKind::Return => {}
        }
    }

    /// Visits the variables of everything but the nested statement lists.
    pub fn visit_own_variables(&self, visit: &mut impl FnMut(Var)) {
        match &self.kind {
            StmtKind::Declare(_, value) => value.iter().for_each(|value| value.visit_variables(visit)),
            StmtKind::Assign(target, value) => [target, value].into_iter().for_each(|side| side.visit_variables(visit)),
            StmtKind::Eval(expr) | StmtKind::Yield(expr) | StmtKind::If(expr, ..) | StmtKind::Switch(expr, _) => {
                expr.visit_variables(visit)
            }
            StmtKind::Loop(LoopKind::While(test) | LoopKind::DoWhile(test), _) => test.visit_variables(visit),
            StmtKind::Loop(LoopKind::For(test, steps), _) => {
                steps.iter().for_each(|step| step.visit_own_variables(visit));
                test.visit_variables(visit);
            }
            StmtKind::Loop(LoopKind::Forever, _) | StmtKind::Break | StmtKind::Continue | StmtKind::Return => {}
        }
    }
}
