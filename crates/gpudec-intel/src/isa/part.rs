//! The parts of an instruction that a mistake may be in.

/// The part of an instruction that cannot be encoded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InstructionPart {
    Predicate,
    Channels,
    Condition,
    Destination,
    Source(usize),
    Extended,
    Descriptor,
    Options,
}
