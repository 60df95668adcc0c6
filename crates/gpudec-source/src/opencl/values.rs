//! The expression of each operation that is neither integer arithmetic nor about memory.

use gpudec_ir::{Contents, Element, Function, Math, Op, ParamKind, Query, Type, Value, float_value};

use super::Preamble;
use super::kernel::Lowering;
use super::typed::{INT, Typed, UINT, ULONG, float_literal, type_name};
use crate::print::string_literal;
use crate::syntax::{Binary, Expr, Order, Unary};

const BOOL: Element = Element::plain(Type::BOOL);

pub fn component(lane: u64, lanes: u8) -> String {
    if lanes <= 4 { ["x", "y", "z", "w"][lane as usize % 4].to_owned() } else { format!("s{lane:x}") }
}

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
    /// A use of a value: its variable, or its expression if it is inlined.
    pub(super) fn value(&mut self, value: Value) -> Typed {
        let typed = match self.held_in(value) {
            Some((var, element)) => Typed::new(Expr::Var(var), element),
            None => self.compute(value),
        };
        if self.function[value].ty.is_int() { self.refine(value, typed) } else { typed }
    }

    /// A use that can be assigned to something of this type.
    pub(super) fn value_as(&mut self, value: Value, element: Element) -> Expr {
        let node = &self.function[value];
        match node.op {
            Op::Const(_) if node.ty.is_int() => self.exact(value, element.signed).expr,
            Op::Vector | Op::Join if self.held_in(value).is_none() && element.ty == node.ty => {
                self.vector(value, element).expr
            }
            _ => reinterpret(self.value(value), element),
        }
    }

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

    /// The type in which values of an IR type are held. Halves that are only stored are held as their bits.
    pub(super) fn element_for(&mut self, ty: Type) -> Element {
        self.unit.preamble.extend((ty.lanes > 16).then_some(Preamble::LongVectors));
        match ty.lane() {
            Type::F16 if !self.computes_with_halves => return Element::plain(ty.to_int()),
            Type::F16 => self.unit.preamble.insert(Preamble::Halves),
            Type::F64 => self.unit.preamble.insert(Preamble::Doubles),
            _ => false,
        };
        Element::plain(ty)
    }

    pub(super) fn compute(&mut self, value: Value) -> Typed {
        let node = &self.function[value];
        let specific = match node.ty {
            ty if ty.space().is_some() => self.pointer(value),
            Type::BOOL => self.boolean(value).map(|expr| Typed::new(expr, BOOL)),
            ty if ty.is_int() => self.integer_constant(value, None).or_else(|| self.integer(value)),
            ty if ty.is_float() => self.float(value).map(|expr| Typed::new(expr, self.element_for(ty))),
            _ => self.lanewise(value),
        };
        specific.or_else(|| self.general(value)).unwrap_or_else(|| self.gap(value))
    }

    fn operands<const N: usize>(&mut self, args: &[Value]) -> [Expr; N] {
        std::array::from_fn(|index| self.value(args[index]).expr)
    }

    fn boolean(&mut self, value: Value) -> Option<Expr> {
        let node = &self.function[value];
        let args = node.args.as_slice();
        let op = match node.op {
            Op::Const(truth) => return Some(Expr::atom(truth == 1)),
            Op::Undef => return Some(Expr::atom(false)),
            Op::Not => return Some(self.value(args[0]).expr.negated()),
            Op::Eq | Op::ULt | Op::SLt if self.function[args[0]].ty.is_int() => {
                return Some(self.comparison(node.op, args));
            }
            Op::FUnordered if args[0] == args[1] => return Some(Expr::call("isnan", self.operands::<1>(args))),
            Op::FUnordered => return Some(Expr::call("isunordered", self.operands::<2>(args))),
            Op::And => Binary::And,
            Op::Or => Binary::Or,
            Op::Xor => Binary::NotEqual,
            Op::Eq | Op::FEq => Binary::Equal,
            Op::FLt => Binary::CompareFloats(Order::Less),
            Op::FLe => Binary::CompareFloats(Order::LessOrEqual),
            _ => return None,
        };
        let [left, right] = self.operands(args);
        Some(match op {
            Binary::CompareFloats(order) if self.is_steady(args[0]) => {
                Expr::binary(Binary::CompareFloats(order.mirrored()), right, left)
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
            Op::FNeg => return Some(Expr::unary(Unary::Negate, self.value(args[0]).expr)),
            Op::UToF | Op::SToF => {
                return Some(Expr::cast(type_name(element), self.exact(args[0], node.op == Op::SToF).expr));
            }
            Op::FConvert => return Some(self.float_conversion(args[0], element)),
            Op::Math(Math::Ldexp) => {
                return Some(Expr::call("ldexp", [self.value(args[0]).expr, self.value(args[1]).cast(INT).expr]));
            }
            Op::Math(function @ (Math::Flush | Math::Reciprocal | Math::FlushingExp2)) => {
                return Some(Expr::call(self.flushing(function, element), [self.value(args[0]).expr]));
            }
            Op::Math(function) => {
                return Some(Expr::call(
                    function.to_string(),
                    args.iter().map(|&arg| self.value(arg).expr).collect::<Vec<_>>(),
                ));
            }
            Op::FAdd => Binary::Add,
            Op::FSub => Binary::Sub,
            Op::FMul => Binary::Mul,
            Op::FDiv => Binary::Div,
            _ => return None,
        };
        let is_product =
            |&arg: &Value| self.function[self.function.as_unary(Op::FNeg, arg).unwrap_or(arg)].op == Op::FMul;
        if matches!(op, Binary::Add | Binary::Sub) && args.iter().any(is_product) {
            self.unit.preamble.insert(Preamble::NoContraction);
        }
        Some(match (op, self.mixed_operands(args, element).map(|operand| operand.expr)) {
            (Binary::Add, [left, Expr::Unary(Unary::Negate, right)]) => Expr::binary(Binary::Sub, left, *right),
            (_, [left, right]) => Expr::binary(op, left, right),
        })
    }

    fn float_conversion(&mut self, source: Value, element: Element) -> Expr {
        if let Some(loaded) = self.load_half(source) {
            return if element.ty.lane() == Type::F32 { loaded } else { Expr::cast(type_name(element), loaded) };
        }
        let (operand, lanes) = (self.value(source), element.ty.lanes);
        let (helper, preamble) = match (operand.element.ty.lane().is_int(), element.ty.lane().is_int()) {
            (true, _) => ("half_to_float", Preamble::FromHalf),
            (_, true) => ("float_to_half", Preamble::ToHalf),
            _ if lanes > 1 => return Expr::call(format!("convert_{}", type_name(element)), [operand.expr]),
            _ => return Expr::cast(type_name(element), operand.expr),
        };
        self.unit.preamble.insert(preamble);
        let each = |lane: u8| Expr::call(helper, [operand.expr.clone().member(component(lane.into(), lanes))]);
        if lanes > 1 {
            Expr::call(format!("({})", type_name(element)), (0..lanes).map(each))
        } else {
            Expr::call(helper, [operand.expr])
        }
    }

    /// The operations that serve several kinds of type.
    fn general(&mut self, value: Value) -> Option<Typed> {
        let node = &self.function[value];
        let (args, element) = (node.args.as_slice(), self.element_for(node.ty));
        Some(match node.op {
            Op::Undef if node.ty.is_int() => Typed::number(0),
            Op::Undef => Typed::new(Expr::cast(type_name(element), Expr::atom(0)), element),
            Op::Param(index) => match self.function.signature.params[index as usize].kind {
                ParamKind::Value(declared) => Typed::new(Expr::Var(self.params[index as usize]), declared),
                _ => return None,
            },
            Op::Member { param, offset } => self.member(param, offset, element)?,
            Op::WorkItem(query, dimension) => {
                let args = (query != Query::WorkDim).then(|| Expr::atom(dimension));
                let element = if args.is_some() { ULONG } else { UINT };
                Typed::within(Expr::call(format!("get_{query}"), args), element, (0, node.ty.mask().into()))
            }
            Op::Select if !node.ty.is_vector() => {
                let [test, then, otherwise] = self.operands(args);
                Typed::new(Expr::choice(test, then, otherwise), element)
            }
            Op::FToU | Op::FToS => {
                let element = Element { signed: node.op == Op::FToS, ..element };
                Typed::new(Expr::call(self.conversion(args[0], element), self.operands::<1>(args)), element)
            }
            Op::Math(Math::Ilogb) => Typed::new(Expr::call("ilogb", self.operands::<1>(args)), INT),
            Op::Bitcast => {
                let (source, operand) = (self.element_for(self.function[args[0]].ty).ty, self.value(args[0]));
                if source == element.ty {
                    return Some(operand);
                }
                let operand = if source.is_int() { operand.sized(source) } else { operand };
                Typed::new(Expr::call(format!("as_{}", type_name(element)), [operand.expr]), element)
            }
            Op::Vector | Op::Join => self.vector(value, element),
            Op::Swizzle(lanes) => self.swizzle(node.args[0], &lanes[..node.ty.lanes.into()]),
            Op::Geometry(function) => Typed::new(
                Expr::call(function.to_string(), args.iter().map(|&arg| self.value(arg).expr).collect::<Vec<_>>()),
                element,
            ),
            Op::Extract(lane) => {
                let Typed { expr, element, .. } = self.value(args[0]);
                let expr = match element.ty.lanes {
                    ..=16 => Expr::Member(Box::new(expr), component(lane.into(), element.ty.lanes)),
                    _ => Expr::index(expr, Expr::atom(lane)),
                };
                Typed::new(expr, element.lane())
            }
            Op::PtrToInt => self.pointer_bits(args[0])?,
            Op::Load(_) => self.load(value),
            Op::Atomic(op) => self.atomic(op, value),
            Op::Handle(index) => Typed::new(Expr::Var(self.params[index as usize]), element),
            Op::Image(op) => self.image(op, value),
            Op::Print(format) => Typed::new(self.print(format, args), element),
            Op::Invoke(callee) => {
                let args = args.iter().map(|&arg| match self.function[arg].ty.space() {
                    Some(_) => self.pointer_to(arg, Element::BYTE, false),
                    None => self.value_as(arg, UINT),
                });
                let args: Vec<Expr> = args.collect();
                Typed::new(Expr::call(self.unit.name_of(&self.function.signature.callees[callee].name), args), element)
            }
            Op::Trap => Typed::new(Expr::call("__builtin_trap", []), element),
            _ => return self.across_lanes(value),
        })
    }

    fn print(&mut self, format: u32, args: &[Value]) -> Expr {
        let format = Expr::Atom(string_literal(&self.function.signature.formats[format as usize]));
        let args = args.iter().map(|&arg| match self.function[arg].ty {
            ty if ty.is_int() => self.value(arg).sized(ty).expr,
            _ => self.value(arg).expr,
        });
        Expr::call("printf", [format].into_iter().chain(args).collect::<Vec<_>>())
    }

    /// The function that saturates floats to integers, and gives zero for a NaN as the hardware does.
    fn conversion(&mut self, floats: Value, integers: Element) -> String {
        let (to, from) = (type_name(integers), type_name(Element::plain(self.function[floats].ty)));
        if !integers.signed || !may_be_nan(self.function, floats, NAN_DEPTH) {
            return format!("convert_{to}_sat");
        }
        let before = format!("// ROCm's convert_{to}_sat does not give zero for a NaN.\n{to} ");
        let after = format!("({from} x)\n{{\n    return convert_{to}_sat(isnan(x) ? 0 : x);\n}}\n");
        self.unit.define(&format!("to_{to}"), [before, after])
    }

    /// ROCm's `native_*` functions keep denormals.
    fn flushing(&mut self, function: Math, floats: Element) -> String {
        let ty = type_name(floats);
        let (name, comment, body) = match function {
            Math::Reciprocal => (
                "gpu_reciprocal",
                "The hardware's 1 / x, which takes and gives no denormal.",
                format!(
                    "{ty} y = fabs(x) < FLT_MIN ? INFINITY : 1.0f / x;\n    \
                     return copysign(fabs(x) > 0x1p126f ? 0.0f : y, x);"
                ),
            ),
            Math::FlushingExp2 => (
                "gpu_exp2",
                "The hardware's exp2, which gives no denormal.",
                "return x < -126.0f ? 0.0f : exp2(x);".to_owned(),
            ),
            _ => (
                "flushed",
                "The hardware's approximations take a denormal for zero.",
                "return fabs(x) < FLT_MIN ? x * 0.0f : x;".to_owned(),
            ),
        };
        let text = [format!("// {comment}\n{ty} "), format!("({ty} x)\n{{\n    {body}\n}}\n")];
        self.unit.define(&ty.replace("float", &format!("{name}{}", if floats.ty.is_vector() { "_" } else { "" })), text)
    }

    /// A call that no compiler will pass over, with the instruction that it stands for.
    fn gap(&mut self, value: Value) -> Typed {
        let node = &self.function[value];
        let (name, cause) = match node.op {
            Op::Opaque(note) | Op::Gap { note, .. } | Op::Expect(note) => {
                let note = &self.function.signature.notes[note];
                (note.name.as_str(), note.cause.as_str())
            }
            Op::Member { .. } => {
                ("descriptor", "the descriptor of an image or a sampler is read in a way that is not understood")
            }
            Op::Stale => {
                ("shared_scalar", "a scalar register carries a value from code that only other lanes may have run")
            }
            Op::Address(object) if matches!(self.function.signature.objects[object].contents, Contents::Prints(_)) => {
                ("printf", "what is printed here cannot be put together again")
            }
            Op::Address(_) => ("launch_data", "the kernel's launch data is used other than by reading fixed fields"),
            Op::IntToPtr | Op::PtrToInt => ("address", "a local or private address cannot be traced to its array"),
            Op::Intrinsic(intrinsic) => {
                (intrinsic.name, "the instruction is not part of a sequence that is understood")
            }
            op => (op.name(), "this is work across the lanes of a wavefront, which is not translated"),
        };
        let args: Vec<Expr> = node.args.iter().map(|&arg| self.value(arg).expr).collect();
        let expr = self.gaps.mark(name, cause, node.origin, args);
        Typed::new(expr, if node.ty.space().is_some() { Element::BYTE } else { self.element_for(node.ty) })
    }
}

/// C converts between scalar integers by itself. Anything else of another type must be reinterpreted.
pub fn reinterpret(typed: Typed, element: Element) -> Expr {
    let converts = |ty: Type| ty.is_int() || ty == Type::BOOL;
    if typed.element == element || converts(typed.element.ty) && converts(element.ty) {
        return typed.expr;
    }
    let operand = if converts(typed.element.ty) { typed.sized(Type::int(element.ty.bytes() * 8)) } else { typed };
    Expr::call(format!("as_{}", type_name(element)), [operand.expr])
}
