//! The files that hold AMD code, told apart by their content.

mod amdcl2;
mod arguments;
mod bundle;
mod catalyst;
mod code_object;
mod dwarf;
mod elf;
mod fields;
mod gallium;
mod image;
mod listing;
mod metadata;
mod pal;
mod placement;
mod setup;
mod wrappers;

use std::borrow::Cow;

use gpudec_core::{Place, Result};

pub use self::wrappers::{Embedded, unwrap};
use crate::program::RAW;
use crate::{Function, Gpu, Program};

impl<'a> Embedded<'a> {
    /// `target` names the GPU for an input that does not.
    pub fn read(self, target: Option<Gpu>) -> Result<Program<'a>> {
        let program = match &self.bytes {
            Cow::Borrowed(bytes) => read(bytes, target),
            Cow::Owned(bytes) => read(bytes, target).map(Program::into_owned),
        };
        let mut program =
            program.map_err(|error| self.inside.iter().fold(error, |error, part| gpudec_core::inside(part, error)))?;
        // A bundle's name for the GPU has the features that old code objects cannot state.
        program.gpu = self.gpu().filter(|named| named.name() == program.gpu.name()).unwrap_or(program.gpu);
        program.inside = self.inside;
        Ok(program)
    }
}

/// A file that wraps no others.
pub fn read(bytes: &[u8], target: Option<Gpu>) -> Result<Program<'_>> {
    if bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(&[0x03, 0x02, 0x23, 0x07]) {
        return Err(Place::Offset(0)
            .nothing_found("this is LLVM bitcode or SPIR-V, which has not been compiled to machine code"));
    }
    if bundle::is_bundle(bytes) {
        return Err(Place::Offset(0).error(format!("the bundle {}", bundle::NESTED)));
    }
    if !bytes.starts_with(&object::elf::ELFMAG) {
        return gallium::read(bytes, target).unwrap_or_else(|| listing::read(bytes, target));
    }
    let image = elf::parse(bytes, 0)?;
    match image.machine {
        object::elf::EM_AMDGPU => {
            let mut program = code_object::read(&image, code_object::gpu(&image)?)?;
            program.debug_file = Cow::Borrowed(if image.section(b".debug_line").is_some() { bytes } else { &[] });
            Ok(program)
        }
        amdcl2::MACHINE => amdcl2::read(&image),
        _ => catalyst::read(&image),
    }
}

/// Bare machine code, as one function at address 0.
pub fn raw(bytes: &[u8], gpu: Gpu) -> Result<Program<'_>> {
    if bytes.is_empty() {
        return Err(Place::Whole.error("the file is empty"));
    }
    Ok(Program::new(RAW, gpu, vec![Function::new(gpu, "raw", 0, bytes, None)]))
}
