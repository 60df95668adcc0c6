//! The types that are written in declarations and casts.

use gpudec_ir::shader::{Shape, VariableId};
use gpudec_ir::{Element, Handle, Qualifiers, Space, Type};

use super::DefinitionId;

#[derive(Clone, Debug, PartialEq)]
pub enum Ty {
    /// A scalar or a vector, or `void`.
    Number(Element),
    /// An unsigned integer as wide as an address.
    Size,
    Pointer(Pointer),
    Array(Array),
    Record(DefinitionId),
    Handle(Handle),
    Shape(Box<Shape>),
    /// As the interface declares this variable.
    Declared(VariableId),
    /// Of what this resource holds.
    Item(VariableId),
    /// Four bytes in a word.
    Packed {
        signed: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pointer {
    pub space: Space,
    pub pointee: Pointee,
    pub qualifiers: Qualifiers,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pointee {
    Number(Element),
    Record(DefinitionId),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Array {
    pub space: Space,
    pub element: Element,
    pub count: u32,
    /// If it has rows, the elements in each. `count` then counts the rows.
    pub columns: Option<u32>,
}

impl Ty {
    pub const VOID: Ty = Ty::Number(Element::VOID);

    pub fn pointer(space: Space, pointee: Element, qualifiers: Qualifiers) -> Ty {
        Ty::Pointer(Pointer { space, pointee: Pointee::Number(pointee), qualifiers })
    }

    pub fn as_number(&self) -> Option<Element> {
        match *self {
            Ty::Number(element) => Some(element),
            Ty::Size => Some(Element::plain(Type::I64)),
            Ty::Packed { .. } => Some(Element::UINT),
            Ty::Shape(ref shape) => shape.as_lanes().map(|(base, lanes)| base.element().vector(lanes)),
            _ => None,
        }
    }
}

impl From<Element> for Ty {
    fn from(element: Element) -> Ty {
        Ty::Number(element)
    }
}
