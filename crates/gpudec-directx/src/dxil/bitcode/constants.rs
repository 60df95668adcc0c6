//! Reads a block of constants.

use gpudec_core::Result;

use super::blocks::CONSTANTS;
use super::stream::Stream;
use super::types::{TypeKind, Types};
use super::values::{Instruction, Operation, Value, ValueId, ValueKind};

/// The sign is in the lowest bit.
pub fn signed(field: u64) -> u64 {
    match field {
        1 => 1 << 63,
        _ if field & 1 == 1 => (field >> 1).wrapping_neg(),
        _ => field >> 1,
    }
}

pub fn read_constants(stream: &mut Stream, types: &Types) -> Result<Vec<Value>> {
    let (mut constants, mut current) = (Vec::new(), None);
    stream.records(CONSTANTS, "constants", |code, fields| {
        if let (1, &[ty]) = (code, fields) {
            return types.id(ty).map(|ty| current = Some(ty));
        }
        let ty = current.or_else(|| types.iter().position(|ty| ty.kind == TypeKind::Int(32)))?;
        current = Some(ty);
        let expression = |operation: Operation, pairs: &[u64]| {
            let operands = pairs.as_chunks().0.iter().map(|&[ty, value]| Some((value as ValueId, types.id(ty)?)));
            Some(ValueKind::Expression(Box::new(Instruction::new(
                operation,
                ty,
                operands.collect::<Option<_>>().filter(|all: &Vec<_>| !all.is_empty())?,
            ))))
        };
        let kind = match (code, fields) {
            (2, _) => ValueKind::Zero,
            (3, _) => ValueKind::Undefined,
            (4, &[number]) => ValueKind::Bits(signed(number) & types.scalar(ty).map_or(u64::MAX, |ty| ty.mask())),
            (6, &[bits]) => ValueKind::Bits(bits),
            (7, _) => ValueKind::Aggregate(fields.iter().map(|&field| field as ValueId).collect()),
            (8 | 22, _) => ValueKind::Data(fields.into()),
            (9, _) => ValueKind::Data(fields.iter().copied().chain([0]).collect()),
            (11, &[cast, ref pair @ ..]) => expression(Operation::Cast(cast), pair)?,
            (12 | 20, _) => expression(Operation::Offset { is_inside: code == 20 }, &fields[fields.len() % 2..])?,
            _ => return None,
        };
        constants.push(Value { ty, kind, name: Vec::new() });
        Some(())
    })?;
    Ok(constants)
}
