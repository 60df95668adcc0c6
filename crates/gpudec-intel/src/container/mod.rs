//! The files that hold Intel's kernels. Each is read without losing a byte, and can be written again.

pub(crate) mod archive;
pub(crate) mod elf;
pub(crate) mod open_cl;
pub(crate) mod patch_tokens;
pub(crate) mod record;
pub(crate) mod token_info;
pub(crate) mod token_kinds;
pub(crate) mod ze_info;
pub(crate) mod zebin;

use gpudec_core::Result;

use crate::Device;

/// What an offset into a kernel's code is for, which decides how it follows an edit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// It lies in an instruction that the driver patches.
    Relocation,
    /// Something starts or ends there.
    Boundary,
    /// A thread may start there.
    Entry,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    PatchTokens,
    /// An ELF file with patch tokens or a zebin in one section.
    OpenCl,
    Zebin,
}

impl Format {
    pub(crate) fn of(bytes: &[u8]) -> Option<Format> {
        match elf::kind_and_machine(bytes) {
            None => bytes.starts_with(patch_tokens::MAGIC).then_some(Format::PatchTokens),
            Some((0xff11..=0xff13, _) | (_, zebin::MACHINE)) => Some(Format::Zebin),
            Some((0xff01..=0xff05, _)) => Some(Format::OpenCl),
            Some(_) => None,
        }
    }
}

/// Whether a file is one of Intel's programs, or an archive with any, however damaged the rest is.
pub fn is_intel(bytes: &[u8]) -> bool {
    Format::of(bytes).is_some() || archive::has_programs(bytes)
}

/// A file that is a program.
pub struct Embedded<'a> {
    pub bytes: &'a [u8],
    /// Its name in a fat archive.
    pub member: Option<String>,
    /// Where it lies in the whole file.
    pub start: u64,
}

impl Embedded<'_> {
    /// The one that its name in an archive tells, after the size of a pointer: `64.bmg`, or `64.12.60.7`.
    pub fn device(&self) -> Option<Device> {
        Device::named(self.member.as_ref()?.split_once('.')?.1)
    }
}

pub fn unwrap(bytes: &[u8]) -> Result<Vec<Embedded<'_>>> {
    if Format::of(bytes).is_some() {
        return Ok(vec![Embedded { bytes, member: None, start: 0 }]);
    }
    let programs = archive::members(bytes)?.into_iter().filter(|member| Format::of(member.bytes).is_some());
    Ok(programs
        .map(|member| Embedded { bytes: member.bytes, member: Some(member.name), start: member.start as u64 })
        .collect())
}
