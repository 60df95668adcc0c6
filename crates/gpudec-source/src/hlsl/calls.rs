//! Calls of intrinsic functions and methods.

use gpudec_ir::shader::{Builtin, Call, Kind};
use gpudec_ir::{Type, Value};

use super::function::Lowering;
use super::literals::Typed;
use super::places::swizzle;
use super::types::type_name;
use crate::print::string_literal;
use crate::syntax::{Expr, Stmt, StmtKind, Variable};

impl Lowering<'_, '_, '_> {
    pub(super) fn status_of(&mut self, call: Value) -> Expr {
        let status = self.statuses[call].unwrap_or_else(|| self.temporary("status", Type::I32, false));
        Expr::Var(*self.statuses[call].insert(status))
    }

    /// A call that has no result, or gives it in arguments.
    pub(super) fn call_statement(&mut self, call: Call, value: Value) -> Stmt {
        let node = &self.function[value];
        let kind = match call.builtin {
            Builtin::Discard => StmtKind::Eval(Expr::atom(call.builtin.name())),
            Builtin::Consume => {
                let [buffer, item] = [0, 1].map(|index| self.value(node.args[index], None).expr);
                StmtKind::Assign(item, Expr::Method(call.builtin.name().to_owned(), vec![buffer]))
            }
            Builtin::Printf | Builtin::Errorf => {
                let format = self
                    .function
                    .as_constant(node.args[0])
                    .and_then(|index| self.function.signature.formats.get(index as usize));
                let mut args = vec![Expr::Atom(string_literal(format.map_or("", String::as_str)))];
                args.extend(node.args[1..].iter().map(|&arg| self.firm(arg, None).expr));
                StmtKind::Eval(self.call(call.builtin.name(), args))
            }
            // Only the status is wanted. FXC crashes on a struct that goes nowhere, and DXC drops the load with its
            // status unless the struct is `precise`.
            Builtin::Load | Builtin::LoadMutable if node.ty == Type::VOID => {
                let ty = self.function.root_of(node.args[0]).map(|id| self.scope.declared[id].contents.clone());
                let kept = if self.interface.model >= 6 { "precise " } else { "" };
                let unused = self.variables.push(Variable::new("unused", kept.to_owned() + &ty.unwrap_or_default()));
                StmtKind::Assign(Expr::Var(unused), self.builtin(call, value).expr)
            }
            Builtin::StoreSample => {
                let [texture, sample, place, texel] = [0, 1, 2, 3].map(|index| self.value(node.args[index], None).expr);
                StmtKind::Assign(Expr::index(Expr::index(texture.member("sample"), sample), place), texel)
            }
            _ => StmtKind::Eval(self.builtin(call, value).expr),
        };
        kind.into()
    }

    pub(super) fn builtin(&mut self, call: Call, value: Value) -> Typed {
        use Builtin::*;
        let (node, builtin) = (&self.function[value], call.builtin);
        let object = node.args.first().and_then(|&object| self.interface.variable_of(self.function, object));
        let (mut signed, mut name) = (call.signed, builtin.name().to_owned());
        let mut args: Vec<Expr> = match builtin {
            Mul => node.args.iter().map(|&arg| self.factor(value, arg)).collect(),
            Mad | AsDouble => self.operands(&node.args, Some(false)).into_iter().map(|arg| arg.expr).collect(),
            FirstBitHigh | WaveActiveMin | WaveActiveMax | Pack | PackClampU8 | PackClampS8 | Dot4AddI8 => {
                node.args.iter().map(|&arg| self.exactly(arg, call.signed)).collect()
            }
            WaveActiveBitAnd
            | WaveActiveBitOr
            | WaveActiveBitXor
            | WaveMultiPrefixBitAnd
            | WaveMultiPrefixBitOr
            | WaveMultiPrefixBitXor => {
                signed = false;
                node.args.iter().map(|&arg| self.exactly(arg, false)).collect()
            }
            _ if object.is_some() => node.args.iter().map(|&arg| self.value(arg, Some(true)).expr).collect(),
            // The first argument chooses among the overloads.
            _ => {
                let first = node.args.first().map(|&arg| (self.function[arg].ty, self.firm(arg, Some(call.signed))));
                signed = first
                    .as_ref()
                    .is_some_and(|(ty, first)| ty.lane() == node.ty.lane() && first.signed && builtin != FirstBitLow);
                let rest: Vec<Expr> = node.args.iter().skip(1).map(|&arg| self.value(arg, Some(false)).expr).collect();
                first.map(|first| first.1.expr).into_iter().chain(rest).collect()
            }
        };
        if let Some((result, _)) = self.held_in(value).filter(|_| builtin.fills_arguments()) {
            let lane =
                |lane: u8| if node.ty.is_vector() { swizzle(Expr::Var(result), &[lane]) } else { Expr::Var(result) };
            args.extend((0..node.ty.lanes).map(lane));
        }
        args.extend(call.reports.then(|| self.status_of(value)));
        match (builtin, object.map(|object| object.kind)) {
            (_, Some(Kind::Combined(dimension))) => name = format!("tex{}{name}", dimension.suffix()),
            (Load | LoadMutable, Some(Kind::Bytes)) => name = self.bytes_method("Load", node.ty),
            (Unpack, _) => {
                let (letter, packed) = if call.signed { ('s', "int8_t4_packed") } else { ('u', "uint8_t4_packed") };
                (name, signed) = (format!("unpack_{letter}8{letter}{}", node.ty.bits()), call.signed);
                args = args.into_iter().map(|arg| Expr::cast(packed, arg)).collect();
            }
            _ => {}
        }
        let expr =
            if builtin.is_method() { Expr::Method(name, args) } else { self.intrinsic(&name, value, args, signed) };
        match node.args.first().and_then(|&object| self.base_at(object)) {
            Some(base) if node.ty.lane() == base.ty && !node.op.has_effect() && !builtin.fills_arguments() => {
                self.as_read(expr, base, node.ty)
            }
            // The compilers give these other types than their results have here.
            _ if matches!(builtin, Pack | PackClampU8 | PackClampS8) => Typed::new(Expr::cast("uint", expr), false),
            _ if builtin == ColourToBytes => Typed::new(expr, true),
            _ if builtin == FirstBitHigh && call.signed => {
                Typed::new(Expr::cast(type_name(self.interface, node.ty, true), expr), true)
            }
            _ => Typed::new(expr, signed),
        }
    }
}
