//! The formats of every class, in one sequence.

use super::{Format, graphics, memory, scalar, vector};

pub fn formats() -> impl Iterator<Item = &'static Format> {
    [scalar::FORMATS, graphics::FORMATS]
        .into_iter()
        .chain(vector::FORMATS.iter().chain(memory::FORMATS).copied())
        .flatten()
}
