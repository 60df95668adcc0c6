//! A kernel's code in a dump: a listing, or its bytes where it cannot have one.

use gpudec_core::{Place, Result, Status, TextOptions};

use super::assembler::{self, old_offset};
use super::folder::{Input, Output, text_of};
use super::manifest::{Bytes, Unlisted};
use super::moves::Moves;
use crate::Device;
use crate::container::Role;
use crate::isa::Isa;
use crate::listing::{self, Marks};

pub const LISTING: &str = ".asm";

const ADVICE: &str = "\
// Symbols and relocations follow an edit by the labels, and by the offsets in the comments. Leave those where they are.\n";

/// Writes the listing, and returns whether it could. `offsets` are those that the container refers to.
pub fn dump(stem: &str, code: &[u8], offsets: &[(Role, u64)], out: &mut Output) -> bool {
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

fn list(device: Device, code: &[u8], offsets: &[(Role, u64)]) -> std::result::Result<(Vec<u8>, Unlisted), String> {
    let (isa, mut marks) = (Isa::of(device.platform), Marks::default());
    marks.labels.insert(0);
    for &(role, offset) in offsets {
        if role == Role::Relocation { &mut marks.relocated } else { &mut marks.labels }.insert(offset);
    }
    let listing = listing::list(isa, "", code, format!("// {device}\n{ADVICE}"), marks);
    let mut unlisted = Unlisted { zeros: (code.len() - listing.code.len()) as u8, ..Unlisted::default() };
    for (index, entry) in listing.entries.iter().enumerate() {
        let (text, bytes) = (listing.text_of(index), listing.bytes_of(index));
        let parsed = isa.parse(text).ok().filter(|_| entry.status == Status::Valid);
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

/// Assembles the listing, if there is one. `offsets` are as for [`dump`].
pub fn rebuild(stem: &str, offsets: &[(Role, u64)], input: &mut Input) -> Result<Option<Moves>> {
    let name = format!("{stem}{LISTING}");
    let Some(bytes) = input.take_optional(&name)? else { return Ok(None) };
    let device = input
        .device
        .ok_or_else(|| input.blame(&name, Place::Whole.error("the device is not known; -device can name one")))?;
    let entries: Vec<u64> = offsets.iter().filter(|offset| offset.0 == Role::Entry).map(|offset| offset.1).collect();
    let unlisted = input.listings.remove(&name).unwrap_or_default();
    let mut moves = assembler::assemble(Isa::of(device.platform), &text_of(&bytes), &unlisted, &entries)
        .map_err(|error| input.blame(&name, error))?;
    moves.file = format!("{}{name}", input.prefix);
    input.has_moved_code |= moves.has_moved();
    Ok(Some(moves))
}
