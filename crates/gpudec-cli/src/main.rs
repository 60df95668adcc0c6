//! The `gpudec` command. Results go to standard output or to files, and everything else to standard error.

#[cfg(unix)]
mod allocator;
mod arguments;
mod failure;
mod files;
mod folder;
mod guard;
mod info;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod linking;
mod mapping;
mod ocloc;
mod output;
mod page;
mod paths;
mod process;
mod reading;
mod report;
mod running;
mod sources;
mod tasks;
mod temporary;

use std::io::{self, Write};
use std::path::Path;
#[cfg(not(unix))]
use std::process::exit;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};

use crate::arguments::{Command, CommandLine, Files};
use crate::failure::Failure;
use crate::guard::{Destination, Guard, NO_BINARY};
use crate::output::Output;
use crate::paths::{display_name, is_standard_stream};
use crate::process::process;
use crate::report::{Outcome, Report};

fn main() {
    #[cfg(unix)]
    allocator::keep_freed_pages();
    let command = CommandLine::parse().into_command();
    let mut report = Report::default();
    match (&command, command.files()) {
        (_, Some(files)) => run(&command, files, &mut report),
        (Command::Run(arguments), _) => {
            let result = running::run(arguments, &mut report);
            report.conclude(result, Some(&arguments.output));
        }
        (Command::Verify(arguments), _) => {
            let result = running::verify(arguments, &mut report);
            report.conclude(result, arguments.output.as_deref());
        }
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
        (Command::Man { output, force }, _) => {
            let mut command = CommandLine::command().disable_help_subcommand(true);
            command.build();
            let written = write_man_pages(&command, &Guard::new([""; 0], *force), &Destination::named(output));
            report.conclude(written.map_err(Failure::from), Some(output));
        }
        _ => {}
    }
    exit(match report.outcome {
        Outcome::Complete => 0,
        Outcome::Failed => 1,
        Outcome::WithGaps => 3,
        Outcome::Faulted => 4,
    })
}

/// The allocator's exit handler gives its pages back one by one, which is a tenth of a short run.
#[cfg(unix)]
fn exit(status: i32) -> ! {
    _ = std::io::stdout().flush();
    signal_hook::low_level::exit(status)
}

fn run(command: &Command, files: &Files, report: &mut Report) {
    let guard = Guard::new(files.inputs(), files.force);
    let path = files.output.as_deref().filter(|path| !is_standard_stream(path));
    let mut output = Output::new(&guard, path.map(Destination::named));
    if matches!(command, Command::View(_)) && files.inputs().count() > 1 && !output.is_folder(false) {
        CommandLine::command()
            .error(ErrorKind::ArgumentConflict, "a page shows one input, so several need -o FOLDER/")
            .exit()
    }
    if let Some(folder) = files.inputs().find(|input| input.is_dir()) {
        let (Some(destination), 1) = (path, files.inputs().count()) else {
            let message =
                format!("{} is a folder, so it must be the only input, and needs -o FOLDER", display_name(folder));
            CommandLine::command().error(ErrorKind::ArgumentConflict, message).exit()
        };
        report.input = display_name(folder);
        let result = folder::run(command, files, &guard, folder, destination, report);
        report.conclude(result, Some(destination));
        return;
    }
    if let Some(path) = path.filter(|path| path.is_file())
        && !report.conclude(check_output(command, files, &guard, path).map_err(Failure::from), Some(path))
    {
        return;
    }
    for input in files.inputs() {
        report.input = display_name(input);
        let result = process(command, files, input, &mut output, report);
        if !report.conclude(result, path) {
            return;
        }
    }
    if report.outcome != Outcome::Failed || path.is_none() {
        let finished = output.finish().map_err(Failure::from);
        report.conclude(finished, path);
    }
}

/// Comes before the work. `gpudec -o *.s` takes a listing for the output, which the guard alone would replace as text.
fn check_output(command: &Command, files: &Files, guard: &Guard, path: &Path) -> io::Result<()> {
    guard.check(&Destination::named(path), NO_BINARY)?;
    let is_like_an_input = files.inputs().any(|input| input.extension() == path.extension());
    if files.force || !is_like_an_input {
        return Ok(());
    }
    let existing = files::open(path)?;
    let may_be_earlier_result = matches!(command, Command::Disasm(_)) && existing.starts_with(b"// gfx");
    if !may_be_earlier_result && gpudec::read(&existing, &files.options()).is_ok() {
        return Err(guard::needs_force("it is a listing of GPU code"));
    }
    Ok(())
}

fn write_man_pages(command: &clap::Command, guard: &Guard, folder: &Destination) -> io::Result<()> {
    let (page, mut text) = (clap_mangen::Man::new(command.clone()), Vec::new());
    page.render(&mut text)?;
    guard.write(&folder.join(page.get_filename()), &text, NO_BINARY)?;
    command.get_subcommands().try_for_each(|command| write_man_pages(command, guard, folder))
}
