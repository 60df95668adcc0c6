//! Turns loads from what the runtime wrote for the launch into the parameters and work-item functions that they read,
//! and loads from fixed places in constant data into constants.
//!
//! ```text
//! count = load(launch_data + 8)       =>  count = param 1
//! x = load(launch_data + 16 + 4 * i)      x = pick(i, v.x, v.y, v.z, v.w)
//! ```

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::analysis::{Linear, Term};
use crate::passes::pass::Pass;
use crate::{
    Builder, Contents, Field, Function, ObjectId, Op, ParamKind, Query, Source, Space, Type, Value, little_endian,
};

pub const FIXED_FIELDS: Pass = Pass::new("fixed-fields", read_fixed_fields);
pub const INDEXED_FIELDS: Pass = Pass::new("indexed-fields", read_all_fields);

const MOST_CHOICES: usize = 64;

fn read_fixed_fields(b: &mut Builder) -> bool {
    read_loads(b, false)
}

/// For when control flow is final, so that a chosen address has no junk among its choices.
fn read_all_fields(b: &mut Builder) -> bool {
    read_loads(b, true)
}

fn read_loads(b: &mut Builder, with_indices: bool) -> bool {
    let mut changed = false;
    for (_, load) in b.pinned().filter(|&(_, value)| matches!(b[value].op, Op::Load(_))).collect::<Vec<_>>() {
        b.origin = b[load].origin;
        if let Some(value) = read(b, load, with_indices) {
            b.replace(load, value);
            changed = true;
        }
    }
    changed
}

/// What a load gives, if its address is a fixed place in the launch's data or in constant data.
pub fn read_fixed(b: &mut Builder, address: Value, ty: Type) -> Option<Value> {
    let (base, start) = b.with_constant(Op::Add, address).unwrap_or((address, 0));
    let Op::Address(object) = b[b.as_unary(Op::PtrToInt, base)?].op else { return None };
    let (object, start) = (&b.signature.objects[object], u32::try_from(start).ok().filter(|start| *start < 1 << 24)?);
    match &object.contents {
        Contents::Record(fields) => {
            let end = start + ty.bytes();
            let is_near =
                |field: &&Field| field.offset < end + 4 && start < field.offset.saturating_add(field.size) + 4;
            let near: Vec<Field> = fields.iter().filter(is_near).cloned().collect();
            Some(read_at(b, &near, start, ty))
        }
        Contents::Bytes { bytes, .. } if object.space == Space::Constant => {
            let bytes = bytes.get(start as usize..)?.get(..ty.bytes() as usize)?;
            let numbers: Vec<u64> = bytes.chunks(ty.lane().bytes() as usize).map(little_endian).collect();
            let lanes: Vec<Value> = numbers.into_iter().map(|bits| b.constant(ty.lane(), bits)).collect();
            Some(b.vector(&lanes))
        }
        _ => None,
    }
}

fn read(b: &mut Builder, load: Value, with_indices: bool) -> Option<Value> {
    let (address, ty) = (b.as_unary(Op::IntToPtr, b[load].args[0])?, b[load].ty);
    if let fixed @ Some(_) = read_fixed(b, address, ty) {
        return fixed;
    }
    if !with_indices {
        return None;
    }
    let mut sources = AddressSources::default();
    sources.trace(b, address, &[0])?;
    let Contents::Record(fields) = b.signature.objects[sources.record?].contents.clone() else { return None };
    let offset = offset_in_record(b, address, &mut sources.offsets);
    if let either @ Some(_) = read_at_either_offset(b, &fields, offset, ty) {
        return either;
    }
    let Some(start) = Some(Linear::of(b, offset, Type::I64)).filter(|sum| sum.terms.is_empty()) else {
        let reaches = sources.starts.iter().map(|&start| array_around(b, &fields, start));
        let reach = reaches.reduce(|all, one| Some(hull(all?, one?)))??;
        return read_at_variable_offset(b, &fields, reach, offset, 1 << (sources.offset_bits | 8).trailing_zeros(), ty);
    };
    let start = u32::try_from(start.constant).ok().filter(|start| *start < 1 << 24)?;
    Some(read_at(b, &fields, start, ty))
}

/// For an offset that is one of two constants.
fn read_at_either_offset(b: &mut Builder, fields: &[Field], offset: Value, ty: Type) -> Option<Value> {
    let sum = Linear::of(b, offset, Type::I32);
    let [(Term::Value(choice), scale)] = *sum.terms else { return None };
    if ty.is_vector() {
        return None;
    }
    let [condition, first, second] = b.as_op(Op::Select, choice)?;
    let start = |side: Value| Some(b.as_constant(side)?.wrapping_mul(scale).wrapping_add(sum.constant) as u32);
    let starts = [start(first)?, start(second)?];
    if starts.iter().any(|start| *start >= 1 << 24) {
        return None;
    }
    let [then, otherwise] = starts.map(|start| read_at(b, fields, start, ty));
    Some(b.select(condition, then, otherwise))
}

/// Where an address comes from. Compilers merge the loads of several branches into one load from a chosen address.
#[derive(Default)]
struct AddressSources {
    record: Option<ObjectId>,
    /// The offsets from the record where every index is zero, one for each way through the choices.
    starts: Vec<u32>,
    /// No offset has a bit set below the lowest that is set here.
    offset_bits: u32,
    /// The phis and selects of addresses, each with its twin over offsets once that is built.
    offsets: FxHashMap<Value, Option<Value>>,
    /// The phis and selects of numbers that are being looked into.
    open: Vec<Value>,
    choices_seen: usize,
}

impl AddressSources {
    fn trace(&mut self, f: &Function, address: Value, added: &[u32]) -> Option<()> {
        let (base, rest) = split(f, address)?;
        let starts = sums(added, &self.constant_parts(f, &rest, 1)?)?;
        if let Some(record) = record_at(f, base) {
            self.starts.extend(starts);
            if *self.record.get_or_insert(record) != record {
                return None;
            }
            return Some(());
        }
        if self.offsets.insert(base, None).is_some() {
            return Some(());
        }
        self.choices(f, base)?.iter().try_for_each(|&choice| self.trace(f, choice, &starts))
    }

    /// The operands that a value may stand for. Counting the calls bounds the search.
    fn choices<'f>(&mut self, f: &'f Function, value: Value) -> Option<&'f [Value]> {
        self.choices_seen += 1;
        (self.choices_seen <= MOST_CHOICES).then(|| &f[value].args[usize::from(f[value].op == Op::Select)..])
    }

    fn constant_parts(&mut self, f: &Function, sum: &Linear, factor: u32) -> Option<Vec<u32>> {
        let mut parts = vec![(sum.constant as u32).wrapping_mul(factor)];
        self.offset_bits |= parts[0];
        for &(term, scale) in &sum.terms {
            let scale = (scale as u32).wrapping_mul(factor);
            let Term::Value(value) = term else {
                self.offset_bits |= scale;
                continue;
            };
            let options = match f[value].op {
                _ if self.open.contains(&value) => continue,
                Op::Undef => continue,
                // A constant inside an index is there to bring the index into its range.
                Op::ZExt | Op::SExt | Op::Pack
                    if f[f[value].args[0]].ty == Type::I32 && !is_moved_index(f, f[value].args[0]) =>
                {
                    &self.choices(f, value)?[..1]
                }
                Op::Phi | Op::Select => self.choices(f, value)?,
                _ => {
                    self.offset_bits |= scale << f.known(value).trailing_zeros().min(3);
                    continue;
                }
            };
            self.open.push(value);
            let mut chosen = Vec::new();
            for &option in options.iter().filter(|&&option| f[option].op != Op::Undef) {
                chosen.extend(self.constant_parts(f, &Linear::of(f, option, f[option].ty), scale)?);
            }
            self.open.pop();
            parts = sums(&parts, &chosen)?;
        }
        Some(parts)
    }
}

fn is_moved_index(f: &Function, value: Value) -> bool {
    f.with_constant(Op::Add, value).is_some_and(|(index, _)| !matches!(f[index].op, Op::Phi | Op::Select))
}

fn sums(left: &[u32], right: &[u32]) -> Option<Vec<u32>> {
    let all: BTreeSet<u32> = left.iter().flat_map(|x| right.iter().map(|y| x.wrapping_add(*y))).collect();
    (all.len() <= MOST_CHOICES).then(|| all.into_iter().collect())
}

fn record_at(f: &Function, address: Value) -> Option<ObjectId> {
    let Op::Address(object) = f[f.as_unary(Op::PtrToInt, address)?].op else { return None };
    matches!(f.signature.objects[object].contents, Contents::Record(_)).then_some(object)
}

/// The term that may be an address in a record, and what is added to it.
fn split(f: &Function, address: Value) -> Option<(Value, Linear)> {
    const RECORD_ALIGNMENT: u64 = 16;
    let mut sum = Linear::of(f, address, Type::I64);
    // Compilers add a small index to an aligned address with `or`.
    for (value, scale) in sum.clone().values().filter(|&(value, _)| f[value].op == Op::Or) {
        let [x, y] = [0, 1].map(|side| f[value].args[side]);
        let indexes = |base: Value, index: Value| record_at(f, base).is_some() && f.known(index).max < RECORD_ALIGNMENT;
        if indexes(x, y) || indexes(y, x) {
            sum.add(Term::Value(value), scale.wrapping_neg());
            [x, y].into_iter().for_each(|part| sum.add_value(f, part, scale));
        }
    }
    let candidates =
        || sum.values().filter(|&(value, scale)| scale == 1 && f[value].ty == Type::I64).map(|term| term.0);
    let base = candidates()
        .find(|&value| record_at(f, value).is_some())
        .or_else(|| candidates().find(|&value| matches!(f[value].op, Op::Phi | Op::Select | Op::Undef)))?;
    sum.add(Term::Value(base), u64::MAX);
    Some((base, sum))
}

/// Builds a traced address again, without the record's own.
fn offset_in_record(b: &mut Builder, address: Value, offsets: &mut FxHashMap<Value, Option<Value>>) -> Value {
    let Some((base, rest)) = split(b, address) else { return address };
    let (rest, args) = (rest.build(b), b[base].args.clone());
    let chosen = match (offsets.get(&base).copied().flatten(), b[base].op) {
        (Some(twin), _) => twin,
        (None, Op::Phi) => {
            let Some((block, _)) = b.blocks().map(|block| (block, &b[block].phis)).find(|at| at.1.contains(&base))
            else {
                return address;
            };
            let (origin, shared) = (b.origin, b[base].shared);
            let twin = b.add_phi(block, Type::I64, origin);
            offsets.insert(base, Some(twin));
            let inputs = args.iter().map(|&input| offset_in_record(b, input, offsets)).collect();
            (b[twin].args, b[twin].shared) = (inputs, shared);
            twin
        }
        (None, Op::Select) => {
            let [then, otherwise] = [1, 2].map(|side| offset_in_record(b, args[side], offsets));
            let twin = b.select(args[0], then, otherwise);
            offsets.insert(base, Some(twin));
            twin
        }
        _ => return rest,
    };
    b.apply(Op::Add, &[chosen, rest])
}

fn hull(left: Range<u32>, right: Range<u32>) -> Range<u32> {
    left.start.min(right.start)..left.end.max(right.end)
}

/// The bytes that an index may reach from a start: the dimensions of one work-item function,
/// or, from among the parameters, any struct or vector.
fn array_around(f: &Function, fields: &[Field], start: u32) -> Option<Range<u32>> {
    let bytes = |field: &Field| field.offset..field.offset.saturating_add(field.size);
    let home = fields.iter().find(|field| bytes(field).contains(&start));
    let belongs = |field: &&Field| match (home.map(|home| &home.source), &field.source) {
        (Some(Source::WorkItem(home, _)), Source::WorkItem(query, _)) => home == query,
        (Some(Source::WholeGroups(_)), Source::WholeGroups(_)) | (Some(Source::Remainder(_)), Source::Remainder(_)) => {
            true
        }
        (Some(Source::Param(_)) | None, &Source::Param(index)) => {
            f.signature.params[index as usize].kind.value_type().is_none_or(Type::is_vector)
        }
        _ => false,
    };
    fields.iter().filter(belongs).chain(home).map(bytes).reduce(hull)
}

fn read_at_variable_offset(
    b: &mut Builder,
    fields: &[Field],
    reach: Range<u32>,
    offset: Value,
    alignment: u32,
    ty: Type,
) -> Option<Value> {
    const MOST_UNITS: u32 = 4096;
    let unit = ty.bytes().min(alignment).min(8);
    let (first, end) = (reach.start / unit, reach.end.div_ceil(unit));
    if !ty.bytes().is_multiple_of(unit) || end - first > MOST_UNITS {
        return None;
    }
    let mut position = Linear::of(b, offset, Type::I32);
    position.constant = position.constant.wrapping_sub((first * unit).into()) & Type::I32.mask();
    let position = position.build(b);
    let (index, unit_type) = (b.apply_constant(Op::LShr, position, unit.ilog2().into()), Type::int(unit * 8));
    let padding = Field { offset: reach.start, size: reach.end - reach.start, source: Source::Constant(0) };
    let fields = [fields, &[padding]].concat();
    let choices = (first..end).map(|number| read_at(b, &fields, number * unit, unit_type));
    let mut args: Vec<Value> = std::iter::once(index).chain(choices).collect();
    let pieces: Vec<Value> = (0..ty.bytes() / unit)
        .map(|step| {
            args[0] = b.apply_constant(Op::Add, index, step.into());
            b.build(Op::Pick, unit_type, &args)
        })
        .collect();
    Some(b.slice(&pieces, 0, ty))
}

fn read_at(b: &mut Builder, fields: &[Field], start: u32, ty: Type) -> Value {
    let words: Vec<Value> =
        (start / 4..(start + ty.bytes()).div_ceil(4)).map(|index| word(b, fields, index * 4)).collect();
    b.slice(&words, start % 4, ty)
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
        Source::WorkItem(..) | Source::WholeGroups(_) | Source::Remainder(_) => {
            Some(1 << field.size.trailing_zeros().min(3))
        }
        Source::Address(_) => Some(8),
        _ => None,
    };
    declared.unwrap_or(1 << field.size.trailing_zeros().min(2))
}

fn piece(b: &mut Builder, field: &Field, start: u32, size: u32) -> Value {
    let bits = Type::int(size * 8);
    match field.source {
        Source::Constant(number) => b.constant(bits, if start == 0 { number.into() } else { 0 }),
        Source::Address(object) => {
            let ty = Type::pointer(b.signature.objects[object].space);
            b.build(Op::Address(object), ty, &[])
        }
        Source::Aperture(space) => b.build(Op::Aperture(space), Type::I32, &[]),
        Source::Descriptor { param, offset } => b.build(Op::Member { param, offset: offset + start }, bits, &[]),
        Source::Opaque(note) => b.build(Op::Opaque(note), bits, &[]),
        Source::WorkItem(query, dimension) => {
            let value = b.build(Op::WorkItem(query, dimension), query.result_type(), &[]);
            b.resize(bits, value, false)
        }
        Source::WholeGroups(axis) | Source::Remainder(axis) => {
            let sizes = [Query::GlobalSize, Query::EnqueuedLocalSize];
            let sizes = sizes.map(|query| b.build(Op::WorkItem(query, axis), Type::I32, &[]));
            let value = b.apply(if matches!(field.source, Source::Remainder(_)) { Op::URem } else { Op::UDiv }, &sizes);
            b.resize(bits, value, false)
        }
        Source::SharedBytes => b.build(Op::SharedBytes, bits, &[]),
        Source::Param(param) => {
            match (&b.signature.params[param as usize].kind, b.signature.params[param as usize].kind.value_type()) {
                (ParamKind::Struct { .. }, _) => b.build(Op::Member { param, offset: start }, bits, &[]),
                (_, Some(ty)) if start < ty.bytes() => {
                    let whole = b.build(Op::Param(param), ty, &[]);
                    b.extract(whole, start / size)
                }
                (_, Some(_)) => b.constant(bits, 0),
                (_, None) => {
                    let note = b.signature.note("handle", "uses a pipe, a queue or another handle");
                    b.build(Op::Opaque(note), bits, &[])
                }
            }
        }
    }
}
