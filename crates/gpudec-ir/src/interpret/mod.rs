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
mod launch_state;
mod machine;
mod memory;
mod races;
mod region;
mod rows;
mod settings;
pub mod shader;
mod trace;
mod wave;

pub(crate) use self::arithmetic::Arithmetic;
pub(crate) use self::rows::{RowForm, Rows};
pub use argument::Argument;
pub use arithmetic::Noise;
pub use fault::{Cause, Fault, Location, Owner, Race, Site};
pub use image::{Channel, Image};
pub use junk::mix;
pub use lane_calls::{LaneFunction, Lanes};
pub use launch::Launch;
pub use machine::Machine;
pub use memory::Memory;
pub use races::Races;
pub use region::Region;
pub use settings::Settings;
pub use trace::{Comparison, Trace};

use crate::Function;

/// What came of a launch, up to its fault if it had one.
pub struct Outcome {
    pub memory: Memory,
    pub fault: Option<Fault>,
    pub races: Races,
    pub trace: Trace,
    pub steps: u64,
}

/// The buffers' final contents, in the order of the arguments, with `lanes` work-items in lockstep.
pub fn run(function: &Function, launch: &Launch, lanes: usize) -> Result<Vec<Vec<u8>>, Fault> {
    let Outcome { memory, fault, .. } =
        Machine::new(function, |_| None).with_lanes(lanes).run(launch, &Settings::default());
    let buffers = (0..launch.arguments.len()).filter_map(|index| memory.argument(index));
    fault.map_or_else(|| Ok(buffers.map(Region::to_vec).collect()), Err)
}
