//! The dump of an archive, which ocloc cannot make: a folder for each program, each a whole dump.

use gpudec_core::{Place, Result, inside};

use super::files::Files;
use super::folder::{DumpReader, DumpWriter};
use super::manifest::{self, Bytes, Container, Member};
use super::remarks::Remarks;
use crate::container::record::Reader;
use crate::container::{ProgramFormat, archive};

pub fn dump(
    bytes: &[u8],
    out: &mut DumpWriter,
    dump_member: impl Fn(Reader) -> Result<(Files, Remarks)>,
) -> Result<Container> {
    let (mut members, mut end) = (Vec::new(), 0);
    for member in archive::members(bytes)? {
        let is_dump = ProgramFormat::of(member.bytes).is_some();
        if !is_dump && member.name.starts_with("pad_") {
            continue;
        }
        let name = if is_dump { out.claim(&member.name, &[""]) } else { out.add(&member.name, member.bytes) };
        if is_dump {
            let dumped = dump_member(Reader { rest: member.bytes, offset: member.start as u64 });
            let (files, remarks) =
                dumped.map_err(|error| inside(format_args!("the archive member `{}`", member.name), error))?;
            out.files.extend(files.into_iter().map(|(file, contents)| (format!("{name}/{file}"), contents)));
            out.remarks.add_from(&name, remarks);
        }
        members.push(Member { before: Bytes(bytes[end..member.start].to_vec()), name, is_dump });
        end = member.start + member.bytes.len();
    }
    out.device = None;
    Ok(Container::Archive { members, tail: Bytes(bytes[end..].to_vec()) })
}

pub fn rebuild(
    members: Vec<Member>,
    tail: Bytes,
    input: &mut DumpReader,
    rebuild_member: fn(DumpReader) -> Result<(Vec<u8>, Remarks)>,
) -> Result<Vec<u8>> {
    let damaged = |input: &DumpReader, cause: &str| input.blame(manifest::FILE, Place::Whole.error(cause));
    if !input.prefix.is_empty() {
        return Err(damaged(input, "an archive cannot hold another"));
    }
    let mut bytes = Vec::new();
    for Member { before, name, is_dump } in members {
        let contents = if is_dump {
            input.claim(&name)?;
            let (contents, remarks) =
                rebuild_member(DumpReader::new(input.read, format!("{name}/"), input.options, None))?;
            input.remarks.add_from(&name, remarks);
            contents
        } else {
            input.take(&name)?
        };
        bytes.extend(before.0);
        archive::append(&mut bytes, contents).ok_or_else(|| damaged(input, "a member's header has no size"))?;
    }
    Ok([bytes, tail.0].concat())
}
