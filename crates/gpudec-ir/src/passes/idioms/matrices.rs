//! Finds products of a vector and a matrix. Each lane of one is a sum along a stored vector of the matrix, or across them.
//!
//! ```text
//! x = m[0].x * p.x + m[0].y * p.y  =>  x = Mul(m, p).x
//! y = m[1].x * p.x + m[1].y * p.y      y = Mul(m, p).y
//! ```

use crate::Builtin;
use crate::analysis::products::terms;
use crate::passes::pass::{Context, Pass};
use crate::shader::{Interface, Shape};
use crate::{Args, Builder, Function, Geometry, Op, Type, Value};

pub const PASS: Pass = Pass::in_context("matrices", find_products).idiom();

/// A number in a matrix.
#[derive(Clone, Copy)]
struct Cell {
    matrix: Value,
    /// Its row and its column, and how many of each there are.
    at: [u32; 2],
    size: [u32; 2],
}

fn cell(f: &Function, interface: &Interface, value: Value) -> Option<Cell> {
    let Op::Extract(lane) = f[value].op else { return None };
    let [matrix, stored] = f.as_op(Op::Subscript, f.as_unary(Op::Read, f[value].args[0])?)?;
    let Shape::Matrix { base, rows, columns, is_row_major, .. } = interface.shape_of(f, matrix)? else { return None };
    let (stored, lane) = (f.as_constant(stored)? as u32, u32::from(lane));
    let is_plain = base.ty == Type::F32 && !base.is_minimum() && f[value].ty == Type::F32;
    is_plain.then_some(Cell {
        matrix,
        at: if is_row_major { [stored, lane] } else { [lane, stored] },
        size: [rows, columns],
    })
}

/// The factors of each term of a sum. A term that is no product has a one beside it.
fn factors(b: &mut Builder, sum: Value) -> Option<Vec<[Value; 2]>> {
    if let Some([left, right]) = b.as_op(Op::Geometry(Geometry::Dot), sum) {
        return Some(b.lanes(left).into_iter().zip(b.lanes(right)).map(Into::into).collect());
    }
    let (products, others) = terms(b, sum)?;
    if b[sum].op != Op::FAdd {
        return None;
    }
    let one = b.float(Type::F32, 1.0);
    Some(products.into_iter().chain(others.into_iter().map(|term| [term, one])).collect())
}

fn product(b: &mut Builder, interface: &Interface, sum: Value) -> Option<Value> {
    let factors = factors(b, sum)?;
    let with_cell = |&[x, y]: &[Value; 2]| {
        [[x, y], [y, x]].into_iter().find_map(|[own, factor]| Some((cell(b, interface, own)?, factor)))
    };
    let mut terms: Vec<(Cell, Value)> = factors.iter().map(with_cell).collect::<Option<_>>()?;
    terms.sort_by_key(|term| term.0.at);
    let Cell { matrix, at, size } = terms[0].0;
    // The sum runs along one axis, and the lane of the result is the place on the other.
    let runs_along = |&axis: &usize| {
        terms
            .iter()
            .zip(0..)
            .all(|((own, _), place)| own.matrix == matrix && own.at[axis] == place && own.at[1 - axis] == at[1 - axis])
    };
    let (axis, count) = ([0, 1].into_iter().find(runs_along)?, terms.len() as u32);
    let lanes = if count == size[axis] { size[1 - axis] } else { size[1 - axis].min(count.max(at[1 - axis] + 1)) };
    if lanes <= 1 || (count <= 2 && count != size[axis]) {
        return None;
    }
    let vector = b.vector(&terms.iter().map(|term| term.1).collect::<Args>());
    let whole = b.build(
        Builtin::Mul.into(),
        Type::F32.vector(lanes),
        &if axis == 0 { [vector, matrix] } else { [matrix, vector] },
    );
    Some(b.extract(whole, at[1 - axis]))
}

fn find_products(b: &mut Builder, Context { interface, .. }: &mut Context) -> bool {
    let (layout, mut replacements) = (b.layout(), Vec::new());
    // A dot product adds in no fixed order, but a strict shader's own additions do.
    let is_sum = |op: Op| op == Op::Geometry(Geometry::Dot) || op == Op::FAdd && !interface.is_strict;
    for &sum in layout.schedule.values.iter().filter(|&&value| is_sum(b[value].op)).collect::<Vec<_>>() {
        b.origin = b[sum].origin;
        replacements.extend(product(b, interface, sum).map(|lane| (sum, lane)));
    }
    replacements.iter().for_each(|&(old, new)| b.replace(old, new));
    !replacements.is_empty()
}
