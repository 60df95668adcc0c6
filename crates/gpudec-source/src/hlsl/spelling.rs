//! How the printer writes the declarations, the numbers and the calls of a syntax tree in HLSL.

use std::borrow::Cow;
use std::fmt::Write;

use gpudec_ir::shader::{Kind, MeshPart, Port, Primitive};
use gpudec_ir::{Builtin, Type, float_value};

use super::names::{heap_name, is_method, type_name};
use super::scope::{Scope, wrapped};
use super::types::around_semantic;
use super::words::shape_name;
use crate::print::names::identifier;
use crate::print::{Arguments, MemberName, Spelling, Style, digits};
use crate::syntax::{CallExpr, Called, Expr, Global, Literal, Local, SharedStruct, Storage, Ty};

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
