//! OpenCL C's words for the types, the numbers and the functions.

use std::borrow::Cow;
use std::fmt::Write;

use gpudec_ir::shader::Dimension;
use gpudec_ir::{
    AtomicOp, Builtin, Element, Fence, Fences, Handle, Math, Op, Order, Scalar, Scope, Signature, Space, Type,
    Vocabulary, float_bits, float_value,
};
use rustc_hash::FxHashMap;

use crate::print::names::identifier;
use crate::print::{Arguments, Spelling, Style, digits};
use crate::syntax::{
    AtomicForm, CallExpr, Called, DefinitionId, Global, Helper, Literal, Local, Notation, Pointee, Pointer, Storage, Ty,
};

pub struct OpenCl<'a> {
    pub vocabulary: &'a Vocabulary,
    pub signature: &'a Signature,
    /// Of the function's definitions, by their ids.
    pub names: &'a [String],
    /// Of the program's functions, by their symbols.
    pub functions: &'a FxHashMap<String, String>,
}

pub fn write_element(element: Element, out: &mut String) {
    let name = match element.ty.scalar {
        Scalar::Bool => "bool",
        Scalar::Float(16) => "half",
        Scalar::Float(32) => "float",
        Scalar::Float(_) => "double",
        Scalar::Int(8) => "uchar",
        Scalar::Int(16) => "ushort",
        Scalar::Int(32) => "uint",
        Scalar::Int(_) | Scalar::Pointer(_) => "ulong",
        Scalar::Void => "void",
    };
    out.push_str(if element.signed { name.trim_start_matches('u') } else { name });
    write_lanes(element.ty.lanes, out);
}

fn write_lanes(lanes: u8, out: &mut String) {
    if lanes > 1 {
        out.push_str(itoa::Buffer::new().format(lanes));
    }
}

pub fn type_name(element: Element) -> String {
    let mut name = String::new();
    write_element(element, &mut name);
    name
}

pub fn handle_name(handle: Handle) -> &'static str {
    let Handle::Image { dimension, is_written } = handle else { return "sampler_t" };
    let name = match dimension {
        Dimension::Buffer => "write_only image1d_buffer_t",
        Dimension::Texture1D => "write_only image1d_t",
        Dimension::Texture1DArray => "write_only image1d_array_t",
        Dimension::Texture2DArray => "write_only image2d_array_t",
        Dimension::Texture3D => "write_only image3d_t",
        _ => "write_only image2d_t",
    };
    if is_written { name } else { name.trim_start_matches("write_only ") }
}

/// A large or small power of two has no short decimal form, and some numbers have names.
fn float(ty: Type, bits: u64, out: &mut String) {
    use std::f64::consts::*;
    #[rustfmt::skip]
    const NAMES: [(&str, f64); 11] = [
        ("PI", PI), ("PI_2", FRAC_PI_2), ("PI_4", FRAC_PI_4), ("1_PI", FRAC_1_PI), ("2_PI", FRAC_2_PI), ("E", E),
        ("LOG2E", LOG2_E), ("LN2", LN_2), ("LN10", LN_10), ("SQRT2", SQRT_2), ("SQRT1_2", FRAC_1_SQRT_2),
    ];
    let (number, infinity, is_single) = (float_value(ty, bits), float_bits(ty, f64::INFINITY), ty == Type::F32);
    let [suffix, name_suffix, family] = if is_single { ["f", "_F", "FLT"] } else { ["", "", "DBL"] };
    _ = match NAMES.iter().find(|named| float_bits(ty, named.1) == bits) {
        Some((name, _)) => write!(out, "M_{name}{name_suffix}"),
        None if bits == infinity => write!(out, "INFINITY"),
        None if bits == infinity - 1 => write!(out, "{family}_MAX"),
        None if bits == infinity & infinity.wrapping_neg() => write!(out, "{family}_MIN"),
        None if bits != 0 && bits & !infinity == 0 && !(0.0001..3e7).contains(&number) => {
            write!(out, "0x1p{}{suffix}", libm::ilogb(number))
        }
        None if is_single => write!(out, "{:?}f", number as f32),
        None => write!(out, "{number:?}"),
    };
}

fn atomic_name(op: AtomicOp) -> &'static str {
    match op {
        AtomicOp::Add | AtomicOp::FAdd => "add",
        AtomicOp::SMin | AtomicOp::UMin | AtomicOp::FMin => "min",
        AtomicOp::SMax | AtomicOp::UMax | AtomicOp::FMax => "max",
        AtomicOp::Exchange => "xchg",
        AtomicOp::CompareExchange => "cmpxchg",
        AtomicOp::CountUp => "count_up",
        AtomicOp::CountDown => "count_down",
        _ => op.into(),
    }
}

/// What it would like to be called, and what a reader should know of it.
pub fn helper_name(helper: Helper) -> (String, Option<&'static str>) {
    let (name, comment): (Cow<str>, _) = match helper {
        Helper::Atomic { op, space, element, .. } => {
            (format!("{space}_atomic_{}_{}", atomic_name(op), type_name(element)).into(), None)
        }
        Helper::SystemAtomic(op, element) => {
            (format!("system_atomic_{}_{}", atomic_name(op), type_name(element)).into(), None)
        }
        Helper::ReadTexel { .. } => ("read_texel".into(), None),
        Helper::WriteTexel { .. } => ("write_texel".into(), None),
        Helper::WaveBarrier => {
            ("wave_barrier".into(), Some("Orders the accesses of the lanes of one wavefront. It costs no instruction."))
        }
        Helper::InEachLane => {
            ("in_each_lane".into(), Some("Hides from the compiler that all lanes have the same number."))
        }
        Helper::OpaqueTrue { .. } => (
            "opaque_true".into(),
            Some("Keeps what precedes it inside its loop, where only one round's lanes are active."),
        ),
        Helper::Combine { op, element, is_scan, .. } => (
            format!("wave_{}_{}_{}", if is_scan { "scan" } else { "reduce" }, atomic_name(op), type_name(element))
                .into(),
            None,
        ),
        Helper::ToInteger { to, .. } => {
            (format!("to_{}", type_name(to)).into(), Some("A library's conversion may not give zero for a NaN."))
        }
        Helper::Flushing(function, element) => {
            let (name, comment) = match function {
                Math::Reciprocal => ("gpu_reciprocal", "The hardware's 1 / x, which takes and gives no denormal."),
                Math::FlushingExp2 => ("gpu_exp2", "The hardware's exp2, which gives no denormal."),
                _ => ("flushed", "The hardware's approximations take a denormal for zero."),
            };
            (
                if element.ty.is_vector() { format!("{name}_{}", element.ty.lanes).into() } else { name.into() },
                Some(comment),
            )
        }
        Helper::FromHalf => ("half_to_float".into(), None),
        Helper::ToHalf => ("float_to_half".into(), None),
    };
    (name.into_owned(), comment)
}

fn fence_flags(fences: Fences) -> &'static str {
    match fences {
        Fences::Local => "CLK_LOCAL_MEM_FENCE",
        Fences::Global => "CLK_GLOBAL_MEM_FENCE",
        Fences::Both => "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE",
    }
}

fn image_suffix(element: Element) -> &'static str {
    match element {
        Element::INT => "i",
        Element::UINT => "ui",
        _ => "f",
    }
}

impl OpenCl<'_> {
    fn name(&self, id: DefinitionId) -> &str {
        &self.names[id.0 as usize]
    }

    /// Those that take further arguments of their own.
    fn with_settings(&self, called: &Called) -> Option<(Cow<'static, str>, Cow<'static, str>)> {
        const SYSTEM: &str = "__ATOMIC_RELAXED, __MEMORY_SCOPE_SYSTEM";
        Some(match *called {
            Called::Barrier(fences) => ("barrier".into(), fence_flags(fences).into()),
            Called::Fence(Fence::Orders(_, Scope::Group, fences)) => ("mem_fence".into(), fence_flags(fences).into()),
            Called::Fence(Fence::Orders(order, scope, fences)) => {
                let order = if order == Order::AcquireRelease { "acq_rel".to_owned() } else { order.to_string() };
                let scope = if scope == Scope::System { "all_svm_devices" } else { "device" };
                (
                    "atomic_work_item_fence".into(),
                    format!("{}, memory_order_{order}, memory_scope_{scope}", fence_flags(fences)).into(),
                )
            }
            Called::WaveFence(order) => {
                let [name, scope] = self.vocabulary.wave_fence;
                (name.into(), format!("__ATOMIC_{}, {scope}", order.to_string().to_uppercase()).into())
            }
            Called::Across(Op::LaneIndex) => self.vocabulary.lane_index.map(Cow::from).into(),
            Called::Atomic(AtomicOp::CompareExchange, _, AtomicForm::System) => {
                ("__scoped_atomic_compare_exchange_n".into(), format!("false, __ATOMIC_RELAXED, {SYSTEM}").into())
            }
            Called::Atomic(AtomicOp::Exchange, _, AtomicForm::System) => {
                ("__scoped_atomic_exchange_n".into(), SYSTEM.into())
            }
            Called::Atomic(op, _, AtomicForm::System) => {
                (format!("__scoped_atomic_fetch_{}", atomic_name(op)).into(), SYSTEM.into())
            }
            _ => return None,
        })
    }

    /// Those that are one word.
    fn word(&self, called: &Called) -> Option<&str> {
        Some(match *called {
            Called::Min => "min",
            Called::Max => "max",
            Called::Clamp => "clamp",
            Called::Abs => "abs",
            Called::MulHigh => "mul_hi",
            Called::AddSaturated => "add_sat",
            Called::SubSaturated => "sub_sat",
            Called::Rotate => "rotate",
            Called::BitSelect => "bitselect",
            Called::LeadingZeros => "clz",
            Called::PopCount => "popcount",
            Called::Upsample => "upsample",
            Called::IsNan => "isnan",
            Called::IsUnordered => "isunordered",
            Called::Math(function) => function.into(),
            Called::Geometry(function) => function.into(),
            Called::Print { .. } => "printf",
            Called::Trap => "__builtin_trap",
            Called::Builtin(call, _) => match call.builtin {
                Builtin::Width => "get_image_width",
                Builtin::Height => "get_image_height",
                Builtin::Depth => "get_image_depth",
                Builtin::Layers => "get_image_array_size",
                Builtin::ChannelType => "get_image_channel_data_type",
                Builtin::ChannelOrder => "get_image_channel_order",
                _ => return None,
            },
            Called::Across(Op::ReadFirst) => self.vocabulary.read_first,
            Called::Across(Op::ReadLane) => self.vocabulary.read_lane,
            Called::Across(Op::WaveBarrier) => self.vocabulary.wave_barrier,
            Called::Helper(id) => self.name(id),
            Called::Own(id) => self.functions.get(&self.signature.callees[id].name)?,
            Called::Vendor(id) => &self.signature.callees[id].name,
            _ => return None,
        })
    }
}

impl Spelling for OpenCl<'_> {
    fn style(&self) -> Style {
        Style { casts_vectors: true, ..Style::default() }
    }

    fn ty(&self, ty: &Ty, out: &mut String) {
        match *ty {
            Ty::Size => out.push_str("size_t"),
            Ty::Pointer(Pointer { space, pointee, qualifiers }) => {
                out.extend([if qualifiers.volatile { "volatile __" } else { "__" }, space.into()]);
                out.push_str(if qualifiers.constant && space != Space::Constant { " const " } else { " " });
                match pointee {
                    Pointee::Number(element) => write_element(element, out),
                    Pointee::Record(id) => out.push_str(self.name(id)),
                }
                out.push_str(if qualifiers.restrict { " *restrict" } else { " *" });
            }
            Ty::Array(array) => {
                out.push_str(if array.space == Space::Local { "__local " } else { "" });
                write_element(array.element, out);
            }
            Ty::Record(id) => out.push_str(self.name(id)),
            Ty::Handle(handle) => out.push_str(handle_name(handle)),
            _ => write_element(ty.as_number().unwrap_or_default(), out),
        }
    }

    fn declaration(&self, local: &Local, name: &str, out: &mut String) {
        out.push_str(if local.storage == Storage::Volatile { "volatile " } else { "" });
        self.ty(&local.ty, out);
        out.push_str(if out.ends_with('*') { "" } else { " " });
        out.push_str(name);
        if let Ty::Array(array) = local.ty {
            [array.count].into_iter().chain(array.columns).for_each(|count| _ = write!(out, "[{count}]"));
        }
    }

    fn literal(&self, literal: Literal, out: &mut String) {
        let Literal { bits, element: Element { ty, signed }, notation, .. } = literal;
        match ty {
            Type::BOOL => out.push_str(if bits == 1 { "true" } else { "false" }),
            Type::F32 | Type::F64 => float(ty, bits, out),
            _ if notation == Notation::Channel => {
                let number = bits as usize % 16 - 7;
                _ = write!(out, "CLK_{}_INT{}", ["SIGNED", "UNSIGNED"][number / 3], 8 << (number % 3));
            }
            _ if signed && bits == ty.sign_bit() => out.push_str(if ty == Type::I64 { "LONG_MIN" } else { "INT_MIN" }),
            _ => {
                digits(literal, out);
                out.push_str([["u", ""], ["UL", "L"]][usize::from(ty == Type::I64)][usize::from(signed)]);
            }
        }
    }

    fn global(&self, global: Global, out: &mut String) {
        if let Global::Defined(id) = global {
            out.push_str(self.name(id));
        }
    }

    fn function(&self, call: &CallExpr, out: &mut String) -> Arguments {
        if let Some(word) = self.word(&call.called) {
            out.push_str(word);
            return Arguments::Plain;
        }
        if let Some((name, settings)) = self.with_settings(&call.called) {
            out.push_str(&name);
            return Arguments::Followed(settings);
        }
        let mut around = |before: &str, element: Element, after: &str| {
            out.push_str(before);
            write_element(element, out);
            out.push_str(after);
        };
        match call.called {
            Called::Construct(ref ty) => around("(", ty.as_number().unwrap_or_default(), ")"),
            Called::Reinterpret(element) => around("as_", element, ""),
            Called::Convert(element) => around("convert_", element, ""),
            Called::ConvertSaturated(element) => around("convert_", element, "_sat"),
            Called::Load { lanes, halves } | Called::Store { lanes, halves } => {
                out.extend([
                    if matches!(call.called, Called::Load { .. }) { "vload" } else { "vstore" },
                    if halves { "_half" } else { "" },
                ]);
                write_lanes(lanes, out);
            }
            Called::Atomic(op, ty, form) => {
                let step = if op == AtomicOp::Add { "inc" } else { "dec" };
                out.extend([
                    if ty.bits() == 64 { "atom_" } else { "atomic_" },
                    if form == AtomicForm::Step { step } else { atomic_name(op) },
                ]);
            }
            Called::ReadImage(element) => out.extend(["read_image", image_suffix(element)]),
            Called::WriteImage(element) => out.extend(["write_image", image_suffix(element)]),
            Called::WorkItem(query) => _ = write!(out, "get_{query}"),
            Called::Across(Op::Ballot) => _ = write!(out, "{}{}", self.vocabulary.ballot, call.prototype[1].ty.bits()),
            Called::Forget { is_volatile } => {
                _ = write!(
                    out,
                    "__asm__{}(\"\" : \"+{}\"",
                    if is_volatile { " volatile" } else { "" },
                    self.vocabulary.lane_register
                );
                return Arguments::Enclosed;
            }
            Called::Missing(ref name) => out.push_str(&identifier(&format!("unsupported_{name}"))),
            _ => out.push_str("unsupported_function"),
        }
        Arguments::Plain
    }
}
