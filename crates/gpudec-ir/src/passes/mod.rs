//! The way from lifted code to the program of one work-item, with typed memory. [`STAGES`] gives the order.

mod control;
mod driver;
mod idioms;
mod lanes;
mod memory;
mod ordering;
mod pass;
mod simplify;
mod stages;
mod values;
mod wave;

pub use control::limits::MOST_LOOP_NESTING;
pub use driver::{Front, Observer, Pipeline};
pub use idioms::routines::routine::{Anchor, Arguments, Callable, Routine};
pub use memory::launch_data::read_fixed;
pub use pass::{Language, Pass, Remark};
pub use simplify::simplify;
pub use stages::{Hook, STAGES};
pub use wave::rounds::has_break;
