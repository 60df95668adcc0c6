use std::borrow::Cow;

use gpudec_amd::Gpu;
use gpudec_amd::container::{self, Embedded};
use gpudec_core::Place;

use crate::found::{Found, distinct, not_found};
use crate::program::Code;
use crate::{Error, Program, ReadOptions, intel, shaders};

/// What an input holds.
#[non_exhaustive]
pub struct Contents<'a> {
    /// In the order of the input. There is at least one.
    pub programs: Vec<Program<'a>>,
    /// The other programs that were asked for.
    pub unreadable: Vec<Unreadable>,
    /// The GPUs that the target fits too, and whose programs were left out.
    pub passed_over: Vec<String>,
}

/// A program of a bundle that is damaged, or for a GPU that is not supported.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unreadable {
    /// As its bundle names it.
    pub target: Option<String>,
    /// Where it lies, and what is wrong.
    pub error: Error,
}

/// A program as a file of its own.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Extracted<'a> {
    /// The GPU, if it is known.
    pub target: Option<String>,
    /// As they were before they were bundled.
    pub bytes: Cow<'a, [u8]>,
}

/// The programs in a binary or a listing, whose kind is found from its content.
pub fn read<'a>(bytes: &'a [u8], options: &ReadOptions) -> Result<Contents<'a>, Error> {
    let contents = by_vendor(bytes, options, read_amd, |found| {
        let mut contents = Contents { programs: Vec::new(), unreadable: Vec::new(), passed_over: Vec::new() };
        for Found { named, program, .. } in found {
            match program {
                Ok(program) => contents.programs.push(program),
                Err(error) => contents.unreadable.push(Unreadable { target: named, error }),
            }
        }
        if contents.programs.is_empty() { Err(contents.unreadable.remove(0).error) } else { Ok(contents) }
    })?;
    contents.programs.iter().try_for_each(|program| options.check_count(program.function_count(), "functions"))?;
    Ok(contents)
}

/// Shaders may lie anywhere in a file of any kind, so they are looked for last, unless the file starts with one.
fn by_vendor<'a, T>(
    bytes: &'a [u8],
    options: &ReadOptions,
    amd: fn(&'a [u8], &ReadOptions) -> Result<T, Error>,
    others: impl Fn(Vec<Found<'a>>) -> Result<T, Error>,
) -> Result<T, Error> {
    let shaders = || shaders::find(bytes, options).map(|found| found.and_then(&others));
    if intel::claims(bytes, options) {
        return intel::find(bytes, options).and_then(&others);
    }
    if options.raw {
        return amd(bytes, options);
    }
    match gpudec_directx::container::is_shader(bytes).then(shaders).flatten() {
        Some(result) => result,
        None => amd(bytes, options).or_else(|error| shaders().unwrap_or(Err(error))),
    }
}

fn unwrap_amd<'a>(bytes: &'a [u8], options: &ReadOptions) -> Result<Vec<Embedded<'a>>, Error> {
    options.counted(container::unwrap(bytes, options.most_unpacked_bytes)?)
}

fn read_amd<'a>(bytes: &'a [u8], options: &ReadOptions) -> Result<Contents<'a>, Error> {
    let target = options.gpu()?;
    let (mut programs, mut unreadable, mut others) = (Vec::new(), Vec::new(), Vec::new());
    if options.raw {
        programs.push(container::raw(
            bytes,
            target.ok_or(Place::Whole.error("bare machine code does not name its GPU, so it needs a target"))?,
        )?);
    }
    for embedded in if options.raw { Vec::new() } else { unwrap_amd(bytes, options)? } {
        let is_wanted = |gpu: Option<Gpu>| target.is_none_or(|target| gpu.is_some_and(|gpu| target.includes(gpu)));
        match embedded.target.clone() {
            Some(named) if !is_wanted(embedded.gpu()) => others.push(named),
            named => match embedded.read(target) {
                Ok(program) if is_wanted(Some(program.gpu)) => programs.push(program),
                Ok(program) => others.push(program.gpu.to_string()),
                Err(error) => unreadable.push(Unreadable { target: named, error }),
            },
        }
    }
    let Some(first) = programs.first().map(|program| program.gpu) else {
        return Err(unreadable.into_iter().next().map_or_else(
            || not_found(&target.map_or(String::new(), |gpu| gpu.to_string()), others),
            |first| first.error,
        ));
    };
    let mut passed_over = Vec::new();
    if let Some(target) = target {
        let chosen = if programs.iter().any(|program| program.gpu == target) { target } else { first };
        passed_over = distinct(
            programs.iter().map(|program| program.gpu).filter(|&gpu| gpu != chosen).map(|gpu| gpu.to_string()),
        );
        programs.retain(|program| program.gpu == chosen);
    }
    programs
        .iter_mut()
        .for_each(|program| options.wave_size.into_iter().for_each(|lanes| program.set_wave_size(lanes)));
    Ok(Contents {
        programs: programs.into_iter().map(|program| Program::new(Code::Amd(Box::new(program)))).collect(),
        unreadable,
        passed_over,
    })
}

/// Each program in an input, whether or not it can be read, or those that the target of `options` fits.
pub fn extract<'a>(bytes: &'a [u8], options: &ReadOptions) -> Result<Vec<Extracted<'a>>, Error> {
    let extracted = |found: Found<'a>| match &found.program {
        Err(error) if found.bytes.len() == bytes.len() => Err(error.clone()),
        _ => Ok(Extracted { target: found.target().map(str::to_owned), bytes: Cow::Borrowed(found.bytes) }),
    };
    by_vendor(bytes, options, extract_amd, |found| found.into_iter().map(extracted).collect())
}

fn extract_amd<'a>(bytes: &'a [u8], options: &ReadOptions) -> Result<Vec<Extracted<'a>>, Error> {
    let mut all = Vec::new();
    for Embedded { bytes, target, inside } in unwrap_amd(bytes, options)? {
        let own = || {
            Embedded { bytes: Cow::Borrowed(&bytes), target: None, inside: Vec::new() }
                .read(options.gpu()?)
                .map(|program| program.gpu.to_string())
        };
        let target = match target {
            None if inside.is_empty() => Some(own()?),
            None => own().ok(),
            named => named,
        };
        all.push(Extracted { target, bytes });
    }
    let Some(wanted) = &options.target else { return Ok(all) };
    let fits = |target: &String| {
        target == wanted
            || Gpu::named(wanted).ok().zip(Gpu::named(target).ok()).is_some_and(|(wanted, gpu)| wanted.includes(gpu))
    };
    let (chosen, others): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|extracted| extracted.target.as_ref().is_some_and(fits));
    if chosen.is_empty() {
        Err(not_found(wanted, others.into_iter().filter_map(|other| other.target)))
    } else {
        Ok(chosen)
    }
}
