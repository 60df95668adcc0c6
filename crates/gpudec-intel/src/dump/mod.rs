//! The folder that `ocloc disasm` writes and `ocloc asm` reads, with a manifest of what ocloc's own files would lose.

mod assembler;
mod checksums;
mod code;
mod cut;
mod definitions;
mod fat;
mod files;
mod folder;
mod manifest;
mod moves;
mod options;
mod ptm;
mod remarks;
mod sections;
mod tables;
mod tokens;
mod wrapper;
mod ze_info;

use std::io;

use gpudec_core::{Place, Result};

use self::checksums::Checksums;
pub use self::checksums::{Loss, supersede};
pub use self::definitions::{Definitions, HEADER_FILES};
use self::files::SECTIONS_FILE;
pub use self::files::{Files, ReadFile};
use self::folder::{DumpReader, DumpWriter};
use self::manifest::{Container, Manifest};
pub use self::options::Options;
pub use self::remarks::Remarks;
use crate::container::record::Reader;
use crate::container::{self, Embedded, ProgramFormat, archive};
use crate::{Device, Program};

/// The dump is assembled again, since a user who finds a loss may no longer have the binary.
pub fn disassemble(bytes: &[u8], options: &Options) -> Result<(Files, Remarks)> {
    let (files, mut remarks) = dump(Reader { rest: bytes, offset: 0 }, options, options.device)?;
    let read = |name: &str| files.get(name).cloned().flatten().ok_or(io::ErrorKind::NotFound.into());
    match assemble(&read, &Options::default()) {
        Ok((again, _)) if again == bytes => {}
        Ok(_) => remarks.gaps.push("the dump assembles to other bytes than this damaged binary has".to_owned()),
        Err(error) => remarks.gaps.push(format!("the dump of this damaged binary does not assemble: {error}")),
    }
    Ok((files, remarks))
}

fn dump(file: Reader, options: &Options, device: Option<Device>) -> Result<(Files, Remarks)> {
    let mut out = DumpWriter::new(options, device);
    let container = match ProgramFormat::of(file.rest) {
        Some(format) => dump_program(format, file, &mut out)?,
        // Each program is for a device of its own, so `-device` does not apply.
        None if archive::has_programs(file.rest) => {
            fat::dump(file.rest, &mut out, |member| dump(member, options, None))?
        }
        None if file.rest.is_empty() => return Err(Place::Whole.error("the file is empty")),
        None => return Err(file.error(
            "this is no binary for an Intel GPU: not patch tokens, an OpenCL ELF file, a zebin or an archive of those",
        )),
    };
    let manifest = Manifest {
        format: manifest::FORMAT,
        device: out.device.map(|device| device.to_string()),
        container,
        listings: out.listings,
    };
    out.files.insert(manifest::FILE.to_owned(), Some(manifest.write()));
    out.files.insert(checksums::FILE.to_owned(), Some(Checksums::of(&out.files).write()));
    Ok((out.files, out.remarks))
}

fn dump_program(format: ProgramFormat, file: Reader, out: &mut DumpWriter) -> Result<Container> {
    match format {
        ProgramFormat::PatchTokens => tokens::dump(file, out),
        ProgramFormat::OpenCl => wrapper::dump(file, out, dump_program),
        ProgramFormat::Zebin => sections::dump(file, out),
    }
}

/// Rebuilds a binary from a dump of ours or of ocloc's.
pub fn assemble(read: &ReadFile, options: &Options) -> Result<(Vec<u8>, Remarks)> {
    rebuild(DumpReader::new(read, String::new(), options, options.device))
}

/// Whether two binaries have the same kernels for the same devices, as those that one dump gives between edits do.
pub fn are_builds_of_one_program(old: &[u8], new: &[u8]) -> bool {
    let kernels = |embedded: &Embedded| {
        // The kernels of a binary for an unknown device can be named all the same.
        let program = Program::read(embedded, Device::named("gen9")).ok()?;
        Some((program.device, Vec::from_iter(program.functions.iter().map(|function| function.name.to_string()))))
    };
    let outline = |bytes: &[u8]| container::unwrap(bytes).ok()?.iter().map(kernels).collect::<Option<Vec<_>>>();
    old == new || outline(old).is_some_and(|old| Some(old) == outline(new))
}

fn rebuild(mut input: DumpReader) -> Result<(Vec<u8>, Remarks)> {
    input.checksums = Checksums::read(&input.optional(checksums::FILE)?.unwrap_or_default());
    let bytes = match input.optional(manifest::FILE)? {
        Some(bytes) => {
            let manifest = Manifest::read(&bytes).map_err(|error| input.blame(manifest::FILE, error))?;
            input.listings = manifest.listings;
            input.device = input.device.or(manifest.device.as_deref().and_then(Device::named));
            rebuild_container(manifest.container, &mut input)?
        }
        None if input.optional(SECTIONS_FILE)?.is_some() => sections::rebuild(None, &mut input)?,
        None if input.optional(ptm::FILE)?.is_some() => wrapper::build(&mut input)?,
        None => {
            return Err(Place::Whole.error(format!(
                "this is no dump: it has neither {}{} nor {0}{}",
                input.prefix,
                ptm::FILE,
                SECTIONS_FILE
            )));
        }
    };
    Ok((bytes, input.remarks))
}

fn rebuild_container(container: Container, input: &mut DumpReader) -> Result<Vec<u8>> {
    match container {
        Container::PatchTokens(kept) => tokens::rebuild(kept, input),
        Container::OpenCl { sections, binary } => wrapper::rebuild(sections, *binary, input, rebuild_container),
        Container::Zebin(kept) => sections::rebuild(Some(kept), input),
        Container::Archive { members, tail } => fat::rebuild(members, tail, input, rebuild),
    }
}
