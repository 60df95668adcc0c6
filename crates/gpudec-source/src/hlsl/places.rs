//! References, and reading and writing what they name.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::EntitySet;
use gpudec_ir::shader::{Base, Flavour, Kind, ShaderOp, Shape};
use gpudec_ir::{AtomicOp, Block, Op, Type, Value};

use super::function::Lowering;
use super::globals::wrapped;
use super::literals::Typed;
use super::types::type_name;
use crate::names::identifier;
use crate::syntax::{Expr, Stmt, StmtKind, Variable};

pub fn swizzle(vector: Expr, lanes: &[u8]) -> Expr {
    vector.member(lanes.iter().map(|&lane| ['x', 'y', 'z', 'w'][usize::from(lane) % 4]).collect::<String>())
}

impl Lowering<'_, '_, '_> {
    /// The type of the numbers that a reference names.
    pub(super) fn base_at(&self, reference: Value) -> Option<Base> {
        Some(self.interface.shape_of(self.function, reference)?.as_lanes()?.0)
    }

    /// The matrix and the index, if a reference names a column. HLSL indexes only rows.
    fn as_column(&self, reference: Value) -> Option<[Value; 2]> {
        let is_stored_by_columns = |matrix: Value| {
            matches!(self.interface.shape_of(self.function, matrix), Some(Shape::Matrix { is_row_major: false, .. }))
        };
        self.function.as_op(ShaderOp::Element.into(), reference).filter(|&[matrix, _]| is_stored_by_columns(matrix))
    }

    /// DXC finds the elements of a matrix in a structured buffer at the wrong offsets if they are 16-bit numbers, and
    /// cannot load them if they are truths. The whole matrix it gets right.
    fn is_fragile_matrix(&self, reference: Value) -> bool {
        let is_fragile = |base: Base| base.size == 2 || base.ty == Type::BOOL;
        // A buffer has the shape of its items, but is no matrix itself.
        self.interface.model >= 6
            && self.function.path_of(reference).nth(1).is_some()
            && matches!(self.interface.shape_of(self.function, reference), Some(Shape::Matrix { base, .. }) if is_fragile(base))
            && self
                .interface
                .variable_of(self.function, reference)
                .is_some_and(|variable| matches!(variable.kind, Kind::Structured(_)))
    }

    /// What a part is taken from.
    fn whole(&mut self, reference: Value) -> Expr {
        if let Some((_, target)) = self.written.as_ref().filter(|written| written.0 == reference) {
            return target.clone();
        }
        let plain = self.value(reference, None).expr;
        match self.interface.shape_of(self.function, reference).filter(|_| self.is_fragile_matrix(reference)) {
            Some(shape) => Expr::call(shape.name(), [plain]),
            None => plain,
        }
    }

    /// An operand of a product with a matrix, which is cut to the size that the product uses.
    pub(super) fn factor(&mut self, product: Value, operand: Value) -> Expr {
        let (f, node) = (self.function, &self.function[product]);
        let Some(Shape::Matrix { rows, columns, .. }) =
            self.interface.shape_of(f, operand).filter(|_| f[operand].ty == Type::VOID)
        else {
            return self.firm(operand, None).expr;
        };
        let side = |position: usize| {
            if node.args[position] == operand { node.ty.lanes } else { f[node.args[position]].ty.lanes }
        };
        let (used, matrix) = ([0, 1].map(|position| u32::from(side(position))), self.whole(operand));
        if used == [rows, columns] { matrix } else { Expr::cast(format!("float{}x{}", used[0], used[1]), matrix) }
    }

    fn index(&mut self, array: Expr, index: Value) -> Expr {
        Expr::index(array, self.value(index, None).expr)
    }

    pub(super) fn reference(&mut self, op: ShaderOp, reference: Value) -> Option<Expr> {
        let args = self.function[reference].args.as_slice();
        Some(match (op, args) {
            (ShaderOp::Variable(id), _) => {
                let name = self.locals[id].map_or_else(|| Expr::atom(&self.scope.declared[id].name), Expr::Var);
                args.iter().fold(name, |array, &index| self.index(array, index))
            }
            (ShaderOp::FromHeap(id), &[index]) => {
                let is_sampler = matches!(self.interface.variables[id].kind, Kind::Sampler { .. });
                let heap = if is_sampler { "SamplerDescriptorHeap" } else { "ResourceDescriptorHeap" };
                self.scope.called.insert(heap.to_owned());
                self.index(Expr::atom(heap), index)
            }
            (ShaderOp::Field(index), &[outer]) => return self.field(outer, index as usize),
            (ShaderOp::Item | ShaderOp::Element, &[outer, index]) => {
                match (self.as_column(outer), self.as_column(reference)) {
                    (Some([matrix, column]), _) => {
                        let matrix = self.whole(matrix);
                        let row = self.index(matrix, index);
                        self.index(row, column)
                    }
                    (_, Some(_)) => {
                        let lanes = self.interface.shape_of(self.function, reference)?.as_lanes()?.1;
                        self.lanes_at(reference, &[0, 1, 2, 3][..lanes.min(4) as usize])
                    }
                    _ => {
                        let array = self.whole(outer);
                        self.index(array, index)
                    }
                }
            }
            _ => return None,
        })
    }

    fn field(&mut self, outer: Value, index: usize) -> Option<Expr> {
        if let Op::Shader(ShaderOp::Variable(id)) = self.function[outer].op {
            if let Some(line) = self.scope.declared[id].members.get(index) {
                return Some(Expr::atom(&line.name));
            }
            if self.bare_output == Some(id) || wrapped(self.interface, &self.interface.variables[id]).is_some() {
                return Some(self.value(outer, None).expr);
            }
        }
        // A struct that got resources as further members has the same names for its others.
        let shape = self.interface.shape_of(self.function, outer)?;
        let name = self
            .scope
            .structs
            .member_name(&shape, index)
            .cloned()
            .or_else(|| Some(shape.members().get(index)?.name.clone()).filter(|own| identifier(own) == *own))?;
        Some(self.value(outer, None).expr.member(name))
    }

    /// Some lanes of the vector that a reference names.
    pub(super) fn lanes_at(&mut self, reference: Value, lanes: &[u8]) -> Expr {
        // A vector of one lane is not a scalar, so that lane is always named.
        let count = match self.interface.shape_of(self.function, reference) {
            Some(Shape::Vector(_, 1)) => 0,
            shape => shape.and_then(|shape| shape.as_lanes()).map_or(1, |parts| parts.1),
        };
        let chosen = |whole: Expr| if lanes.iter().copied().eq(0..count as u8) { whole } else { swizzle(whole, lanes) };
        let Some([matrix, column]) = self.as_column(reference) else { return chosen(self.value(reference, None).expr) };
        let matrix = self.whole(matrix);
        match (self.function.as_constant(column), lanes) {
            (Some(column), _) => matrix.member(lanes.iter().map(|row| format!("_m{row}{column}")).collect::<String>()),
            (None, &[row]) => self.index(Expr::index(matrix, Expr::atom(row)), column),
            (None, _) => {
                let transposed = self.call("transpose", [matrix]);
                chosen(self.index(transposed, column))
            }
        }
    }

    /// A number of minimum precision that is computed with in full is widened first.
    pub(super) fn as_read(&self, expr: Expr, base: Base, ty: Type) -> Typed {
        let is_narrow = matches!(base.flavour, Flavour::Minimum | Flavour::Least) && ty.bits() == 32;
        Typed::new(
            if is_narrow { Expr::cast(type_name(self.interface, ty, base.signed), expr) } else { expr },
            base.signed,
        )
    }

    /// The buffer and the offset, if a reference leads into a buffer of bytes.
    fn in_bytes(&mut self, reference: Value) -> Option<Vec<Expr>> {
        let parts: [Value; 2] = self.function.as_op(ShaderOp::At.into(), reference)?;
        Some(parts.iter().map(|&part| self.value(part, Some(false)).expr).collect())
    }

    /// Such as `Load4` or `Store<half2>`.
    pub(super) fn bytes_method(&self, verb: &str, ty: Type) -> String {
        match (ty.lane(), ty.lanes) {
            (Type::I32, 1) => verb.to_owned(),
            (Type::I32, lanes) => format!("{verb}{lanes}"),
            _ => format!("{verb}<{}>", type_name(self.interface, ty, false)),
        }
    }

    /// `lanes` are those that are wanted of the result, if not all.
    pub(super) fn read(&mut self, access: Value, lanes: Option<&[u8]>) -> Option<Typed> {
        let (reference, ty) = (self.function[access].args[0], self.function[access].ty);
        if let Some(args) = self.in_bytes(reference) {
            let whole = Expr::Method(self.bytes_method("Load", ty), args);
            return Some(Typed::new(lanes.into_iter().fold(whole, swizzle), false));
        }
        let lanes = lanes.unwrap_or(&[0, 1, 2, 3][..ty.lanes.min(4).into()]);
        let (base, expr) = (self.base_at(reference)?, self.lanes_at(reference, lanes));
        Some(self.as_read(expr, base, ty.vector(lanes.len() as u32)))
    }

    /// A part of a 16-bit matrix is written by writing the whole again, which is right only if the block writes all its
    /// parts. Otherwise another thread's part could be lost.
    pub(super) fn find_partial_stores(&self) -> EntitySet<Value> {
        let (f, mut partial) = (self.function, EntitySet::new());
        let mut matrices: BTreeMap<(Block, Value), Vec<(Value, u8)>> = BTreeMap::new();
        for (block, store) in f.pinned().filter(|_| self.interface.has_native_halves) {
            if let Op::Shader(ShaderOp::Store(mask)) = f[store].op
                && let Some(matrix) = f.path_of(f[store].args[0]).find(|&part| self.is_fragile_matrix(part))
            {
                matrices.entry((block, matrix)).or_default().push((store, mask));
            }
        }
        for ((_, matrix), stores) in matrices {
            let Some(Shape::Matrix { base, rows, columns, .. }) = self.interface.shape_of(f, matrix) else { continue };
            let cells = stores.iter().flat_map(|&(store, mask)| {
                let vector = f.as_op(ShaderOp::Element.into(), f[store].args[0]).filter(|parts| parts[0] == matrix);
                let index = vector.and_then(|[_, index]| f.as_constant(index));
                (0..4).filter(move |lane| mask >> lane & 1 == 1).filter_map(move |lane| Some((index?, lane)))
            });
            if base.size == 2 && cells.collect::<BTreeSet<_>>().len() < (rows * columns) as usize {
                partial.extend(stores.iter().map(|&(store, _)| store));
            }
        }
        partial
    }

    pub(super) fn store(&mut self, mask: u8, reference: Value, value: Value) -> Vec<Stmt> {
        let matrix = self.function.path_of(reference).find(|&part| self.is_fragile_matrix(part));
        let Some((matrix, shape)) =
            matrix.and_then(|matrix| Some((matrix, self.interface.shape_of(self.function, matrix)?)))
        else {
            return self.store_plainly(mask, reference, value);
        };
        let place = self.value(matrix, None).expr;
        let copy = (shape.alignment() == 2).then(|| self.variables.push(Variable::new("whole", shape.name())));
        self.written = Some((matrix, copy.map_or(place.clone(), Expr::Var)));
        let part = self.store_plainly(mask, reference, value);
        self.written = None;
        let (before, after) = copy
            .map(|copy| (Stmt::assign(copy, place.clone()), StmtKind::Assign(place, Expr::Var(copy)).into()))
            .unzip();
        before.into_iter().chain(part).chain(after).collect()
    }

    fn store_plainly(&mut self, mask: u8, reference: Value, value: Value) -> Vec<Stmt> {
        let ty = self.function[value].ty;
        if let Some(mut args) = self.in_bytes(reference) {
            args.push(self.firm(value, Some(false)).expr);
            return vec![StmtKind::Eval(Expr::Method(self.bytes_method("Store", ty), args)).into()];
        }
        let lanes: Vec<u8> = (0..4).filter(|lane| mask >> lane & 1 == 1).collect();
        let signed = self.base_at(reference).is_some_and(|base| base.signed);
        let value = self.assignable(value, signed);
        if self.as_column(reference).is_none_or(|[_, column]| self.function.as_constant(column).is_some())
            || lanes.len() == 1
        {
            return vec![StmtKind::Assign(self.lanes_at(reference, &lanes), value).into()];
        }
        let column = self.temporary("column", ty, signed);
        let rows = lanes.iter().zip(0..).map(|(&row, lane)| {
            StmtKind::Assign(self.lanes_at(reference, &[row]), swizzle(Expr::Var(column), &[lane])).into()
        });
        [Stmt::assign(column, value)].into_iter().chain(rows).collect()
    }

    pub(super) fn atomic(&mut self, op: AtomicOp, value: Value) -> Expr {
        let node = &self.function[value];
        let (own, wanted) = (self.base_at(node.args[0]).map(|base| base.signed), op.arithmetic().and_then(Op::reading));
        let signed = wanted.or(own).unwrap_or(false);
        let mut old = self.held_in(value).map(|held| held.0);
        let name = match op {
            AtomicOp::SMin | AtomicOp::UMin => "Min".to_owned(),
            AtomicOp::SMax | AtomicOp::UMax => "Max".to_owned(),
            AtomicOp::CompareExchange if old.is_none() => "CompareStore".to_owned(),
            _ => format!("{op:?}"),
        };
        if op == AtomicOp::Exchange && old.is_none() {
            old = Some(self.temporary("unused", node.ty, signed));
        }
        let in_bytes = self.in_bytes(node.args[0]);
        let (is_method, is_compared) = (in_bytes.is_some(), op == AtomicOp::CompareExchange);
        let mut args = in_bytes.unwrap_or_else(|| vec![self.value(node.args[0], None).expr]);
        for &operand in &node.args[1..] {
            let is_exact = wanted.is_some() || node.ty != Type::I32;
            args.push(if is_exact { self.exactly(operand, signed) } else { self.assignable(operand, signed) });
        }
        args.extend(old.map(Expr::Var));
        match node.ty {
            _ if wanted == Some(true) && own == Some(false) => {
                self.gaps.mark("atomic", "a signed comparison of memory that is declared unsigned", node.origin, args)
            }
            Type::I64 if is_method => Expr::Method(format!("Interlocked{name}64"), args),
            _ if is_method => Expr::Method(format!("Interlocked{name}"), args),
            Type::F32 if is_compared => self.call(format!("Interlocked{name}FloatBitwise"), args),
            _ => self.call(format!("Interlocked{name}"), args),
        }
    }
}
