//! The vocabulary of the instruction tables.

use super::Meaning;
use super::immediates::Immediate;
use crate::Generations;

/// One instruction, in all the generations and encodings that have it.
#[derive(Debug)]
pub struct Row {
    pub name: &'static str,
    pub class: Class,
    pub opcodes: &'static [(Generations, u16)],
    /// In the order of the assembly text.
    pub operands: &'static [(Slot, DataType)],
    pub traits: Traits,
    pub meaning: Meaning,
}

impl Row {
    pub fn opcode(&self, generation: Generations) -> Option<u16> {
        self.opcodes.iter().find(|(generations, _)| generations.contains(generation)).map(|&(_, opcode)| opcode)
    }

    pub fn has(&self, slot: Slot) -> bool {
        self.operands.iter().any(|operand| operand.0 == slot)
    }
}

/// Instructions that share an opcode space and the same modifiers. Several formats may carry one class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vintrp,
    /// Interpolation of halves, which has only the long encoding.
    Vintrp16,
    Ds,
    /// With two offsets.
    DsPair,
    DsSwizzle,
    Flat,
    Mubuf,
    Mtbuf,
    Mimg,
    Exp,
}

impl Class {
    /// Whether its instructions run once for the wavefront, whatever EXEC holds. All others read EXEC.
    pub fn is_scalar(self) -> bool {
        matches!(self, Class::Sop1 | Class::Sop2 | Class::Sopc | Class::Sopk | Class::Sopp | Class::Smem)
    }
}

/// The part that an operand plays. Each format says which of its fields that is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Dst,
    /// A scalar result of a vector instruction.
    ScalarDst,
    CarryDst,
    /// The old value of an atomic, which is there only with `glc`.
    Returned,
    Src0,
    Src1,
    Src2,
    Src3,
    MaskSrc,
    /// A literal that is always there.
    Constant,
    Imm,
    Address,
    Offset,
    Data,
    Data1,
    Resource,
    Sampler,
}

impl Slot {
    pub fn is_written(self) -> bool {
        matches!(self, Slot::Dst | Slot::ScalarDst | Slot::CarryDst | Slot::Returned)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataType {
    I8,
    U8,
    I16,
    U16,
    F16,
    I24,
    U24,
    I32,
    U32,
    F32,
    I64,
    U64,
    F64,
    /// A bit for each lane.
    Mask,
    /// So many registers.
    Words(u8),
    /// So many halves, each in a register of its own unless the GPU packs them.
    Halves(u8),
    /// A register for each of `idxen` and `offen`.
    BufferAddress,
    /// A register for each bit of `dmask`.
    Texels,
    /// Four registers, whatever `dmask` says.
    Gathered,
    /// A register, if its bit of the export's mask is set.
    Exported,
    Number(Immediate),
}

impl DataType {
    pub fn is_float(self) -> bool {
        matches!(self, DataType::F16 | DataType::F32 | DataType::F64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, DataType::I8 | DataType::I16 | DataType::I24 | DataType::I32 | DataType::I64)
    }

    /// The width of the types whose width is fixed.
    pub fn bits(self) -> u32 {
        match self {
            DataType::I8 | DataType::U8 => 8,
            DataType::I16 | DataType::U16 | DataType::F16 => 16,
            DataType::I64 | DataType::U64 | DataType::F64 | DataType::Mask => 64,
            DataType::Words(count) => 32 * u32::from(count),
            _ => 32,
        }
    }
}

bitflags::bitflags! {
    /// Registers that an instruction uses without naming them, and limits on its encodings.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u16 {
        const READS_SCC = 1;
        const SETS_SCC = 1 << 1;
        const READS_VCC = 1 << 2;
        const READS_EXEC = 1 << 3;
        const SETS_EXEC = 1 << 4;
        const READS_M0 = 1 << 5;
        const SETS_M0 = 1 << 6;
        /// The destination is also the last source.
        const READS_DST = 1 << 7;
        /// It has only its class's own encoding, and so no suffix.
        const ONE_FORM = 1 << 8;
        /// It has no SDWA or DPP form, though its operands would allow one.
        const NO_EXTENSIONS = 1 << 9;
        /// Its integer sources take `neg` and `abs` as floats do.
        const FLOAT_MODIFIERS = 1 << 10;
    }
}
