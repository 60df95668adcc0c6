//! HLSL's words for what an interface declares. `info` uses them too.

use gpudec_ir::Scalar;
use gpudec_ir::shader::{Attribute, Base, Block, Counter, Dimension, Flavour, Kind, Mode, Setting, Shape, Variable};

/// Without `unorm` or `snorm`.
fn base_name(base: Base) -> &'static str {
    let integer = |signed, unsigned| if base.signed { signed } else { unsigned };
    match (base.ty.scalar, base.flavour) {
        (Scalar::Float(_), Flavour::Minimum) => "min16float",
        (Scalar::Float(_), Flavour::Least) => "min10float",
        (Scalar::Float(16), _) => "half",
        (Scalar::Float(32), _) => "float",
        (Scalar::Float(_), _) => "double",
        (Scalar::Int(_), Flavour::Minimum) => integer("min16int", "min16uint"),
        (Scalar::Int(_), Flavour::Least) => "min12int",
        (Scalar::Int(_), Flavour::Dword) => "dword",
        (Scalar::Int(16), _) => integer("int16_t", "uint16_t"),
        (Scalar::Int(64), _) => integer("int64_t", "uint64_t"),
        (Scalar::Int(_), _) => integer("int", "uint"),
        (Scalar::Void, _) => "void",
        _ => "bool",
    }
}

/// Without dimensions and modifiers, such as `float4x3`.
pub fn shape_name(shape: &Shape) -> String {
    match *shape.innermost() {
        Shape::Scalar(base) => base_name(base).to_owned(),
        Shape::Vector(base, lanes) => format!("{}{lanes}", base_name(base)),
        Shape::Matrix { base, rows, columns, .. } => format!("{}{rows}x{columns}", base_name(base)),
        Shape::Struct(_) => shape.struct_name().unwrap_or_else(|| "struct".to_owned()),
        Shape::Object(ref name) => name.to_string(),
        _ => format!("{} bytes", shape.size()),
    }
}

/// What follows the name in a declaration.
pub fn dimensions(shape: &Shape) -> String {
    match shape {
        Shape::Array { element, count, .. } => format!("[{count}]{}", dimensions(element)),
        _ => String::new(),
    }
}

/// What stands before the name of the type, with a space after it.
pub fn modifiers(shape: &Shape) -> &'static str {
    match shape.innermost() {
        Shape::Matrix { is_row_major: true, .. } => "row_major ",
        shape => match shape.as_lanes().map(|(base, _)| base.flavour) {
            Some(Flavour::Unorm) => "unorm ",
            Some(Flavour::Snorm) => "snorm ",
            _ => "",
        },
    }
}

/// Such as `2D`, as the samplers and functions before model 4 spell it.
pub fn dimension_suffix(dimension: Dimension) -> &'static str {
    if dimension.is_cube() { "CUBE" } else { ["1D", "2D", "3D"][dimension.axes() - 1] }
}

/// The type of a resource, given the name of what it holds.
pub fn resource_type(variable: &Variable, contents: &str) -> String {
    let prefix = ["", "RW", "RasterizerOrdered"][variable.usage as usize];
    match variable.kind {
        Kind::Constants(Block::Texture) => format!("TextureBuffer<{contents}>"),
        Kind::Constants(_) => format!("ConstantBuffer<{contents}>"),
        Kind::Structured(Counter::Free) => format!("{prefix}StructuredBuffer<{contents}>"),
        Kind::Structured(counter) => format!("{counter:?}StructuredBuffer<{contents}>"),
        Kind::Bytes => format!("{prefix}ByteAddressBuffer"),
        Kind::Texels(dimension, 0) => format!("{prefix}{dimension}<{contents}>"),
        Kind::Texels(dimension, samples) => format!("{prefix}{dimension}<{contents}, {samples}>"),
        Kind::Feedback { is_array, records_regions } => format!(
            "FeedbackTexture2D{}<SAMPLER_FEEDBACK_{}>",
            if is_array { "Array" } else { "" },
            if records_regions { "MIP_REGION_USED" } else { "MIN_MIP" }
        ),
        Kind::Sampler { compares: true } => "SamplerComparisonState".to_owned(),
        Kind::Sampler { .. } => "SamplerState".to_owned(),
        Kind::Combined(dimension) => format!("sampler{}", dimension_suffix(dimension)),
        Kind::Scene => "RaytracingAccelerationStructure".to_owned(),
        _ => contents.to_owned(),
    }
}

/// Without its brackets.
pub fn attribute(Attribute { name, value }: &Attribute) -> String {
    match value {
        Setting::Numbers(numbers) if numbers.is_empty() => name.clone(),
        Setting::Numbers(numbers) => {
            format!("{name}({})", numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(", "))
        }
        Setting::Factor(factor) => format!("{name}({factor:?})"),
        Setting::Items(items) => format!("{name}(\n    \"{}\")", items.join(", \"\n    \"")),
        Setting::Word(word) => format!("{name}(\"{word}\")"),
    }
}

/// As FXC or DXC takes it.
pub fn flag(mode: Mode) -> &'static str {
    match mode {
        Mode::NativeHalves => "-enable-16bit-types",
        Mode::PackedSignatures => "-pack-optimized",
        Mode::Unoptimised => "-Od",
        Mode::FlushedDenormals => "-denorm ftz",
        Mode::KeptDenormals => "-denorm preserve",
        Mode::CombinedSamplers => "/Gec",
        Mode::Strict => "/Gis",
    }
}
