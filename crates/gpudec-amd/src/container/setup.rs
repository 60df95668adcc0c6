//! The two structures that say how a kernel is started.

use gpudec_core::Result;

use super::fields::Fields;
use crate::Gpu;
use crate::isa::sets::{Isa, RDNA, UNIFIED_REGISTERS};
use crate::program::Setup;

const ENTRY_OFFSET: u64 = 16;

/// With `COMPUTE_PGM_RSRC1`, and the register counts that it allocates.
pub(super) fn with_resources(mut setup: Setup, resources: u32, isa: Isa) -> Setup {
    let granule = if isa.is(UNIFIED_REGISTERS) || isa.is(RDNA) && setup.is_wave32 { 8 } else { 4 };
    setup.resources[0] = resources;
    setup.scalar_registers = if isa.is(RDNA) { 106 } else { ((resources >> 6 & 15) + 1) * 8 };
    setup.vector_registers = ((resources & 63) + 1) * granule;
    setup
}

/// The 64-byte kernel descriptor of code objects from version 3 on.
pub(super) fn from_descriptor(fields: Fields, isa: Isa) -> Result<Setup> {
    let (properties, preload) = (fields.number(56, 2)?, fields.number(58, 2)? as u32);
    let setup = Setup {
        resources: [0, fields.u32(52)?],
        user_registers: properties as u16 & 0x7f,
        is_wave32: properties >> 10 & 1 == 1,
        has_dynamic_stack: properties >> 11 & 1 == 1,
        preloaded_words: preload & 0x7f,
        preloaded_from: preload >> 7,
        local_bytes: fields.u32(0)?,
        private_bytes: fields.u32(4)?,
        ..Setup::default()
    };
    Ok(with_resources(setup, fields.u32(48)?, isa))
}

/// The 256-byte `amd_kernel_code_t` before the code. Also returns where the code starts, counted from there.
pub(super) fn from_header(fields: Fields) -> Result<(Setup, u64)> {
    let properties = fields.u32(56)?;
    let setup = Setup {
        resources: [fields.u32(48)?, fields.u32(52)?],
        user_registers: properties as u16 & 0x3ff,
        is_wave32: properties >> 10 & 1 == 1,
        has_dynamic_stack: properties >> 20 & 1 == 1,
        local_bytes: fields.u32(64)?,
        private_bytes: fields.u32(60)?,
        scalar_registers: fields.number(84, 2)? as u32,
        vector_registers: fields.number(86, 2)? as u32,
        ..Setup::default()
    };
    Ok((setup, fields.number(ENTRY_OFFSET, 8)?))
}

/// The GPU in the note that gives an instruction set's version.
pub(super) fn gpu_from_note(note: Fields) -> Result<Gpu> {
    let name = format!("gfx{}{}{:x}", note.u32(4)?, note.u32(8)?, note.u32(12)?);
    Gpu::named(&name).map_err(|cause| note.place.error(cause))
}

/// Whether a kernel starts with such a header, by its version and the offset of its code.
pub(super) fn has_header(kernel: Fields) -> bool {
    kernel.u32(0) == Ok(1) && kernel.number(ENTRY_OFFSET, 8) == Ok(256)
}
