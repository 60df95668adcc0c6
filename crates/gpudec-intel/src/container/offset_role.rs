//! The reasons for which a container points into code.

/// What an offset into a kernel's code is for, which decides how it follows an edit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum OffsetRole {
    /// It lies in an instruction that the driver patches.
    Relocation,
    /// Something starts or ends there.
    Boundary,
    /// A thread may start there.
    Entry,
}
