//! `gpudec ocloc`, which takes the flags of Intel's `ocloc`. Those have one hyphen, so clap cannot read them.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use clap::error::ErrorKind;
use gpudec_core::printable;
use gpudec_intel::Device;
use gpudec_intel::dump::{self, Definitions, Files, HEADER_FILES, Options, Remarks};

use crate::failure::{Failure, Result};
use crate::files;
use crate::guard::{self, Destination, Guard};
use crate::paths::{display_name, is_standard_stream};
use crate::report::{Report, about};

const HELP: &str = "\
Take an Intel GPU binary apart into a folder, or rebuild one from such a folder, as Intel's ocloc does

Usage: gpudec ocloc disasm -file BINARY [-dump FOLDER] [OPTIONS]
       gpudec ocloc asm (-out BINARY | -file NAME) [-dump FOLDER] [OPTIONS]

Options:
  -file PATH             disasm: the binary to read, or - for standard input
                         asm: the binary to write, inside the dump folder
  -out PATH              asm: the binary to write
  -dump FOLDER           The dump [default: ./dump]
  -device NAME           The GPU, such as tgllp, acm-g10 or bmg [default: the one that the binary names]
  -patch FOLDER          disasm: name the patch tokens as the headers in this folder do (patch_list.h and the others)
  -ignore_isa_padding    disasm: leave the padding out of code that is kept as bytes
                         asm: put no padding after a kernel's code
  -skip-asm-translation  disasm: keep all code as bytes
  --force                Replace an edited dump, another program's binary, read-only files and links
  -q                     Report only errors
  -v                     Name each file that is written
  -h, --help             Print help

Exit status: 0 complete, 1 error, 2 usage, 3 written, with code that could not be decoded kept as bytes.
";

#[derive(Default)]
struct Arguments {
    assembles: bool,
    file: Option<PathBuf>,
    out: Option<PathBuf>,
    dump: Option<PathBuf>,
    device: Option<PathBuf>,
    patch: Option<PathBuf>,
    ignores_padding: bool,
    skips_listings: bool,
    is_forced: bool,
    is_quiet: bool,
    is_verbose: bool,
}

impl Arguments {
    /// The error is what is wrong with them.
    fn parse(words: &[OsString]) -> std::result::Result<Arguments, String> {
        let (mut arguments, mut words) = (Arguments::default(), words.iter());
        arguments.assembles = match words.next().and_then(|word| word.to_str()) {
            Some(command @ ("asm" | "disasm")) => command == "asm",
            _ => return Err("`gpudec ocloc` has the commands `disasm` and `asm`".to_owned()),
        };
        while let Some(flag) = words.next().map(|word| word.to_string_lossy()) {
            let mut value = || words.next().map(PathBuf::from).map(Some).ok_or(format!("`{flag}` needs a value"));
            match &*flag {
                "-file" => arguments.file = value()?,
                "-out" if arguments.assembles => arguments.out = value()?,
                "-dump" => arguments.dump = value()?,
                "-device" => arguments.device = value()?,
                "-patch" if !arguments.assembles => arguments.patch = value()?,
                "-ignore_isa_padding" => arguments.ignores_padding = true,
                "-skip-asm-translation" => arguments.skips_listings = true,
                "--force" => arguments.is_forced = true,
                "-q" => arguments.is_quiet = true,
                "-v" => arguments.is_verbose = true,
                _ => return Err(format!("unexpected argument `{}`", printable(&flag))),
            }
        }
        match (&arguments.file, &arguments.out) {
            (None, None) if arguments.assembles => Err("`-out` or `-file` must name the binary to write".to_owned()),
            (None, None) => Err("`-file` must name the binary to read".to_owned()),
            (Some(_), Some(_)) => Err("`-out` and `-file` both name the binary to write".to_owned()),
            _ => Ok(arguments),
        }
    }

    fn folder(&self) -> &Path {
        self.dump.as_deref().unwrap_or(Path::new("dump"))
    }

    fn options(&self, report: &mut Report) -> Options {
        let name = self.device.as_ref().map(|name| name.to_string_lossy());
        let device = name.as_deref().and_then(Device::named);
        if let Some(name) = name
            && device.is_none()
        {
            report.note(format_args!("`{}` is no known device, so the binary's own is taken", printable(&name)));
        }
        Options {
            device,
            ignores_padding: self.ignores_padding,
            skips_listings: self.skips_listings,
            ..Options::default()
        }
    }

    fn name_written(&self, path: &Path) {
        if self.is_verbose && !self.is_quiet {
            _ = writeln!(io::stderr(), "gpudec: wrote {}", display_name(path));
        }
    }
}

pub fn run(words: &[OsString], report: &mut Report) {
    if words.iter().any(|word| word == "--help" || word == "-h") {
        report.conclude(io::stdout().write_all(HELP.as_bytes()).map_err(Failure::from), None);
        return;
    }
    let arguments = Arguments::parse(words).unwrap_or_else(|cause| {
        clap::Error::raw(
            ErrorKind::InvalidValue,
            format!("{cause}\n\nFor more information, try 'gpudec ocloc --help'.\n"),
        )
        .exit()
    });
    report.is_quiet = arguments.is_quiet;
    let (file, folder) = (arguments.file.clone().unwrap_or_default(), Destination::named(arguments.folder()));
    let guard = Guard::new([""; 0], arguments.is_forced);
    if !arguments.assembles {
        let result = disassemble(&arguments, &file, &guard, report);
        report.conclude(result, Some(arguments.folder()));
        return;
    }
    let output = match &arguments.out {
        Some(path) => Destination::named(path),
        None if file.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) => {
            folder.join(file)
        }
        None => Destination::named(&arguments.folder().join(file)),
    };
    let result = assemble(&arguments, &output, &guard, report);
    report.conclude(result, Some(&output.path()));
}

fn disassemble(arguments: &Arguments, input: &Path, guard: &Guard, report: &mut Report) -> Result<()> {
    let definitions = arguments.patch.as_deref().map(|folder| read_definitions(folder, guard, report)).transpose()?;
    report.input = display_name(input);
    let options = Options { definitions: definitions.unwrap_or_default(), ..arguments.options(report) };
    guard.add_input(input);
    let bytes = files::read(input)?;
    let (files, remarks) = bytes.confirm(dump::disassemble(&bytes, &options).map_err(Failure::from))?;
    write_dump(arguments, files, guard)?;
    tell(remarks, report);
    Ok(())
}

/// Writes all of the files or none.
fn write_dump(arguments: &Arguments, mut files: Files, guard: &Guard) -> io::Result<()> {
    // Which binaries may go is settled by the earlier dump's checksums.
    let (folder, is_meant) = (Destination::named(arguments.folder()), &|_: &[u8]| true);
    let mut obsolete = Vec::new();
    for (name, contents) in &files {
        if let (path, Some(_)) = guard.check(&folder.join(name), is_meant)?
            && contents.is_none()
        {
            obsolete.push(path);
        }
    }
    if let Some(loss) = dump::supersede(&|name| read_in_dump(arguments.folder(), name), &mut files)
        && !arguments.is_forced
    {
        return Err(about(&folder.join(&loss.file).path(), guard::needs_force(loss.cause)));
    }
    let written = || files.iter().filter_map(|(name, contents)| Some((folder.join(name), contents.as_ref()?)));
    let staged =
        written().map(|(file, contents)| guard.stage(&file, contents, is_meant)).collect::<io::Result<Vec<_>>>()?;
    guard.commit(&staged, &obsolete)?;
    written().for_each(|(file, _)| arguments.name_written(&file.path()));
    Ok(())
}

/// A link in a stranger's dump must not get a file of the user's built into a binary.
fn read_in_dump(folder: &Path, name: &str) -> io::Result<Vec<u8>> {
    let path = folder.join(name).canonicalize()?;
    if !path.starts_with(folder.canonicalize()?) {
        return Err(io::Error::other("a link leads out of the dump; put a copy in its place"));
    }
    if !path.is_file() {
        return Err(io::Error::other("it is no plain file"));
    }
    files::open(&path)?.into_bytes()
}

fn read_definitions(folder: &Path, guard: &Guard, report: &mut Report) -> Result<Definitions> {
    let mut headers = Vec::new();
    for name in HEADER_FILES {
        report.input = display_name(&folder.join(name));
        guard.add_input(&folder.join(name));
        match fs::read(folder.join(name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !headers.is_empty() => {}
            read => headers.push(read.map_err(|error| Failure::Input(error.to_string()))?),
        }
    }
    report.input = display_name(folder);
    Ok(Definitions::from_headers(&headers)?)
}

fn assemble(arguments: &Arguments, output: &Destination, guard: &Guard, report: &mut Report) -> Result<()> {
    report.input = display_name(arguments.folder());
    fs::read_dir(arguments.folder()).map_err(|error| Failure::Input(error.to_string()))?;
    let read = |name: &str| {
        guard.add_input(&arguments.folder().join(name));
        read_in_dump(arguments.folder(), name)
    };
    let (bytes, remarks) = dump::assemble(&read, &arguments.options(report))?;
    if is_standard_stream(&output.path()) {
        io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush())?;
    } else {
        guard.write(output, &bytes, &|old| dump::are_builds_of_one_program(old, &bytes))?;
    }
    arguments.name_written(&output.path());
    tell(remarks, report);
    Ok(())
}

fn tell(remarks: Remarks, report: &mut Report) {
    remarks.notes.iter().for_each(|note| report.note(printable(note)));
    remarks.gaps.iter().for_each(|gap| report.gap(printable(gap)));
}
