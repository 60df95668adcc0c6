//! The dump of a zebin: `sections.txt`, and a file for each section.

use std::collections::{BTreeMap, HashMap};

use gpudec_core::{Place, Result, printable};
use object::elf::{SHF_ALLOC, SHF_EXECINSTR, SHT_REL, SHT_RELA, SHT_STRTAB, SHT_SYMTAB};

use super::code::{self, RebuiltCode};
use super::files::{SECTIONS_FILE, lines};
use super::folder::{DumpReader, DumpWriter};
use super::manifest::{self, Bytes, Container, Sections};
use super::{tables, wrapper, ze_info};
use crate::container::elf::{Elf, Section};
use crate::container::record::Reader;
use crate::container::{OffsetRole, zebin};

/// What `sections.txt` says.
#[derive(PartialEq)]
struct SectionList {
    word: u8,
    /// Each with its type.
    sections: Vec<(String, u32)>,
}

/// ocloc leaves out the null section and the tables of strings.
fn listed(elf: &Elf) -> impl Iterator<Item = usize> {
    (1..elf.skeleton.sections.len()).filter(|&index| elf.skeleton.sections[index].kind != SHT_STRTAB)
}

impl SectionList {
    fn of(elf: &Elf) -> SectionList {
        let section = |index: usize| (printable(&elf.name(index)).trim().to_owned(), elf.skeleton.sections[index].kind);
        SectionList { word: elf.skeleton.word(), sections: listed(elf).map(section).collect() }
    }

    fn write(&self) -> String {
        let lines = self.sections.iter().map(|(name, kind)| format!("{name}, {kind}\n"));
        format!("ElfType {}b\nSection name, Section type\n{}", 8 * self.word, lines.collect::<String>())
    }

    fn read(text: &str) -> Result<SectionList> {
        let mut lines = lines(text);
        let (place, first) = lines.next().unwrap_or((Place::Whole, ""));
        let word = [4, 8].into_iter().find(|word| first.trim().eq_ignore_ascii_case(&format!("ElfType {}b", 8 * word)));
        let word = word.ok_or(place.error("it must start with `ElfType 64b` or `ElfType 32b`"))?;
        let section = |(place, line): (Place, &str)| {
            let read = line
                .rsplit_once(',')
                .and_then(|(name, kind)| Some((name.trim().to_owned(), kind.trim().parse().ok()?)));
            read.ok_or(place.error("a section is its name, a comma, and its type as a decimal number"))
        };
        let is_heading = |line: &str| line.trim().eq_ignore_ascii_case("Section name, Section type");
        Ok(SectionList {
            word,
            sections: lines.filter(|line| !is_heading(line.1)).map(section).collect::<Result<_>>()?,
        })
    }

    /// An ELF file with these sections, still empty, which are linked to each other by their names.
    fn to_elf(&self) -> Elf<'static> {
        let mut elf = Elf::new(self.word, zebin::EXECUTABLE, zebin::MACHINE);
        let indices: HashMap<&str, u64> = self.sections.iter().map(|section| &*section.0).zip(1..).collect();
        let index_of = |name: Option<&str>| name.and_then(|name| indices.get(name)).copied().unwrap_or(0);
        for (name, kind) in &self.sections {
            let mut section = Section { kind: *kind, ..Section::default() };
            match *kind {
                SHT_SYMTAB => section.link = self.sections.len() as u64 + 1,
                SHT_REL | SHT_RELA => {
                    (section.link, section.info) = (
                        index_of(Some(".symtab")),
                        index_of(name.strip_prefix(if *kind == SHT_REL { ".rel" } else { ".rela" })),
                    )
                }
                _ if name.starts_with(".text") => section.flags = (SHF_ALLOC | SHF_EXECINSTR).into(),
                _ => {}
            }
            section.entry_size = if section.link > 0 { elf.entry_size(*kind) as u64 } else { 0 };
            elf.skeleton.sections.push(section);
            elf.contents.push(Vec::new().into());
        }
        elf.name_sections(&self.sections.iter().map(|section| &*section.0).collect::<Vec<_>>());
        elf
    }
}

/// For each section of code, the offsets that the others refer to.
fn offsets(elf: &mut Elf) -> Result<HashMap<usize, Vec<(OffsetRole, u64)>>> {
    let mut offsets: HashMap<usize, Vec<(OffsetRole, u64)>> = HashMap::new();
    elf.follow(|section, role, offset| {
        offsets.entry(section).or_default().push((role, offset));
        Ok(offset)
    })?;
    Ok(offsets)
}

pub fn dump(file: Reader, out: &mut DumpWriter) -> Result<Container> {
    let mut elf = Elf::read(file)?;
    out.device = out.remarks.choose_device(out.device, elf.device());
    out.files.insert(SECTIONS_FILE.to_owned(), Some(SectionList::of(&elf).write().into_bytes()));
    let (offsets, mut files, mut symbols) = (offsets(&mut elf)?, Vec::new(), BTreeMap::new());
    for (index, (section, content)) in elf.skeleton.sections.iter().zip(&elf.contents).enumerate() {
        let name = elf.name(index);
        files.push(match section.kind {
            _ if index == 0 && !section.has_contents() => None,
            _ if index == 0 || section.kind == SHT_STRTAB => Some(out.add(&wrapper::spare_name(index), content)),
            SHT_SYMTAB => {
                symbols.insert(index, Bytes(content.to_vec()));
                Some(out.add(&name, tables::write_symbols(&elf, index)?.as_bytes()))
            }
            SHT_REL | SHT_RELA => Some(out.add(&name, tables::write_relocations(&elf, index)?.as_bytes())),
            _ if elf.kernel_name(index).is_none() => Some(out.add(&name, content)),
            _ => {
                let stem = out.claim(&name, &["", code::LISTING]);
                out.remarks.notes.extend(
                    (stem != name).then(|| format!("the file of the section `{name}` is named after `{stem}`")),
                );
                let is_listed = code::dump(&stem, content, offsets.get(&index).map_or(&[], |own| own), out);
                out.files.insert(stem.clone(), (!is_listed).then(|| content.to_vec()));
                Some(stem)
            }
        });
    }
    Ok(Container::Zebin(Sections { elf: elf.skeleton, files, symbols }))
}

/// The file with its tables of strings and of symbols as they were, and the files of the other sections.
fn restore(kept: Sections, input: &mut DumpReader) -> Result<(Elf<'static>, Vec<Option<String>>)> {
    let Sections { elf: skeleton, mut files, mut symbols } = kept;
    if files.len() != skeleton.sections.len() {
        return Err(input.blame(manifest::FILE, Place::Whole.error("the sections and their files differ in number")));
    }
    let mut contents = Vec::new();
    for (index, (section, file)) in skeleton.sections.iter().zip(&mut files).enumerate() {
        let strings =
            file.take_if(|_| index == 0 || section.kind == SHT_STRTAB).map(|name| input.take(&name)).transpose()?;
        contents.push(strings.unwrap_or_else(|| symbols.remove(&index).unwrap_or_default().0).into());
    }
    Ok((Elf { skeleton, contents }, files))
}

pub fn rebuild(kept: Option<Sections>, input: &mut DumpReader) -> Result<Vec<u8>> {
    let list = input.parse(SECTIONS_FILE, SectionList::read)?;
    let old_sizes: HashMap<String, u64> = kept
        .iter()
        .flat_map(|kept| kept.files.iter().zip(&kept.elf.sections))
        .filter_map(|(file, section)| Some((file.clone()?, section.size)))
        .collect();
    let (mut elf, files) = match kept.map(|kept| restore(kept, input)).transpose()? {
        Some((elf, files)) if SectionList::of(&elf) == list => (elf, files),
        old => {
            input.remarks.notes.extend(old.is_some().then(|| {
                format!(
                    "{SECTIONS_FILE} has changed, so the ELF file is laid out anew, and its symbols lose their sizes"
                )
            }));
            let known: HashMap<String, String> = old
                .iter()
                .flat_map(|(elf, files)| {
                    (0..files.len()).filter_map(|index| Some((printable(&elf.name(index)), files[index].clone()?)))
                })
                .collect();
            let files = list.sections.iter().map(|(name, _)| Some(known.get(name).unwrap_or(name).clone()));
            (list.to_elf(), [None].into_iter().chain(files).collect())
        }
    };
    let (code, others): (Vec<_>, Vec<_>) = files
        .into_iter()
        .enumerate()
        .filter_map(|(index, file)| Some((index, file?)))
        .partition(|&(index, _)| elf.kernel_name(index).is_some());
    for (index, file) in others {
        match elf.skeleton.sections[index].kind {
            SHT_SYMTAB => input.parse(&file, |text| tables::read_symbols(text, &mut elf, index))?,
            SHT_REL | SHT_RELA => input.parse(&file, |text| tables::read_relocations(text, &mut elf, index))?,
            zebin::ZE_INFO => {
                elf.contents[index] = ze_info::rebuild(&file, old_sizes.get(&file).copied(), input)?.into()
            }
            _ if elf.skeleton.sections[index].has_contents() => elf.contents[index] = input.take(&file)?.into(),
            _ if elf.skeleton.sections[index].size == 0 => {
                input.remarks.notes.push(format!(
                    "the section `{file}` has a size of 0: ocloc's dump does not keep that of a section of zeros"
                ));
            }
            _ if input.take_optional(&file)?.is_some_and(|bytes| !bytes.is_empty()) => {
                return Err(input.blame(
                    &file,
                    Place::Whole.error("a section of zeros has no contents, so this file must be empty"),
                ));
            }
            _ => {}
        }
    }
    input.device = input.remarks.choose_device(input.device, elf.device());
    let (offsets, mut all_moves) = (offsets(&mut elf)?, BTreeMap::new());
    for (index, stem) in code {
        match code::rebuild(
            &stem,
            &stem,
            offsets.get(&index).map_or(&[], |own| own),
            old_sizes.get(&stem).copied(),
            input,
        )? {
            RebuiltCode::Listed(moves) => _ = all_moves.insert(index, moves),
            RebuiltCode::Bytes(bytes) => elf.contents[index] = bytes.into(),
        }
    }
    elf.follow(|section, role, offset| {
        all_moves.get_mut(&section).map_or(Ok(offset), |moves| moves.follow(role, offset))
    })?;
    for (index, moves) in all_moves {
        input.remarks.notes.extend(moves.note());
        elf.contents[index] = moves.code.into();
    }
    if listed(&elf).any(|index| elf.name(index).starts_with(".debug")) {
        input.note_stale_debug_information();
    }
    elf.write()
}
