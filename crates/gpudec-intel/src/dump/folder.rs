//! The files of a dump. Their names come from untrusted bytes, in both directions, so none may lead out of the folder.

use std::collections::{BTreeMap, HashSet};
use std::io;

use gpudec_core::{Error, Place, Result, inside};

use super::checksums::{self, Checksums};
use super::manifest::{self, Unlisted};
use super::{Options, Remarks, ptm, sections};
use crate::Device;

/// By their paths in the folder. One with no contents must not be there: an earlier dump's would be taken for this one's.
pub type Files = BTreeMap<String, Option<Vec<u8>>>;
/// Given a path in the folder.
pub type ReadFile<'a> = dyn Fn(&str) -> io::Result<Vec<u8>> + 'a;

const LONGEST_NAME: usize = 255;
/// Of a name that is changed, so much is kept.
const KEPT: usize = 160;

pub fn is_file_name(name: &str) -> bool {
    let is_forbidden = |letter: char| {
        letter.is_control() || "/\\\u{fffd}".contains(letter) || cfg!(windows) && ":*?\"<>|".contains(letter)
    };
    !name.trim_matches(['.', ' ']).is_empty() && name.len() <= LONGEST_NAME && !name.contains(is_forbidden)
}

/// Names with the same key are one file here.
fn key(name: &str) -> String {
    if cfg!(any(windows, target_os = "macos")) { name.to_lowercase() } else { name.to_owned() }
}

pub struct Output<'a> {
    pub options: &'a Options,
    pub device: Option<Device>,
    pub files: Files,
    pub listings: BTreeMap<String, Unlisted>,
    pub remarks: Remarks,
    taken: HashSet<String>,
}

impl<'a> Output<'a> {
    pub fn new(options: &'a Options, device: Option<Device>) -> Output<'a> {
        let taken = [manifest::FILE, checksums::FILE, ptm::FILE, sections::FILE].map(key).into();
        Output { options, device, files: Files::new(), listings: BTreeMap::new(), remarks: Remarks::default(), taken }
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

pub struct Input<'a> {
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

impl<'a> Input<'a> {
    pub fn new(read: &'a ReadFile<'a>, prefix: String, options: &'a Options, device: Option<Device>) -> Input<'a> {
        Input {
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

pub fn text_of(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.trim_end_matches('\0').replace("\r\n", "\n").replace('\r', "\n")
}

/// Those that are not blank, with their numbers.
pub fn lines(text: &str) -> impl Iterator<Item = (Place, &str)> {
    text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()).map(|(line, number)| (Place::Line(number), line))
}
