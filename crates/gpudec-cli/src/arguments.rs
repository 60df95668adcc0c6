//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use gpudec::{DecompileOptions, ReadOptions};

use crate::reading::{Reading, in_bytes, wave_sizes};
use crate::running::arguments::{Run, Verify};

const AFTER_HELP: &str = "\
Examples:
  gpudec kernel.hsaco                           Decompile to OpenCL C
  gpudec shader.cso -o shader.hlsl              Decompile to HLSL
  gpudec verify kernel.hsaco                    Check the decompiled source against it
  gpudec view kernel.hsaco -o page.html         Explore it in a browser
  gpudec dump -o sources                        Decompile a whole folder
  gpudec disasm librocrand.so --target gfx90a   List one GPU's code
  gpudec explain --target gfx1100 v_fma_f32     Describe an instruction

Exit status: 0 complete, 1 error, 2 usage, 3 written with marked gaps, or could not tell,
4 the kernel faulted, or the two sides differ.";

/// Decompiles and disassembles GPU binaries. Without a command, it decompiles.
#[derive(Parser)]
#[command(name = "gpudec", version, args_conflicts_with_subcommands = true, arg_required_else_help = true, after_help = AFTER_HELP)]
pub struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    decompile: Decompile,
}

impl CommandLine {
    pub fn into_command(self) -> Command {
        self.command.unwrap_or(Command::Decompile(self.decompile))
    }
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Write kernels as OpenCL C, or a DirectX shader as HLSL
    Decompile(Decompile),
    /// List the machine code
    Disasm(Disasm),
    /// Run a kernel's machine code on the CPU, on .npy files
    Run(Run),
    /// Check that a binary does the same as its decompiled source, or as another binary
    Verify(Verify),
    /// Say what a file contains
    Info(Info),
    /// Write each program in a file as a file of its own
    Extract(Extract),
    /// Write the control-flow graph
    Cfg(Cfg),
    /// Write a web page with source, machine code and graph, linked
    View(View),
    /// Say what an instruction does, and how it is encoded
    Explain(Explain),
    /// Take an Intel binary apart into a folder, or rebuild one, with the flags of Intel's ocloc
    #[command(disable_help_flag = true)]
    Ocloc {
        /// `disasm` or `asm`, and the flags that `gpudec ocloc --help` lists
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<OsString>,
    },
    /// Write a script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages
    Man {
        /// The folder to write in
        #[arg(short, long, value_name = "FOLDER")]
        output: PathBuf,
        /// Replace read-only files, binaries and links
        #[arg(long)]
        force: bool,
    },
}

impl Command {
    pub fn files(&self) -> Option<&Files> {
        match self {
            Command::Decompile(Decompile { translation: Translation { files, .. }, .. })
            | Command::Disasm(Disasm { files, .. })
            | Command::Info(Info { files, .. })
            | Command::View(View { translation: Translation { files, .. }, .. })
            | Command::Extract(Extract { files })
            | Command::Cfg(Cfg { files, .. }) => Some(files),
            _ => None,
        }
    }

    pub fn function(&self) -> Option<&str> {
        match self {
            Command::Decompile(Decompile { translation: Translation { function, .. }, .. })
            | Command::View(View { translation: Translation { function, .. }, .. })
            | Command::Disasm(Disasm { function, .. })
            | Command::Cfg(Cfg { function, .. }) => function.as_deref(),
            _ => None,
        }
    }

    /// Of the files that it writes in a folder.
    pub fn extension(&self, is_shader: bool) -> &'static str {
        match self {
            Command::Disasm(Disasm { format: ListingFormat::Text, .. }) => "s",
            Command::Disasm(_) => "jsonl",
            Command::Cfg(cfg) => ["dot", "svg", "json"][cfg.format as usize],
            Command::Info(info) => ["txt", "json"][info.format as usize],
            Command::View(_) => "html",
            _ if is_shader => "hlsl",
            _ => "cl",
        }
    }
}

#[derive(Args)]
pub struct Files {
    /// A binary, a listing, a folder of them, or - for standard input
    #[arg(value_name = "FILE", required_unless_present = "input")]
    files: Vec<PathBuf>,
    /// Another way to name a FILE
    #[arg(short, long, value_name = "FILE")]
    input: Vec<PathBuf>,
    /// Write to this file, or to a file for each program in this folder
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Replace read-only files, binaries and links, though never an input
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Files {
    pub fn options(&self) -> ReadOptions {
        self.reading.options()
    }

    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.input.iter().chain(&self.files)
    }
}

#[derive(Args)]
pub struct Translation {
    #[command(flatten)]
    files: Files,
    /// Only this kernel
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Leave loops, divisions, library functions and the like as they are computed
    #[arg(long)]
    literal: bool,
    /// The most code in a function that is decompiled [default: 8]
    #[arg(long, value_name = "MIB")]
    max_function: Option<u32>,
}

impl Translation {
    pub fn options(&self, annotate: bool) -> DecompileOptions {
        let mut options = DecompileOptions::default();
        (options.function, options.literal, options.annotate) = (self.function.clone(), self.literal, annotate);
        options.most_function_bytes = self.max_function.map(in_bytes);
        options
    }
}

#[derive(Args)]
pub struct View {
    #[command(flatten)]
    pub translation: Translation,
    #[command(flatten)]
    pub sources: Sources,
}

#[derive(Args)]
pub struct Sources {
    /// Show the text of source lines, from those files below the current folder that the binary names
    #[arg(long)]
    pub source: bool,
    /// Let --source read below this folder too; may be repeated
    #[arg(long, value_name = "FOLDER", requires = "source")]
    pub source_root: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Decompile {
    #[command(flatten)]
    pub translation: Translation,
    /// Follow each statement with the addresses that it comes from
    #[arg(long)]
    pub annotate: bool,
}

#[derive(Args)]
pub struct Disasm {
    #[command(flatten)]
    files: Files,
    /// Only this function
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// Text for people, or a JSON object for each instruction
    #[arg(long, default_value = "text")]
    pub format: ListingFormat,
    /// Say where the source file and line change, if the binary has debug information
    #[arg(long)]
    pub lines: bool,
    #[command(flatten)]
    pub sources: Sources,
    /// When to colour the text
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    pub color: Colour,
}

#[derive(Args)]
pub struct Info {
    #[command(flatten)]
    files: Files,
    /// Text for people, or a JSON object for each file
    #[arg(long, default_value = "text")]
    pub format: InfoFormat,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ListingFormat {
    Text,
    Jsonl,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum InfoFormat {
    Text,
    Json,
}

#[derive(Args)]
#[command(mut_arg("output", |output| output.required(true).value_name("FOLDER").help("The folder to write in")), mut_arg("raw", |raw| raw.hide(true).conflicts_with("output")))]
pub struct Extract {
    #[command(flatten)]
    files: Files,
}

#[derive(Args)]
pub struct Cfg {
    #[command(flatten)]
    files: Files,
    /// Only this function
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// For Graphviz, as a picture, or for programs
    #[arg(long, default_value = "dot")]
    pub format: GraphFormat,
}

#[derive(Args)]
pub struct Explain {
    /// A mnemonic, a whole instruction, or its bytes or words in hexadecimal
    #[arg(required = true)]
    pub what: Vec<String>,
    /// The GPU or profile, such as gfx1100, bmg or ps_5_0
    #[arg(long, value_name = "GPU")]
    pub target: String,
    /// The lanes of a wavefront on RDNA [default: 32]
    #[arg(long, value_name = "LANES", value_parser = wave_sizes())]
    wave_size: Option<u32>,
}

impl Explain {
    pub fn options(&self) -> ReadOptions {
        let mut options = ReadOptions::default();
        (options.target, options.wave_size) = (Some(self.target.clone()), self.wave_size);
        options
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum GraphFormat {
    Dot,
    Svg,
    Json,
}

impl From<GraphFormat> for gpudec::GraphFormat {
    fn from(format: GraphFormat) -> gpudec::GraphFormat {
        [gpudec::GraphFormat::Dot, gpudec::GraphFormat::Svg, gpudec::GraphFormat::Json][format as usize]
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Colour {
    Auto,
    Always,
    Never,
}
