//! The expression of each operation on numbers. HLSL converts between `int` and `uint` without changing a bit, so a cast
//! is needed only where an operation depends on the sign.

use gpudec_ir::shader::ShaderOp;
use gpudec_ir::{Math, Op, Type, Value};

use super::function::Lowering;
use super::literals::{Typed, literal};
use super::places::swizzle;
use super::types::type_name;
use crate::syntax::{Binary, Expr, Order, Unary};

/// Constants this close below a power of the width are written as negative numbers.
const SMALL: i64 = 1 << 16;

fn operator(op: Op) -> Option<Binary> {
    Some(match op {
        Op::Add | Op::FAdd => Binary::Add,
        Op::Sub | Op::FSub => Binary::Sub,
        Op::Mul | Op::FMul => Binary::Mul,
        Op::UDiv | Op::SDiv | Op::FDiv => Binary::Div,
        Op::URem | Op::SRem | Op::Math(Math::Fmod) => Binary::Rem,
        Op::And => Binary::BitAnd,
        Op::Or => Binary::BitOr,
        Op::Xor => Binary::BitXor,
        Op::Eq | Op::FEq => Binary::Equal,
        Op::ULt | Op::SLt => Binary::Compare(Order::Less),
        Op::FLt => Binary::CompareFloats(Order::Less),
        Op::FLe => Binary::CompareFloats(Order::LessOrEqual),
        _ => return None,
    })
}

fn function_name(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::UMin | Op::SMin | Op::Math(Math::Fmin) => "min",
        Op::UMax | Op::SMax | Op::Math(Math::Fmax) => "max",
        Op::Abs | Op::Math(Math::Fabs) => "abs",
        Op::Math(Math::Rint) => "round",
        Op::UClamp | Op::SClamp => "clamp",
        Op::Math(Math::Mix) => "lerp",
        Op::Math(Math::Fmod) => return None,
        Op::Math(function) => function.into(),
        _ => return None,
    })
}

fn infix(op: Binary, left: Expr, right: Expr) -> Expr {
    let is_number =
        |expr: &Expr| matches!(expr, Expr::Atom(text) if text.starts_with(|first: char| first.is_ascii_digit()));
    let is_literal =
        |expr: &Expr| is_number(expr) || matches!(expr, Expr::Unary(Unary::Negate, inner) if is_number(inner));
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

impl Lowering<'_, '_, '_> {
    /// A use of a value. `hint` is the sign that constants get, if it is known.
    pub(super) fn value(&mut self, value: Value, hint: Option<bool>) -> Typed {
        match self.held_in(value) {
            Some((var, signed)) => Typed::new(Expr::Var(var), signed),
            None => self.compute(value, hint),
        }
    }

    fn cast(&self, typed: Typed, ty: Type, signed: bool) -> Typed {
        let expr = match typed.expr {
            Expr::Atom(digits) if typed.is_loose && ty == Type::I32 && !signed => Expr::Atom(digits + "u"),
            Expr::Atom(digits) if typed.is_loose && ty == Type::F32 && digits.contains(['.', 'e']) => {
                Expr::Atom(digits + "f")
            }
            expr => Expr::cast(type_name(self.interface, ty, signed), expr),
        };
        Typed::new(expr, signed)
    }

    /// A use that has its own type, whatever stands beside it.
    pub(super) fn firm(&mut self, value: Value, hint: Option<bool>) -> Typed {
        let typed = self.value(value, hint);
        if typed.is_loose { self.cast(typed.clone(), self.function[value].ty, typed.signed) } else { typed }
    }

    pub(super) fn exactly(&mut self, value: Value, signed: bool) -> Expr {
        let (typed, ty) = (self.firm(value, Some(signed)), self.function[value].ty);
        if typed.signed == signed || !ty.lane().is_int() { typed.expr } else { self.cast(typed, ty, signed).expr }
    }

    /// A use that can be assigned to something of its type and this sign.
    pub(super) fn assignable(&mut self, value: Value, signed: bool) -> Expr {
        self.as_scalar(value, Some(signed)).unwrap_or_else(|| self.value(value, Some(signed))).expr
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
    fn as_scalar(&mut self, value: Value, hint: Option<bool>) -> Option<Typed> {
        let node = &self.function[value];
        self.is_splat(value).then(|| match node.op {
            Op::Swizzle(lanes) => self.lanes(node.args[0], &lanes[..1], hint),
            _ => self.value(node.args[0], hint),
        })
    }

    fn lanes(&mut self, source: Value, lanes: &[u8], hint: Option<bool>) -> Typed {
        let (node, count) = (&self.function[source], lanes.len() as u32);
        let is_read = matches!(node.op, Op::Shader(ShaderOp::Read | ShaderOp::Load)) && self.held_in(source).is_none();
        if let Some(read) = (is_read && node.ty.is_vector()).then(|| self.read(source, Some(lanes))).flatten() {
            return read;
        }
        let typed = self.value(source, hint);
        match (node.ty.is_vector(), count) {
            (true, _) => Typed::new(swizzle(typed.expr, lanes), typed.signed),
            (false, 1) => typed,
            (false, _) => self.cast(typed.clone(), node.ty.vector(count), typed.signed),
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
            let typed = scalar.unwrap_or_else(|| this.value(arg, hint));
            match wanted {
                Some(signed) if signed != typed.signed => this.cast(typed, ty, signed),
                _ => typed,
            }
        };
        let computed: Vec<Option<Typed>> =
            args.iter().map(|&arg| (!self.is_constant(arg)).then(|| operand(self, arg, wanted.or(hint)))).collect();
        let hint =
            computed.iter().flatten().map(|typed| typed.signed).reduce(|all, own| all && own).or(wanted).or(hint);
        args.iter().zip(computed).map(|(&arg, typed)| typed.unwrap_or_else(|| operand(self, arg, hint))).collect()
    }

    pub(super) fn compute(&mut self, value: Value, hint: Option<bool>) -> Typed {
        let node = &self.function[value];
        let translated = match node.op {
            Op::Shader(op) => self.shader_operation(op, value, hint),
            _ if node.ty.lane() == Type::BOOL && !node.op.is_comparison() => self.logic(value),
            _ => self.conversion(value).or_else(|| self.arithmetic(value, hint)),
        };
        translated.or_else(|| self.general(value, hint)).unwrap_or_else(|| {
            let (name, cause) = match node.op {
                Op::Opaque(note) | Op::Gap { note, .. } => {
                    let note = &self.function.signature.notes[note];
                    (note.name.as_str(), note.cause.as_str())
                }
                op => (op.name(), "HLSL has no way to say this"),
            };
            let args = node.args.iter().map(|&arg| self.value(arg, None).expr).collect();
            Typed::new(self.gaps.mark(name, cause, node.origin, args), false)
        })
    }

    fn shader_operation(&mut self, op: ShaderOp, value: Value, hint: Option<bool>) -> Option<Typed> {
        let node = &self.function[value];
        Some(match op {
            ShaderOp::Read | ShaderOp::Load => self.read(value, None)?,
            ShaderOp::Call(call) => self.builtin(call, value),
            ShaderOp::Status => Typed::new(self.status_of(node.args[0]), false),
            ShaderOp::Precise => self.value(node.args[0], hint),
            ShaderOp::NonUniform => {
                let index = self.firm(node.args[0], Some(false));
                Typed::new(self.call("NonUniformResourceIndex", [index.expr]), index.signed)
            }
            _ => Typed::new(self.reference(op, value)?, false),
        })
    }

    fn constructor(&mut self, value: Value, hint: Option<bool>) -> Typed {
        let node = &self.function[value];
        let parts: Vec<Typed> = node.args.iter().map(|&arg| self.value(arg, hint)).collect();
        let signed = hint.unwrap_or_else(|| parts.iter().any(|part| part.signed));
        Typed::new(
            Expr::call(type_name(self.interface, node.ty, signed), parts.into_iter().map(|part| part.expr)),
            signed,
        )
    }

    /// The operations that serve all types.
    fn general(&mut self, value: Value, hint: Option<bool>) -> Option<Typed> {
        let node = &self.function[value];
        Some(match node.op {
            Op::Const(bits) => {
                let is_small = self.interface.model < 4 || (-SMALL..0).contains(&node.ty.signed(bits));
                literal(node.ty, bits, hint.unwrap_or(is_small), false)
            }
            Op::Undef => literal(node.ty.lane(), 0, hint.unwrap_or(false), false),
            Op::Vector | Op::Join => self.constructor(value, hint),
            Op::Swizzle(lanes) => self.lanes(node.args[0], &lanes[..node.ty.lanes.into()], hint),
            Op::Geometry(function) => {
                let args = node.args.iter().map(|&arg| self.firm(arg, None).expr).collect();
                Typed::new(self.intrinsic(function.into(), value, args, false), false)
            }
            Op::Extract(lane) => self.lanes(node.args[0], &[lane], hint),
            Op::Pick => {
                let parts: Vec<Expr> = node.args[1..].iter().map(|&arg| self.value(arg, Some(true)).expr).collect();
                let vector = Expr::call(type_name(self.interface, node.ty.vector(parts.len() as u32), true), parts);
                Typed::new(Expr::index(vector, self.value(node.args[0], None).expr), true)
            }
            Op::Select => self.choice(&node.args, node.ty, hint),
            _ => return None,
        })
    }

    fn choice(&mut self, args: &[Value], ty: Type, hint: Option<bool>) -> Typed {
        let are_scalars = args.iter().all(|&arg| self.is_splat(arg));
        let scalar = (!are_scalars).then(|| self.as_scalar(args[0], None)).flatten();
        let is_lanewise = ty.is_vector() && scalar.is_none();
        let test = scalar.unwrap_or_else(|| self.value(args[0], None)).expr;
        let is_number =
            |arm: Value, number: f64| self.function.is_constant(arm, gpudec_ir::float_bits(ty.lane(), number));
        if ty.is_float() && is_number(args[1], 1.0) && is_number(args[2], 0.0) {
            return Typed::new(Expr::cast(type_name(self.interface, ty, false), test), false);
        }
        let arms = self.operands(&args[1..], hint);
        let (is_loose, signed) = (arms.iter().all(|arm| arm.is_loose), arms.iter().all(|arm| arm.signed));
        let [then, otherwise] = [0, 1].map(|side| arms[side].expr.clone());
        match is_lanewise && self.interface.model >= 6 {
            true => Typed::new(self.call("select", [test, then, otherwise]), signed),
            false => Typed { expr: Expr::choice(test, then, otherwise), signed, is_loose },
        }
    }

    fn logic(&mut self, value: Value) -> Option<Typed> {
        let node = &self.function[value];
        let (op, name) = match node.op {
            Op::Not => return Some(Typed::new(self.value(node.args[0], None).expr.negated(), false)),
            Op::And => (Binary::And, Some("and")),
            Op::Or => (Binary::Or, Some("or")),
            Op::Xor => (Binary::NotEqual, None),
            _ => return None,
        };
        let [left, right] = [0, 1].map(|side| self.value(node.args[side], None).expr);
        let expr = match name.filter(|_| node.ty.is_vector() && self.interface.model >= 6) {
            Some(name) => self.call(name, [left, right]),
            None => Expr::binary(op, left, right),
        };
        Some(Typed::new(expr, false))
    }

    fn conversion(&mut self, value: Value) -> Option<Typed> {
        let node = &self.function[value];
        let (&source, ty) = (node.args.first()?, node.ty);
        let (operand, signed) = match node.op {
            Op::ZExt | Op::SExt | Op::UToF | Op::SToF => {
                let signed = node.op.reading()?;
                let is_either = ty.is_float() && self.function[source].known.is_non_negative(self.function[source].ty);
                (if is_either { self.firm(source, None).expr } else { self.exactly(source, signed) }, signed)
            }
            Op::Trunc | Op::FConvert | Op::FToU | Op::FToS => (self.firm(source, None).expr, node.op == Op::FToS),
            Op::High => (Expr::binary(Binary::Shr, self.firm(source, None).expr, Expr::atom(32)), false),
            Op::Pack => {
                let [low, high] = [0, 1].map(|half| self.exactly(node.args[half], false));
                let high = Expr::binary(Binary::Shl, Expr::cast("uint64_t", high), Expr::atom(32));
                return Some(Typed::new(Expr::binary(Binary::BitOr, high, low), false));
            }
            Op::Bitcast if ty.bits() == 32 || ty.bits() == 16 && self.interface.has_native_halves => {
                let (kind, width) =
                    (if ty.lane().is_float() { "float" } else { "uint" }, if ty.bits() == 16 { "16" } else { "" });
                let operand = self.firm(source, Some(false)).expr;
                return Some(Typed::new(self.call(format!("as{kind}{width}"), [operand]), false));
            }
            _ => return None,
        };
        Some(Typed::new(Expr::cast(type_name(self.interface, ty, signed), operand), signed))
    }

    fn arithmetic(&mut self, value: Value, hint: Option<bool>) -> Option<Typed> {
        let node = &self.function[value];
        let (op, args, ty) = (node.op, node.args.as_slice(), node.ty);
        // In model 6 the overflow of a signed number is undefined.
        let may_overflow = matches!(op, Op::Add | Op::Sub | Op::Mul)
            && self.interface.model >= 6
            && !self.interface.signed_origins.contains(&node.origin);
        // Feature level 9 refuses an unsigned number that may have wrapped.
        let must_be_signed = matches!(op, Op::Add | Op::Sub | Op::Mul) && self.interface.is_level_9();
        let unary = |this: &mut Self, operator: Unary, operand: Value| {
            let typed = this.firm(operand, hint);
            let is_recast = if typed.signed { may_overflow } else { must_be_signed };
            let typed = if is_recast { this.cast(typed, ty, must_be_signed) } else { typed };
            Some(Typed::new(Expr::unary(operator, typed.expr), typed.signed))
        };
        match op {
            Op::FNeg => return unary(self, Unary::Negate, args[0]),
            Op::Sub if self.function.is_constant(args[0], 0) => return unary(self, Unary::Negate, args[1]),
            Op::Not => return unary(self, Unary::Complement, args[0]),
            Op::Shl | Op::LShr | Op::AShr => return Some(self.shift(op, args, hint)),
            Op::PopCount | Op::BitReverse => {
                let operand = self.exactly(args[0], false);
                let result = Typed::new(
                    self.call(if op == Op::PopCount { "countbits" } else { "reversebits" }, [operand]),
                    false,
                );
                return Some(if ty.bits() == 32 { result } else { self.cast(result, ty, false) });
            }
            Op::FUnordered => {
                let [left, right] =
                    [0, 1].map(|side| self.firm(args[side], None).expr).map(|operand| self.call("isnan", [operand]));
                return Some(Typed::new(
                    if left == right { left } else { Expr::binary(Binary::Or, left, right) },
                    false,
                ));
            }
            _ if operator(op).is_none() && function_name(op).is_none() => return None,
            _ => {}
        }
        let is_non_negative =
            |&arg: &Value| !ty.is_vector() && self.function[arg].known.is_non_negative(self.function[arg].ty);
        let wanted = op.reading().filter(|_| op == Op::Abs || !op.is_comparison() || !args.iter().all(is_non_negative));
        let wanted = if must_be_signed { Some(true) } else { wanted };
        let mut operands = self.operands_as(args, hint.filter(|_| !op.is_comparison()), wanted);
        let signed = operands.iter().all(|operand| operand.signed);
        if operands.iter().all(|operand| operand.is_loose) || may_overflow && signed {
            let own = if self.is_splat(args[0]) && !args.iter().all(|&arg| self.is_splat(arg)) {
                ty.lane()
            } else {
                self.function[args[0]].ty
            };
            operands[0] = self.cast(operands[0].clone(), own, signed && !may_overflow);
        }
        let signed = operands.iter().all(|operand| operand.signed);
        let constant = args.get(1).and_then(|&arg| self.function.as_constant(arg)).filter(|_| ty.is_int());
        match (op, constant) {
            (Op::And | Op::Or | Op::Xor, Some(bits)) => operands[1] = literal(ty, bits, signed, true),
            (Op::Add, Some(bits)) if (-SMALL..0).contains(&ty.signed(bits)) => {
                operands[1] = literal(ty, bits, true, false)
            }
            _ => {}
        }
        let mut operands = operands.into_iter().map(|operand| operand.expr);
        let expr = match operator(op) {
            Some(operator) => infix(operator, operands.next()?, operands.next()?),
            None => self.intrinsic(function_name(op)?, value, operands.collect(), signed),
        };
        Some(Typed::new(expr, signed))
    }

    /// HLSL takes a count modulo the width, as the IR does.
    fn shift(&mut self, op: Op, args: &[Value], hint: Option<bool>) -> Typed {
        let shifted = match op.reading() {
            Some(signed) => Typed::new(self.exactly(args[0], signed), signed),
            None => self.firm(args[0], hint),
        };
        // The count must not change the type of the result.
        let (ty, count) = (self.function[args[0]].ty, self.as_scalar(args[1], Some(shifted.signed)));
        let count_type = if count.is_some() { ty.lane() } else { ty };
        let count = count.unwrap_or_else(|| self.value(args[1], Some(shifted.signed)));
        let is_harmless = count.is_loose || ty.bits() >= 32 && (count.signed || !shifted.signed);
        let count = if is_harmless { count } else { self.cast(count, count_type, shifted.signed) };
        Typed::new(
            Expr::binary(if op == Op::Shl { Binary::Shl } else { Binary::Shr }, shifted.expr, count.expr),
            shifted.signed,
        )
    }
}
