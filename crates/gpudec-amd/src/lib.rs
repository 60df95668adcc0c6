//! AMD GPU code: the files that hold it, its instruction sets, and its meaning. **Internal: this crate has no stable API.**

mod bindings;
pub mod container;
mod gpu;
pub mod isa;
pub mod lift;
mod listing;
mod program;
mod source_names;

pub use gpu::Gpu;
pub use listing::Lister;
pub use program::{Function, Program};
