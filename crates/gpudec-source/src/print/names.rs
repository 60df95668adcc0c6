//! Makes names unique and legal.

use std::borrow::Cow;

use indexmap::IndexMap;
use indexmap::map::RawEntryApiV1;
use rustc_hash::FxBuildHasher;

use crate::syntax::COUNTER;

const COUNTER_NAMES: [&str; 3] = [COUNTER, "j", "k"];

#[derive(Clone)]
pub struct Namer {
    is_reserved: fn(&str) -> bool,
    /// In the order in which they were given, each with its base and the number that that had before.
    taken: IndexMap<Box<str>, (usize, u32), FxBuildHasher>,
    /// What names are numbered from, with the last number and whether it is reserved.
    bases: IndexMap<Box<str>, (u32, bool), FxBuildHasher>,
    candidate: String,
}

impl Namer {
    pub fn new(is_reserved: fn(&str) -> bool) -> Namer {
        Namer { is_reserved, taken: IndexMap::default(), bases: IndexMap::default(), candidate: String::new() }
    }

    /// A point to go back to when a scope ends, so that a change in one block renames nothing in the others.
    pub fn mark(&self) -> usize {
        self.taken.len()
    }

    pub fn release(&mut self, mark: usize) {
        while self.taken.len() > mark
            && let Some((_, (base, number))) = self.taken.pop()
        {
            self.bases[base].0 = number;
        }
    }

    fn base(&mut self, base: &str) -> usize {
        let entry = self.bases.raw_entry_mut_v1().from_key(base);
        let index = entry.index();
        entry.or_insert_with(|| (base.into(), (1, (self.is_reserved)(base))));
        index
    }

    /// An identifier as near to `wish` as is free. Any text will do, such as a name from a binary.
    pub fn name(&mut self, wish: &str) -> &str {
        let mut base = identifier(wish);
        let mut index = self.base(&base);
        if self.bases[index].1 {
            base = format!("my_{base}").into();
            index = self.base(&base);
        }
        let (before, plain) = (self.bases[index].0, if wish == COUNTER { &COUNTER_NAMES[..] } else { &[&*base] });
        self.candidate.clear();
        self.candidate.extend(plain.iter().copied().find(|&name| !self.taken.contains_key(name)));
        let separator = if base.ends_with(|last: char| last.is_ascii_digit()) { "_" } else { "" };
        while self.candidate.is_empty() {
            self.bases[index].0 += 1;
            self.candidate.extend([&base, separator, itoa::Buffer::new().format(self.bases[index].0)]);
            if self.taken.contains_key(&*self.candidate) || (self.is_reserved)(&self.candidate) {
                self.candidate.clear();
            }
        }
        self.taken.insert(self.candidate.as_str().into(), (index, before));
        &self.candidate
    }
}

pub fn identifier(text: &str) -> Cow<'_, str> {
    let starts_well = text.starts_with(|first: char| !first.is_ascii_digit());
    if starts_well && text.bytes().all(|letter| letter.is_ascii_alphanumeric() || letter == b'_') {
        return text.into();
    }
    let letters = text.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' });
    (!starts_well).then_some('_').into_iter().chain(letters).collect::<String>().into()
}
