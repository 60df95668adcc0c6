//! The fields of the MODE register: how floats are rounded, flushed and clamped.

use gpudec_ir::Type;

use crate::isa::Isa;
use crate::isa::sets::{GFX9, GFX12};
use crate::program::Setup;

const CLAMPS_NAN: u32 = 1 << 8;
const IEEE: u32 = 1 << 9;
const SATURATES_HALVES: u32 = 1 << 23;
/// The bits above and the two modes for each width, with those that affect only timing and counters. The others turn on
/// traps, index registers or skip instructions.
pub(super) const UNDERSTOOD: u32 = 0x3ff | SATURATES_HALVES | 1 << 24 | 1 << 26;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct ModeRegister(pub u32);

impl ModeRegister {
    /// What a wavefront starts with.
    pub fn of(setup: &Setup, isa: Isa) -> ModeRegister {
        let bit = |position: u32, flag: u32| if setup.resources[0] >> position & 1 == 1 { flag } else { 0 };
        let older = if isa.is(GFX12) { 0 } else { bit(21, CLAMPS_NAN) | bit(23, IEEE) };
        let newer = if isa.is(GFX9.onward()) { bit(26, SATURATES_HALVES) } else { 0 };
        ModeRegister(setup.resources[0] >> 12 & 0xff | older | newer)
    }

    pub fn bits(self) -> u64 {
        self.0.into()
    }

    /// Halves and doubles share their fields, which follow those of floats.
    fn field(self, first: u32, ty: Type) -> u32 {
        self.0 >> (first + if ty == Type::F32 { 0 } else { 2 }) & 3
    }

    pub fn rounds_to_nearest(self, ty: Type) -> bool {
        self.field(0, ty) == 0
    }

    pub fn flushes_inputs(self, ty: Type) -> bool {
        self.field(4, ty) & 1 == 0
    }

    pub fn flushes_results(self, ty: Type) -> bool {
        self.field(4, ty) & 2 == 0
    }

    /// As an instruction sees it that never has denormals.
    pub fn flushing(self) -> ModeRegister {
        ModeRegister(self.0 & !0xf0)
    }

    pub fn clamps_nan(self, isa: Isa) -> bool {
        isa.is(GFX12) || self.0 & CLAMPS_NAN != 0
    }

    pub fn is_ieee(self, isa: Isa) -> bool {
        !isa.is(GFX12) && self.0 & IEEE != 0
    }

    pub fn saturates_halves(self) -> bool {
        self.0 & SATURATES_HALVES != 0
    }
}

/// The modes in `COMPUTE_PGM_RSRC1` that clang gives a kernel unless it is told otherwise.
pub(crate) fn usual_modes(isa: Isa) -> u32 {
    let denormals = if isa.is(GFX9.onward()) { 0xf0 } else { 0xc0 };
    denormals << 12 | if isa.is(GFX12) { 0 } else { 1 << 21 | 1 << 23 }
}
