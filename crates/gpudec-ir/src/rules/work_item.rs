//! The work-item functions that the hardware does not supply, and that code therefore computes.
//!
//! Work-groups are taken to be of one size, as OpenCL 1.2 requires.

use smallvec::SmallVec;

use super::{Rule, Site, Stage, rule};
use crate::analysis::{Linear, Term};
use crate::{Builder, Function, Op, Query, Type, Value};

pub(super) const RULES: &[Rule] = &[
    rule("global-id", Stage::Item, &[Op::Add, Op::Or], global_id),
    rule("group-exists", Stage::Wave, &[Op::ULt], group_exists),
    rule("last-group-is-whole", Stage::Item, &[Op::UMin], last_group_is_whole),
    rule("grid-in-groups", Stage::Item, &[Op::UDiv, Op::URem, Op::Mul], grid_in_groups),
];

fn query(b: &mut Builder, query: Query, dimension: u8) -> Value {
    b.build(Op::WorkItem(query, dimension), query.result_type(), &[])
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
    (b[x].has_id || b[y].has_id).then_some(())?;
    let mut sum = Linear::sum(b, site.ty, &[(x, 1), (y, 1)]);
    let has_id = |&&(term, _): &&(Term, u64)| match term {
        Term::Value(value) => b[value].has_id,
        Term::Product(left, right) => b[left].has_id || b[right].has_id,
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
        let [local, group, size, grid, offset, global] =
            [Query::LocalId, Query::GroupId, Query::LocalSize, Query::GridId, Query::GlobalOffset, Query::GlobalId]
                .map(|wanted| query(b, wanted, dimension));
        let [local, group, size, grid] = [local, group, size, grid].map(|value| b.resize(site.ty, value, false));
        let start = b.apply(Op::Mul, &[group, size]);
        substitute(b, &mut sum, &[local, start], grid);
        substitute(b, &mut sum, &[offset, grid], global);
        substitute(b, &mut sum, &[offset, local, start], global);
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
fn last_group_is_whole(b: &mut Builder, site: &Site) -> Option<Value> {
    site.either_order().find_map(|[left, size]| {
        let [total, start] = b.as_op(Op::Sub, left).filter(|_| site.ty == Type::I32)?;
        let dimension = as_query(b, Query::GlobalSize, total)?;
        let group = query(b, Query::GroupId, dimension);
        let expected = b.apply(Op::Mul, &[group, size]);
        (size == query(b, Query::LocalSize, dimension) && Linear::congruent(b, start, expected, site.ty))
            .then_some(size)
    })
}

/// The global size is the number of groups times their size.
fn grid_in_groups(b: &mut Builder, site: &Site) -> Option<Value> {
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
