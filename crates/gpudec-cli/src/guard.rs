//! Every file is written through a [`Guard`], which decides what it may replace. It is written beside its place and then
//! renamed, so a failure leaves what was there.

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use file_id::{FileId, get_file_id};

use crate::files;
use crate::paths::is_standard_stream;
use crate::report::about;
use crate::temporary::{Renaming, Temporary};

/// So much of a file tells whether it is text.
const SAMPLE: u64 = 16 << 10;

/// Where a file goes: a path that the user named, in which links are followed, and perhaps one below it, in which not.
#[derive(Clone)]
pub struct Destination {
    named: PathBuf,
    below: Option<PathBuf>,
}

impl Destination {
    pub fn named(path: &Path) -> Destination {
        Destination { named: path.to_owned(), below: None }
    }

    /// In this one, as a folder, which is made when it is needed. The name is relative, and has no `..`.
    pub fn join(&self, name: impl AsRef<Path>) -> Destination {
        Destination { named: self.named.clone(), below: Some(self.below.clone().unwrap_or_default().join(name)) }
    }

    pub fn path(&self) -> PathBuf {
        self.below.as_ref().map_or_else(|| self.named.clone(), |below| self.named.join(below))
    }

    fn check_folders(&self) -> io::Result<()> {
        let mut folder = self.named.clone();
        for name in self.below.iter().filter_map(|below| below.parent()).flatten() {
            folder.push(name);
            if folder.is_symlink() {
                return Err(about(&folder, io::Error::other("it is a link, and none in an output folder is followed")));
            }
        }
        Ok(())
    }
}

/// Given a binary file that is in the way, whether it is an earlier result that the user means to replace.
pub type IsMeant<'a> = &'a dyn Fn(&[u8]) -> bool;

/// For a result that is text.
pub const NO_BINARY: IsMeant = &|_| false;

/// A written file that has not taken its place yet. Dropped, it is removed.
pub struct Staged {
    /// With its place, past any link. `None` for a device or a pipe.
    file: Option<(Temporary, PathBuf)>,
    shown: PathBuf,
}

/// There is one for a run. Files are known by their identity, so no other name, link or letter case gets past it.
pub struct Guard {
    is_forced: bool,
    inputs: Mutex<HashSet<FileId>>,
    outputs: Mutex<HashSet<FileId>>,
}

fn lock(files: &Mutex<HashSet<FileId>>) -> MutexGuard<'_, HashSet<FileId>> {
    files.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Guard {
    pub fn new(inputs: impl IntoIterator<Item = impl AsRef<Path>>, is_forced: bool) -> Guard {
        let guard = Guard { is_forced, inputs: Mutex::default(), outputs: Mutex::default() };
        inputs.into_iter().for_each(|input| guard.add_input(input.as_ref()));
        guard
    }

    pub fn add_input(&self, path: &Path) {
        let path = if is_standard_stream(path) { Path::new("/dev/stdin") } else { path };
        if path.is_file() {
            lock(&self.inputs).extend(get_file_id(path));
        }
    }

    pub fn is_input(&self, path: &Path) -> bool {
        get_file_id(path).is_ok_and(|id| lock(&self.inputs).contains(&id))
    }

    /// Writes a whole file. The error names it.
    pub fn write(&self, destination: &Destination, bytes: &[u8], is_meant: IsMeant) -> io::Result<()> {
        self.commit(&[self.stage(destination, bytes, is_meant)?], &[])
    }

    /// For files that belong together, which [`Guard::commit`] then puts in their places.
    pub fn stage(&self, destination: &Destination, bytes: &[u8], is_meant: IsMeant) -> io::Result<Staged> {
        self.stage_parts(destination, &[bytes], is_meant)
    }

    pub fn stage_parts(&self, destination: &Destination, parts: &[&[u8]], is_meant: IsMeant) -> io::Result<Staged> {
        let (mut file, staged) = self.create(destination, is_meant)?;
        parts.iter().try_for_each(|part| file.write_all(part)).map_err(|error| about(&staged.shown, error))?;
        Ok(staged)
    }

    /// For a file that is written bit by bit.
    pub fn create(&self, destination: &Destination, is_meant: IsMeant) -> io::Result<(File, Staged)> {
        let shown = destination.path();
        let create = || {
            self.check_run(&shown)?;
            if let Some(stream) = stream(destination) {
                return Ok((stream?, None));
            }
            let (path, existing) = self.check(destination, is_meant)?;
            if destination.below.is_some() {
                fs::create_dir_all(path.parent().unwrap_or(&path))?;
            }
            let (file, temporary) = Temporary::create(path.parent().unwrap_or(&path))?;
            if let Some(existing) = existing.filter(Metadata::is_file) {
                file.set_permissions(existing.permissions())?;
            }
            Ok((file, Some((temporary, path))))
        };
        let (file, staged) = create().map_err(|error| about(&shown, error))?;
        Ok((file, Staged { file: staged, shown }))
    }

    /// Puts files in their places, and removes others that have passed [`Guard::check`]. No interrupt comes between.
    pub fn commit(&self, staged: &[Staged], obsolete: &[PathBuf]) -> io::Result<()> {
        let mut renaming = Renaming::start();
        for path in obsolete {
            fs::remove_file(path).map_err(|error| about(path, error))?;
        }
        for Staged { file, shown } in staged {
            let Some((temporary, path)) = file else { continue };
            // More inputs and outputs may have turned up since it was created.
            self.check_run(path)
                .and_then(|()| renaming.rename(temporary, path))
                .map_err(|error| about(shown, error))?;
            lock(&self.outputs).extend(get_file_id(path));
        }
        Ok(())
    }

    /// Whether what is there may be replaced. Returns its place, past any link that is followed, and what it is.
    pub fn check(&self, destination: &Destination, is_meant: IsMeant) -> io::Result<(PathBuf, Option<Metadata>)> {
        let shown = destination.path();
        let check = || {
            destination.check_folders()?;
            let path = match destination.below {
                None => shown.canonicalize().or_else(|_| std::path::absolute(&shown))?,
                Some(_) => std::path::absolute(&shown)?,
            };
            let existing = match fs::symlink_metadata(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok((path, None)),
                existing => existing?,
            };
            if existing.is_dir() {
                return Err(io::Error::other("it is a folder"));
            }
            self.check_run(&path)?;
            if !self.is_forced
                && let Some(objection) = objection(&path, &existing, is_meant)?
            {
                return Err(needs_force(objection));
            }
            Ok((path, Some(existing)))
        };
        check().map_err(|error| about(&shown, error))
    }

    /// What no `--force` allows.
    fn check_run(&self, path: &Path) -> io::Result<()> {
        match get_file_id(path) {
            Ok(id) if lock(&self.inputs).contains(&id) => {
                Err(io::Error::other("it is an input, and also named as the output"))
            }
            Ok(id) if !path.is_symlink() && lock(&self.outputs).contains(&id) => {
                Err(io::Error::other("this run has already written it, perhaps by a name in other letter case"))
            }
            _ => Ok(()),
        }
    }
}

pub fn needs_force(objection: &str) -> io::Error {
    io::Error::other(format!("{objection}; --force replaces it"))
}

/// A device, a pipe or standard output's own file is written to directly, if the user names it.
fn stream(destination: &Destination) -> Option<io::Result<File>> {
    if destination.below.is_some() {
        return None;
    }
    let path = &destination.named;
    if !fs::metadata(path).ok()?.is_file() {
        return Some(File::create(path));
    }
    let is_standard_output = get_file_id(path).ok()? == get_file_id("/dev/stdout").ok()?;
    is_standard_output.then(|| File::options().append(true).open(path))
}

fn objection(path: &Path, existing: &Metadata, is_meant: IsMeant) -> io::Result<Option<&'static str>> {
    const READ_ONLY: &str = "it is read-only";
    if existing.is_symlink() {
        return Ok(Some("it is a link"));
    }
    if !existing.is_file() {
        return Ok(Some("it is no plain file"));
    }
    // The system lets root write to any file, and lets anyone rename over one.
    if existing.permissions().readonly() {
        return Ok(Some(READ_ONLY));
    }
    let file = match File::options().read(true).write(true).open(path) {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => return Ok(Some(READ_ONLY)),
        file => file?,
    };
    let mut start = Vec::with_capacity(SAMPLE as usize);
    file.take(SAMPLE).read_to_end(&mut start)?;
    if is_text(&start) || is_meant(&files::open(path)?) {
        return Ok(None);
    }
    Ok(Some("it is a binary, and no earlier result of this command"))
}

/// Unlike a test for known formats, this also keeps bare code, damaged files and those of other vendors.
fn is_text(start: &[u8]) -> bool {
    !start.contains(&0) && !str::from_utf8(start).is_err_and(|error| error.error_len().is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The hard link stands for a file system on which both names are one file.
    #[test]
    fn two_names_of_one_file_are_not_both_written() {
        let (folder, guard) = (tempfile::tempdir().unwrap(), Guard::new([""; 0], true));
        let [lower, upper] = ["a.cl", "A.cl"].map(|name| Destination::named(folder.path()).join(name));
        let second = guard.stage(&upper, b"second", NO_BINARY).unwrap();
        guard.write(&lower, b"first", NO_BINARY).unwrap();
        if !upper.path().exists() {
            fs::hard_link(lower.path(), upper.path()).unwrap();
        }
        for refused in [guard.commit(&[second], &[]), guard.write(&upper, b"third", NO_BINARY)] {
            assert!(refused.unwrap_err().to_string().contains("already written"));
        }
        assert_eq!(fs::read(upper.path()).unwrap(), b"first");
    }
}
