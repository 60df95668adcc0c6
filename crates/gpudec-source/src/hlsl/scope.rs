//! What stands at file scope: constants, resources, shared memory and tables, and the names of all those.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::{EntitySet, SecondaryMap};
use gpudec_ir::shader::{Block, Interface, Kind, Member, Shader, Shape, Use, Variable, VariableId};

use super::aggregates::{self, Aggregate};
use super::constants::{self, Line, in_namespaces, registers, split_namespaces};
use super::names::{function_name, heap_name, is_method, type_name};
use super::reserved::is_reserved;
use super::types::Structs;
use super::words::resource_type;
use crate::lower::shader::{bare_output, initializer, is_local};
use crate::print::names::Namer;
use crate::print::{self, List};
use crate::syntax::{CallExpr, Called, Expr, Global};

#[derive(Clone, Default)]
pub struct Declared {
    pub name: String,
    pub ty: String,
    pub dimensions: String,
    /// Of a buffer whose members are named at file scope.
    pub members: Vec<Line>,
    /// The type of what a resource holds.
    pub contents: String,
    /// It is declared as a part of another variable.
    is_member: bool,
}

pub struct Scope<'a> {
    pub interface: &'a Interface,
    namer: Namer,
    pub functions: Vec<String>,
    pub structs: Structs,
    pub declared: SecondaryMap<VariableId, Declared>,
    /// The variables that the functions mention, and the intrinsic functions that they call.
    pub used: EntitySet<VariableId>,
    pub called: BTreeSet<String>,
    pub renamed: Vec<(String, String)>,
    /// The variables that hold nothing but resources.
    aggregates: Vec<Line>,
    /// The functions that call a hidden intrinsic, by its name and its types, of which the last is the result's.
    stand_ins: BTreeMap<(String, Vec<String>), String>,
}

/// The struct of a `ConstantBuffer`, if reflection describes the buffer as having that one member.
pub fn wrapped<'a>(interface: &Interface, variable: &'a Variable) -> Option<&'a Shape> {
    let has_objects = interface.model >= 6 || interface.profile.ends_with("5_1");
    let [Member { name, shape: shape @ Shape::Struct(_), .. }] = variable.shape.members() else { return None };
    (matches!(variable.kind, Kind::Constants(_)) && *name == variable.name && has_objects).then_some(shape)
}

/// Whether a constant of Direct3D 9 was a parameter of the entry point, which its name shows.
pub fn is_parameter(variable: &Variable) -> bool {
    matches!(variable.kind, Kind::Uniform | Kind::Combined(_)) && variable.name.starts_with('$')
}

fn has_loose_members(interface: &Interface, variable: &Variable) -> bool {
    matches!(variable.kind, Kind::Constants(_))
        && variable.count.is_none()
        && !variable.bindings.is_empty()
        && wrapped(interface, variable).is_none()
}

impl<'a> Scope<'a> {
    /// Nothing gets a name that is `hidden`.
    pub fn new(Shader { interface, functions }: &'a Shader, hidden: &BTreeSet<String>) -> Scope<'a> {
        let (functions_named, declared, used, called, renamed, aggregates, stand_ins) = Default::default();
        let mut this = Scope {
            interface,
            namer: Namer::new(is_reserved),
            functions: functions_named,
            structs: Structs::new(interface),
            declared,
            used,
            called,
            renamed,
            aggregates,
            stand_ins,
        };
        hidden.iter().for_each(|name| _ = this.namer.name(name));
        let (named, others): (Vec<_>, Vec<_>) = interface.variables.iter().partition(|(_, variable)| variable.is_named);

        named.into_iter().for_each(|(id, variable)| this.name_variable(id, variable));
        this.functions =
            functions.iter().map(|function| this.namer.name(&function.signature.name).to_owned()).collect();
        others.into_iter().for_each(|(id, variable)| this.name_variable(id, variable));
        let is_bare = |variable: &Variable| functions.len() == 1 && bare_output(interface, variable).is_some();

        let (buffers, others): (Vec<_>, Vec<_>) = interface
            .variables
            .iter()
            .filter(|(_, variable)| !is_bare(variable))
            .partition(|(_, variable)| has_loose_members(interface, variable));
        others
            .iter()
            .filter(|(_, variable)| !is_local(variable))
            .for_each(|&(id, variable)| this.name_types(id, variable));
        this.gather_aggregates();
        buffers
            .iter()
            .chain(others.iter().filter(|(_, variable)| is_local(variable)))
            .for_each(|&(id, variable)| this.name_types(id, variable));
        this.renamed.append(&mut this.structs.renamed);
        this
    }

    fn name_variable(&mut self, id: VariableId, variable: &Variable) {
        let mut name = |namer: &mut Namer, wish: &str| {
            let (spaces, own) = split_namespaces(wish.trim_start_matches('$'));
            let spaces: String = spaces.map(|space| Namer::new(is_reserved).name(space).to_owned() + "::").collect();
            let name = spaces + namer.name(own);
            let is_changed = variable.is_named && name != wish.trim_start_matches('$');
            self.renamed.extend(is_changed.then(|| (wish.to_owned(), name.clone())));
            name
        };
        let declared = &mut self.declared[id];
        if has_loose_members(self.interface, variable) {
            // Buffers may share a name, with each other and with anything else.
            declared.name = name(&mut Namer::new(is_reserved), &variable.name);
            let members = variable.shape.members().iter();
            declared.members =
                members.map(|member| Line { name: name(&mut self.namer, &member.name), ..Line::default() }).collect();
        } else if !is_local(variable) && !is_from_heap(variable) {
            declared.name = name(&mut self.namer, &variable.name);
        }
    }

    fn name_types(&mut self, id: VariableId, variable: &Variable) {
        let declared = &mut self.declared[id];
        if has_loose_members(self.interface, variable) {
            for (member, Line { ty, dimensions, .. }) in variable.shape.members().iter().zip(&mut declared.members) {
                if ty.is_empty() {
                    [*ty, *dimensions] = self.structs.declarator(&member.shape, &member.name, &mut self.namer);
                }
            }
            return;
        }
        let shape = wrapped(self.interface, variable).unwrap_or(&variable.shape);
        let [contents, dimensions] = self.structs.declarator(shape, &variable.name, &mut self.namer);
        let holds_items = matches!(variable.kind, Kind::Structured(_));
        let coherence = if variable.is_coherent { "globallycoherent " } else { "" };
        declared.ty = coherence.to_owned()
            + &resource_type(variable, &(contents.clone() + if holds_items { &dimensions } else { "" }));
        declared.contents = contents;
        declared.dimensions = match variable.count {
            Some(0) => "[]".to_owned(),
            Some(count) => format!("[{count}]"),
            None if holds_items => String::new(),
            None => dimensions,
        };
    }

    /// Puts the resources that are named by paths back into their variables, which may be constants too.
    fn gather_aggregates(&mut self) {
        let resources = self
            .interface
            .variables
            .iter()
            .filter(|(_, variable)| variable.is_named && !matches!(variable.kind, Kind::Constants(_)));
        let host_of = |root: &str| {
            self.declared
                .iter()
                .find_map(|(id, declared)| Some((id, declared.members.iter().position(|line| line.name == root)?)))
        };
        for Aggregate { root, host, shape, bindings, members } in
            aggregates::find(self.interface, resources.map(|(id, _)| (id, self.declared[id].ty.as_str())), host_of)
        {
            let name = host.map_or_else(|| self.namer.name(root).to_owned(), |_| root.to_owned());
            let [ty, dimensions] = self.structs.declarator(&shape, root, &mut self.namer);
            for (id, suffix) in members {
                self.renamed.retain(|(old, _)| name != root || *old != self.interface.variables[id].name);
                (self.declared[id].name, self.declared[id].is_member) = (name.clone() + &suffix, true);
            }
            let line = Line { name, ty, dimensions, bindings };
            match host {
                Some((id, index)) => self.declared[id].members[index] = line,
                None => self.aggregates.push(line),
            }
        }
    }

    fn is_hidden(&self, function: &str) -> bool {
        let members = self.declared.values().flat_map(|declared| declared.members.iter().map(|member| &member.name));
        let own = self.declared.values().filter(|declared| declared.members.is_empty()).map(|declared| &declared.name);
        members.chain(own).chain(&self.functions).any(|name| name == function)
    }

    pub fn hides_a_call(&self) -> bool {
        self.called.iter().any(|function| self.is_hidden(function))
    }

    /// If a variable of the binary hides a function, a call goes by way of one that is defined before that variable. DXC lets
    /// nothing have the name of an intrinsic that was called before, so there it cannot.
    fn needed_stand_in(
        &self,
        name: &str,
        CallExpr { args, prototype, .. }: &CallExpr,
    ) -> Option<(String, Vec<String>)> {
        let is_plain = prototype.len() == args.len() + 1
            && prototype.iter().all(|own| own.ty.bits() > 0 && own.ty.space().is_none());
        (self.interface.model < 6 && is_plain && self.is_hidden(name))
            .then(|| (name.to_owned(), prototype.iter().map(|&own| type_name(self.interface, own)).collect()))
    }

    /// Takes note of the name that an expression needs to be visible.
    pub fn admit(&mut self, expr: &Expr) {
        match expr {
            &Expr::Global(Global::Heap(id)) => {
                _ = self.called.insert(heap_name(self.interface.variables[id].kind).to_owned())
            }
            Expr::Call(call)
                if !is_method(call) && !matches!(call.called, Called::Construct(_) | Called::Missing(_)) =>
            {
                let name = function_name(self.interface, call);
                let stand_in = self.needed_stand_in(&name, call);
                let numbered =
                    |(name, types): &(String, Vec<String>)| self.namer.name(&format!("{name}_{}", types[0])).to_owned();
                match stand_in {
                    Some(key) => _ = self.stand_ins.entry(key).or_insert_with_key(numbered),
                    None => _ = self.called.insert(name.into_owned()),
                }
            }
            _ => {}
        }
    }

    pub fn name_of(&self, call: &CallExpr) -> Cow<'_, str> {
        let name = function_name(self.interface, call);
        let key = if self.stand_ins.is_empty() { None } else { self.needed_stand_in(&name, call) };
        key.and_then(|key| self.stand_ins.get(&key)).map_or(name, Cow::from)
    }

    /// What follows the declaration of a constant.
    pub fn default_value(&self, shape: &Shape, default: Option<&[u8]>) -> String {
        let Some(bytes) = default else { return String::new() };
        let mut text = " = ".to_owned();
        print::constant(self, &initializer(shape, bytes, self.interface.model < 4), &mut text);
        text
    }

    /// Holds every name that a function's variables must not hide.
    pub fn local_namer(&self) -> Namer {
        let mut namer = self.namer.clone();
        self.called.iter().for_each(|name| _ = namer.name(name));
        namer
    }

    /// In paragraphs.
    pub fn declarations(&self) -> Vec<String> {
        let (mut paragraphs, mut resources, mut memory) = (self.structs.texts.clone(), String::new(), String::new());
        let stand_in = |((function, types), name): (&(String, Vec<String>), &String)| {
            let names: Vec<String> = (1..types.len()).map(|number| format!("x{number}")).collect();
            let parameters: Vec<String> = types.iter().zip(&names).map(|(ty, name)| format!("{ty} {name}")).collect();
            format!(
                "{} {name}({}) {{ return {function}({}); }}\n",
                types[types.len() - 1],
                parameters.join(", "),
                names.join(", ")
            )
        };
        paragraphs
            .extend(Some(self.stand_ins.iter().map(stand_in).collect::<String>()).filter(|text| !text.is_empty()));
        for (id, variable) in &self.interface.variables {
            let Declared { name, ty, dimensions, members, is_member, .. } = &self.declared[id];
            let declaration = format!("{ty} {name}{dimensions}");
            match variable.kind {
                Kind::Constants(Block::Parameters) => {}
                _ if *is_member || is_parameter(variable) => {}
                Kind::Constants(block) if has_loose_members(self.interface, variable) => {
                    paragraphs.push(constants::declaration(
                        self.interface,
                        variable,
                        block,
                        name,
                        members,
                        &|member| self.default_value(&member.shape, member.default.as_deref()),
                    ));
                }
                _ if !variable.bindings.is_empty() => {
                    resources += &in_namespaces(name, |name| {
                        let default = self.default_value(&variable.shape, variable.default.as_deref());
                        format!("{ty} {name}{dimensions}{}{default};\n", registers(&variable.bindings))
                    });
                }
                _ if !self.used.contains(id) => {}
                Kind::Shared => memory += &format!("groupshared {declaration};\n"),
                _ => memory.extend(variable.data.iter().map(|data| self.table(&declaration, variable, data))),
            }
        }
        for Line { name, ty, dimensions, bindings } in &self.aggregates {
            resources += &match bindings.is_empty() {
                true => format!("cbuffer {name}Resources {{ {ty} {name}{dimensions}; }};\n"),
                false => format!("{ty} {name}{dimensions}{};\n", registers(bindings)),
            };
        }
        paragraphs.extend([resources, memory].into_iter().filter(|text| !text.is_empty()));
        paragraphs
    }

    fn table(&self, declaration: &str, variable: &Variable, data: &[u8]) -> String {
        let start = format!("static {}{declaration}", if variable.usage == Use::Read { "const " } else { "" });
        if data.iter().all(|&byte| byte == 0) && variable.usage == Use::Write {
            return start + ";\n";
        }
        let (mut text, value) = (start + " = ", initializer(&variable.shape, data, false));
        match variable.shape {
            Shape::Scalar(_) => print::constant(self, &value, &mut text),
            _ => List::initializer(&mut text, value.operands(), |item, out| print::constant(self, item, out)),
        }
        text + ";\n"
    }
}

fn is_from_heap(variable: &Variable) -> bool {
    variable.bindings.is_empty() && !matches!(variable.kind, Kind::Shared | Kind::Private | Kind::Table)
}
