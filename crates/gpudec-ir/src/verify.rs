//! The invariants of a function. Debug builds check them after every pass.
//!
//! - Predecessor lists mirror the terminators, a branch has two different targets, and nothing leads to the entry.
//! - A phi has one argument of its own type for each predecessor.
//! - A pinned value stands in exactly one block, and dominates its uses. A pure value stands in none.
//! - Operand types fit the operation.

use cranelift_entity::SecondaryMap;

use crate::analysis::{Dominators, live_values};
use crate::{Block, Function, Math, Op, Scalar, Terminator, Type, Value};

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
}

/// A block, and an index in its body counted from 1.
type Place = (Block, usize);

pub fn verify(function: &Function) -> Result<(), Violation> {
    let dominators = Dominators::of(function);
    let mut places: SecondaryMap<Value, Option<Place>> = SecondaryMap::new();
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
    let precedes =
        |early: Place, late: Place| dominators.dominates(early.0, late.0) && (early.0 != late.0 || early.1 <= late.1);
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
    let require = |value: Value, place: Place| match places[value] {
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
            (function[condition].ty == Type::BOOL).then_some(()).ok_or(Violation::Types(condition))?;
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
    is_sound.then_some(()).ok_or(Violation::Edges(block))
}

fn has_fitting_types(function: &Function, value: Value) -> bool {
    use Op::*;
    let node = &function[value];
    let (ty, types): (Type, Vec<Type>) = (node.ty, node.args.iter().map(|&arg| function[arg].ty).collect());
    let is_int = |ty: Type| ty.lane().is_int();
    let is_float = |ty: Type| ty.lane().is_float();
    let is_mask = |ty: Type| [Type::I32, Type::I64].contains(&ty);
    let same = types.iter().all(|&arg| arg == ty);
    let condition = Type::BOOL.vector(ty.lanes.into());
    match (node.op, types.as_slice()) {
        (Const(bits), []) => bits <= ty.mask(),
        (Undef | Member { .. } | Opaque(_), [])
        | (Gap { .. } | Intrinsic(_) | Shader(_) | Call(_) | Print(_) | Invoke(_), _)
        | (Yield, [_]) => true,
        (Aperture(_), []) => ty == Type::I32,
        (Image(_), [Type::VOID, ..]) => true,
        (Param(index), []) => {
            function.signature.params.get(index as usize).and_then(|param| param.kind.value_type()) == Some(ty)
        }
        (WorkItem(query, dimension), []) => ty == query.result_type() && dimension < 3,
        (Address(object), []) => function.signature.objects.get(object).map(|object| object.space) == ty.space(),
        (Phi, _) | (Copy | ReadFirst | Stale, [_]) => same,
        (Add | Sub | Mul | UDiv | SDiv | URem | SRem | UMulHi | SMulHi, [_, _])
        | (UMin | UMax | SMin | SMax | UAddSat | USubSat | SAddSat | SSubSat, [_, _])
        | (UClamp | SClamp | BitSelect, [_, _, _])
        | (Abs | Clz | Ctz | PopCount | BitReverse | ByteSwap, [_]) => same && is_int(ty),
        (And | Or | Xor, [_, _]) | (Not, [_]) => same && (is_int(ty) || ty.scalar == Scalar::Bool),
        (Shl | LShr | AShr | RotateLeft, &[x, count]) => x == ty && is_int(ty) && count.lane() == Type::I32,
        (AddCarry | SubBorrow, &[x, y, Type::BOOL]) => x == ty && y == ty && is_int(ty),
        (Carry | Borrow, &[x, y, Type::BOOL]) => x == y && is_int(x) && ty == Type::BOOL,
        (Pack, [Type::I32, Type::I32]) => ty == Type::I64,
        (Ballot, [Type::BOOL]) => is_mask(ty),
        (High, [Type::I64]) | (LanesBelow, [Type::I32 | Type::I64]) => ty == Type::I32,
        (Eq | ULt | SLt, &[x, y]) => x == y && !is_float(x) && ty == condition,
        (FEq | FLt | FLe | FUnordered, &[x, y]) => x == y && is_float(x) && ty == condition,
        (Select, &[test, x, y]) => test == condition && x == ty && y == ty,
        (Pick, [Type::I32, choices @ ..]) => choices.iter().all(|&choice| choice == ty),
        (ZExt | SExt, &[x]) => !is_float(x) && is_int(ty) && x.bits() < ty.bits(),
        (Trunc, &[x]) => is_int(x) && is_int(ty) && x.bits() > ty.bits(),
        (Bitcast, &[x]) => x.bytes() == ty.bytes() && x.space() == ty.space(),
        (UToF | SToF, &[x]) => is_int(x) && is_float(ty),
        (FToU | FToS, &[x]) => is_float(x) && is_int(ty),
        (FConvert, &[x]) => is_float(x) && is_float(ty),
        (Math(self::Math::Ldexp), &[x, exponent]) => x == ty && is_float(x) && exponent.lane() == Type::I32,
        (Math(self::Math::Ilogb), &[x]) => is_float(x) && ty.lane() == Type::I32,
        (FAdd | FSub | FMul | FDiv, [_, _]) | (FNeg, [_]) | (Math(_), [_, ..]) => same && is_float(ty),
        (Vector, lanes) => lanes.len() == ty.lanes.into() && lanes.iter().all(|&lane| lane == ty.lane()),
        (Join, parts) => {
            parts.iter().all(|part| part.lane() == ty.lane())
                && parts.iter().map(|part| part.lanes).sum::<u8>() == ty.lanes
        }
        (Swizzle(lanes), &[source]) => source.lane() == ty.lane() && lanes.iter().all(|&lane| lane < source.lanes),
        (Geometry(_), &[first, ..]) => {
            is_float(ty) && first.lane() == ty.lane() && types.iter().all(|&arg| arg == first)
        }
        (Extract(lane), &[vector]) => lane < vector.lanes && ty == vector.lane(),
        (PtrToInt, &[pointer]) => pointer.space().is_some() && ty == pointer.to_int(),
        (IntToPtr, &[address]) => ty.space().is_some() && address == ty.to_int(),
        (Index(_) | Row(_) | Field { .. }, &[pointer, index]) => {
            pointer == ty && ty.space().is_some() && index == ty.to_int()
        }
        (Load(_), [pointer]) | (Store(_), [pointer, _]) => pointer.space().is_some(),
        (Atomic(_), [pointer, operands @ ..]) => {
            pointer.space().is_some() && operands.iter().all(|&operand| operand == ty)
        }
        (Barrier(_) | WaveBarrier | Fence(_) | Trap | Handle(_), []) | (Expect(_), [Type::BOOL]) => ty == Type::VOID,
        (Active | AnyActive, [])
        | (Break, _)
        | (LaneBit, [Type::I32 | Type::I64])
        | (AnyBits, [_, Type::BOOL])
        | (Any | AnyLane, [Type::BOOL]) => ty == Type::BOOL,
        (ReadLane, &[x, Type::I32]) | (Reduce(_) | Scan(_), &[x, Type::BOOL]) => x == ty,
        (WriteLane, &[old, new, Type::I32]) => old == ty && new == ty,
        _ => false,
    }
}
