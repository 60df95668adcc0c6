//! From a function in item form to a syntax tree.
//!
//! The [`Plan`] says which values get variables. Each block becomes statements, which `control` then nests. A [`Dialect`]
//! adds what follows from a language's rules for types and memory: [`c`] has those of C, and [`shader`] those of languages
//! with references and with vectors that convert.

mod body;
pub mod c;
mod gaps;
mod operators;
mod plan;
mod roles;
pub mod shader;
mod source_map;
mod typed;

use gpudec_ir::analysis::{Layout, Users};
use gpudec_ir::{Block, Element, Function, Op, Type, Value};

pub use self::gaps::{Describe, Gap, Gaps};
use self::plan::Plan;
use self::roles::Roles;
pub use self::source_map::SourceMap;
use self::typed::Typed;
use crate::control::Forms;
use crate::syntax::{Binary, Called, Expr, Local, Locals, Stmt, Var};

struct Lowering<'a, D> {
    function: &'a Function,
    layout: &'a Layout,
    users: &'a Users,
    plan: &'a Plan,
    locals: Locals,
    /// The variable of each class of the plan, with its type or what that points to.
    classes: Vec<(Var, Element)>,
    gaps: Gaps<'a>,
    dialect: D,
}

trait Dialect {
    /// What a variable is called if its values suggest nothing.
    const ROLE: &str;

    fn forms(&self) -> Forms;
    /// The variable for values that share one, without its role.
    fn local_for(&mut self, values: &[Value]) -> (Local, Element);
    /// The type in which values of an IR type are held.
    fn element_for(&mut self, ty: Type) -> Element;
    /// `None` leaves a value to what all dialects share. `hint` is the sign that constants get, if it is known.
    fn translate(&mut self, value: Value, hint: Option<bool>) -> Option<Typed>;
    /// Writes the statements for a value that takes more than an assignment or an expression, and says whether it did.
    fn write_statements(&mut self, value: Value, out: &mut Vec<Stmt>) -> bool;
    /// A use that can be assigned to something of this type.
    fn value_as(&mut self, value: Value, element: Element) -> Expr;
    /// A use that has the value's own type, as an argument of `printf` must.
    fn argument(&mut self, value: Value) -> Expr;

    /// A computation that can be assigned to something of this type.
    fn convert(&self, typed: Typed, _element: Element) -> Expr {
        typed.expr
    }
    /// Narrows a range with what is known of the value, here.
    fn refine(&self, _value: Value, typed: Typed) -> Typed {
        typed
    }
    /// What follows runs only after the branches that lead to this block.
    fn enter(&mut self, _block: Block) {}
    /// Whether compilers keep what stands before a `break` in its loop. If not, [`Op::Break`] is a condition like any other.
    fn respects_breaks(&self) -> bool {
        false
    }
    /// Whether a variable that was never assigned may be copied.
    fn allows_unset(&self) -> bool {
        false
    }
}

impl<'a, D> Lowering<'a, D>
where
    Self: Dialect,
{
    fn new(function: &'a Function, layout: &'a Layout, plan: &'a Plan, describe: Describe<'a>, dialect: D) -> Self {
        let (users, gaps) = (layout.schedule.users(function), Gaps::new(describe));
        Lowering { function, layout, users, plan, locals: Locals::new(), classes: Vec::new(), gaps, dialect }
    }

    fn roles(&self) -> Roles<'a> {
        Roles { function: self.function, layout: self.layout, users: self.users }
    }

    fn declare_classes(&mut self) {
        for values in self.plan.classes() {
            let (local, element) = self.local_for(values);
            let role = self.roles().of_variable(values).unwrap_or(Self::ROLE.into());
            self.classes.push((self.locals.push(Local { role, ..local }), element));
        }
    }

    fn held_in(&self, value: Value) -> Option<(Var, Element)> {
        self.plan.class(value).map(|class| self.classes[class])
    }

    /// A use of a value: its variable, or its expression if it is inlined.
    fn value(&mut self, value: Value) -> Typed {
        self.hinted(value, None)
    }

    fn hinted(&mut self, value: Value, hint: Option<bool>) -> Typed {
        let typed = match self.held_in(value) {
            Some((var, element)) => Typed::new(Expr::Var(var), element),
            None => self.compute(value, hint),
        };
        self.refine(value, typed)
    }

    fn values(&mut self, values: &[Value]) -> Vec<Expr> {
        values.iter().map(|&value| self.value(value).expr).collect()
    }

    fn compute(&mut self, value: Value, hint: Option<bool>) -> Typed {
        self.translate(value, hint).or_else(|| self.common(value)).unwrap_or_else(|| {
            let (node, (name, cause)) = (&self.function[value], gaps::explain(self.function, value));
            let args = self.values(&node.args);
            let element = if node.ty.space().is_some() { Element::BYTE } else { self.element_for(node.ty) };
            Typed::new(self.gaps.mark(name, cause, node.origin, args), element)
        })
    }

    /// Logic, and the effects that take no memory.
    fn common(&mut self, value: Value) -> Option<Typed> {
        let node = &self.function[value];
        let logic = |this: &mut Self, op: Binary| {
            Expr::binary(op, this.value(node.args[0]).expr, this.value(node.args[1]).expr)
        };
        let expr = match (node.op, node.ty.lane()) {
            (Op::Not, Type::BOOL) => self.value(node.args[0]).expr.negated(),
            (Op::And, Type::BOOL) => logic(self, Binary::And),
            (Op::Or, Type::BOOL) => logic(self, Binary::Or),
            (Op::Xor, Type::BOOL) => logic(self, Binary::NotEqual),
            (Op::Barrier(fences), _) => Expr::call(Called::Barrier(fences), []),
            (Op::Fence(fence), _) => Expr::call(Called::Fence(fence), []),
            (Op::Trap, _) => Expr::call(Called::Trap, []),
            (Op::Print(format), _) => {
                let format = &self.function.signature.formats[format as usize];
                let args = node.args.iter().map(|&arg| self.argument(arg));
                let called = Called::Print { is_error: format.is_error };
                Expr::call(called, [Expr::Text(format.text.as_str().into())].into_iter().chain(args))
            }
            _ => return None,
        };
        Some(Typed::new(expr, Element::plain(node.ty)))
    }

    /// Writes the statements that compute a value which is not inlined.
    fn define(&mut self, value: Value, out: &mut Vec<Stmt>) {
        let first = out.len();
        if !self.write_statements(value, out) {
            let held = self.held_in(value);
            let typed = self.compute(value, held.map(|held| held.1.signed));
            out.push(match held {
                Some((var, element)) => Stmt::assign(var, self.convert(typed, element)),
                None => Stmt::eval(typed.expr),
            });
        }
        out[first..].iter_mut().for_each(|stmt| stmt.sources.push(value));
    }
}
