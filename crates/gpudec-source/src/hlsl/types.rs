//! Semantics, and the definitions of structs.

use std::sync::Arc;

use gpudec_ir::shader::{Counter, Interface, Interpolation, Kind, Semantic, Shape, Struct, Variable};
use rustc_hash::FxHashMap;

use super::reserved::{is_reserved, is_reserved_member};
use super::words::{dimensions, modifiers, shape_name};
use crate::print::names::{Namer, identifier};

/// What stands before a declaration with a semantic, and what follows it.
pub fn around_semantic(semantic: Option<&Semantic>) -> [String; 2] {
    let Some(Semantic { name, index, interpolation }) = semantic else { return Default::default() };
    let mode = match interpolation {
        Interpolation::Linear => "",
        Interpolation::Nointerpolation => "nointerpolation ",
        Interpolation::Centroid => "centroid ",
        Interpolation::Noperspective => "noperspective ",
        Interpolation::NoperspectiveCentroid => "noperspective centroid ",
        Interpolation::Sample => "sample ",
        Interpolation::NoperspectiveSample => "noperspective sample ",
    };
    let is_numbered = *index > 0 || ["TEXCOORD", "COLOR"].contains(&name.as_str());
    [mode.to_owned(), format!(" : {}{}", identifier(name), if is_numbered { index.to_string() } else { String::new() })]
}

struct Named {
    name: String,
    members: Vec<String>,
    /// It keeps the address that it is looked up by from being used again.
    _source: Arc<Struct>,
}

/// The structs of one file. Those with the same name and members are one.
#[derive(Default)]
pub struct Structs {
    known: FxHashMap<*const Struct, Named>,
    names: FxHashMap<(String, String), String>,
    pub texts: Vec<String>,
    pub renamed: Vec<(String, String)>,
    is_for_dxc: bool,
    /// The compiler is told to store matrices by rows, since DXC ignores that of an item that is appended or consumed.
    pub stores_rows: bool,
}

impl Structs {
    pub fn new(interface: &Interface) -> Structs {
        let needs_flag = |variable: &Variable| {
            matches!(
                (variable.kind, &variable.shape),
                (Kind::Structured(Counter::Append | Counter::Consume), Shape::Matrix { is_row_major: true, .. })
            )
        };
        let is_for_dxc = interface.model >= 6;
        Structs {
            is_for_dxc,
            stores_rows: is_for_dxc && interface.variables.values().any(needs_flag),
            ..Structs::default()
        }
    }

    /// The type of a shape, and the dimensions that follow a name. `wish` names a struct that has no name.
    pub fn declarator(&mut self, shape: &Shape, wish: &str, namer: &mut Namer) -> [String; 2] {
        let inner = shape.innermost();
        let name = if let Shape::Struct(definition) = inner {
            self.define(definition, wish, namer)
        } else {
            shape_name(inner)
        };
        let is_exception = self.stores_rows && matches!(inner, Shape::Matrix { is_row_major: false, .. });
        [format!("{}{name}", if is_exception { "column_major " } else { modifiers(shape) }), dimensions(shape)]
    }

    fn define(&mut self, source: &Arc<Struct>, wish: &str, namer: &mut Namer) -> String {
        if let Some(known) = self.known.get(&Arc::as_ptr(source)) {
            return known.name.clone();
        }
        let (mut own, mut members, mut body) =
            (Namer::new(if self.is_for_dxc { is_reserved_member } else { is_reserved }), Vec::new(), String::new());
        for member in &source.members {
            let ([ty, dimensions], name) = (
                self.declarator(&member.shape, &member.name, namer),
                own.name(member.name.trim_start_matches('$')).to_owned(),
            );
            let [before, after] = around_semantic(member.semantic.as_ref());
            body += &format!("    {before}{ty} {name}{dimensions}{after};\n");
            self.renamed.extend(
                (name != member.name.trim_start_matches('$') && member.semantic.is_none())
                    .then(|| (member.name.clone(), name.clone())),
            );
            members.push(name);
        }
        let wish = source.name.clone().unwrap_or_else(|| {
            let plain = identifier(wish);
            format!("{}{}Data", plain[..1].to_uppercase(), &plain[1..])
        });
        let name = self.names.entry((wish, body)).or_insert_with_key(|(wish, body)| {
            let name = namer.name(wish).to_owned();
            self.texts.push(format!("struct {name}\n{{\n{body}}};\n"));
            name
        });
        self.known.insert(Arc::as_ptr(source), Named { name: name.clone(), members, _source: source.clone() });
        name.clone()
    }

    pub fn member_name(&self, source: &Arc<Struct>, index: usize) -> Option<&String> {
        self.known.get(&Arc::as_ptr(source))?.members.get(index)
    }
}
