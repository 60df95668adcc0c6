//! The parameters, with the members that are read of them and the qualifiers that they pass on.

use std::borrow::Cow;
use std::collections::BTreeMap;

use cranelift_entity::{EntitySet, SecondaryMap};
use gpudec_ir::analysis::{Layout, Users};
use gpudec_ir::{Element, Function, Op, ParamKind, Qualifiers, Type, Value};

use super::Lowering;
use super::signedness::is_signed;
use crate::lower::Dialect;
use crate::lower::typed::Typed;
use crate::syntax::{Expr, Local, Pointee, Pointer, Selector, Storage, Ty};

/// The qualifiers of each pointer: those of the parameters that it comes from, less `const` where that is untrue.
fn qualifiers(function: &Function, layout: &Layout, users: &Users) -> SecondaryMap<Value, Qualifiers> {
    let is_pointer = |value: &&Value| function[**value].ty.space().is_some();
    let values = layout.schedule.values.iter();
    let mut work: Vec<Value> =
        values.clone().copied().filter(|&value| matches!(function[value].op, Op::Store(_) | Op::Atomic(_))).collect();
    let mut written = EntitySet::new();
    while let Some(value) = work.pop() {
        work.extend(function[value].args.iter().filter(is_pointer).filter(|&&pointer| written.insert(pointer)));
    }
    let mut all: SecondaryMap<Value, Qualifiers> = SecondaryMap::new();
    for &value in values {
        if let Op::Param(index) = function[value].op
            && let ParamKind::Pointer { qualifiers, .. } = function.signature.params[index as usize].kind
        {
            all[value] = Qualifiers { constant: qualifiers.constant && !written.contains(value), ..qualifiers };
            work.push(value);
        }
    }
    while let Some(value) = work.pop() {
        for &user in users[value].iter().filter(is_pointer) {
            let (from, old) = (all[value], all[user]);
            all[user] = Qualifiers {
                constant: old.constant | from.constant,
                volatile: old.volatile | from.volatile,
                restrict: false,
            };
            work.extend((all[user] != old).then_some(user));
        }
    }
    all
}

impl Lowering<'_> {
    pub(super) fn declare_params(&mut self) {
        let (function, layout, mut used) = (self.function, self.layout, BTreeMap::new());
        self.dialect.qualifiers = qualifiers(function, layout, self.users);
        for &value in &layout.schedule.values {
            match function[value].op {
                Op::Param(index) => _ = used.insert(index, value),
                Op::Field { offset, .. } => {
                    if let Op::Param(param) = function[function[value].args[0]].op {
                        self.dialect.members.insert((param, offset), self.pointee(value));
                    }
                }
                Op::Member { param, offset } => {
                    let signed = function[value].ty.is_int() && is_signed(function, self.users, &[value]);
                    self.dialect.members.entry((param, offset)).or_insert(Element { ty: function[value].ty, signed });
                }
                _ => {}
            }
        }
        for (param, index) in function.signature.params.iter().zip(0..) {
            let (value, ty) = (used.get(&index).copied(), self.param_type(index, used.get(&index).copied()));
            let by_use = || value.and_then(|value| self.roles().of_param(value)).map(Cow::from);
            let role =
                param.name.clone().map(Cow::from).or_else(by_use).unwrap_or_else(|| format!("arg{index}").into());
            self.dialect.params.push(self.locals.push(Local::new(role, ty).declared(Storage::Param(index))));
        }
    }

    fn param_type(&mut self, index: u32, value: Option<Value>) -> Ty {
        let (function, signature) = (self.function, &self.function.signature);
        match signature.params[index as usize].kind {
            ParamKind::Value(element) => {
                self.dialect.computes_with_halves |= element.ty.lane() == Type::F16;
                self.element_for(element.ty);
                element.into()
            }
            ParamKind::Pointer { space, pointee, qualifiers } => {
                let element = pointee.unwrap_or(Element::BYTE);
                self.dialect.computes_with_halves |= element.ty.lane() == Type::F16 && element.ty.is_vector();
                self.element_for(element.ty);
                let record_size =
                    |&user: &Value| if let Op::Field { size, .. } = function[user].op { Some(size) } else { None };
                let name = signature.pointee_names.get(&index).map_or("Item", String::as_str);
                let pointee = match value.and_then(|value| self.users[value].iter().find_map(record_size)) {
                    Some(size) => Pointee::Record(self.define_record(index, name, size, None)),
                    None => Pointee::Number(element),
                };
                Ty::Pointer(Pointer {
                    space,
                    pointee,
                    qualifiers: value.map_or(qualifiers, |value| self.dialect.qualifiers[value]),
                })
            }
            ParamKind::Struct { ref name, size } => Ty::Record(self.define_record(
                index,
                name.as_deref().unwrap_or("Params"),
                size,
                self.alignment_for(index),
            )),
            ParamKind::Handle(handle) => Ty::Handle(handle),
        }
    }

    pub(super) fn member(&self, param: u32, offset: u32, wanted: Element) -> Option<Typed> {
        let ParamKind::Struct { .. } = self.function.signature.params[param as usize].kind else { return None };
        let expr = Expr::Var(self.dialect.params[param as usize]).member(Selector::Field(offset));
        let typed = Typed::new(expr, self.dialect.members[&(param, offset)]);
        Some(if typed.element.ty == wanted.ty { typed } else { Typed::new(self.convert(typed, wanted), wanted) })
    }
}
