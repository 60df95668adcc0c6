//! The numbers of the kinds of block.

pub const MODULE: u64 = 8;
pub const ATTRIBUTE_GROUPS: u64 = 10;
pub const CONSTANTS: u64 = 11;
pub const BODY: u64 = 12;
pub const NAMES: u64 = 14;
pub const METADATA: u64 = 15;
pub const TYPES: u64 = 17;
pub const ATTACHMENTS: u64 = 16;
