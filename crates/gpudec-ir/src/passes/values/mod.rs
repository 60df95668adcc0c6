//! Registers hold words. These passes give values the types that they had.

pub mod approximations;
pub mod floats;
pub mod halves;
pub mod pairs;
pub mod truths;
