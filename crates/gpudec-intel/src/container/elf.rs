//! ELF files as their sections' contents and a skeleton with all the rest, so that one that is not changed is written as
//! it was read.

use std::borrow::Cow;

use gpudec_core::{Place, Result};
use object::elf::{ELFCLASS32, ELFMAG, SHT_NOBITS, SHT_NULL, SHT_STRTAB, SHT_SYMTAB};
use serde::{Deserialize, Serialize};

use super::record::{self, Reader};

/// Sections can overlap, so a small file could stand for any amount of work.
const MOST_OVERLAP: u64 = 4;
/// What follows a changed section moves by a multiple of this, and so stays aligned.
const STEP: i64 = 64;
const LONGEST_NAME: usize = 1 << 20;

pub struct Elf<'a> {
    pub skeleton: Skeleton,
    /// For each section.
    pub contents: Vec<Cow<'a, [u8]>>,
}

/// Its offsets and sizes are those of the file that was read.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Skeleton {
    #[serde(with = "hex")]
    header: Vec<u8>,
    pub sections: Vec<Section>,
    /// The bytes that are in no section, header or table of sections.
    gaps: Vec<Gap>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Section {
    pub name: u64,
    #[serde(rename = "type")]
    pub kind: u32,
    pub flags: u64,
    pub address: u64,
    pub offset: u64,
    pub size: u64,
    pub link: u64,
    pub info: u64,
    pub alignment: u64,
    pub entry_size: u64,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
struct Gap {
    offset: u64,
    #[serde(with = "hex")]
    bytes: Vec<u8>,
}

/// The places in the header, after its first 16 bytes.
mod header {
    pub const TABLE: usize = 5;
    pub const SEGMENTS: usize = 9;
    pub const ENTRY_SIZE: usize = 10;
    pub const COUNT: usize = 11;
    pub const NAMES: usize = 12;
}

fn header_sizes(word: u8) -> [u8; 13] {
    [2, 2, 4, word, word, word, 4, 2, 2, 2, 2, 2, 2]
}

fn section_sizes(word: u8) -> [u8; 10] {
    [4, 4, word, word, word, word, 4, 4, word, word]
}

fn word_of(header: &[u8]) -> u8 {
    if header.get(4) == Some(&ELFCLASS32) { 4 } else { 8 }
}

pub fn kind_and_machine(bytes: &[u8]) -> Option<(u16, u16)> {
    let [kind, machine] = record::read(bytes.strip_prefix(&ELFMAG)?.get(12..)?, [2, 2])?;
    Some((kind as u16, machine as u16))
}

impl Section {
    /// The bytes that it takes in the file.
    fn length(&self) -> u64 {
        if self.has_contents() { self.size } else { 0 }
    }

    pub fn has_contents(&self) -> bool {
        ![SHT_NULL, SHT_NOBITS].contains(&self.kind)
    }
}

impl Skeleton {
    /// The bytes of an address.
    pub fn word(&self) -> u8 {
        word_of(&self.header)
    }

    fn fields(&self) -> [u64; 13] {
        record::read(self.header.get(16..).unwrap_or_default(), header_sizes(self.word())).unwrap_or_default()
    }

    pub fn machine(&self) -> u32 {
        self.fields()[1] as u32
    }

    /// The section with the sections' names.
    pub fn names(&self) -> usize {
        self.fields()[header::NAMES] as usize
    }
}

impl<'a> Elf<'a> {
    pub fn read(file: Reader<'a>) -> Result<Elf<'a>> {
        let word = word_of(file.rest);
        let header = file.at(0, 16 + record::length(header_sizes(word)) as u64, "the ELF header")?.rest;
        let mut elf = Elf {
            skeleton: Skeleton { header: header.to_vec(), sections: Vec::new(), gaps: Vec::new() },
            contents: Vec::new(),
        };
        let (fields, entry_size) = (elf.skeleton.fields(), record::length(section_sizes(word)) as u64);
        if fields[header::ENTRY_SIZE] != entry_size || fields[header::NAMES] >= fields[header::COUNT] {
            return Err(file.error("the ELF header does not describe a table of sections"));
        }
        let mut table = file.at(fields[header::TABLE], fields[header::COUNT] * entry_size, "the table of sections")?;
        let mut covered = vec![
            (0, header.len() as u64),
            (fields[header::TABLE], table.rest.len() as u64),
            (file.rest.len() as u64, 0),
        ];
        let (too_much, mut allowance) = (
            table.error("the sections or their names overlap too much to be real"),
            MOST_OVERLAP * file.rest.len() as u64,
        );
        let mut spend =
            |length: usize| allowance.checked_sub(length as u64).map(|left| allowance = left).ok_or(too_much.clone());
        for index in 0..fields[header::COUNT] {
            let [name, kind, flags, address, offset, size, link, info, alignment, entry_size] =
                table.record(section_sizes(word), "a section")?;
            let section =
                Section { name, kind: kind as u32, flags, address, offset, size, link, info, alignment, entry_size };
            let content = file.at(offset, section.length(), format_args!("section {index}"))?.rest;
            spend(content.len())?;
            covered.extend((!content.is_empty()).then_some((offset, section.length())));
            elf.skeleton.sections.push(section);
            elf.contents.push(content.into());
        }
        let is_strings =
            |index: u64| elf.skeleton.sections.get(index as usize).is_some_and(|own| own.kind == SHT_STRTAB);
        let links = elf.of_kind(SHT_SYMTAB).map(|index| elf.skeleton.sections[index].link);
        if let Some(index) = links.chain([fields[header::NAMES]]).find(|&index| !is_strings(index)) {
            let place = Place::Offset(file.offset + fields[header::TABLE]);
            return Err(place.error(format!("names are said to be in section {index}, which is no table of strings")));
        }
        (0..elf.contents.len()).try_for_each(|index| spend(elf.name(index).len()))?;
        covered.sort_unstable();
        covered.into_iter().fold(0, |end, (offset, length)| {
            elf.skeleton.gaps.extend(
                (offset > end).then(|| Gap { offset: end, bytes: file.rest[end as usize..offset as usize].to_vec() }),
            );
            end.max(offset + length)
        });
        Ok(elf)
    }

    /// With no sections but the null one.
    pub fn new(word: u8, kind: u16, machine: u16) -> Elf<'static> {
        let mut header = [&ELFMAG[..], &[word / 4, 1, 1], &[0; 9]].concat();
        let lengths =
            [16 + record::length(header_sizes(word)), record::length(section_sizes(word))].map(|length| length as u64);
        header.extend(record::write(
            [kind.into(), machine.into(), 1, 0, 0, 0, 0, lengths[0], 0, 0, lengths[1], 0, 0],
            header_sizes(word),
        ));
        Elf {
            skeleton: Skeleton { header, sections: vec![Section::default()], gaps: Vec::new() },
            contents: vec![Cow::Borrowed(&[])],
        }
    }

    /// Adds a table with these names for the sections after the null one, and gives each section a place as if it were
    /// empty. Writing the file then makes room.
    pub fn name_sections(&mut self, names: &[&str]) {
        self.skeleton.sections.push(Section { kind: SHT_STRTAB, ..Section::default() });
        let (mut table, count) = (vec![0], self.skeleton.sections.len() as u64);
        for ((section, name), place) in
            self.skeleton.sections[1..].iter_mut().zip(names.iter().chain(&[".shstrtab"])).zip(1..)
        {
            (section.name, section.offset, section.alignment) = (table.len() as u64, 8 * (7 + place), 8);
            table.extend(name.bytes().chain([0]));
        }
        self.contents.push(table.into());
        let mut fields = self.skeleton.fields();
        (fields[header::TABLE], fields[header::COUNT], fields[header::NAMES]) = (8 * (7 + count), count, count - 1);
        self.skeleton.header.splice(16.., record::write(fields, header_sizes(self.skeleton.word())));
    }

    /// From a table of strings.
    pub fn string(&self, table: usize, offset: u64) -> Cow<'_, str> {
        let rest =
            self.contents.get(table).and_then(|table| table.get(usize::try_from(offset).ok()?..)).unwrap_or_default();
        String::from_utf8_lossy(record::text(&rest[..rest.len().min(LONGEST_NAME)]))
    }

    /// Empty if there is no such section.
    pub fn name(&self, index: usize) -> Cow<'_, str> {
        self.skeleton.sections.get(index).map_or("".into(), |section| self.string(self.skeleton.names(), section.name))
    }

    pub fn of_kind(&self, kind: u32) -> impl Iterator<Item = usize> + use<> {
        let sections = self.skeleton.sections.iter().enumerate();
        Vec::from_iter(sections.filter(|(_, section)| section.kind == kind).map(|(index, _)| index)).into_iter()
    }

    pub fn write(&self) -> Result<Vec<u8>> {
        let (skeleton, word, mut fields) = (&self.skeleton, self.skeleton.word(), self.skeleton.fields());
        let inconsistent = || Place::Whole.error("the ELF file's layout does not add up");
        let is_small = |number: u64| number < 1 << 40;
        let offsets = skeleton
            .sections
            .iter()
            .filter(|section| section.length() > 0)
            .flat_map(|section| [section.offset, section.length()]);
        if self.contents.len() != skeleton.sections.len()
            || !offsets.chain(skeleton.gaps.iter().map(|gap| gap.offset)).chain([fields[header::TABLE]]).all(is_small)
        {
            return Err(inconsistent());
        }
        // Where each changed section ends, whether it was empty, and how far everything after it moves.
        let mut shifts: Vec<((u64, Option<usize>), i64)> = Vec::new();
        let sections = skeleton.sections.iter().zip(&self.contents).enumerate();
        let place = |index: usize, section: &Section| {
            (section.offset + section.length(), (section.length() == 0).then_some(index))
        };
        for (index, (section, content)) in
            sections.clone().filter(|(_, (section, content))| section.length() != content.len() as u64)
        {
            shifts.push((
                place(index, section),
                (content.len() as i64 - section.length() as i64 + STEP - 1).div_euclid(STEP) * STEP,
            ));
        }
        if !shifts.is_empty() && fields[header::SEGMENTS] > 0 {
            return Err(
                Place::Whole.error("this ELF file has program headers, so its sections cannot change their sizes")
            );
        }
        shifts.sort_unstable();
        (1..shifts.len()).for_each(|index| shifts[index].1 += shifts[index - 1].1);
        let moved = |offset: u64, empty: usize| {
            let before = shifts.partition_point(|shift| shift.0 < (offset, Some(empty)));
            offset.saturating_add_signed(before.checked_sub(1).map_or(0, |last| shifts[last].1))
        };

        let mut pieces: Vec<(u64, &[u8])> =
            skeleton.gaps.iter().map(|gap| (moved(gap.offset, usize::MAX), &gap.bytes[..])).collect();
        let mut table = Vec::new();
        for (index, (section, content)) in sections {
            let Section { name, kind, flags, address, link, info, alignment, entry_size, .. } = *section;
            let offset = moved(section.offset, if section.length() == 0 { index } else { usize::MAX });
            let size = if section.has_contents() { content.len() as u64 } else { section.size };
            table.extend(record::write(
                [name, kind.into(), flags, address, offset, size, link, info, alignment, entry_size],
                section_sizes(word),
            ));
            pieces.extend((!content.is_empty()).then_some((offset, &content[..])));
        }
        fields[header::TABLE] = moved(fields[header::TABLE], usize::MAX);
        let header: Vec<u8> =
            skeleton.header.iter().copied().take(16).chain(record::write(fields, header_sizes(word))).collect();
        pieces.extend([(fields[header::TABLE], &table[..]), (0, &header[..])]);

        let length = pieces.iter().map(|(offset, bytes)| offset.saturating_add(bytes.len() as u64)).max().unwrap_or(0);
        if length
            > pieces.iter().map(|(_, bytes)| bytes.len() as u64 + 2 * STEP as u64).sum::<u64>()
                + 8 * self.contents.len() as u64
        {
            return Err(inconsistent());
        }
        let mut file = vec![0; length as usize];
        pieces.into_iter().for_each(|(offset, bytes)| file[offset as usize..][..bytes.len()].copy_from_slice(bytes));
        Ok(file)
    }
}
