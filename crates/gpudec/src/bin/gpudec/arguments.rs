//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

const EXIT_STATUS: &str = "Exit status: 0 complete, 1 error, 2 usage, 3 written with marked gaps.";

/// Decompiles and disassembles GPU binaries. Without a command, it decompiles.
#[derive(Parser)]
#[command(name = "gpudec", version, args_conflicts_with_subcommands = true, arg_required_else_help = true, after_help = EXIT_STATUS)]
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
pub enum Command {
    /// Write the kernels as OpenCL C
    Decompile(Decompile),
    /// List the machine code
    Disasm(Disasm),
    /// Say what a file contains
    Info(Info),
}

impl Command {
    pub fn files(&self) -> &Files {
        match self {
            Command::Decompile(Decompile { files, .. })
            | Command::Disasm(Disasm { files, .. })
            | Command::Info(Info { files, .. }) => files,
        }
    }
}

#[derive(Args)]
pub struct Files {
    /// A binary or a listing, or - for standard input
    #[arg(value_name = "FILE", required_unless_present = "input")]
    files: Vec<PathBuf>,
    /// Another way to name a FILE
    #[arg(short, long, value_name = "FILE")]
    input: Vec<PathBuf>,
    /// Write here instead of to standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The GPU, such as gfx803: to choose a program, or to name the GPU where the input does not
    #[arg(long, value_name = "GPU")]
    pub target: Option<String>,
    /// The input is bare machine code
    #[arg(long, requires = "target")]
    pub raw: bool,
}

impl Files {
    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.input.iter().chain(&self.files)
    }
}

#[derive(Args)]
pub struct Decompile {
    #[command(flatten)]
    files: Files,
    /// Only this kernel
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// Leave divisions, rotations and the like as the instructions that compute them
    #[arg(long)]
    pub literal: bool,
    /// Follow each statement with the address that it comes from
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
