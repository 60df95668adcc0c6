//! Intel's GPU binaries: containers, the instruction sets of the execution units, and the dump folders of `ocloc`.
//! **Internal: this crate has no stable API.**

pub mod container;
mod device;
pub mod dump;
pub mod isa;
mod listing;
mod program;

pub use device::{Device, Platform};
pub use program::{Function, Program};
