//! Reads the fields of a structure, and says where one is cut short.

use gpudec_core::{Place, Result};

/// Little-endian fields of a structure that lies at a place in the file.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    pub bytes: &'a [u8],
    pub place: Place,
    pub what: &'static str,
}

impl<'a> Fields<'a> {
    pub fn slice(&self, offset: u64, length: u64) -> Result<&'a [u8]> {
        let range = usize::try_from(offset).ok().zip(usize::try_from(length).ok());
        range
            .and_then(|(offset, length)| self.bytes.get(offset..)?.get(..length))
            .ok_or_else(|| self.error("is cut short"))
    }

    pub fn number(&self, offset: u64, length: u64) -> Result<u64> {
        self.slice(offset, length).map(gpudec_ir::little_endian)
    }

    pub fn u32(&self, offset: u64) -> Result<u32> {
        Ok(self.number(offset, 4)? as u32)
    }

    pub fn error(&self, fault: &str) -> gpudec_core::Error {
        self.place.error(format!("{} {fault}", self.what))
    }
}
