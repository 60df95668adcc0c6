//! The dump of the OpenCL ELF file around a device's binary.

use gpudec_core::{Place, Result};

use super::folder::{DumpReader, DumpWriter};
use super::manifest::{self, Container, PatchTokens, Sections};
use super::tokens;
use crate::container::elf::{Elf, Section};
use crate::container::record::Reader;
use crate::container::{ProgramFormat, open_cl};

/// For a section that ocloc does not dump.
pub fn spare_name(index: usize) -> String {
    format!("gpudec.section{index}.bin")
}

pub fn dump(
    file: Reader,
    out: &mut DumpWriter,
    dump_binary: fn(ProgramFormat, Reader, &mut DumpWriter) -> Result<Container>,
) -> Result<Container> {
    let elf = Elf::read(file)?;
    let (binary_index, binary) = open_cl::device_binary(&elf, file)?;
    let mut files = Vec::new();
    for (index, (section, content)) in elf.skeleton.sections.iter().zip(&elf.contents).enumerate() {
        let source = open_cl::SOURCES.iter().find(|source| source.0 == section.kind);
        let name = source.map_or_else(|| spare_name(index), |source| source.2.to_owned());
        files.push((index != binary_index && section.has_contents()).then(|| out.add(&name, content)));
    }
    let binary = dump_binary(ProgramFormat::of(binary.rest).unwrap_or(ProgramFormat::PatchTokens), binary, out)?;
    Ok(Container::OpenCl {
        sections: Sections { elf: elf.skeleton, files, symbols: Default::default() },
        binary: Box::new(binary),
    })
}

pub fn rebuild(
    Sections { elf: skeleton, files, .. }: Sections,
    binary: Container,
    input: &mut DumpReader,
    rebuild_binary: fn(Container, &mut DumpReader) -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let contents =
        files.iter().map(|file| Ok(file.as_ref().map(|name| input.take(name)).transpose()?.unwrap_or_default().into()));
    let mut elf = Elf { skeleton, contents: contents.collect::<Result<_>>()? };
    let place = elf.of_kind(open_cl::DEVICE_BINARY.0).last().and_then(|index| elf.contents.get_mut(index));
    let place =
        place.ok_or_else(|| input.blame(manifest::FILE, Place::Whole.error("no section is the device binary")))?;
    *place = rebuild_binary(binary, input)?.into();
    if elf.of_kind(open_cl::DEBUG_DATA).next().is_some() {
        input.note_stale_debug_information();
    }
    elf.write().map_err(|error| input.blame(manifest::FILE, error))
}

/// From ocloc's dump, which always becomes such a file.
pub fn build(input: &mut DumpReader) -> Result<Vec<u8>> {
    let mut sections = Vec::new();
    for (kind, name, file) in open_cl::SOURCES {
        sections.extend(input.take_optional(file)?.map(|content| ((kind, name), content)));
    }
    sections.push((open_cl::DEVICE_BINARY, tokens::rebuild(PatchTokens::default(), input)?));
    let (mut elf, mut names) = (Elf::new(8, open_cl::EXECUTABLE, 0), Vec::new());
    for ((kind, name), content) in sections {
        elf.skeleton.sections.push(Section { kind, ..Section::default() });
        elf.contents.push(content.into());
        names.push(name);
    }
    elf.name_sections(&names);
    elf.write()
}
