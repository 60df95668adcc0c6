//! What all vendors' code has in common. **Internal: this crate has no stable API**, except for the types that the
//! `gpudec` crate exports.

mod error;
mod info;
mod listing;

pub use error::{Error, Place, Result, printable};
pub use info::{ArgumentInfo, FunctionInfo, KernelInfo, ProgramInfo};
pub use listing::{Instruction, Listing};
