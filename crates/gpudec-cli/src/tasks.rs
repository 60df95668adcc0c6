//! What each command writes for its programs.

use std::cell::{Cell, RefCell};
use std::io::Write;
use std::path::Path;

use gpudec::{Decompiled, DiagnosticKind, Disassembly, Extracted, Program, SourceLine, TextOptions, Vendor};
use gpudec_core::printable;

use crate::arguments::{Colour, Command, Decompile, Disasm, ListingFormat, Sources, View};
use crate::failure::Result;
use crate::files::Input;
use crate::guard::Guard;
use crate::output::Output;
use crate::page::Page;
use crate::paths::display_name;
use crate::report::Report;
use crate::sources::SourceFiles;

pub fn run(
    command: &Command,
    input: &Path,
    programs: &[&Program],
    out: &mut Output,
    report: &mut Report,
) -> Result<()> {
    match command {
        Command::Decompile(arguments) => {
            programs.iter().try_for_each(|program| decompile(program, arguments, out, report))
        }
        Command::Disasm(arguments) => {
            let sources = source_files(&arguments.sources, out.guard)?.map(RefCell::new);
            programs.iter().try_for_each(|program| disassemble(program, arguments, sources.as_ref(), out, report))?;
            sources.iter().for_each(|sources| sources.borrow().note_not_shown(report));
            Ok(())
        }
        Command::Cfg(arguments) => {
            let mut functions = Vec::new();
            for program in programs {
                functions.extend(program.disassemble(command.function())?);
            }
            functions.iter().for_each(|function| report_invalid(function, report));
            Ok(gpudec::write_graph(&functions, arguments.format.into(), out)?)
        }
        Command::View(arguments) => {
            let mut page = Page::new(input, source_files(&arguments.sources, out.guard)?);
            programs.iter().try_for_each(|program| view(program, arguments, &mut page, report))?;
            page.source_files.iter().for_each(|sources| sources.note_not_shown(report));
            Ok(page.write(out)?)
        }
        _ => Ok(()),
    }
}

fn source_files<'a>(arguments: &Sources, guard: &'a Guard) -> Result<Option<SourceFiles<'a>>> {
    arguments.source.then(|| SourceFiles::new(&arguments.source_root, guard)).transpose()
}

fn decompile(program: &Program, arguments: &Decompile, out: &mut Output, report: &mut Report) -> Result<()> {
    let decompiled = program.decompile(&arguments.translation.options(arguments.annotate))?;
    report_diagnostics(&decompiled, report);
    out.separate()?;
    Ok(out.write_all(decompiled.source.as_bytes())?)
}

/// What cannot be decompiled is shown without its source.
fn view(program: &Program, arguments: &View, page: &mut Page, report: &mut Report) -> Result<()> {
    let mut options = arguments.translation.options(false);
    options.source_map = true;
    let functions: Vec<Disassembly> = program.disassemble(options.function.as_deref())?.collect();
    functions.iter().for_each(|function| report_invalid(function, report));
    let decompiled = program.decompile(&options);
    match &decompiled {
        Ok(decompiled) => report_diagnostics(decompiled, report),
        Err(error) if program.info().vendor == Vendor::Intel => report.note(error),
        Err(error) => report.gap(error),
    }
    page.add(program, &functions, decompiled.as_ref());
    Ok(())
}

fn report_diagnostics(decompiled: &Decompiled, report: &mut Report) {
    for diagnostic in &decompiled.diagnostics {
        if diagnostic.kind == DiagnosticKind::Gap { report.gap(diagnostic) } else { report.note(diagnostic) }
    }
}

fn disassemble(
    program: &Program,
    arguments: &Disasm,
    sources: Option<&RefCell<SourceFiles>>,
    out: &mut Output,
    report: &mut Report,
) -> Result<()> {
    let has_lines = Cell::new(false);
    let source = |place: SourceLine| {
        has_lines.set(true);
        sources?.borrow_mut().line(place).map(str::to_owned)
    };
    let mut options = TextOptions::default();
    options.colour = arguments.color == Colour::Always || arguments.color == Colour::Auto && out.is_coloured_terminal();
    options.source = (arguments.lines || sources.is_some()).then_some(&source);
    for disassembly in program.disassemble(arguments.function.as_deref())? {
        match arguments.format {
            ListingFormat::Text => out.separate().and_then(|()| disassembly.write_text(&options, out))?,
            ListingFormat::Jsonl => disassembly.write_json_lines(out)?,
        }
        report_invalid(&disassembly, report);
    }
    if options.source.is_some() && arguments.format == ListingFormat::Text && !has_lines.get() {
        report.note("there are no source lines; they need a build with -g");
    }
    Ok(())
}

fn report_invalid(disassembly: &Disassembly, report: &mut Report) {
    let mut invalid = disassembly.invalid_instructions();
    if let Some(first) = invalid.next() {
        let more = Some(invalid.count())
            .filter(|&count| count > 0)
            .map_or(String::new(), |count| format!(", and {count} more like it"));
        report.gap(format_args!(
            "{} at {:#x}: {} is no instruction{more}",
            printable(disassembly.function()),
            first.address(),
            first.text()
        ));
    }
}

/// Names each file on standard output. A binary that is there with other contents may have been patched, so it stays.
pub fn extract(programs: &[Extracted], input: &Path, bytes: &Input, folder: &mut Output) -> Result<()> {
    for program in programs {
        let extension = match program.bytes[..] {
            [0x7f, b'E', b'L', b'F', ..] if program.bytes.get(18) == Some(&0xe0) => "hsaco",
            [b'B', b'C', ..] => "bc",
            [b'D', b'X', b'B', b'C', ..] | [_, _, 0xfe | 0xff, 0xff, ..] => "cso",
            _ => "bin",
        };
        let file = folder.name_in_folder(input, program.target.as_deref().unwrap_or("unknown"), extension);
        let staged = folder.guard.stage(&file, &program.bytes, &|old| *old == *program.bytes)?;
        folder.guard.commit(&[bytes.confirm(Ok(staged))?], &[])?;
        // The files are what counts, whether or not their names are read.
        _ = writeln!(std::io::stdout(), "{}", display_name(&file.path()));
    }
    Ok(())
}
