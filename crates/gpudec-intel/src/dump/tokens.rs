//! The dump of a patch-token binary.

use std::collections::HashMap;

use gpudec_core::{Result, printable};

use super::code::{self, RebuiltCode};
use super::folder::{DumpReader, DumpWriter};
use super::manifest::{self, Bytes, Container, PatchTokens};
use super::ptm::{self, DescribedKernel};
use crate::container::OffsetRole;
use crate::container::patch_tokens::{Binary, Kernel};
use crate::container::record::{self, Reader};

const CODE: &str = "_KernelHeap";
const RAW: &str = ".dat";
const HEAPS: [&str; 3] = ["_GeneralStateHeap.bin", "_DynamicStateHeap.bin", "_SurfaceStateHeap.bin"];
/// The instruction cache reads so far ahead, in lines of the second size.
const PADDING: (usize, usize) = (128, 64);
/// Of the zeros that a number in `PTM.txt` can ask for.
const MOST_ZEROS: u64 = 4096;

fn offsets(kernel: &mut Kernel) -> Result<Vec<(OffsetRole, u64)>> {
    let mut offsets = Vec::new();
    kernel.follow(|role, offset| {
        offsets.push((role, offset));
        Ok(offset)
    })?;
    Ok(offsets)
}

pub fn dump(file: Reader, out: &mut DumpWriter) -> Result<Container> {
    let mut binary = Binary::read(file)?;
    out.device = out.remarks.choose_device(out.device, binary.device());
    out.files.insert(ptm::FILE.to_owned(), Some(ptm::write(&binary, &out.options.definitions).into_bytes()));
    let mut kept = PatchTokens { kernels: Vec::new(), tail: Bytes(binary.tail.to_vec()) };
    for kernel in &mut binary.kernels {
        let (listing, raw, name) =
            (format!("{CODE}{}", code::LISTING), format!("{CODE}{RAW}"), kernel.plain_name().into_owned());
        let stem = out.claim(&name, &[&[&*listing, &raw], &HEAPS[..]].concat());
        out.remarks
            .notes
            .extend((stem != name).then(|| format!("the files of the kernel `{name}` are named after `{stem}`")));
        let right_checksum = kernel.right_checksum();
        out.remarks.notes.extend(
            (kernel.checksum != right_checksum)
                .then(|| format!("the checksum of `{name}` is wrong, and stays so until it is edited")),
        );

        let offsets = offsets(kernel)?;
        let is_listed = code::dump(&format!("{stem}{CODE}"), &kernel.code, &offsets, out);
        let padding = if out.options.ignores_padding { &[] } else { &kernel.padding[..] };
        out.files.insert(format!("{stem}{raw}"), (!is_listed).then(|| [&kernel.code, padding].concat()));
        for (ending, heap) in HEAPS.iter().zip(&kernel.heaps) {
            out.files
                .insert(format!("{stem}{ending}"), (*ending != HEAPS[0] || !heap.is_empty()).then(|| heap.to_vec()));
        }
        kept.kernels.push(manifest::Kernel {
            name: Bytes(kernel.name.to_vec()),
            stem,
            padding: Bytes(kernel.padding.to_vec()),
            right_checksum,
        });
    }
    Ok(Container::PatchTokens(kept))
}

pub fn rebuild(kept: PatchTokens, input: &mut DumpReader) -> Result<Vec<u8>> {
    let (mut binary, described) = input.parse(ptm::FILE, ptm::read)?;
    input.device = input.remarks.choose_device(input.device, binary.device());
    let mut by_name: HashMap<String, Vec<manifest::Kernel>> = HashMap::new();
    for kernel in kept.kernels.into_iter().rev() {
        by_name
            .entry(printable(&String::from_utf8_lossy(record::text(&kernel.name.0))).trim().to_owned())
            .or_default()
            .push(kernel);
    }
    for own in described {
        let kept = by_name.get_mut(&own.name).and_then(Vec::pop);
        binary.kernels.push(rebuild_kernel(own, kept, input)?);
    }
    binary.tail = kept.tail.0.into();
    Ok(binary.write())
}

fn rebuild_kernel(
    described: DescribedKernel,
    kept: Option<manifest::Kernel>,
    input: &mut DumpReader,
) -> Result<Kernel<'static>> {
    let DescribedKernel { mut kernel, name, name_size, padded_size, code_size, has_general_heap } = described;
    let zeros = |count: u64| vec![0; count.min(MOST_ZEROS) as usize];
    let right_checksum = kept.as_ref().map(|kept| kept.right_checksum);
    let (stem, mut padding);
    (stem, kernel.name, padding) = match kept {
        Some(kept) => (kept.stem, kept.name.0.into(), kept.padding.0),
        None => {
            let length = name.len() as u64;
            let size = if name_size > length { name_size } else { (length + 1).next_multiple_of(4) };
            (
                name.clone(),
                [name.into_bytes(), zeros(size - length)].concat().into(),
                zeros(padded_size.saturating_sub(code_size)),
            )
        }
    };

    let (stem_of_code, raw) = (format!("{stem}{CODE}"), format!("{stem}{CODE}{RAW}"));
    let code = match code::rebuild(&stem_of_code, &raw, &offsets(&mut kernel)?, Some(code_size), input)? {
        RebuiltCode::Listed(mut moves) => {
            kernel.follow(|role, offset| moves.follow(role, offset))?;
            input.remarks.notes.extend(moves.note());
            moves.code
        }
        RebuiltCode::Bytes(mut code) => {
            if code.len() as u64 == padded_size && code_size < padded_size {
                padding = code.split_off(code_size as usize);
            }
            code
        }
    };
    if input.options.ignores_padding {
        padding.clear();
    } else if code.len() as u64 != code_size {
        let least = padding.len().saturating_sub(PADDING.1 - 1).max(PADDING.0);
        padding = vec![0; (code.len() + least).next_multiple_of(PADDING.1) - code.len()];
    }
    (kernel.code, kernel.padding) = (code.into(), padding.into());

    for (ending, heap) in HEAPS.iter().zip(&mut kernel.heaps) {
        let (name, is_needed) = (format!("{stem}{ending}"), *ending != HEAPS[0] || has_general_heap);
        *heap = if is_needed { input.take(&name)? } else { input.take_optional(&name)?.unwrap_or_default() }.into();
    }
    if right_checksum != Some(kernel.right_checksum()) {
        kernel.checksum = kernel.right_checksum();
    }
    Ok(kernel)
}
