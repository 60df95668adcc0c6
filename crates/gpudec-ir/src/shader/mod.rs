//! Shaders: functions in item form, with the variables that they share with the pipeline. The names are DirectX's.
//!
//! Shaders have no pointers. A *reference* is a pure value without a type that names a variable or a part of one. A
//! lifter makes scalar accesses at byte offsets, and the passes turn those
//! into accesses to members and make vectors again.

mod builtin;
mod op;
mod range;
mod shape;
mod variable;

use cranelift_entity::{EntitySet, PrimaryMap};
use rustc_hash::FxHashSet;

pub use self::builtin::Builtin;
pub use self::op::{Call, ShaderOp};
pub use self::range::Range;
pub use self::shape::{Base, Flavour, Interpolation, Member, Packing, Semantic, Shape, Struct};
pub use self::variable::{Binding, Block, Counter, Dimension, Kind, Port, Use, Variable, VariableId};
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
    if !f.mentions(|op| op == ShaderOp::Precise.into()) {
        return false;
    }
    let (mut work, mut seen) = (f.live_with(|op| op == ShaderOp::Precise.into()), EntitySet::new());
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
    /// What the compiler must be told besides.
    pub flags: Vec<&'static str>,
    pub attributes: Vec<Attribute>,
    /// 16-bit types have exactly 16 bits, instead of at least that many.
    pub has_native_halves: bool,
    /// Nothing may be reordered or fused, as if every value were `precise`.
    pub is_strict: bool,
    pub variables: PrimaryMap<VariableId, Variable>,
    /// The instructions whose integer arithmetic the source promised not to overflow.
    pub signed_origins: FxHashSet<u64>,
}

/// A setting of the stage, such as `numthreads`.
#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    pub name: &'static str,
    pub value: Setting,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    Numbers(Vec<u32>),
    Factor(f32),
    Word(&'static str),
    /// One string of items with commas between.
    Items(Vec<String>),
}

impl std::fmt::Display for Attribute {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)?;
        match &self.value {
            Setting::Numbers(numbers) if numbers.is_empty() => Ok(()),
            Setting::Numbers(numbers) => {
                write!(f, "({})", numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(", "))
            }
            Setting::Factor(factor) => write!(f, "({factor:?})"),
            Setting::Items(items) => write!(f, "(\n    \"{}\")", items.join(", \"\n    \"")),
            Setting::Word(word) => write!(f, "(\"{word}\")"),
        }
    }
}

impl Interface {
    /// It is for a feature level of Direct3D 9, where the compiler keeps integers in floats.
    pub fn is_level_9(&self) -> bool {
        self.profile.contains("level_9")
    }

    pub fn set(&mut self, name: &'static str, value: Setting) {
        self.attributes.retain(|attribute| attribute.name != name);
        self.attributes.push(Attribute { name, value });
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
        match node.op.as_shader()? {
            ShaderOp::Variable(id) | ShaderOp::FromHeap(id) => Some(self.variables[id].shape.clone()),
            ShaderOp::Item => outer(),
            ShaderOp::Element => outer()?.elements().map(|(element, ..)| element),
            ShaderOp::Field(index) => Some(outer()?.members().get(index as usize)?.shape.clone()),
            _ => None,
        }
    }
}

impl Function {
    /// A reference and those that it is a part of, from the inside out.
    pub fn path_of(&self, reference: Value) -> impl Iterator<Item = Value> {
        std::iter::successors(Some(reference), |&inner| match self[inner].op.as_shader()? {
            ShaderOp::Item | ShaderOp::Element | ShaderOp::Field(_) | ShaderOp::At => Some(self[inner].args[0]),
            _ => None,
        })
    }

    pub fn root_of(&self, reference: Value) -> Option<VariableId> {
        match self[self.path_of(reference).last()?].op {
            Op::Shader(ShaderOp::Variable(id) | ShaderOp::FromHeap(id)) => Some(id),
            _ => None,
        }
    }
}
