//! The invariants of a function. Debug builds check them after every pass.
//!
//! - Predecessor lists mirror the terminators, a branch has two different targets, and nothing leads to the entry.
//! - A phi has one argument of its own type for each predecessor.
//! - A pinned value stands in exactly one block, and dominates its uses. A pure value stands in none.
//! - Operand types fit the operation.
//! - Convergence and order outlast a pass, as [`Promises`] says.

mod promises;

use cranelift_entity::SecondaryMap;

pub use self::promises::Promises;
use crate::analysis::{Dominators, live_values};
use crate::{Block, Function, Op, Terminator, Type, Value};

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum Violation {
    #[error("the edges of {0} are inconsistent")]
    Edges(Block),
    #[error("{0} stands in no block, in two, or in one although it is pure")]
    Placement(Value),
    #[error("{0} is used in {1}, which it does not dominate")]
    Dominance(Value, Block),
    #[error("the operands of {0} do not fit its operation")]
    Types(Value),
    #[error("the convergent operation {0} has been copied")]
    Convergence(Value),
    #[error("{0} has lost its order, or has moved across an operation that orders it")]
    Order(Value),
}

/// A block, and an index in its body counted from 1.
type Position = (Block, usize);

pub fn verify(function: &Function) -> Result<(), Violation> {
    let dominators = Dominators::of(function);
    let mut places: SecondaryMap<Value, Option<Position>> = SecondaryMap::new();
    for &block in &dominators.order {
        check_edges(function, &dominators, block)?;
        let phis = function[block].phis.iter().map(|&phi| (phi, 0));
        for (value, index) in phis.chain(function[block].body.iter().copied().zip(1..)) {
            let fits = function[value].op.is_pinned() && (function[value].op == Op::Phi) == (index == 0);
            if !fits || places[value].replace((block, index)).is_some() {
                return Err(Violation::Placement(value));
            }
        }
    }

    // A pure value is available from the place of its latest operand on.
    let values = live_values(function, &dominators.order);
    let precedes = |early: Position, late: Position| {
        dominators.dominates(early.0, late.0) && (early.0 != late.0 || early.1 <= late.1)
    };
    for &value in &values {
        let node = &function[value];
        if !has_fitting_types(function, value) {
            return Err(Violation::Types(value));
        }
        if !node.op.is_pinned() {
            let latest = node
                .args
                .iter()
                .filter_map(|&arg| places[arg])
                .max_by_key(|&(block, index)| (dominators.position(block), index));
            places[value] = Some(latest.unwrap_or_default());
        }
        places[value].ok_or(Violation::Placement(value))?;
    }
    let require = |value: Value, place: Position| match places[value] {
        Some(definition) if precedes(definition, place) => Ok(()),
        _ => Err(Violation::Dominance(value, place.0)),
    };
    for &value in &values {
        let (node, (block, index)) = (&function[value], places[value].unwrap_or_default());
        if node.op == Op::Phi && node.args.len() != function[block].predecessors.len() {
            return Err(Violation::Edges(block));
        }
        for (position, &arg) in node.args.iter().enumerate() {
            match node.op {
                Op::Phi => require(arg, (function[block].predecessors[position], usize::MAX)),
                op => require(arg, (block, index - usize::from(op.is_pinned()))),
            }?;
        }
    }
    for &block in &dominators.order {
        if let Some(condition) = function[block].terminator.condition() {
            require(condition, (block, usize::MAX))?;
            if function[condition].ty != Type::BOOL {
                return Err(Violation::Types(condition));
            }
        }
    }
    Ok(())
}

fn check_edges(function: &Function, dominators: &Dominators, block: Block) -> Result<(), Violation> {
    let (mut recorded, mut actual) = (function[block].predecessors.to_vec(), dominators.predecessors[block].to_vec());
    recorded.sort_unstable();
    actual.sort_unstable();
    let repeats_target =
        matches!(function[block].terminator, Terminator::Branch(_, [first, second]) if first == second);
    let is_sound = recorded == actual && !repeats_target && (block != Function::ENTRY || actual.is_empty());
    if is_sound { Ok(()) } else { Err(Violation::Edges(block)) }
}

fn has_fitting_types(function: &Function, value: Value) -> bool {
    let (node, signature) = (&function[value], &function.signature);
    match node.op {
        Op::Param(index) => {
            signature.params.get(index as usize).and_then(|param| param.kind.value_type()) == Some(node.ty)
        }
        Op::Address(object) => signature.objects.get(object).map(|object| object.space) == node.ty.space(),
        op => op.takes(&node.args.iter().map(|&arg| function[arg].ty).collect::<Vec<_>>(), node.ty),
    }
}
