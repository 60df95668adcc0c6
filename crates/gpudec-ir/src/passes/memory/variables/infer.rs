//! Gives members to the memory that the binary does not describe: types from their use, and names from their offsets.
//!
//! ```text
//! item: 12 unknown bytes                     =>  item: { float field0; uint unused4; int field8; }
//! store (item at 0), stof(load (item at 8))      store (item at 0), stof(load (item at 8))
//! ```

use std::collections::BTreeMap;
use std::sync::Arc;

use super::offsets::Offset;
use crate::analysis::Users;
use crate::passes::pass::{Context, Pass};
use crate::shader::{Base, Flavour, Kind, Member, Shape, Struct, Variable, VariableId};
use crate::{Function, Op, Type, Value, is_fragile, little_endian};

pub const PASS: Pass = Pass::joint("inferred-members", shapes);

/// What a number is used as. Only an integer type keeps every pattern of bits, so any use as one outweighs the others.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    Moved,
    Float,
    Integer,
    Signed,
    Unsigned,
    /// By an atomic, whose sign is that of its memory.
    SignedInPlace,
    UnsignedInPlace,
}

/// Bytes that are accessed as one number, or by a variable offset as any of several.
#[derive(Clone, Copy)]
struct Span {
    start: u32,
    end: u32,
    bits: u32,
    evidence: Evidence,
    is_array: bool,
    origin: u64,
}

fn holds_unknown(variable: &Variable) -> bool {
    let has_no_contents = matches!(
        variable.kind,
        Kind::Bytes | Kind::Sampler { .. } | Kind::Combined(_) | Kind::Feedback { .. } | Kind::Scene
    );
    !has_no_contents && matches!(variable.shape.innermost(), Shape::Unknown(_))
}

fn shapes(functions: &mut [Function], Context { interface, .. }: &mut Context) -> bool {
    if !interface.variables.values().any(holds_unknown) {
        return false;
    }
    let mut spans: BTreeMap<VariableId, Vec<Span>> = BTreeMap::new();
    for f in functions {
        let layout = f.layout();
        let users = layout.schedule.users(f);
        for &access in &layout.schedule.values {
            if let Some([reference, offset]) = f[access].args.first().and_then(|&at| f.as_op(Op::At, at))
                && let (Some(Shape::Unknown(size)), Some(id)) = (interface.shape_of(f, reference), f.root_of(reference))
            {
                spans.entry(id).or_default().extend(span(f, users, access, &Offset::of(f, offset), size));
            }
        }
    }
    let has_native_halves = interface.has_native_halves;
    for (id, variable) in interface.variables.iter_mut().filter(|(_, variable)| holds_unknown(variable)) {
        let spans = spans.remove(&id).unwrap_or_default();
        let inference = Inference { variable, has_native_halves };
        variable.shape = match variable.shape {
            Shape::Array { ref element, count, stride } => {
                inference.shape(spans, element.size()).repeated(count, stride)
            }
            ref whole => inference.shape(spans, whole.size()),
        };
    }
    true
}

/// What an operation says of a value that it takes or makes.
fn evidence_of(f: &Function, value: Value) -> Evidence {
    match f[value].op {
        Op::Bitcast => Evidence::Float,
        Op::Const(bits) if is_fragile(f[value].ty, bits) => Evidence::Integer,
        Op::Const(_) | Op::Undef | Op::Phi | Op::Select | Op::Pack | Op::Extract(_) => Evidence::Moved,
        Op::Read | Op::Load(_) | Op::Store(_) => Evidence::Moved,
        op => {
            op.reading().map_or(Evidence::Integer, |signed| if signed { Evidence::Signed } else { Evidence::Unsigned })
        }
    }
}

fn span(f: &Function, users: &Users, access: Value, offset: &Offset, size: u32) -> Option<Span> {
    let ty = f.accessed_type(access);
    let evidence = match f[access].op {
        Op::Atomic(op) => match op.arithmetic().and_then(Op::reading) {
            Some(true) => Evidence::SignedInPlace,
            Some(false) => Evidence::UnsignedInPlace,
            None => Evidence::Integer,
        },
        _ if ty.is_float() => Evidence::Float,
        Op::Store(_) => evidence_of(f, f[access].args[1]),
        _ => users[access].iter().map(|&user| evidence_of(f, user)).max()?,
    };
    // An index of unknown range is taken to start at zero, unless it is subtracted.
    let ((low, high), constant) = (offset.0.range(f), i128::from(offset.constant()));
    let counts_down = offset.0.terms.iter().any(|term| Type::I32.signed(term.1) < 0);
    let start = if counts_down { low } else { constant }.clamp(0, size.into()) as u32;
    let end = high.saturating_add(ty.bytes().into()).clamp(0, size.into()) as u32;
    let origin = f[access].origin;
    (start < end).then_some(Span { start, end, bits: ty.bits(), evidence, is_array: !offset.is_fixed(), origin })
}

struct Inference<'a> {
    variable: &'a Variable,
    has_native_halves: bool,
}

impl Inference<'_> {
    fn has_rows(&self) -> bool {
        matches!(self.variable.kind, Kind::Constants(_))
    }

    /// Joins the spans that overlap.
    fn join(&self, mut spans: Vec<Span>) -> Vec<Span> {
        for span in &mut spans {
            let unit = match span.bits {
                _ if span.is_array && self.has_rows() => 16,
                16 if !self.has_native_halves => 4,
                bits => (bits / 8).min(4),
            };
            (span.start, span.end) = (span.start / unit * unit, span.end.div_ceil(unit).saturating_mul(unit));
            if self.has_fragile_data(span) {
                span.evidence = span.evidence.max(Evidence::Integer);
            }
        }
        spans.sort_by_key(|span| (span.start, span.origin));
        spans.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            if overlaps {
                kept.is_array |= next.is_array || (next.start, next.end) != (kept.start, kept.end);
                kept.bits = kept.bits.min(next.bits);
                (kept.end, kept.evidence) = (kept.end.max(next.end), kept.evidence.max(next.evidence));
            }
            overlaps
        });
        spans
    }

    fn has_fragile_data(&self, span: &Span) -> bool {
        let (Some(data), Shape::Array { stride: stride @ 1.., .. }) = (&self.variable.data, &self.variable.shape)
        else {
            return false;
        };
        let mut words = data.chunks(*stride as usize).filter_map(|row| row.get(span.start as usize..span.end as usize));
        words.any(|word| is_fragile(Type::I32, little_endian(word)))
    }

    fn base(&self, span: &Span) -> Base {
        let is_float =
            span.evidence == Evidence::Float || span.evidence == Evidence::Moved && self.has_rows() && span.bits == 32;
        let ty = if is_float { Type::float(span.bits) } else { Type::int(span.bits) };
        let base = Base::of(ty, matches!(span.evidence, Evidence::Signed | Evidence::SignedInPlace), ty.bytes());
        if span.bits == 16 && !self.has_native_halves {
            Base { size: 4, ..base.flavoured(Flavour::Minimum) }
        } else {
            base
        }
    }

    /// Numbers of one type that one instruction accesses together are a vector.
    fn members(&self, spans: &[Span], prefix: &str) -> Vec<Member> {
        let is_own = matches!(self.variable.kind, Kind::Private | Kind::Table);
        let (mut members, mut origin): (Vec<Member>, u64) = (Vec::new(), 0);
        for span in spans {
            let (base, length) = (self.base(span), span.end - span.start);
            if let Some(last) = members.last_mut().filter(|last| last.end() == span.start && !span.is_array)
                && let Some((_, lanes)) = last.shape.as_lanes().filter(|&(own, lanes)| own == base && lanes < 4)
                && (is_own || origin == span.origin)
                && !(self.has_rows() && span.start % 16 == 0)
            {
                last.shape = Shape::Vector(base, lanes + 1);
                continue;
            }
            let shape = match span.is_array {
                true if self.has_rows() && span.start % 16 == 0 && length >= 16 => {
                    let base = if base.size < 4 { Base::UINT } else { base };
                    Shape::Vector(base, 16 / base.size).repeated(length / 16, 16)
                }
                true if self.has_rows() => Shape::lanes_of(base, (length / base.size).min(4)),
                true => Shape::Scalar(base).repeated(length / base.size, base.size),
                false => Shape::Scalar(base),
            };
            members.push(Member::new(format!("{prefix}{}", span.start), span.start, shape));
            origin = span.origin;
        }
        members
    }

    fn shape(&self, spans: Vec<Span>, size: u32) -> Shape {
        let Variable { name, kind, count, bindings, .. } = self.variable;
        // Only the members of a plain constant buffer can be given their offsets.
        let is_placed = self.has_rows() && count.is_none() && !bindings.is_empty();
        let mut members =
            self.members(&self.join(spans), &if is_placed { format!("{name}_") } else { "field".to_owned() });
        if is_placed {
            members.extend(members.is_empty().then(|| Member::new(format!("{name}_0"), 0, Shape::Scalar(Base::FLOAT))));
            // Half a word can be reached only by padding.
            let has_half_words = members.iter().any(|member| member.offset % 4 != 0);
            let end = if has_half_words { members.last().map(Member::end) } else { None };
            return Shape::of_members(None, if let Some(end) = end { self.padded(members, end) } else { members });
        }
        let size = if matches!(kind, Kind::Structured(_)) { size } else { members.last().map_or(4, Member::end) };
        match members.as_slice() {
            [only] if only.shape.size() == size && !self.has_rows() && !matches!(only.shape, Shape::Array { .. }) => {
                only.shape.clone()
            }
            [only] if only.shape.size() == size && matches!(kind, Kind::Shared) => only.shape.clone(),
            _ => Shape::Struct(Arc::new(Struct { name: None, members: self.padded(members, size), size })),
        }
    }

    fn padded(&self, members: Vec<Member>, size: u32) -> Vec<Member> {
        let (mut all, mut end) = (Vec::new(), 0);
        for member in members.into_iter().map(Some).chain([None]) {
            let next = member.as_ref().map_or(size, |member| member.offset);
            while end < next {
                let (room, half) = (next - end, Base::of(Type::I16, false, 2));
                let shape = match self.has_rows() {
                    _ if end % 4 != 0 || room < 4 => Shape::Scalar(half),
                    true if end % 16 == 0 && room >= 32 => Shape::Vector(Base::UINT, 4).repeated(room / 16, 16),
                    true => Shape::lanes_of(Base::UINT, room.min(16 - end % 16) / 4),
                    false if room < 20 => Shape::lanes_of(Base::UINT, room / 4),
                    false => Shape::Scalar(Base::UINT).repeated(room / 4, 4),
                };
                all.push(Member::new(format!("unused{end}"), end, shape));
                end = all[all.len() - 1].end();
            }
            end = member.as_ref().map_or(end, Member::end);
            all.extend(member);
        }
        all
    }
}
