//! Source code from functions in item form. **Internal: this crate has no stable API.**
//!
//! The way is the same for every language: decide which values get [`variables`], write each block's statements into
//! a [`graph`], [`structure`] that into a [`syntax`] tree, [`tidy`] the tree, and [`declare`] its variables.
//! A language supplies the expressions, as a [`body::Dialect`].

mod body;
mod declare;
mod graph;
mod names;
pub mod opencl;
mod print;
mod structure;
mod syntax;
mod tidy;
mod variables;

/// A place where the output calls an undeclared function, because the binary could not be translated there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    /// The address of the instruction.
    pub origin: u64,
    pub cause: String,
}
