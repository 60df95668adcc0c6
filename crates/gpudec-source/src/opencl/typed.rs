//! Expressions with their C types, and for integers the range of their values.
//!
//! An integer expression need not have its IR value's width. It only has to equal that value modulo the width, and its
//! range tells whether it is also the exact signed or unsigned reading. Casts are added only where that falls short.

use gpudec_ir::{Element, Scalar, Space, Type, float_bits, float_value};

use crate::print::digits;
use crate::syntax::Expr;

pub const INT: Element = Element { ty: Type::I32, signed: true };
pub const UINT: Element = Element::plain(Type::I32);
pub const ULONG: Element = Element::plain(Type::I64);

pub type Range = (i128, i128);

#[derive(Clone)]
pub struct Typed {
    pub expr: Expr,
    /// For a pointer, what it points to.
    pub element: Element,
    pub range: Range,
    /// A literal can take another type without a cast.
    pub is_literal: bool,
}

pub fn type_name(element: Element) -> String {
    let name = match element.ty.scalar {
        Scalar::Bool => "bool",
        Scalar::Float(16) => "half",
        Scalar::Float(32) => "float",
        Scalar::Float(_) => "double",
        Scalar::Int(8) => "char",
        Scalar::Int(16) => "short",
        Scalar::Int(32) => "int",
        Scalar::Int(_) | Scalar::Pointer(_) => "long",
        Scalar::Void => "void",
    };
    let sign = if element.ty.lane().is_int() && !element.signed { "u" } else { "" };
    if element.ty.is_vector() { format!("{sign}{name}{}", element.ty.lanes) } else { format!("{sign}{name}") }
}

pub fn space_name(space: Space) -> String {
    format!("__{space}")
}

pub fn full_range(element: Element) -> Range {
    let size = 1i128 << element.ty.bits();
    if element.signed { (-size / 2, size / 2 - 1) } else { (0, size - 1) }
}

pub fn fits(range: Range, element: Element) -> bool {
    let (low, high) = full_range(element);
    low <= range.0 && range.1 <= high
}

/// The type that C does arithmetic on a value in.
pub fn promoted(element: Element) -> Element {
    if element.ty.bits() < 32 { INT } else { element }
}

/// The type that C converts two operands to.
pub fn common_type(left: Element, right: Element) -> Element {
    [left, right].map(promoted).into_iter().max_by_key(|element| (element.ty.bits(), !element.signed)).unwrap_or(INT)
}

impl Typed {
    pub fn new(expr: Expr, element: Element) -> Typed {
        Typed { expr, element, range: full_range(element), is_literal: false }
    }

    /// Takes the range if the type can hold it. Otherwise the value has wrapped, and may be anything.
    pub fn within(expr: Expr, element: Element, range: Range) -> Typed {
        Typed {
            expr,
            element,
            range: if fits(range, element) { range } else { full_range(element) },
            is_literal: false,
        }
    }

    /// A literal of the first type that holds the number.
    pub fn number(number: i128) -> Typed {
        let long = Element { signed: true, ..ULONG };
        Typed::literal(
            number,
            [INT, UINT, long].into_iter().find(|&element| fits((number, number), element)).unwrap_or(ULONG),
            false,
        )
    }

    fn literal(number: i128, element: Element, is_mask: bool) -> Typed {
        let suffix = match (element.ty.bits(), element.signed) {
            (64, true) => "L",
            (64, false) => "UL",
            (_, true) => "",
            (_, false) => "u",
        };
        let expr = match element.ty.bits() {
            // The magnitude of the lowest number does not fit its type.
            32 if number == i32::MIN.into() => Expr::atom("INT_MIN"),
            64 if number == i64::MIN.into() => Expr::atom("LONG_MIN"),
            _ => Expr::signed(number < 0, digits(number.unsigned_abs() as u64, is_mask) + suffix),
        };
        Typed { expr, element, range: (number, number), is_literal: true }
    }

    /// Writes a literal in hexadecimal.
    pub fn in_hexadecimal(self) -> Typed {
        if self.is_literal && self.range.0 >= 0 { Typed::literal(self.range.0, self.element, true) } else { self }
    }

    /// Converts an integer, keeping its low bits.
    pub fn cast(self, element: Element) -> Typed {
        if self.element == element {
            return self;
        }
        if self.is_literal && element.ty.bits() >= 32 {
            let bits = self.range.0 as u64 & element.ty.mask();
            let is_mask = matches!(&self.expr, Expr::Atom(text) if text.starts_with("0x"));
            return Typed::literal(
                if element.signed { element.ty.signed(bits).into() } else { bits.into() },
                element,
                is_mask,
            );
        }
        Typed::within(Expr::cast(type_name(element), self.expr), element, self.range)
    }

    /// Makes the value the one that `element` would read from its low bits.
    pub fn exact(self, element: Element) -> Typed {
        if fits(self.range, element) { self } else { self.cast(element) }
    }

    /// Gives the expression exactly this many bits, of either sign.
    pub fn sized(self, ty: Type) -> Typed {
        let signed = self.range.0 < 0;
        // Arithmetic on narrow types is recorded as `int`, so what still has a narrow type really has it.
        if self.element.ty == ty { self } else { self.cast(Element { ty, signed }) }
    }
}

/// A large or small power of two has no short decimal form, and some numbers have names.
fn float_name(ty: Type, number: f64) -> Option<String> {
    use std::f64::consts::*;
    const NAMES: [(&str, f64); 11] = [
        ("PI", PI),
        ("PI_2", FRAC_PI_2),
        ("PI_4", FRAC_PI_4),
        ("1_PI", FRAC_1_PI),
        ("2_PI", FRAC_2_PI),
        ("E", E),
        ("LOG2E", LOG2_E),
        ("LN2", LN_2),
        ("LN10", LN_10),
        ("SQRT2", SQRT_2),
        ("SQRT1_2", FRAC_1_SQRT_2),
    ];
    let (bits, infinity, is_single) = (float_bits(ty, number), float_bits(ty, f64::INFINITY), ty == Type::F32);
    let [suffix, name_suffix, family] = if is_single { ["f", "_F", "FLT"] } else { ["", "", "DBL"] };
    match NAMES.iter().find(|named| float_bits(ty, named.1) == bits) {
        Some((name, _)) => Some(format!("M_{name}{name_suffix}")),
        None if bits == infinity - 1 => Some(format!("{family}_MAX")),
        None if bits == infinity & infinity.wrapping_neg() => Some(format!("{family}_MIN")),
        None => (bits != 0 && bits & !infinity == 0 && !(0.0001..3e7).contains(&number))
            .then(|| format!("0x1p{}{suffix}", number.log2().round())),
    }
}

pub fn float_literal(ty: Type, bits: u64) -> Expr {
    let number = float_value(ty, bits);
    if number.is_nan() {
        let payload = Typed::number(bits.into()).in_hexadecimal().sized(ty.to_int());
        return Expr::call(format!("as_{}", type_name(Element::plain(ty))), [payload.expr]);
    }
    let magnitude = match ty.bits() {
        _ if number.is_infinite() => "INFINITY".to_owned(),
        64 => float_name(ty, number.abs()).unwrap_or_else(|| format!("{:?}", number.abs())),
        _ => float_name(Type::F32, number.abs()).unwrap_or_else(|| format!("{:?}f", number.abs() as f32)),
    };
    let expr = Expr::signed(bits != float_bits(ty, number.abs()), magnitude);
    if ty == Type::F16 || ty == Type::F64 && number.is_infinite() {
        Expr::cast(type_name(Element::plain(ty)), expr)
    } else {
        expr
    }
}

pub fn table_entry(element: Element, bits: u64) -> Expr {
    match element.ty.is_float() {
        true => float_literal(element.ty, bits),
        false => Typed::number(if element.signed { element.ty.signed(bits).into() } else { bits.into() }).expr,
    }
}
