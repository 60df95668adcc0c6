//! Makes names unique and legal.

use rustc_hash::{FxHashMap, FxHashSet};

pub const COUNTER: &str = "i";
const COUNTER_NAMES: [&str; 3] = ["i", "j", "k"];

#[derive(Clone)]
pub struct Namer {
    is_reserved: fn(&str) -> bool,
    taken: FxHashSet<String>,
    last_number: FxHashMap<String, u32>,
    /// Each name that was given, with the base that it was numbered from and the number that that had before.
    given: Vec<(String, String, u32)>,
}

impl Namer {
    pub fn new(is_reserved: fn(&str) -> bool) -> Namer {
        Namer { is_reserved, taken: FxHashSet::default(), last_number: FxHashMap::default(), given: Vec::new() }
    }

    /// A point to go back to when a scope ends, so that a change in one block renames nothing in the others.
    pub fn mark(&self) -> usize {
        self.given.len()
    }

    pub fn release(&mut self, mark: usize) {
        for (name, base, number) in self.given.drain(mark..).rev() {
            self.taken.remove(&name);
            self.last_number.insert(base, number);
        }
    }

    /// An identifier as near to `wish` as is free. Any text will do, such as a name from a binary.
    pub fn name(&mut self, wish: &str) -> String {
        let mut base = identifier(wish);
        if (self.is_reserved)(&base) {
            base.insert_str(0, "my_");
        }
        let before = self.last_number.get(&base).copied().unwrap_or(1);
        let plain = if wish == COUNTER { &COUNTER_NAMES[..] } else { &[base.as_str()] };
        let separator = if base.ends_with(|last: char| last.is_ascii_digit()) { "_" } else { "" };
        let numbered = (before + 1..).map(|number| (format!("{base}{separator}{number}"), number));
        let mut candidates = plain.iter().map(|&name| (name.to_owned(), before)).chain(numbered);
        let (name, number) =
            candidates.find(|(name, _)| !self.taken.contains(name) && !(self.is_reserved)(name)).unwrap_or_default();
        self.taken.insert(name.clone());
        self.last_number.insert(base.clone(), number);
        self.given.push((name.clone(), base, before));
        name
    }
}

pub fn identifier(text: &str) -> String {
    let name: String = text.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' }).collect();
    if name.starts_with(|first: char| !first.is_ascii_digit()) { name } else { format!("_{name}") }
}
