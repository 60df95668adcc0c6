//! The files that hold AMD code, told apart by their content.

mod amdcl2;
mod arguments;
mod clrx;
mod elf;
mod hsa;
mod metadata;
mod setup;

use std::borrow::Cow;

use gpudec_core::{Place, Result};

use crate::{Function, Gpu, Program};

/// `target` names the GPU for an input that does not.
pub fn read(bytes: &[u8], target: Option<Gpu>) -> Result<Program<'_>> {
    if bytes.is_empty() {
        return Err(Place::Whole.error("the file is empty"));
    }
    if !bytes.starts_with(&object::elf::ELFMAG) {
        return clrx::read(bytes, target);
    }
    let elf = elf::Elf::parse(bytes, 0)?;
    match elf.machine() {
        object::elf::EM_AMDGPU => hsa::read(&elf),
        amdcl2::MACHINE => amdcl2::read(&elf),
        other => Err(Place::Offset(18)
            .error(format!("this ELF file is for machine {other}, and is no HSA code object or AMD OpenCL 2 binary"))),
    }
}

/// Bare machine code, as one function at address 0.
pub fn raw(bytes: &[u8], gpu: Gpu) -> Result<Program<'_>> {
    if bytes.is_empty() {
        return Err(Place::Whole.error("the file is empty"));
    }
    let functions = vec![Function { name: "raw".to_owned(), address: 0, code: Cow::Borrowed(bytes), kernel: None }];
    Ok(Program {
        container: "raw code".to_owned(),
        gpu,
        functions,
        data: Default::default(),
        relocations: Default::default(),
    })
}

/// Little-endian fields of a structure that lies at a place in the file.
#[derive(Clone, Copy)]
struct Fields<'a> {
    bytes: &'a [u8],
    place: Place,
    what: &'static str,
}

impl<'a> Fields<'a> {
    fn slice(&self, offset: u64, length: u64) -> Result<&'a [u8]> {
        let range = usize::try_from(offset).ok().zip(usize::try_from(length).ok());
        range
            .and_then(|(offset, length)| self.bytes.get(offset..)?.get(..length))
            .ok_or_else(|| self.error("is cut short"))
    }

    fn number(&self, offset: u64, length: u64) -> Result<u64> {
        self.slice(offset, length).map(gpudec_ir::little_endian)
    }

    fn u32(&self, offset: u64) -> Result<u32> {
        Ok(self.number(offset, 4)? as u32)
    }

    fn error(&self, fault: &str) -> gpudec_core::Error {
        self.place.error(format!("{} {fault}", self.what))
    }
}
