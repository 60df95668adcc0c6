//! HLSL's names for the types of numbers, the heaps and the functions of a syntax tree.

use std::borrow::Cow;

use gpudec_ir::shader::{Base, Flavour, Interface, Kind, Shape};
use gpudec_ir::{AtomicOp, Builtin, Element, Fence, Fences, Math, Op, Type, WaveOp};

use super::words::{dimension_suffix, shape_name};
use crate::print::names::identifier;
use crate::syntax::{AtomicForm, CallExpr, Called};

pub fn type_name(interface: &Interface, Element { ty, signed }: Element) -> String {
    let flavour = if ty.bits() == 16 && !interface.has_native_halves { Flavour::Minimum } else { Flavour::Plain };
    shape_name(&Shape::lanes_of(Base::of(ty.lane(), signed, 0).flavoured(flavour), ty.lanes.into()))
}

pub fn heap_name(kind: Kind) -> &'static str {
    if matches!(kind, Kind::Sampler { .. }) { "SamplerDescriptorHeap" } else { "ResourceDescriptorHeap" }
}

fn builtin_name(builtin: Builtin) -> &'static str {
    use Builtin::*;
    match builtin {
        Saturate => "saturate",
        Frac => "frac",
        Rcp => "rcp",
        Mad => "mad",
        IsInf => "isinf",
        IsFinite => "isfinite",
        IsNormal => "isnormal",
        FirstBitHigh => "firstbithigh",
        FirstBitLow => "firstbitlow",
        F16ToF32 => "f16tof32",
        F32ToF16 => "f32tof16",
        AsDouble => "asdouble",
        SplitDouble => "asuint",
        Mul => "mul",
        Msad4 => "msad4",
        ColourToBytes => "D3DCOLORtoUBYTE4",
        Dot2Add => "dot2add",
        Dot4AddI8 => "dot4add_i8packed",
        Dot4AddU8 => "dot4add_u8packed",
        Pack => "pack_u8",
        PackClampU8 => "pack_clamp_u8",
        PackClampS8 => "pack_clamp_s8",
        LoadMutable => "Load",
        Tex => "",
        TexLod => "lod",
        TexGrad => "grad",
        TexBias => "bias",
        TexProj => "proj",
        Ddx => "ddx",
        Ddy => "ddy",
        DdxFine => "ddx_fine",
        DdyFine => "ddy_fine",
        Discard => "discard",
        Clip => "clip",
        _ => builtin.into(),
    }
}

/// How it ends the names of reductions and scans.
fn combination(op: AtomicOp) -> &'static str {
    match op.for_numbers(Type::I32, false) {
        AtomicOp::Mul => "Product",
        AtomicOp::UMin => "Min",
        AtomicOp::UMax => "Max",
        AtomicOp::And => "BitAnd",
        AtomicOp::Or => "BitOr",
        AtomicOp::Xor => "BitXor",
        _ => "Sum",
    }
}

fn word(called: &Called) -> Option<&'static str> {
    Some(match *called {
        Called::Min | Called::Math(Math::Fmin) => "min",
        Called::Max | Called::Math(Math::Fmax) => "max",
        Called::Abs | Called::Math(Math::Fabs) => "abs",
        Called::Clamp => "clamp",
        Called::Math(Math::Rint) => "round",
        Called::Math(Math::Mix) => "lerp",
        Called::Math(function) => function.into(),
        Called::Geometry(function) => function.into(),
        Called::PopCount => "countbits",
        Called::ReverseBits => "reversebits",
        Called::IsNan => "isnan",
        Called::Select => "select",
        Called::And => "and",
        Called::Or => "or",
        Called::Transpose => "transpose",
        Called::NonUniform => "NonUniformResourceIndex",
        Called::Print { is_error } => ["printf", "errorf"][usize::from(is_error)],
        Called::Trap => "abort",
        Called::Builtin(call, None) if call.builtin != Builtin::Unpack => builtin_name(call.builtin),
        Called::Across(Op::LaneIndex) => "WaveGetLaneIndex",
        Called::Across(Op::LaneCount) => "WaveGetLaneCount",
        Called::Across(Op::Any) => "WaveActiveAnyTrue",
        Called::Across(Op::Ballot) => "WaveActiveBallot",
        Called::Across(Op::ReadFirst) => "WaveReadLaneFirst",
        Called::Across(Op::ReadLane) => "WaveReadLaneAt",
        Called::Across(Op::Wave(op)) => match op {
            WaveOp::All => "WaveActiveAllTrue",
            WaveOp::AllEqual => "WaveActiveAllEqual",
            WaveOp::Match => "WaveMatch",
            WaveOp::IsFirst => "WaveIsFirstLane",
            WaveOp::QuadRead => "QuadReadLaneAt",
            WaveOp::QuadAcrossX => "QuadReadAcrossX",
            WaveOp::QuadAcrossY => "QuadReadAcrossY",
            WaveOp::QuadAcrossDiagonal => "QuadReadAcrossDiagonal",
            WaveOp::QuadAny => "QuadAny",
            WaveOp::QuadAll => "QuadAll",
        },
        _ => return None,
    })
}

pub fn function_name(interface: &Interface, CallExpr { called, args, prototype }: &CallExpr) -> Cow<'static, str> {
    let prefix = if args.len() > 1 { "WaveMultiPrefix" } else { "WavePrefix" };
    let memory = |fences: Fences| ["Group", "Device", "All"][fences as usize];
    let of_bytes = |verb: &str, ty: Type| match (ty.lane(), ty.lanes) {
        (Type::I32, 1) => verb.to_owned(),
        (Type::I32, lanes) => format!("{verb}{lanes}"),
        _ => format!("{verb}<{}>", type_name(interface, Element::plain(ty))),
    };
    word(called).map(Cow::from).unwrap_or_else(|| {
        Cow::from(match *called {
            Called::Reinterpret(Element { ty, .. }) => {
                format!(
                    "as{}{}",
                    if ty.lane().is_float() { "float" } else { "uint" },
                    if ty.bits() == 16 { "16" } else { "" }
                )
            }
            Called::Builtin(call, Some(dimension)) => {
                format!("tex{}{}", dimension_suffix(dimension), builtin_name(call.builtin))
            }
            Called::Builtin(call, None) => {
                format!("unpack_{0}8{0}{1}", if call.signed { 's' } else { 'u' }, prototype[1].ty.bits())
            }
            Called::LoadBytes(ty) => of_bytes("Load", ty),
            Called::StoreBytes(ty) => of_bytes("Store", ty),
            Called::Atomic(op, ty, form) => atomic_name(op, ty, form, args.len()),
            Called::Barrier(fences) => format!("{}MemoryBarrierWithGroupSync", memory(fences)),
            Called::Fence(Fence::Orders(.., fences)) => format!("{}MemoryBarrier", memory(fences)),
            Called::Across(Op::Reduce(op)) => format!("WaveActive{}", combination(op)),
            Called::Across(Op::Scan(op)) => format!("{prefix}{}", combination(op)),
            Called::Tally { is_prefix } => format!("{}CountBits", if is_prefix { prefix } else { "WaveActive" }),
            Called::Missing(ref name) => identifier(&format!("unsupported_{name}")).into_owned(),
            _ => "unsupported_function".to_owned(),
        })
    })
}

fn atomic_name(op: AtomicOp, ty: Type, form: AtomicForm, count: usize) -> String {
    let (is_method, is_compared) = (form == AtomicForm::InBytes, op == AtomicOp::CompareExchange);
    let name = match op {
        AtomicOp::SMin | AtomicOp::UMin => "Min".to_owned(),
        AtomicOp::SMax | AtomicOp::UMax => "Max".to_owned(),
        _ if is_compared && count == 3 + usize::from(is_method) => "CompareStore".to_owned(),
        _ => format!("{op:?}"),
    };
    let suffix = match ty {
        Type::I64 if is_method => "64",
        Type::F32 if is_compared && !is_method => "FloatBitwise",
        _ => "",
    };
    format!("Interlocked{name}{suffix}")
}

pub fn is_method(call: &CallExpr) -> bool {
    match call.called {
        Called::Builtin(call, _) => call.builtin.is_method(),
        _ => matches!(
            call.called,
            Called::LoadBytes(_) | Called::StoreBytes(_) | Called::Atomic(.., AtomicForm::InBytes)
        ),
    }
}
