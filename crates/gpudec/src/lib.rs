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
//! A kernel's machine code runs on the CPU, alone or beside what it decompiles to:
//!
//! ```
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let bytes = std::fs::read("../../samples/gravity.hsaco")?;
//! let program = &gpudec::read(&bytes, &gpudec::ReadOptions::default())?.programs[0];
//! let bodies = [0.0f32, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 1.0].map(f32::to_le_bytes).concat();
//! let bodies = gpudec::Argument::Array(gpudec::Array::new("<f4", &[2, 4], bodies));
//! let mut launch = gpudec::Launch::default();
//! (launch.global, launch.local, launch.arguments) = (vec![2], vec![2], vec![bodies.clone(), bodies, "2".parse()?]);
//! let ran = program.run(&launch, &gpudec::RunOptions::default())?;
//! assert_eq!(ran.arrays[1].as_ref().unwrap().bytes()[..4], 1.0f32.to_le_bytes());
//!
//! program.verify(&[], &gpudec::VerifyOptions::default(), &mut |verdict, _| {
//!     assert_eq!(verdict.agreement, gpudec::Agreement::Same);
//! })?;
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
mod diagnostic;
mod disassembly;
mod found;
mod intel;
mod options;
mod program;
mod read;
mod rebuild;
mod run;
mod shader_info;
mod shaders;
mod source_map;
mod translation;
mod verify;

pub use decompile::Decompiled;
pub use diagnostic::{Diagnostic, DiagnosticKind};
pub use disassembly::{Disassembly, GraphFormat, Instruction, explain, write_graph};
pub use gpudec_core::graph::{Block, Edge};
pub use gpudec_core::{
    ArgumentInfo, Details, Error, Flow, FunctionInfo, KernelInfo, MemberInfo, Operand, OperandKind, ProgramInfo,
    Registers, ResourceInfo, ShaderInfo, SignatureInfo, SourceLine, TextOptions, TokenInfo, Vendor,
};
pub use options::{DecompileOptions, ReadOptions};
pub use program::Program;
pub use read::{Contents, Extracted, Unreadable, extract, read};
pub use run::{Argument, Array, Fault, FaultKind, Launch, Ran, RunOptions};
pub use source_map::Statement;
pub use verify::{Agreement, Verdict, VerifyOptions};
