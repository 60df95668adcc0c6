//! Writes a function's blocks as statements, and takes them through to a finished body.

use gpudec_ir::analysis::Layout;
use gpudec_ir::{Block, Function, Op, Terminator, Value};

use crate::choices::Choices;
use crate::graph::{Exit, Graph, Node};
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
    /// What follows runs only after the branches that lead to this block.
    fn enter(&mut self, _block: Block) {}
    /// Whether `c ? x : y` computes only one side, and converts it as an assignment to this variable would.
    fn may_choose(&self, variable: &Variable) -> bool;
    /// Whether compilers of the language keep what stands before a `break` in its loop. If not, [`Op::Break`] is a
    /// condition like any other.
    fn respects_breaks(&self) -> bool {
        true
    }
    /// Whether a variable that was never assigned may be copied.
    fn allows_unset(&self) -> bool {
        false
    }
}

/// The loops nest too deeply in the function that starts at this address.
pub struct TooDeep(pub u64);

pub fn build(
    function: &Function,
    layout: &Layout,
    plan: &Plan,
    dialect: &mut impl Dialect,
) -> Result<Vec<Stmt>, TooDeep> {
    let mut graph = Graph::default();
    for &block in &layout.loops.order {
        dialect.enter(test_before_step(function, layout, block).unwrap_or(block));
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
            Terminator::Branch(test, [exit, _]) if function[test].op == Op::Break && dialect.respects_breaks() => {
                layout.loops.enclosing(block).next().map_or(Exit::Jump(exit), |header| Exit::Break([exit, header]))
            }
            Terminator::Branch(test, targets) => {
                Exit::Branch { condition: dialect.condition(test), origin: function[test].origin, targets }
            }
        };
        let is_convergent = function[block].body.iter().any(|&value| function[value].op.is_convergent());
        graph.nodes[block] = Node { stmts, exit, is_convergent };
    }
    layout.loops.order.iter().for_each(|&block| step_before_test(function, layout, plan, block, dialect, &mut graph));
    graph.compact();
    let start = layout.schedule.values.first().map_or(0, |&value| function[value].origin);
    let mut body = structure::structure(graph, dialect.variables()).ok_or(TooDeep(start))?;
    tidy::tidy(&mut body);
    let variables = std::mem::take(dialect.variables());
    Choices {
        variables: &variables,
        mentions: declare::mentions(&mut body),
        may_choose: &|variable| dialect.may_choose(variable),
    }
    .settle(&mut body);
    *dialect.variables() = variables;
    declare::declare(&mut body, dialect.variables());
    Ok(body)
}

/// The block that ends a loop, if this one is the back edge from it and may move before its test.
fn test_before_step(function: &Function, layout: &Layout, edge: Block) -> Option<Block> {
    let (&[block], Terminator::Jump(header)) = (function[edge].predecessors.as_slice(), function[edge].terminator)
    else {
        return None;
    };
    let is_old = |arg: &Value| function[header].phis.contains(arg) && function.incoming(*arg, header, edge) != *arg;
    let may_move = layout.dominators.goes_back(edge, header) && function[edge].body.is_empty();
    (may_move && !function[function[block].terminator.condition()?].args.iter().any(is_old)).then_some(block)
}

/// Moves the assignments on a loop's back edge before the test that ends the loop, if nothing after the loop sees them.
/// The test is then the loop's last act, as `do ... while` has it.
fn step_before_test(
    function: &Function,
    layout: &Layout,
    plan: &Plan,
    block: Block,
    dialect: &impl Dialect,
    graph: &mut Graph,
) {
    let Exit::Branch { condition, targets, .. } = &graph.nodes[block].exit else { return };
    let Some(side) = targets.iter().position(|&edge| test_before_step(function, layout, edge) == Some(block)) else {
        return;
    };
    let (edge, exit) = (targets[side], targets[1 - side]);
    let is_unseen =
        |var: Var| !condition.mentions(var) && plan.live_in(exit).iter().all(|&value| dialect.variable(value) != var);
    let divides = layout
        .schedule
        .list(edge)
        .iter()
        .any(|&value| matches!(function[value].op, Op::UDiv | Op::SDiv | Op::URem | Op::SRem));
    let leaves = layout.loops.left_between(block, exit).next().is_some()
        && layout.loops.left_between(block, edge).next().is_none();
    if leaves && !divides && graph.nodes[edge].stmts.iter().all(|stmt| stmt.assigned().is_some_and(is_unseen)) {
        let steps = std::mem::take(&mut graph.nodes[edge].stmts);
        graph.nodes[block].stmts.extend(steps);
    }
}

/// The assignments to the phis of `to`, which happen all at once, in an order that has the same effect.
fn copies(function: &Function, layout: &Layout, from: Block, to: Block, dialect: &mut impl Dialect) -> Vec<Stmt> {
    let mut waiting: Vec<(Var, Expr, Option<u64>)> = Vec::new();
    for (phi, source) in function.passed(from, to) {
        let var = dialect.variable(phi);
        let enters_loop = layout.loops.is_header(to) && !layout.loops.contains(to, from);
        if function[source].op == Op::Undef && !enters_loop {
            dialect.variables()[var].needs_zero = !dialect.allows_unset();
            continue;
        }
        let value = dialect.passed(source, phi);
        // A constant is shared by its users, so it comes from no one place.
        let lanes = function.as_lanes(source).unwrap_or(std::slice::from_ref(&source));
        let origin = lanes.iter().any(|&lane| function.as_constant(lane).is_none()).then_some(function[source].origin);
        waiting.extend((value != Expr::Var(var)).then_some((var, value, origin)));
    }
    let (mut stmts, mut delayed) = (Vec::new(), Vec::new());
    while !waiting.is_empty() {
        let is_free = |&(var, ..): &(Var, Expr, Option<u64>)| {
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
        stmts.push(Stmt { origin, ..Stmt::assign(target, value) });
    }
    stmts.extend(delayed);
    stmts
}
