//! `gpudec ocloc`, which takes the flags of Intel's `ocloc`. Those have one hyphen, so clap cannot read them.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use gpudec_core::printable;
use gpudec_intel::Device;
use gpudec_intel::dump::{self, Definitions, HEADER_FILES, Options, Remarks};

use crate::output::Output;
use crate::report::{Failure, Report, display_name};
use crate::{Result, files};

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
        if let Some(name) = name.filter(|_| device.is_none()) {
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
    let file = arguments.file.clone().unwrap_or_default();
    let (result, output) = if arguments.assembles {
        let output = arguments.out.clone().unwrap_or_else(|| arguments.folder().join(file));
        (assemble(&arguments, &output, report), output)
    } else {
        let mut output = arguments.folder().to_owned();
        (disassemble(&arguments, &file, &mut output, report), output)
    };
    report.conclude(result, Some(&output));
}

/// `writing` is the file or folder that it is at.
fn disassemble(arguments: &Arguments, input: &Path, writing: &mut PathBuf, report: &mut Report) -> Result<()> {
    let definitions = arguments.patch.as_deref().map(|folder| read_definitions(folder, report)).transpose()?;
    report.input = display_name(input);
    let options = Options { definitions: definitions.unwrap_or_default(), ..arguments.options(report) };
    let bytes = files::read(input).map_err(|error| Failure::Input(error.to_string()))?;
    let (files, remarks) = dump::disassemble(&bytes, &options)?;
    if files.keys().any(|name| files::are_same(input, &arguments.folder().join(name))) {
        return Err(Failure::Input("a file of the dump would take its place".to_owned()));
    }
    for (name, contents) in files {
        *writing = arguments.folder().join(name);
        writing.parent().map_or(Ok(()), fs::create_dir_all)?;
        // A link that is there must not lead the contents out of the folder.
        fs::remove_file(&writing)
            .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })?;
        if let Some(contents) = contents {
            File::create_new(&writing)?.write_all(&contents)?;
            arguments.name_written(writing);
        }
    }
    tell(remarks, report);
    Ok(())
}

fn read_definitions(folder: &Path, report: &mut Report) -> Result<Definitions> {
    let mut headers = Vec::new();
    for name in HEADER_FILES {
        report.input = display_name(&folder.join(name));
        match fs::read(folder.join(name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !headers.is_empty() => {}
            read => headers.push(read.map_err(|error| Failure::Input(error.to_string()))?),
        }
    }
    report.input = display_name(folder);
    Ok(Definitions::from_headers(&headers)?)
}

fn assemble(arguments: &Arguments, path: &Path, report: &mut Report) -> Result<()> {
    report.input = display_name(arguments.folder());
    fs::read_dir(arguments.folder()).map_err(|error| Failure::Input(error.to_string()))?;
    let read = |name: &str| match arguments.folder().join(name) {
        own if files::are_same(&own, path) => Err(io::Error::other("it is also named as the output")),
        own if fs::metadata(&own)?.is_file() => fs::read(own),
        _ => Err(io::Error::other("it is no plain file")),
    };
    let (bytes, remarks) = dump::assemble(&read, &arguments.options(report))?;
    let mut output = Output::new(Some(path));
    output.write_all(&bytes)?;
    output.finish()?;
    arguments.name_written(path);
    tell(remarks, report);
    Ok(())
}

fn tell(remarks: Remarks, report: &mut Report) {
    remarks.notes.iter().for_each(|note| report.note(printable(note)));
    remarks.gaps.iter().for_each(|gap| report.gap(printable(gap)));
}
