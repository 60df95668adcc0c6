//! From what a wavefront does to what one of its lanes does.

pub mod idle_bits;
pub mod lockstep;
pub mod masks;
pub mod rounds;
pub mod skips;
pub mod unequal_sides;
pub mod unmask;
pub mod waits;
pub mod waking;
