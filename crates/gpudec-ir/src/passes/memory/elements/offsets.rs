//! Dividing a byte offset by the size of an element.

use crate::analysis::{Linear, Term};
use crate::{Builder, Element, Function, Op, Space, Value};

/// The most local memory that a work-group has on any GPU.
const LOCAL_MEMORY: u32 = 1 << 18;

/// A base, moved by a number of bytes.
pub struct MovedBase {
    pub base: Value,
    pub bytes: Value,
}

impl MovedBase {
    pub fn of(function: &Function, pointer: Value) -> Option<MovedBase> {
        function.as_op(Op::Index(Element::BYTE), pointer).map(|[base, bytes]| MovedBase { base, bytes })
    }

    /// The offset, opened only as far as it takes to see multiples of `stride`.
    fn sum(&self, function: &Function, stride: u32) -> Linear {
        let is_finer = |value: Value, scale: u64| {
            let adds_constant = function.with_constant(Op::Add, value).is_some();
            !scale.is_multiple_of(stride.into()) || adds_constant
        };
        Linear::partial_sum(function, function[self.bytes].ty, &[(self.bytes, 1)], is_finer)
    }

    /// What is left over after whole strides, if that is a constant.
    pub fn remainder(&self, function: &Function, stride: u32) -> Option<u32> {
        let sum = self.sum(function, stride);
        let zeros = |value: Value| function.known(value).trailing_zeros();
        let is_multiple = |&(term, scale): &(Term, u64)| {
            let own = match term {
                Term::Value(value) => zeros(value),
                Term::Product(left, right) => zeros(left) + zeros(right),
            };
            own + scale.trailing_zeros() >= stride.ilog2()
        };
        sum.terms.iter().all(is_multiple).then_some((sum.constant % u64::from(stride)) as u32)
    }

    pub fn is_multiple_of(&self, function: &Function, stride: u32) -> bool {
        self.remainder(function, stride) == Some(0)
    }

    /// A pointer to the element that holds the byte `further` bytes on.
    pub fn pointer(&self, b: &mut Builder, element: Element, further: u32) -> Value {
        let index = self.index(b, element.stride(), further);
        b.index(element, self.base, index)
    }

    fn index(&self, b: &mut Builder, stride: u32, further: u32) -> Value {
        let (sum, shift) = (self.sum(b, stride), stride.ilog2());
        let in_bytes = |b: &mut Builder| {
            let bytes = b.apply_constant(Op::Add, self.bytes, further.into());
            b.apply_constant(Op::AShr, bytes, shift.into())
        };
        if self.remainder(b, stride).is_none() {
            return in_bytes(b);
        }
        let mut index = Linear::zero(sum.ty);
        index.constant = (sum.ty.signed(sum.constant.wrapping_add(further.into())) >> shift) as u64 & sum.ty.mask();
        for &(term, scale) in &sum.terms {
            let from_scale = scale.trailing_zeros().min(shift);
            let term = sum.build_term(b, term);
            let divided = divide(b, term, shift - from_scale, 3);
            index.add(Term::Value(divided), (sum.ty.signed(scale) >> from_scale) as u64);
        }
        // A 32-bit address wraps, which drops the top bits of an index. Unless they are known, they must be dropped here.
        let (low, high) = index.range(b);
        let limit = i128::from(sum.ty.sign_bit() >> shift);
        let value = index.build(b);
        if sum.ty.bits() == 64 || -limit <= low && high < limit {
            return value;
        }
        let size = match b[self.base].op {
            Op::Address(object) => b.signature.objects[object].size,
            Op::Param(_) => LOCAL_MEMORY,
            _ => return in_bytes(b),
        };
        // HIP's local memory of dynamic size follows the array, and must not be folded onto it.
        let is_past_end = sum.ty.signed(sum.constant) >= size.into() && b[self.base].ty.space() == Some(Space::Local);
        if is_past_end && b.signature.has_host_variables {
            return value;
        }
        b.apply_constant(Op::And, value, u64::from(size.div_ceil(stride)).next_power_of_two() - 1)
    }
}

/// Divides a multiple of `2^shift`, as deep inside as possible, where that meets the shift that scaled it.
fn divide(b: &mut Builder, value: Value, shift: u32, depth: u32) -> Value {
    let (node, count) = (b[value].clone(), u64::from(shift));
    let is_non_negative = b.known(value).is_non_negative(node.ty);
    let operand = node.args.get(1).and_then(|&operand| b.as_constant(operand));
    match (node.op, operand) {
        _ if shift == 0 || depth == 0 => {}
        (Op::ZExt, _) if b[node.args[0]].ty.is_int() && shift < b[node.args[0]].ty.bits() => {
            let inner = node.args[0];
            let narrow = match b.known(inner).is_non_negative(b[inner].ty) {
                true => divide(b, inner, shift, depth - 1),
                false => b.apply_constant(Op::LShr, inner, count),
            };
            return b.resize(node.ty, narrow, false);
        }
        (Op::And, Some(mask)) if is_non_negative => {
            let moved = b.apply_constant(Op::LShr, node.args[0], count);
            return b.apply_constant(Op::And, moved, mask >> shift);
        }
        (Op::Xor | Op::Or | Op::Add, _) if is_non_negative => {
            let divides =
                |&arg: &Value| b.known(arg).trailing_zeros() >= shift && b.known(arg).is_non_negative(node.ty);
            if node.args.iter().all(divides) {
                let operands = [0, 1].map(|index| divide(b, node.args[index], shift, depth - 1));
                return b.apply(node.op, &operands);
            }
        }
        _ => {}
    }
    b.apply_constant(Op::AShr, value, count)
}
