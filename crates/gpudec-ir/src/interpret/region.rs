//! One buffer or array. It is copied a page at a time as it is touched, so a launch costs what it uses.

use std::sync::Arc;

use super::races::Shadow;
use super::{Location, Owner};

const PAGE_BYTES: usize = 512;
pub(super) const WORD_BYTES: usize = 4;
pub(super) const REGION_BITS: u32 = 36;

pub(super) fn region_address(index: usize) -> u64 {
    ((index as u64 + 1) << REGION_BITS) + (1 << 32) - 256
}

#[derive(Clone)]
pub(super) struct Page {
    pub bytes: [u8; PAGE_BYTES],
    pub shadows: [Shadow; PAGE_BYTES / WORD_BYTES],
}

#[derive(Clone)]
pub struct Region {
    pub(super) owner: Owner,
    pub(super) address: u64,
    pub(super) size: u64,
    /// They repeat until they fill the size.
    initial: Arc<[u8]>,
    pages: Vec<Option<Box<Page>>>,
    pub(super) touched_bytes: u64,
}

impl Region {
    pub(super) fn new(owner: Owner, address: u64, size: u64, initial: Arc<[u8]>) -> Region {
        Region { owner, address, size, initial, pages: Vec::new(), touched_bytes: 0 }
    }

    pub(super) fn reset(&mut self) {
        self.pages.clear();
        self.touched_bytes = 0;
    }

    pub(super) fn location(&self, address: u64) -> Location {
        Location { owner: self.owner, offset: address.wrapping_sub(self.address) as i64, size: self.size }
    }

    pub(super) fn read_initial(&self, offset: u64, mut out: &mut [u8]) {
        let Some(mut start) = offset.checked_rem(self.initial.len() as u64).map(|start| start as usize) else {
            return out.fill(0);
        };
        while !out.is_empty() {
            let (part, rest) = out.split_at_mut(out.len().min(self.initial.len() - start));
            part.copy_from_slice(&self.initial[start..][..part.len()]);
            (out, start) = (rest, 0);
        }
    }

    /// The word that an offset lies in, with its shadow.
    #[inline]
    pub(super) fn word(&mut self, offset: u64) -> (&mut [u8], &mut Shadow) {
        let (number, word) = (offset as usize / PAGE_BYTES, offset as usize % PAGE_BYTES / WORD_BYTES);
        let page = match self.pages.get(number) {
            Some(Some(_)) => self.pages[number].as_mut().expect("the page was just seen"),
            _ => self.add_page(number),
        };
        (&mut page.bytes[word * WORD_BYTES..][..WORD_BYTES], &mut page.shadows[word])
    }

    #[cold]
    fn add_page(&mut self, number: usize) -> &mut Box<Page> {
        let mut page = Box::new(Page { bytes: [0; PAGE_BYTES], shadows: [Shadow::default(); PAGE_BYTES / WORD_BYTES] });
        self.read_initial((number * PAGE_BYTES) as u64, &mut page.bytes);
        self.touched_bytes += PAGE_BYTES as u64;
        if self.pages.len() <= number {
            self.pages.resize(number + 1, None);
        }
        self.pages[number].insert(page)
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// No byte from this offset on has been touched.
    pub fn extent(&self) -> u64 {
        self.size.min((self.pages.len() * PAGE_BYTES) as u64)
    }

    /// What it holds now.
    pub fn read(&self, mut offset: u64, mut out: &mut [u8]) {
        while !out.is_empty() {
            let start = offset as usize % PAGE_BYTES;
            let (part, rest) = out.split_at_mut(out.len().min(PAGE_BYTES - start));
            match self.pages.get(offset as usize / PAGE_BYTES) {
                Some(Some(page)) => part.copy_from_slice(&page.bytes[start..][..part.len()]),
                _ => self.read_initial(offset, part),
            }
            (offset, out) = (offset + part.len() as u64, rest);
        }
    }

    /// All that it holds now, which is shared with the launch unless something was written.
    pub fn contents(&self) -> Arc<[u8]> {
        if self.initial.len() as u64 != self.size {
            return self.to_vec().into();
        }
        let mut bytes = self.initial.clone();
        for (page, start) in self.pages.iter().zip((0..).step_by(PAGE_BYTES)) {
            if let Some(page) = page.as_ref().filter(|page| page.shadows.iter().any(|shadow| shadow.written != 0)) {
                let rest = &mut Arc::make_mut(&mut bytes)[start..];
                let length = rest.len().min(PAGE_BYTES);
                rest[..length].copy_from_slice(&page.bytes[..length]);
            }
        }
        bytes
    }

    pub fn to_vec(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.size as usize];
        self.read(0, &mut bytes);
        bytes
    }

    /// The offsets of the words that have been written to, in order.
    pub fn written_words(&self) -> impl Iterator<Item = u64> {
        let pages = self.pages.iter().zip((0..).step_by(PAGE_BYTES));
        pages.filter_map(|(page, start)| Some((page.as_ref()?, start))).flat_map(|(page, start)| {
            let words = page.shadows.iter().zip((start..).step_by(WORD_BYTES));
            words.filter(|(shadow, _)| shadow.written != 0).map(|(_, offset)| offset)
        })
    }

    /// Takes over what other groups did to a copy. Fails if either side wrote a byte that the other touched.
    pub(super) fn merge(&mut self, other: Region) -> bool {
        self.pages.resize(self.pages.len().max(other.pages.len()), None);
        for (own, theirs) in self.pages.iter_mut().zip(other.pages) {
            let Some(theirs) = theirs else { continue };
            let Some(own) = own else {
                *own = Some(theirs);
                continue;
            };
            for (word, (shadow, other)) in own.shadows.iter_mut().zip(theirs.shadows).enumerate() {
                if shadow.written & (other.written | other.read) != 0 || shadow.read & other.written != 0 {
                    return false;
                }
                for byte in (0..WORD_BYTES).filter(|byte| other.written >> byte & 1 == 1) {
                    own.bytes[word * WORD_BYTES + byte] = theirs.bytes[word * WORD_BYTES + byte];
                }
                (shadow.written, shadow.read) = (shadow.written | other.written, shadow.read | other.read);
            }
        }
        true
    }
}
