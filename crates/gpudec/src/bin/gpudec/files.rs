//! Reading inputs.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    if !is_standard_stream(path) {
        return fs::read(path);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn are_same(left: &Path, right: &Path) -> bool {
    left.canonicalize().is_ok_and(|left| right.canonicalize().is_ok_and(|right| left == right) && left.is_file())
}

/// The lines of a file that a binary names. It may name anything, so only a plain file of a likely size is read.
pub fn source_lines(path: &str) -> Vec<String> {
    const LARGEST: u64 = 64 << 20;
    let is_likely =
        fs::metadata(path).is_ok_and(|metadata| metadata.is_file() && (1..=LARGEST).contains(&metadata.len()));
    let bytes = is_likely.then(|| fs::read(path).ok()).flatten().unwrap_or_default();
    String::from_utf8_lossy(&bytes).lines().map(str::to_owned).collect()
}
