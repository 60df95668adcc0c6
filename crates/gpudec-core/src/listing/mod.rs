//! Disassembled code, whatever its vendor.

mod json;
mod store;
mod text;

use std::io;
use std::ops::Deref;
use std::sync::Arc;

pub use self::store::{Entry, Flow, Status, Store, Target};
pub use self::text::{TextOptions, symbol};
use crate::{Details, Lines};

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
    /// Where the vendor's text has a layout of its own. Without one, the store is filled by [`Store::write_line`].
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
        self.text.get(self.entries[index].text_range())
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
