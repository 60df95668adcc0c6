//! What each command writes for its programs.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

use gpudec::{DecompileOptions, DiagnosticKind, Disassembly, Extracted, Program, SourceLine, TextOptions};
use gpudec_core::printable;

use crate::arguments::{Colour, Command, Decompile, Disasm, ListingFormat};
use crate::output::Output;
use crate::report::Report;
use crate::{Result, files};

pub fn run(command: &Command, programs: &[&Program], out: &mut Output, report: &mut Report) -> Result<()> {
    match command {
        Command::Decompile(arguments) => {
            programs.iter().try_for_each(|program| decompile(program, arguments, out, report))
        }
        Command::Disasm(arguments) => {
            programs.iter().try_for_each(|program| disassemble(program, arguments, out, report))
        }
        Command::Cfg(arguments) => {
            let mut functions = Vec::new();
            for program in programs {
                functions.extend(program.disassemble(command.function())?);
            }
            functions.iter().for_each(|function| report_invalid(function, report));
            Ok(gpudec::write_graph(&functions, arguments.format.into(), out)?)
        }
        Command::Info(_) | Command::Extract(_) | Command::Explain(_) | Command::Ocloc { .. } => Ok(()),
    }
}

fn decompile(program: &Program, arguments: &Decompile, out: &mut Output, report: &mut Report) -> Result<()> {
    let mut options = DecompileOptions::default();
    (options.function, options.literal, options.annotate) =
        (arguments.function.clone(), arguments.literal, arguments.annotate);
    let decompiled = program.decompile(&options)?;
    for diagnostic in &decompiled.diagnostics {
        if diagnostic.kind == DiagnosticKind::Gap { report.gap(diagnostic) } else { report.note(diagnostic) }
    }
    out.separate()?;
    Ok(out.write_all(decompiled.source.as_bytes())?)
}

fn disassemble(program: &Program, arguments: &Disasm, out: &mut Output, report: &mut Report) -> Result<()> {
    let sources: RefCell<HashMap<String, Vec<String>>> = RefCell::default();
    let source = |place: SourceLine| {
        let mut sources = sources.borrow_mut();
        let lines = sources
            .entry(place.file.to_owned())
            .or_insert_with(|| if arguments.source { files::source_lines(place.file) } else { Vec::new() });
        lines.get(place.line as usize - 1).cloned()
    };
    let mut options = TextOptions::default();
    options.colour = arguments.color == Colour::Always || arguments.color == Colour::Auto && out.is_coloured_terminal();
    options.source = (arguments.lines || arguments.source).then_some(&source);
    for disassembly in program.disassemble(arguments.function.as_deref())? {
        match arguments.format {
            ListingFormat::Text => out.separate().and_then(|()| disassembly.write_text(&options, out))?,
            ListingFormat::Jsonl => disassembly.write_json_lines(out)?,
        }
        report_invalid(&disassembly, report);
    }
    if options.source.is_some() && arguments.format == ListingFormat::Text && sources.borrow().is_empty() {
        report.note("there are no source lines; they need a build with -g");
    }
    Ok(())
}

fn report_invalid(disassembly: &Disassembly, report: &mut Report) {
    let mut invalid = disassembly.instructions().filter(|instruction| !instruction.is_valid());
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

/// Names each file on standard output.
pub fn extract(programs: &[Extracted], input: &Path, folder: &mut Output) -> Result<()> {
    for program in programs {
        let extension = match program.bytes[..] {
            [0x7f, b'E', b'L', b'F', ..] if program.bytes.get(18) == Some(&0xe0) => "hsaco",
            [b'B', b'C', ..] => "bc",
            [b'D', b'X', b'B', b'C', ..] | [_, _, 0xfe | 0xff, 0xff, ..] => "cso",
            _ => "bin",
        };
        let mut file = folder.file_in_folder(input, program.target.as_deref().unwrap_or("unknown"), extension)?;
        file.write_all(&program.bytes)?;
        file.finish()?;
        // The files are what counts, whether or not their names are read.
        _ = writeln!(std::io::stdout(), "{}", file.path().map_or(String::new(), crate::report::display_name));
    }
    Ok(())
}
