//! The `gpudec` command. Results go to standard output or to files, and everything else to standard error.

mod arguments;
mod files;
mod info;
mod ocloc;
mod output;
mod report;
mod tasks;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use gpudec::{Contents, Program};

use crate::arguments::{Command, CommandLine, Files};
use crate::output::Output;
use crate::report::{Failure, Outcome, Report};

type Result<T> = std::result::Result<T, Failure>;

fn main() -> ExitCode {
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
        _ => {}
    }
    match report.outcome {
        Outcome::Complete => ExitCode::SUCCESS,
        Outcome::Failed => ExitCode::from(1),
        Outcome::WithGaps => ExitCode::from(3),
    }
}

fn run(command: &Command, files: &Files, report: &mut Report) {
    let mut output = Output::new(files.output.as_deref());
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

fn process(command: &Command, files: &Files, input: &Path, output: &mut Output, report: &mut Report) -> Result<()> {
    if output.path().is_some_and(|output| files::are_same(input, output)) {
        return Err(Failure::Input("it is also named as the output".to_owned()));
    }
    let bytes = files::read(input).map_err(|error| Failure::Input(error.to_string()))?;
    if let Command::Extract(_) = command {
        return tasks::extract(&gpudec::extract(&bytes, &files.options())?, input, output);
    }
    let contents = gpudec::read(&bytes, &files.options())?;
    if let Some(first) = contents.programs.first().filter(|_| !contents.passed_over.is_empty()) {
        report.note(format_args!("taking {}; there is also {}", first.target(), contents.passed_over.join(", ")));
    }
    contents.programs.iter().flat_map(Program::notes).for_each(|note| report.note(gpudec_core::printable(note)));
    if let Command::Info(info) = command {
        contents.unreadable.iter().for_each(|unreadable| report.gap(&unreadable.error));
        return Ok(info::write(input, &contents, info.format, output)?);
    }

    let mut programs: Vec<&Program> =
        contents.programs.iter().filter(|program| program.has_function(command.function())).collect();
    programs.extend(contents.programs.first().filter(|_| programs.is_empty()));
    let are_apart =
        programs.iter().skip(1).any(|program| program.is_shader() || program.target() != programs[0].target());
    if !output.is_folder(are_apart) {
        // The sources of two shaders do not compile as one file.
        if are_apart && programs[0].is_shader() {
            report.note(format_args!(
                "taking the first of {} shaders; --target chooses a profile, and -o FOLDER takes all",
                programs.len()
            ));
            programs.truncate(1);
        }
        return tasks::run(command, &newest(programs, &contents, report), output, report);
    }
    contents.unreadable.iter().for_each(|unreadable| report.gap(&unreadable.error));
    for program in programs {
        let mut file = output.file_in_folder(input, program.target(), command.extension(program.is_shader()))?;
        tasks::run(command, &[program], &mut file, report)?;
        file.finish()?;
    }
    Ok(())
}

/// The programs for the newest GPU. The other GPUs are named.
fn newest<'a>(programs: Vec<&'a Program<'a>>, contents: &Contents, report: &mut Report) -> Vec<&'a Program<'a>> {
    let target = programs
        .iter()
        .reduce(|newest, program| if program.is_newer_than(newest) { program } else { newest })
        .map(|newest| newest.target());
    let (chosen, rest): (Vec<&Program>, Vec<&Program>) =
        programs.into_iter().partition(|program| Some(program.target()) == target);
    let others = std::collections::BTreeSet::from_iter(rest.iter().map(|program| program.target()));
    if let Some(target) = target.filter(|_| !others.is_empty()) {
        let others = Vec::from_iter(others).join(", ");
        report.note(format_args!(
            "taking {target}; there is also {others}, which --target chooses, and -o FOLDER takes all"
        ));
    }
    for unreadable in &contents.unreadable {
        let is_for_another = unreadable.target.is_some() && unreadable.target.as_deref() != target;
        if is_for_another { report.note(&unreadable.error) } else { report.gap(&unreadable.error) }
    }
    chosen
}
