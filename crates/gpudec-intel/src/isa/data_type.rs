//! The types of operands.

use strum::{EnumString, IntoStaticStr};

/// Named as after an operand's colon.
#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Type {
    U1,
    S1,
    U2,
    S2,
    U4,
    S4,
    Ub,
    B,
    Uw,
    W,
    Ud,
    D,
    Uq,
    Q,
    Bf8,
    Hf8,
    Bf,
    Hf,
    Tf32,
    F,
    Df,
    /// The accumulator's own precision.
    Nf,
    /// Eight numbers of four bits.
    Uv,
    V,
    /// Four floats of eight bits.
    Vf,
}

impl Type {
    pub fn bits(self) -> u32 {
        use Type::*;
        match self {
            U1 | S1 => 1,
            U2 | S2 => 2,
            U4 | S4 => 4,
            Ub | B | Bf8 | Hf8 => 8,
            Uw | W | Bf | Hf => 16,
            Ud | D | Tf32 | F | Nf | Uv | V | Vf => 32,
            Uq | Q | Df => 64,
        }
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn is_signed_integer(self) -> bool {
        matches!(self, Type::S1 | Type::S2 | Type::S4 | Type::B | Type::W | Type::D | Type::Q)
    }

    pub fn sign_extend(self, bits: u64) -> i64 {
        (bits << (64 - self.bits())) as i64 >> (64 - self.bits())
    }
}
