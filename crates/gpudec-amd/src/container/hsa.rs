//! HSA code objects, versions 2 to 6.

use std::borrow::Cow;

use gpudec_core::Result;
use object::LittleEndian as LE;
use object::elf::{ELFOSABI_NONE, STT_FUNC, STT_OBJECT};
use rustc_hash::FxHashMap;

use super::elf::{Elf, STT_KERNEL, Symbol};
use super::metadata::{self, KernelMetadata};
use super::setup;
use crate::program::{Kernel, Setup};
use crate::{Function, Gpu, Program};

const OS_ABI_HSA: u8 = 64;
const NOTE_ISA_VERSION: u32 = 3;
const NOTE_YAML: u32 = 10;
const NOTE_MESSAGE_PACK: u32 = 32;

pub(super) fn read<'a>(elf: &Elf<'a>) -> Result<Program<'a>> {
    let (os_abi, version) = (elf.header.e_ident.os_abi, u32::from(elf.header.e_ident.abi_version) + 2);
    if ![OS_ABI_HSA, ELFOSABI_NONE].contains(&os_abi) {
        return Err(elf.error(7, format!("this AMD GPU file is for runtime {os_abi} (65 is PAL, 66 is Mesa), and only HSA code objects are supported")));
    }
    if version > 6 {
        return Err(elf.error(8, format!("code object version {version} is not supported; versions 2 to 6 are")));
    }
    let gpu = gpu(elf)?;
    let mut described = Vec::new();
    for note in elf.notes(b"AMDGPU", NOTE_MESSAGE_PACK, "the kernel metadata")? {
        described.extend(metadata::from_message_pack(note)?);
    }
    for note in elf.notes(b"AMD", NOTE_YAML, "the kernel metadata")? {
        described.extend(metadata::from_yaml(note)?);
    }
    let described: FxHashMap<&str, &KernelMetadata> =
        described.iter().map(|kernel| (code_symbol(kernel), kernel)).collect();
    let comment = elf.sections.iter().find(|section| section.name == b".comment");
    let is_compiled = comment.is_some_and(|comment| String::from_utf8_lossy(comment.bytes).contains("clang version"));
    let kernel = |name: &str, setup: Setup| match described.get(name) {
        Some(metadata) => Kernel { is_compiled, ..metadata.kernel(setup) },
        None => Kernel { setup, defect: Some("it has no metadata to describe its arguments"), ..Kernel::default() },
    };

    let descriptors: Vec<&Symbol> =
        elf.symbols.iter().filter(|symbol| symbol.kind == STT_OBJECT && symbol.name.ends_with(".kd")).collect();
    let descriptor_of: FxHashMap<&str, &Symbol> =
        descriptors.iter().map(|&symbol| (&symbol.name[..symbol.name.len() - 3], symbol)).collect();
    let mut functions = Vec::new();
    for symbol in elf.symbols.iter().filter(|symbol| symbol.section.is_some_and(|index| elf.sections[index].is_code()))
    {
        let name = symbol.name.clone();
        if symbol.kind == STT_KERNEL {
            functions.push(function_after_header(elf, symbol, name, |setup| kernel(&symbol.name, setup))?);
        } else if symbol.kind == STT_FUNC {
            let descriptor = descriptor_of
                .get(name.as_str())
                .map(|descriptor| setup::from_descriptor(elf.contents(descriptor, "a kernel descriptor")?));
            let (code, kernel) =
                (elf.contents(symbol, "a function")?.bytes, descriptor.transpose()?.map(|setup| kernel(&name, setup)));
            functions.push(Function { name, address: symbol.address, code: Cow::Borrowed(code), kernel });
        }
    }
    let found: rustc_hash::FxHashSet<&str> =
        functions.iter().filter(|function| function.is_kernel()).map(|function| function.name.as_str()).collect();
    if let Some(name) = described.keys().filter(|name| !found.contains(**name)).min() {
        return Err(elf.error(
            elf.header.e_shoff.get(LE),
            format!("the metadata describes the kernel `{name}`, but no symbols give its code and descriptor"),
        ));
    }
    functions.sort_by_key(|function| function.address);
    let data = elf.data(b".rodata", &descriptors, |name| {
        name.rsplit('.').find(|part| part.parse::<u64>().is_err()).unwrap_or(name)
    })?;
    Ok(Program {
        container: format!("HSA code object, version {version}"),
        gpu,
        functions,
        data,
        relocations: elf.relocations()?,
    })
}

fn code_symbol(kernel: &KernelMetadata) -> &str {
    kernel.descriptor.as_deref().and_then(|symbol| symbol.strip_suffix(".kd")).unwrap_or(&kernel.name)
}

/// From the header's flags, or from a note in files too old to have those.
pub(super) fn gpu(elf: &Elf) -> Result<Gpu> {
    let machine = elf.header.e_flags.get(LE) as u8;
    match elf.notes(b"AMD", NOTE_ISA_VERSION, "the note of the GPU's version")?.first() {
        Some(&note) if machine < 0x20 => setup::gpu_from_note(note),
        _ => Gpu::of_machine(machine).map_err(|cause| elf.error(48, cause)),
    }
}

/// A kernel whose symbol covers its header and then its code.
pub(super) fn function_after_header<'a>(
    elf: &Elf<'a>,
    symbol: &Symbol,
    name: String,
    describe: impl FnOnce(Setup) -> Kernel,
) -> Result<Function<'a>> {
    let whole = elf.contents(symbol, "a kernel's header")?;
    let (setup, entry) = setup::from_header(whole)?;
    let code = whole.slice(entry, symbol.size.saturating_sub(entry))?;
    Ok(Function { name, address: symbol.address + entry, code: Cow::Borrowed(code), kernel: Some(describe(setup)) })
}
