//! Turns loads from what the runtime wrote for the launch into the parameters and work-item functions that they read.

use crate::analysis::{Linear, Term};
use crate::{Builder, Contents, Field, Op, ParamKind, Source, Type, Value};

pub(super) fn read_fields(b: &mut Builder) -> bool {
    let mut changed = false;
    for (_, load) in b.pinned().filter(|&(_, value)| matches!(b[value].op, Op::Load(_))).collect::<Vec<_>>() {
        b.origin = b[load].origin;
        if let Some(value) = read(b, load) {
            b.replace(load, value);
            changed = true;
        }
    }
    changed
}

fn read(b: &mut Builder, load: Value) -> Option<Value> {
    let mut offset = Linear::of(b, b.as_unary(Op::IntToPtr, b[load].args[0])?, Type::I64);
    let (base, fields) = offset.values().find_map(|(value, scale)| {
        let Op::Address(object) = b[b.as_unary(Op::PtrToInt, value)?].op else { return None };
        let Contents::Record(fields) = &b.signature.objects[object].contents else { return None };
        (scale == 1).then(|| (value, fields.clone()))
    })?;
    offset.add(Term::Value(base), u64::MAX);
    let (start, ty) = (u32::try_from(offset.constant).ok().filter(|start| *start < 1 << 24)?, b[load].ty);
    if !offset.terms.is_empty() {
        return read_at_variable_offset(b, &fields, &offset, ty);
    }
    let words: Vec<Value> =
        (start / 4..(start + ty.bytes()).div_ceil(4)).map(|index| word(b, &fields, index * 4)).collect();
    Some(b.slice(&words, start % 4, ty))
}

/// An index into an array inside a struct, or into a vector. It may reach any word of the record's parameters.
fn read_at_variable_offset(b: &mut Builder, fields: &[Field], offset: &Linear, ty: Type) -> Option<Value> {
    const MOST_WORDS: u32 = 1024;
    let is_aggregate = |field: &&Field| match field.source {
        Source::Param(index) => b.signature.params[index as usize].kind.value_type().is_none_or(Type::is_vector),
        _ => false,
    };
    let aggregates =
        fields.iter().filter(is_aggregate).map(|field| (field.offset / 4, (field.offset + field.size).div_ceil(4)));
    let (first, end) = aggregates
        .reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)))
        .filter(|(first, end)| end - first <= MOST_WORDS)?;
    let position = offset.build(b);
    if b[position].known.trailing_zeros() < ty.bytes().min(4).ilog2() {
        return None;
    }
    let position = b.low(position);
    let position = b.apply_constant(Op::Sub, position, u64::from(first) * 4);
    let index = b.apply_constant(Op::LShr, position, 2);
    let mut args: Vec<Value> =
        std::iter::once(index).chain((first..end).map(|index| word(b, fields, index * 4))).collect();
    let mut words: Vec<Value> = (0..ty.bytes().div_ceil(4))
        .map(|step| {
            args[0] = b.apply_constant(Op::Add, index, step.into());
            b.build(Op::Pick, Type::I32, &args)
        })
        .collect();
    let shift = b.apply_constant(Op::Shl, position, 3);
    if ty.bytes() < 4 {
        words[0] = b.apply(Op::LShr, &[words[0], shift]);
    }
    Some(b.slice(&words, 0, ty))
}

/// The four bytes at an offset.
fn word(b: &mut Builder, fields: &[Field], offset: u32) -> Value {
    let overlaps = |start: u32, size: u32| start < offset + 4 && offset < start.saturating_add(size);
    let mut word = None;
    for field in fields.iter().filter(|field| overlaps(field.offset, field.size)) {
        let size = piece_size(b, field);
        let from = offset.saturating_sub(field.offset) / size * size;
        for start in (from..field.size).step_by(size as usize).take_while(|start| overlaps(field.offset + start, size))
        {
            let piece = piece(b, field, start, size);
            let placed = b.place(piece, field.offset + start, offset, Type::I32);
            word = Some(word.map_or(placed, |word| b.apply(Op::Or, &[word, placed])));
        }
    }
    word.unwrap_or_else(|| {
        let note = b
            .signature
            .note("launch_data", format!("reads launch data at offset {offset}, whose meaning is not known"));
        b.build(Op::Opaque(note), Type::I32, &[])
    })
}

/// The size of the scalars that a field consists of.
fn piece_size(b: &Builder, field: &Field) -> u32 {
    let declared = match field.source {
        Source::Param(index) => b.signature.params[index as usize].kind.value_type().map(|ty| ty.lane().bytes()),
        Source::WorkItem(..) => Some(1 << field.size.trailing_zeros().min(3)),
        Source::Zero | Source::Opaque(_) => None,
    };
    declared.unwrap_or(1 << field.size.trailing_zeros().min(2))
}

fn piece(b: &mut Builder, field: &Field, start: u32, size: u32) -> Value {
    let bits = Type::int(size * 8);
    match field.source {
        Source::Zero => b.constant(bits, 0),
        Source::Opaque(note) => b.build(Op::Opaque(note), bits, &[]),
        Source::WorkItem(query, dimension) => {
            let value = b.build(Op::WorkItem(query, dimension), query.result_type(), &[]);
            b.resize(bits, value, false)
        }
        Source::Param(param) => {
            match (&b.signature.params[param as usize].kind, b.signature.params[param as usize].kind.value_type()) {
                (ParamKind::Struct { .. }, _) => b.build(Op::Member { param, offset: start }, bits, &[]),
                (_, Some(ty)) if start < ty.bytes() => {
                    let whole = b.build(Op::Param(param), ty, &[]);
                    b.extract(whole, start / size)
                }
                (_, Some(_)) => b.constant(bits, 0),
                (_, None) => {
                    let note = b.signature.note("handle", "uses an image, sampler or other handle");
                    b.build(Op::Opaque(note), bits, &[])
                }
            }
        }
    }
}
