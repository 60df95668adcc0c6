//! Decompiles and disassembles GPU binaries.
//!
//! Everything here takes bytes and returns values: no function touches a file.
//!
//! ```
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let bytes = std::fs::read("../../samples/blur.hsaco")?;
//! for program in gpudec::read(&bytes, &gpudec::ReadOptions::default())? {
//!     let decompiled = program.decompile(&gpudec::DecompileOptions::default())?;
//!     assert!(decompiled.is_complete());
//!     assert!(decompiled.source.contains("void blur("));
//! }
//! # Ok(())
//! # }
//! ```

#![warn(missing_docs)]

mod decompile;
mod disassembly;
mod program;

pub use decompile::{DecompileOptions, Decompiled, Diagnostic, DiagnosticKind};
pub use disassembly::{Disassembly, Instruction};
pub use gpudec_core::{ArgumentInfo, Error, FunctionInfo, KernelInfo, ProgramInfo};
pub use program::{Program, ReadOptions, read};
