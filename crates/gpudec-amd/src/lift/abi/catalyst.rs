//! Catalyst passes everything through descriptors, which lie in the user registers or in tables that those point to.

use gpudec_ir::{Element, Field, ObjectId, ParamKind, Query, Signature, Source, Type};

use super::objects::{add_implicit, add_record, dimensions, memory_pointer};
use crate::bindings::{Bindings, Bound, Table, UserData};

/// The user data that has no register lies in a table of its own.
const USER_REGISTERS: u32 = 16;
const CONSTANT_BUFFER_STRIDE: u32 = 16;
/// Old drivers do not name the slot of the buffer of `printf`.
const USUAL_PRINT_SLOT: u32 = 9;

/// The record of what the user registers hold, and the parameters that are 32-bit offsets.
pub(super) fn user_data(signature: &mut Signature, bindings: &Bindings, arguments: ObjectId) -> (ObjectId, Vec<u32>) {
    let (prints, mut bindings) = (add_implicit(signature, "printf_buffer", memory_pointer()), bindings.clone());
    let room = add_implicit(signature, "printf_words_per_item", ParamKind::Value(Element::plain(Type::I32)));
    bindings.bound.push((Table::Buffers, bindings.print_slot.unwrap_or(USUAL_PRINT_SLOT), Bound::Buffer(prints)));
    let (bindings, pointer_size) = (&bindings, if bindings.has_long_pointers { 8 } else { 4 });
    let mut setup = vec![Field { offset: 12, size: 4, source: Source::WorkItem(Query::WorkDim, 0) }];
    let sizes = [(Query::GlobalSize, 0), (Query::LocalSize, 16), (Query::NumGroups, 32), (Query::GlobalOffset, 96)];
    setup.extend(sizes.into_iter().flat_map(|(query, offset)| dimensions(query, offset, 4)));
    setup.push(Field { offset: 128 + pointer_size, size: pointer_size, source: Source::Param(prints) });
    setup.push(Field { offset: 128 + 2 * pointer_size, size: 4, source: Source::Param(room) });
    let records = [add_record(signature, setup), arguments];

    let mut entries: Vec<(Table, u32, Vec<Field>)> = Vec::new();
    entries.extend(
        records.into_iter().zip(0..).map(|(record, slot)| (Table::Constants, slot, buffer(Source::Address(record)))),
    );
    entries.extend(
        bindings
            .bound
            .iter()
            .map(|&(table, slot, bound)| (table, slot, descriptor(signature, bindings, table, slot, bound))),
    );

    let (mut own, mut extended) = (Vec::new(), None);
    for &(first, user_data) in &bindings.user_data {
        let offset = first.saturating_mul(4);
        match user_data {
            UserData::Entry(table, slot) => {
                let entry = entries.iter().find(|entry| (entry.0, entry.1) == (table, slot));
                own.extend(entry.into_iter().flat_map(|entry| moved(&entry.2, offset)));
            }
            UserData::Table(table) => {
                let listed = entries.iter().filter(|entry| entry.0 == table);
                let fields =
                    listed.flat_map(|(_, slot, fields)| moved(fields, slot.saturating_mul(table.stride()))).collect();
                own.push(Field { offset, size: 8, source: Source::Address(add_record(signature, fields)) });
            }
            UserData::Extension => extended = Some(offset),
        }
    }
    if let Some(offset) = extended {
        let rest = own
            .iter()
            .filter_map(|field| Some(Field { offset: field.offset.checked_sub(4 * USER_REGISTERS)?, ..*field }));
        let table = add_record(signature, rest.collect());
        own.push(Field { offset, size: 8, source: Source::Address(table) });
    }
    (add_record(signature, own), bindings.short_pointers().collect())
}

fn moved(fields: &[Field], distance: u32) -> impl Iterator<Item = Field> {
    fields.iter().map(move |field| Field { offset: field.offset.saturating_add(distance), ..*field })
}

fn word(index: u32, bits: u32) -> Field {
    Field { offset: 4 * index, size: 4, source: Source::Constant(bits) }
}

/// A buffer without a limit.
fn buffer(base: Source) -> Vec<Field> {
    vec![Field { offset: 0, size: 8, source: base }, word(2, u32::MAX), word(3, 0)]
}

fn descriptor(signature: &mut Signature, bindings: &Bindings, table: Table, slot: u32, bound: Bound) -> Vec<Field> {
    match bound {
        // A 64-bit argument is the whole address.
        Bound::Buffer(_) if bindings.has_long_pointers && table == Table::Buffers => buffer(Source::Constant(0)),
        Bound::Buffer(_) if bindings.bound.iter().filter(|other| (other.0, other.1) == (table, slot)).count() > 1 => {
            buffer(Source::Opaque(
                signature.note("buffer", "several pointers lie in this buffer, and cannot be told apart"),
            ))
        }
        Bound::Buffer(param) if table == Table::Buffers => buffer(Source::Param(param)),
        Bound::Buffer(param) => {
            let stride = Field { offset: 6, size: 2, source: Source::Constant(CONSTANT_BUFFER_STRIDE) };
            [buffer(Source::Param(param)), vec![stride]].concat()
        }
        Bound::Handle(param) => {
            vec![Field { offset: 0, size: table.stride(), source: Source::Descriptor { param, offset: 0 } }]
        }
        Bound::Sampler(flags) => {
            // No wrapping, repeat, clamp to the edge, clamp to the border, and mirrored repeat.
            let addressing = [0, 0, 2, 6, 1].get(flags as usize >> 1 & 7).copied().unwrap_or(7);
            vec![word(0, addressing | (!flags & 1) << 15), word(1, 0), word(2, (flags >> 5 & 1) << 20), word(3, 0)]
        }
    }
}
