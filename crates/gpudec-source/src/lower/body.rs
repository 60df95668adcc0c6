//! Writes a function's blocks as statements, and takes them through to a finished body.

use gpudec_ir::passes::MOST_LOOP_NESTING;
use gpudec_ir::{Block, Op, Terminator, Value};

use super::{Dialect, Lowering};
use crate::control::{self, Exit, Graph, Node};
use crate::syntax::{Expr, Local, Sources, Stmt, Var};

impl<D> Lowering<'_, D>
where
    Self: Dialect,
{
    pub(super) fn body(&mut self) -> Vec<Stmt> {
        let (layout, mut graph) = (self.layout, Graph::default());
        self.declare_classes();
        layout.loops.order.iter().for_each(|&block| graph.nodes[block] = self.node(block));
        layout.loops.order.iter().for_each(|&block| self.step_before_test(block, &mut graph));
        let forms = self.forms();
        control::nest(graph, &mut self.locals, forms).unwrap_or_else(|| {
            let start = layout.schedule.values.first().map_or(0, |&value| self.function[value].origin);
            let cause = format!("loops nest more than {MOST_LOOP_NESTING} deep");
            vec![Stmt::eval(self.gaps.mark("nesting", &cause, start, Vec::new()))]
        })
    }

    fn node(&mut self, block: Block) -> Node {
        let (function, layout, plan, mut stmts) = (self.function, self.layout, self.plan, Vec::new());
        self.enter(self.test_before_step(block).unwrap_or(block));
        let defined = layout.schedule.list(block).iter().filter(|&&value| !plan.is_inlined(value));
        defined.for_each(|&value| self.define(value, &mut stmts));
        let exit = match function[block].terminator {
            Terminator::Return => Exit::Return,
            Terminator::Jump(next) | Terminator::Mask(_, next) => {
                self.copies(block, next, &mut stmts);
                Exit::Jump(next)
            }
            Terminator::Branch(test, [exit, _]) if function[test].op == Op::Break && self.respects_breaks() => {
                layout.loops.enclosing(block).next().map_or(Exit::Jump(exit), |header| Exit::Break([exit, header]))
            }
            Terminator::Branch(test, targets) => {
                Exit::Branch { condition: self.value(test).expr, sources: Sources::from_elem(test, 1), targets }
            }
        };
        Node {
            stmts,
            exit,
            is_convergent: function[block].body.iter().any(|&value| function[value].op.is_convergent()),
        }
    }

    /// The block that ends a loop, if this one is the back edge from it and may move before its test.
    fn test_before_step(&self, edge: Block) -> Option<Block> {
        let f = self.function;
        let (&[block], Terminator::Jump(header)) = (f[edge].predecessors.as_slice(), f[edge].terminator) else {
            return None;
        };
        let is_old = |arg: &Value| f[header].phis.contains(arg) && f.incoming(*arg, header, edge) != *arg;
        let may_move = self.layout.dominators.goes_back(edge, header) && f[edge].body.is_empty();
        (may_move && !f[f[block].terminator.condition()?].args.iter().any(is_old)).then_some(block)
    }

    /// Moves the assignments on a loop's back edge before the test that ends the loop, if nothing after the loop sees them.
    /// The test is then the loop's last act, as `do ... while` has it.
    fn step_before_test(&self, block: Block, graph: &mut Graph) {
        let (f, layout) = (self.function, self.layout);
        let Exit::Branch { condition, targets, .. } = &graph.nodes[block].exit else { return };
        let Some(side) = targets.iter().position(|&edge| self.test_before_step(edge) == Some(block)) else { return };
        let (edge, exit) = (targets[side], targets[1 - side]);
        let holds = |var: Var, value: Value| self.held_in(value).is_some_and(|held| held.0 == var);
        let is_unseen =
            |var: Var| !condition.mentions(var) && !self.plan.live_in(exit).iter().any(|&value| holds(var, value));
        let divides = |&value: &Value| matches!(f[value].op, Op::UDiv | Op::SDiv | Op::URem | Op::SRem);
        let leaves = layout.loops.left_between(block, exit).next().is_some()
            && layout.loops.left_between(block, edge).next().is_none();
        if leaves
            && !layout.schedule.list(edge).iter().any(divides)
            && graph.nodes[edge].stmts.iter().all(|stmt| stmt.assigned().is_some_and(is_unseen))
        {
            let steps = std::mem::take(&mut graph.nodes[edge].stmts);
            graph.nodes[block].stmts.extend(steps);
        }
    }

    /// Writes the assignments to the phis of `to`, which happen all at once, in an order that has the same effect.
    fn copies(&mut self, from: Block, to: Block, out: &mut Vec<Stmt>) {
        let (f, loops) = (self.function, &self.layout.loops);
        let mut waiting: Vec<(Var, Expr, Value)> = Vec::new();
        for (phi, source) in f.passed(from, to) {
            let (var, element) = self.held_in(phi).unwrap_or_default();
            if f[source].op == Op::Undef && (!loops.is_header(to) || loops.contains(to, from)) {
                self.locals[var].needs_zero = !self.allows_unset();
            } else if self.held_in(source) != Some((var, element)) {
                let value = self.value_as(source, element);
                waiting.extend((value != Expr::Var(var)).then_some((var, value, source)));
            }
        }
        let mut delayed = Vec::new();
        while !waiting.is_empty() {
            let is_free = |&(var, ..): &(Var, Expr, Value)| {
                waiting.iter().all(|(other, value, _)| *other == var || !value.mentions(var))
            };
            let free = waiting.iter().position(is_free);
            let (var, value, source) = waiting.remove(free.unwrap_or(0));
            let mut target = var;
            if free.is_none() {
                target = self.locals.push(Local {
                    storage: self.locals[var].storage,
                    ..Local::new("next", self.locals[var].ty.clone())
                });
                delayed.push(Stmt::assign(var, Expr::Var(target)));
            }
            let is_constant =
                f.as_lanes(source).is_some_and(|lanes| lanes.iter().all(|&lane| f.as_constant(lane).is_some()));
            out.push(Stmt::assign(target, value).of(&[source][usize::from(is_constant)..]));
        }
        out.extend(delayed);
    }
}
