//! Writes and reads a dump. Its names come from untrusted bytes, in both directions, so none may lead out of the folder.

use std::collections::{BTreeMap, HashSet};
use std::io;

use gpudec_core::{Error, Place, Result, inside};

use super::checksums::{self, Checksums};
use super::files::{Files, ReadFile, SECTIONS_FILE, is_file_name, text_of};
use super::manifest::{self, Unlisted};
use super::options::Options;
use super::ptm;
use super::remarks::Remarks;
use crate::Device;

/// Of a name that is changed, so much is kept.
const KEPT: usize = 160;

/// Names with the same key are one file here.
fn key(name: &str) -> String {
    if cfg!(any(windows, target_os = "macos")) { name.to_lowercase() } else { name.to_owned() }
}

pub struct DumpWriter<'a> {
    pub options: &'a Options,
    pub device: Option<Device>,
    pub files: Files,
    pub listings: BTreeMap<String, Unlisted>,
    pub remarks: Remarks,
    taken: HashSet<String>,
}

impl<'a> DumpWriter<'a> {
    pub fn new(options: &'a Options, device: Option<Device>) -> DumpWriter<'a> {
        let taken = [manifest::FILE, checksums::FILE, ptm::FILE, SECTIONS_FILE].map(key).into();
        DumpWriter {
            options,
            device,
            files: Files::new(),
            listings: BTreeMap::new(),
            remarks: Remarks::default(),
            taken,
        }
    }

    /// The start of the names of some files: the one that is wanted, or one like it if that cannot be.
    pub fn claim(&mut self, wanted: &str, endings: &[&str]) -> String {
        let plain: String =
            wanted.chars().take(KEPT).map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' }).collect();
        let others = (self.taken.len()..).map(|number| format!("{plain}~{number}"));
        let is_free = |stem: &String| {
            endings
                .iter()
                .map(|ending| format!("{stem}{ending}"))
                .all(|name| is_file_name(&name) && !self.taken.contains(&key(&name)))
        };
        let stem = [wanted.to_owned()].into_iter().chain(others).find(is_free).unwrap_or_default();
        self.taken.extend(endings.iter().map(|ending| key(&format!("{stem}{ending}"))));
        stem
    }

    /// Returns the name that the file got.
    pub fn add(&mut self, wanted: &str, contents: &[u8]) -> String {
        let name = self.claim(wanted, &[""]);
        self.files.insert(name.clone(), Some(contents.to_vec()));
        name
    }
}

pub struct DumpReader<'a> {
    pub read: &'a ReadFile<'a>,
    /// The folder of an archive's member, with a slash.
    pub prefix: String,
    pub options: &'a Options,
    pub device: Option<Device>,
    pub listings: BTreeMap<String, Unlisted>,
    pub checksums: Checksums,
    pub remarks: Remarks,
    /// Whether any instruction has left its place.
    pub has_moved_code: bool,
    taken: HashSet<String>,
}

impl<'a> DumpReader<'a> {
    pub fn new(read: &'a ReadFile<'a>, prefix: String, options: &'a Options, device: Option<Device>) -> DumpReader<'a> {
        DumpReader {
            read,
            prefix,
            options,
            device,
            listings: BTreeMap::new(),
            checksums: Checksums::default(),
            remarks: Remarks::default(),
            has_moved_code: false,
            taken: HashSet::new(),
        }
    }

    /// Says that an error is about a file.
    pub fn blame(&self, name: &str, error: Error) -> Error {
        inside(format_args!("{}{name}", self.prefix), error)
    }

    /// Each file serves once, which also keeps a small dump from standing for a huge binary.
    pub fn claim(&mut self, name: &str) -> Result<()> {
        match is_file_name(name) {
            false => Err(Place::Whole.error(format!("`{name}` cannot be the name of a file in a dump"))),
            true if !self.taken.insert(name.to_owned()) => {
                Err(Place::Whole.error(format!("the dump names `{name}` twice")))
            }
            true => Ok(()),
        }
    }

    /// Of a name that is ours, or that is claimed.
    pub fn optional(&self, name: &str) -> Result<Option<Vec<u8>>> {
        match (self.read)(&format!("{}{name}", self.prefix)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => read.map(Some).map_err(|error| self.blame(name, Place::Whole.error(error))),
        }
    }

    pub fn take_optional(&mut self, name: &str) -> Result<Option<Vec<u8>>> {
        self.claim(name).and_then(|()| self.optional(name))
    }

    pub fn take(&mut self, name: &str) -> Result<Vec<u8>> {
        self.take_optional(name)?
            .ok_or_else(|| Place::Whole.error(format!("the file {}{name} is missing", self.prefix)))
    }

    /// Reads a file as text, with a line feed after each line. ocloc ends some with a zero.
    pub fn parse<T>(&mut self, name: &str, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        parse(&text_of(&self.take(name)?)).map_err(|error| self.blame(name, error))
    }

    pub fn note_stale_debug_information(&mut self) {
        self.remarks.notes.extend(
            self.has_moved_code.then(|| "the debug information still has the offsets from before the edit".to_owned()),
        );
    }
}
