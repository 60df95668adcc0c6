//! The instructions of a listing, and their texts.

use std::ops::Range;

use serde::Serialize;

use crate::{Line, Piece, Text};

/// Comments start so many tabs of eight after the start of an instruction.
const TABS_AFTER_INDENT: usize = 7;

/// Where control goes after an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Flow {
    /// To the next instruction.
    Next,
    /// To the target.
    Jump,
    /// To the target or to the next instruction.
    Branch,
    /// To the target or to one of its cases.
    Switch,
    /// Into a function, and then to the next instruction. There is a target if the function is known.
    Call,
    /// To the return address, in the registers where the calling convention keeps that.
    Return,
    /// To an address that is not known.
    Indirect,
    /// Nowhere: the program ends.
    End,
    /// Control does not come here.
    Padding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Valid,
    /// An instruction whose text would not assemble to the same bytes.
    Unspellable,
    /// Bytes that are no instruction, whose text is a data directive.
    Invalid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    None,
    /// The text ends in its distance.
    Relative(u64),
    /// The instructions before it compute it.
    Computed(u64),
}

impl Target {
    pub fn address(self) -> Option<u64> {
        if let Target::Relative(address) | Target::Computed(address) = self { Some(address) } else { None }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub address: u64,
    pub size: u32,
    pub status: Status,
    pub flow: Flow,
    pub target: Target,
    /// Where its text lies in [`Store::text`].
    pub text_start: usize,
    pub text_length: u32,
}

impl Entry {
    #[inline]
    pub fn text_range(&self) -> Range<usize> {
        self.text_start..self.text_start + self.text_length as usize
    }
}

/// What a listing is made of. Once a listing is dropped, the next can use its memory.
#[derive(Default)]
pub struct Store {
    pub(super) entries: Vec<Entry>,
    /// The indices of the entries that have a target or are not valid.
    pub(super) notable: Vec<usize>,
    pub text: Text,
    /// Where a switch may go besides its target: its index and an address, in order.
    pub cases: Vec<(usize, u64)>,
    comment_start: CommentStart,
}

impl Store {
    pub fn with_capacity(entries: usize, text_bytes: usize) -> Store {
        Store { entries: Vec::with_capacity(entries), text: Text::with_capacity(text_bytes), ..Store::default() }
    }

    #[inline]
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    #[inline(always)]
    pub fn push(&mut self, entry: Entry) {
        if entry.target != Target::None || entry.status != Status::Valid {
            self.notable.push(self.entries.len());
        }
        self.entries.push(entry);
    }

    /// Writes an instruction's text, and goes on with its address as a comment and with the next line's indent, so that
    /// most of a listing is ready to be written as it is. The entry, which is yet to be pushed, leads to the next.
    #[inline(always)]
    pub fn write_line(&mut self, address: u64, size: u32, write: impl FnOnce(&mut Line) -> Status) -> Entry {
        if address >> 8 != self.comment_start.upper {
            self.comment_start = CommentStart::of(address);
        }
        let text_start = self.text.len();
        let (status, length) = self.text.line(|line| {
            let (status, length) = (write(line), line.len());
            write_gap(length, line);
            line.push_piece(&self.comment_start.text);
            match LINE_ENDS[usize::from(address as u8)] {
                [_, without_zero @ ..] if address < 0x10 => line.push_ascii(without_zero),
                end => line.push_ascii(end),
            }
            (status, length)
        });
        Entry { address, size, status, flow: Flow::Next, target: Target::None, text_start, text_length: length as u32 }
    }

    /// With their indents and comments.
    pub(super) fn whole_lines(&self, entries: Range<usize>) -> &[u8] {
        let end = self.entries.get(entries.end).map_or(self.text.len(), |next| next.text_start);
        &self.text.as_bytes()[self.entries[entries.start].text_start - 1..end - 1]
    }

    /// Takes an entry's target back.
    pub fn forget_target(&mut self, index: usize, flow: Flow) {
        (self.entries[index].target, self.entries[index].flow) = (Target::None, flow);
    }

    /// Empties it for [`Store::write_line`], and keeps its memory.
    pub fn start_lines(&mut self) {
        self.entries.clear();
        self.notable.clear();
        self.text.truncate(0);
        self.text.push_str("\t");
        self.cases.clear();
    }

    /// The instruction that an instruction goes to, if that is one of this function's.
    #[inline]
    pub fn target_index(&self, index: usize) -> Option<usize> {
        self.index_at(self.entries[index].target.address()?)
    }

    pub fn index_at(&self, address: u64) -> Option<usize> {
        self.entries.binary_search_by_key(&address, |entry| entry.address).ok()
    }

    pub fn cases_of(&self, index: usize) -> impl Iterator<Item = u64> {
        let start = self.cases.partition_point(|case| case.0 < index);
        self.cases[start..].iter().take_while(move |case| case.0 == index).map(|case| case.1)
    }

    /// The indices of the entries that are no instructions.
    pub fn invalid(&self) -> impl Iterator<Item = usize> {
        self.notable.iter().copied().filter(|&index| self.entries[index].status == Status::Invalid)
    }

    /// The instructions that others go to, in order.
    pub fn labelled(&self) -> Vec<usize> {
        let mut targets: Vec<usize> = self.notable.iter().filter_map(|&index| self.target_index(index)).collect();
        targets.sort_unstable();
        targets.dedup();
        targets
    }
}

/// Goes from the end of an instruction of this length to its comment.
#[inline(always)]
pub(super) fn write_gap(length: usize, line: &mut Line) {
    match length / 8 {
        passed @ ..TABS_AFTER_INDENT => line.push_many(b'\t', TABS_AFTER_INDENT - passed),
        _ => line.push_str(" "),
    }
}

pub(super) fn write_comment(address: u64, line: &mut Line) {
    line.push_str("// ");
    line.push_hex(address);
}

/// What follows a [`CommentStart`], by the lowest byte of the address.
const LINE_ENDS: [[u8; 4]; 256] = {
    let (mut all, mut byte, digits) = ([*b"00\n\t"; 256], 0, b"0123456789abcdef");
    while byte < 256 {
        (all[byte][0], all[byte][1]) = (digits[byte / 16], digits[byte % 16]);
        byte += 1;
    }
    all
};

/// An address's comment without its two lowest digits, which neighbours share.
struct CommentStart {
    upper: u64,
    text: Piece<24>,
}

impl Default for CommentStart {
    fn default() -> CommentStart {
        CommentStart { upper: u64::MAX, text: Piece::EMPTY }
    }
}

impl CommentStart {
    #[cold]
    fn of(address: u64) -> CommentStart {
        let text = Line::scratch(|line| {
            write_comment(address | 0xff, line);
            line.take_back(2);
            Piece::new(line.as_bytes())
        });
        CommentStart { upper: address >> 8, text: text.unwrap_or(Piece::EMPTY) }
    }
}

#[test]
fn each_line_ends_in_its_address() {
    let mut store = Store::default();
    store.start_lines();
    let addresses = (0..0x210).step_by(3).chain([0xfffc, 0x1_0000, 0x1_0004, 1 << 40, u64::MAX - 1, u64::MAX, 4]);
    for (index, address) in addresses.enumerate() {
        let text = "x".repeat(index % 70);
        let entry = store.write_line(address, 4, |line| {
            line.push_str(&text);
            Status::Valid
        });
        store.push(entry);
        let gap = if text.len() < 56 { "\t".repeat(7 - text.len() / 8) } else { " ".to_owned() };
        assert_eq!(store.whole_lines(index..index + 1), format!("\t{text}{gap}// {address:#x}\n").as_bytes());
    }
}
