//! The expression of each operation on numbers. The language converts between `int` and `uint` without changing a bit, so a cast
//! is needed only where an operation depends on the sign.

use gpudec_ir::{Element, Math, Op, Type, Value};

use super::Lowering;
use super::literals::{literal, unset};
use crate::lower::operators::{self, SMALL};
use crate::lower::typed::Typed;
use crate::syntax::{Binary, Called, Expr, Literal, Notation, Unary};

fn operator(op: Op) -> Option<Binary> {
    if op == Op::Math(Math::Fmod) { Some(Binary::Rem) } else { operators::operator(op) }
}

fn function(op: Op) -> Option<Called> {
    let is_offered = |called: &Called| matches!(called, Called::Min | Called::Max | Called::Clamp | Called::Math(_));
    if op == Op::Abs { Some(Called::Abs) } else { operators::function(op).filter(is_offered) }
}

fn infix(op: Binary, left: Expr, right: Expr) -> Expr {
    let is_literal = |expr: &Expr| expr.as_literal().is_some_and(|own| own.0.element != Element::BOOL);
    match (op, right) {
        (Binary::Add, Expr::Unary(Unary::Negate, right)) => Expr::binary(Binary::Sub, left, *right),
        (Binary::Compare(order), right) if is_literal(&left) => {
            Expr::binary(Binary::Compare(order.mirrored()), right, left)
        }
        (Binary::CompareFloats(order), right) if is_literal(&left) => {
            Expr::binary(Binary::CompareFloats(order.mirrored()), right, left)
        }
        (_, right) => Expr::binary(op, left, right),
    }
}

impl Lowering<'_> {
    fn cast(&self, typed: Typed, ty: Type, signed: bool) -> Typed {
        let element = Element { ty, signed };
        let expr = match typed.expr {
            Expr::Literal(own)
                if typed.is_literal && (element == Element::UINT || ty == Type::F32 && own.element.ty == ty) =>
            {
                Expr::Literal(Literal { element: Element::plain(ty), is_loose: false, ..own })
            }
            expr => Expr::cast(Element::with_sign(ty, signed), expr),
        };
        Typed::new(expr, element)
    }

    /// A use that has its own type, whatever stands beside it.
    pub(super) fn firm(&mut self, value: Value, hint: Option<bool>) -> Typed {
        let typed = self.hinted(value, hint);
        let signed = typed.is_signed();
        if typed.is_literal { self.cast(typed, self.function[value].ty, signed) } else { typed }
    }

    pub(super) fn exactly(&mut self, value: Value, signed: bool) -> Expr {
        let (typed, ty) = (self.firm(value, Some(signed)), self.function[value].ty);
        if typed.is_signed() == signed || !ty.lane().is_int() { typed.expr } else { self.cast(typed, ty, signed).expr }
    }

    fn is_splat(&self, value: Value) -> bool {
        let node = &self.function[value];
        let is_one_lane = match node.op {
            Op::Vector => node.args.iter().all(|&lane| lane == node.args[0]),
            Op::Swizzle(lanes) => lanes[..node.ty.lanes.into()].iter().all(|&lane| lane == lanes[0]),
            _ => false,
        };
        is_one_lane && self.held_in(value).is_none()
    }

    /// The scalar, if a vector has it in all lanes.
    pub(super) fn as_scalar(&mut self, value: Value, hint: Option<bool>) -> Option<Typed> {
        let node = &self.function[value];
        self.is_splat(value).then(|| match node.op {
            Op::Swizzle(lanes) => self.lanes(node.args[0], &lanes[..1], hint),
            _ => self.hinted(node.args[0], hint),
        })
    }

    fn lanes(&mut self, source: Value, lanes: &[u8], hint: Option<bool>) -> Typed {
        let (node, count) = (&self.function[source], lanes.len() as u32);
        let is_read = matches!(node.op, Op::Read | Op::Load(_)) && self.held_in(source).is_none();
        if let Some(read) = (is_read && node.ty.is_vector()).then(|| self.read(source, Some(lanes))).flatten() {
            return read;
        }
        let typed = self.hinted(source, hint);
        match (node.ty.is_vector(), count) {
            (true, _) => Typed::new(typed.expr.lanes(lanes, 4), typed.element.vector(count)),
            (false, 1) => typed,
            (false, _) => self.cast(typed.clone(), node.ty.vector(count), typed.is_signed()),
        }
    }

    fn is_constant(&self, value: Value) -> bool {
        let is_scalar = |&value: &Value| matches!(self.function[value].op, Op::Const(_) | Op::Undef);
        is_scalar(&value) || self.function[value].op == Op::Vector && self.function[value].args.iter().all(is_scalar)
    }

    /// The operands of a lanewise operation, with a scalar for a vector that only repeats it. Constants follow the
    /// others in their sign, and one of all has the full type.
    pub(super) fn operands(&mut self, args: &[Value], hint: Option<bool>) -> Vec<Typed> {
        self.operands_as(args, hint, None)
    }

    fn operands_as(&mut self, args: &[Value], hint: Option<bool>, wanted: Option<bool>) -> Vec<Typed> {
        let may_shrink = !args.iter().all(|&arg| self.is_splat(arg));
        let operand = |this: &mut Self, arg: Value, hint: Option<bool>| {
            let scalar = may_shrink.then(|| this.as_scalar(arg, hint)).flatten();
            let ty = if scalar.is_some() { this.function[arg].ty.lane() } else { this.function[arg].ty };
            let typed = scalar.unwrap_or_else(|| this.hinted(arg, hint));
            match wanted {
                Some(signed) if signed != typed.is_signed() => this.cast(typed, ty, signed),
                _ => typed,
            }
        };
        let computed: Vec<Option<Typed>> =
            args.iter().map(|&arg| (!self.is_constant(arg)).then(|| operand(self, arg, wanted.or(hint)))).collect();
        let hint =
            computed.iter().flatten().map(|typed| typed.is_signed()).reduce(|all, own| all && own).or(wanted).or(hint);
        args.iter().zip(computed).map(|(&arg, typed)| typed.unwrap_or_else(|| operand(self, arg, hint))).collect()
    }

    fn constructor(&mut self, value: Value, hint: Option<bool>) -> Typed {
        let node = &self.function[value];
        let parts: Vec<Typed> = node.args.iter().map(|&arg| self.hinted(arg, hint)).collect();
        let signed = hint.unwrap_or_else(|| parts.iter().any(|part| part.is_signed()));
        Typed::with_sign(
            Expr::construct(Element::with_sign(node.ty, signed), parts.into_iter().map(|part| part.expr)),
            node.ty,
            signed,
        )
    }

    /// The operations that serve all types.
    pub(super) fn general(&mut self, value: Value, hint: Option<bool>) -> Option<Typed> {
        let node = &self.function[value];
        Some(match node.op {
            Op::Const(bits) => {
                let is_small = self.dialect.interface.model < 4 || (-SMALL..0).contains(&node.ty.signed(bits));
                literal(node.ty, bits, hint.unwrap_or(is_small), Notation::Plain)
            }
            Op::Undef => unset(node.ty.lane(), hint.unwrap_or(false)),
            Op::Vector | Op::Join => self.constructor(value, hint),
            Op::Swizzle(lanes) => self.lanes(node.args[0], &lanes[..node.ty.lanes.into()], hint),
            Op::Geometry(function) => {
                let args = node.args.iter().map(|&arg| self.firm(arg, None).expr).collect();
                self.intrinsic(Called::Geometry(function), value, args, false)
            }
            Op::Extract(lane) => self.lanes(node.args[0], &[lane], hint),
            Op::Pick => {
                let parts: Vec<Expr> = node.args[1..].iter().map(|&arg| self.hinted(arg, Some(true)).expr).collect();
                let vector = Expr::construct(Element::with_sign(node.ty.vector(parts.len() as u32), true), parts);
                Typed::with_sign(Expr::index(vector, self.value(node.args[0]).expr), node.ty, true)
            }
            Op::Select => self.choice(&node.args, node.ty, hint),
            _ => return None,
        })
    }

    fn choice(&mut self, args: &[Value], ty: Type, hint: Option<bool>) -> Typed {
        let are_scalars = args.iter().all(|&arg| self.is_splat(arg));
        let scalar = (!are_scalars).then(|| self.as_scalar(args[0], None)).flatten();
        let is_lanewise = ty.is_vector() && scalar.is_none();
        let test = scalar.unwrap_or_else(|| self.value(args[0])).expr;
        let is_number =
            |arm: Value, number: f64| self.function.is_constant(arm, gpudec_ir::float_bits(ty.lane(), number));
        if ty.is_float() && is_number(args[1], 1.0) && is_number(args[2], 0.0) {
            return Typed::with_sign(Expr::cast(Element::plain(ty), test), ty, false);
        }
        let arms = self.operands(&args[1..], hint);
        let (is_literal, signed) = (arms.iter().all(|arm| arm.is_literal), arms.iter().all(|arm| arm.is_signed()));
        let [then, otherwise] = [0, 1].map(|side| arms[side].expr.clone());
        match is_lanewise && self.dialect.interface.model >= 6 {
            true => Typed::with_sign(Expr::call(Called::Select, [test, then, otherwise]), ty, signed),
            false => Typed { is_literal, ..Typed::with_sign(Expr::choice(test, then, otherwise), ty, signed) },
        }
    }

    /// From model 6 on, `&&` and `||` take only scalars.
    pub(super) fn logic(&mut self, value: Value) -> Option<Typed> {
        let node = &self.function[value];
        let called = match node.op {
            _ if !node.ty.is_vector() || self.dialect.interface.model < 6 => return None,
            Op::And => Called::And,
            Op::Or => Called::Or,
            _ => return None,
        };
        Some(Typed::with_sign(Expr::call(called, self.values(&node.args)), node.ty, false))
    }

    pub(super) fn conversion(&mut self, value: Value) -> Option<Typed> {
        let node = &self.function[value];
        let (&source, ty) = (node.args.first()?, node.ty);
        let (operand, signed) = match node.op {
            Op::ZExt | Op::SExt | Op::UToF | Op::SToF => {
                let signed = node.op.reading()?;
                let is_either = ty.is_float() && self.function.known(source).is_non_negative(self.function[source].ty);
                (if is_either { self.firm(source, None).expr } else { self.exactly(source, signed) }, signed)
            }
            Op::Trunc | Op::FConvert | Op::FToU | Op::FToS => (self.firm(source, None).expr, node.op == Op::FToS),
            Op::High => (self.firm(source, None).expr >> Expr::int(32), false),
            Op::Pack => {
                let [low, high] = [0, 1].map(|half| self.exactly(node.args[half], false));
                return Some(Typed::new(Expr::cast(Element::ULONG, high) << Expr::int(32) | low, Element::ULONG));
            }
            Op::Bitcast if ty.bits() == 32 || ty.bits() == 16 && self.dialect.interface.has_native_halves => {
                return Some(Typed::with_sign(
                    self.firm(source, Some(false)).expr.reinterpreted(Element::plain(ty)),
                    ty,
                    false,
                ));
            }
            _ => return None,
        };
        Some(Typed::with_sign(Expr::cast(Element::with_sign(ty, signed), operand), ty, signed))
    }

    pub(super) fn arithmetic(&mut self, value: Value, hint: Option<bool>) -> Option<Typed> {
        let node = &self.function[value];
        let (op, args, ty) = (node.op, node.args.as_slice(), node.ty);
        // In model 6 the overflow of a signed number is undefined.
        let may_overflow = matches!(op, Op::Add | Op::Sub | Op::Mul)
            && self.dialect.interface.model >= 6
            && !self.dialect.interface.signed_origins.contains(&node.origin);
        // Feature level 9 refuses an unsigned number that may have wrapped.
        let must_be_signed = matches!(op, Op::Add | Op::Sub | Op::Mul) && self.dialect.interface.is_level_9();
        let unary = |this: &mut Self, operator: Unary, operand: Value| {
            let typed = this.firm(operand, hint);
            let is_recast = if typed.is_signed() { may_overflow } else { must_be_signed };
            let typed = if is_recast { this.cast(typed, ty, must_be_signed) } else { typed };
            Some(Typed::new(Expr::unary(operator, typed.expr), typed.element))
        };
        match op {
            Op::FNeg => return unary(self, Unary::Negate, args[0]),
            Op::Sub if self.function.is_constant(args[0], 0) => return unary(self, Unary::Negate, args[1]),
            Op::Not => return unary(self, Unary::Complement, args[0]),
            Op::Shl | Op::LShr | Op::AShr => return Some(self.shift(op, args, hint)),
            Op::PopCount | Op::BitReverse => {
                let operand = self.exactly(args[0], false);
                let called = if op == Op::PopCount { Called::PopCount } else { Called::ReverseBits };
                let result = Typed::with_sign(Expr::call(called, [operand]), ty, false);
                return Some(if ty.bits() == 32 { result } else { self.cast(result, ty, false) });
            }
            Op::FUnordered => {
                let [left, right] = [0, 1]
                    .map(|side| self.firm(args[side], None).expr)
                    .map(|operand| Expr::call(Called::IsNan, [operand]));
                return Some(Typed::with_sign(
                    if left == right { left } else { Expr::binary(Binary::Or, left, right) },
                    ty,
                    false,
                ));
            }
            _ if operator(op).is_none() && function(op).is_none() => return None,
            _ => {}
        }
        let is_non_negative =
            |&arg: &Value| !ty.is_vector() && self.function.known(arg).is_non_negative(self.function[arg].ty);
        let wanted = if op.is_comparison() && args.iter().all(is_non_negative) { None } else { op.reading() };
        let wanted = if must_be_signed { Some(true) } else { wanted };
        let mut operands = self.operands_as(args, if op.is_comparison() { None } else { hint }, wanted);
        let signed = operands.iter().all(|operand| operand.is_signed());
        if operands.iter().all(|operand| operand.is_literal) || may_overflow && signed {
            let own = if self.is_splat(args[0]) && !args.iter().all(|&arg| self.is_splat(arg)) {
                ty.lane()
            } else {
                self.function[args[0]].ty
            };
            operands[0] = self.cast(operands[0].clone(), own, signed && !may_overflow);
        }
        let signed = operands.iter().all(|operand| operand.is_signed());
        let constant = args.get(1).and_then(|&arg| self.function.as_constant(arg));
        match (op, constant) {
            _ if !ty.is_int() => {}
            (Op::And | Op::Or | Op::Xor, Some(bits)) => operands[1] = literal(ty, bits, signed, Notation::Mask),
            (Op::Add, Some(bits)) if (-SMALL..0).contains(&ty.signed(bits)) => {
                operands[1] = literal(ty, bits, true, Notation::Plain)
            }
            _ => {}
        }
        let mut operands = operands.into_iter().map(|operand| operand.expr);
        Some(match operator(op) {
            Some(operator) => Typed::with_sign(infix(operator, operands.next()?, operands.next()?), ty, signed),
            None => self.intrinsic(function(op)?, value, operands.collect(), signed),
        })
    }

    /// The language takes a count modulo the width, as the IR does.
    fn shift(&mut self, op: Op, args: &[Value], hint: Option<bool>) -> Typed {
        let shifted = match op.reading() {
            Some(signed) => Typed::with_sign(self.exactly(args[0], signed), self.function[args[0]].ty, signed),
            None => self.firm(args[0], hint),
        };
        // The count must not change the type of the result.
        let (ty, count) = (self.function[args[0]].ty, self.as_scalar(args[1], Some(shifted.is_signed())));
        let count_type = if count.is_some() { ty.lane() } else { ty };
        let count = count.unwrap_or_else(|| self.hinted(args[1], Some(shifted.is_signed())));
        let is_harmless = count.is_literal || ty.bits() >= 32 && (count.is_signed() || !shifted.is_signed());
        let count = if is_harmless { count } else { self.cast(count, count_type, shifted.is_signed()) };
        Typed::new(if op == Op::Shl { shifted.expr << count.expr } else { shifted.expr >> count.expr }, shifted.element)
    }
}
