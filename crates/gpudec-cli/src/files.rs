//! Reading inputs.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use crate::failure::Failure;
use crate::mapping::Mapping;
use crate::paths::is_standard_stream;

/// From this size on a file is mapped, since most of a library is never looked at.
const LEAST_MAPPED: u64 = 1 << 20;

const CHANGED: &str = "it changed while it was read";

pub enum Input {
    Read(Vec<u8>),
    /// With what the file was like when it was opened.
    Mapped(Mapping, File, Metadata),
}

pub fn read(path: &Path) -> Result<Input, Failure> {
    open(path).map_err(|error| Failure::Input(error.to_string()))
}

pub fn open(path: &Path) -> io::Result<Input> {
    let mut bytes = Vec::new();
    if is_standard_stream(path) {
        io::stdin().read_to_end(&mut bytes)?;
        return Ok(Input::Read(bytes));
    }
    let mut file = File::open(path)?;
    let opened = file.metadata()?;
    if opened.len() >= LEAST_MAPPED
        && let Ok(mapping) = Mapping::new(&file, path)
    {
        return Ok(Input::Mapped(mapping, file, opened));
    }
    file.read_to_end(&mut bytes)?;
    if opened.is_file() && has_changed(&file, &opened) {
        return Err(io::Error::other(CHANGED));
    }
    Ok(Input::Read(bytes))
}

fn has_changed(file: &File, opened: &Metadata) -> bool {
    file.metadata().map_or(true, |now| now.len() != opened.len() || now.modified().ok() != opened.modified().ok())
}

impl Input {
    pub fn into_bytes(self) -> io::Result<Vec<u8>> {
        match self {
            Input::Read(bytes) => Ok(bytes),
            Input::Mapped(mapping, file, opened) => {
                let bytes = mapping.to_vec();
                if has_changed(&file, &opened) { Err(io::Error::other(CHANGED)) } else { Ok(bytes) }
            }
        }
    }

    /// Comes after the last use of the bytes, and before a result counts. A change explains any other failure.
    pub fn confirm<T>(&self, result: Result<T, Failure>) -> Result<T, Failure> {
        match self {
            Input::Mapped(_, file, opened) if has_changed(file, opened) => Err(Failure::Input(CHANGED.to_owned())),
            _ => result,
        }
    }
}

impl Deref for Input {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Input::Read(bytes) => bytes,
            Input::Mapped(mapping, ..) => mapping,
        }
    }
}
