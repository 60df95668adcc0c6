//! References, and reading and writing what they name.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::EntitySet;
use gpudec_ir::shader::{Base, Kind, Shape};
use gpudec_ir::{AtomicOp, Block, Element, Op, Type, Value};

use super::Lowering;
use crate::lower::Dialect;
use crate::lower::typed::Typed;
use crate::syntax::{AtomicForm, Called, Expr, Global, Local, Selector, SharedStruct, Stmt, StmtKind, Swizzle, Ty};

impl Lowering<'_> {
    /// The type of the numbers that a reference names.
    pub(super) fn base_at(&self, reference: Value) -> Option<Base> {
        Some(self.dialect.interface.shape_of(self.function, reference)?.as_lanes()?.0)
    }

    /// The matrix and the index, if a reference names a column. The language indexes only rows.
    fn as_column(&self, reference: Value) -> Option<[Value; 2]> {
        let is_stored_by_columns = |matrix: Value| {
            matches!(
                self.dialect.interface.shape_of(self.function, matrix),
                Some(Shape::Matrix { is_row_major: false, .. })
            )
        };
        self.function.as_op(Op::Subscript, reference).filter(|&[matrix, _]| is_stored_by_columns(matrix))
    }

    /// Model 6's compiler finds the elements of a matrix in a structured buffer at the wrong offsets if they are 16-bit numbers, and
    /// cannot load them if they are truths. The whole matrix it gets right.
    fn is_fragile_matrix(&self, reference: Value) -> bool {
        let is_fragile = |base: Base| base.size == 2 || base.ty == Type::BOOL;
        // A buffer has the shape of its items, but is no matrix itself.
        self.dialect.interface.model >= 6
            && self.function.path_of(reference).nth(1).is_some()
            && matches!(self.dialect.interface.shape_of(self.function, reference), Some(Shape::Matrix { base, .. }) if is_fragile(base))
            && self
                .dialect
                .interface
                .variable_of(self.function, reference)
                .is_some_and(|variable| matches!(variable.kind, Kind::Structured(_)))
    }

    /// What a part is taken from.
    fn whole(&mut self, reference: Value) -> Expr {
        if let Some((_, target)) = self.dialect.written.as_ref().filter(|written| written.0 == reference) {
            return target.clone();
        }
        let plain = self.value(reference).expr;
        match self.dialect.interface.shape_of(self.function, reference) {
            Some(shape) if self.is_fragile_matrix(reference) => {
                Expr::call(Called::Construct(Ty::Shape(shape.into())), [plain])
            }
            _ => plain,
        }
    }

    /// An operand of a product with a matrix, which is cut to the size that the product uses.
    pub(super) fn factor(&mut self, product: Value, operand: Value) -> Expr {
        let (f, node) = (self.function, &self.function[product]);
        let Some(Shape::Matrix { rows, columns, is_row_major, stride, .. }) =
            self.dialect.interface.shape_of(f, operand)
        else {
            return self.firm(operand, None).expr;
        };
        let side = |position: usize| {
            if node.args[position] == operand { node.ty.lanes } else { f[node.args[position]].ty.lanes }
        };
        let (used, matrix) = ([0, 1].map(|position| u32::from(side(position))), self.whole(operand));
        let cut = Shape::Matrix { base: Base::FLOAT, rows: used[0], columns: used[1], is_row_major, stride };
        if used == [rows, columns] { matrix } else { Expr::cast(Ty::Shape(cut.into()), matrix) }
    }

    fn index(&mut self, array: Expr, index: Value) -> Expr {
        Expr::index(array, self.value(index).expr)
    }

    pub(super) fn reference(&mut self, op: Op, reference: Value) -> Option<Expr> {
        let args = self.function[reference].args.as_slice();
        Some(match (op, args) {
            (Op::Variable(id), _) => {
                let name = self.dialect.locals[id].map_or(Expr::Global(Global::Interface(id)), Expr::Var);
                args.iter().fold(name, |array, &index| self.index(array, index))
            }
            (Op::FromHeap(id), &[index]) => self.index(Expr::Global(Global::Heap(id)), index),
            (Op::MemberOf(_), &[outer])
                if self.dialect.bare_output.is_some_and(|id| self.function[outer].op == Op::Variable(id)) =>
            {
                self.value(outer).expr
            }
            (Op::MemberOf(index), &[outer]) => {
                let Shape::Struct(definition) = self.dialect.interface.shape_of(self.function, outer)? else {
                    return None;
                };
                self.value(outer).expr.member(Selector::Named(index, SharedStruct(definition)))
            }
            (Op::Item | Op::Subscript, &[outer, index]) => match (self.as_column(outer), self.as_column(reference)) {
                (Some([matrix, column]), _) => {
                    let matrix = self.whole(matrix);
                    let row = self.index(matrix, index);
                    self.index(row, column)
                }
                (_, Some(_)) => {
                    let lanes = self.dialect.interface.shape_of(self.function, reference)?.as_lanes()?.1;
                    self.lanes_at(reference, &[0, 1, 2, 3][..lanes.min(4) as usize])
                }
                _ => {
                    let array = self.whole(outer);
                    self.index(array, index)
                }
            },
            _ => return None,
        })
    }

    /// Some lanes of the vector that a reference names.
    pub(super) fn lanes_at(&mut self, reference: Value, lanes: &[u8]) -> Expr {
        // A vector of one lane is not a scalar, so that lane is always named.
        let count = match self.dialect.interface.shape_of(self.function, reference) {
            Some(Shape::Vector(_, 1)) => 0,
            shape => shape.and_then(|shape| shape.as_lanes()).map_or(1, |parts| parts.1),
        };
        let chosen = |whole: Expr| if lanes.iter().copied().eq(0..count as u8) { whole } else { whole.lanes(lanes, 4) };
        let Some([matrix, column]) = self.as_column(reference) else { return chosen(self.value(reference).expr) };
        let matrix = self.whole(matrix);
        match (self.function.as_constant(column), lanes) {
            (Some(column), _) => matrix.member(Selector::Cells(Swizzle::new(lanes, 4), column as u8)),
            (None, &[row]) => self.index(Expr::index(matrix, Expr::int(row.into())), column),
            (None, _) => {
                let transposed = Expr::call(Called::Transpose, [matrix]);
                chosen(self.index(transposed, column))
            }
        }
    }

    /// A number of minimum precision that is computed with in full is widened first.
    pub(super) fn as_read(&self, expr: Expr, base: Base, ty: Type) -> Typed {
        let element = Element { ty, signed: base.signed };
        Typed::new(if base.is_minimum() && ty.bits() == 32 { Expr::cast(element, expr) } else { expr }, element)
    }

    /// The buffer and the offset, if a reference leads into a buffer of bytes.
    fn in_bytes(&mut self, reference: Value) -> Option<Vec<Expr>> {
        let parts: [Value; 2] = self.function.as_op(Op::At, reference)?;
        Some(parts.iter().map(|&part| self.hinted(part, Some(false)).expr).collect())
    }

    /// `lanes` are those that are wanted of the result, if not all.
    pub(super) fn read(&mut self, access: Value, lanes: Option<&[u8]>) -> Option<Typed> {
        let (reference, ty) = (self.function[access].args[0], self.function[access].ty);
        if let Some(args) = self.in_bytes(reference) {
            let whole = Expr::call(Called::LoadBytes(ty), args);
            return Some(Typed::with_sign(
                lanes.into_iter().fold(whole, |whole, lanes| whole.lanes(lanes, 4)),
                ty,
                false,
            ));
        }
        let lanes = lanes.unwrap_or(&[0, 1, 2, 3][..ty.lanes.min(4).into()]);
        let (base, expr) = (self.base_at(reference)?, self.lanes_at(reference, lanes));
        Some(self.as_read(expr, base, ty.vector(lanes.len() as u32)))
    }

    /// A part of a 16-bit matrix is written by writing the whole again, which is right only if the block writes all its
    /// parts. Otherwise another thread's part could be lost.
    pub(super) fn find_partial_stores(&self) -> EntitySet<Value> {
        let (f, mut partial) = (self.function, EntitySet::new());
        let mut matrices: BTreeMap<(Block, Value), Vec<Value>> = BTreeMap::new();
        for (block, store) in f.pinned() {
            if let (Op::Store(_), true) = (f[store].op, self.dialect.interface.has_native_halves)
                && let Some(matrix) = f.path_of(f[store].args[0]).find(|&part| self.is_fragile_matrix(part))
            {
                matrices.entry((block, matrix)).or_default().push(store);
            }
        }
        for ((_, matrix), stores) in matrices {
            let Some(Shape::Matrix { base, rows, columns, .. }) = self.dialect.interface.shape_of(f, matrix) else {
                continue;
            };
            let cells = stores.iter().flat_map(|&store| {
                let (reference, mask) = f.stored_lanes(store);
                let vector = f.as_op(Op::Subscript, reference).filter(|parts| parts[0] == matrix);
                let index = vector.and_then(|[_, index]| f.as_constant(index));
                (0..4).filter(move |lane| mask >> lane & 1 == 1).filter_map(move |lane| Some((index?, lane)))
            });
            if base.size == 2 && cells.collect::<BTreeSet<_>>().len() < (rows * columns) as usize {
                partial.extend(stores);
            }
        }
        partial
    }

    pub(super) fn store(&mut self, mask: u8, reference: Value, value: Value) -> Vec<Stmt> {
        let matrix = self.function.path_of(reference).find(|&part| self.is_fragile_matrix(part));
        let Some((matrix, shape)) =
            matrix.and_then(|matrix| Some((matrix, self.dialect.interface.shape_of(self.function, matrix)?)))
        else {
            return self.store_plainly(mask, reference, value);
        };
        let place = self.value(matrix).expr;
        let copy = (shape.alignment() == 2).then(|| self.locals.push(Local::new("whole", Ty::Shape(shape.into()))));
        self.dialect.written = Some((matrix, copy.map_or(place.clone(), Expr::Var)));
        let part = self.store_plainly(mask, reference, value);
        self.dialect.written = None;
        let (before, after) = copy
            .map(|copy| (Stmt::assign(copy, place.clone()), StmtKind::Assign(place, Expr::Var(copy)).into()))
            .unzip();
        before.into_iter().chain(part).chain(after).collect()
    }

    fn store_plainly(&mut self, mask: u8, reference: Value, value: Value) -> Vec<Stmt> {
        let ty = self.function[value].ty;
        if let Some(mut args) = self.in_bytes(reference) {
            args.push(self.firm(value, Some(false)).expr);
            return vec![Stmt::eval(Expr::call(Called::StoreBytes(ty), args))];
        }
        let lanes: Vec<u8> = (0..4).filter(|lane| mask >> lane & 1 == 1).collect();
        let signed = self.base_at(reference).is_some_and(|base| base.signed);
        let value = self.value_as(value, Element { ty, signed });
        if self.as_column(reference).is_none_or(|[_, column]| self.function.as_constant(column).is_some())
            || lanes.len() == 1
        {
            return vec![StmtKind::Assign(self.lanes_at(reference, &lanes), value).into()];
        }
        let column = self.locals.push(Local::new("column", Element { ty, signed }));
        let rows = lanes.iter().zip(0..).map(|(&row, lane)| {
            StmtKind::Assign(self.lanes_at(reference, &[row]), Expr::Var(column).lanes(&[lane], 4)).into()
        });
        [Stmt::assign(column, value)].into_iter().chain(rows).collect()
    }

    pub(super) fn atomic(&mut self, op: AtomicOp, value: Value) -> Expr {
        let node = &self.function[value];
        let (own, wanted) = (self.base_at(node.args[0]).map(|base| base.signed), op.arithmetic().and_then(Op::reading));
        let signed = wanted.or(own).unwrap_or(false);
        let element = Element { ty: node.ty, signed };
        let mut old = self.held_in(value).map(|held| held.0);
        if op == AtomicOp::Exchange && old.is_none() {
            old = Some(self.locals.push(Local::new("unused", element)));
        }
        let in_bytes = self.in_bytes(node.args[0]);
        let form = if in_bytes.is_some() { AtomicForm::InBytes } else { AtomicForm::InPlace };
        let mut args = in_bytes.unwrap_or_else(|| vec![self.value(node.args[0]).expr]);
        for &operand in &node.args[1..] {
            let is_exact = wanted.is_some() || node.ty != Type::I32;
            args.push(if is_exact { self.exactly(operand, signed) } else { self.value_as(operand, element) });
        }
        args.extend(old.map(Expr::Var));
        if wanted == Some(true) && own == Some(false) {
            return self.gaps.mark(
                "atomic",
                "a signed comparison of memory that is declared unsigned",
                node.origin,
                args,
            );
        }
        Expr::call(Called::Atomic(op, node.ty, form), args)
    }
}
