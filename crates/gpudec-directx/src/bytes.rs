//! Reading numbers and names at offsets that the input chooses.

use std::fmt::Display;

use gpudec_core::{Error, Place, Result};

const LONGEST_NAME: usize = 1024;

/// A stretch of the input that knows where it lies, so that its errors can say so.
#[derive(Clone, Copy)]
pub struct Bytes<'a> {
    pub data: &'a [u8],
    pub start: usize,
    /// The four letters of the part that it lies in.
    pub part: Option<[u8; 4]>,
}

impl<'a> Bytes<'a> {
    pub fn new(data: &'a [u8], start: usize) -> Bytes<'a> {
        Bytes { data, start, part: None }
    }

    pub fn error(&self, at: usize, cause: impl Display) -> Error {
        let part = self.part.map_or(String::new(), |name| format!("in the {} part, ", name.escape_ascii()));
        Place::Offset(self.start.saturating_add(at) as u64).error(format!("{part}{cause}"))
    }

    pub fn slice(&self, at: usize, length: usize) -> Result<Bytes<'a>> {
        let left = self.data.len().saturating_sub(at);
        match self.data.get(at..).and_then(|rest| rest.get(..length)) {
            Some(data) => Ok(Bytes { data, start: self.start + at, ..*self }),
            None => Err(self.error(at, format_args!("{length} bytes are needed, but only {left} are left"))),
        }
    }

    pub fn from(&self, at: usize) -> Result<Bytes<'a>> {
        self.slice(at, self.data.len().saturating_sub(at))
    }

    pub fn words<const N: usize>(&self, at: usize) -> Result<[u32; N]> {
        let words = self.slice(at, 4 * N)?.data.as_chunks().0;
        Ok(std::array::from_fn(|index| u32::from_le_bytes(words[index])))
    }

    pub fn word(&self, at: usize) -> Result<u32> {
        Ok(self.words::<1>(at)?[0])
    }

    /// The start of each record of a table, all of which lies in these bytes.
    pub fn table(&self, at: u32, count: u32, size: usize) -> Result<impl Iterator<Item = usize> + use<>> {
        let at = if count == 0 { 0 } else { at as usize };
        let length = self.slice(at, size.saturating_mul(count as usize))?.data.len();
        Ok((at..at + length).step_by(size))
    }

    /// It ends at a zero.
    pub fn name(&self, at: u32) -> Result<String> {
        let rest = self.from(at as usize)?.data;
        let length = rest.iter().take(LONGEST_NAME).position(|&byte| byte == 0);
        let length = length.ok_or_else(|| self.error(at as usize, "a name has no end"))?;
        Ok(String::from_utf8_lossy(&rest[..length]).into_owned())
    }
}

/// `count` bits of a word, from bit `low` on.
pub fn field(word: u32, low: u32, count: u32) -> u32 {
    word >> low & ((1 << count) - 1)
}

/// The word at a position in a list of words with spaces between, or the number itself where the list has `-` or ends.
pub fn nth_word(words: &str, position: u32) -> String {
    let word = words.split(' ').nth(position as usize).filter(|&word| word != "-");
    word.map_or_else(|| position.to_string(), str::to_owned)
}
