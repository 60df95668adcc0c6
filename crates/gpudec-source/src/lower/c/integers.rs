//! Integer operations as C that is defined for every input.

use gpudec_ir::{Element, Op, Type, Value};

use super::Lowering;
use crate::lower::operators::{SMALL, function, operator};
use crate::lower::typed::{Range, Typed, common_type, fits, full_range, promoted};
use crate::syntax::{Binary, Called, Expr, Relation, Unary};

fn corners(left: Range, right: Range, op: fn(i128, i128) -> i128) -> Range {
    let all = [op(left.0, right.0), op(left.0, right.1), op(left.1, right.0), op(left.1, right.1)];
    (all.into_iter().fold(i128::MAX, i128::min), all.into_iter().fold(i128::MIN, i128::max))
}

fn union(left: Range, right: Range) -> Range {
    (left.0.min(right.0), left.1.max(right.1))
}

/// Casts one operand, or both, until C computes in `element`. A literal is the first choice, since it needs no cast.
fn compute_in(element: Element, mut operands: [Typed; 2]) -> [Typed; 2] {
    for side in if operands[1].is_literal { [1, 0] } else { [0, 1] } {
        let dominates = common_type(operands[side].element, element) != element;
        if dominates
            || common_type(operands[0].element, operands[1].element) != element
                && common_type(element, operands[1 - side].element) == element
        {
            operands[side] = std::mem::replace(&mut operands[side], Typed::number(0)).cast(element);
        }
    }
    if common_type(operands[0].element, operands[1].element) == element {
        operands
    } else {
        operands.map(|operand| operand.cast(element))
    }
}

/// Prepares operands whose result has the given range if nothing wraps. Returns them, the result's type and its range.
fn balance(ty: Type, operands: [Typed; 2], range: Range, may_overflow: bool) -> ([Expr; 2], Element, Range) {
    let needed = union(range, union(operands[0].range, operands[1].range));
    let mut element = common_type(operands[0].element, operands[1].element);
    let wraps_rightly = element.ty.bits() >= ty.bits() && !(element.signed && may_overflow);
    if !fits(needed, element) && !wraps_rightly {
        let wide = Type::int(ty.bits().max(32));
        element = Element { ty: wide, signed: needed.0 < 0 && fits(needed, Element { ty: wide, signed: true }) };
    }
    let range = if fits(needed, element) { range } else { full_range(element) };
    (compute_in(element, operands).map(|operand| operand.expr), element, range)
}

fn infix(op: Binary, ([left, right], element, range): ([Expr; 2], Element, Range)) -> Typed {
    Typed::within(Expr::binary(op, left, right), element, range)
}

impl Lowering<'_> {
    pub(super) fn integer_constant(&self, value: Value, signed: Option<bool>) -> Option<Typed> {
        let (ty, bits) = (self.function[value].ty, self.function.as_constant(value)?);
        let is_signed = signed.unwrap_or(ty.bits() >= 32 && (-SMALL..0).contains(&ty.signed(bits)));
        Some(Typed::number(if is_signed { ty.signed(bits).into() } else { bits.into() }))
    }

    /// The value as a signed or an unsigned number.
    pub(super) fn exact(&mut self, value: Value, signed: bool) -> Typed {
        let element = Element { ty: self.function[value].ty, signed };
        self.integer_constant(value, Some(signed)).unwrap_or_else(|| self.value(value).exact(element))
    }

    /// Two exact readings that C's conversions leave exact.
    fn exact_pair(&mut self, args: &[Value], signed: bool) -> [Typed; 2] {
        let operands = [0, 1].map(|side| self.exact(args[side], signed));
        let element = common_type(operands[0].element, operands[1].element);
        if fits(union(operands[0].range, operands[1].range), element) {
            return operands;
        }
        compute_in(promoted(Element { ty: self.function[args[0]].ty, signed }), operands)
    }

    pub(super) fn integer(&mut self, value: Value) -> Option<Typed> {
        let node = &self.function[value];
        let (ty, args) = (node.ty, node.args.as_slice());
        let signed = node.op.reading() == Some(true);
        Some(match node.op {
            Op::Add | Op::Sub | Op::Mul => self.arithmetic(node.op, ty, args),
            Op::And | Op::Or | Op::Xor => self.bitwise(operator(node.op)?, ty, args),
            Op::Shl if self.is_scaling(value) => {
                let (operand, factor) = (self.value(args[0]), Typed::number(1 << self.function.as_constant(args[1])?));
                let range = corners(operand.range, factor.range, i128::saturating_mul);
                infix(Binary::Mul, balance(ty, [operand, factor], range, true))
            }
            Op::Shl | Op::LShr | Op::AShr => self.shift(node.op, ty, args),
            Op::Not => {
                let operand = self.value(args[0]);
                let is_too_narrow = !promoted(operand.element).signed && operand.element.ty.bits() < ty.bits();
                let Typed { expr, element, range, .. } = if is_too_narrow { operand.sized(ty) } else { operand };
                Typed::within(Expr::unary(Unary::Complement, expr), promoted(element), (!range.1, !range.0))
            }
            Op::UDiv | Op::SDiv | Op::URem | Op::SRem => {
                let [left, right] = self.exact_pair(args, signed);
                let (element, reach) = (common_type(left.element, right.element), left.range.1.max(-left.range.0));
                let range = if left.range.0 >= 0 && right.range.0 >= 0 { (0, reach) } else { (-reach, reach) };
                infix(operator(node.op)?, ([left.expr, right.expr], element, range))
            }
            Op::ByteSwap => {
                let bytes = self.value(args[0]).sized(ty).expr.reinterpreted(Element::BYTE.vector(4));
                Typed::new(bytes.lanes(&[3, 2, 1, 0], 4).reinterpreted(Element::UINT), Element::UINT)
            }
            Op::Abs => Typed::new(self.built_in(Called::Abs, Element { ty, signed }, args).expr, Element::plain(ty)),
            Op::Clz | Op::PopCount => {
                let operand = self.value(args[0]).sized(ty);
                Typed::new(
                    Expr::call(
                        if node.op == Op::Clz { Called::LeadingZeros } else { Called::PopCount },
                        [operand.expr],
                    ),
                    operand.element,
                )
            }
            Op::Pack => {
                Typed::new(self.built_in(Called::Upsample, Element::UINT, &[args[1], args[0]]).expr, Element::plain(ty))
            }
            Op::High => {
                let Typed { expr, element, range, .. } = self.value(args[0]).sized(Type::I64);
                Typed::within(expr >> Expr::int(32), element, (range.0 >> 32, range.1 >> 32))
            }
            Op::Trunc => self.value(args[0]),
            Op::ZExt if self.function[args[0]].ty == Type::BOOL => Typed::new(self.value(args[0]).expr, Element::BOOL),
            Op::ZExt | Op::SExt => self.exact(args[0], signed),
            Op::Select => {
                let (test, operands) = (self.value(args[0]).expr, [self.value(args[1]), self.value(args[2])]);
                let range = union(operands[0].range, operands[1].range);
                let ([then, otherwise], element, range) = balance(ty, operands, range, false);
                Typed::within(Expr::choice(test, then, otherwise), element, range)
            }
            Op::Math(_) => return None,
            op => self.built_in(function(op)?, Element { ty, signed }, args),
        })
    }

    /// Whether a left shift is more likely a multiplication of the source: a small one, that only goes into sums and indices.
    fn is_scaling(&self, shift: Value) -> bool {
        let is_small = self.function.as_constant(self.function[shift].args[1]).is_some_and(|count| count <= 10);
        is_small
            && self.users[shift].iter().all(|&user| {
                matches!(
                    self.function[user].op,
                    Op::Add
                        | Op::Sub
                        | Op::Index(_)
                        | Op::Row(_)
                        | Op::Field { .. }
                        | Op::ZExt
                        | Op::SExt
                        | Op::Store(_)
                )
            })
    }

    /// An overloaded function, whose arguments must all have its type.
    fn built_in(&mut self, called: Called, element: Element, args: &[Value]) -> Typed {
        let args: Vec<Expr> = args.iter().map(|&arg| self.value(arg).cast(element).expr).collect();
        Typed::new(Expr::call(called, args), element)
    }

    fn arithmetic(&mut self, op: Op, ty: Type, args: &[Value]) -> Typed {
        let (left, mut right) = (self.value(args[0]), self.value(args[1]));
        if op == Op::Sub && self.function.is_constant(args[0], 0) {
            let range = (-right.range.1, -right.range.0);
            let is_safe = fits(range, promoted(right.element))
                || !right.element.signed && right.element.ty.bits() >= ty.bits().max(32);
            let operand = if is_safe { right } else { right.cast(Element::plain(Type::int(ty.bits().max(32)))) };
            return Typed::within(-operand.expr, promoted(operand.element), (-operand.range.1, -operand.range.0));
        }
        let subtracts = op == Op::Add && right.is_literal && right.range.0 < 0;
        if subtracts {
            right = Typed::number(-right.range.0);
        }
        let (op, exactly): (Binary, fn(i128, i128) -> i128) = match op {
            Op::Mul => (Binary::Mul, i128::saturating_mul),
            Op::Add if !subtracts => (Binary::Add, i128::saturating_add),
            _ => (Binary::Sub, i128::saturating_sub),
        };
        let range = corners(left.range, right.range, exactly);
        infix(op, balance(ty, [left, right], range, true))
    }

    fn bitwise(&mut self, op: Binary, ty: Type, args: &[Value]) -> Typed {
        let operands = [0, 1].map(|side| self.value(args[side]).in_hexadecimal());
        let (low, high) = union(operands[0].range, operands[1].range);
        let reach = (high.max(!low).unsigned_abs() + 1).next_power_of_two() as i128;
        let non_negative = operands.iter().filter(|operand| operand.range.0 >= 0).map(|operand| operand.range.1).min();
        let mask = if op == Binary::BitAnd { non_negative } else { None };
        let range = mask.map_or((if low < 0 { -reach } else { 0 }, reach - 1), |most| (0, most));
        let (operands, element, balanced) = balance(ty, operands, range, false);
        infix(op, (operands, element, if mask.is_some() { range } else { balanced }))
    }

    /// The language takes a count modulo the width of the promoted operand, and shifts signed values like unsigned ones.
    fn shift(&mut self, op: Op, ty: Type, args: &[Value]) -> Typed {
        let mut operand = if op == Op::Shl { self.value(args[0]) } else { self.exact(args[0], op == Op::AShr) };
        let mut count = self.value(args[1]).expr;
        let (known, width) = (self.function.known(args[1]), u64::from(ty.bits()));
        let counts: Range =
            if known.max < width { (known.ones.into(), known.max.into()) } else { (0, (width - 1).into()) };
        let shifted = |range: Range| match op {
            Op::Shl => corners(range, counts, |x, count| x.saturating_mul(1 << count)),
            _ => corners(range, counts, |x, count| x >> count),
        };
        let own = promoted(operand.element);
        let own_width = u64::from(own.ty.bits());
        if ty.bits() < 32 && known.max >= width {
            count = count & Expr::int(ty.bits() - 1);
        } else if own_width != width
            && (known.max >= width.min(own_width) || own_width < width && !fits(shifted(operand.range), own))
        {
            operand = operand.sized(ty);
        }
        let op = if op == Op::Shl { Binary::Shl } else { Binary::Shr };
        infix(op, ([operand.expr, count], promoted(operand.element), shifted(operand.range)))
    }

    pub(super) fn comparison(&mut self, op: Op, args: &[Value]) -> Expr {
        if op == Op::Eq {
            let [left, right] = self.equality_operands(args);
            return Expr::binary(Binary::Equal, left, right);
        }
        let [left, right] = self.exact_pair(args, op == Op::SLt);
        if self.varies_less(args[0], args[1]) || left.is_literal {
            return Expr::binary(Binary::Compare(Relation::Greater), right.expr, left.expr);
        }
        Expr::binary(Binary::Compare(Relation::Less), left.expr, right.expr)
    }

    fn equality_operands(&mut self, args: &[Value]) -> [Expr; 2] {
        let ty = self.function[args[0]].ty;
        let args = if self.varies_less(args[0], args[1]) { [args[1], args[0]] } else { [args[0], args[1]] };
        let operands = args.map(|arg| self.value(arg));
        if common_type(operands[0].element, operands[1].element).ty == ty {
            return operands.map(|operand| operand.expr);
        }
        let is_exact = |signed: bool| {
            operands.iter().all(|operand| operand.is_literal || fits(operand.range, Element { ty, signed }))
        };
        self.exact_pair(&args, is_exact(true) && !is_exact(false)).map(|operand| operand.expr)
    }
}
