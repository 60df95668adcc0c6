//! Where results go. A file is written beside its place and then renamed, so a failure leaves what was there.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::files;
use crate::temporary::Temporary;

/// Small writes are gathered up to this size, and larger ones pass straight through.
const BUFFER: usize = 32 << 10;

pub struct Output {
    /// `None` for standard output.
    path: Option<PathBuf>,
    /// Opened at the first write.
    writer: Option<BufWriter<Box<dyn Write>>>,
    /// With the file that it is to replace.
    temporary: Option<(Temporary, PathBuf)>,
    /// The files made in it, if it is a folder.
    names: HashSet<String>,
    /// The path still lacks the ending that [`Output::name_after`] gives it.
    is_mirror: bool,
}

impl Output {
    pub fn new(path: Option<&Path>) -> Output {
        let path = path.filter(|path| !files::is_standard_stream(path)).map(Path::to_owned);
        Output { path, writer: None, temporary: None, names: HashSet::new(), is_mirror: false }
    }

    /// For an input that lies at the like place in another folder.
    pub fn mirror(path: &Path) -> Output {
        Output { is_mirror: true, ..Output::new(Some(path)) }
    }

    /// The mirror of `a.bin` is the file `a.bin.cl`. It is the folder `a.bin/` if it takes more than one file, or if there
    /// is an input `a.bin.cl`, whose mirror may be a folder. So no two inputs have the same.
    pub fn name_after(&mut self, input: &Path, extension: Option<&str>) -> io::Result<()> {
        let Some(path) = self.path.as_mut().filter(|_| std::mem::take(&mut self.is_mirror)) else { return Ok(()) };
        let ended = |path: &Path, extension: &str| {
            let mut name = path.as_os_str().to_owned();
            name.extend([".", extension].map(OsStr::new));
            PathBuf::from(name)
        };
        match extension.filter(|extension| !ended(input, extension).exists()) {
            Some(extension) => *path = ended(path, extension),
            None => path.push(""),
        }
        path.parent().map_or(Ok(()), fs::create_dir_all)
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub fn is_coloured_terminal(&self) -> bool {
        self.path.is_none() && anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
    }

    /// Puts a blank line after what is there.
    pub fn separate(&mut self) -> io::Result<()> {
        self.writer.as_mut().map_or(Ok(()), |writer| writer.write_all(b"\n"))
    }

    /// A path that is not there yet is a folder if it ends in a slash, or if one is needed and it has no extension.
    pub fn is_folder(&self, is_needed: bool) -> bool {
        self.writer.is_none()
            && self.path().is_some_and(|path| {
                let is_meant = path.to_string_lossy().ends_with(std::path::is_separator)
                    || is_needed && path.extension().is_none();
                path.is_dir() || !path.exists() && is_meant
            })
    }

    /// Named after the input and the GPU, and numbered if that name is taken.
    pub fn file_in_folder(&mut self, input: &Path, target: &str, extension: &str) -> io::Result<Output> {
        let folder = self.path.clone().unwrap_or_default();
        fs::create_dir_all(&folder)?;
        let stem = input
            .file_stem()
            .filter(|_| !files::is_standard_stream(input))
            .map_or("input".into(), |stem| stem.to_string_lossy());
        let is_safe =
            |letter: char| letter.is_ascii_alphanumeric() || "+-".contains(letter) || letter == ':' && !cfg!(windows);
        let target: String = target.chars().take(64).map(|letter| if is_safe(letter) { letter } else { '_' }).collect();
        let mut name = format!("{stem}.{target}.{extension}");
        if !self.names.insert(name.to_lowercase()) || files::are_same(input, &folder.join(&name)) {
            name = format!("{stem}.{}.{target}.{extension}", self.names.len() + 1);
            self.names.insert(name.to_lowercase());
        }
        Ok(Output::new(Some(&folder.join(name))))
    }

    fn writer(&mut self) -> io::Result<&mut BufWriter<Box<dyn Write>>> {
        let writer = match self.writer.take() {
            Some(writer) => writer,
            None => BufWriter::with_capacity(BUFFER, self.open()?),
        };
        Ok(self.writer.insert(writer))
    }

    /// A link is followed, and a device or pipe is written to directly.
    fn open(&mut self) -> io::Result<Box<dyn Write>> {
        let Some(path) = self.path() else { return Ok(Box::new(anstream::AutoStream::always(io::stdout().lock()))) };
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return Ok(Box::new(File::create(path)?));
        }
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let (file, temporary) = Temporary::create(path.parent().unwrap_or(&path))?;
        existing.map_or(Ok(()), |metadata| file.set_permissions(metadata.permissions()))?;
        self.temporary = Some((temporary, path));
        Ok(Box::new(file))
    }

    pub fn finish(&mut self) -> io::Result<()> {
        if self.names.is_empty() {
            self.flush()?;
        }
        self.writer = None;
        self.temporary.take().map_or(Ok(()), |(temporary, path)| temporary.rename(&path))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer()?.write(bytes)
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.writer()?.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer()?.flush()
    }
}
