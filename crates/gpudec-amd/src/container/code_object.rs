//! The code objects that LLVM writes: for HSA, in versions 2 to 6, for PAL and for Mesa.

use gpudec_core::Result;
use object::elf::{STT_FUNC, STT_NOTYPE, STT_OBJECT};
use rustc_hash::{FxHashMap, FxHashSet};

use super::fields::Fields;
use super::image::{ObjectImage, STT_KERNEL, Symbol};
use super::metadata::{Document, KernelMetadata};
use super::{pal, setup};
use crate::isa::{self, Decoded, Isa, Meaning, OperandKind, code, sets};
use crate::program::{Kernel, Setup, Unknown};
use crate::{Function, Gpu, Program};

pub(super) const OS_ABI_HSA: u8 = 64;
pub(super) const OS_ABI_PAL: u8 = 65;
const OS_ABI_MESA: u8 = 66;
const NOTE_ISA_VERSION: u32 = 3;
pub(super) const NOTE_YAML: u32 = 10;
const NOTE_MESSAGE_PACK: u32 = 32;

pub(super) fn read<'a>(image: &ObjectImage<'a>, gpu: Gpu) -> Result<Program<'a>> {
    let version = u32::from(image.abi_version) + 2;
    let container = match image.os_abi {
        OS_ABI_HSA if version > 6 => {
            return Err(image.error(8, format!("code object version {version} is not supported; versions 2 to 6 are")));
        }
        OS_ABI_HSA => format!("HSA code object, version {version}"),
        OS_ABI_PAL => "PAL pipeline".to_owned(),
        OS_ABI_MESA => "Mesa code object".to_owned(),
        _ => "code object".to_owned(),
    };
    let packed = image.notes(b"AMDGPU", NOTE_MESSAGE_PACK, "the metadata").map(Document::from_message_pack);
    let documents: Vec<Document> =
        packed.chain(image.notes(b"AMD", NOTE_YAML, "the metadata").map(Document::from_yaml)).collect::<Result<_>>()?;
    let described: FxHashMap<&str, &KernelMetadata> =
        documents.iter().flat_map(|document| &document.kernels).map(|kernel| (kernel.code_symbol(), kernel)).collect();
    let is_compiled = image
        .section(b".comment")
        .is_some_and(|comment| String::from_utf8_lossy(comment.bytes).contains("clang version"));
    let kernel = |name: &str, setup: Setup| match described.get(name) {
        Some(metadata) => Kernel { is_compiled, ..metadata.kernel(setup) },
        None => Kernel { setup, unknown: Some(Unknown::Arguments), ..Kernel::default() },
    };

    let descriptors: Vec<&Symbol> =
        image.symbols.iter().filter(|symbol| symbol.kind == STT_OBJECT && symbol.name.ends_with(".kd")).collect();
    let descriptor_of: FxHashMap<&str, &Symbol> =
        descriptors.iter().map(|&symbol| (&symbol.name[..symbol.name.len() - 3], symbol)).collect();
    let symbols = function_symbols(image, gpu.isa());
    let mut functions = Vec::with_capacity(symbols.len());
    for symbol in symbols {
        let name = symbol.name.as_str();
        let whole = image.contents(&symbol, "a function")?;
        if symbol.kind == STT_KERNEL || symbol.kind == STT_NOTYPE && setup::has_header(whole) {
            functions.push(function_after_header(gpu, whole, symbol.address, name, |setup| kernel(name, setup))?);
        } else {
            let descriptor = descriptor_of.get(name).map(|&descriptor| {
                setup::from_descriptor(image.contents(descriptor, "a kernel descriptor")?, gpu.isa())
            });
            let kernel = descriptor.transpose()?.map(|setup| kernel(name, setup));
            functions.push(Function::new(gpu, name, symbol.address, whole.bytes, kernel));
        }
    }
    let found: FxHashSet<&str> =
        functions.iter().filter(|function| function.is_kernel()).map(|function| function.name.as_str()).collect();
    if let Some(name) = described.keys().filter(|name| !found.contains(**name)).min() {
        return Err(image.error(
            0,
            format!("the metadata describes the kernel `{name}`, but no symbols give its code and descriptor"),
        ));
    }
    if image.os_abi == OS_ABI_PAL {
        let pipelines: Vec<_> = documents.iter().flat_map(|document| &document.pipelines).collect();
        pal::describe_stages(image, &pipelines, &mut functions);
    }
    choose_wave_sizes(&mut functions);
    let mut program = Program::new(container, gpu, functions);
    let rename: fn(&str) -> &str = |name| name.rsplit('.').find(|part| part.parse::<u64>().is_err()).unwrap_or(name);
    program.data = image.data(b".rodata", &descriptors, rename);
    // HIP's kernels name OpenCL C as their language too, but their arguments have no types.
    program.has_host_variables = !described.is_empty() && !program.functions.iter().any(Function::has_typed_arguments);
    program.variables = if program.has_host_variables {
        vec![image.variables(|name| name), image.host_constants(&program.data)]
    } else {
        vec![image.variables(rename)]
    };
    program.variables.retain(|variables| variables.size > 0);
    if program.data.size == 0 {
        program.data = image.objects(|section| section.is_code, rename);
    }
    (program.pointers, program.prints) = (image.pointers(), documents.iter().flat_map(Document::prints).collect());
    program.relocations = image.relocations();
    (program.is_compiled, program.has_new_hidden_arguments) = (is_compiled && image.os_abi == OS_ABI_HSA, version >= 5);
    Ok(program)
}

/// From the header's flags, or from a note in files too old to have those.
pub(super) fn gpu(image: &ObjectImage) -> Result<Gpu> {
    let machine = image.flags as u8;
    let mut gpu = match image.notes(b"AMD", NOTE_ISA_VERSION, "the note of the GPU's version").next() {
        Some(note) if machine < 0x20 => setup::gpu_from_note(note)?,
        _ => Gpu::of_machine(machine).map_err(|cause| image.error(48, cause))?,
    };
    // Before version 4 a feature has one bit, which does not tell "off" from "either".
    let has_two_bits = image.os_abi == OS_ABI_HSA && image.abi_version >= 2;
    let setting = |index: u32| match image.flags >> (8 + 2 * index) & 3 {
        _ if !has_two_bits => None,
        bits => (bits >= 2).then_some(bits == 3),
    };
    (gpu.xnack, gpu.sramecc) = (setting(0), setting(1));
    Ok(gpu)
}

/// A label that an assembler or a disassembler made, and not a programmer.
pub(super) fn is_local_label(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_numbered = |prefix: &str| {
        name.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
    };
    name.is_empty()
        || name.starts_with(".l")
        || name.starts_with("label_")
        || ["bb", "l", "_l"].into_iter().any(is_numbered)
        || name.ends_with("_symend")
        || name == "endoftextlabel"
}

/// The symbols of code, each with a size. Where a section's symbols do not say which are functions, its labels that
/// control does not reach from above are taken; where it has no labels, the section is one function.
pub(super) fn function_symbols(image: &ObjectImage, isa: Isa) -> Vec<Symbol> {
    let mut by_section: Vec<Vec<&Symbol>> = image.sections.iter().map(|_| Vec::new()).collect();
    image.symbols.iter().for_each(|symbol| symbol.section.into_iter().for_each(|index| by_section[index].push(symbol)));
    let mut functions = Vec::new();
    for (index, (section, mut symbols)) in image
        .sections
        .iter()
        .zip(by_section)
        .enumerate()
        .filter(|(_, (section, _))| section.is_code && !section.bytes.is_empty())
    {
        let is_function = |symbol: &Symbol| matches!(symbol.kind, STT_FUNC | STT_KERNEL);
        let end = section.address + section.bytes.len() as u64;
        if !symbols.iter().any(|symbol| is_function(symbol)) {
            let reached = reached_addresses(isa, section.bytes, section.address);
            let is_entry = |symbol: &Symbol| {
                symbol.kind == STT_NOTYPE
                    && !is_local_label(&symbol.name)
                    && symbol.address < end
                    && !reached.contains(&symbol.address)
            };
            symbols.retain(|symbol| symbol.kind == STT_OBJECT || is_entry(symbol));
            if !symbols.iter().any(|symbol| symbol.address == section.address)
                && !is_padding(isa, &section.bytes[..4.min(section.bytes.len())])
                || symbols.is_empty()
            {
                let size =
                    symbols.iter().map(|symbol| symbol.address).min().unwrap_or(end).saturating_sub(section.address);
                functions.push(Symbol {
                    name: "main".to_owned(),
                    kind: STT_FUNC,
                    section: Some(index),
                    address: section.address,
                    size,
                });
            }
        } else {
            symbols.retain(|symbol| is_function(symbol) || symbol.kind == STT_OBJECT);
        }
        symbols.sort_by_key(|symbol| symbol.address);
        for (position, symbol) in symbols.iter().enumerate().filter(|(_, symbol)| symbol.kind != STT_OBJECT) {
            let mut size = symbol.size;
            if size == 0 {
                let [start, next] = [symbol.address, symbols.get(position + 1).map_or(end, |next| next.address)]
                    .map(|address| address.wrapping_sub(section.address) as usize);
                size = section.bytes.get(start..next).map_or(0, |code| length_without_padding(isa, code));
            }
            functions.extend((size > 0).then(|| Symbol { name: symbol.name.clone(), size, ..**symbol }));
        }
    }
    functions
}

fn is_padding(isa: Isa, word: &[u8]) -> bool {
    matches!(word, [0, 0, 0, 0] | [0, 0, 0x80, 0xbf])
        || isa::decode(isa, word).is_some_and(|instruction| instruction.row.meaning == Meaning::Padding)
}

/// Padding is only dropped after an instruction that control does not pass.
pub(super) fn length_without_padding(isa: Isa, code: &[u8]) -> u64 {
    let padding = code.rchunks_exact(4).take_while(|word| is_padding(isa, word)).count() * 4;
    let last = code[..code.len() - padding].rchunks_exact(4).next().and_then(|word| isa::decode(isa, word));
    (code.len() - if last.is_some_and(|last| last.row.meaning.is_final()) { padding } else { 0 }) as u64
}

/// The addresses that a branch leads to, or that follow an instruction which control passes.
fn reached_addresses(isa: Isa, code: &[u8], start: u64) -> FxHashSet<u64> {
    let (mut reached, mut is_live) = (FxHashSet::default(), false);
    for (address, decoded) in isa::decode_all(isa, code, start) {
        reached.extend(
            is_live
                .then_some(address)
                .into_iter()
                .chain(decoded.branch_target(address).filter(|&target| target != start)),
        );
        let word = &code[(address - start) as usize..][..decoded.size() as usize];
        is_live = matches!(&decoded, Decoded::Valid(instruction) if !instruction.row.meaning.is_final())
            && (is_live || !is_padding(isa, word));
    }
    reached
}

/// A function that is only called has the size of the kernels, if they agree. If not, its use of EXEC tells.
fn choose_wave_sizes(functions: &mut [Function]) {
    let is_entry = |function: &Function| function.is_kernel() || function.stage.is_some();
    let sizes: FxHashSet<u32> =
        functions.iter().filter(|function| is_entry(function)).map(|function| function.isa.wave_size()).collect();
    let mut called: Vec<&mut Function> =
        functions.iter_mut().filter(|function| !is_entry(function) && function.isa.is(sets::RDNA)).collect();
    let common = if sizes.len() == 1 { sizes.iter().next().copied() } else { None };
    let own: Vec<Option<u32>> = called.iter().map(|function| common.or_else(|| wave_size_in_code(function))).collect();
    let usual = own.iter().flatten().next().copied().unwrap_or(32);
    called
        .iter_mut()
        .zip(own)
        .for_each(|(function, own)| function.isa = function.isa.with_wave_size(own.unwrap_or(usual)));
}

fn wave_size_in_code(function: &Function) -> Option<u32> {
    isa::decode_all(function.isa, &function.code, 0).find_map(|(_, decoded)| {
        let Decoded::Valid(instruction) = decoded else { return None };
        let is_mask = |kind: OperandKind| {
            matches!(kind, OperandKind::Registers { first: code::EXEC, .. })
                || matches!(instruction.row.meaning, Meaning::SaveExec(_))
        };
        let mask =
            instruction.operands.iter().find(|operand| instruction.row.class.is_scalar() && is_mask(operand.kind));
        mask.map(|operand| operand.ty.bits()).or(instruction.second_half().map(|_| 32))
    })
}

/// A kernel whose bytes, at `address`, are its header and then its code.
pub(super) fn function_after_header<'a>(
    gpu: Gpu,
    whole: Fields<'a>,
    address: u64,
    name: &str,
    describe: impl FnOnce(Setup) -> Kernel,
) -> Result<Function<'a>> {
    let (setup, entry) = setup::from_header(whole)?;
    let code = whole.slice(entry, (whole.bytes.len() as u64).saturating_sub(entry))?;
    Ok(Function::new(gpu, name, address.wrapping_add(entry), code, Some(describe(setup))))
}
