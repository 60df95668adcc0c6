//! What all vendors' code has in common. **Internal: this crate has no stable API**, except for the types that the
//! `gpudec` crate exports.

mod details;
mod error;
pub mod graph;
mod hex_text;
mod info;
mod lines;
mod listing;
mod names;
mod shader_info;
mod text;

pub use details::{Details, Operand, OperandKind, Registers};
pub use error::{Error, Place, Result, inside, printable};
pub use hex_text::hex_bytes;
pub use info::{ArgumentInfo, FunctionInfo, KernelInfo, ProgramInfo, TokenInfo, Vendor};
pub use lines::{Lines, SourceLine};
pub use listing::{Entry, Flow, Listing, Machine, Status, Store, Target, TextOptions, symbol};
pub use names::{demangle, is_demangled_as, suggestion};
pub use shader_info::{MemberInfo, ResourceInfo, ShaderInfo, SignatureInfo};
pub use text::{Line, Piece, Text};
