//! Vectors: making them, taking them apart, and operations on all their lanes.

use gpudec_ir::{Element, Op, Value};

use super::Lowering;
use crate::lower::Dialect;
use crate::lower::operators::{function, operator};
use crate::lower::typed::Typed;
use crate::syntax::{Binary, Called, Expr, Unary};

impl Lowering<'_> {
    pub(super) fn vector(&mut self, value: Value, element: Element) -> Typed {
        let parts = self.function[value].args.iter().map(|&part| {
            self.value_as(part, Element { ty: element.ty.vector(self.function[part].ty.lanes.into()), ..element })
        });
        let parts: Vec<Expr> = parts.collect();
        let count = if self.function[value].op == Op::Vector && parts.iter().all(|part| *part == parts[0]) {
            1
        } else {
            parts.len()
        };
        Typed::new(Expr::construct(element, parts.into_iter().take(count)), element)
    }

    pub(super) fn swizzle(&mut self, source: Value, lanes: &[u8]) -> Typed {
        let (ty, count) = (self.function[source].ty, lanes.len() as u32);
        if !ty.is_vector() {
            let lane = self.element_for(ty);
            let element = Element::plain(lane.ty.vector(count));
            return Typed::new(Expr::construct(element, [self.value_as(source, lane)]), element);
        }
        let Typed { expr, element, .. } = self.value(source);
        Typed::new(expr.lanes(lanes, ty.lanes), element.vector(count))
    }

    /// The scalar, if a vector that is written in place has it in all lanes.
    fn repeated(&mut self, value: Value, element: Element) -> Option<Typed> {
        let node = &self.function[value];
        let scalar = match node.op {
            _ if self.held_in(value).is_some() => return None,
            Op::Vector if node.args.iter().all(|&lane| lane == node.args[0]) => self.value(node.args[0]),
            Op::Swizzle(_) if !self.function[node.args[0]].ty.is_vector() => self.value(node.args[0]),
            Op::Swizzle(lanes) if lanes[..node.ty.lanes.into()].iter().all(|&lane| lane == lanes[0]) => {
                self.swizzle(node.args[0], &lanes[..1])
            }
            _ => return None,
        };
        // A scalar must not outrank the lanes, which a literal of the other sign would.
        Some(
            if element.ty.lane().is_int()
                && !(scalar.is_literal && scalar.element.signed && scalar.element.ty == element.ty.lane())
            {
                scalar.cast(element.lane())
            } else {
                scalar
            },
        )
    }

    /// The operands of an operator. One may be a scalar in place of a vector.
    pub(super) fn mixed_operands(&mut self, args: &[Value], element: Element) -> [Typed; 2] {
        let mut has_scalar = false;
        let [right, left] = [args[1], args[0]].map(|arg| {
            let scalar = (element.ty.is_vector() && !has_scalar).then(|| self.repeated(arg, element)).flatten();
            has_scalar |= scalar.is_some();
            scalar.unwrap_or_else(|| Typed::new(self.value_as(arg, element), element))
        });
        [left, right]
    }

    pub(super) fn lanewise(&mut self, value: Value) -> Option<Typed> {
        let node = &self.function[value];
        let (args, element) = (node.args.as_slice(), self.element_for(node.ty));
        if let (Op::UToF | Op::SToF, &[source]) = (node.op, args) {
            let operand = self.value_as(source, Element { ty: self.function[source].ty, signed: node.op == Op::SToF });
            return Some(Typed::new(Expr::call(Called::Convert(element), [operand]), element));
        }
        if node.ty.lane().is_float() {
            return Some(Typed::new(self.float(value)?, element));
        }
        // Arithmetic is unsigned, since it may overflow.
        let element = Element { signed: node.op.reading() == Some(true), ..element };
        if node.op == Op::Not {
            return Some(Typed::new(Expr::unary(Unary::Complement, self.value_as(args[0], element)), element));
        }
        let Some(
            op @ (Binary::Add
            | Binary::Sub
            | Binary::Mul
            | Binary::BitAnd
            | Binary::BitOr
            | Binary::BitXor
            | Binary::Shl
            | Binary::Shr),
        ) = operator(node.op)
        else {
            let called = function(node.op)?;
            return Some(Typed::new(Expr::call(called, args.iter().map(|&arg| self.value_as(arg, element))), element));
        };
        let [mut left, right] = self.mixed_operands(args, element);
        if matches!(op, Binary::Shl | Binary::Shr) && !left.element.ty.is_vector() {
            left = Typed::new(self.value_as(args[0], element), element);
        }
        let is_bitwise = matches!(op, Binary::BitAnd | Binary::BitOr | Binary::BitXor);
        let [left, right] = [left, right].map(|own| if is_bitwise { own.in_hexadecimal().expr } else { own.expr });
        Some(Typed::new(Expr::binary(op, left, right), element))
    }
}
