//! Direct3D 9 computes an index as a float, scales it to count registers, and rounds it. This finds the integer again.

use gpudec_ir::Builtin;
use gpudec_ir::shader::{Base, Interface, Kind, Member, Port, Shape};
use gpudec_ir::{Function, Geometry, Math, Op, Type, Value, float_value};

use crate::d3d9::rules::is_whole;
use crate::lift::emitter::Emitter;

/// What `D3DCOLORtoUBYTE4` multiplies by.
const BYTE_SCALE: f64 = 255.001_953;
const DEEPEST: u32 = 4;

/// The compiler keeps an integer input as the float that arrives. It scales that without rounding it first, as the
/// binary does, so the index is the same for any input.
fn declared_whole(e: &mut Emitter, value: Value) -> Option<Value> {
    let place = e.as_unary(Op::Read, value)?;
    let [reference, offset] = e.as_op(Op::At, place)?;
    let (id, offset) = (e.root_of(reference)?, e.as_constant(offset)? as u32);
    let variable = Some(&mut e.interface.variables[id]).filter(|variable| variable.kind == Kind::Port(Port::Input))?;
    let retyped = |member: &Member| match member.shape.as_lanes() {
        Some((_, lanes)) if (member.offset..member.end()).contains(&offset) => {
            Member { shape: Shape::lanes_of(Base::INT, lanes), ..member.clone() }
        }
        _ => member.clone(),
    };
    variable.shape =
        Shape::of_members(variable.shape.struct_name(), variable.shape.members().iter().map(retyped).collect());
    Some(e.build(Op::Read, Type::I32, &[place]))
}

/// An index chooses a lane of a vector by a dot product with a row of the identity matrix.
fn chosen_lane(e: &mut Emitter, factors: [Value; 2], depth: u32) -> Option<Value> {
    let unit_row = |vector: Value| {
        let [table, offset] = e.as_op(Op::At, e.as_unary(Op::Read, *e[vector].args.first()?)?)?;
        let (rows, lanes) = (e.variable_of(table).ok()?.data.as_ref()?.as_chunks::<16>().0, e[vector].args.len());
        let is_unit = |(row, position): (&[u8; 16], usize)| {
            row.iter().copied().take(4 * lanes).eq((0..lanes).flat_map(|own| f32::from(own == position).to_le_bytes()))
        };
        let first = rows.windows(lanes).position(|rows| rows.iter().zip(0..).all(is_unit))?;
        Some((e.with_exactly(Op::Mul, offset, 16)?, first as u32))
    };
    let (side, (row, first)) = (0..2).find_map(|side| Some((side, unit_row(factors[side])?)))?;
    let mut args = vec![e.scaled(row, 1, first.wrapping_neg())];
    for lane in e.lanes(factors[1 - side]) {
        args.push(exact(e, lane, 1, depth).or_else(|| declared_whole(e, lane))?);
    }
    Some(e.build(Op::Pick, Type::I32, &args))
}

/// As sums and multiples of integers, if it plainly has no fraction.
fn exact(e: &mut Emitter, value: Value, rows: u32, depth: u32) -> Option<Value> {
    let (node, depth) = (e[value].clone(), depth.checked_sub(1)?);
    let factor = e.with_constant(Op::FMul, value).map(|(rest, bits)| (rest, float_value(Type::F32, bits)));
    match (node.op, factor) {
        (Op::Geometry(Geometry::Dot), _) => chosen_lane(e, [node.args[0], node.args[1]], depth),
        (Op::SToF, _) => Some(node.args[0]),
        (Op::FNeg, _) => {
            let rest = exact(e, node.args[0], rows, depth).or_else(|| declared_whole(e, node.args[0]))?;
            Some(e.negate(rest))
        }
        (_, Some((rest, factor))) if factor.fract() == 0.0 => {
            let rest = exact(e, rest, rows, depth).or_else(|| declared_whole(e, rest))?;
            Some(e.apply_constant(Op::Mul, rest, factor as i64 as u64))
        }
        (_, Some((rest, factor))) if (factor / f64::from(rows) - BYTE_SCALE).abs() < 1e-4 => {
            let colour = e.vector(&[rest; 4]);
            let bytes = e.build(Builtin::ColourToBytes.into(), Type::I32.vector(4), &[colour]);
            let byte = e.extract(bytes, 0);
            Some(e.scaled(byte, rows, 0))
        }
        (Op::FAdd, _)
            if node
                .args
                .iter()
                .any(|&term| e.with_constant(Op::FMul, term).is_some() || e.as_constant(term).is_some()) =>
        {
            match [exact(e, node.args[0], rows, depth), exact(e, node.args[1], rows, depth)] {
                [Some(left), Some(right)] => Some(e.apply(Op::Add, &[left, right])),
                _ => is_whole(e, value).then(|| e.convert(Op::FToS, Type::I32, value)),
            }
        }
        _ => is_whole(e, value).then(|| e.convert(Op::FToS, Type::I32, value)),
    }
}

/// The address register as an integer, for an array whose elements have so many `rows`. `rounding` is what writing to
/// that register does. Any other is the shader's own, and must stay.
pub fn integer(e: &mut Emitter, rounded: Value, rounding: Math, rows: u32, may_retype: bool) -> Value {
    let inner = e.as_unary(Op::Math(rounding), rounded).unwrap_or(rounded);
    let found =
        if may_retype { exact(e, inner, rows.max(1), DEEPEST).or_else(|| declared_whole(e, inner)) } else { None };
    found.unwrap_or_else(|| e.convert(Op::FToS, Type::I32, rounded))
}

/// Whether an input that is now declared as an integer has other uses, in which the compiler would drop its fraction.
pub fn reads_integers_as_floats(f: &Function, interface: &Interface) -> bool {
    let is_integer = |read: Value| {
        let [reference, offset] = f.as_op(Op::At, f[read].args[0])?;
        let (variable, offset) = (interface.variable_of(f, reference)?, f.as_constant(offset)? as u32);
        let member = variable.shape.members().iter().find(|member| (member.offset..member.end()).contains(&offset))?;
        Some(variable.kind == Kind::Port(Port::Input) && member.shape.as_lanes()?.0.ty.is_int())
    };
    let reads = f.live_with(|op| op == Op::Read);
    reads.into_iter().any(|read| f[read].ty.is_float() && is_integer(read) == Some(true))
}
