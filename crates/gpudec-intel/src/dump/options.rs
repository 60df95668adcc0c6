//! How a binary is dumped or rebuilt.

use super::definitions::Definitions;
use crate::Device;

#[derive(Default)]
pub struct Options {
    /// In place of the one that the binary names.
    pub device: Option<Device>,
    pub definitions: Definitions,
    /// Code that is kept as bytes is dumped without its padding, and rebuilt code gets none.
    pub ignores_padding: bool,
    /// All code is kept as bytes.
    pub skips_listings: bool,
}
