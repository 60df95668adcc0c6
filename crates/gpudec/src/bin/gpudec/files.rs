//! Reading inputs, and writing the output so that a failure leaves an existing file as it was.

use std::fs;
use std::io::{self, Read, Write};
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

/// Writes beside the file and then renames. A link is followed, and a device or pipe is written to directly.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes);
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let mut file = tempfile::Builder::new()
        .prefix(".gpudec")
        .make_in(path.parent().unwrap_or(&path), |path| fs::File::create_new(path))?;
    file.write_all(bytes)?;
    existing.map_or(Ok(()), |metadata| file.as_file().set_permissions(metadata.permissions()))?;
    file.persist(path)?;
    Ok(())
}
