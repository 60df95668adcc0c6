//! What all vendors' code has in common. **Internal: this crate has no stable API**, except for the types that the
//! `gpudec` crate exports.

mod details;
mod error;
pub mod graph;
mod info;
mod lines;
mod listing;
mod names;
mod shader_info;
mod text;

pub use details::{Details, Operand, OperandKind, Registers};
pub use error::{Error, Place, Result, inside, printable};
pub use info::{ArgumentInfo, FunctionInfo, KernelInfo, ProgramInfo};
pub use lines::{Lines, SourceLine};
pub use listing::{Entry, Flow, Listing, Machine, Status, Store, Target, TextOptions};
pub use names::demangle;
pub use shader_info::{MemberInfo, ResourceInfo, ShaderInfo, SignatureInfo};
pub use text::{Line, Piece, Text};
