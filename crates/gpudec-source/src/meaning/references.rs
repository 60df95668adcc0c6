//! The variables of a shader's interface, and their parts.

use gpudec_ir::shader::{Kind, Shape, Use, Variable, VariableId};
use gpudec_ir::{Access, Builtin, Element, Op, Type, Value};

use super::{Compiler, Number, Result, Term};
use crate::syntax::{Selector, Swizzle, Ty};

impl Compiler<'_> {
    fn shape_of(&self, reference: Value) -> Option<Shape> {
        self.interface?.shape_of(&self.code, reference)
    }

    fn variable_of(&self, reference: Value) -> Option<&Variable> {
        self.interface?.variable_of(&self.code, reference)
    }

    /// Of the numbers that a reference names. A whole buffer or texture is none.
    pub(super) fn element_at(&self, reference: Value) -> Option<Element> {
        let (base, lanes) = self.shape_of(reference)?.as_lanes()?;
        (!self.has_items(reference)).then(|| Element::with_sign(base.ty, base.signed).vector(lanes))
    }

    fn has_items(&self, reference: Value) -> bool {
        let kind = self.variable_of(reference).map(|variable| variable.kind);
        self.code.path_of(reference).count() == 1 && matches!(kind, Some(Kind::Structured(_) | Kind::Texels(..)))
    }

    /// One that is declared as its only member stands for that.
    pub(super) fn interface_variable(&mut self, id: VariableId, ty: &Ty) -> Term {
        if self.interface.is_some_and(|interface| interface.variables[id].count.is_some()) {
            return Term::Resources(Op::Variable(id));
        }
        let whole = self.code.reference(Op::Variable(id), &[]);
        Term::Reference(if let Ty::Shape(_) = ty { self.code.reference(Op::MemberOf(0), &[whole]) } else { whole })
    }

    fn is_stored_by_columns(&self, reference: Value) -> bool {
        matches!(self.shape_of(reference), Some(Shape::Matrix { is_row_major: false, .. }))
    }

    /// `None` for what is no part of the interface.
    pub(super) fn subscript(&mut self, whole: &Term, index: Number) -> Result<Option<Term>> {
        if self.interface.is_none() {
            return Ok(None);
        }
        let index = self.implicit(index, Element::UINT.vector(index.element.ty.lanes.into()))?;
        let (op, args) = match *whole {
            Term::Resources(op) => (op, vec![index]),
            Term::Reference(buffer) if self.has_items(buffer) => (Op::Item, vec![buffer, index]),
            Term::Reference(matrix) if self.is_stored_by_columns(matrix) => {
                return Ok(Some(Term::Row { matrix, row: index }));
            }
            Term::Reference(array) => (Op::Subscript, vec![array, index]),
            Term::Transposed(matrix) if self.is_stored_by_columns(matrix) => (Op::Subscript, vec![matrix, index]),
            Term::Row { matrix, row } => {
                (Op::Subscript, vec![self.code.reference(Op::Subscript, &[matrix, index]), row])
            }
            Term::Sample(ref before) => return Ok(Some(Term::Sample([before, &[index][..]].concat()))),
            _ => return Ok(None),
        };
        Ok(Some(Term::Reference(self.code.reference(op, &args))))
    }

    pub(super) fn part(&mut self, whole: Value, selector: &Selector) -> Result<Term> {
        Ok(match *selector {
            Selector::Named(index, _) => Term::Reference(self.code.reference(Op::MemberOf(index), &[whole])),
            Selector::Cells(rows, column) if self.is_stored_by_columns(whole) => {
                let column = self.code.constant(Type::I32, column.into());
                Term::Lanes(Box::new(Term::Reference(self.code.reference(Op::Subscript, &[whole, column]))), rows)
            }
            Selector::Samples => Term::Sample(vec![whole]),
            _ => return Err("a member is taken of what has none"),
        })
    }

    /// What is no number stays a reference.
    pub(super) fn read(&mut self, reference: Value) -> Term {
        let Some(element) = self.element_at(reference) else { return Term::Reference(reference) };
        let is_fixed = self.variable_of(reference).is_some_and(|variable| variable.usage == Use::Read);
        Term::Number(Number::new(
            self.code.emit(if is_fixed { Op::Read } else { Op::Load(Access::Plain) }, element.ty, &[reference]),
            element,
        ))
    }

    pub(super) fn write(&mut self, place: Term, lanes: Option<Swizzle>, number: Number) -> Result<()> {
        if let Term::Sample(mut args) = place {
            let (base, lanes) =
                self.shape_of(args[0]).and_then(|shape| shape.as_lanes()).ok_or("a texture has no texels")?;
            args.push(self.implicit(number, base.element().vector(lanes))?);
            self.code.emit(Builtin::StoreSample.into(), Type::VOID, &args);
            return Ok(());
        }
        let Term::Reference(mut reference) = place else { return Err("what is assigned to is no place") };
        let mut element = self.element_at(reference).ok_or("a number is assigned to what is none")?;
        if let Some(lanes) = lanes.as_ref().map(Swizzle::lanes) {
            if !lanes.is_sorted() {
                return Err("lanes are written out of order");
            }
            element = element.vector(lanes.len() as u32);
            reference = self.code.reference(Op::Components(lanes.iter().map(|lane| 1 << lane).sum()), &[reference]);
        }
        let value = self.implicit(number, element)?;
        self.code.emit(Op::Store(Access::Plain), Type::VOID, &[reference, value]);
        Ok(())
    }

    pub(super) fn at_byte(&mut self, buffer: Value, offset: Number) -> Result<Value> {
        let offset = self.implicit(offset, Element::UINT)?;
        Ok(self.code.reference(Op::At, &[buffer, offset]))
    }
}
