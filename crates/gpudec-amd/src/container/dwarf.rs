//! The table of source lines in a code object's debug information.

use std::borrow::Cow;

use gimli::{AttributeValue, Dwarf, DwarfSections, EndianSlice, LittleEndian, Unit};
use gpudec_core::Lines;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bundle::{Method, decompress};
use super::image::{Image, Section};
use super::{Fields, elf};

type Reader<'a> = EndianSlice<'a, LittleEndian>;

const ABS64: u32 = 3;
const ABS32: u32 = 6;
const MOST_EXPANSION: u64 = 200;
/// Paths are joined from parts that many can share.
const LONGEST_PATH: usize = 4096;

/// Has no rows for what is missing or damaged.
pub fn source_lines(file: &[u8]) -> Lines {
    let Ok(image) = elf::parse(file, 0) else { return Lines::default() };
    let load = |id: gimli::SectionId| {
        Ok::<_, ()>(
            image.section(id.name().as_bytes()).and_then(|section| contents(&image, section)).unwrap_or_default(),
        )
    };
    let Ok(sections) = DwarfSections::load(load) else { return Lines::default() };
    let dwarf = sections.borrow(|bytes| EndianSlice::new(bytes, LittleEndian));
    let (mut files, mut rows, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    let mut headers = dwarf.units();
    while let Ok(Some(header)) = headers.next() {
        let Ok(unit) = dwarf.unit(header) else { continue };
        let Some(program) = unit.line_program.clone().filter(|program| seen.insert(program.header().offset().0)) else {
            continue;
        };
        let (mut numbers, mut table) = (FxHashMap::default(), program.rows());
        while let Ok(Some((header, row))) = table.next_row() {
            let file = row.file(header).filter(|_| !row.end_sequence()).map(|file| {
                *numbers.entry(row.file_index()).or_insert_with(|| {
                    files.push(path(&dwarf, &unit, [file.directory(header), Some(file.path_name())]));
                    files.len() - 1
                })
            });
            rows.push((row.address(), file.map(|file| (file, row.line().map_or(0, |line| line.get() as u32)))));
        }
    }
    Lines::new(files, rows)
}

/// A part that is absolute replaces those before it.
fn path(dwarf: &Dwarf<Reader>, unit: &Unit<Reader>, parts: [Option<AttributeValue<Reader>>; 2]) -> String {
    let parts = parts.into_iter().flatten().filter_map(|part| dwarf.attr_string(unit, part).ok());
    unit.comp_dir.into_iter().chain(parts).fold(String::new(), |path, part| {
        join_path(&path, &String::from_utf8_lossy(&part[..part.len().min(LONGEST_PATH)]))
    })
}

/// By the rules of the compiler's machine, whichever that was.
pub(super) fn join_path(directory: &str, name: &str) -> String {
    let is_absolute = name.starts_with(['/', '\\']) || name.get(1..2) == Some(":");
    if is_absolute || directory.is_empty() || directory == name {
        name.to_owned()
    } else {
        format!("{}/{name}", directory.trim_end_matches('/'))
    }
}

/// Unpacked, and with its relocations applied.
fn contents<'a>(image: &Image<'a>, section: &Section<'a>) -> Option<Cow<'a, [u8]>> {
    let mut bytes = Cow::Borrowed(section.bytes);
    if section.is_compressed {
        let header = Fields { bytes: section.bytes, place: section.place, what: "" };
        let size = header.number(8, 8).ok().filter(|&size| size <= MOST_EXPANSION * image.file.len() as u64)?;
        let method = if header.u32(0).ok()? == object::elf::ELFCOMPRESS_ZSTD { Method::Zstd } else { Method::Zlib };
        bytes = decompress(method, &mut section.bytes.get(24..)?, size).ok()?.into();
    }
    for patch in image
        .patches
        .iter()
        .filter(|patch| patch.section.is_some_and(|index| std::ptr::eq(&image.sections[index], section)))
    {
        let Some((target, base)) = patch.target.zip(patch.target_section.map(|index| &image.sections[index])) else {
            continue;
        };
        // Code has addresses, and the other sections have offsets.
        let value = if base.is_code { target } else { target.wrapping_sub(base.address) }.to_le_bytes();
        let size = [(ABS64, 8), (ABS32, 4)].into_iter().find(|kind| kind.0 == patch.kind).map_or(0, |kind| kind.1);
        bytes
            .to_mut()
            .get_mut(patch.address.wrapping_sub(section.address) as usize..)?
            .get_mut(..size)?
            .copy_from_slice(&value[..size]);
    }
    Some(bytes)
}
