//! Finds shaders in other files, such as effects, executables and a game's archives.

use std::ops::Range;

use gpudec_core::{Place, Result};
use memchr::memmem;

use super::parts::{Container, MAGIC};
use crate::bytes::Bytes;
use crate::d3d9;

/// A false start may take as long to refute as the file is long.
const MOST_FALSE_STARTS: usize = 4096;

/// Whether a file starts like a shader. An effect is a container too, but one without code of its own.
pub fn is_shader(bytes: &[u8]) -> bool {
    let bytes = Bytes::new(bytes, 0);
    match bytes.data.starts_with(MAGIC) {
        true => !Container::read(bytes).is_ok_and(|container| container.code().is_none()),
        false => bytes.word(0).ok().and_then(d3d9::profile).is_some(),
    }
}

fn length_at(bytes: Bytes) -> Option<usize> {
    match bytes.data.starts_with(MAGIC) {
        true => Container::read(bytes).ok().filter(|found| found.code().is_some()).map(|found| found.whole.data.len()),
        false => d3d9::Code::read(bytes).ok().filter(d3d9::Code::is_plausible).map(|code| code.bytes.data.len()),
    }
}

/// Where each shader lies, in order. If the search is given up, the rest of the file comes last, with the cause.
pub fn search(bytes: &[u8]) -> Vec<(Range<usize>, Result<()>)> {
    let word = |at: usize| Bytes::new(bytes, 0).word(at).ok();
    let containers = memmem::find_iter(bytes, MAGIC).filter(|&at| word(at + 20) == Some(1));
    let versions = memchr::memchr_iter(0xff, bytes).filter_map(|last| last.checked_sub(3));
    let bytecodes = versions.filter(|&at| word(at).and_then(d3d9::profile).is_some());
    let mut starts: Vec<usize> =
        containers.chain(bytecodes.filter(|&at| word(at + 4).is_some_and(d3d9::may_come_first))).collect();
    starts.sort_unstable();
    let (mut found, mut false_starts) = (Vec::<(Range<usize>, _)>::new(), 0);
    for start in starts {
        if found.last().is_some_and(|(last, _)| start < last.end) {
            continue;
        }
        match length_at(Bytes::new(&bytes[start..], start)) {
            Some(length) => found.push((start..start + length, Ok(()))),
            None if false_starts < MOST_FALSE_STARTS + found.len() => false_starts += 1,
            None => {
                let cause =
                    format!("the search for shaders ends here, after {false_starts} places that only look like one");
                found.push((start..bytes.len(), Err(Place::Offset(start as u64).error(cause))));
            }
        }
    }
    found
}
