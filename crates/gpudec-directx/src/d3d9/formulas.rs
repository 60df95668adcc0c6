//! What the instructions that only Direct3D 9 has compute.

use gpudec_ir::{Builder, Geometry, Math, Op, Type, Value};

use crate::lift::formulas::dot;

pub fn number(b: &mut Builder, number: f64) -> Value {
    b.float(Type::F32, number)
}

/// Zero times anything is zero here. Compilers multiply by zero and by one to put constants in some lanes.
pub fn multiply(b: &mut Builder, x: &[Value]) -> Value {
    let side_of = |number: f32| x[..2].iter().position(|&factor| b.is_constant(factor, number.to_bits().into()));
    match side_of(0.0).or(side_of(1.0).map(|side| 1 - side)) {
        Some(side) => x[side],
        None => b.apply(Op::FMul, &x[..2]),
    }
}

pub fn multiply_add(b: &mut Builder, x: &[Value]) -> Value {
    let terms = [multiply(b, x), x[2]];
    let zero = terms.iter().position(|&term| b.is_constant(term, 0));
    zero.map_or_else(|| b.apply(Op::FAdd, &terms), |zero| terms[1 - zero])
}

/// These instructions drop the sign of their first source, which HLSL's functions do not promise.
pub fn of_magnitude(b: &mut Builder, function: Math, x: &[Value]) -> Value {
    let mut args = x.to_vec();
    if b[x[0]].op != Op::Math(Math::Fabs) {
        let signed = b.as_unary(Op::FNeg, x[0]).unwrap_or(x[0]);
        args[0] = b.math(Math::Fabs, &[signed]);
    }
    b.math(function, &args)
}

pub fn one_if(b: &mut Builder, comparison: Op, left: Value, right: Value) -> Value {
    let (holds, one, zero) = (b.apply(comparison, &[left, right]), number(b, 1.0), number(b, 0.0));
    b.select(holds, one, zero)
}

pub fn sign(b: &mut Builder, x: &[Value]) -> Value {
    let zero = number(b, 0.0);
    let sides = [one_if(b, Op::FLt, zero, x[0]), one_if(b, Op::FLt, x[0], zero)];
    b.apply(Op::FSub, &sides)
}

fn choose(b: &mut Builder, comparison: Op, bound: f64, x: &[Value]) -> Value {
    let bound = number(b, bound);
    let holds = b.apply(comparison, &[bound, x[0]]);
    b.select(holds, x[1], x[2])
}

pub fn above_half(b: &mut Builder, x: &[Value]) -> Value {
    choose(b, Op::FLt, 0.5, x)
}

pub fn not_negative(b: &mut Builder, x: &[Value]) -> Value {
    choose(b, Op::FLe, 0.0, x)
}

pub fn lighting(b: &mut Builder, x: &[[Value; 4]], lane: usize) -> Value {
    let ([diffuse, specular, _, power], zero) = (x[0], number(b, 0.0));
    match lane {
        1 => b.math(Math::Fmax, &[diffuse, zero]),
        2 => {
            let [least, most] = [-127.9961, 127.9961].map(|bound| number(b, bound));
            let power = b.math(Math::Fmax, &[power, least]);
            let power = b.math(Math::Fmin, &[power, most]);
            let (weaker, shine) = (b.math(Math::Fmin, &[diffuse, specular]), b.math(Math::Pow, &[specular, power]));
            choose(b, Op::FLt, 0.0, &[weaker, shine, zero])
        }
        _ => number(b, 1.0),
    }
}

pub fn distances(b: &mut Builder, x: &[[Value; 4]], lane: usize) -> Value {
    [number(b, 1.0), b.apply(Op::FMul, &[x[0][1], x[1][1]]), x[0][2], x[1][3]][lane]
}

pub fn cross(b: &mut Builder, x: &[[Value; 4]], lane: usize) -> Value {
    let products =
        [[1, 2], [2, 1]].map(|[left, right]| b.apply(Op::FMul, &[x[0][(lane + left) % 3], x[1][(lane + right) % 3]]));
    b.apply(Op::FSub, &products)
}

pub fn normalized(b: &mut Builder, x: &[[Value; 4]], lane: usize) -> Value {
    if lane < 3 {
        let vector = b.vector(&x[0][..3]);
        let unit = b.apply(Op::Geometry(Geometry::Normalize), &[vector]);
        return b.extract(unit, lane as u32);
    }
    let square = dot(b, &x[0][..3], &x[0][..3]);
    let scale = b.math(Math::Rsqrt, &[square]);
    b.apply(Op::FMul, &[x[0][3], scale])
}

pub fn dot_and_add(b: &mut Builder, x: &[[Value; 4]], _: usize) -> Value {
    let product = dot(b, &x[0][..2], &x[1][..2]);
    if b.is_constant(x[2][3], 0) { product } else { b.apply(Op::FAdd, &[product, x[2][3]]) }
}

/// `2 * n * dot(n, eye) / dot(n, n) - eye`.
pub fn reflected(b: &mut Builder, normal: &[Value], eye: &[Value]) -> Vec<Value> {
    let dots = [dot(b, normal, eye), dot(b, normal, normal)];
    let share = b.apply(Op::FDiv, &dots);
    let twice = b.apply(Op::FAdd, &[share, share]);
    let lane = |(&normal, &eye): (&Value, &Value)| {
        let along = b.apply(Op::FMul, &[normal, twice]);
        b.apply(Op::FSub, &[along, eye])
    };
    normal.iter().zip(eye).map(lane).collect()
}
