//! Gaps and notes about what was decompiled.

use std::fmt;

use gpudec_core::printable;

/// Something about one function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub kind: DiagnosticKind,
    /// The function's name in the binary.
    pub function: String,
    /// The instruction that it is about, if any.
    pub address: Option<u64>,
    /// In words, which may change between releases.
    pub message: String,
}

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DiagnosticKind {
    /// The source calls an undeclared `unsupported_...` function here, and does not compile.
    Gap,
    /// The source is complete nonetheless.
    Note,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", printable(&self.function))?;
        self.address.map_or(Ok(()), |address| write!(f, " at {address:#x}"))?;
        write!(f, ": {}", printable(&self.message))
    }
}
