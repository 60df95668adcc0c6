//! The newer container: an ELF file with a section for each kernel.

use std::collections::HashMap;

use gpudec_core::{Place, Result};
use object::LittleEndian as LE;
use object::elf::{FileHeader64, SHT_NOTE, SHT_PROGBITS, SHT_REL, SHT_RELA, SHT_SYMTAB};
use object::read::elf::NoteIterator;

use super::elf::Elf;
use super::offset_role::OffsetRole;
use super::{record, ze_info};
use crate::Device;

pub const MACHINE: u16 = 205;
pub const EXECUTABLE: u16 = 0xff12;
pub const ZE_INFO: u32 = 0xff00_0011;
const CODE_PREFIX: &str = ".text.";

#[derive(Clone, Copy, Debug, Default)]
pub struct Symbol {
    pub name: u64,
    /// Its binding, above four bits of its type.
    pub info: u64,
    pub other: u64,
    pub section: u64,
    pub value: u64,
    pub size: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub offset: u64,
    pub kind: u64,
    pub symbol: u64,
    pub addend: i64,
}

const SYMBOL_32: [u8; 6] = [4, 4, 4, 1, 1, 2];
const SYMBOL_64: [u8; 6] = [4, 1, 1, 2, 8, 8];

impl Elf<'_> {
    /// The kernel that a section has the code of.
    pub fn kernel_name(&self, index: usize) -> Option<String> {
        if self.skeleton.sections.get(index)?.kind != SHT_PROGBITS {
            return None;
        }
        self.name(index).strip_prefix(CODE_PREFIX).map(str::to_owned)
    }

    /// From the most exact of its notes that names a known one. The oldest binaries have it in the header.
    pub fn device(&self) -> Option<Device> {
        let sections = self.of_kind(SHT_NOTE).filter(|&index| self.name(index) == ".note.intelgt.compat");
        let notes =
            sections.filter_map(|index| NoteIterator::<FileHeader64<LE>>::new(LE, 4, &self.contents[index]).ok());
        let numbers: HashMap<u32, u32> = notes
            .flat_map(|notes| notes.map_while(|note| note.ok()))
            .filter_map(|note| Some((note.n_type(LE), u32::from_le_bytes(note.desc().try_into().ok()?))))
            .collect();
        let by_version = numbers.get(&6).and_then(|version| Device::of_version(version >> 22, version >> 14 & 0xff));
        let by_family = || Device::of_family(numbers.get(&1).copied().unwrap_or(self.skeleton.machine()));
        by_version.or_else(by_family).or_else(|| Device::of_core(*numbers.get(&2)?))
    }

    /// Of a table of symbols or of relocations.
    pub fn entry_size(&self, kind: u32) -> usize {
        let word = usize::from(self.skeleton.word());
        match kind {
            SHT_SYMTAB => 8 + 2 * word,
            SHT_RELA => 3 * word,
            _ => 2 * word,
        }
    }

    fn entries(&self, index: usize) -> Result<impl Iterator<Item = &[u8]>> {
        let section = &self.skeleton.sections[index];
        let entries = self.contents[index].chunks_exact(self.entry_size(section.kind));
        let cause = || format!("the table `{}` ends within an entry", self.name(index));
        if entries.remainder().is_empty() { Ok(entries) } else { Err(Place::Offset(section.offset).error(cause())) }
    }

    pub fn symbols(&self, index: usize) -> Result<Vec<Symbol>> {
        let symbol = |bytes: &[u8]| match self.skeleton.word() {
            4 => record::read(bytes, SYMBOL_32).map(|[name, value, size, info, other, section]| Symbol {
                name,
                info,
                other,
                section,
                value,
                size,
            }),
            _ => record::read(bytes, SYMBOL_64).map(|[name, info, other, section, value, size]| Symbol {
                name,
                info,
                other,
                section,
                value,
                size,
            }),
        };
        Ok(self.entries(index)?.filter_map(symbol).collect())
    }

    pub fn set_symbols(&mut self, index: usize, symbols: &[Symbol]) {
        let bytes = |&Symbol { name, info, other, section, value, size }: &Symbol| match self.skeleton.word() {
            4 => record::write([name, value, size, info, other, section], SYMBOL_32),
            _ => record::write([name, info, other, section, value, size], SYMBOL_64),
        };
        self.contents[index] = symbols.iter().flat_map(bytes).collect();
    }

    fn relocation_sizes(&self, index: usize) -> [u8; 4] {
        let word = self.skeleton.word();
        let (kind, addend) =
            (if word == 4 { 1 } else { 4 }, if self.skeleton.sections[index].kind == SHT_RELA { word } else { 0 });
        [word, kind, word - kind, addend]
    }

    pub fn relocations(&self, index: usize) -> Result<Vec<Relocation>> {
        let signed = |addend: u64| if self.skeleton.word() == 4 { (addend as i32).into() } else { addend as i64 };
        let numbers = self.entries(index)?.filter_map(|bytes| record::read(bytes, self.relocation_sizes(index)));
        Ok(numbers
            .map(|[offset, kind, symbol, addend]| Relocation { offset, kind, symbol, addend: signed(addend) })
            .collect())
    }

    pub fn set_relocations(&mut self, index: usize, relocations: &[Relocation]) {
        let sizes = self.relocation_sizes(index);
        let bytes = |own: &Relocation| record::write([own.offset, own.kind, own.symbol, own.addend as u64], sizes);
        self.contents[index] = relocations.iter().flat_map(bytes).collect();
    }

    /// Replaces each offset into a kernel's code, given that code's section, those of relocations first. Debug
    /// information is left as it is.
    pub fn follow(&mut self, mut follow: impl FnMut(usize, OffsetRole, u64) -> Result<u64>) -> Result<()> {
        let kernels: HashMap<String, usize> =
            (0..self.contents.len()).filter_map(|index| Some((self.kernel_name(index)?, index))).collect();
        let mut is_code = vec![false; self.contents.len()];
        (0..is_code.len()).for_each(|index| is_code[index] = self.kernel_name(index).is_some());
        let mut follow = |section: u64, role: OffsetRole, offset: u64| match is_code.get(section as usize) {
            Some(true) => follow(section as usize, role, offset),
            _ => Ok(offset),
        };
        let tables: HashMap<usize, Vec<Symbol>> =
            self.of_kind(SHT_SYMTAB).map(|index| Ok((index, self.symbols(index)?))).collect::<Result<_>>()?;
        for index in self.of_kind(SHT_REL).chain(self.of_kind(SHT_RELA)) {
            let (section, mut relocations) = (&self.skeleton.sections[index], self.relocations(index)?);
            let symbols = match tables.get(&(section.link as usize)) {
                Some(_) if self.name(section.info as usize).starts_with(".debug") => None,
                symbols => symbols,
            };
            for relocation in &mut relocations {
                relocation.offset = follow(section.info, OffsetRole::Relocation, relocation.offset)?;
                if relocation.addend > 0
                    && let Some(symbol) = symbols.and_then(|symbols| symbols.get(relocation.symbol as usize))
                {
                    let target = follow(
                        symbol.section,
                        OffsetRole::Boundary,
                        symbol.value.wrapping_add_signed(relocation.addend),
                    )?;
                    relocation.addend =
                        target.wrapping_sub(follow(symbol.section, OffsetRole::Boundary, symbol.value)?) as i64;
                }
            }
            self.set_relocations(index, &relocations);
        }
        for index in self.of_kind(ZE_INFO) {
            let entry = |name: &str, offset: u64| {
                kernels.get(name).map_or(Ok(offset), |&section| follow(section as u64, OffsetRole::Entry, offset))
            };
            self.contents[index] = ze_info::follow(&self.contents[index], entry)?.into();
        }
        for index in self.of_kind(SHT_SYMTAB) {
            let mut symbols = tables[&index].clone();
            for symbol in &mut symbols {
                let start = follow(symbol.section, OffsetRole::Boundary, symbol.value)?;
                let end = follow(symbol.section, OffsetRole::Boundary, symbol.value.wrapping_add(symbol.size))?;
                (symbol.value, symbol.size) = (start, end.wrapping_sub(start));
            }
            self.set_symbols(index, &symbols);
        }
        Ok(())
    }
}
