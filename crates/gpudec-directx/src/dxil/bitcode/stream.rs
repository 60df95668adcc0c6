//! LLVM's bitstream: nested blocks of records, which abbreviations make short.

use std::rc::Rc;

use gpudec_core::{Error, Result};
use rustc_hash::FxHashMap;

use crate::bytes::Bytes;

/// The block that defines abbreviations for other blocks.
const BLOCK_INFO: u64 = 0;
/// Literals take no bits, so this bounds how many fields a bit can stand for.
const MOST_PIECES: u64 = 64;
const LETTERS: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

#[derive(Clone, Copy)]
enum AbbreviationOperand {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    /// Of the piece after it.
    Array,
    Letter,
    Blob,
}

type Abbreviation = Rc<[AbbreviationOperand]>;

struct OpenBlock {
    id: u64,
    width: u32,
    /// How many of its abbreviations are those that all blocks of its kind have.
    inherited: usize,
    abbreviations: Vec<Abbreviation>,
}

pub enum StreamEntry {
    /// The caller enters or skips it.
    Block(u64),
    /// Its fields are in [`Stream::fields`].
    Record(u64),
}

pub struct Stream<'a> {
    bytes: Bytes<'a>,
    /// In bits.
    position: usize,
    scopes: Vec<OpenBlock>,
    shared: FxHashMap<u64, Vec<Abbreviation>>,
    pub fields: Vec<u64>,
}

impl<'a> Stream<'a> {
    pub fn new(bytes: Bytes<'a>) -> Result<Stream<'a>> {
        match bytes.data.starts_with(b"BC\xc0\xde") {
            true => {
                Ok(Stream { bytes, position: 32, scopes: Vec::new(), shared: FxHashMap::default(), fields: Vec::new() })
            }
            false => Err(bytes.error(0, "this is not LLVM's bitcode")),
        }
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        self.bytes.error(self.position / 8, cause)
    }

    /// At most 32.
    fn fixed(&mut self, width: u32) -> Result<u64> {
        if self.position + width as usize > self.bytes.data.len() * 8 {
            return Err(self.error("the bitcode is cut off"));
        }
        let rest = &self.bytes.data[self.position / 8..];
        let word = rest.first_chunk().map_or_else(|| gpudec_ir::little_endian(rest), |&word| u64::from_le_bytes(word));
        let bits = word >> (self.position % 8) & ((1 << width) - 1);
        self.position += width as usize;
        Ok(bits)
    }

    fn variable(&mut self, width: u32) -> Result<u64> {
        let (mut number, more) = (0, 1 << (width - 1));
        for shift in (0..64).step_by(width as usize - 1) {
            let chunk = self.fixed(width)?;
            number |= (chunk & (more - 1)) << shift;
            if chunk & more == 0 {
                return Ok(number);
            }
        }
        Err(self.error("a number has more than 64 bits"))
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    /// The width of a block's abbreviation numbers, and its words.
    fn header(&mut self) -> Result<(u64, u64)> {
        let width = self.variable(4)?;
        self.align();
        Ok((width, self.fixed(32)?))
    }

    pub fn enter(&mut self, id: u64) -> Result<()> {
        let width = Some(self.header()?.0)
            .filter(|width| (2..=32).contains(width))
            .ok_or_else(|| self.error("a block has no valid width"))?;
        let inherited = self.shared.get(&id).map_or(0, Vec::len);
        self.scopes.push(OpenBlock { id, width: width as u32, inherited, abbreviations: Vec::new() });
        Ok(())
    }

    pub fn skip(&mut self) -> Result<()> {
        let words = self.header()?.1 as usize;
        self.position += 8 * self.bytes.slice(self.position / 8, words.saturating_mul(4))?.data.len();
        Ok(())
    }

    fn abbreviation(&mut self) -> Result<Abbreviation> {
        let count = Some(self.variable(5)?)
            .filter(|&count| count <= MOST_PIECES)
            .ok_or_else(|| self.error("an abbreviation is too long"))?;
        let piece = |_| {
            if self.fixed(1)? == 1 {
                return Ok(AbbreviationOperand::Literal(self.variable(8)?));
            }
            let kind = self.fixed(3)?;
            Ok(match (kind, if matches!(kind, 1 | 2) { self.variable(5)? } else { 0 }) {
                (1 | 2, 0) => AbbreviationOperand::Literal(0),
                (1, width @ ..=32) => AbbreviationOperand::Fixed(width as u32),
                (2, width @ 2..=32) => AbbreviationOperand::Variable(width as u32),
                (3, _) => AbbreviationOperand::Array,
                (4, _) => AbbreviationOperand::Letter,
                (5, _) => AbbreviationOperand::Blob,
                _ => return Err(self.error("an abbreviation has a field of no known kind")),
            })
        };
        (0..count).map(piece).collect()
    }

    fn push(&mut self, piece: AbbreviationOperand) -> Result<()> {
        let field = match piece {
            AbbreviationOperand::Literal(number) => number,
            AbbreviationOperand::Fixed(width) => self.fixed(width)?,
            AbbreviationOperand::Variable(width) => self.variable(width)?,
            _ => LETTERS[self.fixed(6)? as usize].into(),
        };
        self.fields.push(field);
        Ok(())
    }

    fn record(&mut self, mut pieces: &[AbbreviationOperand]) -> Result<u64> {
        self.fields.clear();
        loop {
            pieces = match *pieces {
                [] => break,
                [
                    AbbreviationOperand::Array,
                    element @ (AbbreviationOperand::Fixed(_)
                    | AbbreviationOperand::Variable(_)
                    | AbbreviationOperand::Letter),
                ] => {
                    (0..self.variable(6)?).try_for_each(|_| self.push(element))?;
                    break;
                }
                [AbbreviationOperand::Array, ..] => return Err(self.error("an array has no valid element")),
                [AbbreviationOperand::Blob, ref rest @ ..] => {
                    let length = self.variable(6)?;
                    self.align();
                    (0..length).try_for_each(|_| self.push(AbbreviationOperand::Fixed(8)))?;
                    self.align();
                    rest
                }
                [piece, ref rest @ ..] => self.push(piece).map(|()| rest)?,
            };
        }
        if self.fields.is_empty() { Err(self.error("a record is empty")) } else { Ok(self.fields.remove(0)) }
    }

    /// `None` at the end of the block.
    pub fn next(&mut self) -> Result<Option<StreamEntry>> {
        let mut described = 0;
        loop {
            let number = self.fixed(self.scopes.last().map_or(2, |scope| scope.width))? as usize;
            let is_info = self.scopes.last().is_some_and(|scope| scope.id == BLOCK_INFO);
            let code = match number {
                0 => {
                    self.align();
                    self.scopes.pop();
                    if is_info { continue } else { return Ok(None) }
                }
                1 => match self.variable(8)? {
                    _ if is_info => return Err(self.error("a block lies in the one that describes blocks")),
                    BLOCK_INFO => {
                        self.enter(BLOCK_INFO)?;
                        continue;
                    }
                    id => return Ok(Some(StreamEntry::Block(id))),
                },
                2 => {
                    let abbreviation = self.abbreviation()?;
                    match self.scopes.last_mut() {
                        Some(scope) if !is_info => scope.abbreviations.push(abbreviation),
                        _ => self.shared.entry(described).or_default().push(abbreviation),
                    }
                    continue;
                }
                3 => self.record(&[
                    AbbreviationOperand::Variable(6),
                    AbbreviationOperand::Array,
                    AbbreviationOperand::Variable(6),
                ])?,
                _ => {
                    let known = self.scopes.last().and_then(|scope| match (number - 4).checked_sub(scope.inherited) {
                        Some(own) => scope.abbreviations.get(own),
                        None => self.shared.get(&scope.id)?.get(number - 4),
                    });
                    self.record(
                        &known
                            .cloned()
                            .ok_or_else(|| self.error("a record uses an abbreviation that is not defined"))?,
                    )?
                }
            };
            if !is_info {
                return Ok(Some(StreamEntry::Record(code)));
            }
            if code == 1
                && let Some(&block) = self.fields.first()
            {
                described = block;
            }
        }
    }

    /// Gives `take` each record of a block. It gives `None` for one that makes no sense.
    pub fn records(&mut self, id: u64, what: &str, mut take: impl FnMut(u64, &[u64]) -> Option<()>) -> Result<()> {
        self.enter(id)?;
        while let Some(entry) = self.next()? {
            match entry {
                StreamEntry::Block(_) => self.skip()?,
                StreamEntry::Record(code) => take(code, &self.fields).ok_or_else(|| self.invalid(what, code))?,
            }
        }
        Ok(())
    }

    pub fn invalid(&self, what: &str, code: u64) -> Error {
        self.error(format_args!("a record of kind {code} is not valid among the {what}"))
    }
}
