//! Binaries of AMD's OpenCL 1.2 driver, Catalyst: an ELF file with each kernel's metadata as text, and in its `.text`
//! another ELF file for each kernel.

use gpudec_core::Result;
use gpudec_ir::{Param, Qualifiers, Space};
use rustc_hash::FxHashMap;

use super::image::{ObjectImage, Symbol};
use super::metadata::MOST_ARGUMENT_BYTES;
use super::placement::lay_out;
use super::{arguments, elf};
use crate::bindings::{Bindings, Bound, Table};
use crate::gpu::TERASCALE;
use crate::program::{Argument, Kernel, Role};
use crate::{Function, Gpu, Program};

pub(super) const CONTAINER: &str = "Catalyst OpenCL 1.2 binary";

/// The GPUs by ELF machine number, from `FIRST_GCN` on.
const GPUS: &str = "tahiti pitcairn verde - - oland bonaire spectre spooky kalindi hainan hawaii iceland tonga mullins fiji carrizo ellesmere baffin - dummy gfx804";
const FIRST_GCN: u16 = 0x3fd;
const OLDER_GPUS: std::ops::RangeInclusive<u16> = 0x3e9..=0x401;
const CPUS: std::ops::RangeInclusive<u16> = 0x7d1..=0x7ff;
const NOTE_PROGRAM_INFO: u32 = 1;

/// Whether an ELF machine number is one that this driver uses.
pub(super) fn has_machine(machine: u16) -> bool {
    (*OLDER_GPUS.start()..=*CPUS.end()).contains(&machine)
}

pub(super) fn read<'a>(outer: &ObjectImage<'a>) -> Result<Program<'a>> {
    let name = outer.machine.checked_sub(FIRST_GCN).and_then(|index| GPUS.split(' ').nth(index.into()));
    let gpu = name.and_then(|name| Gpu::named(name).ok()).ok_or_else(|| match outer.machine {
        machine if OLDER_GPUS.contains(&machine) => outer.error(18, TERASCALE),
        machine if CPUS.contains(&machine) => {
            outer.error(18, "this OpenCL binary is for the CPU, and holds no GPU code")
        }
        machine => outer.error(18, format!("this ELF file is for machine {machine}, which is no known AMD GPU")),
    })?;
    let symbols: FxHashMap<&str, &Symbol> = outer.symbols.iter().map(|symbol| (symbol.name.as_str(), symbol)).collect();
    let mut functions = Vec::new();
    for symbol in &outer.symbols {
        let Some(name) = symbol.name.strip_prefix("__OpenCL_").and_then(|name| name.strip_suffix("_kernel")) else {
            continue;
        };
        let file = outer.contents(symbol, "a kernel")?;
        let inner =
            elf::parse(file.bytes, if let gpudec_core::Place::Offset(offset) = file.place { offset } else { 0 })?;
        // An earlier `.text` holds the intermediate language.
        let text =
            inner.sections.iter().rfind(|section| section.name == b".text").ok_or_else(|| file.error("has no code"))?;
        let metadata =
            symbols.get(format!("__OpenCL_{name}_metadata").as_str()).ok_or_else(|| file.error("has no metadata"))?;
        let mut kernel = kernel(&String::from_utf8_lossy(outer.contents(metadata, "a kernel's metadata")?.bytes));
        for note in inner.notes(b"ATI CAL", NOTE_PROGRAM_INFO, "a kernel's settings") {
            let entries =
                (0..note.bytes.len() as u64 / 8).map(|index| Ok((note.u32(8 * index)?, note.u32(8 * index + 4)?)));
            apply_settings(&mut kernel, &entries.collect::<Result<_>>()?);
        }
        functions.push(Function::new(gpu, name, 0, text.bytes, Some(kernel)));
    }
    if functions.is_empty() {
        return Err(outer.error(0, "this Catalyst binary holds no machine code, only what its compiler starts from"));
    }
    lay_out(&mut functions, 0);
    Ok(Program::new(CONTAINER, gpu, functions))
}

fn apply_settings(kernel: &mut Kernel, settings: &FxHashMap<u32, u32>) {
    const USER_DATA: u32 = 0x8000_1000;
    const MOST_USER_DATA: u32 = 16;
    let (setting, setup) = (|key: u32| settings.get(&key).copied().unwrap_or(0), &mut kernel.setup);
    (setup.vector_registers, setup.scalar_registers) = (setting(0x8000_1041), setting(0x8000_1042));
    // No setting says how NaN is clamped, so it is taken to become zero, as with every other driver.
    let modes = (setting(0x8000_1043) & 0xff) << 12 | 1 << 21 | (setting(0x8000_1044) & 1) << 23;
    setup.resources = [modes, setting(0x2e13)];
    for first in (0..setting(USER_DATA).min(MOST_USER_DATA)).map(|index| USER_DATA + 1 + 4 * index) {
        let bindings = kernel.bindings.get_or_insert_default();
        bindings.add_user_data(|class, _| class == setting(first), setting(first + 1), setting(first + 2));
    }
}

/// The metadata is lines such as `;pointer:name:float:1:1:96:uav:11:4:RW:0:0`.
fn kernel(metadata: &str) -> Kernel {
    let lines: Vec<Vec<&str>> =
        metadata.lines().map(|line| line.trim_start_matches(';').split(':').collect()).collect();
    let keyed = |key: &'static str| lines.iter().filter(move |line| line[0] == key && line.len() > 2);
    let type_names: FxHashMap<&str, &str> = keyed("reflection").map(|line| (line[1], line[2])).collect();
    let constants: FxHashMap<&str, ()> = keyed("constarg").map(|line| (line[2], ())).collect();
    let pointer_size = if metadata.contains(";memory:64bitABI") { 8 } else { 4 };
    let number = |text: &str| text.parse::<u32>().unwrap_or(0);
    let (mut kernel, mut bindings) =
        (Kernel::default(), Bindings { has_long_pointers: pointer_size == 8, ..Bindings::default() });
    for line in &lines {
        let type_name = type_names.get(kernel.arguments.len().to_string().as_str()).copied();
        let param = kernel.arguments.len() as u32;
        let (name, offset, size, kind) = match line[..] {
            ["value", name, _, _, _, offset, ..] if type_name == Some("sampler_t") => {
                (name, offset, 4, arguments::handle(type_name, false))
            }
            ["value", name, stored, count, _, offset, ..] => {
                let bytes = [("8", 1), ("16", 2), ("half", 2), ("64", 8), ("double", 8), ("struct", 1), ("union", 1)]
                    .into_iter()
                    .find(|size| stored.ends_with(size.0));
                let lanes = if stored != "struct" && count == "3" { 4 } else { number(count) };
                let size = lanes.saturating_mul(bytes.map_or(4, |size| size.1));
                (name, offset, size, arguments::by_value(type_name, size))
            }
            ["pointer", name, _, _, _, offset, space, ref rest @ ..] => {
                let flag = |index: usize| rest.get(index) == Some(&"1");
                let qualifiers =
                    Qualifiers { constant: constants.contains_key(name), volatile: flag(3), restrict: flag(4) };
                let table = [("uav", Table::Buffers), ("c", Table::Buffers), ("hc", Table::Constants)]
                    .into_iter()
                    .find(|table| table.0 == space);
                bindings.bound.extend(
                    table.zip(rest.first()).map(|((_, table), slot)| (table, number(slot), Bound::Buffer(param))),
                );
                let space = match space {
                    "hl" | "l" => Space::Local,
                    "hc" | "c" => Space::Constant,
                    _ => Space::Global,
                };
                (
                    name,
                    offset,
                    if space == Space::Local { 4 } else { pointer_size },
                    arguments::pointer(type_name, space, qualifiers),
                )
            }
            ["sampler", _, slot, "1", flags] => {
                bindings.bound.push((Table::Samplers, number(slot), Bound::Sampler(number(flags))));
                continue;
            }
            ["sampler", name, slot, ..] => {
                let is_named = |argument: &Argument| matches!(&argument.role, Role::Explicit { param, .. } if param.name.as_deref() == Some(name));
                let own = kernel.arguments.iter().position(is_named);
                bindings.bound.extend(own.map(|param| (Table::Samplers, number(slot), Bound::Handle(param as u32))));
                continue;
            }
            ["image", name, _, access, slot, _, offset, ..] => {
                bindings.bound.push((
                    if access == "WO" { Table::Buffers } else { Table::Resources },
                    number(slot),
                    Bound::Handle(param),
                ));
                (name, offset, 32, arguments::handle(type_name, access == "WO"))
            }
            ["counter", name, _, _, _, offset, ..] => (name, offset, pointer_size, arguments::handle(None, false)),
            ["printfid", slot] => {
                bindings.print_slot = Some(number(slot));
                continue;
            }
            ["cws", x, y, z] => {
                kernel.group_size = Some([x, y, z].map(number)).filter(|size| !size.contains(&0));
                continue;
            }
            ["memory", space @ ("hwlocal" | "uavprivate"), bytes] => {
                *if space == "hwlocal" { &mut kernel.setup.local_bytes } else { &mut kernel.setup.private_bytes } =
                    number(bytes);
                continue;
            }
            _ => continue,
        };
        let role = Role::Explicit {
            param: Param { name: Some(name.to_owned()), kind },
            type_name: type_name.map(str::to_owned),
        };
        kernel.arguments.push(Argument {
            offset: number(offset).min(MOST_ARGUMENT_BYTES),
            size: size.min(MOST_ARGUMENT_BYTES),
            role,
        });
    }
    Kernel { bindings: Some(bindings), ..kernel }
}
