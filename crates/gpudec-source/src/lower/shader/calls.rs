//! Calls of intrinsic functions and methods.

use gpudec_ir::shader::Kind;
use gpudec_ir::{AtomicOp, Builtin, Call, Element, Op, Type, Value, WaveOp};

use super::Lowering;
use crate::lower::typed::Typed;
use crate::syntax::{Called, Expr, Local, Selector, Stmt, StmtKind, Storage, Ty};

impl Lowering<'_> {
    /// A call that computes `value` from its operands.
    pub(super) fn intrinsic(&mut self, called: Called, value: Value, args: Vec<Expr>, signed: bool) -> Typed {
        let (f, node) = (self.function, &self.function[value]);
        let operands = &node.args[usize::from(matches!(called, Called::Tally { .. }))..];
        let prototype = operands.iter().chain([&value]).map(|&own| Element::with_sign(f[own].ty, signed)).collect();
        Typed::with_sign(Expr::call_as(called, args, prototype), node.ty, signed)
    }

    pub(super) fn status_of(&mut self, call: Value) -> Expr {
        Expr::Var(
            *self.dialect.statuses[call].get_or_insert_with(|| self.locals.push(Local::new("status", Element::UINT))),
        )
    }

    /// A call that has no result, or gives it in arguments.
    pub(super) fn call_statement(&mut self, call: Call, value: Value) -> Stmt {
        let node = &self.function[value];
        let kind = match (call.builtin, self.function.root_of(node.args.first().copied().unwrap_or(value))) {
            (Builtin::Consume, _) => {
                let [buffer, item] = [0, 1].map(|index| self.value(node.args[index]).expr);
                StmtKind::Assign(item, Expr::call(Called::Builtin(call, None), [buffer]))
            }
            // Only the status is wanted. One compiler crashes on a struct that goes nowhere, and the other drops the load
            // with its status unless the struct is `precise`.
            (Builtin::Load | Builtin::LoadMutable, Some(buffer)) if node.ty == Type::VOID => {
                let storage = if self.dialect.interface.model >= 6 { Storage::Precise } else { Storage::Plain };
                let unused = self.locals.push(Local { storage, ..Local::new("unused", Ty::Item(buffer)) });
                StmtKind::Assign(unused.into(), self.builtin(call, value).expr)
            }
            (Builtin::StoreSample, _) => {
                let [texture, sample, place, texel] = [0, 1, 2, 3].map(|index| self.value(node.args[index]).expr);
                StmtKind::Assign(Expr::index(Expr::index(texture.member(Selector::Samples), sample), place), texel)
            }
            _ => StmtKind::Eval(self.builtin(call, value).expr),
        };
        kind.into()
    }

    /// The arguments of a function whose first one chooses among the overloads, and the sign of its result.
    fn overloaded(&mut self, args: &[Value], result: Type, hint: bool) -> (Vec<Expr>, bool) {
        let Some((&first, rest)) = args.split_first() else { return (Vec::new(), false) };
        let chooser = self.firm(first, Some(hint));
        let signed = self.function[first].ty.lane() == result.lane() && chooser.is_signed();
        ([chooser.expr].into_iter().chain(rest.iter().map(|&arg| self.hinted(arg, Some(false)).expr)).collect(), signed)
    }

    pub(super) fn across_lanes(&mut self, value: Value) -> Typed {
        use AtomicOp::*;
        let (f, node) = (self.function, &self.function[value]);
        let (called, (args, signed)) = match (node.op, node.args.as_slice()) {
            (Op::Reduce(Add) | Op::Scan(Add), [_, rest @ ..])
                if rest.first().is_some_and(|&truth| f[truth].ty == Type::BOOL) =>
            {
                (Called::Tally { is_prefix: node.op == Op::Scan(Add) }, self.overloaded(rest, node.ty, false))
            }
            (Op::Reduce(op) | Op::Scan(op), args) if !matches!(op, Add | Mul | FAdd | FMul) => {
                let signed = matches!(op, SMin | SMax);
                (Called::Across(node.op), (args.iter().map(|&arg| self.exactly(arg, signed)).collect(), signed))
            }
            (op, args) => (Called::Across(op), self.overloaded(args, node.ty, false)),
        };
        self.intrinsic(called, value, args, signed && !matches!(node.op, Op::Wave(WaveOp::Match)))
    }

    pub(super) fn builtin(&mut self, call: Call, value: Value) -> Typed {
        use Builtin::*;
        let (node, builtin) = (&self.function[value], call.builtin);
        let object = node.args.first().and_then(|&object| self.dialect.interface.variable_of(self.function, object));
        let (mut args, signed): (Vec<Expr>, bool) = match builtin {
            Mul => (node.args.iter().map(|&arg| self.factor(value, arg)).collect(), false),
            Mad | AsDouble => {
                (self.operands(&node.args, Some(false)).into_iter().map(|arg| arg.expr).collect(), call.signed)
            }
            FirstBitHigh | Pack | PackClampU8 | PackClampS8 | Dot4AddI8 => {
                (node.args.iter().map(|&arg| self.exactly(arg, call.signed)).collect(), call.signed)
            }
            Unpack => {
                let packed = self.overloaded(&node.args, node.ty, call.signed).0.into_iter();
                (packed.map(|word| Expr::cast(Ty::Packed { signed: call.signed }, word)).collect(), call.signed)
            }
            _ if object.is_some() => {
                (node.args.iter().map(|&arg| self.hinted(arg, Some(true)).expr).collect(), call.signed)
            }
            _ => {
                let (args, signed) = self.overloaded(&node.args, node.ty, call.signed);
                (args, signed && builtin != FirstBitLow || builtin == ColourToBytes)
            }
        };
        if let (Some((result, _)), true) = (self.held_in(value), builtin.fills_arguments()) {
            let lane = |lane: u8| if node.ty.is_vector() { Expr::Var(result).lanes(&[lane], 4) } else { result.into() };
            args.extend((0..node.ty.lanes).map(lane));
        }
        args.extend(call.reports.then(|| self.status_of(value)));
        let called = match (builtin, object.map(|object| object.kind)) {
            (_, Some(Kind::Combined(dimension))) => Called::Builtin(call, Some(dimension)),
            (Load | LoadMutable, Some(Kind::Bytes)) => Called::LoadBytes(node.ty),
            _ => Called::Builtin(call, None),
        };
        let typed = self.intrinsic(called, value, args, signed);
        match node.args.first().and_then(|&object| self.base_at(object)) {
            Some(base) if node.ty.lane() == base.ty && !node.op.has_effect() && !builtin.fills_arguments() => {
                self.as_read(typed.expr, base, node.ty)
            }
            // The compilers give these other types than their results have here.
            _ if matches!(builtin, Pack | PackClampU8 | PackClampS8) => {
                Typed::new(Expr::cast(Element::UINT, typed.expr), Element::UINT)
            }
            _ if builtin == FirstBitHigh && call.signed => {
                Typed::new(Expr::cast(typed.element, typed.expr), typed.element)
            }
            _ => typed,
        }
    }
}
