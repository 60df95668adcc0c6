//! The resources, memory, inputs and outputs of a shader.

use serde::{Deserialize, Serialize};
use std::sync::Arc;

use cranelift_entity::entity_impl;

use super::{Semantic, Shape};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VariableId(u32);
entity_impl!(VariableId, "variable");

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    /// The binary gives the name, so that a program may look it up.
    pub is_named: bool,
    pub kind: Kind,
    /// What it holds, or one item of that if it is a buffer or a texture.
    pub shape: Shape,
    /// A `Uniform` may have several. What comes from a descriptor heap has none.
    pub bindings: Vec<Binding>,
    /// How many there are, if it is an array of resources. Zero for an array without a bound.
    pub count: Option<u32>,
    pub usage: Use,
    /// Other thread groups see what is written.
    pub is_coherent: bool,
    /// The bytes that it starts with.
    pub data: Option<Arc<[u8]>>,
    /// Of a `Uniform`, as [`Member::default`](super::Member::default).
    pub default: Option<Arc<[u8]>>,
    pub semantic: Option<Semantic>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Binding {
    /// The letter of its registers, such as `t`.
    pub class: char,
    pub space: u32,
    pub register: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Use {
    Read,
    Write,
    /// Pixels write it in the order of their primitives.
    Ordered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Constants(Block),
    /// A constant in registers of its own, which hold integers and truths as floats.
    Uniform,
    Structured(Counter),
    Bytes,
    /// With the number of samples, if that is declared.
    Texels(Dimension, u32),
    Feedback {
        is_array: bool,
        records_regions: bool,
    },
    Sampler {
        compares: bool,
    },
    /// A sampler that is also its texture.
    Combined(Dimension),
    Scene,
    Shared,
    Private,
    Table,
    Port(Port),
}

/// How constants are declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Block {
    Buffer,
    Texture,
    /// Outside any buffer.
    Globals,
    /// As parameters of the entry point.
    Parameters,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Counter {
    Free,
    Append,
    Consume,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString, Serialize, Deserialize)]
pub enum Dimension {
    Buffer,
    Texture1D,
    Texture1DArray,
    Texture2D,
    Texture2DArray,
    Texture2DMS,
    Texture2DMSArray,
    Texture3D,
    TextureCube,
    TextureCubeArray,
}

/// A way in or out of a stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Port {
    Input,
    /// An input that has no register.
    System,
    /// The vertices of this kind of primitive.
    Vertices(Primitive),
    InputPatch,
    OutputPatch,
    Payload,
    /// What the entry point returns, or gives to the stream of this number.
    Output(u32),
    PatchOutput,
    Stream(Primitive),
    /// An array that a mesh shader fills.
    Mesh(MeshPart),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Primitive {
    Point,
    Line,
    Triangle,
    LineWithNeighbours,
    TriangleWithNeighbours,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MeshPart {
    Vertices,
    Primitives,
    Indices,
}

impl Dimension {
    pub fn is_array(self) -> bool {
        use Dimension::*;
        matches!(self, Texture1DArray | Texture2DArray | Texture2DMSArray | TextureCubeArray)
    }

    pub fn is_cube(self) -> bool {
        matches!(self, Dimension::TextureCube | Dimension::TextureCubeArray)
    }

    pub fn is_multisampled(self) -> bool {
        matches!(self, Dimension::Texture2DMS | Dimension::Texture2DMSArray)
    }

    /// Without the one that chooses a layer.
    pub fn axes(self) -> usize {
        use Dimension::*;
        match self {
            Buffer | Texture1D | Texture1DArray => 1,
            Texture3D | TextureCube | TextureCubeArray => 3,
            _ => 2,
        }
    }

    pub fn coordinates(self) -> usize {
        self.axes() + usize::from(self.is_array())
    }
}

impl Variable {
    pub fn new(name: impl Into<String>, kind: Kind, shape: Shape) -> Variable {
        let is_written = matches!(
            kind,
            Kind::Shared | Kind::Private | Kind::Port(Port::Output(_) | Port::PatchOutput | Port::Mesh(_))
        );
        Variable {
            name: name.into(),
            is_named: false,
            kind,
            shape,
            bindings: Vec::new(),
            count: None,
            usage: if is_written { Use::Write } else { Use::Read },
            is_coherent: false,
            data: None,
            default: None,
            semantic: None,
        }
    }
}
