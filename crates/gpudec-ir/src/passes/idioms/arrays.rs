//! Finds the arrays that a compiler laid out as one, and the rows in an array.
//!
//! ```text
//! memory[i & 3] = x                       =>  first[i & 3] = x
//! memory[(i & 3) + 4] = y                     second[i & 3] = y
//! v = f32x4 load (index f32 data, 4 * i)      v = f32x4 load (row 16 data, i)
//! ```

use std::collections::BTreeMap;

use crate::analysis::conditions::{conditions, ranges};
use crate::analysis::{Layout, Linear};
use crate::passes::pass::{Context, Pass};
use crate::rules::Phase;
use crate::{Builder, Contents, Element, Function, Object, Op, Value};

pub const PASS: Pass = Pass::new("arrays", separate_arrays).idiom();
pub const VECTOR_STEPS: Pass = Pass::in_context("vector-steps", count_in_vectors).idiom();

/// An access to an array, with the least and the most that each term of its index can be.
struct ArrayAccess {
    access: Value,
    index: Linear,
    ranges: Vec<(i128, i128)>,
}

impl ArrayAccess {
    fn of(f: &Function, layout: &Layout, access: Value, index: Value) -> Option<ArrayAccess> {
        let (index, known) =
            (Linear::of(f, index, f[index].ty), conditions(f, &layout.dominators, layout.schedule.block(access)));
        let ranges: Vec<_> = index.values().map(|(value, _)| ranges(f, &known, value)[1]).collect();
        (ranges.len() == index.terms.len()).then_some(ArrayAccess { access, index, ranges })
    }

    /// The bounds of the sum of the constant and the terms whose scales pass.
    fn bounds(&self, constant: i128, passes: impl Fn(i128) -> bool) -> (i128, i128) {
        let scales = self.index.terms.iter().map(|term| i128::from(self.index.ty.signed(term.1)));
        let scaled = scales
            .zip(&self.ranges)
            .filter(|&(scale, _)| passes(scale))
            .map(|(scale, range)| [scale * range.0, scale * range.1]);
        scaled.fold((constant, constant), |(low, high), [first, last]| (low + first.min(last), high + first.max(last)))
    }

    fn constant(&self) -> i128 {
        self.index.ty.signed(self.index.constant).into()
    }

    fn whole(&self) -> (i128, i128) {
        self.bounds(self.constant(), |_| true)
    }
}

/// C defines an index only within its own array and its own row, so both must be proved.
fn separate_arrays(b: &mut Builder) -> bool {
    let live = b.live();
    let is_own = |&value: &Value| matches!(b[value].op, Op::Address(object) if matches!(b.signature.objects[object].contents, Contents::Uninitialized));
    let arrays: Vec<Value> = live.values.iter().copied().filter(is_own).collect();
    let (layout, users) = if arrays.is_empty() { return false } else { (b.layout(), live.users(b)) };
    let mut changed = false;
    for array in arrays {
        let Op::Address(id) = b[array].op else { continue };
        let (object, Some(element)) = (b.signature.objects[id].clone(), b.signature.objects[id].element) else {
            continue;
        };
        let reaches = users[array]
            .iter()
            .flat_map(|&pointer| users[pointer].iter().map(move |&access| (pointer, access)))
            .map(|(pointer, access)| {
                let [_, index] = b.as_op(Op::Index(element), pointer)?;
                if !b[access].op.accesses_memory() || b.accessed_type(access) != element.ty {
                    return None;
                }
                ArrayAccess::of(b, &layout, access, index)
            });
        let count = i128::from(object.size / element.stride());
        let is_inside = |reach: &ArrayAccess| reach.whole().0 >= 0 && reach.whole().1 < count;
        let Some(mut reaches) = reaches.collect::<Option<Vec<ArrayAccess>>>().filter(|all| all.iter().all(is_inside))
        else {
            continue;
        };
        reaches.sort_by_key(ArrayAccess::whole);
        let mut parts: BTreeMap<i128, (i128, Vec<ArrayAccess>)> = BTreeMap::new();
        for reach in reaches {
            let (low, high) = reach.whole();
            let start = parts.last_key_value().filter(|(_, part)| low < part.0).map_or(low, |last| *last.0);
            let part = parts.entry(start).or_default();
            part.0 = part.0.max(high + 1);
            part.1.push(reach);
        }
        // An element that is only ever named by itself is no array.
        if parts.len() == 1 || parts.iter().any(|(start, part)| part.0 - start == 1) {
            parts = BTreeMap::from([(0, (count, parts.into_values().flat_map(|part| part.1).collect()))]);
        }
        let is_split = parts.len() > 1;
        for (start, (end, reaches)) in parts {
            let width = row_width(&reaches, start, end - start);
            let size = (end - start) as u32 * element.stride();
            let id = if is_split { b.signature.objects.push(Object { size, ..object.clone() }) } else { id };
            let array = b.build(Op::Address(id), b[array].ty, &[]);
            if is_split || width.is_some() {
                reaches.iter().for_each(|reach| redirect(b, reach, array, element, start, width));
                changed = true;
            }
        }
    }
    changed
}

fn row_width(reaches: &[ArrayAccess], start: i128, count: i128) -> Option<i128> {
    let scales = reaches
        .iter()
        .filter(|reach| reach.ranges.len() > 1)
        .flat_map(|reach| reach.index.terms.iter().map(|term| i128::from(reach.index.ty.signed(term.1))));
    let width = scales.max().filter(|&width| width > 1 && count % width == 0 && count > width)?;
    let fits = |reach: &ArrayAccess| {
        let (low, high) = reach.bounds((reach.constant() - start).rem_euclid(width), |scale| scale % width != 0);
        low >= 0 && high < width
    };
    reaches.iter().all(fits).then_some(width)
}

/// The part of a sum that is whole multiples of `width`, divided by that, and the rest.
fn divided(sum: &Linear, width: i64) -> [Linear; 2] {
    let ([mut whole, mut rest], ty) = ([0; 2].map(|_| Linear::zero(sum.ty)), sum.ty);
    for &(term, scale) in &sum.terms {
        if ty.signed(scale) % width == 0 {
            whole.add(term, (ty.signed(scale) / width) as u64)
        } else {
            rest.add(term, scale)
        }
    }
    let constant = ty.signed(sum.constant);
    (whole.constant, rest.constant) =
        (constant.div_euclid(width) as u64 & ty.mask(), constant.rem_euclid(width) as u64);
    [whole, rest]
}

fn redirect(
    b: &mut Builder,
    reach: &ArrayAccess,
    mut array: Value,
    element: Element,
    start: i128,
    width: Option<i128>,
) {
    b.origin = b[reach.access].origin;
    let mut index =
        Linear { constant: (reach.constant() - start) as u64 & reach.index.ty.mask(), ..reach.index.clone() };
    if let Some(width) = width {
        let [row, column] = divided(&index, width as i64);
        let row = row.build(b);
        (array, index) = (b.apply(Op::Row(width as u32 * element.stride()), &[array, row]), column);
    }
    let index = index.build(b);
    b[reach.access].args[0] = b.index(element, array, index);
}

/// An access to several neighbouring elements counts in steps of so many, if it can.
fn count_in_vectors(b: &mut Builder, context: &mut Context) -> bool {
    let b = &mut Builder::new(b, context.rules.at(Phase::Lower));
    let mut changed = false;
    for access in b.pinned().map(|(_, value)| value).filter(|&value| b[value].op.accesses_memory()).collect::<Vec<_>>()
    {
        let (ty, pointer) = (b.accessed_type(access), b[b[access].args[0]].clone());
        let (Op::Index(element), &[base, index]) = (pointer.op, pointer.args.as_slice()) else { continue };
        if !ty.is_vector() || element.ty != ty.lane() || pointer.ty.bits() < 64 || !matches!(b[base].op, Op::Param(_)) {
            continue;
        }
        let [row, rest] = divided(&Linear::of(b, index, b[index].ty), ty.lanes.into());
        if rest.is_zero() && !row.is_zero() {
            b.origin = pointer.origin;
            let (row, zero) = (row.build(b), rest.build(b));
            let row = b.apply(Op::Row(ty.bytes()), &[base, row]);
            b[access].args[0] = b.index(element, row, zero);
            changed = true;
        }
    }
    changed
}
