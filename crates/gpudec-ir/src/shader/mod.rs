//! Shaders: functions in item form, with the variables that they share with the pipeline.
//!
//! A lifter makes scalar accesses at byte offsets in those variables. The passes turn them into accesses to members, and
//! make vectors again.

mod range;
mod shape;
mod variable;

use std::collections::BTreeSet;

use cranelift_entity::{EntitySet, PrimaryMap};
use serde::{Deserialize, Serialize};

pub use self::range::Range;
pub use self::shape::{Base, Flavour, Interpolation, Member, Packing, Semantic, Shape, Struct};
pub use self::variable::{
    Binding, Block, Counter, Dimension, Kind, MeshPart, Port, Primitive, Use, Variable, VariableId,
};
use crate::{Function, Geometry, Op, Traits, Value};

#[derive(Clone)]
pub struct Shader {
    pub interface: Interface,
    /// The entry point, and then the patch-constant function of a hull shader.
    pub functions: Vec<Function>,
}

impl Shader {
    /// What it says of the order of its arithmetic.
    pub fn traits(&self) -> Traits {
        match self.interface.is_strict {
            true => Traits::STRICT,
            false if self.functions.iter().any(has_precise_arithmetic) => Traits::PRECISE,
            false => Traits::empty(),
        }
    }
}

/// Whether anything `precise` is computed by sums or products, which a language's function might round otherwise.
fn has_precise_arithmetic(f: &Function) -> bool {
    if !f.mentions(|op| op == Op::Precise) {
        return false;
    }
    let (mut work, mut seen) = (f.live_with(|op| op == Op::Precise), EntitySet::new());
    while let Some(value) = work.pop() {
        if matches!(f[value].op, Op::FAdd | Op::FSub | Op::FMul | Op::Geometry(Geometry::Dot)) {
            return true;
        }
        work.extend(f[value].args.iter().filter(|&&arg| seen.insert(arg)));
    }
    false
}

#[derive(Clone, Debug, Default)]
pub struct Interface {
    /// What to compile it for, such as `ps_5_0`.
    pub profile: String,
    /// The major shader model.
    pub model: u8,
    pub modes: Vec<Mode>,
    pub attributes: Vec<Attribute>,
    /// 16-bit types have exactly 16 bits, instead of at least that many.
    pub has_native_halves: bool,
    /// Nothing may be reordered or fused, as if every value were `precise`.
    pub is_strict: bool,
    pub variables: PrimaryMap<VariableId, Variable>,
    /// The instructions whose integer arithmetic the source promised not to overflow.
    pub signed_origins: BTreeSet<u64>,
}

/// What a compiler must be told besides the profile, to make the same shader again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Mode {
    NativeHalves,
    PackedSignatures,
    Unoptimised,
    FlushedDenormals,
    KeptDenormals,
    CombinedSamplers,
    Strict,
}

/// A setting of the stage, such as `numthreads`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    pub name: String,
    pub value: Setting,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Setting {
    Numbers(Vec<u32>),
    Factor(f32),
    Word(String),
    /// One string of items with commas between.
    Items(Vec<String>),
}

impl Interface {
    /// It is for a feature level where the compiler keeps integers in floats.
    pub fn is_level_9(&self) -> bool {
        self.profile.contains("level_9")
    }

    pub fn set(&mut self, name: &str, value: Setting) {
        self.attributes.retain(|attribute| attribute.name != name);
        self.attributes.push(Attribute { name: name.to_owned(), value });
    }

    pub fn numbers(&self, name: &str) -> &[u32] {
        match self.attributes.iter().find(|attribute| attribute.name == name) {
            Some(Attribute { value: Setting::Numbers(numbers), .. }) => numbers,
            _ => &[],
        }
    }

    /// The variable that a reference leads into.
    pub fn variable_of(&self, function: &Function, reference: Value) -> Option<&Variable> {
        self.variables.get(function.root_of(reference)?)
    }

    /// What a reference names. That of a whole buffer or texture has the shape of one item.
    pub fn shape_of(&self, function: &Function, reference: Value) -> Option<Shape> {
        let node = &function[reference];
        let outer = || self.shape_of(function, *node.args.first()?);
        match node.op {
            Op::Variable(id) | Op::FromHeap(id) => Some(self.variables[id].shape.clone()),
            Op::Item => outer(),
            Op::Subscript => outer()?.elements().map(|(element, ..)| element),
            Op::MemberOf(index) => Some(outer()?.members().get(index as usize)?.shape.clone()),
            _ => None,
        }
    }
}

impl Function {
    /// A reference and those that it is a part of, from the inside out.
    pub fn path_of(&self, reference: Value) -> impl Iterator<Item = Value> {
        std::iter::successors(Some(reference), |&inner| match self[inner].op {
            Op::Item | Op::Subscript | Op::MemberOf(_) | Op::Components(_) | Op::At => Some(self[inner].args[0]),
            _ => None,
        })
    }

    /// The reference that a store writes lanes of, and the mask of those.
    pub fn stored_lanes(&self, store: Value) -> (Value, u8) {
        let reference = self[store].args[0];
        match self[reference].op {
            Op::Components(mask) => (self[reference].args[0], mask),
            _ => (reference, crate::types::low_bits(self.accessed_type(store).lanes.into()) as u8),
        }
    }

    pub fn root_of(&self, reference: Value) -> Option<VariableId> {
        match self[self.path_of(reference).last()?].op {
            Op::Variable(id) | Op::FromHeap(id) => Some(id),
            _ => None,
        }
    }
}
