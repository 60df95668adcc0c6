use gpudec_core::{Place, printable};
use gpudec_source::Text;

use crate::program::Code;
use crate::translation::Translation;
use crate::{DecompileOptions, Diagnostic, DiagnosticKind, Error, Program, Statement, shaders, source_map};

/// Some 60 times the largest kernel for hashcat's SHA-512 crypt.
const MOST_FUNCTION_BYTES: u64 = 8 << 20;

/// Source code, and what its reader should know.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Decompiled {
    /// The whole source file.
    pub source: String,
    /// In the order of the functions.
    pub diagnostics: Vec<Diagnostic>,
    /// The source map, if it was asked for, in the order of the lines.
    pub statements: Vec<Statement>,
}

impl Decompiled {
    /// Whether the source has no gaps, and so does what the binary does.
    pub fn is_complete(&self) -> bool {
        self.diagnostics.iter().all(|diagnostic| diagnostic.kind != DiagnosticKind::Gap)
    }
}

pub(crate) fn check_size(functions: &[&gpudec_amd::Function], most: Option<u64>) -> Result<(), Error> {
    let most = most.unwrap_or(MOST_FUNCTION_BYTES);
    let Some(function) = functions.iter().find(|function| function.code.len() as u64 > most) else { return Ok(()) };
    Err(Place::Whole.error(format!(
        "`{}` has {} bytes of code, past the limit of {most} that --max-function raises",
        function.name,
        function.code.len()
    )))
}

impl Program<'_> {
    /// A shader as HLSL, or the kernels as OpenCL C. A function that kernels call is written into them unless it is large.
    /// The others come before them.
    pub fn decompile(&self, options: &DecompileOptions) -> Result<Decompiled, Error> {
        let (text, diagnostics) = self.translate(options)?;
        let (statements, mut source) = (source_map::statements(&text), text.source);
        if options.annotate {
            let functions = self.disassemble(None)?;
            let mut instructions: Vec<u64> =
                functions.flat_map(|own| Vec::from_iter(own.instructions().map(|own| own.address()))).collect();
            instructions.sort_unstable();
            source = source_map::annotate(&source, &statements, &instructions);
        }
        Ok(Decompiled { source, diagnostics, statements })
    }

    fn translate(&self, options: &DecompileOptions) -> Result<(Text, Vec<Diagnostic>), Error> {
        let chosen = self.chosen(options.function.as_deref())?;
        let program = match &self.code {
            Code::Amd(program) => program,
            Code::DirectX(shader) => return shaders::decompile(shader, options),
            Code::Intel(_) => {
                return Err(Place::Whole.error("Intel code can only be disassembled; `gpudec disasm` lists it"));
            }
        };
        let chosen: Vec<_> = chosen.into_iter().map(|number| &program.functions[number]).collect();
        check_size(&chosen, options.most_function_bytes)?;
        let (kernels, others): (Vec<_>, Vec<_>) =
            chosen.into_iter().partition(|function| function.is_kernel() || program.is_raw());
        if let (true, Some(stage)) = (kernels.is_empty(), others.iter().find_map(|function| function.stage.as_ref())) {
            return Err(Place::Whole.error(format!(
                "this is a stage of a pipeline (`{}`), which can be disassembled but not decompiled",
                printable(stage)
            )));
        }
        Translation::run(program, &kernels, &others, options).ok_or_else(|| {
            Place::Whole.error(
                "this is code without a kernel's description or a known calling convention; it can be disassembled",
            )
        })
    }
}
