//! OpenCL C, as clang takes it.

mod language;
mod reserved;
mod spelling;

use std::collections::BTreeMap;
use std::fmt::Write;

use gpudec_ir::{Function, Part, Signature, Space, Vocabulary, little_endian};
use rustc_hash::FxHashMap;

pub use self::language::LANGUAGE;
pub use self::spelling::handle_name;
use self::spelling::{OpenCl, helper_name, type_name};
use crate::lower::c::{self, Features, Kernel};
use crate::print::names::Namer;
use crate::print::{self, List, Printer, Spelling, Text, comment_text};
use crate::syntax::{Definition, Procedure, Record, RecordMember, Table};

/// What stands at the top of the file for each feature.
const PREAMBLE: [(Features, &str); 6] = [
    (Features::HALVES, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"),
    (Features::DOUBLES, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"),
    (
        Features::LONG_ATOMICS,
        "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n\
         #pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n",
    ),
    (Features::VOLUME_WRITES, "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n"),
    (Features::NO_CONTRACTION, "#pragma OPENCL FP_CONTRACT OFF\n"),
    (
        Features::LONG_VECTORS,
        "\ntypedef float float32 __attribute__((ext_vector_type(32)));\n\
         typedef uint uint32 __attribute__((ext_vector_type(32)));\n\
         typedef int int32 __attribute__((ext_vector_type(32)));\n\
         #define as_uint32(x) __builtin_astype(x, uint32)\n\
         #define as_int32(x) __builtin_astype(x, int32)\n",
    ),
];

/// One source file, which kernels are added to.
pub struct Unit {
    vocabulary: Vocabulary,
    features: Features,
    /// With their names. Each is a paragraph of `definitions`.
    defined: FxHashMap<Definition, String>,
    definitions: String,
    /// Holds every name at file scope.
    globals: Namer,
    /// Holds those that a kernel's variables must not hide.
    visible: Namer,
    /// The name in the output for each function's symbol.
    functions: FxHashMap<String, String>,
    kernels: Text,
    needs_version_2: bool,
    /// The variables that a host reaches, each with the directives that place it.
    symbols: BTreeMap<String, String>,
}

impl Unit {
    /// `symbols` are those of the kernels, which get first choice.
    pub fn new<'a>(symbols: impl Iterator<Item = &'a str>, vocabulary: Vocabulary) -> Unit {
        let mut globals = Namer::new(reserved::is_reserved);
        let (visible, functions) =
            (globals.clone(), symbols.map(|symbol| (symbol.to_owned(), globals.name(symbol).to_owned())).collect());
        let (features, defined, definitions, kernels, needs_version_2, symbols) = Default::default();
        Unit {
            vocabulary,
            features,
            defined,
            definitions,
            globals,
            visible,
            functions,
            kernels,
            needs_version_2,
            symbols,
        }
    }

    /// `kernel` is the tree of `function`. `title` goes above it as a comment.
    pub fn add(&mut self, function: &Function, kernel: &Kernel, title: Option<&str>) {
        let (signature, name) = (&function.signature, self.choose_name(&function.signature, title));
        for (_, part) in kernel.symbols.iter().filter(|(_, part)| !self.symbols.contains_key(&part.name)) {
            self.globals.name(&part.name);
        }
        let names = self.define(kernel, signature);
        for (table, Part { name, offset, size }) in &kernel.symbols {
            let array = &names[table.0 as usize];
            let directives = format!(
                "__asm__(\".globl {name}\\n.protected {name}\\n.type {name}, @object\\n\"\n        \".set {name}, {array} + {offset}\\n.size {name}, {size}\");\n"
            );
            self.symbols.insert(name.clone(), directives);
        }
        self.features |= kernel.features;
        self.needs_version_2 |= signature.has_partial_groups || kernel.features.contains(Features::WIDE_SCOPES);

        let (attribute, usual) = self.vocabulary.group_items;
        let opening = match (signature.frame, signature.group_size, signature.max_group_items) {
            (Some(_), ..) => String::new(),
            (_, Some([x, y, z]), _) => format!("__kernel __attribute__((reqd_work_group_size({x}, {y}, {z})))\n"),
            (_, _, Some(most)) if most != usual => format!("__kernel __attribute__(({attribute}(1, {most})))\n"),
            _ => "__kernel ".to_owned(),
        };
        let out = &mut self.kernels.source;
        out.push('\n');
        out.extend(title.map(|title| format!("/* {} */\n", comment_text(title))));
        let spelling = OpenCl { vocabulary: &self.vocabulary, signature, names: &names, functions: &self.functions };
        let mut printer = Printer::new(&spelling, &kernel.procedure.locals, &mut self.visible, out);
        printer.spans = function.history.is_some().then(Vec::new);
        let head = |printer: &mut Printer<OpenCl>| write_head(printer, &spelling, &opening, &name, &kernel.procedure);
        if signature.frame.is_none() && name != signature.name && !signature.name.is_empty() {
            head(&mut printer);
            printer.write(&format!(" __asm__(\"{}\");\n", escaped(&signature.name)));
        }
        head(&mut printer);
        let spans = printer.body(&kernel.procedure.body);
        self.kernels.statements.extend(kernel.map.statements(function, spans));
    }

    /// A function of ours must not take the symbol of a built-in one, so its name is not a mangled one.
    fn choose_name(&mut self, signature: &Signature, title: Option<&str>) -> String {
        let symbol = &signature.name;
        if signature.frame.is_some() {
            let plain = title.and_then(|title| title.split(['(', '<']).next()?.rsplit(' ').next()).unwrap_or(symbol);
            let name = self.global_name(plain.trim_start_matches('_'));
            self.functions.insert(symbol.clone(), name);
        }
        self.functions.get(symbol).cloned().unwrap_or_default()
    }

    fn global_name(&mut self, wish: &str) -> String {
        let name = self.globals.name(wish).to_owned();
        self.visible.name(&name);
        name
    }

    /// Writes those of a kernel's definitions that are new, and gives the names of all.
    fn define(&mut self, kernel: &Kernel, signature: &Signature) -> Vec<String> {
        let (all, mut names) = (&kernel.definitions, Vec::new());
        for id in all.ids() {
            if let Some(name) = self.defined.get(&all[id]) {
                names.push(name.clone());
                continue;
            }
            let (wish, comment) = match all[id] {
                Definition::Helper(helper) => helper_name(helper),
                Definition::Sampler(_) => ("constant_sampler".to_owned(), None),
                Definition::Table(Table { space: Space::Global, .. }) => ("globals".to_owned(), None),
                _ => ("table".to_owned(), None),
            };
            let name = self.global_name(all.name(id).unwrap_or(&wish));
            let spelling =
                OpenCl { vocabulary: &self.vocabulary, signature, names: &names, functions: &self.functions };
            let out = &mut self.definitions;
            out.push('\n');
            out.extend(comment.map(|comment| format!("/* {comment} */\n")));
            match (&all[id], all.procedure(id)) {
                (Definition::Record(record), _) => write_record(record, &name, out),
                (&Definition::Sampler(flags), _) => write_sampler(flags, &name, out),
                (Definition::Table(table), _) => {
                    self.needs_version_2 |= table.space == Space::Global;
                    write_table(&spelling, table, &name, out);
                }
                (_, Some(procedure)) => {
                    let mut printer = Printer::new(&spelling, &procedure.locals, &mut self.visible, out);
                    write_head(&mut printer, &spelling, "", &name, procedure);
                    printer.body(&procedure.body);
                }
                (_, None) => {}
            }
            self.defined.insert(all[id].clone(), name.clone());
            names.push(name);
        }
        names
    }

    /// Whether it must be compiled as OpenCL C 2.0, for its variables, its fences, or to take partial groups.
    pub fn needs_version_2(&self) -> bool {
        self.needs_version_2
    }

    pub fn finish(mut self, first_line: &str) -> Text {
        let preamble: String =
            PREAMBLE.iter().filter(|part| self.features.contains(part.0)).map(|part| part.1).collect();
        let mut head = preamble + &self.definitions;
        head.extend((!self.symbols.is_empty()).then_some('\n'));
        head.extend(self.symbols.into_values());
        // Each paragraph starts with an empty line, but for the first.
        let (head, skipped) = (head.trim_start(), usize::from(head.is_empty() && !self.kernels.source.is_empty()));
        self.kernels.replace_start(skipped, &[first_line, head]);
        self.kernels
    }
}

fn write_head(printer: &mut Printer<OpenCl>, spelling: &OpenCl, opening: &str, name: &str, procedure: &Procedure) {
    let mut start = opening.to_owned();
    spelling.ty(&procedure.result, &mut start);
    printer.write(&format!(
        "{start} {name}({}",
        if opening.is_empty() && procedure.params.is_empty() { "void" } else { "" }
    ));
    printer.parameters(procedure.params.iter().copied().map(Ok));
    printer.write(")");
}

fn write_record(record: &Record, name: &str, out: &mut String) {
    out.push_str("typedef struct ");
    if let Some((alignment, is_packed)) = record.alignment {
        _ = write!(out, "__attribute__(({}aligned({alignment}))) ", if is_packed { "packed, " } else { "" });
    }
    out.push_str("{\n");
    for &RecordMember { offset, element, padding } in &record.members {
        _ = match padding {
            Some(count) => writeln!(out, "    {} unused{offset}[{count}];", type_name(element)),
            None => writeln!(out, "    {} field{offset};", type_name(element)),
        };
    }
    _ = writeln!(out, "}} {name};");
}

fn write_sampler(flags: u32, name: &str, out: &mut String) {
    const ADDRESSING: [&str; 5] = ["NONE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT"];
    _ = writeln!(
        out,
        "__constant sampler_t {name} = CLK_NORMALIZED_COORDS_{} | CLK_ADDRESS_{} | CLK_FILTER_{};",
        if flags & 1 == 1 { "TRUE" } else { "FALSE" },
        ADDRESSING[(flags as usize >> 1 & 7).min(4)],
        if flags & 0x20 != 0 { "LINEAR" } else { "NEAREST" }
    );
}

fn write_table(spelling: &OpenCl, &Table { space, element, ref bytes }: &Table, name: &str, out: &mut String) {
    let (stride, is_variable) = (element.stride() as usize, space == Space::Global);
    // Variables are zero where nothing else is said.
    let used =
        if is_variable { bytes.iter().rposition(|&byte| byte != 0).map_or(1, |last| last + 1) } else { bytes.len() };
    let alignment = if is_variable { " __attribute__((aligned(16)))" } else { "" };
    _ = write!(out, "__{space} {} {name}[{}]{alignment} = ", type_name(element), bytes.len().div_ceil(stride));
    List::initializer(out, bytes.chunks(stride).take(used.div_ceil(stride)), |chunk, out| {
        print::constant(spelling, &c::constant(element, little_endian(chunk)), out)
    });
    out.push_str(";\n");
}

/// For a string literal.
fn escaped(symbol: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_.$ <>(),:".contains(&byte);
    symbol
        .bytes()
        .map(|byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("\\{byte:03o}") })
        .collect()
}
