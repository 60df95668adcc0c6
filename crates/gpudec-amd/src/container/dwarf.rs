//! The source lines and the names in a code object's debug information.

use std::borrow::Cow;

use gimli::{
    AttributeValue, DebuggingInformationEntry, DwAt, Dwarf, DwarfSections, Encoding, EndianSlice, Expression,
    LittleEndian, Operation, Unit,
};
use gpudec_core::Lines;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bundle::{Method, decompress};
use super::elf;
use super::fields::Fields;
use super::image::{ObjectImage, Section};
use crate::Program;
use crate::isa::code;
use crate::source_names::SourceNames;

type DwarfSlice<'a> = EndianSlice<'a, LittleEndian>;

const ABS64: u32 = 3;
const ABS32: u32 = 6;
const MOST_EXPANSION: u64 = 200;
/// Paths are joined from parts that many can share.
const LONGEST_PATH: usize = 4096;
const LONGEST_NAME: usize = 256;

impl Program<'_> {
    pub(crate) fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| source_lines(&self.debug_file))
    }

    pub(crate) fn names(&self) -> &SourceNames {
        self.names.get_or_init(|| source_names(&self.debug_file))
    }
}

impl SourceNames {
    fn read_unit(
        &mut self,
        dwarf: &Dwarf<DwarfSlice>,
        unit: &Unit<DwarfSlice>,
        budget: &mut usize,
    ) -> gimli::Result<()> {
        let (mut entries, mut depth, mut function) = (unit.entries(), 0, None);
        while let Some((step, entry)) = entries.next_dfs()? {
            depth += step;
            let text = |entry: &DebuggingInformationEntry<DwarfSlice>, kind: DwAt| {
                let text = dwarf.attr_string(unit, entry.attr_value(kind).ok()??).ok()?;
                Some(String::from_utf8_lossy(&text[..text.len().min(LONGEST_NAME)]).into_owned())
            };
            let name = || match entry.attr_value(gimli::DW_AT_abstract_origin).ok()? {
                Some(AttributeValue::UnitRef(origin)) => text(&unit.entry(origin).ok()?, gimli::DW_AT_name),
                _ => text(entry, gimli::DW_AT_name),
            };
            match entry.tag() {
                gimli::DW_TAG_subprogram => {
                    function = text(entry, gimli::DW_AT_linkage_name).or_else(name).map(|symbol| (depth, symbol));
                    self.params.extend(function.iter().map(|own| (own.1.clone(), Vec::new())));
                }
                gimli::DW_TAG_formal_parameter => {
                    let own =
                        function.as_ref().filter(|own| own.0 + 1 == depth).and_then(|own| self.params.get_mut(&own.1));
                    own.into_iter().for_each(|params| params.push(name()));
                }
                gimli::DW_TAG_variable => {
                    let (Some(name), Some(location)) = (name(), entry.attr_value(gimli::DW_AT_location)?) else {
                        continue;
                    };
                    let Some(mut places) = dwarf.attr_locations(unit, location)? else { continue };
                    while let Some(place) = places.next()?
                        && *budget > 0
                    {
                        *budget -= 1;
                        if let Some(register) = register_of(place.data, unit.encoding()) {
                            let held = (place.range.begin..place.range.end, name.clone());
                            self.variables.entry(register).or_default().push(held);
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The operand code of the register that a location starts with.
fn register_of(location: Expression<DwarfSlice>, encoding: Encoding) -> Option<u16> {
    let (Operation::Register { register } | Operation::RegisterOffset { register, offset: 0, .. }) =
        location.operations(encoding).next().ok()??
    else {
        return None;
    };
    match register.0 {
        number @ 32..96 => Some(number - 32),
        number @ 1088..1130 => Some(number - 1024),
        // For wavefronts of 32 lanes, and of 64.
        number @ (1536..1792 | 2560..2816) => Some(code::VGPR + number % 256),
        _ => None,
    }
}

/// Gives the default for a file whose debug information is missing.
fn with_dwarf<T: Default>(file: &[u8], read: impl FnOnce(&Dwarf<DwarfSlice>) -> T) -> T {
    let Ok(image) = elf::parse(file, 0) else { return T::default() };
    let load = |id: gimli::SectionId| {
        Ok::<_, ()>(
            image.section(id.name().as_bytes()).and_then(|section| contents(&image, section)).unwrap_or_default(),
        )
    };
    DwarfSections::load(load).map_or_else(
        |()| T::default(),
        |sections| read(&sections.borrow(|bytes| EndianSlice::new(bytes, LittleEndian))),
    )
}

/// Lacks what is damaged.
fn source_names(file: &[u8]) -> SourceNames {
    with_dwarf(file, |dwarf| {
        // Many variables may point to one long list of locations.
        let (mut names, mut headers, mut budget) = (SourceNames::default(), dwarf.units(), file.len() / 4);
        while let Ok(Some(header)) = headers.next() {
            _ = dwarf.unit(header).and_then(|unit| names.read_unit(dwarf, &unit, &mut budget));
        }
        names.variables.values_mut().for_each(|all| all.sort_by_key(|own| own.0.start));
        names
    })
}

/// Has no rows for what is missing or damaged.
fn source_lines(file: &[u8]) -> Lines {
    with_dwarf(file, read_lines)
}

fn read_lines(dwarf: &Dwarf<DwarfSlice>) -> Lines {
    let (mut files, mut rows, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    let mut headers = dwarf.units();
    while let Ok(Some(header)) = headers.next() {
        let Ok(unit) = dwarf.unit(header) else { continue };
        let Some(program) = unit.line_program.clone().filter(|program| seen.insert(program.header().offset().0)) else {
            continue;
        };
        let (mut numbers, mut table) = (FxHashMap::default(), program.rows());
        while let Ok(Some((header, row))) = table.next_row() {
            let file = if row.end_sequence() { None } else { row.file(header) };
            let file = file.map(|file| {
                *numbers.entry(row.file_index()).or_insert_with(|| {
                    files.push(path(dwarf, &unit, [file.directory(header), Some(file.path_name())]));
                    files.len() - 1
                })
            });
            rows.push((row.address(), file.map(|file| (file, row.line().map_or(0, |line| line.get() as u32)))));
        }
    }
    Lines::new(files, rows)
}

/// A part that is absolute replaces those before it.
fn path(dwarf: &Dwarf<DwarfSlice>, unit: &Unit<DwarfSlice>, parts: [Option<AttributeValue<DwarfSlice>>; 2]) -> String {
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
fn contents<'a>(image: &ObjectImage<'a>, section: &Section<'a>) -> Option<Cow<'a, [u8]>> {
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
