//! OpenCL C. The output is defined C for a device with 64-bit addresses, and builds as OpenCL C 1.2.

mod integers;
mod kernel;
mod memory;
mod reserved;
mod signedness;
mod typed;
mod values;

use std::collections::BTreeSet;

use gpudec_ir::{Element, Function, little_endian};

use crate::Gap;
use crate::names::Namer;
use crate::print::{Printer, wrap_list};

/// What must stand at the top of the file for some kernel's sake, in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Preamble {
    Halves,
    Doubles,
    LongAtomics,
    NoContraction,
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
            Preamble::FromHalf => {
                "\nfloat half_to_float(ushort bits)\n{\n    return vload_half(0, (const half *)&bits);\n}\n"
            }
            Preamble::ToHalf => {
                "\nushort float_to_half(float x)\n{\n    ushort bits;\n    vstore_half(x, 0, (half *)&bits);\n    return bits;\n}\n"
            }
        }
    }
}

/// One source file, which kernels are added to.
pub struct Unit {
    annotate: bool,
    preamble: BTreeSet<Preamble>,
    /// Tables and structs: the text around the name, and the name. Equal ones are shared between kernels.
    definitions: Vec<([String; 2], String)>,
    /// Holds every name at file scope.
    globals: Namer,
    /// Holds those that a kernel's variables must not hide.
    visible: Namer,
    kernel_names: std::vec::IntoIter<String>,
    kernels: Vec<String>,
}

impl Unit {
    /// `names` are those of the kernels, in the order in which they will be added. They get first choice.
    /// With `annotate`, statements are followed by the addresses that they come from.
    pub fn new<'a>(names: impl Iterator<Item = &'a str>, annotate: bool) -> Unit {
        let mut globals = Namer::new(reserved::is_reserved);
        let (visible, kernel_names) =
            (globals.clone(), names.map(|name| globals.name(name)).collect::<Vec<_>>().into_iter());
        Unit {
            annotate,
            preamble: BTreeSet::new(),
            definitions: Vec::new(),
            globals,
            visible,
            kernel_names,
            kernels: Vec::new(),
        }
    }

    /// Adds a function that [`gpudec_ir::passes::raise`] has finished. `describe` gives the instruction at an address.
    pub fn add_kernel(&mut self, function: &Function, describe: &dyn Fn(u64) -> String) -> Kernel {
        let name = self.kernel_names.next().unwrap_or_else(|| self.globals.name(&function.signature.name));
        let lowered = kernel::lower(self, function, describe);
        let mut printer = Printer::new(&lowered.variables, self.visible.clone(), self.annotate);
        let start = match function.signature.group_size {
            Some([x, y, z]) => format!("__kernel __attribute__((reqd_work_group_size({x}, {y}, {z})))\nvoid {name}("),
            None => format!("__kernel void {name}("),
        };
        let indent = start.lines().last().map_or(0, str::len).min(40);
        let params: Vec<String> = lowered.params.iter().map(|&param| printer.declaration(param)).collect();
        printer.block(&lowered.body);
        self.kernels.push(format!("{})\n{{\n{}}}\n", wrap_list(&start, params, indent), printer.text));
        Kernel { name, gaps: lowered.gaps }
    }

    /// The name of a file-scope definition, which is added if it is new.
    fn define(&mut self, wish: &str, text: [String; 2]) -> String {
        if let Some((_, name)) = self.definitions.iter().find(|definition| definition.0 == text) {
            return name.clone();
        }
        let name = self.globals.name(wish);
        self.visible.name(&name);
        self.definitions.push((text, name.clone()));
        name
    }

    fn define_table(&mut self, wish: &str, element: Element, bytes: &[u8]) -> String {
        let variables = Default::default();
        let mut printer = Printer::new(&variables, self.visible.clone(), false);
        let items = bytes
            .chunks(element.stride() as usize)
            .map(|chunk| printer.expr(&typed::table_entry(element, little_endian(chunk))));
        let items: Vec<String> = items.collect();
        let values = format!("[{}] = {{{}\n}};\n", items.len(), wrap_list("\n    ", items, 4));
        self.define(wish, [format!("__constant {} ", typed::type_name(element)), values])
    }

    pub fn finish(self) -> String {
        let preamble: String = self.preamble.iter().map(|part| part.text()).collect();
        let definitions = self.definitions.iter().map(|([before, after], name)| format!("{before}{name}{after}"));
        let parts = [preamble.trim_start().to_owned()].into_iter().chain(definitions).chain(self.kernels);
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
    }
}

/// What came of adding a kernel.
pub struct Kernel {
    /// Differs from the function's only if that is no legal name, or is taken.
    pub name: String,
    pub gaps: Vec<Gap>,
}
