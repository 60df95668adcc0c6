//! Holds a binary against its decompiled form, or against another binary, by running both.

mod comparison;
mod data;
mod interface;
mod kernels;
mod launches;
mod profile;
mod replay;
mod shaders;

use std::fmt;

use gpudec_core::{Place, printable};

use crate::program::Code;
use crate::{Error, Launch, Program};

/// The least share of a function's instructions that must have run for it to pass.
const LEAST_COVERAGE: f64 = 0.5;

/// How to verify.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct VerifyOptions {
    /// Only the kernel of this name.
    pub function: Option<String>,
    /// As in [`DecompileOptions`](crate::DecompileOptions).
    pub literal: bool,
    /// Another seed makes up other launches.
    pub seed: u64,
    /// What is not to be made up: the grid if `global` is set, the arguments if there are any, and the variables.
    pub launch: Launch,
    /// The operations after which a group is taken to be endless. By default that grows until launches end.
    pub most_steps: Option<u64>,
    /// As in [`DecompileOptions`](crate::DecompileOptions).
    pub most_function_bytes: Option<u64>,
}

/// What came of one kernel or shader.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verdict {
    /// Its name in the first binary.
    pub function: String,
    /// Whether the two sides agree.
    pub agreement: Agreement,
    /// The share of the first side's instructions that ran in launches on which both agreed, from 0 to 1.
    pub coverage: f64,
    /// How many such launches there were.
    pub launches: usize,
    /// The first difference, or why nothing can be said. In words, which may change between releases.
    pub detail: String,
    /// A launch on which two kernels differ, for [`Program::run`].
    pub counterexample: Option<Launch>,
}

/// Whether the two sides of a [`Verdict`] agree, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    /// They wrote something, the same on every launch, and enough of the code ran.
    Same,
    /// Too little could be compared.
    Unknown,
    /// In what they write, or in what a host relies on.
    Different,
}

impl Verdict {
    fn new(function: &str, agreement: Agreement, detail: impl Into<String>) -> Verdict {
        let (function, detail) = (function.to_owned(), detail.into());
        Verdict { function, agreement, coverage: 0.0, launches: 0, detail, counterexample: None }
    }

    fn cannot_run(function: &str, cause: gpudec_source::meaning::Invalid) -> Verdict {
        Verdict::new(function, Agreement::Unknown, format!("the source cannot be run: {cause}"))
    }

    /// When no launch has shown a difference. `obstacle` is what kept most of the others from counting.
    fn without_difference(function: &str, coverage: f64, launches: usize, obstacle: Option<&str>) -> Verdict {
        let (agreement, detail) = match (launches, obstacle) {
            (1.., _) if coverage >= LEAST_COVERAGE => (Agreement::Same, String::new()),
            (1.., None) => (Agreement::Unknown, "too little of the code ran".to_owned()),
            (1.., Some(obstacle)) => (Agreement::Unknown, format!("too little ran, and in other launches {obstacle}")),
            (0, _) => (Agreement::Unknown, obstacle.unwrap_or("nothing was written").to_owned()),
        };
        Verdict { coverage, launches, ..Verdict::new(function, agreement, detail) }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = ["same", "unknown", "differs"][self.agreement as usize];
        write!(f, "{word:7} {}: {}% of the code ran", printable(&self.function), (100.0 * self.coverage) as u32)?;
        write!(f, " in {} launch{}", self.launches, if self.launches == 1 { "" } else { "es" })?;
        if self.detail.is_empty() { Ok(()) } else { write!(f, "; {}", printable(&self.detail)) }
    }
}

impl Program<'_> {
    /// Runs each kernel beside its namesake in `others`, or a shader beside the first of them. Without any, it runs beside
    /// the syntax tree of what [`Program::decompile`] writes, under its language's rules. `report` gets the verdicts in order, each with how many
    /// there will be.
    pub fn verify(
        &self,
        others: &[&Program],
        options: &VerifyOptions,
        report: &mut dyn FnMut(Verdict, usize),
    ) -> Result<(), Error> {
        if others.iter().any(|other| other.is_shader() != self.is_shader()) {
            return Err(Place::Whole.error("a shader cannot be held against a kernel"));
        }
        if let Some(shader) = self.as_shader() {
            self.chosen(options.function.as_deref())?;
            let other = others.first().and_then(|other| other.as_shader());
            return shaders::verify(shader, other, options).map(|verdict| report(verdict, 1));
        }
        let mut namesakes = kernels::Namesakes::new();
        for other in others {
            match other.kernels(None) {
                Ok((program, kernels)) => namesakes.extend(kernels.into_iter().map(|own| (&*own.name, (program, own)))),
                Err(error) if error.is_nothing_found() => {}
                Err(error) => return Err(error),
            }
        }
        let (program, kernels) = self.kernels(options.function.as_deref())?;
        kernels::verify(program, &kernels, (!others.is_empty()).then_some(&namesakes), options, report)
    }

    fn as_shader(&self) -> Option<&gpudec_directx::Program<'_>> {
        if let Code::DirectX(shader) = &self.code { Some(shader) } else { None }
    }
}
