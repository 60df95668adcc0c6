//! Vectors, and their products.

pub mod packs;
pub mod products;
