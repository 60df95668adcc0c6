//! Takes one input through a command: chooses among its programs, and where each goes.

use std::path::Path;

use gpudec::{Contents, Program};

use crate::arguments::{Command, Files};
use crate::failure::Result;
use crate::files::Input;
use crate::output::Output;
use crate::report::Report;
use crate::{files, info, tasks};

pub fn process(command: &Command, files: &Files, input: &Path, output: &mut Output, report: &mut Report) -> Result<()> {
    let bytes = files::read(input)?;
    bytes.confirm(write_results(command, files, input, &bytes, output, report))
}

fn write_results(
    command: &Command,
    files: &Files,
    input: &Path,
    bytes: &Input,
    output: &mut Output,
    report: &mut Report,
) -> Result<()> {
    if let Command::Extract(_) = command {
        let programs = gpudec::extract(bytes, &files.options())?;
        output.name_after(input, None);
        return tasks::extract(&programs, input, bytes, output);
    }
    let contents = gpudec::read(bytes, &files.options())?;
    if let Some(first) = contents.programs.first()
        && !contents.passed_over.is_empty()
    {
        report.note(format_args!("taking {}; there is also {}", first.target(), contents.passed_over.join(", ")));
    }
    contents.programs.iter().flat_map(Program::notes).for_each(|note| report.note(gpudec_core::printable(note)));
    if let Command::Info(info) = command {
        contents.unreadable.iter().for_each(|unreadable| report.gap(&unreadable.error));
        output.name_after(input, Some(command.extension(false)));
        if output.is_folder(false) {
            let mut file = output.file_in_folder(input, "info", command.extension(false));
            bytes.confirm(Ok(info::write(input, &contents, info.format, &mut file)?))?;
            return Ok(file.finish()?);
        }
        return Ok(info::write(input, &contents, info.format, output)?);
    }

    let mut programs: Vec<&Program> =
        contents.programs.iter().filter(|program| program.has_function(command.function())).collect();
    if programs.is_empty() {
        programs.extend(contents.programs.first());
    }
    let are_apart =
        programs.iter().skip(1).any(|program| program.is_shader() || program.target() != programs[0].target());
    output.name_after(input, (!are_apart).then(|| command.extension(programs[0].is_shader())));
    if !output.is_folder(are_apart) {
        // The sources of two shaders do not compile as one file.
        if are_apart && programs[0].is_shader() {
            report.note(format_args!(
                "taking the first of {} shaders; --target chooses a profile, and -o FOLDER takes all",
                programs.len()
            ));
            programs.truncate(1);
        }
        return tasks::run(command, input, &newest(programs, &contents, report), output, report);
    }
    contents.unreadable.iter().for_each(|unreadable| report.gap(&unreadable.error));
    for program in programs {
        let mut file = output.file_in_folder(input, program.target(), command.extension(program.is_shader()));
        bytes.confirm(tasks::run(command, input, &[program], &mut file, report))?;
        file.finish()?;
    }
    Ok(())
}

/// The programs for the newest GPU. The other GPUs are named.
pub fn newest<'a>(programs: Vec<&'a Program<'a>>, contents: &Contents, report: &mut Report) -> Vec<&'a Program<'a>> {
    let target = programs
        .iter()
        .reduce(|newest, program| if program.is_newer_than(newest) { program } else { newest })
        .map(|newest| newest.target());
    let (chosen, rest): (Vec<&Program>, Vec<&Program>) =
        programs.into_iter().partition(|program| Some(program.target()) == target);
    let others = std::collections::BTreeSet::from_iter(rest.iter().map(|program| program.target()));
    if let Some(target) = target
        && !others.is_empty()
    {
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
