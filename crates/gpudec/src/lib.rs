//! Decompiles and disassembles GPU binaries.
//!
//! Everything here takes bytes and returns values: no function touches a file.
//!
//! ```
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let bytes = std::fs::read("../../samples/blur.hsaco")?;
//! for program in gpudec::read(&bytes, &gpudec::ReadOptions::default())?.programs {
//!     let decompiled = program.decompile(&gpudec::DecompileOptions::default())?;
//!     assert!(decompiled.is_complete());
//!     assert!(decompiled.source.contains("void blur("));
//!
//!     for function in program.disassemble(Some("blur"))? {
//!         let branch = function.instructions().find(|instruction| instruction.flow() == gpudec::Flow::Branch).unwrap();
//!         assert!(branch.target() > Some(branch.address()));
//!     }
//! }
//! # Ok(())
//! # }
//! ```
//!
//! Bare machine code needs the name of its GPU:
//!
//! ```
//! let mut options = gpudec::ReadOptions::default();
//! (options.target, options.raw) = (Some("gfx900".to_owned()), true);
//! let contents = gpudec::read(&[0x00, 0x00, 0x81, 0xbf], &options)?;
//! let function = contents.programs[0].disassemble(None)?.next().unwrap();
//! assert_eq!(function.instructions().next().unwrap().text(), "s_endpgm");
//! # Ok::<(), gpudec::Error>(())
//! ```

#![warn(missing_docs)]

mod decompile;
mod disassembly;
mod intel;
mod program;
mod read;
mod shaders;
mod translation;

pub use decompile::{DecompileOptions, Decompiled, Diagnostic, DiagnosticKind};
pub use disassembly::{Disassembly, GraphFormat, Instruction, explain, write_graph};
pub use gpudec_core::graph::{Block, Edge};
pub use gpudec_core::{
    ArgumentInfo, Details, Error, Flow, FunctionInfo, KernelInfo, MemberInfo, Operand, OperandKind, ProgramInfo,
    Registers, ResourceInfo, ShaderInfo, SignatureInfo, SourceLine, TextOptions, TokenInfo, Vendor,
};
pub use program::Program;
pub use read::{Contents, Extracted, ReadOptions, Unreadable, extract, read};
