//! The kinds of file that clrxdisasm lists.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ClrxFormat {
    Amdcl2,
    Catalyst,
    Rocm,
    Gallium,
    Raw,
}
