//! Writes a function's blocks as statements, and takes them through to a finished body.

use gpudec_ir::analysis::Layout;
use gpudec_ir::{Block, Function, Op, Terminator, Value};

use crate::graph::{Exit, Graph, Node};
use crate::structure::TooDeep;
use crate::syntax::{Expr, Stmt, Var, Variable, Variables};
use crate::variables::Plan;
use crate::{declare, structure, tidy};

/// How one language says what values mean.
pub trait Dialect {
    fn variables(&mut self) -> &mut Variables;
    /// The variable of a value that has one.
    fn variable(&self, value: Value) -> Var;
    /// The statements that compute a value which is not inlined.
    fn define(&mut self, value: Value) -> Vec<Stmt>;
    /// A use of `value`, fit for assigning to the variable of `phi`.
    fn passed(&mut self, value: Value, phi: Value) -> Expr;
    fn condition(&mut self, value: Value) -> Expr;
}

pub fn build(
    function: &Function,
    layout: &Layout,
    plan: &Plan,
    dialect: &mut impl Dialect,
) -> Result<Vec<Stmt>, TooDeep> {
    let mut graph = Graph::default();
    for &block in &layout.loops.order {
        let defined = layout.schedule.list(block).iter().filter(|&&value| !plan.is_inlined(value));
        let mut stmts: Vec<Stmt> = defined
            .flat_map(|&value| dialect.define(value).into_iter().map(move |stmt| stmt.at(function[value].origin)))
            .collect();
        let exit = match function[block].terminator {
            Terminator::Return => Exit::Return,
            Terminator::Jump(next) | Terminator::Mask(_, next) => {
                stmts.extend(copies(function, layout, block, next, dialect));
                Exit::Jump(next)
            }
            Terminator::Branch(test, targets) => {
                Exit::Branch { condition: dialect.condition(test), origin: function[test].origin, targets }
            }
        };
        let is_convergent = function[block].body.iter().any(|&value| function[value].op.is_convergent());
        graph.nodes[block] = Node { stmts, exit, is_convergent };
    }
    graph.compact();
    let mut body = structure::structure(graph, dialect.variables())?;
    tidy::tidy(&mut body);
    declare::declare(&mut body, dialect.variables());
    Ok(body)
}

/// The assignments to the phis of `to`, which happen all at once, in an order that has the same effect.
fn copies(function: &Function, layout: &Layout, from: Block, to: Block, dialect: &mut impl Dialect) -> Vec<Stmt> {
    let mut waiting: Vec<(Var, Expr, u64)> = Vec::new();
    for &phi in &function[to].phis {
        let source = function.incoming(phi, to, from);
        let var = dialect.variable(phi);
let enters_loop = layout.loops.is_header(to) && !layout.loops.contains(to, from);
if function[source].op == Op::Undef && !enters_loop {
    dialect.variables()[var].needs_zero = true;
    continue;
}
let value = dialect.passed(source, phi);
        waiting.extend((value != Expr::Var(var)).then_some((var, value, function[source].origin)));
    }
    let (mut stmts, mut delayed) = (Vec::new(), Vec::new());
    while !waiting.is_empty() {
        let is_free = |&(var, ..): &(Var, Expr, u64)| {
            waiting.iter().all(|(other, value, _)| *other == var || !value.mentions(var))
        };
        let free = waiting.iter().position(is_free);
        let (var, value, origin) = waiting.remove(free.unwrap_or(0));
        let mut target = var;
        if free.is_none() {
            let variables = dialect.variables();
            target = variables.push(Variable::new("next", variables[var].ty.clone()));
            delayed.push(Stmt::assign(var, Expr::Var(target)));
        }
        stmts.push(Stmt::assign(target, value).at(origin));
    }
    stmts.extend(delayed);
    stmts
}
