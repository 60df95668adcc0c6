//! Expressions with their types, and for integers the range of their values.
//!
//! In C, an integer expression need not have its IR value's width. It only has to equal that value modulo the width, and its
//! range tells whether it is also the exact signed or unsigned reading. Casts are added only where that falls short.

use gpudec_ir::{Element, Type};

use crate::syntax::{Expr, Literal, Notation};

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
    if element.ty.bits() < 32 { Element::INT } else { element }
}

/// The type that C converts two operands to.
pub fn common_type(left: Element, right: Element) -> Element {
    [left, right]
        .map(promoted)
        .into_iter()
        .max_by_key(|element| (element.ty.bits(), !element.signed))
        .unwrap_or(Element::INT)
}

impl Typed {
    pub fn new(expr: Expr, element: Element) -> Typed {
        Typed { expr, element, range: full_range(element), is_literal: false }
    }

    pub fn with_sign(expr: Expr, ty: Type, signed: bool) -> Typed {
        Typed::new(expr, Element { ty, signed })
    }

    pub fn is_signed(&self) -> bool {
        self.element.signed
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
        let long = Element { signed: true, ..Element::ULONG };
        Typed::literal(
            number,
            [Element::INT, Element::UINT, long]
                .into_iter()
                .find(|&element| fits((number, number), element))
                .unwrap_or(Element::ULONG),
            false,
        )
    }

    fn literal(number: i128, element: Element, is_mask: bool) -> Typed {
        let (notation, magnitude) =
            (if is_mask { Notation::Mask } else { Notation::Plain }, number.unsigned_abs() as u64);
        let has_minus = number < 0 && number != full_range(element).0;
        let expr = Literal::new(element, magnitude).written(notation).with_sign(has_minus);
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
            let is_mask = matches!(self.expr, Expr::Literal(literal) if literal.notation == Notation::Mask);
            return Typed::literal(
                if element.signed { element.ty.signed(bits).into() } else { bits.into() },
                element,
                is_mask,
            );
        }
        Typed::within(Expr::cast(element, self.expr), element, self.range)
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
