//! The types of operands.

use super::Immediate;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataType {
    I8,
    U8,
    I16,
    U16,
    /// Sixteen bits that are no float, though constants for them are halves.
    B16,
    F16,
    Bf16,
    I24,
    U24,
    I32,
    U32,
    F32,
    I64,
    U64,
    F64,
    I16x2,
    U16x2,
    F16x2,
    /// Two halves, which are both the same if they come from an inline constant.
    F16Twice,
    Bf16x2,
    U32x2,
    F32x2,
    /// A bit for each lane.
    Mask,
    /// So many registers.
    Words(u8),
    Doubles(u8),
    /// So many halves, each in a register of its own unless the GPU packs them.
    Halves(u8),
    /// So many registers in a wavefront of 32, and of 64.
    Matrix(u8, u8),
    /// A matrix of floats of 8, 6 or 4 bits, as a modifier says.
    Minifloats,
    /// A register for each of `idxen` and `offen`.
    BufferAddress,
    /// A place in an image, after so many other arguments.
    Coordinates(u8),
    /// The registers of a node, an extent and the last part; an origin and a direction lie before that.
    Ray(u8, u8, u8),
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
        matches!(self, DataType::F16 | DataType::Bf16 | DataType::F32 | DataType::F64)
    }

    pub fn is_signed(self) -> bool {
        use DataType::*;
        matches!(self, I8 | I16 | I24 | I32 | I64 | I16x2)
    }

    /// The width of the types whose width is fixed.
    pub fn bits(self) -> u32 {
        use DataType::*;
        match self {
            I8 | U8 => 8,
            I16 | U16 | B16 | F16 | Bf16 => 16,
            I64 | U64 | F64 | U32x2 | F32x2 | Mask => 64,
            Words(count) => 32 * u32::from(count),
            Doubles(count) => 64 * u32::from(count),
            _ => 32,
        }
    }
}

/// Which sixteen bits a 16-bit operand is, where the instruction can choose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Half {
    NoChoice,
    Low,
    High,
}
