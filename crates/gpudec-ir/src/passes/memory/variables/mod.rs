//! The variables of an interface, which lifted code reaches by byte offsets.

pub mod appends;
pub mod infer;
pub mod members;
pub mod offsets;
