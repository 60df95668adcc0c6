//! Finds DirectX shaders, and takes one through lifting, the passes and the writer.

use std::ops::Range;

use gpudec_directx::{Lifted, Profile, Program, container};
use gpudec_ir::passes::{Front, Pipeline, simplify};
use gpudec_ir::rules::{self, Phase, Rules, Selection};
use gpudec_ir::shader::Shader;
use gpudec_source::Text;
use gpudec_source::hlsl::{self, Written};

use crate::found::{Found, choose};
use crate::program::Code;
use crate::{DecompileOptions, Diagnostic, DiagnosticKind, Error, ReadOptions};

/// Where the shaders lie. A file that starts with one may go on with others, and is one itself if that is damaged.
fn places(bytes: &[u8]) -> Vec<(Range<usize>, Result<(), Error>)> {
    let found = container::search(bytes);
    let is_damaged = container::is_shader(bytes) && found.first().is_none_or(|(first, _)| first.start > 0);
    if is_damaged { vec![(0..bytes.len(), Ok(()))] } else { found }
}

/// Each shader that the target fits, or that cannot be read. `None` if the input holds none at all.
pub fn find<'a>(bytes: &'a [u8], options: &ReadOptions) -> Option<Result<Vec<Found<'a>>, Error>> {
    let read = |(place, searched): (Range<usize>, Result<(), Error>)| {
        let program = searched.and_then(|()| Program::read(&bytes[place.clone()], place.start));
        Found {
            bytes: &bytes[place],
            named: None,
            program: program.map(|own| crate::Program::new(Code::DirectX(Box::new(own)))),
        }
    };
    let all = Some(places(bytes)).filter(|places| !places.is_empty())?;
    let wanted = options.target.as_deref().and_then(Profile::named).map(|profile| profile.to_string());
    let fits = |target: &str| wanted.as_deref() == Some(target);
    Some(options.counted(all).and_then(|all| choose(all.into_iter().map(read).collect(), options, fits)))
}

/// With only the rules that the lifters need, so that no other can hide a fault of its own.
pub fn as_lifted(program: &Program) -> Result<Shader, Error> {
    let rules = rules::folding();
    let mut shader = program.lift(&rules)?.shader;
    shader.functions.iter_mut().for_each(|function| simplify(function, &rules));
    Ok(shader)
}

pub fn decompile(program: &Program, options: &DecompileOptions) -> Result<(Text, Vec<Diagnostic>), Error> {
    translate(program, options).map(|(_, written, diagnostics)| (written.text, diagnostics))
}

/// Also gives the IR that the source is written from.
pub fn translate(program: &Program, options: &DecompileOptions) -> Result<(Shader, Written, Vec<Diagnostic>), Error> {
    let describe = program.describer();
    let attempt = |literal: bool| {
        let (front, selection) = (program.front(), Selection { literal, ..options.selection() });
        let Lifted { mut shader, notes } =
            program.lift(Rules::new(front.rules, front.traits, &selection).at(Phase::Idiom))?;
        let front = Front { traits: front.traits | shader.traits(), ..front };
        let pipeline = Pipeline::new(front, hlsl::language(&shader.interface), selection);
        let remarks = pipeline.raise_all(&mut shader.functions, &mut shader.interface, &mut |_, _| {});
        let written = hlsl::write(&shader, &notes, &describe);
        Ok::<_, Error>((written, shader, notes, remarks))
    };
    let mut best = attempt(options.literal)?;
    // A variable may have the name of a function that only an idiom calls, such as `length`.
    if best.0.has_renamed && !options.literal {
        let plain = attempt(true)?;
        best = if plain.0.has_renamed { best } else { plain };
    }
    let (written, shader, notes, remarks) = best;
    let diagnostic = |kind: DiagnosticKind, address: Option<u64>, message: &str| Diagnostic {
        kind,
        function: shader.functions[0].signature.name.clone(),
        address,
        message: address.map_or(message.to_owned(), |address| format!("{}: {message}", describe(address))),
    };
    let notes = notes.iter().map(|note| diagnostic(DiagnosticKind::Note, None, note));
    let remarks = remarks.iter().map(|remark| diagnostic(DiagnosticKind::Note, Some(remark.origin), remark.message));
    let gaps = written.gaps.iter().map(|gap| diagnostic(DiagnosticKind::Gap, Some(gap.origin), &gap.cause));
    let diagnostics = notes.chain(remarks).chain(gaps).collect();
    Ok((shader, written, diagnostics))
}
