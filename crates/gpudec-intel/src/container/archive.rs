//! Fat binaries: `ar` archives with a program for each device.

use gpudec_core::{Place, Result};
use object::read::archive::ArchiveFile;

use super::format::ProgramFormat;

/// How far before a member's contents its header has their size, and how many digits it has room for.
const SIZE_FIELD: (usize, usize) = (12, 10);
/// ocloc pads an archive so that each program starts at a multiple of this.
const ALIGNMENT: usize = 8;

pub struct Member<'a> {
    pub name: String,
    pub start: usize,
    pub bytes: &'a [u8],
}

/// Looks no further than to the first program, and takes one that is cut off.
pub fn has_programs(bytes: &[u8]) -> bool {
    let starts_program =
        |start: u64| usize::try_from(start).ok().and_then(|start| ProgramFormat::of(bytes.get(start..)?)).is_some();
    let is_found = |archive: ArchiveFile| {
        archive.members().map_while(|member| member.ok()).any(|member| starts_program(member.file_range().0))
    };
    ArchiveFile::parse(bytes).is_ok_and(|archive| !archive.is_thin() && is_found(archive))
}

pub fn members(bytes: &[u8]) -> Result<Vec<Member<'_>>> {
    let mut members: Vec<Member> = Vec::new();
    let damaged = |members: &[Member], error: object::Error| {
        let end = members.last().map_or(0, |last| last.start + last.bytes.len());
        Place::Offset(end as u64).error(format!("the archive is damaged or cut off from here on ({error})"))
    };
    for member in ArchiveFile::parse(bytes).map_err(|error| damaged(&[], error))?.members() {
        let (member, bytes) = member
            .and_then(|member| member.data(bytes).map(|bytes| (member, bytes)))
            .map_err(|error| damaged(&members, error))?;
        let name = String::from_utf8_lossy(&member.name()[..member.name().len().min(256)]).into_owned();
        members.push(Member { name, start: member.file_range().0 as usize, bytes });
    }
    Ok(members)
}

/// Adds a member's contents to an archive that ends with its header. Zeros keep the later members aligned.
pub fn append(archive: &mut Vec<u8>, mut contents: Vec<u8>) -> Option<()> {
    let start = archive.len().checked_sub(SIZE_FIELD.0)?;
    let field = &mut archive[start..][..SIZE_FIELD.1];
    let old: usize = std::str::from_utf8(field.split(|&byte| byte == b' ').next()?).ok()?.parse().ok()?;
    contents.resize(contents.len() + old.wrapping_sub(contents.len()) % ALIGNMENT, 0);
    if contents.len() != old {
        field.copy_from_slice(format!("{:<10}", contents.len()).as_bytes().get(..SIZE_FIELD.1)?);
    }
    archive.extend(contents);
    Some(())
}
