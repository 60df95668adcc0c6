//! Runs a kernel's machine code on the CPU.

pub(crate) mod arguments;
mod array;
pub(crate) mod faults;

use std::sync::LazyLock;

use gpudec_amd::lift::{self, Unset};
use gpudec_core::{Place, printable};
use gpudec_ir::interpret::{self, Cause, Machine, Outcome, Settings};
use gpudec_ir::passes::simplify;
use gpudec_ir::rules::{Phase, Rules, Selection};

use self::arguments::Kernel;
pub use self::arguments::{Argument, Launch};
pub use self::array::Array;
use self::faults::Narrator;
pub use self::faults::{Fault, FaultKind};
use crate::program::Code;
use crate::{Error, Program};

static RULES: LazyLock<Rules> =
    LazyLock::new(|| Rules::new(lift::FRONT.rules, lift::FRONT.traits, &Selection::literal(true)));

/// How to run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// The kernel, unless the program has only one.
    pub function: Option<String>,
    /// The operations after which a group is taken to be endless. By default 100 million.
    pub most_steps: Option<u64>,
    /// As in [`DecompileOptions`](crate::DecompileOptions).
    pub most_function_bytes: Option<u64>,
}

/// What a launch has left in memory, up to its fault if it had one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ran {
    /// The kernel's name in the binary.
    pub function: String,
    /// For each argument that is a buffer or an image of its own, what it holds now.
    pub arrays: Vec<Option<Array>>,
    /// The same for each variable that the launch has set.
    pub variables: Vec<Array>,
    /// A race lets the launch go on to its end, and any other fault stops it.
    pub fault: Option<Fault>,
}

/// What the wavefronts of a kernel do, with no assumption about who made it.
pub(crate) fn machine_code(
    program: &gpudec_amd::Program,
    kernel: &gpudec_amd::Function,
    unset: Unset,
) -> Option<lift::Lifted> {
    let mut lifted = lift::lift_exactly(program, kernel, RULES.at(Phase::Wave), unset)?;
    simplify(&mut lifted.function, RULES.at(Phase::Wave));
    Some(lifted)
}

impl<'a> Program<'a> {
    /// The AMD kernels of a name, or all. There is at least one.
    pub(crate) fn kernels(
        &self,
        name: Option<&str>,
    ) -> Result<(&gpudec_amd::Program<'a>, Vec<&gpudec_amd::Function<'a>>), Error> {
        let program = match &self.code {
            Code::Amd(program) => program,
            Code::DirectX(_) => return Err(Place::Whole.error("a shader cannot be run alone, but `verify` takes it")),
            Code::Intel(_) => return Err(Place::Whole.error("Intel code can only be disassembled")),
        };
        let chosen = self.chosen(name)?.into_iter().map(|number| &program.functions[number]);
        let kernels: Vec<_> = chosen.filter(|function| function.is_kernel() || program.is_raw()).collect();
        if kernels.is_empty() {
            return Err(Place::Whole.nothing_found("there is no kernel here, only functions that kernels call"));
        }
        Ok((program, kernels))
    }

    /// Runs a kernel's machine code, wavefronts in lockstep, and its groups on all cores. An error is a launch that the
    /// kernel does not take.
    pub fn run(&self, launch: &Launch, options: &RunOptions) -> Result<Ran, Error> {
        let (program, kernels) = self.kernels(options.function.as_deref())?;
        let &[function] = kernels.as_slice() else {
            let (count, first) = (kernels.len(), printable(&kernels[0].name));
            return Err(Place::Whole.error(format!("there are {count} kernels, such as `{first}`; --function chooses")));
        };
        let refuse = |cause: String| Place::Whole.error(format!("{}: {cause}", function.name));
        crate::decompile::check_size(&[function], options.most_function_bytes)?;
        let lifted = machine_code(program, function, Unset::Anything)
            .ok_or_else(|| refuse("nothing says how it starts".to_owned()))?;
        let kernel = Kernel { signature: &lifted.function.signature, has_types: function.has_typed_arguments() };
        let arguments = kernel.bind_arguments(&launch.arguments).map_err(refuse)?;
        let bound = interpret::Launch { arguments, ..kernel.bind_grid(launch).map_err(refuse)? };

        let mut settings = Settings { is_parallel: true, ..Settings::default() };
        settings.most_steps = options.most_steps.unwrap_or(settings.most_steps);
        let outcome = run_for_certain(&Machine::new(&lifted.function, |_| None), &bound, &settings);
        let narrator = Narrator { program, kernel, dimensions: bound.dimensions };
        let race = outcome.races.on_hardware.map(|race| narrator.race(&race));
        let array = |(index, argument): (usize, &Argument)| {
            let implicit = if index < kernel.explicit_params() { 0 } else { kernel.signature.implicit_params };
            let (Argument::Array(array) | Argument::Normalized(array) | Argument::Pointee(array)) = argument else {
                return None;
            };
            Some(array.with_bytes(outcome.memory.argument(index + implicit)?.contents()))
        };
        let variables = launch.variables.iter().zip(&bound.variables).map(|((_, array), (name, _))| {
            let mut bytes = array.bytes().to_vec();
            let found = outcome.memory.variables().find(|(part, _)| part.name == *name);
            found.inspect(|(part, region)| region.read(part.offset.into(), &mut bytes));
            array.with_bytes(bytes.into())
        });
        Ok(Ran {
            function: function.name.clone(),
            arrays: launch.arguments.iter().enumerate().map(array).collect(),
            variables: variables.collect(),
            fault: outcome.fault.as_ref().map(|fault| narrator.fault(fault)).or(race),
        })
    }
}

/// A result that rests on a value which only a real runtime supplies is no result.
fn run_for_certain(machine: &Machine, launch: &interpret::Launch, settings: &Settings) -> Outcome {
    let mut outcome = machine.run(launch, settings);
    if let Some((site, cause)) = machine.first_unknown_value() {
        let again = machine.run(launch, &Settings { unknown: 1, ..*settings });
        let is_stray = |fault: &interpret::Fault| matches!(fault.cause, Cause::BadAccess { .. });
        if again.fault != outcome.fault || outcome.fault.is_none() && !again.memory.holds_the_same(&outcome.memory) {
            let site = outcome.fault.filter(is_stray).map_or(site, |fault| fault.site);
            outcome.fault = Some(interpret::Fault { cause: Cause::Meaningless(format!("the kernel {cause}")), site });
        }
    }
    outcome
}
