//! One kernel: its parameters, its variables and its statements.

use std::collections::BTreeMap;

use cranelift_entity::{EntitySet, SecondaryMap};
use gpudec_ir::analysis::{Layout, Users};
use gpudec_ir::{Element, Function, ObjectId, Op, ParamKind, Qualifiers, Query, Type, Value};

use super::Unit;
use super::memory::{pointer_to_named, pointer_type};
use super::signedness::is_signed;
use super::typed::{Typed, UINT, type_name};
use super::values::reinterpret;
use crate::body::{self, Dialect, TooDeep};
use crate::gaps::Gaps;
use crate::roles::Roles;
use crate::syntax::{Expr, Stmt, StmtKind, Var, Variable, Variables};
use crate::variables::Plan;
use crate::{Gap, switches};
use gpudec_ir::Block;
use gpudec_ir::analysis::conditions::{Conditions, conditions};

pub struct Lowered {
    pub variables: Variables,
    pub params: Vec<Var>,
    pub body: Vec<Stmt>,
    pub gaps: Vec<Gap>,
}

pub struct Lowering<'a> {
    pub(super) unit: &'a mut Unit,
    pub(super) function: &'a Function,
    pub(super) users: &'a Users,
    pub(super) qualifiers: SecondaryMap<Value, Qualifiers>,
    pub(super) computes_with_halves: bool,
    pub(super) variables: Variables,
    pub(super) params: Vec<Var>,
    pub(super) objects: SecondaryMap<ObjectId, Option<Expr>>,
    pub(super) arrays: Vec<Var>,
    pub(super) gaps: Gaps<'a>,
    /// What holds wherever the statement being written runs.
    pub(super) conditions: Conditions,
    pub(super) layout: &'a Layout,
    plan: &'a Plan,
    /// The variable of each class of the plan, with its type.
    classes: Vec<(Var, Element)>,
    /// The type of each member that is read of each struct parameter, by offset.
    pub(super) members: BTreeMap<(u32, u32), Element>,
}

pub fn lower(unit: &mut Unit, function: &Function, describe: &dyn Fn(u64) -> String) -> Lowered {
    let layout = function.last_layout();
    let plan = Plan::new(function, &layout);
    let users = layout.schedule.users(function);
    let (variables, params, objects, arrays, classes, members) = Default::default();
    let mut this = Lowering {
        qualifiers: qualifiers(function, &layout, users),
        computes_with_halves: layout.schedule.values.iter().any(|&value| needs_half_type(function, value)),
        conditions: Conditions::new(),
        layout: &layout,
        plan: &plan,
        unit,
        function,
        users,
        variables,
        params,
        objects,
        arrays,
        gaps: Gaps::new(describe),
        classes,
        members,
    };
    this.declare_params();
    this.declare_classes();
    let stmts = body::build(function, &layout, &plan, &mut this)
        .unwrap_or_else(|TooDeep(origin)| this.gaps.mark_too_deep(origin));
    let misfit = this.keep_interface();
    let arrays = this.arrays.iter().map(|&array| StmtKind::Declare(array, None).into());
    let mut body = arrays.chain(misfit).chain(stmts).collect();
    if function.signature.frame.is_some_and(|frame| frame.result != Type::VOID) {
        drop_plain_returns(&mut body);
    }
    switches::form(&mut body);
    let explicit = function.signature.params.len() - function.signature.implicit_params;
    let used = if explicit < this.params.len() { function.used_params() } else { Vec::new() };
    let is_declared = |&(_, index): &(Var, u32)| (index as usize) < explicit || used.contains(&index);
    let params = this.params.into_iter().zip(0..).filter(is_declared).map(|(param, _)| param).collect();
    Lowered { variables: this.variables, params, body, gaps: this.gaps.finish() }
}

/// In a function with a result, each follows a statement that has returned already.
fn drop_plain_returns(stmts: &mut Vec<Stmt>) {
    stmts.retain(|stmt| stmt.kind != StmtKind::Return);
    stmts.iter_mut().flat_map(Stmt::blocks_mut).for_each(drop_plain_returns);
}

/// Whether a value does more with a half than move it or convert it to or from a float.
fn needs_half_type(function: &Function, value: Value) -> bool {
    let node = &function[value];
    let types = || node.args.iter().chain([&value]).map(|&value| function[value].ty.lane());
    let only_moves = match node.op {
        Op::FConvert => types().all(|ty| ty != Type::F64),
        op => matches!(
            op,
            Op::Vector
                | Op::Join
                | Op::Swizzle(_)
                | Op::Extract(_)
                | Op::Const(_)
                | Op::Undef
                | Op::Phi
                | Op::Select
                | Op::Bitcast
                | Op::Load(_)
                | Op::Store(_)
        ),
    };
    types().any(|ty| ty == Type::F16) && !only_moves
}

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
    fn roles(&self) -> Roles<'_> {
        Roles { function: self.function, layout: self.layout, users: self.users }
    }

    fn declare_params(&mut self) {
        let (function, layout) = (self.function, self.layout);
        let mut used = BTreeMap::new();
        for &value in &layout.schedule.values {
            match function[value].op {
                Op::Param(index) => drop(used.insert(index, value)),
                Op::Field { offset, .. } => {
                    if let Op::Param(param) = function[function[value].args[0]].op {
                        self.members.insert((param, offset), self.pointee(value));
                    }
                }
                Op::Member { param, offset } => {
                    let signed = function[value].ty.is_int() && is_signed(function, self.users, &[value]);
                    self.members.entry((param, offset)).or_insert(Element { ty: function[value].ty, signed });
                }
                _ => {}
            }
        }
        for (param, index) in function.signature.params.iter().zip(0..) {
            let ty = match &param.kind {
                ParamKind::Value(element) => {
                    self.computes_with_halves |= element.ty.lane() == Type::F16;
                    self.element_for(element.ty);
                    type_name(*element)
                }
                ParamKind::Pointer { space, pointee, qualifiers } => {
                    let pointee = pointee.unwrap_or(Element::BYTE);
                    self.computes_with_halves |= pointee.ty.lane() == Type::F16 && pointee.ty.is_vector();
                    self.element_for(pointee.ty);
                    let own = used.get(&index).map_or(*qualifiers, |&value| self.qualifiers[value]);
                    let size = used.get(&index).and_then(|&value| {
                        self.users[value].iter().find_map(|&user| match function[user].op {
                            Op::Field { size, .. } => Some(size),
                            _ => None,
                        })
                    });
                    let name = function.signature.pointee_names.get(&index).map_or("Item", String::as_str);
                    pointer_to_named(
                        *space,
                        &size.map_or_else(|| type_name(pointee), |size| self.define_struct(index, name, size, None)),
                        own,
                    )
                }
                ParamKind::Struct { name, size } => {
                    self.define_struct(index, name.as_deref().unwrap_or("Params"), *size, self.alignment_for(index))
                }
                ParamKind::Handle(name) => (*name).to_owned(),
            };
            let role = param
                .name
                .as_deref()
                .or_else(|| self.roles().of_param(*used.get(&index)?))
                .map_or_else(|| format!("arg{index}"), str::to_owned);
            self.params.push(self.variables.push(Variable { is_declared: true, ..Variable::new(role, ty) }));
        }
    }

    pub(super) fn member(&self, param: u32, offset: u32, wanted: Element) -> Option<Typed> {
        matches!(self.function.signature.params[param as usize].kind, ParamKind::Struct { .. }).then_some(())?;
        let expr = Expr::Member(Box::new(Expr::Var(self.params[param as usize])), format!("field{offset}"));
        let typed = Typed::new(expr, self.members[&(param, offset)]);
        Some(if typed.element.ty == wanted.ty { typed } else { Typed::new(reinterpret(typed, wanted), wanted) })
    }

    fn declare_classes(&mut self) {
        let function = self.function;
        for values in &self.plan.classes {
            let first = &function[values[0]];
            let (element, ty) = match first.ty.space() {
                Some(space) => {
                    let any = |has: fn(&Qualifiers) -> bool| values.iter().any(|&value| has(&self.qualifiers[value]));
                    let qualifiers = Qualifiers {
                        constant: any(|own| own.constant),
                        volatile: any(|own| own.volatile),
                        restrict: false,
                    };
                    (self.pointee(values[0]), pointer_type(space, self.pointee(values[0]), qualifiers))
                }
                None => {
                    let signed = first.ty.lane().is_int() && is_signed(function, self.users, values);
                    let element = Element { signed, ..self.element_for(first.ty) };
                    let is_size = matches!(first.op, Op::WorkItem(Query::GlobalId | Query::GlobalOffset, _)) && !signed;
                    (element, if is_size { "size_t".to_owned() } else { type_name(element) })
                }
            };
            self.classes.push((
                self.variables
                    .push(Variable::new(self.roles().of_variable(values).unwrap_or_else(|| "t".to_owned()), ty)),
                element,
            ));
        }
    }

    pub(super) fn held_in(&self, value: Value) -> Option<(Var, Element)> {
        self.plan.class(value).map(|class| self.classes[class])
    }

    /// A choice by number is an array that is filled and then indexed.
    fn pick(&mut self, value: Value, var: Var, element: Element) -> Vec<Stmt> {
        let (index, choices) = (self.function[value].args[0], &self.function[value].args[1..]);
        let array =
            Variable { dimensions: format!("[{}]", choices.len()), ..Variable::new("choices", type_name(element)) };
        let array = self.variables.push(array);
        let items = choices.iter().map(|&choice| self.value_as(choice, element)).collect();
        let (index, last) = (self.exact(index, false), choices.len() as i128 - 1);
        let index = if index.range.1 <= last {
            index.expr
        } else {
            Expr::call("min", [index, Typed::number(last)].map(|arg| arg.cast(UINT).expr))
        };
        vec![Stmt::assign(array, Expr::Initializer(items)), Stmt::assign(var, Expr::index(Expr::Var(array), index))]
    }
}

impl Dialect for Lowering<'_> {
    fn variables(&mut self) -> &mut Variables {
        &mut self.variables
    }

    fn variable(&self, value: Value) -> Var {
        self.held_in(value).map(|held| held.0).unwrap_or_default()
    }

    fn define(&mut self, value: Value) -> Vec<Stmt> {
        let node = &self.function[value];
        let effect = match (node.op, self.held_in(value)) {
            (Op::Store(_), _) => return vec![self.store(value)],
            (Op::Yield, _) => {
                let result = self.element_for(self.function[node.args[0]].ty);
                return vec![StmtKind::Yield(self.value_as(node.args[0], result)).into()];
            }
            (Op::Pick, Some((var, element))) => return self.pick(value, var, element),
            (_, Some((var, _))) if node.ty.space().is_some() => {
                return vec![Stmt::assign(var, self.compute(value).expr)];
            }
            (_, Some((var, element))) => return vec![Stmt::assign(var, reinterpret(self.compute(value), element))],
            (Op::Barrier(fences), _) => self.barrier(fences),
            (Op::WaveBarrier, _) => self.wave_barrier(),
            (Op::Fence(fence), _) => self.fence(fence),
            (Op::Load(_), None) => Expr::cast("void", self.compute(value).expr),
            (_, None) => self.compute(value).expr,
        };
        vec![StmtKind::Eval(effect).into()]
    }

    fn passed(&mut self, value: Value, phi: Value) -> Expr {
        let element = self.held_in(phi).map(|held| held.1).unwrap_or_default();
        if self.function[phi].ty.space().is_some() {
            self.pointer_to(value, element, false)
        } else {
            self.value_as(value, element)
        }
    }

    fn enter(&mut self, block: Block) {
        self.conditions = conditions(self.function, &self.layout.dominators, block);
    }

    // A choice between two 32-bit integers may take the sign of the other, which only a wider variable would show.
    fn may_choose(&self, variable: &Variable) -> bool {
        !variable.ty.contains(['*', '_']) && !variable.ty.contains("long")
    }

    fn respects_breaks(&self) -> bool {
        false
    }

    fn condition(&mut self, value: Value) -> Expr {
        self.value(value).expr
    }
}
