use std::collections::BTreeSet;
use std::fmt;

use gpudec_amd::lift;
use gpudec_core::{Place, demangle, printable};
use gpudec_ir::passes::{self, Rules};
use gpudec_ir::rules::Stage;
use gpudec_source::opencl::Unit;

use rayon::prelude::*;

use crate::{Error, Program};

const BATCH_PER_THREAD: usize = 4;

/// How to decompile.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DecompileOptions {
    /// Only the kernel of this name.
    pub function: Option<String>,
    /// Leave divisions, rotations and the like as the instructions that compute them.
    pub literal: bool,
    /// Follow each statement with the address that it comes from.
    pub annotate: bool,
}

/// Source code, and what its reader should know.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Decompiled {
    /// The whole source file.
    pub source: String,
    /// In the order of the functions.
    pub diagnostics: Vec<Diagnostic>,
}

impl Decompiled {
    /// Whether the source has no gaps, and so does what the binary does.
    pub fn is_complete(&self) -> bool {
        self.diagnostics.iter().all(|diagnostic| diagnostic.kind != DiagnosticKind::Gap)
    }
}

/// Something about one function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub kind: DiagnosticKind,
    /// The function's name in the binary.
    pub function: String,
    /// The instruction that it is about, if any.
    pub address: Option<u64>,
    /// In words, which may change between releases.
    pub message: String,
}

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DiagnosticKind {
    /// The source calls an undeclared `unsupported_...` function here, and does not compile.
    Gap,
    /// The source is complete nonetheless.
    Note,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", printable(&self.function))?;
        self.address.map_or(Ok(()), |address| write!(f, " at {address:#x}"))?;
        write!(f, ": {}", printable(&self.message))
    }
}

impl Program<'_> {
    /// The kernels as OpenCL C, with the functions that they call written into them.
    pub fn decompile(&self, options: &DecompileOptions) -> Result<Decompiled, Error> {
        let program = &self.code;
        let chosen = self.functions(options.function.as_deref())?.into_iter().map(|(_, function)| function);
        let (kernels, others): (Vec<_>, Vec<_>) = chosen.partition(|function| function.is_kernel() || program.is_raw());
        if let (true, Some(stage)) = (kernels.is_empty(), others.iter().find_map(|function| function.stage.as_ref())) {
            return Err(Place::Whole.error(format!(
                "this is a stage of a pipeline (`{}`), which can be disassembled but not decompiled",
                printable(stage)
            )));
        }
        if kernels.is_empty() {
            return Err(Place::Whole.error("only kernels can be decompiled, and this is code without a kernel's description; it can be disassembled"));
        }
        let rules = Rules::new(lift::RULES, |rule| !(options.literal && rule.stage == Stage::Idiom));
        let mut unit = Unit::new(kernels.iter().map(|kernel| kernel.name.as_str()), options.annotate);
        let (mut diagnostics, mut inlined) = (Vec::new(), BTreeSet::new());
        let mut report = |kind: DiagnosticKind, function: &str, address: Option<u64>, message: String| {
            let message =
                address.map_or(message.clone(), |address| format!("{}: {message}", program.describe(address)));
            diagnostics.push(Diagnostic { kind, function: function.to_owned(), address, message });
        };
        let raise = |&kernel| {
            let mut lifted = lift::lift(program, kernel, &rules.wave)?;
            let remarks = passes::raise(&mut lifted.function, &rules, &mut |_, _| {});
            Some((kernel, lifted, remarks))
        };
        // Writing shares names and tables between the kernels, so it keeps their order. Batches bound the memory.
        let batches = kernels.chunks(BATCH_PER_THREAD * rayon::current_num_threads());
        for (kernel, lifted, remarks) in
            batches.flat_map(|batch| batch.par_iter().filter_map(raise).collect::<Vec<_>>())
        {
            inlined.extend(lifted.callees);
            lifted
                .assumptions
                .into_iter()
                .for_each(|assumption| report(DiagnosticKind::Note, &kernel.name, None, assumption));
            for remark in remarks {
                report(DiagnosticKind::Note, &kernel.name, Some(remark.origin), remark.message.to_owned());
            }
            let written = unit
                .add_kernel(&lifted.function, demangle(&kernel.name).as_deref(), &|address| program.describe(address));
            if written.name != kernel.name {
                report(
                    DiagnosticKind::Note,
                    &kernel.name,
                    None,
                    format!("renamed `{}`, since OpenCL C cannot take its name", written.name),
                );
            }
            written
                .gaps
                .into_iter()
                .for_each(|gap| report(DiagnosticKind::Gap, &kernel.name, Some(gap.origin), gap.cause));
        }
        // Clang keeps a callable copy of each kernel, which would say nothing new.
        for function in others.into_iter().filter(|function| !function.name.starts_with("__clang_ocl_kern_imp_")) {
            let fate = if inlined.contains(&function.address) {
                "written into its callers"
            } else if function.stage.is_some() {
                "left out, since a graphics stage can only be disassembled"
            } else {
                "left out, since no kernel calls it"
            };
            report(DiagnosticKind::Note, &function.name, None, fate.to_owned());
        }
        Ok(Decompiled { source: unit.finish(), diagnostics })
    }
}
