//! Taking values apart, for rules and passes.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::analysis::Live;
use crate::{Function, Op, Type, Value};

impl Function {
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// Whether `value` is this constant, cut to its width.
    pub fn is_constant(&self, value: Value, bits: u64) -> bool {
        self.as_constant(value) == Some(bits & self[value].ty.mask())
    }

    /// The arguments of `value`, if it is an `op`. Most tests fail, and telling kinds apart first spares them a call.
    #[inline(always)]
    pub fn as_op<const N: usize>(&self, op: Op, value: Value) -> Option<[Value; N]> {
        let node = &self[value];
        if node.op.kind() == op.kind() && node.op == op { node.args.as_slice().try_into().ok() } else { None }
    }

    pub fn as_unary(&self, op: Op, value: Value) -> Option<Value> {
        self.as_op(op, value).map(|[operand]| operand)
    }

    /// Matches `op(x, constant)`. The builder keeps the constant of a commutative operation on the right.
    pub fn with_constant(&self, op: Op, value: Value) -> Option<(Value, u64)> {
        let [left, right] = self.as_op(op, value)?;
        Some((left, self.as_constant(right)?))
    }

    /// Matches `op(x, bits)`.
    pub fn with_exactly(&self, op: Op, value: Value, bits: u64) -> Option<Value> {
        self.as_op(op, value).filter(|&[_, right]| self.is_constant(right, bits)).map(|[left, _]| left)
    }

    /// Both orders of the arguments of a commutative `op`, or nothing if `value` is something else.
    pub fn either_order(&self, op: Op, value: Value) -> impl Iterator<Item = [Value; 2]> + use<> {
        self.as_op(op, value).into_iter().flat_map(|[left, right]| [[left, right], [right, left]])
    }

    /// The argument that a commutative `op` has beside `known`.
    pub fn partner(&self, op: Op, value: Value, known: Value) -> Option<Value> {
        self.either_order(op, value).find(|&[first, _]| first == known).map(|[_, other]| other)
    }

    /// The scalars that a vector is made of.
    pub fn as_lanes(&self, vector: Value) -> Option<&[Value]> {
        (self[vector].op == Op::Vector).then_some(&self[vector].args)
    }

    /// Matches `0 - x`.
    pub fn as_negation(&self, value: Value) -> Option<Value> {
        self.as_op(Op::Sub, value).filter(|&[zero, _]| self.is_constant(zero, 0)).map(|[_, operand]| operand)
    }

    /// The live values that have this operation.
    pub fn live_with(&self, is_wanted: impl Fn(Op) -> bool) -> Vec<Value> {
        Live::of(self).with(self, is_wanted)
    }

    /// Those that a caller passes: the explicit ones, and the implicit ones that are used.
    pub fn declared_params(&self) -> Vec<u32> {
        let explicit = (self.signature.params.len() - self.signature.implicit_params) as u32;
        let used = if self.signature.implicit_params > 0 { self.used_params() } else { Vec::new() };
        (0..explicit).chain(used.into_iter().filter(|&index| index >= explicit)).collect()
    }

    /// In ascending order.
    pub fn used_params(&self) -> Vec<u32> {
        let index = |value: Value| if let Op::Param(index) = self[value].op { Some(index) } else { None };
        let used: BTreeSet<u32> =
            self.live_with(|op| matches!(op, Op::Param(_))).into_iter().filter_map(index).collect();
        used.into_iter().collect()
    }

    /// Whether any of `values` is computed from any of `sources` by pure operations.
    pub fn depends_on(&self, values: &[Value], sources: &[Value]) -> bool {
        // Nothing that ranks below the sources can lead to one.
        let lowest = sources.iter().map(|&source| self[source].rank).min().unwrap_or(u32::MAX);
        let (mut work, mut seen) = (values.to_vec(), FxHashSet::default());
        while let Some(value) = work.pop() {
            if sources.contains(&value) {
                return true;
            }
            if self[value].rank > lowest && !self[value].op.is_pinned() && seen.insert(value) {
                work.extend(&self[value].args);
            }
        }
        false
    }

    /// The type that a load, a store or an atomic moves.
    pub fn accessed_type(&self, access: Value) -> Type {
        self[access].args.get(1).map_or(self[access].ty, |&operand| self[operand].ty)
    }

    /// Looks through the writes to single lanes of a register. `Ok` is the scalar that was put in this lane, and `Err`
    /// is the register before those writes.
    pub fn written_lane(&self, mut register: Value, lane: u64) -> Result<Value, Value> {
        loop {
            register = match (self[register].op, self[register].args.as_slice()) {
                (Op::WriteLane, &[old, scalar, written]) => match self.as_constant(written) {
                    Some(written) if written == lane => return Ok(scalar),
                    Some(_) => old,
                    None => return Err(register),
                },
                (Op::Select, &[bit, then, otherwise]) => {
                    let mask = self.as_unary(Op::LaneBit, bit).and_then(|mask| self.as_constant(mask));
                    if mask.ok_or(register)? >> lane & 1 == 1 { then } else { otherwise }
                }
                _ => return Err(register),
            };
        }
    }

    /// Whether no bit can be set in both values.
    pub fn are_disjoint(&self, left: Value, right: Value) -> bool {
        self.known(left).possible() & self.known(right).possible() == 0
    }
}
