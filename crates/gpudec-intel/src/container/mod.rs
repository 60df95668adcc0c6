//! The files that hold Intel's kernels. Each is read without losing a byte, and can be written again.

pub(crate) mod archive;
pub(crate) mod elf;
mod format;
mod offset_role;
pub(crate) mod open_cl;
pub(crate) mod patch_tokens;
pub(crate) mod record;
pub(crate) mod token_info;
pub(crate) mod token_kinds;
pub(crate) mod ze_info;
pub(crate) mod zebin;

use gpudec_core::Result;

pub(crate) use self::format::ProgramFormat;
pub(crate) use self::offset_role::OffsetRole;
use crate::Device;

/// Whether a file is one of Intel's programs, or an archive with any, however damaged the rest is.
pub fn is_intel(bytes: &[u8]) -> bool {
    ProgramFormat::of(bytes).is_some() || archive::has_programs(bytes)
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
    if ProgramFormat::of(bytes).is_some() {
        return Ok(vec![Embedded { bytes, member: None, start: 0 }]);
    }
    let programs = archive::members(bytes)?.into_iter().filter(|member| ProgramFormat::of(member.bytes).is_some());
    Ok(programs
        .map(|member| Embedded { bytes: member.bytes, member: Some(member.name), start: member.start as u64 })
        .collect())
}
