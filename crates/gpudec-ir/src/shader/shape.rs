//! The declared types of a shader's data, with their layout in bytes. Sizes saturate, since a binary may claim anything.

use serde::{Deserialize, Serialize};
use std::sync::Arc;

use crate::{Element, Type};

/// The type of a number in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Base {
    /// Of the value that is read from it.
    pub ty: Type,
    pub signed: bool,
    /// The bytes that it takes.
    pub size: u32,
    pub flavour: Flavour,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Flavour {
    Plain,
    /// It has at least 16 bits.
    Minimum,
    /// It has at least 10 bits if it is a float, and 12 if it is an integer.
    Least,
    Unorm,
    Snorm,
    /// An unsigned integer that was declared as `dword`.
    Dword,
}

impl Base {
    pub const FLOAT: Base = Base::of(Type::F32, false, 4);
    pub const DOUBLE: Base = Base::of(Type::F64, false, 8);
    pub const UINT: Base = Base::of(Type::I32, false, 4);
    pub const INT: Base = Base::of(Type::I32, true, 4);
    pub const BOOL: Base = Base::of(Type::BOOL, false, 4);

    pub const fn of(ty: Type, signed: bool, size: u32) -> Base {
        Base { ty, signed, size, flavour: Flavour::Plain }
    }

    pub const fn flavoured(self, flavour: Flavour) -> Base {
        Base { flavour, ..self }
    }

    pub fn element(self) -> Element {
        Element { ty: self.ty, signed: self.signed }
    }

    /// Whether a device may give it more bits than it asks for.
    pub fn is_minimum(self) -> bool {
        matches!(self.flavour, Flavour::Minimum | Flavour::Least)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    /// So many bytes, until their types are inferred.
    Unknown(u32),
    Scalar(Base),
    Vector(Base, u32),
    /// `stride` lies between the rows, or between the columns if those are stored.
    Matrix {
        base: Base,
        rows: u32,
        columns: u32,
        is_row_major: bool,
        stride: u32,
    },
    Array {
        element: Arc<Shape>,
        count: u32,
        stride: u32,
    },
    Struct(Arc<Struct>),
    /// A resource in a struct, by the name of its type. It takes no room.
    Object(Arc<str>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Struct {
    pub name: Option<String>,
    pub members: Vec<Member>,
    pub size: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub offset: u32,
    pub shape: Shape,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub semantic: Option<Semantic>,
    /// Of a constant: the bytes that reflection offers the program to set it to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<Arc<[u8]>>,
}

/// How a value is passed between stages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Semantic {
    pub name: String,
    pub index: u32,
    pub interpolation: Interpolation,
}

/// In the order in which bytecode numbers them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::FromRepr, Serialize, Deserialize)]
pub enum Interpolation {
    Nointerpolation = 1,
    #[default]
    Linear,
    Centroid,
    Noperspective,
    NoperspectiveCentroid,
    Sample,
    NoperspectiveSample,
}

impl Member {
    pub fn new(name: impl Into<String>, offset: u32, shape: Shape) -> Member {
        Member { name: name.into(), offset, shape, semantic: None, default: None }
    }

    pub fn end(&self) -> u32 {
        self.offset.saturating_add(self.shape.size())
    }
}

impl Shape {
    /// A scalar for one lane.
    pub fn lanes_of(base: Base, lanes: u32) -> Shape {
        if lanes == 1 { Shape::Scalar(base) } else { Shape::Vector(base, lanes) }
    }

    /// It ends with its last member.
    pub fn of_members(name: Option<String>, members: Vec<Member>) -> Shape {
        let size = members.iter().map(Member::end).max().unwrap_or(0);
        Shape::Struct(Arc::new(Struct { name, members, size }))
    }

    pub fn repeated(self, count: u32, stride: u32) -> Shape {
        Shape::Array { element: Arc::new(self), count, stride }
    }

    pub fn as_lanes(&self) -> Option<(Base, u32)> {
        match *self {
            Shape::Scalar(base) => Some((base, 1)),
            Shape::Vector(base, lanes) => Some((base, lanes)),
            _ => None,
        }
    }

    /// What an index chooses among: its shape, how many there are, and how far apart.
    pub fn elements(&self) -> Option<(Shape, u32, u32)> {
        match *self {
            Shape::Vector(base, lanes) => Some((Shape::Scalar(base), lanes, base.size)),
            Shape::Matrix { base, rows, columns, is_row_major, stride } => {
                let (count, lanes) = if is_row_major { (rows, columns) } else { (columns, rows) };
                Some((Shape::Vector(base, lanes), count, stride))
            }
            Shape::Array { ref element, count, stride } => Some((Shape::clone(element), count, stride)),
            _ => None,
        }
    }

    pub fn members(&self) -> &[Member] {
        if let Shape::Struct(definition) = self { &definition.members } else { &[] }
    }

    /// Without padding after the last element of an array.
    pub fn size(&self) -> u32 {
        match self {
            Shape::Unknown(size) => *size,
            Shape::Scalar(base) => base.size,
            Shape::Struct(definition) => definition.size,
            _ => self.elements().filter(|&(_, count, _)| count > 0).map_or(0, |(element, count, stride)| {
                (count - 1).saturating_mul(stride).saturating_add(element.size())
            }),
        }
    }

    /// What is left without the dimensions of arrays.
    pub fn innermost(&self) -> &Shape {
        if let Shape::Array { element, .. } = self { element.innermost() } else { self }
    }

    /// The name of a struct, or of an array of them.
    pub fn struct_name(&self) -> Option<String> {
        if let Shape::Struct(definition) = self.innermost() { definition.name.clone() } else { None }
    }

    /// The size of its widest number.
    pub fn alignment(&self) -> u32 {
        match self {
            Shape::Unknown(_) => 4,
            Shape::Object(_) => 1,
            Shape::Scalar(base) | Shape::Vector(base, _) | Shape::Matrix { base, .. } => base.size,
            Shape::Array { element, .. } => element.alignment(),
            Shape::Struct(definition) => {
                definition.members.iter().map(|member| member.shape.alignment()).max().unwrap_or(1)
            }
        }
    }
}

/// How a compiler lays out members.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// In rows of 16 bytes, as in a constant buffer.
    Rows,
    Tight,
}

fn aligned(offset: u32, alignment: u32) -> u32 {
    offset.checked_next_multiple_of(alignment).unwrap_or(offset)
}

impl Packing {
    pub fn array(self, element: Shape, count: u32) -> Shape {
        let stride = aligned(element.size(), if self == Packing::Rows { 16 } else { element.alignment() });
        element.repeated(count, stride)
    }

    pub fn matrix(self, base: Base, rows: u32, columns: u32, is_row_major: bool) -> Shape {
        let size = base.size.saturating_mul(if is_row_major { columns } else { rows });
        let stride = if self == Packing::Rows { aligned(size, 16) } else { size };
        Shape::Matrix { base, rows, columns, is_row_major, stride }
    }

    /// Where a member goes if those before it end at `end`.
    pub fn place(self, end: u32, shape: &Shape) -> u32 {
        let next = aligned(end, shape.alignment());
        let starts_row =
            matches!(shape, Shape::Array { .. } | Shape::Struct(_)) || shape.size().saturating_add(next % 16) > 16;
        if self == Packing::Rows && starts_row { aligned(end, 16) } else { next }
    }
}
