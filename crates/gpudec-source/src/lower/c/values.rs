//! The expression of each operation that is neither integer arithmetic nor about memory.

use gpudec_ir::{
    Element, Fence, Fences, Function, Math, Op, Order, ParamKind, Query, Scope, Space, Type, Value, float_value,
};

use super::literals::float_literal;
use super::{Features, Lowering};
use crate::lower::Dialect;
use crate::lower::operators::operator;
use crate::lower::typed::Typed;
use crate::syntax::{Binary, Called, Expr, Helper, Unary};

/// How far the operands of a conversion are looked into.
const NAN_DEPTH: u32 = 4;

fn may_be_nan(function: &Function, value: Value, depth: u32) -> bool {
    let node = &function[value];
    let may = |&operand: &Value| depth == 0 || may_be_nan(function, operand, depth - 1);
    match node.op {
        Op::Const(bits) => float_value(node.ty, bits).is_nan(),
        Op::UToF | Op::SToF => false,
        Op::Math(Math::Fmin | Math::Fmax | Math::Clamp) => node.args.iter().all(may),
        Op::Math(Math::Floor | Math::Ceil | Math::Trunc | Math::Rint | Math::Round | Math::Fabs) | Op::Vector => {
            node.args.iter().any(may)
        }
        Op::FAdd | Op::FMul => {
            let factor = function.as_constant(node.args[1]).map(|bits| float_value(node.ty, bits));
            !factor.is_some_and(f64::is_normal) || may(&node.args[0])
        }
        _ => true,
    }
}

impl Lowering<'_> {
    pub(super) fn is_steady(&self, value: Value) -> bool {
        matches!(
            self.function[value].op,
            Op::Const(_)
                | Op::Param(_)
                | Op::Member { .. }
                | Op::WorkItem(Query::GlobalSize | Query::LocalSize | Query::NumGroups, _)
        )
    }

    /// What varies more stands first in a comparison.
    pub(super) fn varies_less(&self, left: Value, right: Value) -> bool {
        let depth = |value: Value| self.layout.loops.enclosing(self.layout.schedule.earliest(value)).count();
        (depth(left), !self.is_steady(left)) < (depth(right), !self.is_steady(right))
    }

    pub(super) fn boolean(&mut self, value: Value) -> Option<Expr> {
        let node = &self.function[value];
        let args = node.args.as_slice();
        let op = match node.op {
            Op::Const(truth) => return Some(Expr::truth(truth == 1)),
            Op::Undef => return Some(Expr::truth(false)),
            Op::Eq | Op::ULt | Op::SLt if self.function[args[0]].ty.is_int() => {
                return Some(self.comparison(node.op, args));
            }
            Op::FUnordered if args[0] == args[1] => return Some(Expr::call(Called::IsNan, self.values(&args[..1]))),
            Op::FUnordered => return Some(Expr::call(Called::IsUnordered, self.values(args))),
            Op::Eq | Op::FEq | Op::FLt | Op::FLe => operator(node.op)?,
            _ => return None,
        };
        let [left, right] = [0, 1].map(|side| self.value(args[side]).expr);
        Some(match op {
            Binary::CompareFloats(relation) if self.is_steady(args[0]) => {
                Expr::binary(Binary::CompareFloats(relation.mirrored()), right, left)
            }
            _ => Expr::binary(op, left, right),
        })
    }

    pub(super) fn float(&mut self, value: Value) -> Option<Expr> {
        let node = &self.function[value];
        let (args, element) = (node.args.as_slice(), self.element_for(node.ty));
        let op = match node.op {
            Op::Const(bits) if element.ty.is_int() => {
                return Some(Typed::number(bits.into()).in_hexadecimal().cast(element).expr);
            }
            Op::Const(bits) => return Some(float_literal(node.ty, bits)),
            Op::FNeg => return Some(-self.value(args[0]).expr),
            Op::UToF | Op::SToF => return Some(Expr::cast(element, self.exact(args[0], node.op == Op::SToF).expr)),
            Op::FConvert => return Some(self.float_conversion(args[0], element)),
            Op::Math(Math::Ldexp) => {
                let args = [self.value(args[0]).expr, self.value(args[1]).cast(Element::INT).expr];
                return Some(Expr::call(Called::Math(Math::Ldexp), args));
            }
            Op::Math(function @ (Math::Flush | Math::Reciprocal | Math::FlushingExp2)) => {
                let args = self.values(args);
                return Some(self.helper(Helper::Flushing(function, element), args));
            }
            Op::Math(function) => return Some(Expr::call(Called::Math(function), self.values(args))),
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv => operator(node.op)?,
            _ => return None,
        };
        let is_product =
            |&arg: &Value| self.function[self.function.as_unary(Op::FNeg, arg).unwrap_or(arg)].op == Op::FMul;
        if matches!(op, Binary::Add | Binary::Sub) && args.iter().any(is_product) {
            self.dialect.features |= Features::NO_CONTRACTION;
        }
        Some(match (op, self.mixed_operands(args, element).map(|operand| operand.expr)) {
            (Binary::Add, [left, Expr::Unary(Unary::Negate, right)]) => Expr::binary(Binary::Sub, left, *right),
            (_, [left, right]) => Expr::binary(op, left, right),
        })
    }

    fn float_conversion(&mut self, source: Value, element: Element) -> Expr {
        if let Some(loaded) = self.load_half(source) {
            return if element.ty.lane() == Type::F32 { loaded } else { Expr::cast(element, loaded) };
        }
        let (operand, lanes) = (self.value(source), element.ty.lanes);
        let helper = match (operand.element.ty.lane().is_int(), element.ty.lane().is_int()) {
            (true, _) => Helper::FromHalf,
            (_, true) => Helper::ToHalf,
            _ if lanes > 1 => return Expr::call(Called::Convert(element), [operand.expr]),
            _ => return Expr::cast(element, operand.expr),
        };
        if lanes == 1 {
            return self.helper(helper, [operand.expr]);
        }
        Expr::construct(
            element,
            (0..lanes).map(|lane| self.helper(helper, [operand.expr.clone().lanes(&[lane], lanes)])),
        )
    }

    /// The operations that serve several kinds of type.
    pub(super) fn general(&mut self, value: Value) -> Option<Typed> {
        let node = &self.function[value];
        let (args, element) = (node.args.as_slice(), self.element_for(node.ty));
        Some(match node.op {
            Op::Undef if node.ty.is_int() => Typed::number(0),
            Op::Undef => Typed::new(Expr::cast(element, Expr::int(0)), element),
            Op::Param(index) => match self.function.signature.params[index as usize].kind {
                ParamKind::Value(declared) => Typed::new(Expr::Var(self.dialect.params[index as usize]), declared),
                _ => return None,
            },
            Op::Member { param, offset } => self.member(param, offset, element)?,
            Op::WorkItem(query, dimension) => {
                let args = (query != Query::WorkDim).then(|| Expr::int(dimension.into()));
                let element = if args.is_some() { Element::ULONG } else { Element::UINT };
                Typed::within(Expr::call(Called::WorkItem(query), args), element, (0, node.ty.mask().into()))
            }
            Op::Select if !node.ty.is_vector() => {
                let [test, then, otherwise] = [0, 1, 2].map(|index| self.value(args[index]).expr);
                Typed::new(Expr::choice(test, then, otherwise), element)
            }
            Op::FToU | Op::FToS => {
                let element = Element { signed: node.op == Op::FToS, ..element };
                Typed::new(self.conversion(args[0], element), element)
            }
            Op::Math(Math::Ilogb) => Typed::new(Expr::call(Called::Math(Math::Ilogb), self.values(args)), Element::INT),
            Op::Bitcast => {
                let (source, operand) = (self.element_for(self.function[args[0]].ty).ty, self.value(args[0]));
                if source == element.ty {
                    return Some(operand);
                }
                let operand = if source.is_int() { operand.sized(source) } else { operand };
                Typed::new(operand.expr.reinterpreted(element), element)
            }
            Op::Vector | Op::Join => self.vector(value, element),
            Op::Swizzle(lanes) => self.swizzle(node.args[0], &lanes[..node.ty.lanes.into()]),
            Op::Geometry(function) => Typed::new(Expr::call(Called::Geometry(function), self.values(args)), element),
            Op::Extract(lane) => {
                let Typed { expr, element, .. } = self.value(args[0]);
                let expr = match element.ty.lanes {
                    ..=16 => expr.lanes(&[lane], element.ty.lanes),
                    _ => Expr::index(expr, Expr::int(lane.into())),
                };
                Typed::new(expr, element.lane())
            }
            Op::PtrToInt => self.pointer_bits(args[0])?,
            Op::Load(_) => self.load(value),
            Op::Atomic(op) => self.atomic(op, value),
            Op::Handle(index) => Typed::new(Expr::Var(self.dialect.params[index as usize]), element),
            Op::Builtin(call) => self.image(call, value)?,
            Op::Fence(fence) => Typed::new(self.fence(fence), element),
            Op::Invoke(callee) => {
                let args = args.iter().map(|&arg| match self.function[arg].ty.space() {
                    Some(_) => self.pointer_to(arg, Element::BYTE, false),
                    None => self.value_as(arg, Element::UINT),
                });
                let args: Vec<Expr> = args.collect();
                Typed::new(Expr::call_as(Called::Own(callee), args, vec![element]), element)
            }
            _ => return self.across_lanes(value),
        })
    }

    /// Saturates, and gives zero for a NaN as the hardware does. A library's conversion to a signed type may not.
    fn conversion(&mut self, floats: Value, to: Element) -> Expr {
        let args = self.values(&[floats]);
        match to.signed && may_be_nan(self.function, floats, NAN_DEPTH) {
            true => self.helper(Helper::ToInteger { from: Element::plain(self.function[floats].ty), to }, args),
            false => Expr::call(Called::ConvertSaturated(to), args),
        }
    }

    fn fence(&mut self, fence: Fence) -> Expr {
        let signature = &self.function.signature;
        let has_local = signature.objects.values().any(|object| object.space == Space::Local && object.size > 0)
            || signature
                .params
                .iter()
                .any(|param| matches!(param.kind, ParamKind::Pointer { space: Space::Local, .. }));
        let (order, scope) =
            if let Fence::Orders(order, scope, _) = fence { (order, scope) } else { (Order::Release, Scope::Device) };
        if scope != Scope::Group {
            self.dialect.features |= Features::WIDE_SCOPES;
        }
        Expr::call(
            Called::Fence(Fence::Orders(order, scope, if has_local { Fences::Both } else { Fences::Global })),
            [],
        )
    }
}
