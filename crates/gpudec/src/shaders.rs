//! Finds DirectX shaders, and takes one through lifting, the passes and the writer.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use gpudec_directx::{Lifted, Profile, Program, RULES, container};
use gpudec_ir::passes::{ShaderRules, raise_shader};
use gpudec_ir::rules::Stage;
use gpudec_source::hlsl;

use crate::program::Code;
use crate::read::not_found;
use crate::{
    Contents, DecompileOptions, Decompiled, Diagnostic, DiagnosticKind, Error, Extracted, ReadOptions, Unreadable,
};

/// With idioms, and without.
static RULE_SETS: [LazyLock<ShaderRules>; 2] = [
    LazyLock::new(|| ShaderRules::new(RULES, |_| true)),
    LazyLock::new(|| ShaderRules::new(RULES, |rule| rule.stage != Stage::Idiom)),
];

/// Where the shaders lie. A file that starts with one may go on with others, and is one itself if that is damaged.
fn places(bytes: &[u8]) -> Vec<Range<usize>> {
    let found = container::search(bytes);
    let is_damaged = container::is_shader(bytes) && found.first().is_none_or(|first| first.start > 0);
    if is_damaged { Vec::from_iter(Some(0..bytes.len())) } else { found }
}

type Found<'a> = (&'a [u8], Result<Program<'a>, Error>);

/// Each shader that the target fits, or that cannot be read. `None` if the input holds none at all.
fn find<'a>(bytes: &'a [u8], options: &ReadOptions) -> Option<Result<Vec<Found<'a>>, Error>> {
    let read = |place: Range<usize>| (&bytes[place.clone()], Program::read(&bytes[place.clone()], place.start));
    let all: Vec<_> = Some(places(bytes)).filter(|places| !places.is_empty())?.into_iter().map(read).collect();
    let fits = |program: &Program| {
        options.target.as_deref().is_none_or(|target| Profile::named(target) == Some(program.profile))
    };
    let (wanted, others): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|(_, program)| program.as_ref().map_or(true, fits));
    let present = others.iter().filter_map(|(_, program)| Some(program.as_ref().ok()?.profile.to_string()));
    Some(if wanted.is_empty() {
        Err(not_found(options.target.as_deref().unwrap_or_default(), present))
    } else {
        Ok(wanted)
    })
}

pub fn read<'a>(bytes: &'a [u8], options: &ReadOptions) -> Option<Result<Contents<'a>, Error>> {
    Some(find(bytes, options)?.and_then(|found| {
        let mut contents = Contents { programs: Vec::new(), unreadable: Vec::new(), passed_over: Vec::new() };
        for (_, program) in found {
            match program {
                Ok(program) => contents.programs.push(crate::Program::new(Code::DirectX(Box::new(program)))),
                Err(error) => contents.unreadable.push(Unreadable { target: None, error }),
            }
        }
        if contents.programs.is_empty() { Err(contents.unreadable.remove(0).error) } else { Ok(contents) }
    }))
}

pub fn extract<'a>(bytes: &'a [u8], options: &ReadOptions) -> Option<Result<Vec<Extracted<'a>>, Error>> {
    let extracted = |(own, program): (&'a [u8], Result<Program, Error>)| match program {
        Err(error) if own.len() == bytes.len() => Err(error),
        program => {
            Ok(Extracted { target: program.ok().map(|program| program.profile.to_string()), bytes: Cow::Borrowed(own) })
        }
    };
    Some(find(bytes, options)?.and_then(|found| found.into_iter().map(extracted).collect()))
}

pub fn decompile(program: &Program, options: &DecompileOptions) -> Result<Decompiled, Error> {
    let (rules, describe) = (&*RULE_SETS[usize::from(options.literal)], program.describer());
    let Lifted { mut shader, mut notes } = program.lift(&rules.scalar)?;
    let remarks = raise_shader(&mut shader, rules, &mut |_, _| {});
    let written = hlsl::write(&shader, &notes, options.annotate, &describe);
    notes.extend(
        written
            .renamed
            .iter()
            .map(|(old, new)| format!("`{old}` is renamed `{new}`, since HLSL cannot take that name here")),
    );
    let diagnostic = |kind: DiagnosticKind, address: Option<u64>, message: &str| Diagnostic {
        kind,
        function: shader.functions[0].signature.name.clone(),
        address,
        message: address.map_or(message.to_owned(), |address| format!("{}: {message}", describe(address))),
    };
    let notes = notes.iter().map(|note| diagnostic(DiagnosticKind::Note, None, note));
    let remarks = remarks.iter().map(|remark| diagnostic(DiagnosticKind::Note, Some(remark.origin), remark.message));
    let gaps = written.gaps.iter().map(|gap| diagnostic(DiagnosticKind::Gap, Some(gap.origin), &gap.cause));
    Ok(Decompiled { diagnostics: notes.chain(remarks).chain(gaps).collect(), source: written.text })
}
