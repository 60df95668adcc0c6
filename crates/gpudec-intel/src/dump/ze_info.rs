//! `.ze_info` in a dump. It is text that goes into the binary as it is, so what an editor adds to it must not.

use gpudec_core::{Place, Result};

use super::folder::DumpReader;
use crate::container::{record, ze_info};

/// `old_size` is that of the section that was dumped, if the dump says it.
pub fn rebuild(name: &str, old_size: Option<u64>, input: &mut DumpReader) -> Result<Vec<u8>> {
    let saved = input.take(name)?;
    if input.checksums.is_untouched(name, &saved) {
        return Ok(saved);
    }
    let mut bytes = plain(&saved);
    // Without a checksum, this is all that shows a damaged binary's section to be unedited.
    if !input.checksums.has(name) && bytes == saved && old_size == Some(saved.len() as u64) {
        return Ok(saved);
    }
    check(&bytes).map_err(|cause| input.blame(name, Place::Whole.error(cause)))?;
    if !matches!(bytes.last(), Some(b'\n' | 0)) {
        bytes.push(b'\n');
    }
    Ok(bytes)
}

/// As UTF-8 with no byte-order mark, and with line feeds. Other bytes stay.
fn plain(saved: &[u8]) -> Vec<u8> {
    let bytes = match encoding_rs::Encoding::for_bom(saved) {
        Some((encoding, _)) => encoding.decode(saved).0.into_owned().into_bytes(),
        None => saved.to_vec(),
    };
    let ends_line = |at: usize| bytes[at] == b'\r' && bytes.get(at + 1) == Some(&b'\n');
    (0..bytes.len()).filter(|&at| !ends_line(at)).map(|at| if bytes[at] == b'\r' { b'\n' } else { bytes[at] }).collect()
}

fn check(bytes: &[u8]) -> std::result::Result<(), String> {
    let text = record::text(bytes);
    if bytes[text.len()..].iter().any(|&byte| byte != 0) {
        return Err("there are zeros in the text; save it as UTF-8".to_owned());
    }
    let lines = || text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end);
    if lines().all(<[u8]>::is_empty) {
        return Err("the file is empty".to_owned());
    }
    if lines().any(|line| line == b"---") && !lines().any(|line| line == b"...") {
        return Err("it is cut off: it has the line `---`, and not the last line `...`".to_owned());
    }
    ze_info::check_followed(text)
}
