//! What the ELF containers share: symbols with their bytes, notes, read-only data and relocations.

use std::collections::BTreeMap;

use gpudec_core::{Error, Place, Result};
use gpudec_ir::Part;
use object::elf::{self, FileHeader64, SectionHeader64};
use object::read::elf::{FileHeader, NoteIterator, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as LE, SectionIndex};

use super::Fields;
use crate::program::{Data, Relocation};

type Header = FileHeader64<LE>;

/// A symbol for code that starts with its settings, in version 2 and before.
pub const STT_KERNEL: u8 = 10;

/// The most room between the sections of constants, all told.
const MOST_PADDING: u64 = 1 << 20;

pub struct Elf<'a> {
    bytes: &'a [u8],
    /// Where this file lies in the one that the user named.
    start: u64,
    pub header: &'a Header,
    table: SectionTable<'a, Header>,
    pub sections: Vec<Section<'a>>,
    /// In the order of the symbol table.
    pub symbols: Vec<Symbol>,
}

pub struct Section<'a> {
    pub name: &'a [u8],
    /// Sections that are not linked yet are laid out here, code first.
    pub address: u64,
    pub bytes: &'a [u8],
    pub offset: u64,
    header: &'a SectionHeader64<LE>,
}

pub struct Symbol {
    pub name: String,
    pub kind: u8,
    pub section: Option<usize>,
    pub address: u64,
    pub size: u64,
}

impl Section<'_> {
    pub fn is_code(&self) -> bool {
        self.header.sh_flags(LE) & u64::from(elf::SHF_EXECINSTR) != 0
    }
}

impl<'a> Elf<'a> {
    pub fn parse(bytes: &'a [u8], start: u64) -> Result<Elf<'a>> {
        let fault = |offset: u64, what: &str, error: object::Error| {
            Place::Offset(start.saturating_add(offset))
                .error(format!("{what} is damaged, or the file is cut off at {} bytes ({error})", bytes.len()))
        };
        if bytes.get(4..6).is_some_and(|kind| kind != [elf::ELFCLASS64, elf::ELFDATA2LSB]) {
            return Err(Place::Offset(start + 4).error("only 64-bit little-endian ELF files are supported"));
        }
        let header = Header::parse(bytes).map_err(|error| fault(0, "the ELF header", error))?;
        let table =
            header.sections(LE, bytes).map_err(|error| fault(header.e_shoff(LE), "the section table", error))?;
        let is_linked = header.e_type(LE) == elf::ET_DYN;
        let mut sections = Vec::new();
        for header in table.iter() {
            let (offset, name) = (header.sh_offset(LE), table.section_name(LE, header).unwrap_or_default());
            let bytes = header.data(LE, bytes).map_err(|error| fault(offset, "a section", error))?;
            sections.push(Section {
                name,
                address: header.sh_addr(LE) & u64::MAX >> 8,
                bytes,
                offset: start.saturating_add(offset),
                header,
            });
        }
        if !is_linked {
            let mut order: Vec<&mut Section> = sections.iter_mut().collect();
            order.sort_by_key(|section| (!section.is_code(), !section.name.starts_with(b".rodata")));
            order.into_iter().fold(0, |address: u64, section| {
                section.address = address;
                (address + section.bytes.len() as u64).next_multiple_of(0x1000)
            });
        }

        let has_full_table = table.iter().any(|section| section.sh_type(LE) == elf::SHT_SYMTAB);
        let kind = if has_full_table { elf::SHT_SYMTAB } else { elf::SHT_DYNSYM };
        let damaged = |error| fault(header.e_shoff(LE), "the symbol table", error);
        let symbol_table = table.symbols(LE, bytes, kind).map_err(damaged)?;
        let mut symbols = Vec::new();
        for symbol in symbol_table.iter() {
            let name = String::from_utf8_lossy(symbol_table.symbol_name(LE, symbol).map_err(damaged)?).into_owned();
            let section = Some(usize::from(symbol.st_shndx(LE))).filter(|&index| index > 0 && index < sections.len());
            let base = section.filter(|_| !is_linked).map_or(0, |index| sections[index].address);
            let address = base.wrapping_add(symbol.st_value(LE));
            symbols.push(Symbol { name, kind: symbol.st_type(), section, address, size: symbol.st_size(LE) });
        }
        Ok(Elf { bytes, start, header, table, sections, symbols })
    }

    pub fn machine(&self) -> u16 {
        self.header.e_machine(LE)
    }

    pub fn error(&self, offset: u64, cause: impl std::fmt::Display) -> Error {
        Place::Offset(self.start + offset).error(cause)
    }

    /// The bytes of a symbol.
    pub(super) fn contents(&self, symbol: &Symbol, what: &'static str) -> Result<Fields<'a>> {
        let section = &self.sections[symbol.section.unwrap_or(0)];
        let start = symbol.address.wrapping_sub(section.address);
        let place = Place::Offset(section.offset.saturating_add(start));
        let bytes = Fields { bytes: section.bytes, place, what }.slice(start, symbol.size);
        let bytes = bytes.map_err(|_| place.error(format!("the symbol `{}` lies outside its section", symbol.name)))?;
        Ok(Fields { bytes, place, what })
    }

    /// The notes with this owner and type.
    pub(super) fn notes(&self, owner: &[u8], kind: u32, what: &'static str) -> Result<Vec<Fields<'a>>> {
        let mut found = Vec::new();
        for section in self.sections.iter().filter(|section| section.header.sh_type(LE) == elf::SHT_NOTE) {
            let place = Place::Offset(section.offset);
            // AMD's driver declares an alignment of 8 and uses 4.
            for note in NoteIterator::<Header>::new(LE, 4, section.bytes).map_err(|error| place.error(error))? {
                let note = note.map_err(|error| place.error(format!("a note is damaged ({error})")))?;
                found.extend((note.name() == owner && note.n_type(LE) == kind).then_some(Fields {
                    bytes: note.desc(),
                    place,
                    what,
                }));
            }
        }
        Ok(found)
    }

    /// The sections of constants, whose names start with `prefix`, less the `excluded` ranges at the ends.
    /// `rename` gives a symbol's name in the source.
    pub(super) fn data(&self, prefix: &[u8], excluded: &[&Symbol], rename: fn(&str) -> &str) -> Result<Data> {
        let sections: Vec<&Section> = self.sections.iter().filter(|section| section.name.starts_with(prefix)).collect();
        let first = sections.iter().map(|section| section.address).min().unwrap_or(0);
        let (mut start, mut end) =
            (first, sections.iter().map(|section| section.address + section.bytes.len() as u64).max().unwrap_or(0));
        let length = end - first;
        let edges: BTreeMap<u64, u64> =
            excluded.iter().map(|symbol| (symbol.address, symbol.address.saturating_add(symbol.size))).collect();
        edges.iter().for_each(|(&low, &high)| start = if low == start { high.min(end) } else { start });
        edges.iter().rev().for_each(|(&low, &high)| end = if high == end { low.max(start) } else { end });
        // Without the data, every use of it is a gap. Data that holds addresses is not constant until it is loaded.
        let is_excluded = |address: u64| edges.range(..=address).next_back().is_some_and(|(_, &high)| address < high);
        let is_relocated = self
            .all_relocations()?
            .iter()
            .any(|&(address, ..)| (start..end).contains(&address) && !is_excluded(address));
        let is_scattered = length > (self.bytes.len() as u64 + MOST_PADDING).min(i32::MAX as u64);
        if is_relocated || is_scattered {
            return Ok(Data::default());
        }
        let mut bytes = vec![0; length as usize];
        for section in sections {
            bytes[(section.address - first) as usize..][..section.bytes.len()].copy_from_slice(section.bytes);
        }
        let is_inside = |symbol: &&Symbol| {
            symbol.kind == elf::STT_OBJECT
                && symbol.address >= start
                && symbol.address.saturating_add(symbol.size) <= end
        };
        let part = |symbol: &Symbol| Part {
            name: rename(&symbol.name).to_owned(),
            offset: (symbol.address - start) as u32,
            size: symbol.size as u32,
        };
        let parts = self.symbols.iter().filter(is_inside).map(part).collect();
        Ok(Data { address: start, bytes: bytes[(start - first) as usize..(end - first) as usize].into(), parts })
    }

    /// Each relocation's address and type, and its target's address if that is in this file.
    fn all_relocations(&self) -> Result<Vec<(u64, u32, Option<u64>)>> {
        let mut all = Vec::new();
        for section in &self.sections {
            let damaged = |error| Place::Offset(section.offset).error(format!("the relocations are damaged ({error})"));
            let Some((entries, _)) = section.header.rela(LE, self.bytes).map_err(damaged)? else { continue };
            let SectionIndex(patched) = section.header.info_link(LE);
            let is_linked = self.header.e_type(LE) == elf::ET_DYN || patched >= self.table.len();
            let base = if is_linked { 0 } else { self.sections[patched].address };
            for entry in entries {
                let symbol = self
                    .symbols
                    .get(entry.r_sym(LE, false) as usize)
                    .filter(|symbol| symbol.section.is_some() && !is_linked);
                let target = symbol.map(|symbol| symbol.address.wrapping_add_signed(entry.r_addend.get(LE)));
                all.push((base.wrapping_add(entry.r_offset.get(LE)), entry.r_type(LE, false), target));
            }
        }
        Ok(all)
    }

    pub(super) fn relocations(&self) -> Result<BTreeMap<u64, Relocation>> {
        const ABS32_LO: u32 = 1;
        const ABS32_HI: u32 = 2;
        const REL32_LO: u32 = 10;
        const REL32_HI: u32 = 11;
        let resolve = |(at, kind, target): (u64, u32, Option<u64>)| {
            let relocation = match (kind, target) {
                (ABS32_LO | ABS32_HI, Some(address)) => Relocation::Absolute { address, is_high: kind == ABS32_HI },
                (REL32_LO | REL32_HI, Some(address)) => {
                    Relocation::Constant((address.wrapping_sub(at) >> (32 * (kind - REL32_LO))) as u32)
                }
                _ => Relocation::Unknown,
            };
            (at, relocation)
        };
        Ok(self.all_relocations()?.into_iter().map(resolve).collect())
    }
}
