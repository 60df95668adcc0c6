//! Buffers for the printers that `String` and `format!` would slow down. A line always has room after its end, so a short
//! piece is copied as a block of fixed size, with no call and no check, and only its length is counted.

use std::ops::Range;

/// No instruction's text is nearly as long. A longer line would wrap around. Four pieces of any length fit, so the
/// compiler need not wrap the places of a mnemonic and three operands.
const LONGEST_LINE: usize = 1024;
/// Holds the text of nearly every instruction.
const BLOCK: usize = 64;
const LINE_ROOM: usize = LONGEST_LINE + 2 * BLOCK;

#[derive(Clone, Default)]
pub struct Text {
    /// UTF-8 up to `length`.
    bytes: Vec<u8>,
    length: usize,
}

/// The end of a [`Text`], while a short part is added to it.
pub struct Line<'a> {
    bytes: &'a mut [u8; LINE_ROOM],
    length: usize,
}

/// A piece of at most `SIZE` bytes, padded to that.
#[derive(Clone, Copy, Debug)]
pub struct Piece<const SIZE: usize> {
    bytes: [u8; SIZE],
    length: u8,
}

impl<const SIZE: usize> Piece<SIZE> {
    pub const EMPTY: Piece<SIZE> = Piece { bytes: [0; SIZE], length: 0 };
    /// `None` if the text is too long.
    pub fn new(text: &[u8]) -> Option<Piece<SIZE>> {
        let mut piece = Piece { bytes: [0; SIZE], length: text.len() as u8 };
        piece.bytes.get_mut(..text.len())?.copy_from_slice(text);
        Some(piece)
    }

    pub fn as_str(&self) -> &str {
        std::str::from_utf8(&self.bytes[..self.length.into()]).unwrap_or_default()
    }
}

impl Text {
    pub fn with_capacity(capacity: usize) -> Text {
        Text { bytes: vec![0; capacity + LINE_ROOM], length: 0 }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.length
    }

    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    #[inline]
    pub fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    pub fn get(&self, range: Range<usize>) -> &str {
        std::str::from_utf8(&self.bytes[range]).unwrap_or_default()
    }

    pub fn as_str(&self) -> &str {
        self.get(0..self.length)
    }

    #[cold]
    fn grow(&mut self, size: usize) {
        self.bytes.resize((self.length + size).max(self.bytes.len() * 3 / 2), 0);
    }

    pub fn push_str(&mut self, text: &str) {
        if self.length + text.len() > self.bytes.len() {
            self.grow(text.len());
        }
        self.bytes[self.length..][..text.len()].copy_from_slice(text.as_bytes());
        self.length += text.len();
    }

    #[inline(always)]
    pub fn line<T>(&mut self, write: impl FnOnce(&mut Line) -> T) -> T {
        loop {
            if let Some(bytes) = self.bytes[self.length..].first_chunk_mut() {
                let mut line = Line { bytes, length: 0 };
                let result = write(&mut line);
                self.length += line.len();
                return result;
            }
            self.grow(LINE_ROOM);
        }
    }
}

impl<Part: AsRef<str>> Extend<Part> for Text {
    fn extend<Parts: IntoIterator<Item = Part>>(&mut self, parts: Parts) {
        parts.into_iter().for_each(|part| self.push_str(part.as_ref()));
    }
}

impl Line<'_> {
    /// Lends a line that belongs to no text.
    pub(crate) fn scratch<T>(write: impl FnOnce(&mut Line) -> T) -> T {
        write(&mut Line { bytes: &mut [0; LINE_ROOM], length: 0 })
    }

    /// What a function writes on a line of its own, and what it returns.
    pub fn capture<T>(write: impl FnOnce(&mut Line) -> T) -> (String, T) {
        Line::scratch(|line| {
            let result = write(line);
            (String::from_utf8_lossy(line.as_bytes()).into_owned(), result)
        })
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len()]
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.length % LONGEST_LINE
    }

    #[inline(always)]
    fn room<const SIZE: usize>(&mut self) -> &mut [u8] {
        let start = self.len();
        &mut self.bytes[start..start + SIZE]
    }

    #[inline(always)]
    pub fn push_str(&mut self, text: &str) {
        let (start, bytes) = (self.len(), text.as_bytes());
        if let Some(room) = self.bytes.get_mut(start..start + bytes.len()) {
            room.copy_from_slice(bytes);
            self.length += bytes.len();
        }
    }

    #[inline(always)]
    pub fn push_piece<const SIZE: usize>(&mut self, piece: &Piece<SIZE>) {
        self.room::<SIZE>().copy_from_slice(&piece.bytes);
        self.length += usize::from(piece.length);
    }

    /// Copies what was written as a line of another text.
    #[inline(always)]
    pub fn push_part(&mut self, other: &Text, start: usize, length: usize) {
        match other.bytes.get(start..).and_then(|rest| rest.first_chunk::<BLOCK>()) {
            Some(block) if length <= BLOCK => {
                self.room::<BLOCK>().copy_from_slice(block);
                self.length += length;
            }
            _ => self.push_str(other.get(start..start + length)),
        }
    }

    /// Removes so many ASCII letters.
    #[inline(always)]
    pub fn take_back(&mut self, count: usize) {
        self.length = self.length.saturating_sub(count);
    }

    /// Up to eight of one ASCII letter.
    #[inline(always)]
    pub fn push_many(&mut self, letter: u8, count: usize) {
        self.room::<8>().fill(letter & 0x7f);
        self.length += count;
    }

    /// Up to 128.
    #[inline(always)]
    pub fn push_spaces(&mut self, count: usize) {
        if count <= 32 {
            self.room::<32>().fill(b' ')
        } else {
            self.room::<{ 2 * BLOCK }>().fill(b' ')
        }
        self.length += count;
    }

    #[inline(always)]
    pub fn push_decimal(&mut self, number: i64) {
        /// The digits of each number that a register can have, and then how many they are.
        const SMALL: [[u8; 4]; 256] = {
            let (mut all, mut number) = ([[0; 4]; 256], 0);
            while number < 256 {
                let (hundreds, tens, ones) =
                    (b'0' + (number / 100) as u8, b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8);
                all[number] = match number {
                    0..10 => [ones, 0, 0, 1],
                    10..100 => [tens, ones, 0, 2],
                    _ => [hundreds, tens, ones, 3],
                };
                number += 1;
            }
            all
        };
        let Ok(small) = u8::try_from(number) else { return self.push_large(number) };
        let digits = SMALL[usize::from(small)];
        self.room::<4>().copy_from_slice(&digits);
        self.length += usize::from(digits[3]);
    }

    fn push_large(&mut self, number: i64) {
        self.push_str(itoa::Buffer::new().format(number));
    }

    #[inline(always)]
    pub(crate) fn push_ascii<const SIZE: usize>(&mut self, letters: [u8; SIZE]) {
        self.room::<SIZE>().copy_from_slice(&letters);
        self.length += SIZE;
    }

    /// With `0x`, and without leading zeros.
    #[inline(always)]
    pub fn push_hex(&mut self, number: u64) {
        let Ok(word) = u32::try_from(number) else { return self.push_piece(&long_hex(number)) };
        let length = (word | 1).ilog2() / 4 + 1;
        // A byte for each of the eight digits, which are all converted at once.
        let halves = u64::from(word << (32 - 4 * length));
        let halves = (halves | halves << 16) & 0x0000_ffff_0000_ffff;
        let bytes = (halves | halves << 8) & 0x00ff_00ff_00ff_00ff;
        let digits = (bytes | bytes << 4) & 0x0f0f_0f0f_0f0f_0f0f;
        let letters = (digits + 0x0606_0606_0606_0606) >> 4 & 0x0101_0101_0101_0101;
        let room = self.room::<10>();
        room[..2].copy_from_slice(b"0x");
        room[2..]
            .copy_from_slice(&(digits + 0x3030_3030_3030_3030 + letters * u64::from(b'a' - b'9' - 1)).to_be_bytes());
        self.length += 2 + length as usize;
    }
}

#[cold]
fn long_hex(number: u64) -> Piece<18> {
    Piece::new(format!("{number:#x}").as_bytes()).unwrap_or(Piece::EMPTY)
}

impl<Part: AsRef<str>> Extend<Part> for Line<'_> {
    #[inline]
    fn extend<Parts: IntoIterator<Item = Part>>(&mut self, parts: Parts) {
        parts.into_iter().for_each(|part| self.push_str(part.as_ref()));
    }
}

#[test]
fn numbers_are_written_as_the_standard_library_writes_them() {
    let near_powers = (0..63).flat_map(|power| [(1i64 << power) - 1, 1 << power, 0x0123_4567_89ab_cdef >> power]);
    for number in (-20..1100).chain(near_powers) {
        let (text, ()) = Line::capture(|line| {
            line.push_decimal(number);
            line.push_hex(number as u64);
        });
        assert_eq!(text, format!("{number}{number:#x}"));
    }
}
