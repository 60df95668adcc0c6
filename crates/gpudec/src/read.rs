use std::borrow::Cow;

use gpudec_amd::Gpu;
use gpudec_amd::container::{self, Embedded};
use gpudec_core::{Place, suggestion};
use gpudec_directx::Profile;
use gpudec_intel::Device;

use crate::program::Code;
use crate::{Error, Program, intel, shaders};

/// The largest libraries of kernels have some tens of thousands of functions.
const MOST_COUNT: usize = 1_000_000;

/// How to read an input.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// A GPU, such as `gfx90a:xnack+`, `polaris10` or `tgllp`. Only programs for it are returned. If it leaves features open and
    /// so fits several GPUs of the input, the first is taken. It also names the GPU of an input that does not name its own.
    /// Among shaders, a profile such as `ps_5_0`.
    pub target: Option<String>,
    /// The input is bare machine code, which needs a `target`.
    pub raw: bool,
    /// 32 or 64: the lanes of a wavefront on RDNA, in place of what the input says. Bare machine code has 32 by default.
    pub wave_size: Option<u32>,
    /// How much the compressed bundles of an input may unpack to. By default 200 times its size, and at least 256 MiB.
    pub most_unpacked_bytes: Option<u64>,
    /// How many programs an input may hold, and how many functions a program. By default a million.
    pub most_count: Option<usize>,
}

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

impl ReadOptions {
    fn check_count(&self, count: usize, what: &str) -> Result<(), Error> {
        match self.most_count.unwrap_or(MOST_COUNT) {
            most if count > most => Err(Place::Whole
                .error(format!("there are {count} {what}, past the limit of {most} that --max-count raises"))),
            _ => Ok(()),
        }
    }

    /// Comes before any of the programs is read.
    pub(crate) fn counted<T>(&self, programs: Vec<T>) -> Result<Vec<T>, Error> {
        self.check_count(programs.len(), "programs").map(|()| programs)
    }

    pub(crate) fn gpu(&self) -> Result<Option<Gpu>, Error> {
        let Some(target) = self.target.as_deref() else { return Ok(None) };
        Gpu::named(target).map(Some).map_err(|cause| {
            if self.intel_device().is_some() || Profile::named(target).is_some() {
                return Place::Whole.nothing_found(format!("there is no program for {target}"));
            }
            let help = suggestion(target, Device::product_names());
            Place::Whole.error(help.map_or(cause, |help| format!("the GPU `{target}` is not known; {help}")))
        })
    }
}

fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().fold(Vec::new(), |mut kept, item| {
        if kept.len() < 256 && !kept.contains(&item) {
            kept.push(item);
        }
        kept
    })
}

fn not_found(wanted: &str, present: impl IntoIterator<Item = String>) -> Error {
    Place::Whole.nothing_found(format!("there is no program for {wanted}, only for {}", distinct(present).join(", ")))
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

/// A shader, or a program of Intel's.
pub(crate) struct Found<'a> {
    pub bytes: &'a [u8],
    /// Its target, as what it lies in names it.
    pub named: Option<String>,
    pub program: Result<Program<'a>, Error>,
}

impl Found<'_> {
    fn target(&self) -> Option<&str> {
        self.program.as_ref().map_or(self.named.as_deref(), |program| Some(program.target()))
    }
}

/// Those whose targets fit, or are not known. There is at least one.
pub(crate) fn choose<'a>(
    all: Vec<Found<'a>>,
    options: &ReadOptions,
    fits: impl Fn(&str) -> bool,
) -> Result<Vec<Found<'a>>, Error> {
    let (wanted, others): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|found| options.target.is_none() || found.target().is_none_or(&fits));
    let present = others.iter().filter_map(|other| other.target().map(str::to_owned));
    if wanted.is_empty() { Err(not_found(options.target.as_deref().unwrap_or_default(), present)) } else { Ok(wanted) }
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
