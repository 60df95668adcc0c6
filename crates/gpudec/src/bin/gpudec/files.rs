//! Reading inputs.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use gpudec::SourceLine;

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// A plain file is mapped, since most of a library or a code object is never looked at.
pub fn read(path: &Path) -> io::Result<Box<dyn Deref<Target = [u8]>>> {
    let mut bytes = Vec::new();
    if is_standard_stream(path) {
        io::stdin().read_to_end(&mut bytes)?;
        return Ok(Box::new(bytes));
    }
    let mut file = fs::File::open(path)?;
    #[expect(unsafe_code, reason = "as in other tools for binaries, an input must not change while it is read")]
    match unsafe { memmap2::Mmap::map(&file) } {
        Ok(mapped) if !mapped.is_empty() => Ok(Box::new(mapped)),
        _ => file.read_to_end(&mut bytes).map(|_| Box::new(bytes) as _),
    }
}

pub fn are_same(left: &Path, right: &Path) -> bool {
    left.canonicalize().is_ok_and(|left| right.canonicalize().is_ok_and(|right| left == right) && left.is_file())
}

/// The files that debug information names, each read once.
#[derive(Default)]
pub struct SourceFiles(HashMap<String, Vec<String>>);

impl SourceFiles {
    pub fn line(&mut self, place: SourceLine) -> Option<&str> {
        let lines = self.0.entry(place.file.to_owned()).or_insert_with(|| source_lines(place.file));
        lines.get(place.line as usize - 1).map(String::as_str)
    }
}

/// A binary may name anything, so only a plain file of a likely size is read.
fn source_lines(path: &str) -> Vec<String> {
    const LARGEST: u64 = 64 << 20;
    let is_likely =
        fs::metadata(path).is_ok_and(|metadata| metadata.is_file() && (1..=LARGEST).contains(&metadata.len()));
    let bytes = is_likely.then(|| fs::read(path).ok()).flatten().unwrap_or_default();
    String::from_utf8_lossy(&bytes).lines().map(str::to_owned).collect()
}
