//! How a function gives back its outputs.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use gpudec_ir::Builtin;
use gpudec_ir::analysis::Layout;
use gpudec_ir::shader::{Interface, Kind, Member, Port, Shape, Variable, VariableId};
use gpudec_ir::{Block, Function, Op, Terminator, Value};

use crate::syntax::{Expr, Stmt, StmtKind, Var};

/// Whether a variable belongs to a function.
pub fn is_local(variable: &Variable) -> bool {
    matches!(variable.kind, Kind::Port(_)) || variable.kind == Kind::Private && variable.data.is_none()
}

pub fn is_streaming(interface: &Interface) -> bool {
    interface.variables.values().any(|variable| matches!(variable.kind, Kind::Port(Port::Stream(_))))
}

/// The only member of an output that is returned, which needs no struct around it.
pub fn bare_output<'a>(interface: &Interface, variable: &'a Variable) -> Option<&'a Member> {
    let [only] = variable.shape.members() else { return None };
    (variable.kind == Kind::Port(Port::Output(0)) && only.shape.as_lanes().is_some() && !is_streaming(interface))
        .then_some(only)
}

fn lanes_in(shape: &Shape) -> usize {
    match shape.elements() {
        Some((element, count, _)) => lanes_in(&element).saturating_mul(count as usize),
        None => shape.members().iter().map(|member| lanes_in(&member.shape)).sum::<usize>().max(1),
    }
}

/// Whether every lane of an output is set before it is returned or emitted. If not, a compiler may want it to start as zero.
pub fn is_always_written(f: &Function, layout: &Layout, output: VariableId, shape: &Shape, is_returned: bool) -> bool {
    let (lanes, mut written) = (lanes_in(shape), SecondaryMap::<Block, BTreeSet<(Value, u8)>>::new());
    let is_fixed = |part: Value| f[part].args.get(1).is_none_or(|&index| f.as_constant(index).is_some());
    for &block in &layout.dominators.order {
        let forward = f[block].predecessors.iter().filter(|&&from| !layout.dominators.goes_back(from, block));
        let mut own = forward.map(|&from| written[from].clone()).reduce(|all, other| &all & &other).unwrap_or_default();
        for (value, node) in f[block].body.iter().map(|&value| (value, &f[value])) {
            let is_output = |position: usize| f.root_of(node.args[position]) == Some(output);
            match node.op {
                Op::Store(_) if is_output(0) && f.path_of(node.args[0]).all(is_fixed) => {
                    let (reference, mask) = f.stored_lanes(value);
                    own.extend((0..4).filter(|lane| mask >> lane & 1 == 1).map(|lane| (reference, lane)));
                }
                op if op == Builtin::Append.into() && is_output(1) && own.len() < lanes => return false,
                _ => {}
            }
        }
        if is_returned && f[block].terminator == Terminator::Return && own.len() < lanes {
            return false;
        }
        written[block] = own;
    }
    true
}

/// Makes each `return` give the variable, or what was assigned to it just before.
pub fn return_variable(stmts: &mut Vec<Stmt>, result: Var) {
    for mut stmt in std::mem::take(stmts) {
        stmt.blocks_mut().for_each(|block| return_variable(block, result));
        if stmt.kind == StmtKind::Return {
            stmt = match stmts.pop_if(|last| last.assigned() == Some(result)) {
                Some(Stmt { kind: StmtKind::Assign(_, value), sources }) => {
                    Stmt { kind: StmtKind::Yield(value), sources }
                }
                _ => StmtKind::Yield(Expr::Var(result)).into(),
            };
        }
        stmts.push(stmt);
    }
}

pub fn mentions(stmts: &[Stmt], var: Var) -> bool {
    stmts.iter().any(|stmt| {
        let mut found = false;
        stmt.visit_own_variables(&mut |other| found |= other == var);
        found || stmt.blocks().any(|block| mentions(block, var))
    })
}
