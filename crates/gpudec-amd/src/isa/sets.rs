//! The instruction sets, and sets of them. Chips that decode alike share one.

/// A bit for each instruction set, in the order of their generations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sets(u32);

impl Sets {
    pub const COUNT: usize = 20;

    /// From the first of these to the last of those.
    pub const fn to(self, last: Sets) -> Sets {
        Sets((2 << last.0.ilog2()) - (1 << self.0.trailing_zeros()))
    }

    pub const fn or(self, other: Sets) -> Sets {
        Sets(self.0 | other.0)
    }

    pub const fn onward(self) -> Sets {
        self.to(GFX12)
    }

    /// All that come before the first of these.
    pub const fn before(self) -> Sets {
        Sets((1 << self.0.trailing_zeros()) - 1)
    }
}

pub const GFX6: Sets = Sets(1);
pub const GFX7: Sets = Sets(1 << 1);
pub const GFX803: Sets = Sets(1 << 2);
pub const GFX810: Sets = Sets(1 << 3);
pub const GFX9_GENERIC: Sets = Sets(1 << 4);
pub const GFX900: Sets = Sets(1 << 5);
pub const GFX904: Sets = Sets(1 << 6);
pub const GFX906: Sets = Sets(1 << 7);
pub const GFX908: Sets = Sets(1 << 8);
pub const GFX90A: Sets = Sets(1 << 9);
pub const GFX94_GENERIC: Sets = Sets(1 << 10);
pub const GFX942: Sets = Sets(1 << 11);
pub const GFX950: Sets = Sets(1 << 12);
pub const GFX1010: Sets = Sets(1 << 13);
pub const GFX1011: Sets = Sets(1 << 14);
pub const GFX1013: Sets = Sets(1 << 15);
pub const GFX103: Sets = Sets(1 << 16);
pub const GFX110: Sets = Sets(1 << 17);
pub const GFX115: Sets = Sets(1 << 18);
pub const GFX12: Sets = Sets(1 << 19);

pub const GFX8: Sets = GFX803.to(GFX810);
/// Vega and CDNA.
pub const GFX9: Sets = GFX9_GENERIC.to(GFX950);
/// CDNA 3 and 4.
pub const GFX94: Sets = GFX94_GENERIC.to(GFX950);
pub const GFX101: Sets = GFX1010.to(GFX1013);
pub const GFX10: Sets = GFX1010.to(GFX103);
pub const GFX11: Sets = GFX110.to(GFX115);

pub const ALL: Sets = GFX6.onward();
pub const GFX6_7: Sets = GFX6.to(GFX7);
pub const GFX8_9: Sets = GFX8.to(GFX9);
pub const RDNA: Sets = GFX10.onward();
/// From CDNA 2 on, memory instructions reach the accumulation registers, and vector pairs start at even numbers.
pub const UNIFIED_REGISTERS: Sets = GFX90A.to(GFX950);

/// All that decoding depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Isa {
    set: Sets,
    wave_size: u8,
}

impl Isa {
    pub(crate) fn new(set: Sets) -> Isa {
        Isa { set, wave_size: 64 }.with_wave_size(32)
    }

    /// Only RDNA has a choice.
    pub fn with_wave_size(self, lanes: u32) -> Isa {
        Isa { wave_size: if lanes == 32 && self.is(RDNA) { 32 } else { 64 }, ..self }
    }

    pub fn wave_size(self) -> u32 {
        self.wave_size.into()
    }

    pub(crate) fn is(self, sets: Sets) -> bool {
        self.set.0 & sets.0 != 0
    }

    /// Less than twice [`Sets::COUNT`].
    pub(super) fn number(self) -> usize {
        self.set.0.trailing_zeros() as usize * 2 + usize::from(self.wave_size / 64)
    }
}
