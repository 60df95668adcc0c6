//! The C family: pointers, promotions, and overflow that is undefined. The result is defined for a device with 64-bit
//! addresses, and has a vendor's functions only for what the library lacks.

mod atomics;
mod helpers;
mod images;
mod integers;
mod interface;
mod lanes;
mod literals;
mod memory;
mod params;
mod signedness;
mod values;
mod vectors;

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use gpudec_ir::analysis::conditions::{Conditions, conditions, ranges};
use gpudec_ir::{Block, Element, Function, ObjectId, Op, Part, Qualifiers, Query, Space, Type, Value};

pub use self::literals::constant;
use self::signedness::is_signed;
use super::typed::{Typed, fits};
use super::{Describe, Dialect, Gap, Plan, SourceMap};
use crate::control::Forms;
use crate::syntax::{
    Array, Called, DefinitionId, Definitions, Expr, Helper, Local, Procedure, Stmt, StmtKind, Ty, Var,
};

/// A kernel, or a function that kernels call.
#[derive(Clone)]
pub struct Kernel {
    pub procedure: Procedure,
    pub definitions: Definitions,
    pub features: Features,
    /// The variables that a host reaches, each with the table that it is a part of.
    pub symbols: Vec<(DefinitionId, Part)>,
    pub gaps: Vec<Gap>,
    pub map: SourceMap,
}

bitflags::bitflags! {
    /// What a compiler may have to be told.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Features: u8 {
        const HALVES = 1;
        const DOUBLES = 1 << 1;
        const LONG_ATOMICS = 1 << 2;
        const VOLUME_WRITES = 1 << 3;
        /// A product and a sum must not be fused.
        const NO_CONTRACTION = 1 << 4;
        /// Of more than 16 lanes.
        const LONG_VECTORS = 1 << 5;
        /// Fences for more than a group.
        const WIDE_SCOPES = 1 << 6;
    }
}

#[derive(Default)]
struct C {
    definitions: Definitions,
    features: Features,
    symbols: Vec<(DefinitionId, Part)>,
    qualifiers: SecondaryMap<Value, Qualifiers>,
    computes_with_halves: bool,
    params: Vec<Var>,
    objects: SecondaryMap<ObjectId, Option<Expr>>,
    arrays: Vec<Var>,
    /// What holds wherever the statement being written runs.
    conditions: Conditions,
    /// The type of each member that is read of each struct parameter, by offset.
    members: BTreeMap<(u32, u32), Element>,
}

type Lowering<'a> = super::Lowering<'a, C>;

/// `function` is one that the passes have finished.
pub fn lower(function: &Function, describe: Describe) -> Kernel {
    let (layout, signature) = (function.last_layout(), &function.signature);
    let plan = Plan::new(function, &layout, false);
    let computes_with_halves = layout.schedule.values.iter().any(|&value| needs_half_type(function, value));
    let mut this = Lowering::new(function, &layout, &plan, describe, C { computes_with_halves, ..C::default() });
    this.declare_params();
    let (mut body, misfit) = (this.body(), this.keep_interface());
    let C { definitions, features, symbols, params, arrays, .. } = this.dialect;
    body.splice(..0, arrays.into_iter().map(|array| StmtKind::Declare(array, None).into()).chain(misfit));
    let result = signature.frame.map_or(Type::VOID, |frame| frame.result);
    if result != Type::VOID {
        drop_plain_returns(&mut body);
    }
    let params = function.declared_params().into_iter().map(|index| params[index as usize]).collect();
    let (procedure, gaps) =
        (Procedure { result: Element::plain(result).into(), params, locals: this.locals, body }, this.gaps.finish());
    Kernel { procedure, definitions, features, symbols, gaps, map: plan.into_source_map() }
}

/// In a function with a result, each follows a statement that has returned already.
fn drop_plain_returns(stmts: &mut Vec<Stmt>) {
    stmts.retain(|stmt| stmt.kind != StmtKind::Return);
    stmts.iter_mut().flat_map(Stmt::blocks_mut).for_each(drop_plain_returns);
}

/// Whether a value does more with a half than move it or convert it to or from a float.
fn needs_half_type(function: &Function, value: Value) -> bool {
    use Op::*;
    let node = &function[value];
    let types = || node.args.iter().chain([&value]).map(|&value| function[value].ty.lane());
    let only_moves = || match node.op {
        FConvert => types().all(|ty| ty != Type::F64),
        op => matches!(
            op,
            Vector | Join | Swizzle(_) | Extract(_) | Const(_) | Undef | Phi | Select | Bitcast | Load(_) | Store(_)
        ),
    };
    types().any(|ty| ty == Type::F16) && !only_moves()
}

impl Lowering<'_> {
    fn helper(&mut self, helper: Helper, args: impl IntoIterator<Item = Expr>) -> Expr {
        helpers::call(&mut self.dialect.definitions, helper, args)
    }

    /// A choice by number is an array that is filled and then indexed.
    fn pick(&mut self, value: Value, var: Var, element: Element) -> [Stmt; 2] {
        let (index, choices) = (self.function[value].args[0], &self.function[value].args[1..]);
        let ty = Ty::Array(Array { space: Space::Private, element, count: choices.len() as u32, columns: None });
        let array = self.locals.push(Local::new("choices", ty));
        let items = choices.iter().map(|&choice| self.value_as(choice, element)).collect();
        let (index, last) = (self.exact(index, false), choices.len() as i128 - 1);
        let index = match index.range.1 <= last {
            true => index.expr,
            false => Expr::call(Called::Min, [index, Typed::number(last)].map(|arg| arg.cast(Element::UINT).expr)),
        };
        [Stmt::assign(array, Expr::Initializer(items)), Stmt::assign(var, Expr::index(array.into(), index))]
    }
}

impl Dialect for Lowering<'_> {
    const ROLE: &'static str = "t";

    fn forms(&self) -> Forms {
        // A choice between two 32-bit integers may take the sign of the other, which only a wider variable would show.
        let may_choose = |local: &Local| matches!(local.ty, Ty::Number(element) if element.ty.lane() != Type::I64);
        Forms { has_switch: true, has_single_round: true, may_choose }
    }

    fn local_for(&mut self, values: &[Value]) -> (Local, Element) {
        let first = &self.function[values[0]];
        if let Some(space) = first.ty.space() {
            let any = |has: fn(&Qualifiers) -> bool| values.iter().any(|&value| has(&self.dialect.qualifiers[value]));
            let qualifiers =
                Qualifiers { constant: any(|own| own.constant), volatile: any(|own| own.volatile), restrict: false };
            return (Local::new("", Ty::pointer(space, self.pointee(values[0]), qualifiers)), self.pointee(values[0]));
        }
        let signed = first.ty.lane().is_int() && is_signed(self.function, self.users, values);
        let element = Element { signed, ..self.element_for(first.ty) };
        let is_size = matches!(first.op, Op::WorkItem(Query::GlobalId | Query::GlobalOffset, _)) && !signed;
        (Local::new("", if is_size { Ty::Size } else { element.into() }), element)
    }

    /// Halves that are only stored are held as their bits.
    fn element_for(&mut self, ty: Type) -> Element {
        self.dialect.features |= if ty.lanes > 16 { Features::LONG_VECTORS } else { Features::empty() };
        match ty.lane() {
            Type::F16 if !self.dialect.computes_with_halves => return Element::plain(ty.to_int()),
            Type::F16 => self.dialect.features |= Features::HALVES,
            Type::F64 => self.dialect.features |= Features::DOUBLES,
            _ => {}
        }
        Element::plain(ty)
    }

    fn translate(&mut self, value: Value, _: Option<bool>) -> Option<Typed> {
        let specific = match self.function[value].ty {
            ty if ty.is_int() => self.integer_constant(value, None).or_else(|| self.integer(value)),
            ty if ty.space().is_some() => self.pointer(value),
            ty if ty.is_float() => self.float(value).map(|expr| Typed::new(expr, self.element_for(ty))),
            Type::BOOL => self.boolean(value).map(|expr| Typed::new(expr, Element::BOOL)),
            _ => self.lanewise(value),
        };
        specific.or_else(|| self.general(value))
    }

    fn write_statements(&mut self, value: Value, out: &mut Vec<Stmt>) -> bool {
        let node = &self.function[value];
        match (node.op, self.held_in(value)) {
            (Op::Store(_), _) => out.push(self.store(value)),
            (Op::Yield, _) => {
                let result = self.element_for(self.function[node.args[0]].ty);
                out.push(StmtKind::Yield(self.value_as(node.args[0], result)).into());
            }
            (Op::Pick, Some((var, element))) => out.extend(self.pick(value, var, element)),
            (_, Some((var, _))) if node.ty.space().is_some() => {
                out.push(Stmt::assign(var, self.compute(value, None).expr))
            }
            (Op::Load(_), None) => out.push(Stmt::eval(Expr::cast(Ty::VOID, self.compute(value, None).expr))),
            _ => return false,
        }
        true
    }

    fn value_as(&mut self, value: Value, element: Element) -> Expr {
        let node = &self.function[value];
        match node.op {
            _ if node.ty.space().is_some() => self.pointer_to(value, element, false),
            Op::Const(_) if node.ty.is_int() => self.exact(value, element.signed).expr,
            Op::Vector | Op::Join if self.held_in(value).is_none() && element.ty == node.ty => {
                self.vector(value, element).expr
            }
            _ => {
                let typed = self.value(value);
                self.convert(typed, element)
            }
        }
    }

    fn argument(&mut self, value: Value) -> Expr {
        let (ty, typed) = (self.function[value].ty, self.value(value));
        if ty.is_int() { typed.sized(ty).expr } else { typed.expr }
    }

    /// C converts between scalar integers by itself. Anything else of another type must be reinterpreted.
    fn convert(&self, typed: Typed, element: Element) -> Expr {
        let converts = |ty: Type| ty.is_int() || ty == Type::BOOL;
        if typed.element == element || converts(typed.element.ty) && converts(element.ty) {
            return typed.expr;
        }
        let operand = if converts(typed.element.ty) { typed.sized(Type::int(element.ty.bytes() * 8)) } else { typed };
        operand.expr.reinterpreted(element)
    }

    fn refine(&self, value: Value, mut typed: Typed) -> Typed {
        let ty = self.function[value].ty;
        if ty.is_int() && !typed.is_literal {
            for (signed, (low, high)) in
                [false, true].into_iter().zip(ranges(self.function, &self.dialect.conditions, value))
            {
                if fits(typed.range, Element { ty, signed }) {
                    typed.range = (typed.range.0.max(low), typed.range.1.min(high));
                }
            }
        }
        typed
    }

    fn enter(&mut self, block: Block) {
        self.dialect.conditions = conditions(self.function, &self.layout.dominators, block);
    }
}
