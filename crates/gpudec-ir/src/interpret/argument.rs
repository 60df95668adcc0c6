//! What a host passes to a kernel.

use std::sync::Arc;

use super::Image;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// The bytes of a number, a vector or a struct.
    Value(Vec<u8>),
    /// In global or constant memory. The bytes repeat until they fill the size.
    Buffer {
        bytes: Arc<[u8]>,
        size: u64,
    },
    /// The buffer that an earlier argument has.
    Alias(usize),
    /// So many bytes of local memory.
    Local(u32),
    Image(Image),
    /// A word of flags, as for a constant sampler.
    Sampler(u32),
}

impl Argument {
    pub fn buffer(bytes: impl Into<Arc<[u8]>>) -> Argument {
        let bytes = bytes.into();
        Argument::Buffer { size: bytes.len() as u64, bytes }
    }
}
