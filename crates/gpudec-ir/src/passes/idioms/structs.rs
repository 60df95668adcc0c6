//! Finds arrays of structs: memory that is reached in steps of one size, at fixed places within each step.
//!
//! ```text
//! x = i16 load data + 8 * i + 4  =>  x = data[i].field4
//! store data + 8 * i, zext x         data[i].field0 = zext x
//! ```

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::analysis::{Linear, Users};
use crate::passes::memory::elements::offsets::MovedBase;
use crate::passes::memory::elements::{Family, families, infer, put_in_place};
use crate::passes::pass::Pass;
use crate::{Access, Builder, Element, Function, Op, ParamKind, Type, Value};

pub const PASS: Pass = Pass::new("structs", separate_members).idiom();

const MOST_SIZE: u64 = 1 << 16;
/// Memory whose type has no name is taken for an array of structs only with so many members, or with mixed ones.
const FEWEST_MEMBERS: usize = 3;

struct MemberSpan {
    offset: u32,
    size: u32,
}

fn greatest_divisor(left: u64, right: u64) -> u64 {
    if right == 0 { left } else { greatest_divisor(right, left % right) }
}

fn separate_members(b: &mut Builder) -> bool {
    let live = b.live();
    let (users, mut pieces) = (live.users(b), FxHashMap::default());
    for family in families(b, &live) {
        separate(b, &family, users, &mut pieces);
    }
    let changed = !pieces.is_empty();
    put_in_place(b, pieces);
    changed
}

fn separate(b: &mut Builder, family: &Family, users: &Users, pieces: &mut FxHashMap<Value, Vec<Value>>) -> Option<()> {
    let (&[root], []) = (family.roots.as_slice(), family.steps.as_slice()) else { return None };
    let Op::Param(param) = b[root].op else { return None };
    let is_unknown = matches!(b.signature.params[param as usize].kind, ParamKind::Pointer { pointee: None, .. });
    let only_accessed = users[root]
        .iter()
        .all(|&pointer| b[pointer].op.is_offset() && users[pointer].iter().all(|&user| b[user].op.accesses_memory()));
    if !is_unknown || !only_accessed || b[root].ty.bits() != 64 {
        return None;
    }
    let sums = family
        .accesses
        .iter()
        .map(|&access| Some(Linear::of(b, MovedBase::of(b, b[access].args[0])?.bytes, Type::I64)));
    let sums: Vec<Linear> = sums.collect::<Option<_>>()?;
    let size_of = |access: Value| u64::from(b.accessed_type(access).bytes());
    let stride =
        sums.iter().flat_map(|sum| &sum.terms).map(|term| (term.1 as i64).unsigned_abs()).fold(0, greatest_divisor);
    let ends = family.accesses.iter().zip(&sums).map(|(&access, sum)| sum.constant.min(MOST_SIZE) + size_of(access));
    let size = Some(if stride == 0 { ends.max()?.next_multiple_of(8) } else { stride })
        .filter(|&size| size <= MOST_SIZE)? as i64;
    let spans: Vec<[u32; 2]> = family
        .accesses
        .iter()
        .zip(&sums)
        .map(|(&access, sum)| {
            let start = (sum.constant as i64).rem_euclid(size) as u32;
            [start, start + size_of(access) as u32]
        })
        .collect();
    let members = members(b, family, users, &spans, size as u32)?;
    let is_mixed = members.iter().any(|member| member.size != members[0].size);
    let is_likely = match b.signature.pointee_names.contains_key(&param) {
        true => members.len() > 1 || stride > members[0].size.into(),
        false => stride > 0 && (is_mixed || members.len() >= FEWEST_MEMBERS && !stride.is_power_of_two()),
    };
    let inside = |[start, end]: [u32; 2]| members.iter().filter(move |member| (start..end).contains(&member.offset));
    let is_whole = |(&access, &span): (&Value, &[u32; 2])| {
        matches!(b[access].op, Op::Load(Access::Plain | Access::Unmasked) | Op::Store(Access::Plain | Access::Unmasked))
            || inside(span).count() == 1
    };
    if !is_likely || !family.accesses.iter().zip(&spans).all(is_whole) {
        return None;
    }
    for ((&access, mut sum), span) in family.accesses.iter().zip(sums).zip(spans) {
        b.origin = b[access].origin;
        sum.terms.iter_mut().for_each(|term| term.1 = (term.1 as i64 / size) as u64);
        sum.constant = (sum.constant as i64).div_euclid(size) as u64;
        let (index, zero) = (sum.build(b), b.constant(Type::I64, 0));
        let places = inside(span).map(|member| {
            let field = b.apply(Op::Field { size: size as u32, offset: member.offset }, &[root, index]);
            (b.index(Element::BYTE, field, zero), member.offset - span[0], Type::int(8 * member.size))
        });
        let places: Vec<_> = places.collect();
        pieces.insert(access, cut(b, access, &places));
    }
    Some(())
}

/// Cuts what is accessed wherever an access starts or ends, into numbers that are aligned.
fn members(f: &Function, family: &Family, users: &Users, spans: &[[u32; 2]], size: u32) -> Option<Vec<MemberSpan>> {
    let borders: Vec<u32> = spans.iter().flatten().copied().collect::<BTreeSet<u32>>().into_iter().collect();
    let mut by_span: BTreeMap<[u32; 2], Vec<Value>> = BTreeMap::new();
    spans.iter().zip(&family.accesses).for_each(|(&span, &access)| by_span.entry(span).or_default().push(access));
    if *borders.last()? > size || by_span.len() > 256 {
        return None;
    }
    let mut members = Vec::new();
    for pair in borders.windows(2) {
        let covering = by_span.iter().filter(|(span, _)| span[0] <= pair[0] && pair[1] <= span[1]);
        let accesses: Vec<Value> = covering.flat_map(|own| own.1).copied().collect();
        let (mut offset, widest) = (pair[0], infer::element(f, None, &accesses, users).stride().max(4));
        while offset < pair[1] && !accesses.is_empty() {
            let width = 1 << (offset | size | widest).trailing_zeros().min((pair[1] - offset).ilog2());
            members.push(MemberSpan { offset, size: width });
            offset += width;
        }
    }
    Some(members).filter(|members| !members.is_empty())
}

/// Each place has its pointer, how far into the access it lies, and its type.
fn cut(b: &mut Builder, access: Value, places: &[(Value, u32, Type)]) -> Vec<Value> {
    let node = b[access].clone();
    if let &[(pointer, ..)] = places {
        b[access].args[0] = pointer;
        return vec![access];
    }
    if let Some(&stored) = node.args.get(1) {
        let words = b.lanes(stored);
        let store = |&(pointer, start, ty): &(Value, u32, Type)| {
            let part = b.slice(&words, start, ty);
            b.unplaced(node.op, Type::VOID, &[pointer, part])
        };
        return places.iter().map(store).collect();
    }
    let loads: Vec<Value> = places.iter().map(|&(pointer, _, ty)| b.unplaced(node.op, ty, &[pointer])).collect();
    let (lane, size) = (node.ty.lane(), node.ty.lane().bytes());
    let lanes = (0..node.ty.bytes()).step_by(size as usize).map(|offset| {
        let mut bits = b.constant(lane.to_int(), 0);
        for (&load, &(_, start, _)) in
            loads.iter().zip(places).filter(|(_, (_, start, ty))| *start < offset + size && offset < start + ty.bytes())
        {
            let part = b.place(load, start, offset, lane.to_int());
            bits = b.apply(Op::Or, &[bits, part]);
        }
        b.bitcast(lane, bits)
    });
    let lanes: Vec<Value> = lanes.collect();
    let whole = b.vector(&lanes);
    b.replace(access, whole);
    loads
}
