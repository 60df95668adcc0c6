//! Cuts read-only data down to the tables that a function reads.
//!
//! A table stands alone only where the bounds of the indices prove that no access crosses its edge. The constant in an
//! address does not say which table is meant, since the compiler folds `table[i - 1]` into it.
//!
//! ```text
//! data = [1, 2, 4, 8, 1, 3, 9, 27]  =>  threes = [1, 3, 9, 27]
//! x = data[(i & 3) + 4]                 x = threes[i & 3]
//! ```

use std::ops::Range;

use crate::analysis::{Linear, Live};
use crate::passes::pass::Pass;
use crate::{Builder, Contents, Element, Object, ObjectId, Op, Part, Space, Type, Value};

pub const PASS: Pass = Pass::new("tables", separate);

/// How far outside the data the constant part of an address may lie, for an index to bring it back.
const SLACK: i128 = 256;

fn separate(b: &mut Builder) -> bool {
    let addresses = b.live().with(b, |op| matches!(op, Op::Address(_)));
    let mut changed = false;
    for address in addresses {
        if let Op::Address(id) = b[address].op
            && b.signature.objects[id].space == Space::Constant
            && let Contents::Bytes { bytes, parts } = b.signature.objects[id].contents.clone()
        {
            separate_object(b, id, address, &bytes, &parts);
            changed = true;
        }
    }
    changed
}

fn separate_object(b: &mut Builder, id: ObjectId, address: Value, bytes: &[u8], parts: &[Part]) {
    let live = Live::of(b);
    let users = live.users(b);
    let (whole, parts) = (0..bytes.len() as u32, SortedParts::new(parts));
    let mut reads: Vec<(Range<u32>, Value)> = Vec::new();
    for &user in &users[address] {
        b.origin = b[user].origin;
        match reach(b, user, &users[user], &whole) {
            Some(range) => reads.push((parts.widen(range), user)),
            None => {
                let note = b.signature.note("program_memory", "uses an address in the program that is not in its data");
                let ty = b[address].ty;
                b[user].args[0] = b.build(Op::Opaque(note), ty, &[]);
            }
        }
    }
    reads.sort_by_key(|(range, _)| range.start);
    let mut tables: Vec<(Range<u32>, Vec<Value>)> = Vec::new();
    for (range, user) in reads {
        match tables.last_mut().filter(|(table, _)| range.start < table.end) {
            Some((table, users)) => {
                table.end = table.end.max(range.end);
                users.push(user);
            }
            None => tables.push((range, vec![user])),
        }
    }
    for (range, users) in tables {
        let contents =
            Contents::Bytes { bytes: bytes[range.start as usize..range.end as usize].into(), parts: Vec::new() };
        let Object { space, element, .. } = b.signature.objects[id];
        let table = Object { name: parts.name(&range), space, size: range.len() as u32, element, contents };
        let (table, ty) = (b.signature.objects.push(table), b[address].ty);
        let base = b.build(Op::Address(table), ty, &[]);
        for user in users {
            let offset = b.apply_constant(Op::Sub, b[user].args[1], range.start.into());
            let moved = b.index(Element::BYTE, base, offset);
            b.replace(user, moved);
        }
    }
}

/// The bytes that may be read through `pointer`, or `None` if it is no read of the data.
fn reach(b: &Builder, pointer: Value, users: &[Value], whole: &Range<u32>) -> Option<Range<u32>> {
    let [_, offset] = b.as_op(Op::Index(Element::BYTE), pointer)?;
    let sum = Linear::partial_sum(b, Type::I64, &[(offset, 1)], |value, _| b[value].op == Op::Add);
    let end = i128::from(whole.end);
    let is_written = users.iter().any(|&user| matches!(b[user].op, Op::Store(_) | Op::Atomic(_)));
    if is_written || whole.is_empty() || !(-SLACK..end + SLACK).contains(&i128::from(sum.constant as i64)) {
        return None;
    }
    let widths: Option<Vec<u32>> =
        users.iter().map(|&user| matches!(b[user].op, Op::Load(_)).then(|| b[user].ty.bytes())).collect();
    let Some(width) = widths.and_then(|widths| widths.into_iter().max()) else { return Some(whole.clone()) };
    let (low, high) = sum.range(b);
    let may_wrap = low < i64::MIN.into() || high > i64::MAX.into();
    let range = low.clamp(0, end) as u32..high.saturating_add(width.into()).clamp(0, end) as u32;
    Some(if may_wrap { whole.clone() } else { range }).filter(|range| !range.is_empty())
}

/// By their offsets, each with the furthest end so far.
struct SortedParts<'a>(Vec<(&'a Part, u32)>);

impl<'a> SortedParts<'a> {
    fn new(parts: &'a [Part]) -> SortedParts<'a> {
        let (mut sorted, mut end): (Vec<&Part>, u32) = (parts.iter().collect(), 0);
        sorted.sort_by_key(|part| part.offset);
        let with_end = |part: &'a Part| {
            end = end.max(part.offset + part.size);
            (part, end)
        };
        SortedParts(sorted.into_iter().map(with_end).collect())
    }

    /// To all of the parts that it touches.
    fn widen(&self, range: Range<u32>) -> Range<u32> {
        let before_end = &self.0[..self.0.partition_point(|(part, _)| part.offset < range.end)];
        match before_end[before_end.partition_point(|&(_, end)| end <= range.start)..] {
            [] => range,
            ref touched => range.start.min(touched[0].0.offset)..range.end.max(touched[touched.len() - 1].1),
        }
    }

    fn name(&self, range: &Range<u32>) -> Option<String> {
        let rest = self.0[self.0.partition_point(|(part, _)| part.offset < range.start)..].iter().map(|own| own.0);
        let mut here = rest.take_while(|part| part.offset == range.start);
        here.find(|part| part.size as usize == range.len()).map(|part| part.name.clone())
    }
}
