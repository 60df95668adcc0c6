//! Sections, symbols, notes and relocations: what an ELF file has, and what a listing is assembled into.

use std::borrow::Cow;
use std::collections::BTreeMap;

use gpudec_core::{Error, Place, Result};
use gpudec_ir::{Part, little_endian};
use object::elf::STT_OBJECT;
use rustc_hash::FxHashSet;

use super::fields::Fields;
use crate::program::{Data, Entry, Relocation};

/// A symbol for code that starts with its settings, in version 2 and before.
pub const STT_KERNEL: u8 = 10;
/// Sections that are not linked yet start at multiples of this.
pub const SECTION_ALIGNMENT: u64 = 0x1000;
/// The most room between the sections of constants, all told.
const MOST_PADDING: u64 = 1 << 20;

/// Variables that start as zero take no room in the file, so their size needs a limit of its own.
const MOST_VARIABLE_BYTES: u64 = 1 << 26;

pub const ABS32_LO: u32 = 1;
pub const ABS32_HI: u32 = 2;
const ABS64: u32 = 3;
pub const GOT_LO: u32 = 8;
pub const GOT_HI: u32 = 9;
pub const RELATIVE: u32 = 13;
pub const REL32_LO: u32 = 10;
pub const REL32_HI: u32 = 11;

#[derive(Default)]
pub struct ObjectImage<'a> {
    /// The whole ELF file, and where that lies in the one that the user named.
    pub file: &'a [u8],
    pub start: u64,
    pub machine: u16,
    pub os_abi: u8,
    pub abi_version: u8,
    pub flags: u32,
    pub sections: Vec<Section<'a>>,
    /// In the order of the symbol table.
    pub symbols: Vec<Symbol>,
    /// The addresses of the objects whose symbols are not seen outside the file.
    pub local_objects: FxHashSet<u64>,
    pub notes: Vec<ElfNote<'a>>,
    pub patches: Vec<Patch>,
}

pub struct Section<'a> {
    pub name: &'a [u8],
    pub address: u64,
    pub bytes: &'a [u8],
    pub place: Place,
    pub is_code: bool,
    pub is_compressed: bool,
}

pub struct Symbol {
    pub name: String,
    pub kind: u8,
    pub section: Option<usize>,
    pub address: u64,
    pub size: u64,
}

pub struct ElfNote<'a> {
    pub owner: &'a [u8],
    pub kind: u32,
    pub bytes: &'a [u8],
    pub place: Place,
}

/// A relocation.
pub struct Patch {
    pub address: u64,
    pub kind: u32,
    /// The address that it refers to, if that is in this file.
    pub target: Option<u64>,
    /// How far that is from its symbol.
    pub addend: u64,
    /// The sections of both, in a file that is not linked.
    pub section: Option<usize>,
    pub target_section: Option<usize>,
}

impl<'a> ObjectImage<'a> {
    pub fn error(&self, offset: u64, cause: impl std::fmt::Display) -> Error {
        if self.file.is_empty() { Place::Whole } else { Place::Offset(self.start + offset) }.error(cause)
    }

    pub fn section(&self, name: &[u8]) -> Option<&Section<'a>> {
        self.sections.iter().find(|section| section.name == name)
    }

    /// The bytes of a symbol.
    pub(super) fn contents(&self, symbol: &Symbol, what: &'static str) -> Result<Fields<'a>> {
        let outside = |place: Place| place.error(format!("the symbol `{}` lies outside its section", symbol.name));
        let section =
            symbol.section.map(|index| &self.sections[index]).ok_or_else(|| outside(Place::Offset(self.start)))?;
        let start = symbol.address.wrapping_sub(section.address);
        let place = if let Place::Offset(offset) = section.place {
            Place::Offset(offset.saturating_add(start))
        } else {
            section.place
        };
        let bytes =
            Fields { bytes: section.bytes, place, what }.slice(start, symbol.size).map_err(|_| outside(place))?;
        Ok(Fields { bytes, place, what })
    }

    /// The notes with this owner and type.
    pub(super) fn notes(&self, owner: &[u8], kind: u32, what: &'static str) -> impl Iterator<Item = Fields<'a>> {
        let found = self.notes.iter().filter(move |note| note.owner == owner && note.kind == kind);
        found.map(move |note| Fields { bytes: note.bytes, place: note.place, what })
    }

    /// The sections of constants, whose names start with `prefix`, less the `excluded` ranges at the ends.
    /// `rename` gives a symbol's name in the source.
    pub(super) fn data(&self, prefix: &[u8], excluded: &[&Symbol], rename: fn(&str) -> &str) -> Data<'a> {
        let sections: Vec<&Section> = self.sections.iter().filter(|section| section.name.starts_with(prefix)).collect();
        let end_of = |section: &Section| section.address + section.bytes.len() as u64;
        let mut start = sections.iter().map(|section| section.address).min().unwrap_or(0);
        let mut end = sections.iter().map(|section| end_of(section)).max().unwrap_or(0);
        let held = sections.iter().map(|section| section.bytes.len() as u64).sum::<u64>();
        let is_scattered = end - start > (held + MOST_PADDING).min(i32::MAX as u64);
        let edges: BTreeMap<u64, u64> =
            excluded.iter().map(|symbol| (symbol.address, symbol.address.saturating_add(symbol.size))).collect();
        edges.iter().for_each(|(&low, &high)| start = if low == start { high.min(end) } else { start });
        edges.iter().rev().for_each(|(&low, &high)| end = if high == end { low.max(start) } else { end });
        // Without the data, every use of it is a gap. Data that holds addresses is not constant until it is loaded.
        let is_excluded = |address: u64| edges.range(..=address).next_back().is_some_and(|(_, &high)| address < high);
        if is_scattered
            || self.patches.iter().any(|patch| (start..end).contains(&patch.address) && !is_excluded(patch.address))
        {
            return Data::default();
        }
        let pieces = sections.iter().filter_map(|section| {
            let (low, high) = (section.address.max(start), end_of(section).min(end));
            let bytes =
                section.bytes.get((low - section.address) as usize..high.checked_sub(section.address)? as usize)?;
            (!bytes.is_empty()).then_some(((low - start) as usize, Cow::Borrowed(bytes)))
        });
        let is_inside = |symbol: &&Symbol| {
            symbol.kind == STT_OBJECT && symbol.address >= start && symbol.address.saturating_add(symbol.size) <= end
        };
        let part = |symbol: &Symbol| Part {
            name: rename(&symbol.name).to_owned(),
            offset: (symbol.address - start) as u32,
            size: symbol.size as u32,
        };
        let parts = self.symbols.iter().filter(is_inside).map(part).collect();
        Data { address: start, size: (end - start) as usize, pieces: pieces.collect(), parts, ..Data::default() }
    }

    pub(super) fn variables(&self, rename: fn(&str) -> &str) -> Data<'a> {
        let is_writable = |name: &[u8]| {
            (name.starts_with(b".data") || name.starts_with(b".bss")) && !name.starts_with(b".data.rel.ro")
        };
        self.objects(|section| is_writable(section.name), rename)
    }

    /// The part of the constants that a host may write to by symbol, as it does to HIP's `__constant__` variables.
    pub(super) fn host_constants(&self, constants: &Data) -> Data<'a> {
        let is_for_host = |symbol: &&Symbol| {
            let is_the_librarys =
                ["__hip_cuid", "__oclc_", "__ocml", "__ockl"].iter().any(|own| symbol.name.starts_with(own));
            let start = symbol.address.wrapping_sub(constants.address);
            symbol.kind == STT_OBJECT
                && start.saturating_add(symbol.size) <= constants.size as u64
                && !(symbol.size == 0 || is_the_librarys || symbol.name.ends_with(".kd"))
                && !self.local_objects.contains(&symbol.address)
        };
        let symbols = self.symbols.iter().filter(is_for_host);
        let Some(address) = symbols.clone().map(|symbol| symbol.address).min() else { return Data::default() };
        let part = |symbol: &Symbol| Part {
            name: symbol.name.clone(),
            offset: (symbol.address - address) as u32,
            size: symbol.size as u32,
        };
        let parts: Vec<Part> = symbols.map(part).collect();
        let size = parts.iter().map(|part| (part.offset + part.size) as usize).max().unwrap_or(0);
        let bytes = constants.bytes()[(address - constants.address) as usize..][..size].to_vec();
        Data { address, size, pieces: vec![(0, Cow::Owned(bytes))], parts, ..Data::default() }
    }

    /// From the first object in such sections to the last. Nothing if one starts as an address.
    pub(super) fn objects(&self, is_wanted: impl Fn(&Section) -> bool, rename: fn(&str) -> &str) -> Data<'a> {
        let symbols = self
            .symbols
            .iter()
            .filter(|symbol| symbol.kind == STT_OBJECT && symbol.size > 0 && !symbol.name.starts_with("__hip_cuid"));
        let symbols: Vec<&Symbol> =
            symbols.filter(|symbol| symbol.section.is_some_and(|index| is_wanted(&self.sections[index]))).collect();
        let start = symbols.iter().map(|symbol| symbol.address).min().unwrap_or(0);
        let end = symbols.iter().map(|symbol| symbol.address.saturating_add(symbol.size)).max().unwrap_or(0);
        if end - start > MOST_VARIABLE_BYTES || self.patches.iter().any(|patch| (start..end).contains(&patch.address)) {
            return Data::default();
        }
        let offset = |symbol: &Symbol| (symbol.address - start) as u32;
        let pieces = symbols
            .iter()
            .filter_map(|symbol| Some((offset(symbol) as usize, Cow::Borrowed(self.contents(symbol, "").ok()?.bytes))));
        let parts = symbols.iter().map(|symbol| Part {
            name: rename(&symbol.name).to_owned(),
            offset: offset(symbol),
            size: symbol.size as u32,
        });
        Data {
            address: start,
            size: (end - start) as usize,
            pieces: pieces.collect(),
            parts: parts.collect(),
            ..Data::default()
        }
    }

    /// The data that the loader writes addresses into, and that the program cannot change.
    pub(super) fn pointers(&self) -> BTreeMap<u64, Entry> {
        let is_fixed = |section: &&Section| section.name == b".got" || section.name.starts_with(b".data.rel.ro");
        let words = self
            .sections
            .iter()
            .filter(is_fixed)
            .flat_map(|section| (section.address..).step_by(8).zip(section.bytes.chunks_exact(8)));
        let mut entries: BTreeMap<u64, Entry> =
            words.map(|(at, bytes)| (at, Entry::Number(little_endian(bytes)))).collect();
        for patch in &self.patches {
            match (patch.kind, patch.target) {
                (GOT_LO, Some(target)) => {
                    let symbol = target.wrapping_sub(patch.addend);
                    entries.insert(table_slot(symbol), Entry::Address(symbol));
                }
                (ABS64 | RELATIVE, Some(target)) if entries.contains_key(&patch.address) => {
                    entries.insert(patch.address, Entry::Address(target));
                }
                _ if entries.contains_key(&(patch.address & !7)) => {
                    _ = entries.insert(patch.address & !7, Entry::Unknown)
                }
                _ => {}
            }
        }
        entries
    }

    pub(super) fn relocations(&self) -> BTreeMap<u64, Relocation> {
        let resolve = |&Patch { address: at, kind, target, addend, .. }: &Patch| {
            let relocation = match (kind, target) {
                (ABS32_LO | ABS32_HI, Some(address)) => Relocation::Absolute { address, is_high: kind == ABS32_HI },
                (REL32_LO | REL32_HI, Some(address)) => {
                    Relocation::Constant((address.wrapping_sub(at) >> (32 * (kind - REL32_LO))) as u32)
                }
                (GOT_LO | GOT_HI, Some(address)) => {
                    let slot = table_slot(address.wrapping_sub(addend)).wrapping_add(addend);
                    Relocation::Constant((slot.wrapping_sub(at) >> (32 * (kind - GOT_LO))) as u32)
                }
                _ => Relocation::Unknown,
            };
            (at, relocation)
        };
        self.patches.iter().map(resolve).collect()
    }
}

/// A file that is not linked has no global offset table, so each symbol gets a place in one far from all else.
fn table_slot(symbol: u64) -> u64 {
    (1 << 40) + (symbol & u64::from(u32::MAX)) * 8
}
