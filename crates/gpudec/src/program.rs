use gpudec_amd::{Function, Gpu, container};
use gpudec_core::Place;

use crate::{Disassembly, Error, ProgramInfo};

/// How to read an input.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// A GPU, such as `gfx803` or `polaris10`. Only programs for it are returned. It also names the GPU of an input that
    /// does not name its own.
    pub target: Option<String>,
    /// The input is bare machine code, which needs a `target`.
    pub raw: bool,
}

/// The code for one GPU. It borrows the bytes that it was read from.
pub struct Program<'a>(pub(crate) gpudec_amd::Program<'a>);

/// The programs in a binary or a listing, whose kind is found from its content. There is at least one.
pub fn read<'a>(bytes: &'a [u8], options: &ReadOptions) -> Result<Vec<Program<'a>>, Error> {
    let target = options.target.as_deref().map(Gpu::named).transpose().map_err(|cause| Place::Whole.error(cause))?;
    let program = match target {
        Some(gpu) if options.raw => container::raw(bytes, gpu)?,
        None if options.raw => {
            return Err(Place::Whole.error("bare machine code does not name its GPU, so it needs a target"));
        }
        _ => container::read(bytes, target)?,
    };
    match target {
        Some(wanted) if wanted != program.gpu => {
            Err(Place::Whole.error(format!("there is no program for {}, only for {}", wanted.name, program.gpu.name)))
        }
        _ => Ok(vec![Program(program)]),
    }
}

impl Program<'_> {
    /// The GPU, such as `gfx803`.
    pub fn target(&self) -> &str {
        self.0.gpu.name
    }

    /// What the program contains.
    pub fn info(&self) -> ProgramInfo {
        self.0.info()
    }

    /// The instructions of every function, or of the one that is named.
    pub fn disassemble(&self, function: Option<&str>) -> Result<impl Iterator<Item = Disassembly>, Error> {
        Ok(self
            .functions(function)?
            .into_iter()
            .map(|(number, function)| Disassembly { listing: self.0.listing(function), number }))
    }

    /// The functions that are asked for, each with its place among all.
    pub(crate) fn functions(&self, name: Option<&str>) -> Result<Vec<(usize, &Function<'_>)>, Error> {
        let all = self.0.functions.iter().enumerate();
        let chosen: Vec<_> = all.filter(|(_, function)| name.is_none_or(|name| function.name == name)).collect();
        match name {
            _ if !chosen.is_empty() => Ok(chosen),
            Some(name) => {
                Err(Place::Whole
                    .error(format!("there is no function `{name}`; `gpudec info` lists those that there are")))
            }
            None => Err(Place::Whole.error("the program has no functions")),
        }
    }
}
