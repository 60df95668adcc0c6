//! Where the text of results goes: to standard output, to one file, or to a file for each program in a folder.

use std::collections::HashSet;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::guard::{Destination, Guard, NO_BINARY, Staged};
use crate::paths::is_standard_stream;

/// A file system takes whole blocks of this size in half the time of other pieces.
const BUFFER: usize = 256 << 10;

pub struct Output<'a> {
    pub guard: &'a Guard,
    /// `None` for standard output.
    destination: Option<Destination>,
    /// Opened at the first write.
    writer: Option<BufWriter<Box<dyn Write>>>,
    staged: Option<Staged>,
    /// Those that are taken in it, if it is a folder. In lower case, so that they differ on any file system.
    names: HashSet<String>,
    /// The input's path in its folder, from which [`Output::name_after`] has yet to make this one's.
    mirrored: Option<PathBuf>,
}

impl<'a> Output<'a> {
    pub fn new(guard: &'a Guard, destination: Option<Destination>) -> Output<'a> {
        Output { guard, destination, writer: None, staged: None, names: HashSet::new(), mirrored: None }
    }

    /// For an input that has this path in another folder.
    pub fn mirror(guard: &'a Guard, folder: &Path, path: &Path) -> Output<'a> {
        Output { mirrored: Some(path.to_owned()), ..Output::new(guard, Some(Destination::named(folder))) }
    }

    /// The mirror of `a.bin` is the file `a.bin.cl`. It is the folder `a.bin/` if it takes more than one file, or if there
    /// is an input `a.bin.cl`, whose mirror may be a folder. So no two inputs have the same.
    pub fn name_after(&mut self, input: &Path, extension: Option<&str>) {
        let Some((folder, path)) = self.destination.as_mut().zip(self.mirrored.take()) else { return };
        let ended = |path: &Path, extension: &str| {
            let mut name = path.as_os_str().to_owned();
            name.push(format!(".{extension}"));
            PathBuf::from(name)
        };
        *folder = folder.join(match extension {
            Some(extension) if !ended(input, extension).exists() => ended(&path, extension),
            _ => path.join(""),
        });
    }

    pub fn path(&self) -> Option<PathBuf> {
        self.destination.as_ref().map(Destination::path)
    }

    pub fn is_coloured_terminal(&self) -> bool {
        self.destination.is_none() && anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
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

    /// Named after the input and the GPU, and numbered if an input or another result has that name.
    pub fn name_in_folder(&mut self, input: &Path, target: &str, extension: &str) -> Destination {
        let folder = self.destination.clone().unwrap_or_else(|| Destination::named(Path::new("")));
        let stem = match input.file_stem() {
            Some(stem) if !is_standard_stream(input) => stem.to_string_lossy(),
            _ => "input".into(),
        };
        let is_safe =
            |letter: char| letter.is_ascii_alphanumeric() || "+-".contains(letter) || letter == ':' && !cfg!(windows);
        let target: String = target.chars().take(64).map(|letter| if is_safe(letter) { letter } else { '_' }).collect();
        let (mut name, mut number) = (format!("{stem}.{target}.{extension}"), 0);
        while !self.names.insert(name.to_lowercase()) || self.guard.is_input(&folder.join(&name).path()) {
            number = number.max(self.names.len()) + 1;
            name = format!("{stem}.{number}.{target}.{extension}");
        }
        folder.join(name)
    }

    pub fn file_in_folder(&mut self, input: &Path, target: &str, extension: &str) -> Output<'a> {
        Output::new(self.guard, Some(self.name_in_folder(input, target, extension)))
    }

    fn writer(&mut self) -> io::Result<&mut BufWriter<Box<dyn Write>>> {
        match self.writer {
            Some(ref mut writer) => Ok(writer),
            None => {
                let file = self.open()?;
                Ok(self.writer.insert(BufWriter::with_capacity(BUFFER, file)))
            }
        }
    }

    fn open(&mut self) -> io::Result<Box<dyn Write>> {
        let Some(destination) = &self.destination else {
            // The standard library's own buffer would cut the blocks at the ends of lines.
            #[cfg(unix)]
            return Ok(Box::new(Preallocated(std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?.into())));
            #[cfg(not(unix))]
            return Ok(Box::new(anstream::AutoStream::always(io::stdout().lock())));
        };
        let (file, staged) = self.guard.create(destination, NO_BINARY)?;
        self.staged = Some(staged);
        Ok(Box::new(file))
    }

    pub fn finish(&mut self) -> io::Result<()> {
        if self.names.is_empty() {
            self.flush()?;
        }
        self.writer = None;
        self.guard.commit(self.staged.take().as_slice(), &[])
    }
}

impl Write for Output<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let writer = self.writer()?;
        let room = BUFFER - writer.buffer().len() % BUFFER;
        writer.write(&bytes[..bytes.len().min(room)])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer()?.flush()
    }
}

/// Allocates a long file's blocks just before it writes them, which spares ext4 a fifth of its time.
#[cfg(unix)]
struct Preallocated(std::fs::File);

#[cfg(unix)]
impl Write for Preallocated {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        #[cfg(target_os = "linux")]
        if let Ok(position) = rustix::fs::tell(&self.0)
            && position + bytes.len() as u64 >= BUFFER as u64
        {
            // The write says what is wrong, if anything is.
            _ = rustix::fs::fallocate(&self.0, rustix::fs::FallocateFlags::KEEP_SIZE, position, bytes.len() as u64);
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
