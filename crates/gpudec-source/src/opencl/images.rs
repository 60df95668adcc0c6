//! Images. The machine code moves a texel's words without saying whether they are floats, so helper functions ask the image.

use gpudec_ir::{Element, ImageOp, Op, ParamKind, Type, Value};

use super::Preamble;
use super::kernel::Lowering;
use super::typed::{INT, Typed, ULONG, type_name};
use crate::syntax::Expr;

const TEXEL: Element = Element::plain(Type::I32.vector(4));
const ADDRESSING: [&str; 5] = ["NONE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT"];

/// A function body with a statement for each kind of format, made from the suffix of its built-in and its texel's type.
fn by_format(statement: impl Fn(&str, &str) -> String) -> String {
    let cases = |sign: &str| [8, 16, 32].map(|bits| format!("    case CLK_{sign}_INT{bits}:\n")).concat();
    let arms = [
        (cases("SIGNED"), "i", "int4"),
        (cases("UNSIGNED"), "ui", "uint4"),
        ("    default:\n".to_owned(), "f", "float4"),
    ];
    let arms = arms.map(|(labels, suffix, texel)| format!("{labels}        {}\n", statement(suffix, texel)));
    format!("\n{{\n    switch (get_image_channel_data_type(image)) {{\n{}    }}\n}}\n", arms.concat())
}

impl Lowering<'_> {
    pub(super) fn image(&mut self, op: ImageOp, value: Value) -> Typed {
        let f = self.function;
        let (args, mut operands) = (f[value].args.as_slice(), vec![self.value(f[value].args[0]).expr]);
        let image = match f[args[0]].op {
            Op::Handle(index) => Some(&f.signature.params[index as usize].kind),
            _ => None,
        };
        let image = if let Some(ParamKind::Handle(name)) = image { name } else { "" };
        if !matches!(op, ImageOp::Read | ImageOp::Write) {
            let element = if op == ImageOp::ArraySize { ULONG } else { INT };
            return Typed::new(Expr::call(format!("get_image_{op}"), operands), element);
        }
        let has_sampler = op == ImageOp::Read && args.len() == 3;
        operands.extend(has_sampler.then(|| self.sampler(args[1])));
        let (place, coordinates) = self.coordinates(args[1 + usize::from(has_sampler)]);
        operands.push(place);
        let text = if op == ImageOp::Write {
            self.unit.preamble.extend(image.contains("3d").then_some(Preamble::VolumeWrites));
            operands.push(self.value_as(args[2], TEXEL));
            let body = by_format(|suffix, texel| {
                format!("write_image{suffix}(image, place, as_{texel}(texel));\n        return;")
            });
            ["void ".to_owned(), format!("({image} image, {coordinates} place, uint4 texel){body}")]
        } else {
            let [declared, passed] = if has_sampler { ["sampler_t sampler, ", "sampler, "] } else { ["", ""] };
            let body = by_format(|suffix, _| format!("return as_uint4(read_image{suffix}(image, {passed}place));"));
            ["uint4 ".to_owned(), format!("({image} image, {declared}{coordinates} place){body}")]
        };
        Typed::new(Expr::call(self.unit.define(&format!("{op}_texel"), text), operands), TEXEL)
    }

    fn sampler(&mut self, sampler: Value) -> Expr {
        let Some(flags) = self.function.as_constant(sampler) else { return self.value(sampler).expr };
        let names = [
            format!("CLK_NORMALIZED_COORDS_{}", if flags & 1 == 1 { "TRUE" } else { "FALSE" }),
            format!("CLK_ADDRESS_{}", ADDRESSING[(flags as usize >> 1 & 7).min(4)]),
            format!("CLK_FILTER_{}", if flags & 0x20 != 0 { "LINEAR" } else { "NEAREST" }),
        ];
        let text = ["__constant sampler_t ".to_owned(), format!(" = {};\n", names.join(" | "))];
        Expr::Atom(self.unit.define("constant_sampler", text))
    }

    /// The expression and the name of its type.
    fn coordinates(&mut self, coordinates: Value) -> (Expr, String) {
        let ty = self.function[coordinates].ty;
        let element = Element { ty, signed: ty.lane().is_int() };
        let expr =
            if ty.is_int() { self.value(coordinates).cast(INT).expr } else { self.value_as(coordinates, element) };
        (expr, type_name(element))
    }
}
