//! The `gpudec` command. Results go to standard output or to files, and everything else to standard error.

mod arguments;
mod files;
mod folder;
mod info;
mod ocloc;
mod output;
mod page;
mod process;
mod report;
mod tasks;
mod temporary;

use std::io::Write;
#[cfg(not(unix))]
use std::process::exit;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};

use crate::arguments::{Command, CommandLine, Files};
use crate::output::Output;
use crate::process::process;
use crate::report::{Failure, Outcome, Report};

#[cfg(unix)]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Result<T> = std::result::Result<T, Failure>;

fn main() {
    let command = CommandLine::parse().into_command();
    let mut report = Report::default();
    match (&command, command.files()) {
        (_, Some(files)) => run(&command, files, &mut report),
        (Command::Ocloc { words }, _) => ocloc::run(words, &mut report),
        (Command::Explain(explain), _) => {
            report.input = explain.target.clone();
            let text = gpudec::explain(&explain.what.join(" "), &explain.options()).map_err(Failure::from);
            let written = text.and_then(|text| Ok(std::io::stdout().write_all(text.as_bytes())?));
            report.conclude(written, None);
        }
        (&Command::Completions { shell }, _) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CommandLine::command(), "gpudec", &mut script);
            report.conclude(std::io::stdout().write_all(&script).map_err(Failure::from), None);
        }
        (Command::Man { output }, _) => {
            let written =
                std::fs::create_dir_all(output).and_then(|()| clap_mangen::generate_to(CommandLine::command(), output));
            report.conclude(written.map_err(Failure::from), Some(output));
        }
        _ => {}
    }
    exit(match report.outcome {
        Outcome::Complete => 0,
        Outcome::Failed => 1,
        Outcome::WithGaps => 3,
    })
}

/// The allocator's exit handler gives its pages back one by one, which is a tenth of a short run.
#[cfg(unix)]
fn exit(status: i32) -> ! {
    _ = std::io::stdout().flush();
    signal_hook::low_level::exit(status)
}

fn run(command: &Command, files: &Files, report: &mut Report) {
    let mut output = Output::new(files.output.as_deref());
    if matches!(command, Command::View(_)) && files.inputs().count() > 1 && !output.is_folder(false) {
        CommandLine::command()
            .error(ErrorKind::ArgumentConflict, "a page shows one input, so several need -o FOLDER/")
            .exit()
    }
    if let Some(folder) = files.inputs().find(|input| input.is_dir()) {
        let Some(destination) = output.path().filter(|_| files.inputs().count() == 1) else {
            let message = format!(
                "{} is a folder, so it must be the only input, and needs -o FOLDER",
                report::display_name(folder)
            );
            CommandLine::command().error(ErrorKind::ArgumentConflict, message).exit()
        };
        report.input = report::display_name(folder);
        let result = folder::run(command, files, folder, destination, report);
        report.conclude(result, Some(destination));
        return;
    }
    for input in files.inputs() {
        report.input = report::display_name(input);
        let result = process(command, files, input, &mut output, report);
        if !report.conclude(result, output.path()) {
            return;
        }
    }
    if report.outcome != Outcome::Failed || output.path().is_none() {
        let finished = output.finish().map_err(Failure::from);
        report.conclude(finished, output.path());
    }
}
