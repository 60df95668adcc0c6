//! Pointers, and the accesses through them.

use gpudec_ir::{Access, Contents, Element, ObjectId, Op, ParamKind, Qualifiers, Space, Type, Value};

use super::Lowering;
use crate::lower::Dialect;
use crate::lower::typed::{Typed, fits};
use crate::syntax::{
    Array, Called, Definition, Expr, Global, Local, Selector, Stmt, StmtKind, Storage, Table, Ty, Unary,
};

/// An array or pointer, and an index into it.
struct Slot {
    base: Expr,
    index: Typed,
    is_array: bool,
}

impl Slot {
    fn is_first(&self) -> bool {
        self.index.range == (0, 0)
    }

    fn element(self) -> Expr {
        match self.base {
            Expr::Unary(Unary::AddressOf, member) if self.index.range == (0, 0) => *member,
            _ if self.is_first() && !self.is_array => Expr::unary(Unary::Dereference, self.base),
            base => Expr::index(base, self.index.expr),
        }
    }

    fn pointer(self) -> Expr {
        match self.index.expr {
            _ if self.is_first() => self.base,
            Expr::Unary(Unary::Negate, back) if self.index.is_literal => self.base - *back,
            index => self.base + index,
        }
    }
}

impl Lowering<'_> {
    /// What a pointer points to, as its expression will say.
    pub(super) fn pointee(&self, pointer: Value) -> Element {
        let node = &self.function[pointer];
        let declared = match node.op {
            Op::Index(element) => Some(element),
            Op::Phi | Op::Select => node.args.iter().find_map(|&arg| match self.function[arg].op {
                Op::Index(element) => Some(element),
                _ => None,
            }),
            Op::IntToPtr | Op::Bitcast | Op::Row(_) | Op::Field { .. } => {
                self.users[pointer].iter().find_map(|&user| match self.function[user].op {
                    Op::Index(element) => Some(element),
                    _ => None,
                })
            }
            Op::Address(object) => self.function.signature.objects[object].element,
            Op::Param(index) => match self.function.signature.params[index as usize].kind {
                ParamKind::Pointer { pointee, .. } => pointee,
                _ => None,
            },
            _ => None,
        };
        declared.unwrap_or(Element::BYTE)
    }

    pub(super) fn pointer(&mut self, value: Value) -> Option<Typed> {
        let (node, pointee) = (&self.function[value], self.pointee(value));
        let space = node.ty.space()?;
        let expr = match node.op {
            Op::Param(index) => Expr::Var(self.dialect.params[index as usize]),
            Op::Address(object) => self.object(object, value)?,
            Op::Row(size) if matches!(self.function[node.args[0]].op, Op::Param(_)) => {
                let [base, row] = [0, 1].map(|side| self.value(node.args[side]));
                base.expr + row.sized(Type::I64).expr * Expr::int(size / pointee.stride())
            }
            Op::Row(_) => self.item(value),
            Op::Field { offset, .. } => {
                let is_first = |&field: &Value| self.function.is_constant(self.function[field].args[1], 0);
                let whole = match self.users[node.args[0]].iter().all(is_first) {
                    true => Expr::unary(Unary::Dereference, self.value(node.args[0]).expr),
                    false => self.item(value),
                };
                Expr::unary(Unary::AddressOf, whole.member(Selector::Field(offset)))
            }
            Op::Index(_) => self.place(value, pointee, false).pointer(),
            Op::Select => {
                let [then, otherwise] = [1, 2].map(|side| self.pointer_to(node.args[side], pointee, false));
                Expr::Choice(Box::new([self.value(node.args[0]).expr, then, otherwise]))
            }
            Op::Bitcast => self.pointer_to(node.args[0], pointee, false),
            Op::IntToPtr if space.address_type() == Type::I64 => Expr::cast(
                Ty::pointer(space, pointee, Qualifiers::default()),
                self.value(node.args[0]).sized(Type::I64).expr,
            ),
            _ => return None,
        };
        Some(Typed::new(expr, pointee))
    }

    /// The row or the struct at an index.
    fn item(&mut self, pointer: Value) -> Expr {
        let [base, index] = [0, 1].map(|side| self.value(self.function[pointer].args[side]).expr);
        Expr::index(base, index)
    }

    /// A pointer as a number. The kernel's own arrays are addressed from zero, which no real address would match.
    pub(super) fn pointer_bits(&mut self, pointer: Value) -> Option<Typed> {
        let space = self.function[pointer].ty.space()?;
        let is_own =
            |object: &gpudec_ir::Object| object.space == space && matches!(object.contents, Contents::Uninitialized);
        let has_own_array = self.function.signature.objects.values().any(is_own);
        (!has_own_array).then(|| Typed::new(Expr::cast(Ty::Size, self.value(pointer).expr), Element::ULONG))
    }

    fn object(&mut self, id: ObjectId, address: Value) -> Option<Expr> {
        let object = &self.function.signature.objects[id];
        let element = object.element.unwrap_or(Element::BYTE);
        self.element_for(element.ty);
        if self.dialect.objects[id].is_none() {
            self.dialect.objects[id] = Some(match &object.contents {
                Contents::Record(_) | Contents::Prints(_) => return None,
                Contents::Bytes { bytes, .. } => {
                    let table = Definition::Table(Table { space: object.space, element, bytes: bytes.clone() });
                    Expr::Global(Global::Defined(self.dialect.definitions.add(table, object.name.as_deref())))
                }
                Contents::Uninitialized => {
                    let row_size =
                        |&user: &Value| if let Op::Row(size) = self.function[user].op { Some(size) } else { None };
                    let (row, space) = (self.users[address].iter().find_map(row_size), object.space);
                    let count = row.map_or(object.size.div_ceil(element.stride()), |row| object.size / row);
                    let ty = Ty::Array(Array { space, element, count, columns: row.map(|row| row / element.stride()) });
                    let role = if space == Space::Local { "shared" } else { "scratch" };
                    let array = self.locals.push(Local::new(role, ty).declared(Storage::Plain));
                    self.dialect.arrays.push(array);
                    Expr::Var(array)
                }
            });
        }
        self.dialect.objects[id].clone()
    }

    /// A pointer, cast if it does not yet point to `element`.
    pub(super) fn pointer_to(&mut self, pointer: Value, element: Element, volatile: bool) -> Expr {
        let (typed, qualifiers) = (self.value(pointer), self.dialect.qualifiers[pointer]);
        if typed.element == element && (qualifiers.volatile || !volatile) {
            return typed.expr;
        }
        let space = self.function[pointer].ty.space().unwrap_or_default();
        let ty = Ty::pointer(
            space,
            element,
            Qualifiers { volatile: volatile || qualifiers.volatile, restrict: false, ..qualifiers },
        );
        match typed.expr {
            Expr::Cast(_, inner) => Expr::Cast(ty, inner),
            expr => Expr::cast(ty, expr),
        }
    }

    /// Where a pointer points, in an array of `element`.
    fn place(&mut self, pointer: Value, element: Element, volatile: bool) -> Slot {
        let node = &self.function[pointer];
        let (Op::Index(own), &[base, index]) = (node.op, node.args.as_slice()) else {
            return Slot {
                base: self.pointer_to(pointer, element, volatile),
                index: Typed::number(0),
                is_array: false,
            };
        };
        if own.stride() != element.stride() {
            let moved = self.place(pointer, own, false).pointer();
            let qualifiers = Qualifiers { volatile, restrict: false, ..self.dialect.qualifiers[pointer] };
            let base = Expr::cast(Ty::pointer(node.ty.space().unwrap_or_default(), element, qualifiers), moved);
            return Slot { base, index: Typed::number(0), is_array: false };
        }
        let is_array = matches!(self.function[base].op, Op::Param(_) | Op::Address(_) | Op::Row(_));
        let typed = self.integer_constant(index, Some(true)).unwrap_or_else(|| self.value(index));
        // An index from an array's start is not negative, so either reading of it will do.
        let is_fine = self.function[index].ty == Type::I64
            || is_array && fits(typed.range, Element::UINT) && self.is_accessed(pointer);
        Slot {
            base: self.pointer_to(base, element, volatile),
            index: if is_fine { typed } else { typed.exact(Element::INT) },
            is_array,
        }
    }

    /// The address of an element, for a function that changes it.
    pub(super) fn address_of(&mut self, pointer: Value, element: Element) -> Expr {
        let place = self.place(pointer, element, false);
        if place.is_first() { place.base } else { Expr::unary(Unary::AddressOf, place.element()) }
    }

    fn is_accessed(&self, pointer: Value) -> bool {
        self.users[pointer].iter().all(|&user| self.function[user].op.accesses_memory())
    }

    /// The type in which an access of type `ty` sees memory: the pointer's own if it is as large, or else its lanes.
    fn accessed_element(&mut self, access: Value) -> Element {
        let (node, ty) = (&self.function[access], self.function.accessed_type(access));
        let (pointee, held) = (self.pointee(node.args[0]), self.element_for(ty));
        // The functions that load and store vectors cannot be volatile.
        let is_volatile = matches!(node.op, Op::Load(Access::Volatile) | Op::Store(Access::Volatile));
        match [ty, ty.lane()].into_iter().find(|&whole| pointee.ty == whole && whole.lane() == held.ty.lane()) {
            _ if is_volatile && ty.is_vector() && pointee.ty != ty => held,
            Some(_) => pointee,
            None => held.lane(),
        }
    }

    fn lvalue(&mut self, pointer: Value, element: Element, volatile: bool) -> Expr {
        if let Some([vector, lane]) = self.function.as_op(Op::Index(element), pointer)
            && let (Op::Index(whole), Some(lane)) = (self.function[vector].op, self.function.as_constant(lane))
            && whole.ty.is_vector()
            && whole.lane() == element
            && lane < whole.ty.lanes.into()
        {
            return self.place(vector, whole, volatile).element().lanes(&[lane as u8], whole.ty.lanes);
        }
        self.place(pointer, element, volatile).element()
    }

    /// The offset and pointer for such a function, which counts in units of `lanes` elements.
    fn vector_address(&mut self, pointer: Value, element: Element, lanes: u8) -> [Expr; 2] {
        if let Some(row) = self.function.with_exactly(Op::Index(element), pointer, 0)
            && let Some([base, index]) = self.function.as_op(Op::Row(element.stride() * u32::from(lanes)), row)
        {
            return [self.value(index).expr, self.pointer_to(base, element, false)];
        }
        let place = self.place(pointer, element, false);
        if lanes == 1 && place.index.range.0 >= 0 {
            return [place.index.expr, place.base];
        }
        [Expr::int(0), place.pointer()]
    }

    pub(super) fn load(&mut self, load: Value) -> Typed {
        let node = &self.function[load];
        let (pointer, element) = (node.args[0], self.accessed_element(load));
        if element.ty.lanes == node.ty.lanes {
            return Typed::new(self.lvalue(pointer, element, node.op == Op::Load(Access::Volatile)), element);
        }
        let address = self.vector_address(pointer, element, node.ty.lanes);
        Typed::new(
            Expr::call(Called::Load { lanes: node.ty.lanes, halves: false }, address),
            element.vector(node.ty.lanes.into()),
        )
    }

    /// Halves that are read only to be widened.
    pub(super) fn load_half(&mut self, value: Value) -> Option<Expr> {
        let node = &self.function[value];
        let called = Called::Load { lanes: node.ty.lanes, halves: true };
        (matches!(node.op, Op::Load(_)) && node.ty.lane() == Type::F16 && self.held_in(value).is_none())
            .then(|| Expr::call(called, self.vector_address(node.args[0], Element::plain(Type::F16), node.ty.lanes)))
    }

    /// The floats that halves are made from, if they are made only to be stored.
    fn before_narrowing(&mut self, halves: Value) -> Option<Expr> {
        let f = self.function;
        let lanes = if f[halves].op == Op::Vector { f[halves].args.as_slice() } else { &[halves] };
        let is_fresh = |value: Value| f[value].ty.lane() == Type::F16 && self.held_in(value).is_none();
        if !is_fresh(halves) || !lanes.iter().copied().all(is_fresh) {
            return None;
        }
        let wide: Vec<Value> = lanes.iter().map(|&lane| f.as_unary(Op::FConvert, lane)).collect::<Option<_>>()?;
        let ty = Some(f[wide[0]].ty).filter(|&ty| wide.iter().all(|&lane| f[lane].ty == ty))?.vector(wide.len() as u32);
        let mut lanes: Vec<Expr> = wide.into_iter().map(|lane| self.value(lane).expr).collect();
        if lanes.len() > 1 { Some(Expr::construct(Element::plain(ty), lanes)) } else { lanes.pop() }
    }

    pub(super) fn store(&mut self, store: Value) -> Stmt {
        let node = &self.function[store];
        let (pointer, value, ty) = (node.args[0], node.args[1], self.function[node.args[1]].ty);
        let element = self.accessed_element(store);
        let (halves, data, element) = match self.before_narrowing(value) {
            Some(wide) => (true, wide, Element::plain(Type::F16)),
            None if element.ty.lanes == ty.lanes => {
                let place = self.lvalue(pointer, element, node.op == Op::Store(Access::Volatile));
                return StmtKind::Assign(place, self.value_as(value, element)).into();
            }
            None => (false, self.value_as(value, element.vector(ty.lanes.into())), element),
        };
        let address = self.vector_address(pointer, element, ty.lanes);
        Stmt::eval(Expr::call(Called::Store { lanes: ty.lanes, halves }, [data].into_iter().chain(address)))
    }
}
