//! Numbers as HLSL spells them.

use gpudec_ir::is_fragile;
use gpudec_ir::shader::{Interface, Shape};
use gpudec_ir::{Type, float_bits, float_value, little_endian};

use super::reserved::is_reserved;
use crate::names::Namer;
use crate::print::{Printer, digits};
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

/// The value of data in a shape. Bytes past its end are zero. In Direct3D 9 it `has_only_floats`.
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
            return literal(base.ty, bits, base.signed, false).expr;
        }
        // However a default value is stored, FXC takes its list by rows for Direct3D 9, and later by columns.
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

/// What follows the declaration of a constant.
pub fn default_value(interface: &Interface, shape: &Shape, default: Option<&[u8]>) -> String {
    let Some(bytes) = default else { return String::new() };
    let (variables, mut namer) = (Default::default(), Namer::new(is_reserved));
    let value = initializer(shape, bytes, interface.model < 4);
    format!(" = {}", Printer::new(&variables, &mut namer, false).expr(value))
}
