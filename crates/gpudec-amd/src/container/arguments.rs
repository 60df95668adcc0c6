//! From the type names that compilers record to parameters.

use gpudec_ir::shader::Dimension;
use gpudec_ir::{Element, Handle, ParamKind, Qualifiers, Space, Type};

/// A built-in scalar or vector type, such as `uchar4` or `unsigned int`.
pub(super) fn element(name: &str) -> Option<Element> {
    let name =
        name.trim().replace("unsigned ", "u").replace("signed ", "").replace(" __attribute__((ext_vector_type(", "");
    let name = name.trim_end_matches(')');
    let base = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let lanes = if base == name {
        1
    } else {
        name[base.len()..].parse().ok().filter(|lanes| [2, 3, 4, 8, 16].contains(lanes))?
    };
    let ty = match base.strip_prefix('u').unwrap_or(base) {
        "char" => Type::I8,
        "short" => Type::I16,
        "int" => Type::I32,
        "long" => Type::I64,
        "half" => Type::F16,
        "float" => Type::F32,
        "double" => Type::F64,
        _ => return None,
    };
    Some(Element { ty: ty.vector(lanes), signed: ty.is_int() && !base.starts_with('u') })
}

pub(super) fn pointer(type_name: Option<&str>, space: Space, qualifiers: Qualifiers) -> ParamKind {
    ParamKind::Pointer {
        space,
        pointee: type_name.and_then(|name| element(name.trim().strip_suffix('*')?)),
        qualifiers,
    }
}

/// A type that is not built in may be a struct, a union, an enum or a typedef. A struct of its size serves for all.
pub(super) fn by_value(type_name: Option<&str>, size: u32) -> ParamKind {
    match type_name.and_then(element).filter(|element| element.stride() == size) {
        Some(element) => ParamKind::Value(element),
        None if type_name.is_none() && size.is_power_of_two() && size <= 8 => {
            ParamKind::Value(Element::plain(Type::int(size * 8)))
        }
        None => {
            ParamKind::Struct { name: type_name.and_then(|name| name.split(' ').next_back()).map(str::to_owned), size }
        }
    }
}

/// An image, a sampler or the like.
pub(super) fn handle(type_name: Option<&str>, is_written: bool) -> ParamKind {
    let dimension = match type_name {
        Some("sampler_t") => return ParamKind::Handle(Handle::Sampler),
        Some("image1d_t") => Dimension::Texture1D,
        Some("image1d_array_t") => Dimension::Texture1DArray,
        Some("image1d_buffer_t") => Dimension::Buffer,
        Some("image2d_t") => Dimension::Texture2D,
        Some("image2d_array_t") => Dimension::Texture2DArray,
        Some("image3d_t") => Dimension::Texture3D,
        // The code reaches into a pipe or a queue by itself, so any other handle is a pointer to what it stands for.
        _ => return pointer(None, Space::Global, Qualifiers::default()),
    };
    ParamKind::Handle(Handle::Image { dimension, is_written })
}
