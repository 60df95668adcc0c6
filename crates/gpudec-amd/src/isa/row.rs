//! The vocabulary of the instruction tables.

use std::ops::Deref;

use super::sets::Sets;
use super::{DataType, Isa, Meaning};

/// At most `N` items, with no pointer.
#[derive(Debug)]
pub struct Short<T, const N: usize> {
    items: [T; N],
    length: u8,
}

impl<T: Copy, const N: usize> Short<T, N> {
    pub const fn new(items: &[T], filler: T) -> Short<T, N> {
        let mut short = Short { items: [filler; N], length: items.len() as u8 };
        short.items.split_at_mut(items.len()).0.copy_from_slice(items);
        short
    }
}

impl<T, const N: usize> Deref for Short<T, N> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items[..self.length.into()]
    }
}

/// One instruction, in all the generations and encodings that have it. It holds no pointer, since the loader would have to
/// fill in each at every start.
#[derive(Debug)]
pub struct Row {
    pub(super) name: Short<u8, 39>,
    pub class: Class,
    pub opcodes: Short<(Sets, u16), 5>,
    /// In the order of the assembly text. The kinds are given where they are not all that the field can hold.
    pub operands: Short<(Slot, DataType, Option<Kinds>), 6>,
    pub traits: Traits,
    pub meaning: Meaning,
}

impl Row {
    pub fn name(&self) -> &str {
        str::from_utf8(&self.name).unwrap_or_default()
    }

    pub fn opcode(&self, isa: Isa) -> Option<u16> {
        self.opcodes.iter().find(|&&(sets, _)| isa.is(sets)).map(|&(_, opcode)| opcode)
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
    Prefetch,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    /// Multiply-adds whose sources are each a half or a float.
    Mixed,
    Mfma,
    SparseMfma,
    /// Joined to the instruction that loads its scales.
    ScaledMfma,
    /// Either half of a dual-issue pair.
    Vopd,
    Vintrp,
    /// Interpolation of halves, which has only the long encoding.
    Vintrp16,
    Vinterp,
    Ldsdir,
    Ds,
    /// With two offsets.
    DsPair,
    DsSwizzle,
    Flat,
    Global,
    Scratch,
    Mubuf,
    Mtbuf,
    Mimg,
    /// Images with a sampler, where those have an encoding of their own.
    Sample,
    Bvh,
    Exp,
}

impl Class {
    /// Whether its instructions run once for the wavefront, whatever EXEC holds. All others read EXEC.
    pub fn is_scalar(self) -> bool {
        use Class::*;
        matches!(self, Sop1 | Sop2 | Sopc | Sopk | Sopp | Smem | Prefetch)
    }

    pub fn is_data_share(self) -> bool {
        matches!(self, Class::Ds | Class::DsPair | Class::DsSwizzle)
    }

    /// Whether modifiers can change how many registers its operands have.
    pub fn has_varying_operands(self) -> bool {
        use Class::*;
        matches!(self, Mfma | ScaledMfma | Flat | Global | Scratch | Mubuf | Mtbuf | Mimg | Sample | Bvh | Exp)
    }
}

/// The part that an operand plays. Each format says which of its fields that is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Slot {
    Dst,
    /// A scalar result of a vector instruction.
    ScalarDst,
    CarryDst,
    /// The old value of an atomic, which is there only if a modifier asks for it.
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
    /// The scalar part of an address.
    Base,
    Offset,
    Data,
    Data1,
    Resource,
    Sampler,
    ScaleA,
    ScaleB,
}

impl Slot {
    pub fn is_written(self) -> bool {
        matches!(self, Slot::Dst | Slot::ScalarDst | Slot::CarryDst | Slot::Returned)
    }

    /// The number of a numbered source.
    pub fn position(self) -> Option<u8> {
        matches!(self, Slot::Src0 | Slot::Src1 | Slot::Src2 | Slot::Src3).then(|| self as u8 - Slot::Src0 as u8)
    }
}

/// What an operand may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kinds {
    /// A scalar register or a constant.
    Scalar,
    /// A scalar register.
    Register,
    Vector,
    VectorOrInline,
    Accumulator,
    /// Anything, and it takes `neg` and `abs` though its type is no single float.
    Floats,
    VectorFloats,
}

bitflags::bitflags! {
    /// Registers that an instruction uses without naming them, and the encodings and modifiers that it can take.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u64 {
        const READS_SCC = 1;
        const SETS_SCC = 1 << 1;
        const READS_VCC = 1 << 2;
        const READS_EXEC = 1 << 3;
        const SETS_EXEC = 1 << 4;
        const READS_M0 = 1 << 5;
        const SETS_M0 = 1 << 6;
        /// The destination is also the last source.
        const READS_DST = 1 << 7;
        /// Some bits or lanes of the destination stay as they were.
        const KEEPS_DST = 1 << 8;
        /// Its first source, or its address, is written too.
        const SWAPS = 1 << 9;
        /// It has no long encoding, and so no suffix.
        const ONE_FORM = 1 << 10;
        const SDWA = 1 << 11;
        /// It has an SDWA form that selects only the source.
        const SDWA_SOURCE = 1 << 12;
        const DPP = 1 << 13;
        const CLAMP = 1 << 14;
        const SCALE = 1 << 15;
        /// `op_sel` chooses the halves of its operands.
        const SELECT = 1 << 16;
        /// The last two bits of `op_sel` choose the destination's byte.
        const SELECT_BYTE = 1 << 17;
        /// It takes a list of the sources to negate.
        const NEGATE = 1 << 18;
        /// `op_sel` says what inactive and missing lanes give.
        const LANE_FLAGS = 1 << 19;
        /// `bound_ctrl` and `fi` say that.
        const FETCH_FLAGS = 1 << 20;
        const BYTE_SOURCE = 1 << 21;
        const BYTE_DST = 1 << 22;
        const TRUTH_TABLE = 1 << 23;
        const INDEX_KEY = 1 << 24;
        const STORES = 1 << 25;
        const ATOMIC = 1 << 26;
        /// With `lds`, it loads into local memory.
        const MAY_FILL_LDS = 1 << 27;
        /// It stores from local memory.
        const FROM_LDS = 1 << 28;
        /// It takes cache modifiers though it has no operands.
        const SCOPED = 1 << 29;
        /// It works only on the global data share.
        const GLOBAL_SHARE = 1 << 30;
        /// An image's coordinates end in a level of detail, or a limit for it.
        const LEVEL = 1 << 31;
        const GRADIENTS = 1 << 32;
        const HALF_GRADIENTS = 1 << 33;
        /// It cannot use the global data share.
        const LOCAL_SHARE = 1 << 34;
        /// It has no spelling with whole registers.
        const ONLY_HALVES = 1 << 35;
    }
}
