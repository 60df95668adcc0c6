//! The command lines of `run` and `verify`, and the launch that one describes.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::Args;
use gpudec::{Argument, Array, Launch};

use crate::failure::{Failure, Result};
use crate::files;
use crate::guard::Guard;
use crate::paths::display_name;
use crate::reading::Reading;

const ARGUMENT_HELP: &str = "\
Arguments, in the kernel's order:
  NAME.npy                  A buffer, an image (rows, columns, channels), or the bytes of a value
  i32:-7 u64:0x10 f32:1,2   A number or a vector; the type may be left out where the binary gives it
  local:BYTES  null         A __local pointer's memory; a null pointer
  sampler:clamp,linear      With normalized, none, clamp, clamp_to_edge, repeat, mirrored_repeat, nearest, linear
  normalized:NAME.npy       An image whose integers stand for numbers up to one
  pointee:NAME.npy          After the last: a buffer whose address another argument holds";

#[derive(Args)]
#[command(after_help = ARGUMENT_HELP, mut_arg("global", |global| global.required(true)))]
pub struct Run {
    /// A binary or a listing, or - for standard input
    pub file: PathBuf,
    /// What the kernel gets
    #[arg(value_name = "ARGUMENT", allow_negative_numbers = true)]
    pub words: Vec<Word>,
    /// The folder that gets each buffer, under the name that it has
    #[arg(short, long, value_name = "FOLDER")]
    pub output: PathBuf,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
#[command(after_help = ARGUMENT_HELP)]
pub struct Verify {
    /// A binary, a shader or a listing, or - for standard input
    pub file: PathBuf,
    /// Another binary to hold it against, and arguments in place of made-up ones
    #[arg(value_name = "OTHER | ARGUMENT", allow_negative_numbers = true)]
    pub words: Vec<PathBuf>,
    /// The folder that gets the inputs on which the sides differ [default: a new temporary one]
    #[arg(short, long, value_name = "FOLDER")]
    pub output: Option<PathBuf>,
    /// Make up other launches
    #[arg(long, value_name = "NUMBER", default_value_t = 0)]
    pub seed: u64,
    /// Check what `decompile --literal` writes
    #[arg(long)]
    pub literal: bool,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Common {
    /// Only this kernel
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// The work-items along each axis, such as 256x4; the last group may be partial
    #[arg(long, value_name = "SIZES", value_parser = sides::<u32>)]
    global: Option<Sides<u32>>,
    /// The size of a work-group, unless the kernel requires one
    #[arg(long, value_name = "SIZES", value_parser = sides::<u32>, requires = "global")]
    local: Option<Sides<u32>>,
    /// The first global id
    #[arg(long, value_name = "IDS", value_parser = sides::<u64>, requires = "global")]
    offset: Option<Sides<u64>>,
    /// Local memory of dynamic size
    #[arg(long, value_name = "BYTES", default_value_t = 0, requires = "global")]
    shared: u32,
    /// Fill a variable of the program, as the host would
    #[arg(long, value_name = "SYMBOL=FILE.npy", value_parser = setting)]
    pub set: Vec<(String, PathBuf)>,
    /// The operations after which a work-group counts as endless
    #[arg(long, value_name = "NUMBER")]
    pub max_steps: Option<u64>,
    /// The most code in a function [default: 8]
    #[arg(long, value_name = "MIB")]
    pub max_function: Option<u32>,
    /// Replace read-only files, links, and binaries that are no arrays, though never an input
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub reading: Reading,
}

/// Clap would take a plain `Vec` for a repeated option.
#[derive(Clone, Default)]
struct Sides<T>(Vec<T>);

fn sides<T: FromStr>(text: &str) -> std::result::Result<Sides<T>, &'static str> {
    let sides = text.split(['x', 'X']).map(|side| side.parse().ok()).collect::<Option<Vec<T>>>();
    sides.filter(|sides| sides.len() <= 3).map(Sides).ok_or("this takes one to three numbers, such as 256 or 16x16")
}

fn setting(text: &str) -> std::result::Result<(String, PathBuf), &'static str> {
    text.split_once('=').map(|(name, file)| (name.to_owned(), file.into())).ok_or("this takes SYMBOL=FILE.npy")
}

/// One of a kernel's arguments.
#[derive(Clone)]
pub enum Word {
    File(PathBuf, fn(Array) -> Argument),
    Plain(Argument),
}

impl FromStr for Word {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Word, String> {
        if !text.to_ascii_lowercase().ends_with(".npy") {
            return text.parse().map(Word::Plain);
        }
        Ok(match text.split_once(':') {
            Some(("normalized", file)) => Word::File(file.into(), Argument::Normalized),
            Some(("pointee", file)) => Word::File(file.into(), Argument::Pointee),
            _ => Word::File(text.into(), Argument::Array),
        })
    }
}

impl Word {
    pub fn file(&self) -> Option<&Path> {
        if let Word::File(path, _) = self { Some(path) } else { None }
    }
}

fn read_array(path: &Path, guard: &Guard) -> Result<Array> {
    guard.add_input(path);
    let array = files::read(path).and_then(|bytes| bytes.confirm(Array::from_npy(&bytes).map_err(Failure::from)));
    array.map_err(|failure| match failure {
        Failure::Input(cause) => Failure::Input(format!("{}: {cause}", display_name(path))),
        other => other,
    })
}

impl Common {
    /// A file that is named twice is one buffer.
    pub fn launch(&self, words: &[Word], guard: &Guard) -> Result<Launch> {
        let mut launch = Launch::default();
        let sides = |sides: &Option<Sides<u32>>| sides.clone().unwrap_or_default().0;
        (launch.global, launch.local) = (sides(&self.global), sides(&self.local));
        (launch.offset, launch.shared_bytes) = (self.offset.clone().unwrap_or_default().0, self.shared);
        let identities: Vec<_> = words.iter().map(|word| file_id::get_file_id(word.file()?).ok()).collect();
        for (index, word) in words.iter().enumerate() {
            let earlier = identities[..index].iter().position(|own| own.is_some() && *own == identities[index]);
            launch.arguments.push(match (word, earlier) {
                (_, Some(earlier)) => Argument::Same(earlier),
                (Word::File(path, wrap), _) => wrap(read_array(path, guard)?),
                (Word::Plain(argument), _) => argument.clone(),
            });
        }
        for (name, path) in &self.set {
            launch.variables.push((name.clone(), read_array(path, guard)?));
        }
        Ok(launch)
    }
}
