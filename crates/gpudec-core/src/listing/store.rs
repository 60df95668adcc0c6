//! The instructions of a listing, and their texts.

use std::ops::Range;

use serde::Serialize;

use crate::{Line, Piece, Text};

/// Comments start after so many tabs of eight, counting the one before an instruction.
const COMMENT_TABS: usize = 8;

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
    /// One that leads to the next.
    #[inline(always)]
    pub fn ordinary(address: u64, size: u32, status: Status, text_start: usize, text_length: usize) -> Entry {
        let text_length = text_length as u32;
        Entry { address, size, status, flow: Flow::Next, target: Target::None, text_start, text_length }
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

    /// For an entry whose text ends [`Store::text`]. It goes on with the address as a comment, and with the next line's
    /// indent, so that most of a listing is ready to be written as it is.
    #[inline(always)]
    pub fn push_line(&mut self, entry: Entry) {
        let upper = entry.address >> 8;
        if upper != self.comment_start.upper {
            self.comment_start = CommentStart::of(upper);
        }
        self.text.line(|line| {
            write_gap(entry.text_length as usize, line);
            if upper == 0 {
                line.push_str("// ");
                line.push_hex(entry.address & 0xff);
            } else {
                line.push_piece(&self.comment_start.text);
                line.push_hex_digits(entry.address as u8);
            }
            line.push_str("\n\t");
        });
        self.push(entry);
    }

    /// The whole lines of these entries.
    pub(super) fn lines_of(&self, entries: Range<usize>) -> &[u8] {
        let end = self.entries.get(entries.end).map_or(self.text.len(), |next| next.text_start);
        &self.text.as_bytes()[self.entries[entries.start].text_start - 1..end - 1]
    }

    /// Takes an entry's target back.
    pub fn forget_target(&mut self, index: usize, flow: Flow) {
        (self.entries[index].target, self.entries[index].flow) = (Target::None, flow);
    }

    /// Empties it for [`Store::push_line`], and keeps its memory.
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
    let tabs = (COMMENT_TABS - 1).saturating_sub(length / 8);
    line.push_many(if tabs == 0 { b' ' } else { b'\t' }, tabs.max(1));
}

/// An address's comment without its two lowest digits, which neighbours share.
struct CommentStart {
    upper: u64,
    text: Piece<24>,
}

impl Default for CommentStart {
    fn default() -> CommentStart {
        CommentStart::of(0)
    }
}

impl CommentStart {
    #[cold]
    fn of(upper: u64) -> CommentStart {
        let text = Piece::capture(|line| {
            line.push_str("// ");
            line.push_hex(upper);
        });
        CommentStart { upper, text }
    }
}
