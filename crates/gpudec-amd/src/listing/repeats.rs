//! Remembers the texts of recent instructions that are not plain. Waits, spills and the like repeat bit for bit.

use gpudec_core::{Piece, Status};

use super::control::Control;
use crate::isa::Isa;

const MOST_REPEATS: usize = 1 << 12;
/// For each repeat, so that few share one.
const PLACES: usize = 4;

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

pub(super) struct Repeats {
    /// By an instruction's hash, the index of the last repeat that had it.
    places: Vec<u16>,
    /// Once there are `most`, the oldest gives way.
    repeats: Vec<Repeat>,
    most: usize,
    added: usize,
}

impl Repeats {
    pub fn new(code_bytes: usize) -> Repeats {
        let most = (code_bytes / 512).next_power_of_two().min(MOST_REPEATS);
        Repeats { places: vec![u16::MAX; PLACES * most], repeats: Vec::with_capacity(most), most, added: 0 }
    }

    /// The instruction that code of this length starts with, if that starts with these bits.
    #[inline]
    pub fn find(&self, isa: Isa, bits: u64, length: usize) -> Option<&Repeat> {
        let repeat = self.repeats.get(usize::from(self.places[self.place(bits)]))?;
        let is_same = (bits ^ repeat.bits) << (64 - 8 * repeat.size) == 0 && repeat.isa == isa;
        (is_same && usize::from(repeat.size) <= length).then_some(repeat)
    }

    pub fn add(&mut self, repeat: Repeat) {
        let (place, index) = (self.place(repeat.bits), self.added & (self.most - 1));
        self.places[place] = index as u16;
        self.added += 1;
        match self.repeats.get_mut(index) {
            Some(oldest) => *oldest = repeat,
            None => self.repeats.push(repeat),
        }
    }

    /// The second word counts if the first looks as if there is one; a wrong guess only costs time.
    #[inline]
    fn place(&self, bits: u64) -> usize {
        let has_second = (bits as u32 >> 30 == 3) | (bits as u8 >= 0xf9);
        let key = if has_second { bits } else { bits & u64::from(u32::MAX) };
        ((key ^ key >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize & (self.places.len() - 1)
    }
}
