//! Disassembled code, whatever its vendor.

mod json;
mod text;

use std::io;
use std::ops::Deref;
use std::sync::Arc;

use serde::Serialize;

pub use self::text::{TextOptions, symbol};
use crate::{Details, Lines, Text};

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

/// What a listing is made of. Once a listing is dropped, the next can use its memory.
#[derive(Default)]
pub struct Store {
    pub entries: Vec<Entry>,
    pub text: Text,
    /// Where a switch may go besides its target: its index and an address, in order.
    pub cases: Vec<(usize, u64)>,
}

/// What a vendor works out only when it is asked.
pub trait Machine: Send + Sync {
    /// Of a valid instruction, given its index and its bytes.
    fn details(&self, index: usize, bytes: &[u8]) -> Details;
    fn lines(&self) -> &Lines;
    /// The name of the function that starts at an address.
    fn function_at(&self, address: u64) -> Option<&str>;
}

/// Hands over a listing's whole text, some lines at a time.
pub type Page = dyn Fn(&Listing, &mut dyn FnMut(&str) -> io::Result<()>) -> io::Result<()> + Send + Sync;

/// One function's instructions, in order and without holes.
pub struct Listing<'a> {
    pub function: &'a str,
    /// What a reader or an assembler must know besides the instructions.
    pub heading: String,
    /// Where the vendor's text has a layout of its own.
    pub page: Option<Box<Page>>,
    pub address: u64,
    pub code: &'a [u8],
    pub store: Arc<Store>,
    pub machine: Box<dyn Machine + 'a>,
}

impl Deref for Listing<'_> {
    type Target = Store;

    #[inline]
    fn deref(&self) -> &Store {
        &self.store
    }
}

impl Listing<'_> {
    pub fn text_of(&self, index: usize) -> &str {
        let entry = &self.entries[index];
        self.text.get(entry.text_start..entry.text_start + entry.text_length as usize)
    }

    /// Empty where instructions are not made of whole bytes.
    pub fn bytes_of(&self, index: usize) -> &[u8] {
        let entry = &self.entries[index];
        let start = entry.address.wrapping_sub(self.address) as usize;
        self.code.get(start..start + entry.size as usize).unwrap_or_default()
    }

    pub fn details_of(&self, index: usize) -> Details {
        match self.entries[index].status {
            Status::Invalid => {
                Details { mnemonic: self.text_of(index).split(' ').take(1).collect(), ..Details::default() }
            }
            _ => self.machine.details(index, self.bytes_of(index)),
        }
    }
}

impl Store {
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
        let mut targets: Vec<usize> = self
            .entries
            .iter()
            .enumerate()
            .filter(|(_, entry)| entry.target != Target::None)
            .filter_map(|(index, _)| self.target_index(index))
            .collect();
        targets.sort_unstable();
        targets.dedup();
        targets
    }
}
