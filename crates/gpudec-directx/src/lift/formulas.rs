//! What the instructions that work on each lane compute. DXBC and DXIL have the same ones.

use gpudec_ir::Builtin;
use gpudec_ir::{Builder, Geometry, Math, Op, Type, Value};

use super::emitter::Emitter;

#[derive(Clone, Copy)]
pub enum Formula {
    /// The result has the type of the first operand, or is a truth.
    Plain(Op),
    /// The result has this type.
    To(Op, Type),
    Swapped(Op),
    Negated(Op),
    /// Of floats or integers.
    MultiplyAdd,
    Custom(fn(&mut Builder, &[Value]) -> Value),
}

pub const fn math(function: Math) -> Formula {
    Formula::Plain(Op::Math(function))
}

pub const fn call(builtin: Builtin) -> Formula {
    Formula::Plain(builtin.with_sign(false))
}

pub const fn call_to(builtin: Builtin, ty: Type) -> Formula {
    Formula::To(builtin.with_sign(false), ty)
}

pub const SIGNED_LEADING_BIT: Formula = Formula::To(Builtin::LeadingBit.with_sign(true), Type::I32);

impl Formula {
    pub fn emit(self, e: &mut Emitter, args: &[Value], is_precise: bool) -> Value {
        // FXC takes most floats for numbers, and would delete a test for NaN.
        let tests_for_nan = matches!(self, Formula::Plain(Op::FEq) | Formula::Negated(Op::FEq)) && args[0] == args[1];
        let (is_precise, ty) = (is_precise || tests_for_nan || e.interface.is_strict, e[args[0]].ty);
        let args: gpudec_ir::Args =
            args.iter().map(|&arg| if is_precise && ty.is_float() { e.without_precise(arg) } else { arg }).collect();
        let result = match self {
            Formula::Plain(op) if op.is_pinned() => e.make(op, ty, &args),
            Formula::Plain(op) => e.apply(op, &args),
            Formula::To(op, ty) => e.make(op, ty, &args),
            Formula::Swapped(op) => e.apply(op, &[args[1], args[0]]),
            Formula::Negated(op) => {
                let opposite = e.apply(op, &args);
                e.not(opposite)
            }
            // Whether it rounds once or twice must then stay as the GPU has it.
            Formula::MultiplyAdd if is_precise && ty.is_float() => e.apply(Builtin::Mad.into(), &args),
            Formula::MultiplyAdd => {
                let [times, plus] = if ty.is_float() { [Op::FMul, Op::FAdd] } else { [Op::Mul, Op::Add] };
                let product = e.apply(times, &args[..2]);
                e.apply(plus, &[product, args[2]])
            }
            Formula::Custom(compute) => compute(e, &args),
        };
        if is_precise && (ty.is_float() || e[result].ty.is_float()) { e.precise(result) } else { result }
    }
}

pub fn dot(b: &mut Builder, left: &[Value], right: &[Value]) -> Value {
    let (ty, vectors) = (b[left[0]].ty, [b.vector(left), b.vector(right)]);
    b.build(Op::Geometry(Geometry::Dot), ty, &vectors)
}

fn low_mask(b: &mut Builder, ty: Type, width: Value) -> Value {
    let one = b.constant(ty, 1);
    let power = b.apply(Op::Shl, &[one, width]);
    b.apply(Op::Sub, &[power, one])
}

/// The first two operands of a bit-field instruction.
fn width_and_offset(b: &mut Builder, args: &[Value]) -> [Value; 2] {
    [args[0], args[1]].map(|count| b.resize(Type::I32, count, false))
}

pub fn unsigned_field(b: &mut Builder, args: &[Value]) -> Value {
    let [width, offset] = width_and_offset(b, args);
    let (shifted, ty) = (b.apply(Op::LShr, &[args[2], offset]), b[args[2]].ty);
    let mask = low_mask(b, ty, width);
    b.apply(Op::And, &[shifted, mask])
}

pub fn signed_field(b: &mut Builder, args: &[Value]) -> Value {
    let ty = b[args[2]].ty;
    let [width, offset] =
        width_and_offset(b, args).map(|count| b.apply_constant(Op::And, count, u64::from(ty.bits()) - 1));
    let (end, bits) = (b.apply(Op::Add, &[width, offset]), b.constant(Type::I32, ty.bits().into()));
    let end = b.apply(Op::UMin, &[end, bits]);
    let above = b.apply(Op::Sub, &[bits, end]);
    let (raised, down) = (b.apply(Op::Shl, &[args[2], above]), b.apply(Op::Add, &[above, offset]));
    let (field, is_empty, zero) =
        (b.apply(Op::AShr, &[raised, down]), b.apply_constant(Op::Eq, width, 0), b.constant(ty, 0));
    b.select(is_empty, zero, field)
}

pub fn insert_field(b: &mut Builder, args: &[Value]) -> Value {
    let ([width, offset], ty) = (width_and_offset(b, args), b[args[2]].ty);
    let mask = low_mask(b, ty, width);
    let field = b.apply(Op::And, &[args[2], mask]);
    let [field, hole] = [field, mask].map(|bits| b.apply(Op::Shl, &[bits, offset]));
    let kept = b.not(hole);
    let rest = b.apply(Op::And, &[args[3], kept]);
    b.apply(Op::Or, &[field, rest])
}

/// The first lane of `msad4` is the sum for the bytes as they stand.
pub fn masked_differences(b: &mut Builder, args: &[Value]) -> Value {
    let zero = b.constant(Type::I32, 0);
    let vectors = [args[0], b.vector(&[args[1], zero]), b.vector(&[args[2], zero, zero, zero])];
    let sums = b.build(Builtin::Msad4.into(), Type::I32.vector(4), &vectors);
    b.extract(sums, 0)
}

/// The high word of a product, from products of halves, since HLSL has no function for it.
pub fn high_product(b: &mut Builder, [x, y]: [Value; 2], signed: bool) -> Value {
    let down = if signed { Op::AShr } else { Op::LShr };
    let [[x_low, x_high], [y_low, y_high]] =
        [x, y].map(|word| [b.apply_constant(Op::And, word, 0xffff), b.apply_constant(down, word, 16)]);
    let multiply_add = |b: &mut Builder, factors: [Value; 2], addend: Value| {
        let product = b.apply(Op::Mul, &factors);
        b.apply(Op::Add, &[product, addend])
    };
    let lowest = b.apply(Op::Mul, &[x_low, y_low]);
    let carried = b.apply_constant(Op::LShr, lowest, 16);
    let first = multiply_add(b, [x_high, y_low], carried);
    let first_low = b.apply_constant(Op::And, first, 0xffff);
    let second = multiply_add(b, [x_low, y_high], first_low);
    let carries = [first, second].map(|sum| b.apply_constant(down, sum, 16));
    let carried = b.apply(Op::Add, &carries);
    multiply_add(b, [x_high, y_high], carried)
}

/// The instructions that have two results.
#[derive(Clone, Copy)]
pub enum Pair {
    /// The high word, then the low one.
    Product {
        signed: bool,
    },
    Division,
    Sum,
    Difference,
    SineAndCosine,
    Swap,
}

impl Pair {
    pub fn emit(self, b: &mut Builder, args: &[Value], which: usize) -> Value {
        let flag = |b: &mut Builder, less: Value, more: Value| {
            let truth = b.apply(Op::ULt, &[less, more]);
            b.convert(Op::ZExt, Type::I32, truth)
        };
        match (self, which) {
            (Pair::Product { signed }, 0) => high_product(b, [args[0], args[1]], signed),
            (Pair::Product { .. }, _) => b.apply(Op::Mul, args),
            (Pair::Division, _) => b.apply([Op::UDiv, Op::URem][which], args),
            (Pair::Sum, 0) => b.apply(Op::Add, args),
            (Pair::Sum, _) => {
                let sum = b.apply(Op::Add, args);
                flag(b, sum, args[0])
            }
            (Pair::Difference, 0) => b.apply(Op::Sub, args),
            (Pair::Difference, _) => flag(b, args[0], args[1]),
            (Pair::SineAndCosine, _) => b.math([Math::Sin, Math::Cos][which], args),
            (Pair::Swap, _) => choose(b, &[args[0], args[2 - which], args[1 + which]]),
        }
    }
}

/// The second operand if the first has any bit set, and otherwise the third.
pub fn choose(b: &mut Builder, args: &[Value]) -> Value {
    let condition = b.is_nonzero(args[0]);
    b.select(condition, args[1], args[2])
}

pub fn reciprocal(b: &mut Builder, args: &[Value]) -> Value {
    let ty = b[args[0]].ty;
    let one = b.float(ty, 1.0);
    b.apply(Op::FDiv, &[one, args[0]])
}
