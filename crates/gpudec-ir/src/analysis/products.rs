//! Floats as sums of products, and the lanes of vectors that their factors seem to be.

use smallvec::{SmallVec, smallvec};

use crate::{Args, Function, Math, Op, Value};

pub const LANE_DEPTH: u32 = 4;

pub type Products = SmallVec<[[Value; 2]; 4]>;

/// A sum of up to four terms, as the products among them and the rest.
pub fn terms(f: &Function, sum: Value) -> Option<(Products, Args)> {
    let (mut products, mut others, mut work): (Products, Args, Args) = (smallvec![], smallvec![], smallvec![sum]);
    while let Some(value) = work.pop() {
        match (f[value].op, f[value].args.as_slice()) {
            (Op::FAdd, &[left, right]) => work.extend([left, right]),
            (Op::FMul, &[x, y]) => products.push([x, y]),
            (Op::Math(Math::Fma), &[x, y, addend]) => {
                products.push([x, y]);
                work.push(addend);
            }
            _ => others.push(value),
        }
        if products.len() + others.len() + work.len() > 4 {
            return None;
        }
    }
    Some((products, others))
}

pub fn sum_of_products(f: &Function, sum: Value) -> Option<Products> {
    let (mut products, _) = terms(f, sum).filter(|(products, others)| products.len() > 1 && others.is_empty())?;
    products.sort_by_cached_key(|factors| {
        (
            factors.iter().filter_map(|&factor| lane_of(f, factor, LANE_DEPTH)).sum::<u32>(),
            f[factors[0]].rank.min(f[factors[1]].rank),
        )
    });
    Some(products)
}

/// A number that grows with the lane of a vector that a scalar seems to be. What the lanes share adds the same to each.
pub fn lane_of(f: &Function, value: Value, depth: u32) -> Option<u32> {
    match f[value].op {
        Op::Extract(lane) => Some(lane.into()),
        op if op.is_pinned() && op != Op::Phi || depth == 0 => None,
        _ => f[value].args.iter().take(3).filter_map(|&arg| lane_of(f, arg, depth - 1)).reduce(|sum, lane| sum + lane),
    }
}

/// The positions of scalars in the order of the lanes that they seem to be, if that is not their own.
pub fn lane_order(f: &Function, lanes: &[Value]) -> Option<Vec<usize>> {
    let mut order: Vec<usize> = (0..lanes.len()).collect();
    order.sort_by_cached_key(|&position| lane_of(f, lanes[position], LANE_DEPTH));
    (!order.is_sorted()).then_some(order)
}
