//! Binaries of Mesa's OpenCL, Clover: a list of kernels with their arguments, and then an ELF file with the code.

use gpudec_core::{Place, Result};
use gpudec_ir::{Param, Qualifiers, Query, Space};

use super::fields::Fields;
use super::metadata::MOST_ARGUMENT_BYTES;
use super::{arguments, code_object, elf, setup};
use crate::isa::{self, Decoded};
use crate::program::{Argument, Kernel, Role};
use crate::{Function, Gpu, Program};

pub(super) const CONTAINER: &str = "Mesa Gallium binary";

/// One for each way of decoding that this driver served.
const CANDIDATES: [&str; 4] = ["gfx600", "gfx700", "gfx803", "gfx900"];
const RESOURCES: u32 = 0xb848;
const SCRATCH: u32 = 0xb860;

struct Listed<'a> {
    name: &'a [u8],
    offset: u32,
    kernel: Kernel,
}

/// `None` if the bytes do not start as such a binary does, which has no magic number.
pub(super) fn read(bytes: &[u8], target: Option<Gpu>) -> Option<Result<Program<'_>>> {
    let (kernels, start) = header(Fields { bytes, place: Place::Offset(0), what: "" }).ok()?;
    let file = bytes.get(start as usize..).filter(|file| file.starts_with(&object::elf::ELFMAG))?;
    Some(read_code(kernels, file, start, target))
}

/// The kernels, and where the ELF file starts.
fn header(fields: Fields<'_>) -> Result<(Vec<Listed<'_>>, u64)> {
    const ARGUMENT_BYTES: u64 = 24;
    /// The number of sections, and then the first one's number, type and three sizes.
    const SECTION_BYTES: u64 = 24;
    let (mut kernels, mut at) = (Vec::new(), 4);
    for _ in 0..fields.u32(0)? {
        let name = fields.slice(at + 4, fields.u32(at)?.into())?;
        at += 4 + name.len() as u64;
        let (offset, count) = (fields.u32(at + 4)?, fields.u32(at + 8)?);
        let mut kernel = Kernel::default();
        at += 12;
        for _ in 0..count {
            add_argument(
                &mut kernel,
                [fields.u32(at)?, fields.u32(at + 8)?, fields.u32(at + 12)?, fields.u32(at + 20)?],
            );
            at += ARGUMENT_BYTES;
        }
        kernels.push(Listed { name, offset, kernel });
    }
    Ok((kernels, at + SECTION_BYTES))
}

/// The type and the meaning are the driver's numbers for them.
pub(super) fn add_argument(kernel: &mut Kernel, [ty, size, alignment, meaning]: [u32; 4]) {
    let pointer = |space: Space| arguments::pointer(None, space, Qualifiers::default());
    let kind = match ty {
        0 => arguments::by_value(None, size),
        1 => pointer(Space::Constant),
        2 => pointer(Space::Global),
        3 => pointer(Space::Local),
        image @ 4..8 => arguments::handle(Some(if image < 6 { "image2d_t" } else { "image3d_t" }), image % 2 == 1),
        _ => arguments::handle(Some("sampler_t"), false),
    };
    let roles = match meaning {
        0 => vec![Role::Explicit { param: Param { name: None, kind }, type_name: None }],
        1 => vec![Role::WorkItem(Query::WorkDim, 0)],
        2 => (0..3).map(|axis| Role::WorkItem(Query::GlobalOffset, axis)).collect(),
        _ => vec![Role::Hidden(if meaning == 3 { "image_size" } else { "image_format" }.to_owned())],
    };
    for role in roles {
        let end = kernel.arguments.last().map_or(0, |last| last.offset + last.size);
        let offset = end.checked_next_multiple_of(alignment).unwrap_or(end).min(MOST_ARGUMENT_BYTES);
        kernel.arguments.push(Argument { offset, size: size.min(MOST_ARGUMENT_BYTES), role });
    }
}

/// Code without a header finds the sizes of the grid before its arguments, and the pointer to both in its first registers.
pub(super) fn use_first_convention(kernel: &mut Kernel) {
    const ARGUMENTS: u16 = 1 << 3;
    let sizes = [Query::NumGroups, Query::GlobalSize, Query::LocalSize]
        .into_iter()
        .flat_map(|query| (0..3).map(move |axis| Role::WorkItem(query, axis)));
    let sizes: Vec<Argument> =
        sizes.zip((0..).step_by(4)).map(|(role, offset)| Argument { offset, size: 4, role }).collect();
    kernel.arguments.iter_mut().for_each(|argument| argument.offset += 4 * sizes.len() as u32);
    kernel.arguments.splice(..0, sizes);
    kernel.setup.user_registers = ARGUMENTS;
}

fn read_code<'a>(kernels: Vec<Listed>, file: &'a [u8], start: u64, target: Option<Gpu>) -> Result<Program<'a>> {
    let image = elf::parse(file, start)?;
    let text = image.section(b".text").ok_or_else(|| image.error(0, "this Gallium binary has no `.text`"))?;
    let code = Fields { bytes: text.bytes, place: text.place, what: "a kernel's code" };
    let settings = Fields { bytes: image.section(b".AMDGPU.config").map_or(&[], |section| section.bytes), ..code };
    if settings.u32(0).is_ok_and(|register| register > 0xffff) {
        return Err(image.error(0, crate::gpu::TERASCALE));
    }
    let named = code_object::gpu(&image).ok().or(target);
    let gpu = named.map_or_else(|| likeliest_gpu(code, &kernels), Ok)?;
    let mut starts: Vec<u32> = kernels.iter().map(|listed| listed.offset).chain([text.bytes.len() as u32]).collect();
    starts.sort_unstable();
    let stride = (settings.bytes.len() / kernels.len().max(1)) as u64;
    let mut functions = Vec::new();
    for Listed { name, offset, mut kernel } in kernels {
        let (name, after) = (String::from_utf8_lossy(name), starts.partition_point(|&start| start <= offset));
        let whole = code.slice(offset.into(), starts.get(after).map_or(u64::MAX, |&next| (next - offset).into()))?;
        // The settings are in the order of the code.
        for entry in (0..stride / 8).map(|index| (after as u64 - 1) * stride + 8 * index) {
            match (settings.u32(entry), settings.u32(entry + 4).unwrap_or(0)) {
                (Ok(RESOURCES), value) => kernel.setup = setup::with_resources(kernel.setup, value, gpu.isa()),
                (Ok(register), value) if register == RESOURCES + 4 => kernel.setup.resources[1] = value,
                (Ok(SCRATCH), value) => kernel.setup.private_bytes = (value >> 12 & 0x1fff) * 16,
                _ => {}
            }
        }
        let whole = Fields { bytes: &whole[..code_object::length_without_padding(gpu.isa(), whole) as usize], ..code };
        functions.push(if setup::has_header(whole) {
            code_object::function_after_header(gpu, whole, offset.into(), &name, |setup| Kernel { setup, ..kernel })?
        } else {
            use_first_convention(&mut kernel);
            kernel.setup.local_bytes =
                (kernel.setup.resources[1] >> 15 & 0x1ff) << if gpu.isa().is(isa::sets::GFX6) { 8 } else { 9 };
            Function::new(gpu, &name, offset.into(), whole.bytes, Some(kernel))
        });
    }
    let mut program = Program::new(CONTAINER, gpu, functions);
    program.notes.extend(named.is_none().then(|| {
        format!("the file does not name its GPU; its code reads as that of {gpu}, and --target names another")
    }));
    Ok(program)
}

/// The oldest for which the fewest words are invalid or odd.
fn likeliest_gpu(code: Fields, kernels: &[Listed]) -> Result<Gpu> {
    let first = Fields {
        bytes: code.bytes.get(kernels.first().map_or(0, |first| first.offset as usize)..).unwrap_or_default(),
        ..code
    };
    let stated = setup::has_header(first).then(|| {
        Gpu::named(&format!(
            "gfx{}{}{:x}",
            first.number(10, 2).ok()?,
            first.number(12, 2).ok()?,
            first.number(14, 2).ok()?
        ))
        .ok()
    });
    let odd_words = |gpu: &Gpu| {
        let decoded = isa::decode_all(gpu.isa(), code.bytes, 0);
        decoded.filter(|(_, decoded)| !matches!(decoded, Decoded::Valid(instruction) if instruction.text().1)).count()
    };
    let likeliest = || CANDIDATES.iter().filter_map(|name| Gpu::named(name).ok()).min_by_key(odd_words);
    stated.flatten().or_else(likeliest).ok_or_else(|| code.error("is for no known GPU"))
}
