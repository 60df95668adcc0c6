//! Numbers as HLSL spells them.

use gpudec_ir::passes::is_fragile;
use gpudec_ir::shader::Shape;
use gpudec_ir::{Type, float_bits, float_value, little_endian};

use crate::print::digits;
use crate::syntax::Expr;

#[derive(Clone)]
pub struct Typed {
    pub expr: Expr,
    pub signed: bool,
    /// It is made of literals without a suffix, so it takes its type from the other operand.
    pub is_loose: bool,
}

impl Typed {
    pub fn new(expr: Expr, signed: bool) -> Typed {
        Typed { expr, signed, is_loose: false }
    }
}

fn from_words(function: &str, bits: u64, count: u32) -> Typed {
    Typed::new(
        Expr::call(function, (0..count).map(|word| Expr::Atom(format!("{:#x}u", (bits >> (32 * word)) as u32)))),
        false,
    )
}

fn float(ty: Type, bits: u64) -> Typed {
    let number = float_value(ty, bits);
    if !number.is_finite() || is_fragile(ty, bits) || number.is_subnormal() {
        return match ty {
            Type::F64 => from_words("asdouble", bits, 2),
            Type::F32 => from_words("asfloat", bits, 1),
            _ => from_words("asfloat", float_bits(Type::F32, number), 1),
        };
    }
    let magnitude = match ty {
        Type::F64 => format!("{:?}L", number.abs()),
        _ => format!("{:?}", number.abs() as f32),
    };
    Typed { expr: Expr::signed(number.is_sign_negative(), magnitude), signed: false, is_loose: ty != Type::F64 }
}

pub fn literal(ty: Type, bits: u64, signed: bool, is_mask: bool) -> Typed {
    if ty == Type::BOOL {
        return Typed::new(Expr::atom(bits == 1), false);
    }
    if ty.is_float() {
        return float(ty, bits);
    }
    // The magnitude of the lowest number does not fit its type.
    let signed = signed && (bits != ty.sign_bit() || ty.bits() < 32);
    let number = if signed { ty.signed(bits).into() } else { i128::from(bits) };
    let suffix = match (ty.bits(), signed) {
        _ if number.unsigned_abs() <= i32::MAX as u128 => "",
        (64, true) => "ll",
        (64, false) => "ull",
        _ => "u",
    };
    let expr = Expr::signed(number < 0, digits(number.unsigned_abs() as u64, is_mask && number >= 0) + suffix);
    Typed { expr, signed, is_loose: suffix.is_empty() }
}

/// The value of data in a shape. Bytes past its end are zero.
pub fn initializer(shape: &Shape, bytes: &[u8]) -> Expr {
    let from = |offset: u32| bytes.get(offset as usize..).unwrap_or_default();
    if let Shape::Scalar(base) = shape {
        let bits = little_endian(&bytes[..bytes.len().min(base.size as usize)]) & base.ty.mask();
        return literal(base.ty, bits, base.signed, false).expr;
    }
    Expr::Initializer(match shape.elements() {
        Some((element, count, stride)) => {
            (0..count).map(|index| initializer(&element, from(index.saturating_mul(stride)))).collect()
        }
        None => shape.members().iter().map(|member| initializer(&member.shape, from(member.offset))).collect(),
    })
}
