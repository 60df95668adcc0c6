//! Bits that stand for what is undefined or left to chance.

/// What is undefined: a correct program ignores it, and it is unlikely to be right by chance.
pub(super) const JUNK: u64 = 0xdead_beef_dead_beef;

/// Some seeds give numbers near zero, which take other ways through comparisons.
pub(super) fn junk_bits(seed: u64) -> u64 {
    (mix(seed) as i64 >> [63, 0, 0, 60, 0, 56, 0, 48][seed as usize % 8]) as u64
}

/// Stirs the bits of a number.
pub fn mix(number: u64) -> u64 {
    let stir = |bits: u64| (bits ^ bits >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    let bits = stir(stir(number.wrapping_add(0x9e37_79b9_7f4a_7c15)));
    bits ^ bits >> 32
}
