//! HLSL's words for the types, the numbers and the functions of a syntax tree.

use std::borrow::Cow;
use std::fmt::Write;

use gpudec_ir::shader::{Base, Flavour, Interface, Kind, MeshPart, Port, Primitive, Shape};
use gpudec_ir::{AtomicOp, Builtin, Element, Fence, Fences, Math, Op, Type, WaveOp, float_value};

use super::scope::{Scope, wrapped};
use super::types::around_semantic;
use super::words::{dimension_suffix, shape_name};
use crate::print::names::identifier;
use crate::print::{Arguments, MemberName, Spelling, Style, digits};
use crate::syntax::{AtomicForm, CallExpr, Called, Expr, Global, Literal, Local, SharedStruct, Storage, Ty};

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

impl Spelling for Scope<'_> {
    fn style(&self) -> Style {
        Style {
            // A compiler would try to unroll what the binary has as a loop.
            loop_attribute: "[loop] ",
            // Before model 4 a boolean register can only be branched on, and not computed with.
            branch_attribute: if self.interface.model < 4 { "[branch] " } else { "" },
            keeps_counters: true,
            casts_vectors: false,
        }
    }

    fn ty(&self, ty: &Ty, out: &mut String) {
        match *ty {
            Ty::Shape(ref shape) => out.push_str(&shape_name(shape)),
            Ty::Declared(id) => out.push_str(&self.declared[id].ty),
            Ty::Item(id) => out.push_str(&self.declared[id].contents),
            Ty::Packed { signed } => out.push_str(if signed { "int8_t4_packed" } else { "uint8_t4_packed" }),
            _ => out.push_str(&type_name(self.interface, ty.as_number().unwrap_or_default())),
        }
    }

    fn declaration(&self, local: &Local, name: &str, out: &mut String) {
        let (Ty::Declared(id), Storage::Interface(_)) = (&local.ty, local.storage) else {
            out.push_str(if local.storage == Storage::Precise { "precise " } else { "" });
            self.ty(&local.ty, out);
            return out.extend([" ", name]);
        };
        let (variable, ty, dimensions) =
            (&self.interface.variables[*id], &self.declared[*id].ty, &self.declared[*id].dimensions);
        let [mode, semantic] = around_semantic(variable.semantic.as_ref());
        _ = match variable.kind {
            Kind::Port(Port::Vertices(primitive)) => {
                write!(
                    out,
                    "{} {ty} {name}{dimensions}",
                    ["point", "line", "triangle", "lineadj", "triangleadj"][primitive as usize]
                )
            }
            Kind::Port(port @ (Port::InputPatch | Port::OutputPatch)) => {
                write!(out, "{port:?}<{ty}, {}> {name}", variable.shape.elements().map_or(0, |parts| parts.1))
            }
            Kind::Port(Port::Payload) => write!(out, "in payload {ty} {name}"),
            Kind::Port(Port::Stream(primitive @ (Primitive::Point | Primitive::Line | Primitive::Triangle))) => {
                write!(out, "inout {primitive:?}Stream<{ty}> {name}")
            }
            Kind::Port(Port::Mesh(part)) => {
                let part = match part {
                    MeshPart::Vertices => "vertices",
                    MeshPart::Primitives => "primitives",
                    MeshPart::Indices => "indices",
                };
                write!(out, "out {part} {ty} {name}{dimensions}")
            }
            Kind::Port(Port::Input | Port::System) => write!(out, "{mode}{ty} {name}{dimensions}{semantic}"),
            _ => write!(out, "{ty} {name}{dimensions}"),
        };
    }

    fn literal(&self, literal: Literal, out: &mut String) {
        let Literal { bits, element, is_loose, .. } = literal;
        match element.ty {
            Type::BOOL => out.push_str(if bits == 1 { "true" } else { "false" }),
            Type::F64 => _ = write!(out, "{:?}L", f64::from_bits(bits)),
            Type::F32 => {
                _ = write!(out, "{:?}{}", float_value(Type::F32, bits) as f32, if is_loose { "" } else { "f" })
            }
            ty => {
                digits(literal, out);
                out.push_str([["u", ""], ["ull", "ll"]][usize::from(ty == Type::I64)][usize::from(element.signed)]);
            }
        }
    }

    fn global(&self, global: Global, out: &mut String) {
        match global {
            Global::Interface(id) => out.push_str(&self.declared[id].name),
            Global::Heap(id) => out.push_str(heap_name(self.interface.variables[id].kind)),
            Global::Defined(_) => {}
        }
    }

    fn is_method(&self, call: &CallExpr) -> bool {
        is_method(call)
    }

    fn function(&self, call: &CallExpr, out: &mut String) -> Arguments {
        match &call.called {
            Called::Construct(ty) => self.ty(ty, out),
            _ => out.push_str(&self.name_of(call)),
        }
        if matches!(call.called, Called::Builtin(own, _) if own.builtin == Builtin::Discard) {
            Arguments::None
        } else {
            Arguments::Plain
        }
    }

    fn member(&self, whole: &Expr, index: usize, SharedStruct(definition): &SharedStruct) -> MemberName<'_> {
        if let Expr::Global(Global::Interface(id)) = *(if let Expr::Index(parts) = whole { &parts[0] } else { whole }) {
            let variable = &self.interface.variables[id];
            if matches!(whole, Expr::Index(_)) == variable.count.is_some() {
                if let Some(line) = self.declared[id].members.get(index) {
                    return MemberName::Alone(&line.name);
                }
                if wrapped(self.interface, variable).is_some() {
                    return MemberName::Unsaid;
                }
            }
        }
        // A struct that got resources as further members has the same names for its others.
        let own = || identifier(&definition.members[index].name).into_owned().into();
        MemberName::Dotted(self.structs.member_name(definition, index).map_or_else(own, Cow::from))
    }
}
