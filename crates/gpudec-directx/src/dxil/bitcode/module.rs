//! What a module holds, once it is read.

use std::ops::Range;

use super::metadata::Metadata;
use super::types::{TypeId, TypeKind, Types};
use super::values::{Instruction, Value, ValueId, ValueKind};

#[derive(Default)]
pub struct Module {
    pub triple: String,
    pub layout: String,
    pub types: Types,
    pub values: Vec<Value>,
    pub bodies: Vec<Body>,
    pub metadata: Metadata,
    /// The fields of all attributes, among which are their names and settings.
    pub attributes: String,
}

#[derive(Default)]
pub struct Body {
    pub function: ValueId,
    /// The number of its first instruction among those of all functions.
    pub address: u64,
    pub values: Vec<Value>,
    pub instructions: Vec<Instruction>,
    pub blocks: Vec<Range<usize>>,
    pub block_names: Vec<Vec<u8>>,
}

/// The values that a function sees.
#[derive(Clone, Copy)]
pub struct ValueScope<'a> {
    pub module: &'a Module,
    pub locals: &'a [Value],
}

impl<'a> ValueScope<'a> {
    pub fn get(self, id: ValueId) -> Option<&'a Value> {
        self.module.values.get(id).or_else(|| self.locals.get(id - self.module.values.len()))
    }

    pub fn bits(self, id: ValueId) -> Option<u64> {
        match self.get(id)?.kind {
            ValueKind::Bits(bits) => Some(bits),
            ValueKind::Zero => Some(0),
            _ => None,
        }
    }

    /// Of a member of a constant struct.
    pub fn member_bits(self, id: ValueId, index: usize) -> Option<u64> {
        match &self.get(id)?.kind {
            ValueKind::Aggregate(members) => self.bits(*members.get(index)?),
            _ => self.bits(id),
        }
    }
}

impl Module {
    pub fn scope<'a>(&'a self, body: Option<&'a Body>) -> ValueScope<'a> {
        ValueScope { module: self, locals: body.map_or(&[], |body| &body.values) }
    }

    pub fn body_of(&self, function: ValueId) -> Option<&Body> {
        self.bodies.binary_search_by_key(&function, |body| body.function).ok().map(|index| &self.bodies[index])
    }

    /// The result and the parameters of what a pointer to a function points to.
    pub fn signature(&self, pointer: TypeId) -> Option<&[TypeId]> {
        if let TypeKind::Function(parts) = &self.types[self.types.part(pointer, None)?].kind {
            Some(parts)
        } else {
            None
        }
    }
}
