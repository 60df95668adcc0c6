//! The operations that only shaders have.

use super::{Builtin, VariableId};
use crate::{AtomicOp, Builder, Op, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ShaderOp {
    /// A reference. It takes an index if the variable is an array of resources.
    Variable(VariableId),
    /// A reference to the descriptor at an index in a heap, taken as a resource like this variable.
    FromHeap(VariableId),
    /// A reference to what a buffer or a texture holds at an index, or at coordinates.
    Item,
    /// A reference to an element of an array, a stored vector of a matrix, or a lane of a vector.
    Element,
    Field(u32),
    /// A reference to a byte offset in another. In the end, only buffers of bytes have it.
    At,
    /// Its argument, as an index of resources that may differ between lanes.
    NonUniform,

    /// Reads what cannot change.
    Read,
    Load,
    /// Takes the reference, and a value for the lanes of this mask.
    Store(u8),
    Atomic(AtomicOp),
    Call(Call),
    /// Whether the memory that a call read was mapped, in the form that `CheckAccessFullyMapped` takes.
    Status,
    /// Its argument, which must be computed exactly as it is written.
    Precise,
}

/// The arguments are those of the function in HLSL, after the object of a method, and without those that it fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub builtin: Builtin,
    /// Whether its integers are signed.
    pub signed: bool,
    /// It has a [`ShaderOp::Status`].
    pub reports: bool,
    /// It stays in its block, since only there is the index of its resource the same in all lanes.
    pub stays: bool,
}

impl ShaderOp {
    pub fn is_reference(self) -> bool {
        use ShaderOp::*;
        matches!(self, Variable(_) | FromHeap(_) | Item | Element | Field(_) | At)
    }

    pub(crate) fn is_pinned(self) -> bool {
        self == ShaderOp::Load || matches!(self, ShaderOp::Call(call) if call.stays || call.builtin.is_ordered())
    }

    pub(crate) fn has_effect(self) -> bool {
        match self {
            ShaderOp::Call(call) => call.builtin.has_effect(),
            op => matches!(op, ShaderOp::Store(_) | ShaderOp::Atomic(_)),
        }
    }
}

impl From<ShaderOp> for Op {
    fn from(op: ShaderOp) -> Op {
        Op::Shader(op)
    }
}

impl From<Builtin> for Op {
    fn from(builtin: Builtin) -> Op {
        builtin.with_sign(false)
    }
}

impl Builtin {
    pub const fn with_sign(self, signed: bool) -> Op {
        Op::Shader(ShaderOp::Call(Call { builtin: self, signed, reports: false, stays: false }))
    }
}

impl Op {
    pub fn as_shader(self) -> Option<ShaderOp> {
        if let Op::Shader(op) = self { Some(op) } else { None }
    }

    pub fn as_builtin(self) -> Option<Builtin> {
        if let Op::Shader(ShaderOp::Call(call)) = self { Some(call.builtin) } else { None }
    }
}

impl Builder<'_> {
    pub fn reference(&mut self, op: ShaderOp, args: &[Value]) -> Value {
        self.build(op.into(), Type::VOID, args)
    }
}
