//! Compilers shorten `(half)((float)x + (float)y)` to one operation on halves. Where that is all the arithmetic on halves
//! that a kernel has, it is lengthened again, so that the output needs no extension.
//!
//! ```text
//! %sum = f16 fadd %x %y    =>    %wide = f32 fadd (fconvert %x) (fconvert %y)
//!                                %sum = f16 fconvert %wide
//! ```

use crate::passes::pass::Pass;
use crate::{Builder, Function, Op, ParamKind, Type, Value};

pub const PASS: Pass = Pass::new("halves", widen);

fn computes_with_half(f: &Function, value: Value) -> bool {
    use Op::*;
    let is_half = |value: &Value| f[*value].ty == Type::F16;
    matches!(
        f[value].op,
        FAdd | FSub | FMul | FDiv | FNeg | Math(_) | FEq | FLt | FLe | FUnordered | UToF | SToF | FToU | FToS
    ) && f[value].args.iter().chain([&value]).any(is_half)
}

fn widen(b: &mut Builder) -> bool {
    let mut operations = b.live().with(b, |op| !op.is_pinned());
    operations.retain(|&value| computes_with_half(b, value));
    let rounds = |value: Value| matches!(b[value].op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv);
    // In floats, a fused operation would round twice.
    let is_fused = |value: Value| b[value].op == Op::Math(crate::Math::Fma);
    let is_chained = |&value: &Value| is_fused(value) || rounds(value) && b[value].args.iter().any(|&arg| rounds(arg));
    let takes_half = |kind: &ParamKind| matches!(kind, ParamKind::Value(element) if element.ty.lane() == Type::F16);
    if operations.iter().any(is_chained) || b.signature.params.iter().any(|param| takes_half(&param.kind)) {
        return false;
    }
    let mut replacements = Vec::new();
    for &value in &operations {
        let node = b[value].clone();
        b.origin = node.origin;
        let widened = |ty: Type| if ty == Type::F16 { Type::F32 } else { ty };
        let args: Vec<Value> = node.args.iter().map(|&arg| b.convert(Op::FConvert, widened(b[arg].ty), arg)).collect();
        let wide = b.build(node.op, widened(node.ty), &args);
        replacements.push((value, b.convert(Op::FConvert, node.ty, wide)));
    }
    replacements.into_iter().for_each(|(old, new)| b.replace(old, new));
    !operations.is_empty()
}
