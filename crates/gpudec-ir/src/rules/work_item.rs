//! The work-item functions that the hardware does not supply, and that code therefore computes.

use smallvec::SmallVec;

use crate::Phase;
use crate::analysis::{Linear, Term};
use crate::node::Ids;
use crate::rewriting::{Rule, Site, machine_rule};
use crate::{Builder, Function, Op, Query, Type, Value};

pub(super) const RULES: &[Rule] = &[
    machine_rule("global-id", Phase::Item, &[Op::Add, Op::Or], global_id),
    machine_rule("group-exists", Phase::Wave, &[Op::ULt], group_exists),
    machine_rule("size-of-this-group", Phase::Item, &[Op::UMin], size_of_this_group),
    machine_rule("whole-size-or-remainder", Phase::Item, &[Op::Select], whole_size_or_remainder),
    machine_rule("groups-with-partial-one", Phase::Item, &[Op::Add, Op::AddCarry], groups_with_partial_one),
    machine_rule("grid-in-groups", Phase::Item, &[Op::UDiv, Op::URem, Op::Mul], grid_in_groups),
];

fn query(b: &mut Builder, query: Query, dimension: u8) -> Value {
    b.build(Op::WorkItem(query, dimension), query.result_type(), &[])
}

/// The size of all groups but a partial one.
fn whole_size(function: &Function) -> Query {
    if function.signature.has_partial_groups { Query::EnqueuedLocalSize } else { Query::LocalSize }
}

/// The dimension, if `value` is this query, perhaps converted without loss.
fn as_query(function: &Function, wanted: Query, value: Value) -> Option<u8> {
    match function[function.as_unary(Op::ZExt, value).unwrap_or(value)].op {
        Op::WorkItem(query, dimension) if query == wanted => Some(dimension),
        _ => None,
    }
}

/// `group_id * local_size + local_id` is the position in the grid, and with the global offset it is the global id.
fn global_id(b: &mut Builder, site: &Site) -> Option<Value> {
    let [x, y] = site.args().filter(|&[x, y]| site.ty.is_int() && (site.op == Op::Add || b.are_disjoint(x, y)))?;
    let (ids, starts) = (b[x].ids.0 | b[y].ids.0, Ids::of(Query::LocalId).0 | Ids::of(Query::GlobalOffset).0);
    if ids & starts == 0 || ids.is_power_of_two() {
        return None;
    }
    let mut sum = Linear::sum(b, site.ty, &[(x, 1), (y, 1)]);
    let has_id = |&&(term, _): &&(Term, u64)| match term {
        Term::Value(value) => b[value].ids.0 != 0,
        Term::Product(left, right) => b[left].ids.0 | b[right].ids.0 != 0,
    };
    sum.terms.iter().filter(has_id).nth(1)?;
    let dimensions: Vec<u8> = sum
        .values()
        .filter_map(|(value, _)| {
            [Query::LocalId, Query::GlobalOffset].into_iter().find_map(|wanted| as_query(b, wanted, value))
        })
        .collect();
    let terms = sum.terms.len();
    for dimension in dimensions {
        let [local, group, size, grid] =
            [Query::LocalId, Query::GroupId, whole_size(b), Query::GridId].map(|wanted| query(b, wanted, dimension));
        let [local, group, size, grid] = [local, group, size, grid].map(|value| b.resize(site.ty, value, false));
        let start = b.apply(Op::Mul, &[group, size]);
        substitute(b, &mut sum, &[local, start], grid);
        if ids & (Ids::of(Query::GlobalOffset).0 | Ids::of(Query::GlobalId).0) != 0 {
            let [offset, global] = [Query::GlobalOffset, Query::GlobalId].map(|wanted| query(b, wanted, dimension));
            substitute(b, &mut sum, &[offset, grid], global);
            substitute(b, &mut sum, &[offset, local, start], global);
        }
    }
    (sum.terms.len() < terms).then(|| sum.build(b))
}

/// Uses that `parts` add up to `whole`, if that leaves `sum` with fewer terms.
fn substitute(function: &Function, sum: &mut Linear, parts: &[Value], whole: Value) {
    let scaled: SmallVec<[(Value, u64); 4]> = parts.iter().map(|&part| (part, 1)).chain([(whole, u64::MAX)]).collect();
    let zero = Linear::sum(function, sum.ty, &scaled);
    let units = zero.terms.iter().filter(|&&(term, scale)| scale == 1 && sum.scale_of(term) != 0);
    let candidates = units.map(|&(term, _): &(Term, u64)| {
        let (mut candidate, times) = (sum.clone(), sum.scale_of(term).wrapping_neg());
        zero.terms.iter().for_each(|&(term, scale)| candidate.add(term, scale.wrapping_mul(times)));
        candidate
    });
    if let Some(best) = candidates.min_by_key(|candidate| candidate.terms.len())
        && best.terms.len() < sum.terms.len()
    {
        *sum = best;
    }
}

fn group_exists(b: &mut Builder, site: &Site) -> Option<Value> {
    let [id, count] = site.args()?;
    (as_query(b, Query::GroupId, id)? == as_query(b, Query::NumGroups, count)?).then(|| b.boolean(true))
}

/// `min(global_size - group_id * local_size, local_size)`.
fn size_of_this_group(b: &mut Builder, site: &Site) -> Option<Value> {
    if site.ty != Type::I32 {
        return None;
    }
    site.either_order().find_map(|[left, size]| {
        let [total, start] = b.as_op(Op::Sub, left)?;
        let dimension = as_query(b, Query::GlobalSize, total)?;
        let [group, whole, own] = [Query::GroupId, whole_size(b), Query::LocalSize].map(|own| query(b, own, dimension));
        let expected = b.apply(Op::Mul, &[group, size]);
        (size == whole && Linear::congruent(b, start, expected, site.ty)).then_some(own)
    })
}

/// The runtime passes the sizes of groups in 16 bits, which hold them whole.
fn without_narrowing(function: &Function, value: Value) -> Value {
    let narrow = if function[value].ty == Type::I16 { function.as_unary(Op::Trunc, value) } else { None };
    narrow.or(function.with_exactly(Op::And, value, 0xffff)).unwrap_or(value)
}

/// The dimension, if `value` is the quotient or the remainder of the grid's size and a whole group's.
fn as_share_of_grid(b: &mut Builder, op: Op, value: Value) -> Option<u8> {
    let value = if op == Op::URem { without_narrowing(b, value) } else { value };
    let [total, size] = b.as_op(op, value)?;
    let dimension = as_query(b, Query::GlobalSize, total)?;
    (size == query(b, Query::EnqueuedLocalSize, dimension)).then_some(dimension)
}

/// `group_id < whole_groups ? enqueued_size : remainder`.
fn whole_size_or_remainder(b: &mut Builder, site: &Site) -> Option<Value> {
    if !b.signature.has_partial_groups {
        return None;
    }
    let [is_whole, size, remainder] = site.args()?;
    let [group, count] = b.as_op(Op::ULt, is_whole)?;
    let dimension = as_share_of_grid(b, Op::UDiv, count)?;
    let [own_group, whole, own] =
        [Query::GroupId, Query::EnqueuedLocalSize, Query::LocalSize].map(|own| query(b, own, dimension));
    let is_match = group == own_group && without_narrowing(b, size) == whole;
    (is_match && as_share_of_grid(b, Op::URem, remainder)? == dimension).then(|| b.resize(site.ty, own, false))
}

/// `whole_groups + (remainder != 0)`, or `whole_groups + (whole_groups * enqueued_size < global_size)`.
fn groups_with_partial_one(b: &mut Builder, site: &Site) -> Option<Value> {
    if !b.signature.has_partial_groups {
        return None;
    }
    let mut parts = site.args.iter().copied().filter(|&part| !b.is_constant(part, 0));
    let (first, second, None) = (parts.next()?, parts.next()?, parts.next()) else { return None };
    [[first, second], [second, first]].into_iter().find_map(|[count, one]| {
        let dimension = as_share_of_grid(b, Op::UDiv, count)?;
        let has_rest = b.as_unary(Op::ZExt, one).unwrap_or(one);
        let is_match = match b.as_op(Op::ULt, has_rest) {
            Some([covered, total]) => {
                let [own_total, size] = b.as_op(Op::UDiv, count)?;
                total == own_total && b.partner(Op::Mul, covered, count) == Some(size)
            }
            None => {
                let remainder = b.with_exactly(Op::Eq, b.as_unary(Op::Not, has_rest)?, 0)?;
                as_share_of_grid(b, Op::URem, remainder)? == dimension
            }
        };
        is_match.then(|| query(b, Query::NumGroups, dimension))
    })
}

/// Where all groups are whole, the global size is their number times their size.
fn grid_in_groups(b: &mut Builder, site: &Site) -> Option<Value> {
    if b.signature.has_partial_groups {
        return None;
    }
    let (orders, from, to) = match site.op {
        Op::Mul => (2, Query::NumGroups, Query::GlobalSize),
        _ => (1, Query::GlobalSize, Query::NumGroups),
    };
    site.either_order().take(orders).find_map(|[count, size]| {
        let dimension = as_query(b, from, count)?;
        let local_size = query(b, Query::LocalSize, dimension);
        if size != b.resize(site.ty, local_size, false) {
            return None;
        }
        let result = if site.op == Op::URem { b.constant(Type::I32, 0) } else { query(b, to, dimension) };
        Some(b.resize(site.ty, result, false))
    })
}
