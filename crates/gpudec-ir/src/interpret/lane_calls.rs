//! What a vendor's function across lanes is given, and what it gives.

use crate::Type;

/// The arguments of a call in all the lanes of a wavefront.
pub struct Lanes<'a> {
    pub name: &'a str,
    pub result: Type,
    pub types: Vec<Type>,
    pub wave_size: usize,
    /// A bit for each lane that takes part.
    pub active: u64,
    /// Takes the numbers of an argument, a lane and a component.
    pub bits: &'a dyn Fn(usize, usize, usize) -> u64,
}

/// Gives one component of a call's result in one lane, or `None` for a form whose meaning is not known.
pub type LaneFunction = fn(&Lanes, usize, usize) -> Option<u64>;
