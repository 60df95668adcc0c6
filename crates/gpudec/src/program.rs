use gpudec_amd::{Function, Lister};
use gpudec_core::Place;

use crate::{Disassembly, Error, ProgramInfo};

/// The code for one GPU. It borrows the bytes that it was read from.
pub struct Program<'a> {
    pub(crate) code: gpudec_amd::Program<'a>,
    target: String,
}

impl<'a> Program<'a> {
    pub(crate) fn new(code: gpudec_amd::Program<'a>) -> Program<'a> {
        Program { target: code.gpu.to_string(), code }
    }

    /// The GPU, with its features, such as `gfx90a:xnack+`.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// Whether its GPU comes later than another program's in the order of generations.
    pub fn is_newer_than(&self, other: &Program) -> bool {
        self.code.gpu.rank() > other.code.gpu.rank()
    }

    /// What was assumed in reading it, in words.
    pub fn notes(&self) -> &[String] {
        &self.code.notes
    }

    /// What the program contains.
    pub fn info(&self) -> ProgramInfo {
        self.code.info()
    }

    /// Whether it has a function of this name, as [`Program::disassemble`] takes names, or with `None` any at all.
    pub fn has_function(&self, name: Option<&str>) -> bool {
        self.functions(name).is_ok()
    }

    /// The instructions of every function, or of those that are named. A name is as in the binary, or demangled; then its
    /// parameters and template arguments may be left out.
    pub fn disassemble(&self, function: Option<&str>) -> Result<impl Iterator<Item = Disassembly<'_>>, Error> {
        let functions = self.functions(function)?;
        let mut lister = Lister::new(&self.code, functions.iter().map(|(_, function)| function.code.len()).sum());
        Ok(functions.into_iter().map(move |(number, function)| Disassembly { listing: lister.list(function), number }))
    }

    /// The functions that are asked for, each with its place among all.
    pub(crate) fn functions(&self, name: Option<&str>) -> Result<Vec<(usize, &Function<'_>)>, Error> {
        let all = self.code.functions.iter().enumerate();
        let is_exact = all.clone().any(|(_, function)| Some(function.name.as_str()) == name);
        let is_meant =
            |function: &Function, name: &str| if is_exact { function.name == name } else { function.is_named(name) };
        let chosen: Vec<_> = all.filter(|(_, function)| name.is_none_or(|name| is_meant(function, name))).collect();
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
