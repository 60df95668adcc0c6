//! Finds dot and cross products among sums of products of scalars.
//!
//! ```text
//! d = a.x * b.x + a.y * b.y + a.z * b.z  =>  d = dot(a, b)
//! x = a.y * b.z - a.z * b.y                  (x, y, z) = cross(a, b)
//! y = a.z * b.x - a.x * b.z
//! z = a.x * b.y - a.y * b.x
//! ```

use std::collections::BTreeMap;

use cranelift_entity::EntitySet;

use super::packs::{Cost, LOOKAHEAD, Packer, distinct};
use crate::analysis::products::{LANE_DEPTH, lane_of, lane_order, sum_of_products};
use crate::passes::pass::{Context, Pass};
use crate::{Args, Builder, Function, Geometry, Math, Op, Value};

pub const CROSSES: Pass = Pass::in_context("crosses", find_crosses).idiom();
pub const DOTS: Pass = Pass::in_context("dots", find_dots).idiom();

/// Whether the products are added one after the other in this order, as `dot` does. Another order cancels otherwise.
fn is_summed_in_order(f: &Function, sum: Value, products: &[[Value; 2]]) -> bool {
    let before = |sum: Value, last: &[Value; 2]| match f.as_op(Op::Math(Math::Fma), sum) {
        Some([x, y, rest]) => ([x, y] == *last).then_some(rest),
        None => {
            f.either_order(Op::FAdd, sum).find(|terms| f.as_op(Op::FMul, terms[0]) == Some(*last)).map(|terms| terms[1])
        }
    };
    products[2..].iter().rev().try_fold(sum, before).is_some()
}

impl Packer<'_> {
    /// The two vectors, if both cost nothing to say.
    fn dot(&self, sum: Value) -> Option<[Args; 2]> {
        let (products, mut columns) = (sum_of_products(self.f, sum)?, [Args::new(), Args::new()]);
        if !is_summed_in_order(self.f, sum, &products) {
            return None;
        }
        let fit = |x: Value, y: Value| self.affinity(products[0][0], x, 2) + self.affinity(products[0][1], y, 2);
        for &[x, y] in &products {
            let factors = if fit(y, x) > fit(x, y) { [y, x] } else { [x, y] };
            columns.iter_mut().zip(factors).for_each(|(column, factor)| column.push(factor));
        }
        let costs = columns.each_ref().map(|column| self.cost(column, LOOKAHEAD));
        let has_lanes = |column: &Args| {
            distinct(column).len() == column.len()
                && column.iter().all(|&lane| lane_of(self.f, lane, LANE_DEPTH).is_some())
        };
        let is_vector = |side: usize| {
            costs[side] == Cost::Free && has_lanes(&columns[side])
                || costs[side] == Cost::Constants && products.len() > 2
        };
        (is_vector(0) && is_vector(1) && costs.contains(&Cost::Free)).then_some(columns)
    }
}

/// The factors of `a * b - c * d`.
fn determinant(f: &Function, value: Value) -> Option<[[Value; 2]; 2]> {
    match (f[value].op, f[value].args.as_slice()) {
        (Op::FSub, &[left, right]) => Some([f.as_op(Op::FMul, left)?, f.as_op(Op::FMul, right)?]),
        (Op::Math(Math::Fma), &[x, y, less]) => Some([[x, y], f.as_op(Op::FMul, f.as_unary(Op::FNeg, less)?)?]),
        _ => None,
    }
}

/// The lanes of each cross product, and its two vectors.
fn crosses(f: &Function, values: &[Value]) -> Vec<[[Value; 3]; 3]> {
    // By one factor of each product: the determinant, and its other two factors.
    let mut all: BTreeMap<[Value; 2], (Value, [Value; 2])> = BTreeMap::new();
    for (value, [plus, minus]) in values.iter().filter_map(|&value| Some((value, determinant(f, value)?))) {
        for [first, second] in [[0, 0], [0, 1], [1, 0], [1, 1]] {
            all.insert([plus[first], minus[second]], (value, [plus[1 - first], minus[1 - second]]));
        }
    }
    let found = all.iter().filter_map(|(&[a1, a2], &(x, [b2, b1]))| {
        let &(y, [b0, a0]) = all.get(&[a2, b2])?;
        let &(z, _) = all.get(&[a0, a1]).filter(|own| own.1 == [b1, b0])?;
        Some([[x, y, z], [a0, a1, a2], [b0, b1, b2]])
    });
    // Each is found in all the orders of its lanes.
    let mut found: Vec<_> = found.collect();
    found.sort_by_key(|[_, left, right]| {
        let disorder = [left, right].iter().filter(|lanes| lane_order(f, &lanes[..]).is_some()).count();
        (disorder, f[left[1]].rank, f[left[2]].rank)
    });
    let mut seen = EntitySet::new();
    found.retain(|[lanes, ..]| lanes.iter().all(|&lane| seen.insert(lane)));
    found
}

fn find_crosses(b: &mut Builder, context: &mut Context) -> bool {
    let types = context.language.product_types;
    let live = b.live();
    let found = crosses(b, &live.values);
    if found.is_empty() {
        return false;
    }
    let (layout, mut replacements) = (b.layout(), Vec::new());
    for [lanes, left, right] in found {
        // Each lane now needs the factors that only the others did.
        let is_at_hand =
            |own: usize| [left[own], right[own]].iter().all(|&factor| layout.is_ready_for(b, factor, lanes[own]));
        if (0..3).all(is_at_hand) && types.contains(&b[lanes[0]].ty) && !b.depends_on(&[left, right].concat(), &lanes) {
            b.origin = b[lanes[0]].origin;
            let vectors = [left, right].map(|lanes| b.vector(&lanes));
            let cross = b.apply(Op::Geometry(Geometry::Cross), &vectors);
            replacements.extend(lanes.into_iter().zip(0..).map(|(old, lane)| (old, b.extract(cross, lane))));
        }
    }
    replacements.iter().for_each(|&(old, new)| b.replace(old, new));
    !replacements.is_empty()
}

fn find_dots(b: &mut Builder, context: &mut Context) -> bool {
    let (is_lanewise, types) = (context.language.is_lanewise, context.language.product_types);
    let sums = b.live().with(b, |op| matches!(op, Op::FAdd | Op::Math(Math::Fma)));
    if sums.is_empty() {
        return false;
    }
    let layout = b.layout();
    let packer = Packer::new(b, &layout, is_lanewise);
    let dots: Vec<_> = sums
        .iter()
        .filter(|&&sum| types.contains(&b[sum].ty))
        .filter_map(|&sum| Some((sum, packer.dot(sum)?)))
        .collect();
    let built = dots.into_iter().map(|(sum, columns)| {
        b.origin = b[sum].origin;
        let (ty, vectors) = (b[sum].ty, columns.map(|column| b.vector(&column)));
        (sum, b.build(Op::Geometry(Geometry::Dot), ty, &vectors))
    });
    let built: Vec<_> = built.collect();
    built.iter().for_each(|&(old, new)| b.replace(old, new));
    !built.is_empty()
}
