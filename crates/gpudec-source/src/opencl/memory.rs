//! Pointers, and the accesses through them.

use gpudec_ir::{Access, Contents, Element, ObjectId, Op, ParamKind, Qualifiers, Space, Type, Value};

use super::kernel::Lowering;
use super::typed::{INT, Typed, UINT, ULONG, fits, space_name, type_name};
use super::values::component;
use crate::syntax::{Binary, Expr, Stmt, StmtKind, Unary, Variable};

pub fn pointer_type(space: Space, pointee: Element, qualifiers: Qualifiers) -> String {
    pointer_to_named(space, &type_name(pointee), qualifiers)
}

pub fn pointer_to_named(space: Space, pointee: &str, qualifiers: Qualifiers) -> String {
    let volatile = if qualifiers.volatile { "volatile " } else { "" };
    let constant = if qualifiers.constant && space != Space::Constant { "const " } else { "" };
    let restrict = if qualifiers.restrict { "restrict" } else { "" };
    format!("{volatile}{} {constant}{pointee} *{restrict}", space_name(space))
}

/// An array or pointer, and an index into it.
struct Place {
    base: Expr,
    index: Typed,
    is_array: bool,
}

impl Place {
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
            Expr::Unary(Unary::Negate, back) if self.index.is_literal => Expr::binary(Binary::Sub, self.base, *back),
            index => Expr::binary(Binary::Add, self.base, index),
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
            Op::Param(index) => Expr::Var(self.params[index as usize]),
            Op::Address(object) => self.object(object, value)?,
            Op::Row(size) if matches!(self.function[node.args[0]].op, Op::Param(_)) => {
                let [base, row] = [0, 1].map(|side| self.value(node.args[side]));
                Expr::binary(
                    Binary::Add,
                    base.expr,
                    Expr::binary(Binary::Mul, row.sized(Type::I64).expr, Expr::atom(size / pointee.stride())),
                )
            }
            Op::Row(_) => self.item(value),
            Op::Field { offset, .. } => {
                let (name, is_lone) = (
                    format!("field{offset}"),
                    self.users[node.args[0]]
                        .iter()
                        .all(|&field| self.function.is_constant(self.function[field].args[1], 0)),
                );
                let member = if is_lone {
                    Expr::Arrow(Box::new(self.value(node.args[0]).expr), name)
                } else {
                    self.item(value).member(name)
                };
                Expr::unary(Unary::AddressOf, member)
            }
            Op::Index(_) => self.place(value, pointee, false).pointer(),
            Op::Select => {
                let [then, otherwise] = [1, 2].map(|side| self.pointer_to(node.args[side], pointee, false));
                Expr::Choice(Box::new([self.value(node.args[0]).expr, then, otherwise]))
            }
            Op::Bitcast => self.pointer_to(node.args[0], pointee, false),
            Op::IntToPtr if space.address_type() == Type::I64 => Expr::cast(
                pointer_type(space, pointee, Qualifiers::default()),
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
        (!has_own_array).then(|| Typed::new(Expr::cast("size_t", self.value(pointer).expr), ULONG))
    }

    fn object(&mut self, id: ObjectId, address: Value) -> Option<Expr> {
        let object = &self.function.signature.objects[id];
        let element = object.element.unwrap_or(Element::BYTE);
        self.element_for(element.ty);
        if self.objects[id].is_none() {
            self.objects[id] = Some(match &object.contents {
                Contents::Record(_) | Contents::Prints(_) => return None,
                Contents::Bytes { bytes, .. } => Expr::Atom(self.unit.define_table(
                    object.name.as_deref().unwrap_or(if object.space == Space::Global { "globals" } else { "table" }),
                    object.space,
                    element,
                    bytes,
                )),
                Contents::Uninitialized => {
                    let (role, qualifier) =
                        if object.space == Space::Local { ("shared", "__local ") } else { ("scratch", "") };
                    let row = self.users[address]
                        .iter()
                        .find_map(|&user| if let Op::Row(size) = self.function[user].op { Some(size) } else { None });
                    let dimensions = match row {
                        Some(row) => format!("[{}][{}]", object.size / row, row / element.stride()),
                        None => format!("[{}]", object.size.div_ceil(element.stride())),
                    };
                    let array = Variable {
                        dimensions,
                        is_declared: true,
                        ..Variable::new(role, format!("{qualifier}{}", type_name(element)))
                    };
                    let array = self.variables.push(array);
                    self.arrays.push(array);
                    Expr::Var(array)
                }
            });
        }
        self.objects[id].clone()
    }

    /// A pointer, cast if it does not yet point to `element`.
    pub(super) fn pointer_to(&mut self, pointer: Value, element: Element, volatile: bool) -> Expr {
        let (typed, qualifiers) = (self.value(pointer), self.qualifiers[pointer]);
        if typed.element == element && (qualifiers.volatile || !volatile) {
            return typed.expr;
        }
        let space = self.function[pointer].ty.space().unwrap_or_default();
        let ty = pointer_type(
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
    fn place(&mut self, pointer: Value, element: Element, volatile: bool) -> Place {
        let node = &self.function[pointer];
        let (Op::Index(own), &[base, index]) = (node.op, node.args.as_slice()) else {
            return Place {
                base: self.pointer_to(pointer, element, volatile),
                index: Typed::number(0),
                is_array: false,
            };
        };
        if own.stride() != element.stride() {
            let moved = self.place(pointer, own, false).pointer();
            let qualifiers = Qualifiers { volatile, restrict: false, ..self.qualifiers[pointer] };
            let base = Expr::cast(pointer_type(node.ty.space().unwrap_or_default(), element, qualifiers), moved);
            return Place { base, index: Typed::number(0), is_array: false };
        }
        let is_array = matches!(self.function[base].op, Op::Param(_) | Op::Address(_) | Op::Row(_));
        let typed = self.integer_constant(index, Some(true)).unwrap_or_else(|| self.value(index));
        // An index from an array's start is not negative, so either reading of it will do.
        let is_fine =
            self.function[index].ty == Type::I64 || is_array && fits(typed.range, UINT) && self.is_accessed(pointer);
        Place {
            base: self.pointer_to(base, element, volatile),
            index: if is_fine { typed } else { typed.exact(INT) },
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
        // `vloadn` and `vstoren` cannot be volatile.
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
            return Expr::Member(
                Box::new(self.place(vector, whole, volatile).element()),
                component(lane, whole.ty.lanes),
            );
        }
        self.place(pointer, element, volatile).element()
    }

    /// The offset and pointer for `vloadn` and its kin, which count in units of `lanes` elements.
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
        [Expr::atom(0), place.pointer()]
    }

    pub(super) fn load(&mut self, load: Value) -> Typed {
        let node = &self.function[load];
        let (pointer, element) = (node.args[0], self.accessed_element(load));
        if element.ty.lanes == node.ty.lanes {
            return Typed::new(self.lvalue(pointer, element, node.op == Op::Load(Access::Volatile)), element);
        }
        let address = self.vector_address(pointer, element, node.ty.lanes);
        Typed::new(
            Expr::call(format!("vload{}", node.ty.lanes), address),
            Element { ty: element.ty.vector(node.ty.lanes.into()), ..element },
        )
    }

    /// Halves that are read only to be widened.
    pub(super) fn load_half(&mut self, value: Value) -> Option<Expr> {
        let node = &self.function[value];
        let name = if node.ty.is_vector() { format!("vload_half{}", node.ty.lanes) } else { "vload_half".to_owned() };
        (matches!(node.op, Op::Load(_)) && node.ty.lane() == Type::F16 && self.held_in(value).is_none())
            .then(|| Expr::call(name, self.vector_address(node.args[0], Element::plain(Type::F16), node.ty.lanes)))
    }

    /// The floats that halves are made from, if they are made only to be stored.
    fn before_narrowing(&mut self, halves: Value) -> Option<Expr> {
        let f = self.function;
        let lanes = if f[halves].op == Op::Vector { f[halves].args.as_slice() } else { &[halves] };
        let is_fresh = |value: Value| f[value].ty.lane() == Type::F16 && self.held_in(value).is_none();
        let wide: Vec<Value> = lanes
            .iter()
            .map(|&lane| f.as_unary(Op::FConvert, lane).filter(|_| is_fresh(lane) && is_fresh(halves)))
            .collect::<Option<_>>()?;
        let ty = Some(f[wide[0]].ty).filter(|&ty| wide.iter().all(|&lane| f[lane].ty == ty))?.vector(wide.len() as u32);
        let mut lanes: Vec<Expr> = wide.into_iter().map(|lane| self.value(lane).expr).collect();
        if lanes.len() > 1 {
            Some(Expr::call(format!("({})", type_name(Element::plain(ty))), lanes))
        } else {
            lanes.pop()
        }
    }

    pub(super) fn store(&mut self, store: Value) -> Stmt {
        let node = &self.function[store];
        let (pointer, value, ty) = (node.args[0], node.args[1], self.function[node.args[1]].ty);
        let element = self.accessed_element(store);
        let narrowed = self.before_narrowing(value);
        let (name, data, element) = match narrowed {
            Some(wide) if ty.is_vector() => (format!("vstore_half{}", ty.lanes), wide, Element::plain(Type::F16)),
            Some(wide) => ("vstore_half".to_owned(), wide, Element::plain(Type::F16)),
            None if element.ty.lanes == ty.lanes => {
                let place = self.lvalue(pointer, element, node.op == Op::Store(Access::Volatile));
                return StmtKind::Assign(place, self.value_as(value, element)).into();
            }
            None => (
                format!("vstore{}", ty.lanes),
                self.value_as(value, Element { ty: element.ty.vector(ty.lanes.into()), ..element }),
                element,
            ),
        };
        StmtKind::Eval(Expr::call(name, [data].into_iter().chain(self.vector_address(pointer, element, ty.lanes))))
            .into()
    }
}
