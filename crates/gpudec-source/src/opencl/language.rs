//! What the passes need to know of OpenCL C.

use gpudec_ir::analysis::aliases::Spot;
use gpudec_ir::passes::Language;
use gpudec_ir::{Function, Math, Op, Scalar, Traits, Type, Value};

pub const LANGUAGE: Language =
    Language { traits: Traits::OPTIONAL_HALVES, is_lanewise, product_types: &[Type::F32, Type::F64] };

/// Its comparisons of vectors give masks, and its narrow integers are not promoted, so neither is made a vector.
fn is_lanewise(f: &Function, value: Value) -> bool {
    use Op::*;
    let node = &f[value];
    let all = |is_fit: fn(Type) -> bool| node.args.iter().chain([&value]).all(|&own| is_fit(f[own].ty));
    let is_number = |ty: Type| !ty.is_vector() && matches!(ty.scalar, Scalar::Int(_) | Scalar::Float(32 | 64));
    match node.op {
        Load(_) => Spot::of(f, value).is_some_and(|spot| !f[spot.base].op.is_offset()) && node.ty.is_float(),
        Math(self::Math::Ldexp | self::Math::Ilogb) => false,
        Phi => node.ty.is_float() && all(is_number),
        FAdd | FSub | FMul | FDiv | FNeg | Math(_) | UToF | SToF | FToU | FToS => all(is_number),
        FConvert => all(|ty| ty.is_float() && ty.bits() < 64),
        Add | Sub | Mul | And | Or | Xor | Not | Shl | LShr | AShr | RotateLeft | UMin | UMax | SMin | SMax
        | UClamp | SClamp | BitSelect => all(|ty| ty == Type::I32),
        _ => false,
    }
}
