//! What stands at file scope: constants, resources, shared memory and tables, and the names of all those.

use std::collections::BTreeSet;

use cranelift_entity::{EntitySet, SecondaryMap};
use gpudec_ir::shader::{Binding, Block, Interface, Kind, Member, Packing, Shader, Shape, Use, Variable, VariableId};

use super::literals::initializer;
use super::reserved::is_reserved;
use super::types::Structs;
use crate::names::Namer;
use crate::print::{Printer, wrap_list};

/// The most registers that are kept from the constants outside any buffer, to give those theirs.
const MOST_RESERVED: u32 = 64;

#[derive(Clone, Default)]
pub struct Declared {
    pub name: String,
    pub ty: String,
    pub dimensions: String,
    /// Of a buffer whose members are named at file scope: each one's name, type and dimensions.
    pub members: Vec<[String; 3]>,
}

pub struct Scope<'a> {
    interface: &'a Interface,
    namer: Namer,
    pub functions: Vec<String>,
    pub structs: Structs,
    pub declared: SecondaryMap<VariableId, Declared>,
    /// The variables that the functions mention, and the intrinsic functions that they call.
    pub used: EntitySet<VariableId>,
    pub called: BTreeSet<String>,
    pub renamed: Vec<(String, String)>,
}

/// Whether a variable belongs to a function.
pub fn is_local(variable: &Variable) -> bool {
    matches!(variable.kind, Kind::Port(_)) || variable.kind == Kind::Private && variable.data.is_none()
}

/// The struct of a `ConstantBuffer`, if reflection describes the buffer as having that one member.
pub fn wrapped<'a>(interface: &Interface, variable: &'a Variable) -> Option<&'a Shape> {
    let has_objects = interface.model >= 6 || interface.profile.ends_with("5_1");
    let [Member { name, shape: shape @ Shape::Struct(_), .. }] = variable.shape.members() else { return None };
    (matches!(variable.kind, Kind::Constants(_)) && *name == variable.name && has_objects).then_some(shape)
}

fn has_loose_members(interface: &Interface, variable: &Variable) -> bool {
    matches!(variable.kind, Kind::Constants(_))
        && variable.count.is_none()
        && !variable.bindings.is_empty()
        && wrapped(interface, variable).is_none()
}

fn registers(bindings: &[Binding]) -> String {
    let text = |&Binding { class, space, register }: &Binding| match space {
        0 => format!(" : register({class}{register})"),
        _ => format!(" : register({class}{register}, space{space})"),
    };
    bindings.iter().map(text).collect()
}

fn is_packed_in_order(members: &[Member]) -> bool {
    let ends = [0].into_iter().chain(members.iter().map(Member::end));
    members.iter().zip(ends).all(|(member, end)| Packing::Rows.place(end, &member.shape) == member.offset)
}

impl<'a> Scope<'a> {
    /// Nothing gets a name that is `hidden`.
    pub fn new(Shader { interface, functions }: &'a Shader, hidden: &BTreeSet<String>) -> Scope<'a> {
        let (functions_named, structs, declared, used, called, renamed) = Default::default();
        let mut this = Scope {
            interface,
            namer: Namer::new(is_reserved),
            functions: functions_named,
            structs,
            declared,
            used,
            called,
            renamed,
        };
        hidden.iter().for_each(|name| drop(this.namer.name(name)));
        let (named, others): (Vec<_>, Vec<_>) = interface.variables.iter().partition(|(_, variable)| variable.is_named);
        let mut buffers = Namer::new(is_reserved);
        named.into_iter().for_each(|(id, variable)| this.name_variable(id, variable, &mut buffers));
        this.functions = functions.iter().map(|function| this.namer.name(&function.signature.name)).collect();
        others.into_iter().for_each(|(id, variable)| this.name_variable(id, variable, &mut buffers));
        interface.variables.iter().for_each(|(id, variable)| this.name_types(id, variable));
        this.renamed.append(&mut this.structs.renamed);
        this
    }

    fn name_variable(&mut self, id: VariableId, variable: &Variable, buffers: &mut Namer) {
        let mut name = |namer: &mut Namer, wish: &str| {
            let name = namer.name(wish.trim_start_matches('$'));
            let is_changed = variable.is_named && name != wish.trim_start_matches('$');
            self.renamed.extend(is_changed.then(|| (wish.to_owned(), name.clone())));
            name
        };
        let declared = &mut self.declared[id];
        if has_loose_members(self.interface, variable) {
            declared.name = name(buffers, &variable.name);
            let members = variable.shape.members().iter();
            declared.members =
                members.map(|member| [name(&mut self.namer, &member.name), String::new(), String::new()]).collect();
        } else if !is_local(variable) && !is_from_heap(variable) {
            declared.name = name(&mut self.namer, &variable.name);
        }
    }

    fn name_types(&mut self, id: VariableId, variable: &Variable) {
        let declared = &mut self.declared[id];
        if has_loose_members(self.interface, variable) {
            for (member, [_, ty, dimensions]) in variable.shape.members().iter().zip(&mut declared.members) {
                [*ty, *dimensions] = self.structs.declarator(&member.shape, &member.name, &mut self.namer);
            }
            return;
        }
        let shape = wrapped(self.interface, variable).unwrap_or(&variable.shape);
        let [contents, dimensions] = self.structs.declarator(shape, &variable.name, &mut self.namer);
        let holds_items = matches!(variable.kind, Kind::Structured(_));
        let coherence = if variable.is_coherent { "globallycoherent " } else { "" };
        declared.ty =
            coherence.to_owned() + &variable.type_name(&(contents + if holds_items { &dimensions } else { "" }));
        declared.dimensions = match variable.count {
            Some(0) => "[]".to_owned(),
            Some(count) => format!("[{count}]"),
            None if holds_items => String::new(),
            None => dimensions,
        };
    }

    pub fn hides_a_call(&self) -> bool {
        let members = self.declared.values().flat_map(|declared| declared.members.iter().map(|member| &member[0]));
        let own = self.declared.values().filter(|declared| declared.members.is_empty()).map(|declared| &declared.name);
        members.chain(own).chain(&self.functions).any(|name| self.called.contains(name))
    }

    /// Holds every name that a function's variables must not hide.
    pub fn local_namer(&self) -> Namer {
        let mut namer = self.namer.clone();
        self.called.iter().for_each(|name| drop(namer.name(name)));
        namer
    }

    /// In paragraphs.
    pub fn declarations(&self) -> Vec<String> {
        let (mut paragraphs, mut resources, mut memory) = (self.structs.texts.clone(), String::new(), String::new());
        for (id, variable) in &self.interface.variables {
            let Declared { name, ty, dimensions, .. } = &self.declared[id];
            let declaration = format!("{ty} {name}{dimensions}");
            match variable.kind {
                Kind::Constants(Block::Parameters) => {}
                Kind::Constants(block) if has_loose_members(self.interface, variable) => {
                    paragraphs.push(self.constants(id, variable, block));
                }
                _ if !variable.bindings.is_empty() => {
                    resources += &format!("{declaration}{};\n", registers(&variable.bindings))
                }
                _ if !self.used.contains(id) => {}
                Kind::Shared => memory += &format!("groupshared {declaration};\n"),
                _ => memory.extend(variable.data.iter().map(|data| self.table(&declaration, variable, data))),
            }
        }
        paragraphs.extend([resources, memory].into_iter().filter(|text| !text.is_empty()));
        paragraphs
    }

    fn table(&self, declaration: &str, variable: &Variable, data: &[u8]) -> String {
        let start = format!("static {}{declaration}", if variable.usage == Use::Read { "const " } else { "" });
        if data.iter().all(|&byte| byte == 0) && variable.usage == Use::Write {
            return start + ";\n";
        }
        let (variables, value) = (Default::default(), initializer(&variable.shape, data));
        let mut printer = Printer::new(&variables, Namer::new(is_reserved), false);
        match variable.shape {
            Shape::Scalar(_) => format!("{start} = {};\n", printer.expr(&value)),
            _ => format!(
                "{start} = {{{}\n}};\n",
                wrap_list("\n    ", value.operands().iter().map(|item| printer.expr(item)), 4)
            ),
        }
    }

    fn constants(&self, id: VariableId, variable: &Variable, block: Block) -> String {
        let (Declared { name, members: names, .. }, members) = (&self.declared[id], variable.shape.members());
        let is_in_order = is_packed_in_order(members);
        let line = |(member, [name, ty, dimensions]): (&Member, &[String; 3])| {
            let (row, lane) = (member.offset / 16, ["", ".y", ".z", ".w"][member.offset as usize % 16 / 4]);
            match block {
                Block::Globals if is_in_order || !lane.is_empty() => format!("{ty} {name}{dimensions};\n"),
                Block::Globals => format!("{ty} {name}{dimensions} : register(c{row});\n"),
                _ if is_in_order => format!("    {ty} {name}{dimensions};\n"),
                _ => format!("    {ty} {name}{dimensions} : packoffset(c{row}{lane});\n"),
            }
        };
        let lines: String = members.iter().zip(names).map(line).collect();
        match block {
            Block::Globals => self.reservations(variable.bindings[0]) + &lines,
            Block::Texture => format!("tbuffer {name}{}\n{{\n{lines}}};\n", registers(&variable.bindings)),
            _ => format!("cbuffer {name}{}\n{{\n{lines}}};\n", registers(&variable.bindings)),
        }
    }

    /// The constants outside any buffer get the first register that no buffer has.
    fn reservations(&self, own: Binding) -> String {
        let is_free =
            |binding: &Binding| !self.interface.variables.values().any(|other| other.bindings.contains(binding));
        let lower = (0..own.register.min(MOST_RESERVED)).map(|register| Binding { register, ..own }).filter(is_free);
        let reserve = |binding: Binding| {
            format!("cbuffer Reserved{0}{1} {{ float reserved{0}; }};\n", binding.register, registers(&[binding]))
        };
        lower.map(reserve).collect()
    }
}

fn is_from_heap(variable: &Variable) -> bool {
    variable.bindings.is_empty() && !matches!(variable.kind, Kind::Shared | Kind::Private | Kind::Table)
}
