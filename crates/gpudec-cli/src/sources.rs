//! The source files that debug information names. A stranger's binary can name any file, so only some are read.

use std::collections::{BTreeMap, HashMap};
use std::path::{Component, Path, PathBuf, Prefix};
use std::{fs, io};

use gpudec::SourceLine;
use gpudec_core::printable;

use crate::failure::Failure;
use crate::guard::Guard;
use crate::paths::display_name;
use crate::report::Report;

const LARGEST: u64 = 64 << 20;

pub struct SourceFiles<'a> {
    guard: &'a Guard,
    /// With no links in them.
    roots: Vec<PathBuf>,
    /// For each name in the binary, its file, or why it is not shown.
    places: BTreeMap<String, io::Result<PathBuf>>,
    lines: HashMap<PathBuf, Vec<String>>,
}

impl<'a> SourceFiles<'a> {
    /// For the files below the current folder and below these.
    pub fn new(roots: &[PathBuf], guard: &'a Guard) -> Result<SourceFiles<'a>, Failure> {
        let resolve = |root: &Path| {
            let cause = |error| Failure::Input(format!("the source root {}: {error}", display_name(root)));
            root.canonicalize().map_err(cause)
        };
        let roots =
            roots.iter().map(PathBuf::as_path).chain([Path::new(".")]).map(resolve).collect::<Result<_, _>>()?;
        Ok(SourceFiles { guard, roots, places: BTreeMap::new(), lines: HashMap::new() })
    }

    pub fn line(&mut self, place: SourceLine) -> Option<&str> {
        if !self.places.contains_key(place.file) {
            let path = self.load(Path::new(place.file));
            self.places.insert(place.file.to_owned(), path);
        }
        let lines = &self.lines[self.places[place.file].as_ref().ok()?];
        lines.get(place.line as usize - 1).map(String::as_str)
    }

    fn load(&mut self, named: &Path) -> io::Result<PathBuf> {
        let outside = || io::Error::other("it is not below the current folder or a --source-root");
        // Merely to look a path up on another host gives that host the user's credentials.
        if let Some(host) = host(named)
            && !self.roots.iter().any(|root| self::host(root).is_some_and(|own| own.eq_ignore_ascii_case(host)))
        {
            return Err(outside());
        }
        let path = named.canonicalize()?;
        let within: Vec<&Path> = self.roots.iter().filter_map(|root| path.strip_prefix(root).ok()).collect();
        if within.is_empty() {
            return Err(outside());
        }
        // Keys and tokens lie in such as `.ssh` and `.env`.
        if within.iter().all(|below| below.iter().any(|name| name.as_encoded_bytes().starts_with(b"."))) {
            return Err(io::Error::other("it is hidden or in a hidden folder, which --source-root would have to name"));
        }
        if !self.lines.contains_key(&path) {
            let metadata = fs::metadata(&path)?;
            if !metadata.is_file() || !(1..=LARGEST).contains(&metadata.len()) {
                return Err(io::Error::other(format!(
                    "it is empty, larger than {} MiB or no plain file",
                    LARGEST >> 20
                )));
            }
            self.guard.add_input(&path);
            let lines = String::from_utf8_lossy(&fs::read(&path)?).lines().map(str::to_owned).collect();
            self.lines.insert(path.clone(), lines);
        }
        Ok(path)
    }

    pub fn note_not_shown(&self, report: &mut Report) {
        for (name, place) in &self.places {
            if let Err(cause) = place {
                report.note(format_args!("the source {} is not shown: {cause}", printable(name)));
            }
        }
    }
}

/// The host or device that a path on Windows starts with, unless it starts with a drive.
fn host(path: &Path) -> Option<&std::ffi::OsStr> {
    let Component::Prefix(prefix) = path.components().next()? else { return None };
    match prefix.kind() {
        Prefix::UNC(name, _) | Prefix::VerbatimUNC(name, _) | Prefix::Verbatim(name) | Prefix::DeviceNS(name) => {
            Some(name)
        }
        Prefix::Disk(_) | Prefix::VerbatimDisk(_) => None,
    }
}
