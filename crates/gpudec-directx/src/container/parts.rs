//! A container's named parts, and its checksum.

use gpudec_core::Result;

use crate::bytes::Bytes;

pub(super) const MAGIC: &[u8] = b"DXBC";

/// The checksum covers what follows it.
const CHECKED_FROM: usize = 20;

pub(crate) struct Container<'a> {
    pub whole: Bytes<'a>,
    pub parts: Vec<Bytes<'a>>,
}

impl<'a> Container<'a> {
    /// More bytes may follow it.
    pub fn read(bytes: Bytes<'a>) -> Result<Container<'a>> {
        let [size, count] = bytes.words(24)?;
        let whole = bytes.slice(0, bytes.data.len().min(size as usize))?;
        let part = |entry: usize| {
            let start = whole.word(entry)? as usize;
            let [name, length] = whole.words(start)?;
            Bytes { part: Some(name.to_le_bytes()), ..whole }.slice(start + 8, length as usize)
        };
        let parts = whole.table(32, count, 4)?.map(part).collect::<Result<_>>()?;
        match whole.data.len() {
            length if length < size as usize => {
                Err(bytes.error(24, format_args!("the container claims {size} bytes, but only {length} are there")))
            }
            _ => Ok(Container { whole, parts }),
        }
    }

    /// The first that has one of these names.
    pub fn part(&self, names: &[&[u8; 4]]) -> Option<Bytes<'a>> {
        self.parts.iter().copied().find(|part| names.iter().any(|&&name| part.part == Some(name)))
    }

    pub fn code(&self) -> Option<Bytes<'a>> {
        self.part(&[b"DXIL", b"SHEX", b"SHDR"])
    }

    /// A shader that was never signed has one byte sixteen times instead.
    pub fn has_wrong_checksum(&self) -> bool {
        let (header, checked) = self.whole.data.split_at(CHECKED_FROM);
        let stored = &header[MAGIC.len()..];
        stored.iter().any(|&byte| byte != stored[0]) && checksum(checked).as_flattened() != stored
    }
}

/// MD5, except for where the last block holds the length.
fn checksum(data: &[u8]) -> [[u8; 4]; 4] {
    let mut state = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476];
    let ((blocks, rest), bits) = (data.as_chunks(), (data.len() as u32).wrapping_mul(8));
    let (mut tail, is_long) = ([[0; 64]; 2], rest.len() >= 56);
    let (block, start) = if is_long { (0, 0) } else { (1, 4) };
    tail[block][start..][..rest.len()].copy_from_slice(rest);
    tail[block][start + rest.len()] = 0x80;
    tail[1][..4].copy_from_slice(&bits.to_le_bytes());
    tail[1][60..].copy_from_slice(&(bits >> 2 | 1).to_le_bytes());
    md5::block_api::compress(&mut state, blocks);
    md5::block_api::compress(&mut state, &tail[block..]);
    state.map(u32::to_le_bytes)
}
