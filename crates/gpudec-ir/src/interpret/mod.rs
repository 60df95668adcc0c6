//! Runs a function over a grid. It is behind `run` and `verify`, and is the oracle of every pass.
//!
//! In wave form all lanes follow each branch, and a mask says which are active. In item form lanes part at a branch and
//! meet again as early as they can; those that leave a loop wait for the rest at its exit.

mod access;
mod argument;
mod arithmetic;
mod builtins;
mod code;
mod fault;
mod groups;
mod image;
mod images;
mod junk;
mod lane_calls;
mod lanes;
mod launch;
mod memory;
mod races;
mod region;
mod rows;
pub mod shader;
mod storage;
mod trace;
mod wave;

pub(crate) use self::arithmetic::Arithmetic;
pub(crate) use self::rows::{RowForm, Rows, each_lane};
pub use argument::Argument;
pub use arithmetic::Noise;
use code::Code;
pub use fault::{Cause, Fault, Location, Owner, Race, Site};
pub use image::{Channel, Image};
pub use junk::mix;
pub use lane_calls::{LaneFunction, Lanes};
pub use launch::Launch;
pub use memory::Memory;
pub use races::Races;
pub use region::Region;
pub use trace::{Comparison, Trace};

use crate::{Function, Op};

/// How a launch is run. None of it changes what a correct kernel writes, apart from rounding.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Chooses the order of groups, of wavefronts, and of the lanes of an atomic. With zero they go by their numbers.
    pub order: u64,
    /// Chooses what registers and memory hold before they are set.
    pub junk: u64,
    /// Chooses the values that the function cannot express.
    pub unknown: u64,
    pub noise: Option<Noise>,
    /// How many operations the wavefronts of one group may run.
    pub most_steps: u64,
    /// How many bytes of its buffers a launch may touch.
    pub most_bytes: u64,
    pub is_parallel: bool,
    pub is_traced: bool,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            order: 0,
            junk: 0,
            unknown: 0,
            noise: None,
            most_steps: 100_000_000,
            most_bytes: u64::MAX,
            is_parallel: false,
            is_traced: false,
        }
    }
}

/// What came of a launch, up to its fault if it had one.
pub struct Outcome {
    pub memory: Memory,
    pub fault: Option<Fault>,
    pub races: Races,
    pub trace: Trace,
    pub steps: u64,
}

/// A kernel, ready for any number of launches.
pub struct Machine<'a> {
    /// The kernel, and then the functions that it calls.
    codes: Vec<Code<'a>>,
    /// Those that are in lockstep here, and in a wavefront.
    lanes: usize,
    wave_size: usize,
    is_shader: bool,
}

impl<'a> Machine<'a> {
    /// `callees` are the functions that [`Op::Invoke`] may name.
    pub fn new(kernel: &'a Function, callees: impl Fn(&str) -> Option<&'a Function>) -> Machine<'a> {
        let mut codes = vec![Code::new(kernel)];
        let mut next = 0;
        while let Some(caller) = codes.get(next).map(|code| code.function) {
            for callee in caller.signature.callees.values().filter_map(|callee| callees(&callee.name)) {
                if codes.iter().all(|code| code.function.signature.name != callee.signature.name) {
                    codes.push(Code::new(callee));
                }
            }
            next += 1;
        }
        let lanes = kernel.signature.wave_size.map_or(rows::MOST_LANES, |lanes| lanes as usize);
        Machine { codes, lanes, wave_size: lanes, is_shader: false }
    }

    /// With so many work-items in lockstep, in place of a wavefront.
    pub fn with_lanes(self, lanes: usize) -> Machine<'a> {
        Machine { lanes: lanes.clamp(1, rows::MOST_LANES), ..self }
    }

    pub fn kernel(&self) -> &'a Function {
        self.codes[0].function
    }

    /// Whether some access may be meant to see another work-item's, so that the two are not reported as a race.
    pub fn has_polls(&self) -> bool {
        self.codes.iter().flat_map(|code| &code.steps).any(|step| step.polls || matches!(step.op, Op::Atomic(_)))
    }

    /// A value that the kernel cannot express and that might reach a result, with why.
    pub fn first_unknown_value(&self) -> Option<(Site, &'a str)> {
        let (kernel, value) = (self.kernel(), self.codes[0].first_unknown_value()?);
        let Op::Opaque(note) = kernel[value].op else { return None };
        Some((Site { origin: kernel[value].origin, item: [0; 3] }, &kernel.signature.notes[note].cause))
    }
}

/// The buffers' final contents, in the order of the arguments, with `lanes` work-items in lockstep.
pub fn run(function: &Function, launch: &Launch, lanes: usize) -> Result<Vec<Vec<u8>>, Fault> {
    let Outcome { memory, fault, .. } =
        Machine::new(function, |_| None).with_lanes(lanes).run(launch, &Settings::default());
    let buffers = (0..launch.arguments.len()).filter_map(|index| memory.argument(index));
    fault.map_or_else(|| Ok(buffers.map(Region::to_vec).collect()), Err)
}
