//! A kernel's code in a dump: a listing, or its bytes where it cannot have one.

use gpudec_core::{Place, Result, Status, TextOptions};

use super::assembler::{self, old_offset};
use super::files::text_of;
use super::folder::{DumpReader, DumpWriter};
use super::manifest::{Bytes, Unlisted};
use super::moves::Moves;
use crate::Device;
use crate::container::OffsetRole;
use crate::isa::Isa;
use crate::listing::{self, AddressMarks};

pub const LISTING: &str = ".asm";

const ADVICE: &str = "\
// Symbols and relocations follow an edit by the labels, and by the offsets in the comments. Leave those where they are.\n";

/// Writes the listing, and returns whether it could. `offsets` are those that the container refers to.
pub fn dump(stem: &str, code: &[u8], offsets: &[(OffsetRole, u64)], out: &mut DumpWriter) -> bool {
    let (name, mut listing) = (format!("{stem}{LISTING}"), None);
    if !out.options.skips_listings {
        match out
            .device
            .ok_or("the device is not known; -device can name one".to_owned())
            .and_then(|device| list(device, code, offsets))
        {
            Ok((text, unlisted)) => {
                out.listings.insert(name.clone(), unlisted);
                listing = Some(text);
            }
            Err(cause) => out.remarks.gaps.push(format!("{stem} is kept as bytes: {cause}")),
        }
    }
    let is_listed = listing.is_some();
    out.files.insert(name, listing);
    is_listed
}

fn list(
    device: Device,
    code: &[u8],
    offsets: &[(OffsetRole, u64)],
) -> std::result::Result<(Vec<u8>, Unlisted), String> {
    let (isa, mut marks) = (Isa::of(device.platform), AddressMarks::default());
    marks.labels.insert(0);
    for &(role, offset) in offsets {
        if role == OffsetRole::Relocation { &mut marks.relocated } else { &mut marks.labels }.insert(offset);
    }
    let listing = listing::list(isa, "", code, format!("// {device}\n{ADVICE}"), marks);
    let mut unlisted = Unlisted { zeros: (code.len() - listing.code.len()) as u8, ..Unlisted::default() };
    for (index, entry) in listing.entries().iter().enumerate() {
        let (text, bytes) = (listing.text_of(index), listing.bytes_of(index));
        let parsed = if entry.status == Status::Valid { isa.parse(text).ok() } else { None };
        let mut parsed = parsed
            .ok_or_else(|| format!("at {:#x}, `{text}` is no instruction of {}", entry.address, device.platform))?;
        if !parsed.encode(entry.address, old_offset).is_ok_and(|encoded| *encoded == *bytes) {
            unlisted.spellings.insert(entry.address, Bytes(bytes.to_vec()));
        }
    }
    let mut text = Vec::new();
    listing.write_text(0, &TextOptions::default(), &mut text).map_err(|error| error.to_string())?;
    Ok((text, unlisted))
}

pub enum RebuiltCode {
    Listed(Box<Moves>),
    Bytes(Vec<u8>),
}

/// From the listing, or else from the file `raw`. `offsets` are as for [`dump`], and `old_size` is that of the dumped code.
pub fn rebuild(
    stem: &str,
    raw: &str,
    offsets: &[(OffsetRole, u64)],
    old_size: Option<u64>,
    input: &mut DumpReader,
) -> Result<RebuiltCode> {
    let name = format!("{stem}{LISTING}");
    let (listing, raw_bytes) = match (input.take_optional(&name)?, input.take_optional(raw)?) {
        (Some(listing), raw_bytes) => (listing, raw_bytes),
        (None, Some(bytes)) if bytes.is_empty() && old_size.is_some_and(|size| size > 0) => {
            return Err(input.blame(raw, Place::Whole.error("the file is empty")));
        }
        (None, Some(bytes)) => return Ok(RebuiltCode::Bytes(bytes)),
        (None, None) => {
            return Err(Place::Whole.error(format!("the file {0}{name} is missing, and so is {0}{raw}", input.prefix)));
        }
    };
    let device = input
        .device
        .ok_or_else(|| input.blame(&name, Place::Whole.error("the device is not known; -device can name one")))?;
    let entries: Vec<u64> =
        offsets.iter().filter(|offset| offset.0 == OffsetRole::Entry).map(|offset| offset.1).collect();
    let unlisted = input.listings.remove(&name).unwrap_or_default();
    let mut moves = assembler::assemble(Isa::of(device.platform), &text_of(&listing), &unlisted, &entries, old_size)
        .map_err(|error| input.blame(&name, error))?;
    if raw_bytes.is_some_and(|bytes| unpadded(&bytes) != unpadded(&moves.code)) {
        let cause = format!("{name} has other code for the same kernel; remove the one that is not meant");
        return Err(input.blame(raw, Place::Whole.error(cause)));
    }
    moves.file = format!("{}{name}", input.prefix);
    input.has_moved_code |= moves.has_moved();
    Ok(RebuiltCode::Listed(Box::new(moves)))
}

fn unpadded(code: &[u8]) -> &[u8] {
    &code[..code.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}
