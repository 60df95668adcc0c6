//! The `gpudec` command. Results go to standard output or a file, and everything else to standard error.

mod arguments;
mod files;
mod info;

use std::error::Error;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use gpudec::{DecompileOptions, DiagnosticKind, Program, ReadOptions};
use gpudec_core::printable;

use crate::arguments::{Command, CommandLine, Decompile, Disasm, InfoFormat, ListingFormat};

/// From best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Complete,
    WithGaps,
    Failed,
}

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    match run(&CommandLine::parse().into_command()) {
        Outcome::Complete => ExitCode::SUCCESS,
        Outcome::Failed => ExitCode::from(1),
        Outcome::WithGaps => ExitCode::from(3),
    }
}

fn say(kind: &str, file: &str, message: impl std::fmt::Display) {
    // If standard error is closed there is nowhere left to complain.
    _ = writeln!(io::stderr(), "gpudec: {kind}: {file}: {message}");
}

fn display_name(path: &Path) -> String {
    if files::is_standard_stream(path) { "standard input".to_owned() } else { printable(&path.to_string_lossy()) }
}

fn run(command: &Command) -> Outcome {
    let output = command.files().output.as_deref().filter(|path| !files::is_standard_stream(path));
    let (mut outcome, mut text) = (Outcome::Complete, Vec::new());
    for input in command.files().inputs() {
        let name = display_name(input);
        let result = match output {
            Some(output) if files::are_same(input, output) => Err("it is also named as the output".into()),
            _ => process(command, input, &name, &mut text),
        };
        outcome = outcome.max(result.unwrap_or_else(|error| {
            say("error", &name, error);
            Outcome::Failed
        }));
    }
    let written = match output {
        Some(_) if outcome == Outcome::Failed => Ok(()),
        Some(path) => files::replace(path, &text),
        None => io::stdout().write_all(&text).and_then(|()| io::stdout().flush()),
    };
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            say("error", &output.map_or("standard output".to_owned(), display_name), error);
            Outcome::Failed
        }
        _ => outcome,
    }
}

fn process(command: &Command, input: &Path, name: &str, out: &mut Vec<u8>) -> Result<Outcome> {
    let bytes = files::read(input)?;
    let mut options = ReadOptions::default();
    (options.target, options.raw) = (command.files().target.clone(), command.files().raw);
    let programs = gpudec::read(&bytes, &options)?;
    let mut outcome = Outcome::Complete;
    match command {
        Command::Info(info) if info.format == InfoFormat::Json => {
            let programs: Vec<_> = programs.iter().map(Program::info).collect();
            writeln!(out, "{:#}", serde_json::json!({ "file": input.to_string_lossy(), "programs": programs }))?;
        }
        Command::Info(_) => {
            programs.iter().try_for_each(|program| info::write_text(name, &program.info(), separated(out)))?
        }
        Command::Decompile(arguments) => {
            for program in &programs {
                outcome = outcome.max(decompile(program, arguments, name, out)?);
            }
        }
        Command::Disasm(arguments) => {
            for program in &programs {
                outcome = outcome.max(disassemble(program, arguments, name, out)?);
            }
        }
    }
    Ok(outcome)
}

/// Puts a blank line after what is there.
fn separated(out: &mut Vec<u8>) -> &mut Vec<u8> {
    out.extend((!out.is_empty()).then_some(b'\n'));
    out
}

fn decompile(program: &Program, arguments: &Decompile, name: &str, out: &mut Vec<u8>) -> Result<Outcome> {
    let mut options = DecompileOptions::default();
    (options.function, options.literal, options.annotate) =
        (arguments.function.clone(), arguments.literal, arguments.annotate);
    let decompiled = program.decompile(&options)?;
    for diagnostic in &decompiled.diagnostics {
        say(if diagnostic.kind == DiagnosticKind::Gap { "gap" } else { "note" }, name, diagnostic);
    }
    separated(out).extend(decompiled.source.as_bytes());
    Ok(if decompiled.is_complete() { Outcome::Complete } else { Outcome::WithGaps })
}

fn disassemble(program: &Program, arguments: &Disasm, name: &str, out: &mut Vec<u8>) -> Result<Outcome> {
    let mut outcome = Outcome::Complete;
    for disassembly in program.disassemble(arguments.function.as_deref())? {
        match arguments.format {
            ListingFormat::Text => disassembly.write_text(separated(out))?,
            ListingFormat::Jsonl => disassembly.write_json_lines(out)?,
        }
        let mut invalid = disassembly.instructions().filter(|instruction| !instruction.is_valid());
        if let Some(first) = invalid.next() {
            let more = Some(invalid.count())
                .filter(|&count| count > 0)
                .map_or(String::new(), |count| format!(", and {count} more like it"));
            say(
                "gap",
                name,
                format!(
                    "{} at {:#x}: {} is no instruction{more}",
                    printable(disassembly.function()),
                    first.address(),
                    first.text()
                ),
            );
            outcome = Outcome::WithGaps;
        }
    }
    Ok(outcome)
}
