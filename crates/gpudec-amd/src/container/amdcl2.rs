//! Binaries of AMD's OpenCL 2 driver: an ELF file with each kernel's metadata, and in its `.text` another with the code.

use gpudec_core::{Place, Result};
use gpudec_ir::{Param, ParamKind, Qualifiers, Query, Space};
use rustc_hash::FxHashMap;

use super::fields::Fields;
use super::image::{ObjectImage, STT_KERNEL, Symbol};
use super::metadata::MOST_ARGUMENT_BYTES;
use super::placement::lay_out;
use super::{arguments, code_object, elf};
use crate::program::{Argument, Kernel, Role};
use crate::{Gpu, Program};

pub(super) const MACHINE: u16 = 0xaf5b;
pub(super) const CONTAINER: &str = "AMD OpenCL 2 binary";

/// Each kernel's code follows a header of this size.
pub(super) const HEADER_SIZE: u64 = 256;
/// The GPUs of drivers before 1912.5, by the flags of the ELF header. Those of gfx8 changed from driver to driver.
const OLD_GPUS: [&str; 10] =
    ["", "spectre", "spooky", "kalindi", "mullins", "", "bonaire", "hawaii", "iceland", "tonga"];

pub(super) fn read<'a>(outer: &ObjectImage<'a>) -> Result<Program<'a>> {
    let text = outer.section(b".text");
    let text = text.ok_or_else(|| {
        outer.error(0, "this AMD OpenCL 2 binary holds no machine code, only what its compiler starts from")
    })?;
    let symbols: FxHashMap<&str, &Symbol> = outer.symbols.iter().map(|symbol| (symbol.name.as_str(), symbol)).collect();
    let function = |gpu: Gpu, symbol: &str, whole: Fields<'a>, address: u64| {
        let name = symbol.strip_prefix("&__OpenCL_").and_then(|name| name.strip_suffix("_kernel")).unwrap_or(symbol);
        let described = symbols.get(format!("__OpenCL_{symbol}_metadata").as_str());
        let described = described.ok_or_else(|| outer.error(0, format!("the kernel `{name}` has no metadata")))?;
        let kernel = kernel(outer.contents(described, "a kernel's metadata")?)?;
        code_object::function_after_header(gpu, whole, address, name, |setup| Kernel { setup, ..kernel })
    };
    let mut functions = Vec::new();
    if !text.bytes.starts_with(&object::elf::ELFMAG) {
        let gpu = Gpu::named(OLD_GPUS.get(outer.flags as usize).unwrap_or(&"fiji"))
            .map_err(|cause| outer.error(48, cause))?;
        for symbol in &outer.symbols {
            let Some(name) = symbol.name.strip_prefix("__ISA_").and_then(|name| name.strip_suffix("_binary")) else {
                continue;
            };
            // A stub comes first, which starts with its length.
            let all = outer.contents(symbol, "a kernel")?;
            let stub = u64::from(all.u32(0)?);
            functions.push(function(
                gpu,
                name,
                Fields { bytes: all.slice(stub, symbol.size.saturating_sub(stub))?, ..all },
                0,
            )?);
        }
        lay_out(&mut functions, HEADER_SIZE);
        return Ok(Program::new(CONTAINER, gpu, functions));
    }
    let inner = elf::parse(text.bytes, if let Place::Offset(offset) = text.place { offset } else { 0 })?;
    let gpu = code_object::gpu(&inner)?;
    for symbol in inner.symbols.iter().filter(|symbol| symbol.kind == STT_KERNEL) {
        functions.push(function(gpu, &symbol.name, inner.contents(symbol, "a kernel's header")?, symbol.address)?);
    }
    let mut program = Program::new(CONTAINER, gpu, functions);
    program.data = inner.data(b".hsadata_readonly_agent", &[], |name| name.rsplit('&').next().unwrap_or(name));
    program.relocations = inner.relocations();
    Ok(program)
}

/// A kernel's metadata is a header, three strings, an entry for each argument and one more, and the arguments' strings.
pub(super) fn kernel(fields: Fields) -> Result<Kernel> {
    const ENTRY_SIZE: u64 = 88;
    const HEADER_WITH_HINTS: u64 = 0x100;
    let count = |offset: u64| fields.number(offset, 8).map(|count| count.min(u32::MAX.into()));
    let group_size = [fields.u32(56)?, fields.u32(64)?, fields.u32(72)?];
    let (header_size, arguments) = (count(0)?, count(160)?);
    let mut entry = header_size + count(96)? + count(104)? + 2;
    if fields.number(entry, 4)? != ENTRY_SIZE {
        entry += 1 + if header_size >= HEADER_WITH_HINTS { count(header_size - 16)? } else { 0 };
    }
    let mut strings = entry + ENTRY_SIZE * (arguments + 1);
    let mut kernel = Kernel { group_size: (!group_size.contains(&0)).then_some(group_size), ..Kernel::default() };
    for entry in (0..arguments).map(|index| entry + index * ENTRY_SIZE) {
        if count(entry)? != ENTRY_SIZE {
            return Err(fields.error("has an argument entry of an unknown size"));
        }
        let [name, type_name] = [8, 16].map(|length| {
            let text = fields.slice(strings, count(entry + length)?)?;
            strings += text.len() as u64 + 1;
            Ok(String::from_utf8_lossy(text))
        });
        let (name, type_name) = (name?, type_name?);
        let kind = argument_kind(Fields { bytes: fields.slice(entry, ENTRY_SIZE)?, ..fields }, &type_name)?;
        add_argument(&mut kernel, &name, &type_name, kind);
    }
    Ok(kernel)
}

fn argument_kind(entry: Fields, type_name: &str) -> Result<ParamKind> {
    const BY_VALUE: u32 = 4;
    const STRUCT: u32 = 15;
    let (lanes_or_size, code) = (entry.u32(40)?, entry.u32(52)?);
    if entry.u32(68)? != 0 {
        let flag = |offset: u64| entry.number(offset, 1).map(|byte| byte != 0);
        let qualifiers = Qualifiers { constant: flag(80)?, volatile: flag(72)?, restrict: flag(73)? };
        let space = [(3, Space::Local), (5, Space::Constant)].into_iter().find(|space| entry.u32(64) == Ok(space.0));
        return Ok(arguments::pointer(Some(type_name), space.map_or(Space::Global, |space| space.1), qualifiers));
    }
    let scalar = match (entry.u32(76)?, code) {
        (BY_VALUE, STRUCT) => return Ok(arguments::by_value(Some(type_name), lanes_or_size)),
        (BY_VALUE, 2 | 6) => "char",
        (BY_VALUE, 3 | 7) => "short",
        (BY_VALUE, 4 | 8) => "int",
        (BY_VALUE, 5 | 9) => "long",
        (BY_VALUE, 11) => "float",
        (BY_VALUE, 12) => "double",
        (BY_VALUE, _) => return Err(entry.error("gives an argument an unknown type")),
        _ => return Ok(arguments::handle(Some(type_name), code == 2)),
    };
    let stored = if code > 5 && lanes_or_size > 1 { format!("{scalar}{lanes_or_size}") } else { scalar.to_owned() };
    let element = arguments::element(type_name).or(arguments::element(&stored));
    element.map(ParamKind::Value).ok_or_else(|| entry.error("gives a vector an impossible length"))
}

/// Arguments follow each other, each aligned as its scalars are. All but numbers are passed as 8-byte pointers.
pub(super) fn add_argument(kernel: &mut Kernel, name: &str, type_name: &str, kind: ParamKind) {
    let (size, alignment) = match kind {
        ParamKind::Value(element) => (element.stride(), element.lane().stride()),
        _ => (8, 8),
    };
    kernel.passes_structs_by_address = true;
    let offset = kernel.arguments.last().map_or(0, |last| last.offset + last.size).next_multiple_of(alignment);
    if offset > MOST_ARGUMENT_BYTES {
        kernel.defect = Some("it has more arguments than a runtime can pass");
        return;
    }
    let axis = name.strip_prefix("_.global_offset_").and_then(|axis| axis.parse().ok()).filter(|&axis| axis < 3);
    let role = match (axis, name.strip_prefix("_.")) {
        (Some(axis), _) => Role::WorkItem(Query::GlobalOffset, axis),
        (None, Some(hidden)) => Role::Implicit(hidden.to_owned()),
        (None, None) => {
            Role::Explicit { param: Param { name: Some(name.to_owned()), kind }, type_name: Some(type_name.to_owned()) }
        }
    };
    kernel.arguments.push(Argument { offset, size, role });
}
