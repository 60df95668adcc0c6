//! The expressions of constants.

use gpudec_ir::{Element, Type, float_bits, float_value};

use crate::lower::typed::Typed;
use crate::syntax::{Expr, Literal};

/// An entry of a table.
pub fn constant(element: Element, bits: u64) -> Expr {
    match element.ty.is_float() {
        true => float_literal(element.ty, bits),
        false => Typed::number(if element.signed { element.ty.signed(bits).into() } else { bits.into() }).expr,
    }
}

/// There is none for a half, or for an infinite double.
pub(super) fn float_literal(ty: Type, bits: u64) -> Expr {
    let number = float_value(ty, bits);
    if number.is_nan() {
        return Typed::number(bits.into()).in_hexadecimal().sized(ty.to_int()).expr.reinterpreted(Element::plain(ty));
    }
    let own = if ty == Type::F16 || number.is_infinite() { Type::F32 } else { ty };
    let expr = Literal::new(Element::plain(own), float_bits(own, number.abs())).with_sign(number.is_sign_negative());
    if own == ty { expr } else { Expr::cast(Element::plain(ty), expr) }
}
