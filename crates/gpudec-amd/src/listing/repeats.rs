//! Remembers the texts of recent instructions that are not plain. Waits, spills and the like repeat bit for bit.

use gpudec_core::{Piece, Status};

use super::control::Control;
use crate::isa::Isa;

const MOST_PLACES: usize = 1 << 12;

#[derive(Clone, Copy)]
pub(super) struct Repeat {
    pub isa: Isa,
    /// Its first two words, of which a short one uses only the first.
    pub bits: u64,
    pub size: u8,
    pub status: Status,
    pub control: Control,
    pub may_change_address: bool,
    pub text: Piece<80>,
}

impl Repeat {
    /// Whether code of this length, which starts with these bits, starts with this instruction.
    #[inline]
    pub fn is_of(&self, isa: Isa, bits: u64, length: usize) -> bool {
        (bits ^ self.bits) << (64 - 8 * self.size) == 0 && usize::from(self.size) <= length && self.isa == isa
    }
}

/// Each instruction has one place, by its hash.
pub(super) struct Repeats(Vec<Option<Repeat>>);

impl Repeats {
    pub fn new(code_bytes: usize) -> Repeats {
        Repeats(vec![None; (code_bytes / 512).next_power_of_two().min(MOST_PLACES)])
    }

    /// The second word counts if the first looks as if there is one; a wrong guess only costs time.
    #[inline]
    pub fn place(&mut self, bits: u64) -> &mut Option<Repeat> {
        let has_second = (bits as u32 >> 30 == 3) | (bits as u8 >= 0xf9);
        let key = if has_second { bits } else { bits & u64::from(u32::MAX) };
        let index = ((key ^ key >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize & (self.0.len() - 1);
        &mut self.0[index]
    }
}
