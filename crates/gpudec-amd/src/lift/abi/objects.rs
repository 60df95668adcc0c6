//! The objects and implicit parameters that are added to a kernel's signature.

use gpudec_ir::{Contents, Field, Object, ObjectId, Param, ParamKind, Query, Signature, Source, Space, Type, Value};

use crate::program::Data;

pub(in crate::lift) struct MemoryObjects {
    /// Addresses of code count from this too.
    pub data: ObjectId,
    /// One for each area of the program's.
    pub variables: Vec<ObjectId>,
    pub scratch_descriptor: Option<[Value; 4]>,
    /// The pointer parameters that the code sees as 32-bit offsets.
    pub short_pointers: Vec<u32>,
    pub(super) arguments: ObjectId,
    pub(super) dispatch_packet: ObjectId,
    pub(super) queue: ObjectId,
    /// What the user registers hold, where the driver has a table of that.
    pub(super) user_data: Option<ObjectId>,
}

pub(super) fn add_object(signature: &mut Signature, space: Space, size: u32, contents: Contents) -> ObjectId {
    signature.objects.push(Object { name: None, space, size, element: None, contents })
}

pub(super) fn add_record(signature: &mut Signature, fields: Vec<Field>) -> ObjectId {
    // Compilers load whole blocks of words, past the last field.
    let padded =
        fields.iter().map(|field| field.offset.saturating_add(field.size)).max().unwrap_or(0).saturating_add(64);
    add_object(signature, Space::Constant, padded, Contents::Record(fields))
}

pub(super) fn add_data(signature: &mut Signature, space: Space, data: &Data) -> ObjectId {
    add_object(signature, space, data.size as u32, Contents::Bytes { bytes: data.bytes(), parts: data.parts.clone() })
}

pub(super) fn add_variables(signature: &mut Signature, area: &Data) -> ObjectId {
    let id = add_data(signature, Space::Global, area);
    // Every kernel must declare them alike.
    let (is_symbol, object) = (signature.has_host_variables, &mut signature.objects[id]);
    object.element = Some(gpudec_ir::Element::plain(Type::I32));
    let only = area.parts.first().filter(|only| only.size == object.size && !is_symbol);
    object.name = only.map(|only| only.name.clone());
    id
}

pub(super) fn memory_pointer() -> ParamKind {
    ParamKind::Pointer { space: Space::Global, pointee: None, qualifiers: Default::default() }
}

/// Comes after all the explicit parameters.
pub(super) fn add_implicit(signature: &mut Signature, name: &str, kind: ParamKind) -> u32 {
    signature.params.push(Param { name: Some(name.to_owned()), kind });
    signature.implicit_params += 1;
    signature.params.len() as u32 - 1
}

/// The three dimensions of a work-item function, side by side.
pub(super) fn dimensions(query: Query, offset: u32, size: u32) -> impl Iterator<Item = Field> {
    (0..3).map(move |axis| Field {
        offset: offset + size * u32::from(axis),
        size,
        source: Source::WorkItem(query, axis),
    })
}
