//! The folder that `ocloc disasm` writes and `ocloc asm` reads, with a manifest of what ocloc's own files would lose.

mod assembler;
mod checksums;
mod code;
mod cut;
mod definitions;
mod fat;
mod folder;
mod manifest;
mod moves;
mod ptm;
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
pub use self::folder::{Files, ReadFile};
use self::folder::{Input, Output};
use self::manifest::{Container, Manifest};
use crate::container::record::Reader;
use crate::container::{self, Embedded, Format, archive};
use crate::{Device, Program};

#[derive(Default)]
pub struct Options {
    /// In place of the one that the binary names.
    pub device: Option<Device>,
    pub definitions: Definitions,
    /// Code that is kept as bytes is dumped without its padding, and rebuilt code gets none.
    pub ignores_padding: bool,
    /// All code is kept as bytes.
    pub skips_listings: bool,
}

/// What the user should know of a result.
#[derive(Debug, Default)]
pub struct Remarks {
    pub notes: Vec<String>,
    /// What is missing, such as the listing of code that cannot be decoded.
    pub gaps: Vec<String>,
}

impl Remarks {
    fn add_from(&mut self, member: &str, other: Remarks) {
        let inside = |remark: String| format!("in {member}: {remark}");
        self.notes.extend(other.notes.into_iter().map(inside));
        self.gaps.extend(other.gaps.into_iter().map(inside));
    }

    /// The user's word counts, but a slip of theirs would give nonsense.
    fn choose_device(&mut self, named: Option<Device>, own: Option<Device>) -> Option<Device> {
        if let Some((named, own)) = named.zip(own).filter(|(named, own)| named.platform != own.platform) {
            self.notes.push(format!("taking the code as {named}'s, as -device says, though the binary is for {own}"));
        }
        named.or(own)
    }
}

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
    let mut out = Output::new(options, device);
    let container = match Format::of(file.rest) {
        Some(format) => dump_program(format, file, &mut out)?,
        None if archive::has_programs(file.rest) => fat::dump(file.rest, &mut out)?,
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

fn dump_program(format: Format, file: Reader, out: &mut Output) -> Result<Container> {
    match format {
        Format::PatchTokens => tokens::dump(file, out),
        Format::OpenCl => wrapper::dump(file, out),
        Format::Zebin => sections::dump(file, out),
    }
}

/// Rebuilds a binary from a dump of ours or of ocloc's.
pub fn assemble(read: &ReadFile, options: &Options) -> Result<(Vec<u8>, Remarks)> {
    rebuild(Input::new(read, String::new(), options, options.device))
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

fn rebuild(mut input: Input) -> Result<(Vec<u8>, Remarks)> {
    input.checksums = Checksums::read(&input.optional(checksums::FILE)?.unwrap_or_default());
    let bytes = match input.optional(manifest::FILE)? {
        Some(bytes) => {
            let manifest = Manifest::read(&bytes).map_err(|error| input.blame(manifest::FILE, error))?;
            input.listings = manifest.listings;
            input.device = input.device.or(manifest.device.as_deref().and_then(Device::named));
            rebuild_container(manifest.container, &mut input)?
        }
        None if input.optional(sections::FILE)?.is_some() => sections::rebuild(None, &mut input)?,
        None if input.optional(ptm::FILE)?.is_some() => wrapper::build(&mut input)?,
        None => {
            return Err(Place::Whole.error(format!(
                "this is no dump: it has neither {}{} nor {0}{}",
                input.prefix,
                ptm::FILE,
                sections::FILE
            )));
        }
    };
    Ok((bytes, input.remarks))
}

fn rebuild_container(container: Container, input: &mut Input) -> Result<Vec<u8>> {
    match container {
        Container::PatchTokens(kept) => tokens::rebuild(kept, input),
        Container::OpenCl { sections, binary } => wrapper::rebuild(sections, *binary, input),
        Container::Zebin(kept) => sections::rebuild(Some(kept), input),
        Container::Archive { members, tail } => fat::rebuild(members, tail, input),
    }
}
