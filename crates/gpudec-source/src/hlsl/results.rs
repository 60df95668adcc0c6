//! How a function gives back its outputs.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use gpudec_ir::analysis::Layout;
use gpudec_ir::shader::{Builtin, ShaderOp, Shape, VariableId};
use gpudec_ir::{Block, Function, Op, Terminator, Value};

use crate::syntax::{Expr, Stmt, StmtKind, Var};

fn lanes_in(shape: &Shape) -> usize {
    match shape.elements() {
        Some((element, count, _)) => lanes_in(&element).saturating_mul(count as usize),
        None => shape.members().iter().map(|member| lanes_in(&member.shape)).sum::<usize>().max(1),
    }
}

/// Whether every lane of an output is set before it is returned or emitted. If not, FXC wants it to start as zero.
pub fn is_always_written(f: &Function, layout: &Layout, output: VariableId, shape: &Shape, is_returned: bool) -> bool {
    let (lanes, mut written) = (lanes_in(shape), SecondaryMap::<Block, BTreeSet<(Value, u8)>>::new());
    let is_fixed = |part: Value| f[part].args.get(1).is_none_or(|&index| f.as_constant(index).is_some());
    for &block in &layout.dominators.order {
        let forward = f[block].predecessors.iter().filter(|&&from| !layout.dominators.goes_back(from, block));
        let mut own = forward.map(|&from| written[from].clone()).reduce(|all, other| &all & &other).unwrap_or_default();
        for node in f[block].body.iter().map(|&value| &f[value]) {
            let is_output = |position: usize| f.root_of(node.args[position]) == Some(output);
            match node.op {
                Op::Shader(ShaderOp::Store(mask)) if is_output(0) && f.path_of(node.args[0]).all(is_fixed) => {
                    own.extend((0..4).filter(|lane| mask >> lane & 1 == 1).map(|lane| (node.args[0], lane)));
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
                Some(Stmt { kind: StmtKind::Assign(_, value), origin }) => {
                    Stmt { kind: StmtKind::Yield(value), origin }
                }
                _ => StmtKind::Yield(Expr::Var(result)).into(),
            };
        }
        stmts.push(stmt);
    }
}

pub fn mentions(stmts: &mut [Stmt], var: Var) -> bool {
    stmts.iter_mut().any(|stmt| {
        let mut found = false;
        stmt.visit_own_variables(&mut |other| found |= other == var);
        found || stmt.blocks_mut().any(|block| mentions(block, var))
    })
}
