//! Records of little-endian numbers, which are read and written by the same list of sizes.

use std::fmt::Display;

use gpudec_core::{Error, Place, Result};

/// `None` if the bytes are too few.
pub fn read<const N: usize>(bytes: &[u8], sizes: [u8; N]) -> Option<[u64; N]> {
    let mut rest = bytes.get(..length(sizes))?;
    Some(sizes.map(|size| number(rest.split_off(..size.into()).unwrap_or_default())))
}

/// Of at most eight bytes.
pub fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

pub fn write<const N: usize>(numbers: [u64; N], sizes: [u8; N]) -> impl Iterator<Item = u8> {
    numbers.into_iter().zip(sizes).flat_map(|(number, size)| number.to_le_bytes().into_iter().take(size.into()))
}

/// Writes over as many bytes as the number has.
pub fn overwrite(bytes: &mut [u8], number: u64) {
    bytes.iter_mut().zip(number.to_le_bytes()).for_each(|(byte, own)| *byte = own);
}

pub fn length<const N: usize>(sizes: [u8; N]) -> usize {
    sizes.into_iter().map(usize::from).sum()
}

/// Up to its first zero.
pub fn text(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

/// Takes bytes from the front, and knows where they lie in the file.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub rest: &'a [u8],
    pub offset: u64,
}

impl<'a> Reader<'a> {
    pub fn error(&self, cause: impl Display) -> Error {
        Place::Offset(self.offset).error(cause)
    }

    pub fn take(&mut self, length: u64, what: impl Display) -> Result<Reader<'a>> {
        let taken = usize::try_from(length).ok().and_then(|length| self.rest.split_off(..length));
        let taken = taken.ok_or_else(|| {
            self.error(format_args!("{what} needs {length} bytes, but only {} are left", self.rest.len()))
        })?;
        self.offset += length;
        Ok(Reader { rest: taken, offset: self.offset - length })
    }

    pub fn record<const N: usize>(&mut self, sizes: [u8; N], what: &str) -> Result<[u64; N]> {
        Ok(read(self.take(length(sizes) as u64, what)?.rest, sizes).unwrap_or([0; N]))
    }

    /// The bytes at an offset from here.
    pub fn at(mut self, offset: u64, length: u64, what: impl Display) -> Result<Reader<'a>> {
        let skipped = offset.min(self.rest.len() as u64);
        self.take(skipped, "")?;
        Reader { offset: self.offset.saturating_add(offset - skipped), ..self }.take(length, what)
    }
}
