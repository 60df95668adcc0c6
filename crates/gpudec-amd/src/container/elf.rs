//! ELF files of both widths.

use gpudec_core::{Place, Result};
use object::LittleEndian as LE;
use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, NoteIterator, ProgramHeader, Rela, SectionHeader, Sym};

use super::image::{ElfNote, ObjectImage, Patch, RELATIVE, SECTION_ALIGNMENT, Section, Symbol};

/// Sections, names and notes can overlap, so a small file could stand for any amount of work.
const MOST_OVERLAP: usize = 16;

/// `start` is where the file lies in the one that the user named.
pub fn parse(bytes: &[u8], start: u64) -> Result<ObjectImage<'_>> {
    match bytes.get(4..6) {
        Some([_, elf::ELFDATA2MSB]) => {
            Err(Place::Offset(start + 5).error("this ELF file is big-endian, so it is not for an AMD GPU"))
        }
        Some([elf::ELFCLASS32, _]) => parse_as::<FileHeader32<LE>>(bytes, start),
        _ => parse_as::<FileHeader64<LE>>(bytes, start),
    }
}

fn parse_as<Header: FileHeader<Endian = LE>>(bytes: &[u8], start: u64) -> Result<ObjectImage<'_>> {
    let fault = |offset: u64, what: &str, error: object::Error| {
        Place::Offset(start.saturating_add(offset))
            .error(format!("{what} is damaged, or the file is cut off at {} bytes ({error})", bytes.len()))
    };
    let header = Header::parse(bytes).map_err(|error| fault(0, "the ELF header", error))?;
    let (identity, table_offset) = (header.e_ident(), header.e_shoff(LE).into());
    let (machine, os_abi, abi_version, flags) =
        (header.e_machine(LE), identity.os_abi, identity.abi_version, header.e_flags(LE));
    let mut image = ObjectImage { file: bytes, start, machine, os_abi, abi_version, flags, ..ObjectImage::default() };
    let mut allowance = MOST_OVERLAP * bytes.len();
    let mut spend = |length: usize| {
        allowance = allowance.checked_sub(length).ok_or_else(|| {
            Place::Offset(start + table_offset).error("the sections or symbols overlap too much to be real")
        })?;
        Ok::<(), gpudec_core::Error>(())
    };

    let table = header.sections(LE, bytes).map_err(|error| fault(table_offset, "the section table", error))?;
    let mut note_areas = Vec::new();
    for header in table.iter() {
        let (offset, name, flags): (u64, _, u64) = (
            header.sh_offset(LE).into(),
            table.section_name(LE, header).unwrap_or_default(),
            header.sh_flags(LE).into(),
        );
        let bytes = header.data(LE, bytes).map_err(|error| fault(offset, "a section", error))?;
        spend(bytes.len())?;
        let (address, place) = (header.sh_addr(LE).into() & u64::MAX >> 8, Place::Offset(start.saturating_add(offset)));
        let [is_code, is_compressed] =
            [elf::SHF_EXECINSTR, elf::SHF_COMPRESSED].map(|flag| flags & u64::from(flag) != 0);
        image.sections.push(Section { name, address, bytes, place, is_code, is_compressed });
        note_areas.extend((header.sh_type(LE) == elf::SHT_NOTE).then_some((bytes, place)));
    }
    let is_linked = header.e_type(LE) == elf::ET_DYN;
    if !is_linked {
        let mut order: Vec<&mut Section> = image.sections.iter_mut().collect();
        order.sort_by_key(|section| (!section.is_code, !section.name.starts_with(b".rodata")));
        order.into_iter().fold(0, |address: u64, section| {
            section.address = address;
            (address + section.bytes.len() as u64).next_multiple_of(SECTION_ALIGNMENT)
        });
    }
    if note_areas.is_empty() {
        for segment in header
            .program_headers(LE, bytes)
            .unwrap_or_default()
            .iter()
            .filter(|segment| segment.p_type(LE) == elf::PT_NOTE)
        {
            let area = segment.data(LE, bytes).unwrap_or_default();
            spend(area.len())?;
            note_areas.push((area, Place::Offset(start.saturating_add(segment.p_offset(LE).into()))));
        }
    }
    for (area, place) in note_areas {
        // AMD's driver declares an alignment of 8 and uses 4.
        for note in NoteIterator::<FileHeader64<LE>>::new(LE, 4, area).map_err(|error| place.error(error))? {
            let note = note.map_err(|error| place.error(format!("a note is damaged ({error})")))?;
            image.notes.push(ElfNote { owner: note.name(), kind: note.n_type(LE), bytes: note.desc(), place });
        }
    }

    let has_full_table = table.iter().any(|section| section.sh_type(LE) == elf::SHT_SYMTAB);
    let damaged = |error| fault(table_offset, "the symbol table", error);
    let symbols =
        table.symbols(LE, bytes, if has_full_table { elf::SHT_SYMTAB } else { elf::SHT_DYNSYM }).map_err(damaged)?;
    for (index, symbol) in symbols.enumerate() {
        let name = String::from_utf8_lossy(symbols.symbol_name(LE, symbol).map_err(damaged)?).into_owned();
        spend(name.len())?;
        let section = symbols
            .symbol_section(LE, symbol, index)
            .ok()
            .flatten()
            .map(|index| index.0)
            .filter(|&index| index < image.sections.len());
        let base = match section {
            Some(index) if !is_linked => image.sections[index].address,
            _ => 0,
        };
        let address = base.wrapping_add(symbol.st_value(LE).into());
        if symbol.st_type() == elf::STT_OBJECT && symbol.is_local() {
            image.local_objects.insert(address);
        }
        image.symbols.push(Symbol { name, kind: symbol.st_type(), section, address, size: symbol.st_size(LE).into() });
    }

    let exported = table.symbols(LE, bytes, elf::SHT_DYNSYM).map_err(damaged)?;
    for (header, section) in table.iter().zip(&image.sections) {
        let damaged = |error| section.place.error(format!("the relocations are damaged ({error})"));
        let Some((entries, _)) = header.rela(LE, bytes).map_err(damaged)? else { continue };
        let patched = Some(header.info_link(LE).0).filter(|&index| !is_linked && index < image.sections.len());
        for entry in entries {
            let symbol = image
                .symbols
                .get(entry.r_sym(LE, false) as usize)
                .filter(|symbol| symbol.section.is_some() && patched.is_some());
            let (kind, addend) = (entry.r_type(LE, false), Into::<i64>::into(entry.r_addend(LE)) as u64);
            let loaded = exported
                .symbols()
                .get(entry.r_sym(LE, false) as usize)
                .filter(|symbol| is_linked && !symbol.is_undefined(LE));
            let base = symbol.map(|symbol| symbol.address).or(loaded.map(|symbol| symbol.st_value(LE).into()));
            let target = base.or((kind == RELATIVE).then_some(0)).map(|base| base.wrapping_add(addend));
            let address =
                patched.map_or(0, |index| image.sections[index].address).wrapping_add(entry.r_offset(LE).into());
            image.patches.push(Patch {
                address,
                kind,
                target,
                addend,
                section: patched,
                target_section: symbol.and_then(|symbol| symbol.section),
            });
        }
    }
    Ok(image)
}
