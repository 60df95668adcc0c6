//! OpenCL C. The output is defined C for a device with 64-bit addresses. It uses clang's built-in functions and attributes
//! only for what the language has no word for.

mod atomics;
mod images;
mod integers;
mod interface;
mod kernel;
mod lanes;
mod language;
mod memory;
mod ordering;
mod reserved;
mod signedness;
mod typed;
mod values;
mod vectors;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gpudec_ir::{Element, Function, Space, little_endian};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

pub use self::language::LANGUAGE;
use crate::Gap;
use crate::names::Namer;
use crate::print::{Printer, comment_text, wrap_list};

/// What must stand at the top of the file for some kernel's sake, in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Preamble {
    Halves,
    Doubles,
    LongAtomics,
    VolumeWrites,
    NoContraction,
    LongVectors,
    FromHalf,
    ToHalf,
}

impl Preamble {
    fn text(self) -> &'static str {
        match self {
            Preamble::Halves => "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n",
            Preamble::Doubles => "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n",
            Preamble::LongAtomics => concat!(
                "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n",
                "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n"
            ),
            Preamble::NoContraction => "#pragma OPENCL FP_CONTRACT OFF\n",
            Preamble::VolumeWrites => "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n",
            Preamble::LongVectors => concat!(
                "\ntypedef float float32 __attribute__((ext_vector_type(32)));\n",
                "typedef uint uint32 __attribute__((ext_vector_type(32)));\n",
                "typedef int int32 __attribute__((ext_vector_type(32)));\n",
                "#define as_uint32(x) __builtin_astype(x, uint32)\n",
                "#define as_int32(x) __builtin_astype(x, int32)\n"
            ),
            Preamble::FromHalf => {
                "\nfloat half_to_float(ushort bits)\n{\n    return vload_half(0, (const half *)&bits);\n}\n"
            }
            Preamble::ToHalf => {
                "\nushort float_to_half(float x)\n{\n    ushort bits;\n    vstore_half(x, 0, (half *)&bits);\n    return bits;\n}\n"
            }
        }
    }
}

/// What stands before a name, and after it.
type Definition = [String; 2];

/// One source file, which kernels are added to.
pub struct Unit {
    annotate: bool,
    preamble: BTreeSet<Preamble>,
    /// Tables, structs and helper functions: the text around the name, and the name. Equal ones are shared between kernels.
    definitions: IndexMap<Definition, String>,
    /// Many kernels have the same table, whose text is made only once.
    tables: FxHashMap<(Space, Element, Arc<[u8]>), Definition>,
    /// Holds every name at file scope.
    globals: Namer,
    /// Holds those that a kernel's variables must not hide.
    visible: Namer,
    /// The name in the output for each in the binary.
    names: BTreeMap<String, String>,
    kernels: Vec<String>,
    needs_version_2: bool,
    /// The symbols of the variables that a host reaches, each with the directives that place it.
    symbols: BTreeMap<String, String>,
    /// What there was before the last function was added.
    earlier: (BTreeSet<Preamble>, usize),
}

impl Unit {
    /// `names` are those of the kernels, which get first choice.
    /// With `annotate`, statements are followed by the addresses that they come from.
    pub fn new<'a>(names: impl Iterator<Item = &'a str>, annotate: bool) -> Unit {
        let mut globals = Namer::new(reserved::is_reserved);
        let (visible, names) = (globals.clone(), names.map(|name| (name.to_owned(), globals.name(name))).collect());
        Unit {
            annotate,
            preamble: BTreeSet::new(),
            definitions: IndexMap::new(),
            tables: FxHashMap::default(),
            globals,
            visible,
            names,
            kernels: Vec::new(),
            needs_version_2: false,
            symbols: BTreeMap::new(),
            earlier: Default::default(),
        }
    }

    /// Adds a function that the passes have finished. `title` goes above it as a comment, and
    /// `describe` gives the instruction at an address.
    pub fn add(&mut self, function: &Function, title: Option<&str>, describe: &dyn Fn(u64) -> String) -> Written {
        let name = self.choose_name(function, title);
        self.earlier = (self.preamble.clone(), self.definitions.len());
        let lowered = kernel::lower(self, function, describe);
        let mark = self.visible.mark();
        let mut printer = Printer::new(&lowered.variables, &mut self.visible, self.annotate);
        let start = match (function.signature.frame, interface::group_attribute(&function.signature)) {
            (Some(frame), _) => format!("{} {name}(", typed::type_name(Element::plain(frame.result))),
            (_, Some(attribute)) => format!("__kernel __attribute__(({attribute}))\nvoid {name}("),
            _ => format!("__kernel void {name}("),
        };
        let indent = start.lines().last().map_or(0, str::len).min(40);
        let params: Vec<String> = lowered.params.iter().map(|&param| printer.declaration(param)).collect();
        printer.block(&lowered.body);
        let title = title.map_or(String::new(), |title| format!("/* {} */\n", comment_text(title)));
        let (head, symbol) = (wrap_list(&start, params, indent), &function.signature.name);
        let is_renamed = function.signature.frame.is_none() && name != *symbol && !symbol.is_empty();
        let label =
            if is_renamed { format!("{head}) __asm__(\"{}\");\n", interface::escaped(symbol)) } else { String::new() };
        self.kernels.push(format!("{title}{label}{head})\n{{\n{}}}\n", printer.text));
        self.needs_version_2 |= function.signature.has_partial_groups;
        self.visible.release(mark);
        Written { gaps: lowered.gaps }
    }

    /// Takes the last function out again, with what was defined for it.
    pub fn remove_last(&mut self) {
        self.kernels.pop();
        self.preamble = std::mem::take(&mut self.earlier.0);
        self.definitions.truncate(self.earlier.1);
    }

    /// A function of ours must not take the symbol of a built-in one, so its name is not a mangled one.
    fn choose_name(&mut self, function: &Function, title: Option<&str>) -> String {
        let symbol = &function.signature.name;
        if function.signature.frame.is_some() {
            let plain = title.and_then(|title| title.split(['(', '<']).next()?.rsplit(' ').next()).unwrap_or(symbol);
            let name = self.globals.name(plain.trim_start_matches('_'));
            self.visible.name(&name);
            self.names.insert(symbol.clone(), name);
        }
        self.name_of(symbol)
    }

    fn name_of(&self, symbol: &str) -> String {
        self.names.get(symbol).cloned().unwrap_or_default()
    }

    /// The name of a file-scope definition, which is added if it is new.
    fn define(&mut self, wish: &str, text: Definition) -> String {
        if let Some(name) = self.definitions.get(&text) {
            return name.clone();
        }
        let name = self.globals.name(wish);
        self.visible.name(&name);
        self.definitions.insert(text, name.clone());
        name
    }

    fn define_table(&mut self, wish: &str, space: Space, element: Element, bytes: &Arc<[u8]>) -> String {
        self.needs_version_2 |= space == Space::Global;
        let text =
            self.tables.entry((space, element, bytes.clone())).or_insert_with(|| table_text(space, element, bytes));
        let text = text.clone();
        self.define(wish, text)
    }

    /// Whether it must be compiled as OpenCL C 2.0, for its variables or to take partial groups.
    pub fn needs_version_2(&self) -> bool {
        self.needs_version_2
    }

    pub fn finish(self) -> String {
        let preamble: String = self.preamble.iter().map(|part| part.text()).collect();
        let definitions = self.definitions.iter().map(|([before, after], name)| format!("{before}{name}{after}"));
        let parts = [preamble.trim_start().to_owned()].into_iter().chain(definitions);
        let parts = parts.chain([self.symbols.into_values().collect()]).chain(self.kernels);
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
    }
}

fn table_text(space: Space, element: Element, bytes: &[u8]) -> Definition {
    let (variables, mut namer, count) =
        (Default::default(), Namer::new(reserved::is_reserved), bytes.len().div_ceil(element.stride() as usize));
    let mut printer = Printer::new(&variables, &mut namer, false);
    // Variables are zero where nothing else is said.
    let used = if space == Space::Global {
        bytes.iter().rposition(|&byte| byte != 0).map_or(1, |last| last + 1)
    } else {
        bytes.len()
    };
    let chunks = bytes.chunks(element.stride() as usize).take(used.div_ceil(element.stride() as usize));
    let items = chunks.map(|chunk| printer.expr(typed::table_entry(element, little_endian(chunk))));
    let alignment = if space == Space::Global { " __attribute__((aligned(16)))" } else { "" };
    let values = format!("[{count}]{alignment} = {{{}\n}};\n", wrap_list("\n    ", items, 4));
    [format!("{} {} ", typed::space_name(space), typed::type_name(element)), values]
}

/// What came of adding a function.
pub struct Written {
    pub gaps: Vec<Gap>,
}
