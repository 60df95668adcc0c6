//! Constants.

use gpudec_ir::shader::Shape;
use gpudec_ir::{Builtin, Call, Element, Type, float_bits, float_value, is_fragile, little_endian};

use crate::lower::typed::Typed;
use crate::syntax::{Called, Expr, Literal, Notation};

fn word(bits: u64) -> Expr {
    Expr::Literal(Literal::new(Element::UINT, bits & Type::I32.mask()).written(Notation::Mask))
}

fn float(ty: Type, bits: u64) -> Typed {
    let (number, own) = (float_value(ty, bits), if ty == Type::F64 { ty } else { Type::F32 });
    if number.is_finite() && !is_fragile(ty, bits) && !number.is_subnormal() {
        let literal =
            Literal { is_loose: ty != Type::F64, ..Literal::new(Element::plain(own), float_bits(own, number.abs())) };
        return Typed {
            is_literal: literal.is_loose,
            ..Typed::with_sign(literal.with_sign(number.is_sign_negative()), ty, false)
        };
    }
    let expr = match ty {
        Type::F64 => {
            let called = Called::Builtin(Call::of(Builtin::AsDouble), None);
            Expr::call_as(
                called,
                [word(bits), word(bits >> 32)],
                vec![Element::UINT, Element::UINT, Element::plain(ty)],
            )
        }
        Type::F32 => word(bits).reinterpreted(Element::FLOAT),
        _ => word(float_bits(Type::F32, number)).reinterpreted(Element::FLOAT),
    };
    Typed::with_sign(expr, ty, false)
}

pub fn literal(ty: Type, bits: u64, signed: bool, notation: Notation) -> Typed {
    if ty == Type::BOOL {
        return Typed::new(Expr::truth(bits == 1), Element::BOOL);
    }
    if ty.is_float() {
        return float(ty, bits);
    }
    // The magnitude of the lowest number does not fit its type.
    let signed = signed && (bits != ty.sign_bit() || ty.bits() < 32);
    let number = if signed { ty.signed(bits).into() } else { i128::from(bits) };
    let (bits, is_loose) = (number.unsigned_abs() as u64, number.unsigned_abs() <= i32::MAX as u128);
    let element = if is_loose { Element::INT } else { Element { ty, signed } };
    let literal = Literal { bits, element, notation: if number < 0 { Notation::Plain } else { notation }, is_loose };
    Typed { is_literal: is_loose, ..Typed::with_sign(literal.with_sign(number < 0), ty, signed) }
}

/// A zero for what the binary never set.
pub fn unset(ty: Type, signed: bool) -> Typed {
    let mut typed = literal(ty, 0, signed, Notation::Plain);
    if let Expr::Literal(zero) = &mut typed.expr {
        zero.notation = Notation::Unset;
    }
    typed
}

/// The value of data in a shape. Bytes past its end are zero. Before model 4 it `has_only_floats`.
pub fn initializer(shape: &Shape, bytes: &[u8], has_only_floats: bool) -> Expr {
    let part = |shape: &Shape, offset: u32| {
        initializer(shape, bytes.get(offset as usize..).unwrap_or_default(), has_only_floats)
    };
    Expr::Initializer(match (shape, shape.elements()) {
        (&Shape::Scalar(base), _) => {
            let bits = little_endian(&bytes[..bytes.len().min(base.size as usize)]);
            let bits =
                if has_only_floats && !base.ty.is_float() { float_value(Type::F32, bits) as i64 as u64 } else { bits };
            let bits = if base.ty == Type::BOOL { u64::from(bits != 0) } else { bits & base.ty.mask() };
            return literal(base.ty, bits, base.signed, Notation::Plain).expr;
        }
        // However a default value is stored, its list goes by rows before model 4, and later by columns.
        (&Shape::Matrix { base, rows, columns, is_row_major, stride }, _) => {
            let cell = |position: u32| {
                let [row, column] = if has_only_floats {
                    [position / columns, position % columns]
                } else {
                    [position % rows, position / rows]
                };
                let [vector, lane] = if is_row_major { [row, column] } else { [column, row] };
                part(&Shape::Scalar(base), vector * stride + lane * base.size)
            };
            (0..rows * columns).map(cell).collect()
        }
        (_, Some((element, count, stride))) => {
            (0..count).map(|index| part(&element, index.saturating_mul(stride))).collect()
        }
        _ => {
            let members = shape.members().iter().filter(|member| member.shape.size() > 0);
            members.map(|member| part(&member.shape, member.offset)).collect()
        }
    })
}
