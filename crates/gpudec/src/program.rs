use gpudec_amd::Lister;
use gpudec_core::{Place, demangle, is_demangled_as, suggestion};

use crate::{Disassembly, Error, ProgramInfo, shader_info};

pub(crate) enum Code<'a> {
    Amd(Box<gpudec_amd::Program<'a>>),
    DirectX(Box<gpudec_directx::Program<'a>>),
    Intel(Box<gpudec_intel::Program<'a>>),
}

/// The code for one GPU, or one shader. It borrows the bytes that it was read from.
pub struct Program<'a> {
    pub(crate) code: Code<'a>,
    target: String,
}

impl<'a> Program<'a> {
    pub(crate) fn new(code: Code<'a>) -> Program<'a> {
        let target = match &code {
            Code::Amd(code) => code.gpu.to_string(),
            Code::DirectX(code) => code.profile.to_string(),
            Code::Intel(code) => code.device.to_string(),
        };
        Program { target, code }
    }

    /// The GPU, with its features, such as `gfx90a:xnack+` or `tgllp`, or a shader's profile, such as `ps_5_0`.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// Whether it is a DirectX shader, which decompiles to HLSL.
    pub fn is_shader(&self) -> bool {
        matches!(self.code, Code::DirectX(_))
    }

    /// Whether its GPU comes later than another program's in the order of generations.
    pub fn is_newer_than(&self, other: &Program) -> bool {
        match (&self.code, &other.code) {
            (Code::Amd(own), Code::Amd(other)) => own.gpu.rank() > other.gpu.rank(),
            (Code::Intel(own), Code::Intel(other)) => own.device.platform > other.device.platform,
            _ => false,
        }
    }

    /// What was assumed or found amiss in reading it, in words.
    pub fn notes(&self) -> &[String] {
        match &self.code {
            Code::Amd(code) => &code.notes,
            Code::DirectX(code) => &code.notes,
            Code::Intel(code) => &code.notes,
        }
    }

    /// What the program contains.
    pub fn info(&self) -> ProgramInfo {
        match &self.code {
            Code::Amd(code) => code.info(),
            Code::DirectX(code) => {
                let mut info = code.info();
                info.shader = Some(shader_info::of(code));
                info
            }
            Code::Intel(code) => code.info(),
        }
    }

    /// Whether it has a function of this name, as [`Program::disassemble`] takes names, or with `None` any at all.
    pub fn has_function(&self, name: Option<&str>) -> bool {
        self.chosen(name).is_ok()
    }

    /// The instructions of every function, or of those that are named. A name is as in the binary, or demangled; then its
    /// parameters and template arguments may be left out.
    pub fn disassemble(&self, function: Option<&str>) -> Result<impl Iterator<Item = Disassembly<'_>>, Error> {
        let (chosen, mut lister) = (self.chosen(function)?, None);
        Ok(chosen.clone().into_iter().map(move |number| {
            let listing = match &self.code {
                Code::Amd(code) => {
                    let size = || chosen.iter().map(|&number| code.functions[number].code.len()).sum();
                    lister.get_or_insert_with(|| Lister::new(code, size())).list(&code.functions[number])
                }
                Code::DirectX(code) if number == 0 => code.listing(0, &shader_info::of(code).to_string()),
                Code::DirectX(code) => code.listing(number, ""),
                Code::Intel(code) => code.listing(number),
            };
            Disassembly { listing, number }
        }))
    }

    pub(crate) fn function_count(&self) -> usize {
        match &self.code {
            Code::Amd(code) => code.functions.len(),
            Code::DirectX(code) => code.functions.len(),
            Code::Intel(code) => code.functions.len(),
        }
    }

    /// The places of the functions that are asked for.
    pub(crate) fn chosen(&self, name: Option<&str>) -> Result<Vec<usize>, Error> {
        match &self.code {
            Code::Amd(code) => choose(&code.functions, name, |function| &function.name, is_demangled_as),
            Code::Intel(code) => choose(&code.functions, name, |function| &function.name, is_demangled_as),
            Code::DirectX(code) => choose(
                &code.functions,
                name,
                |function| &function.name,
                |own, name| own.starts_with(&format!("?{name}@")),
            ),
        }
    }
}

/// A function's own name comes before any that `is_also_named` accepts.
fn choose<F>(
    functions: &[F],
    name: Option<&str>,
    name_of: fn(&F) -> &str,
    is_also_named: fn(&str, &str) -> bool,
) -> Result<Vec<usize>, Error> {
    let is_exact = functions.iter().any(|function| Some(name_of(function)) == name);
    let is_meant = |function: &F, name: &str| {
        if is_exact { name_of(function) == name } else { is_also_named(name_of(function), name) }
    };
    let chosen: Vec<usize> =
        (0..functions.len()).filter(|&number| name.is_none_or(|name| is_meant(&functions[number], name))).collect();
    match name {
        _ if !chosen.is_empty() => Ok(chosen),
        Some(name) => {
            let help = suggestion(name, functions.iter().map(|function| short_name(name_of(function))));
            let help = help.as_deref().unwrap_or("`gpudec info` lists those that there are");
            Err(Place::Whole.nothing_found(format!("there is no function `{name}`; {help}")))
        }
        None => Err(Place::Whole.nothing_found("the program has no functions")),
    }
}

/// As people type it: demangled, without parameters and template arguments.
fn short_name(name: &str) -> String {
    let short = |whole: String| Some(whole.trim_start_matches("void ").split(['(', '<']).next()?.to_owned());
    demangle(name).and_then(short).unwrap_or_else(|| name.to_owned())
}
