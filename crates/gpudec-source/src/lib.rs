//! Source code from functions in item form. **Internal: this crate has no stable API.**
//!
//! The way is the same for every language: decide which values get [`variables`], write each block's statements into
//! a [`graph`], [`structure`] that into a [`syntax`] tree, [`tidy`] the tree, and [`declare`] its variables.
//! A language supplies the expressions, as a [`body::Dialect`].

mod body;
mod choices;
mod declare;
mod gaps;
mod graph;
pub mod hlsl;
mod names;
pub mod opencl;
mod print;
mod roles;
mod structure;
mod switches;
mod syntax;
mod tidy;
mod variables;
mod wrap;

pub use gaps::Gap;
