//! Places in an instruction's first four words.

/// Up to three runs of bits, each as its lowest bit and its width. The first holds the low part of the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits([(u8, u8); 3]);

pub const fn bits(low: u8, width: u8) -> Bits {
    Bits([(low, width), (0, 0), (0, 0)])
}

pub const fn bit(position: u8) -> Bits {
    bits(position, 1)
}

/// Holds only zero.
pub const NO_BITS: Bits = bits(0, 0);

const fn ones(count: u32) -> u32 {
    ((1u64 << count) - 1) as u32
}

impl Bits {
    /// With one more run, for the next part of the value.
    pub const fn then(mut self, upper: Bits) -> Bits {
        self.0[if self.0[1].1 == 0 { 1 } else { 2 }] = upper.0[0];
        self
    }

    /// At most so many of the lowest bits of the value.
    pub fn first(self, mut count: u8) -> Bits {
        Bits(self.0.map(|(low, width)| {
            let kept = width.min(count);
            count -= kept;
            (low, kept)
        }))
    }

    pub fn runs(self) -> impl Iterator<Item = (u8, u8)> {
        self.0.into_iter().filter(|run| run.1 > 0)
    }

    pub const fn width(self) -> u32 {
        (self.0[0].1 + self.0[1].1 + self.0[2].1) as u32
    }

    pub const fn largest(self) -> u32 {
        ones(self.width())
    }

    /// No run crosses the middle of the four words.
    #[inline(always)]
    pub fn get(self, word: u128) -> u32 {
        let run = |(low, width): (u8, u8)| {
            (if low < 64 { word as u64 } else { (word >> 64) as u64 } >> (low % 64)) as u32 & ones(width.into())
        };
        let [first, second, third] = self.0;
        if second.1 == 0 { run(first) } else { run(first) | (run(second) | run(third) << second.1) << first.1 }
    }

    /// Drops what does not fit.
    pub const fn place(self, value: u32) -> u128 {
        let (mut rest, mut word, mut index) = (value as u64, 0, 0);
        while index < 3 {
            let (low, width) = self.0[index];
            word |= ((rest as u32 & ones(width as u32)) as u128) << low;
            (rest, index) = (rest >> width, index + 1);
        }
        word
    }

    pub fn put(self, value: u32) -> Option<u128> {
        (value <= self.largest()).then_some(self.place(value))
    }

    pub const fn mask(self) -> u128 {
        self.place(u32::MAX)
    }

    /// A value of these bits, with its top bit as the sign.
    pub fn signed(self, value: u32) -> i32 {
        (value << (32 - self.width())) as i32 >> (32 - self.width())
    }

    /// The value of these bits that is read as this signed number.
    pub fn wrap(self, number: i32) -> Option<u32> {
        Some(number as u32 & self.largest()).filter(|&value| self.signed(value) == number)
    }
}
