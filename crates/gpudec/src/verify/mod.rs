//! Holds a binary against its decompiled form, or against another binary, by running both.

mod comparison;
mod data;
mod interface;
mod kernels;
mod launches;
mod options;
mod profile;
mod replay;
mod shaders;
mod verdict;

use gpudec_core::Place;

pub use self::options::VerifyOptions;
pub use self::verdict::{Agreement, Verdict};
use crate::program::Code;
use crate::{Error, Program};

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
