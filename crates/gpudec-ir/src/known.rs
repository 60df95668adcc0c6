//! What is known of an integer's bits and size.

use crate::Type;
use crate::types::low_bits;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Known {
    /// Bits that are certainly clear, including all those beyond the width.
    pub zeros: u64,
    /// Bits that are certainly set. Read as a number, they are also a lower bound.
    pub ones: u64,
    /// An unsigned upper bound.
    pub max: u64,
    /// How many of the top bits are certainly equal.
    pub sign_bits: u32,
}

impl Known {
    pub(crate) const NOTHING: Known = Known { zeros: 0, ones: 0, max: u64::MAX, sign_bits: 1 };

    pub(crate) fn bits(zeros: u64, ones: u64) -> Known {
        Known { zeros, ones, ..Known::NOTHING }
    }

    pub(crate) fn at_most(max: u64) -> Known {
        Known { max, ..Known::NOTHING }
    }

    /// Bits that may be set.
    pub fn possible(self) -> u64 {
        !self.zeros
    }

    pub fn constant(self) -> Option<u64> {
        (self.possible() == self.ones).then_some(self.ones)
    }

    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// How many of the lowest bits are known, one way or the other.
    pub fn fixed_low_bits(self) -> u32 {
        (self.zeros | self.ones).trailing_ones()
    }

    pub fn is_non_negative(self, ty: Type) -> bool {
        self.max < ty.sign_bit()
    }

    /// The bounds of the value read as a signed number.
    pub fn signed_range(self, ty: Type) -> (i64, i64) {
        if self.is_non_negative(ty) {
            return (self.ones as i64, self.max as i64);
        }
        if let Some(bits) = self.constant() {
            return (ty.signed(bits), ty.signed(bits));
        }
        let max = low_bits(ty.bits().saturating_sub(self.sign_bits)) as i64;
        (-max - 1, max)
    }

    /// What holds of both.
    pub(crate) fn join(self, other: Known) -> Known {
        let (max, sign_bits) = (self.max.max(other.max), self.sign_bits.min(other.sign_bits));
        Known { zeros: self.zeros & other.zeros, ones: self.ones & other.ones, max, sign_bits }
    }

    /// Lets each fact sharpen the others.
    #[inline]
    pub(crate) fn settle(self, ty: Type) -> Known {
        let max = self.max.min(self.possible() & ty.mask());
        let zeros = self.zeros | !low_bits(64 - max.leading_zeros());
        let (ones, spare) = (self.ones & ty.mask(), 64 - ty.bits().max(1));
        let leading = (zeros << spare).leading_ones().max((ones << spare).leading_ones());
        Known { zeros, ones, max, sign_bits: self.sign_bits.max(leading).clamp(1, ty.bits().max(1)) }
    }
}
