//! What a routine's body may be made of. A step that its description does not list is somebody else's.
//!
//! A description is a list of entries with spaces between them:
//!
//! | Entry | Allows |
//! |---|---|
//! | `0.6931472`, `2^-64` | this float with either sign, and its bits or their halves as integers |
//! | `-64`, `0xfffff000` | this 32-bit integer |
//! | `rint`, `ldexp*4` | this operation, once or so many times |
//! | `limit(88.72284)`, `limit(x)` | comparing an argument with this number of either sign, or with an argument |
//! | `less(ldexp,0.75)`, `equal(trunc,x)` | comparing the result of this operation with that, once |
//! | `infinite(sum)`, `class(rsqrt)` | asking once whether such a result is infinite or NaN, or of any class |
//!
//! `accounts.rs` says which entry a step needs.

use rustc_hash::FxHashMap;

use super::routine::{Arguments, Routine};
use crate::{Type, float_bits, float_value};

const IN_ANY_BODY: &str = "0.0 1.0 inf nan 0 1 -1 32 0x7fffffff limit(0.0)";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum EntryTerm {
    Name(&'static str),
    Constant(u64),
}

pub const ARGUMENT: EntryTerm = EntryTerm::Name("x");

/// An operation, or a comparison with its two sides in ascending order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Entry(&'static str, [Option<EntryTerm>; 2]);

impl Entry {
    pub fn new(name: &'static str, terms: impl IntoIterator<Item = EntryTerm>) -> Entry {
        let mut terms = terms.into_iter();
        let mut sides = [terms.next(), terms.next()];
        sides.sort();
        Entry(name, sides)
    }

    /// The probes check both sides of each limit and each class of the arguments, so their number does not matter.
    pub fn is_probed(self) -> bool {
        self.0 == "limit" || self == Entry::new("class", [ARGUMENT])
    }
}

pub struct Description {
    numbers: Vec<f64>,
    words: Vec<u32>,
    entries: FxHashMap<Entry, usize>,
    /// The magnitudes that arguments may be compared with.
    pub limits: Vec<u64>,
}

fn parse_word(text: &str) -> Option<u32> {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => text.parse().ok().map(i32::cast_unsigned),
    }
}

fn parse_number(text: &str) -> Option<f64> {
    match text.strip_prefix("2^") {
        Some(power) => Some(libm::ldexp(1.0, power.parse().ok()?)),
        None => text.parse().ok(),
    }
}

impl Description {
    pub fn of(routine: &Routine) -> Description {
        let mut own = Description { numbers: vec![], words: vec![], entries: FxHashMap::default(), limits: vec![] };
        // The lanes of a vector have too many classes to probe each combination.
        let classes = if matches!(routine.arguments, Arguments::Squared) { "" } else { "class(x)" };
        let term = |text: &'static str| {
            let bits = parse_word(text).map(u64::from).or_else(|| Some(float_bits(routine.ty, parse_number(text)?)));
            bits.map_or(EntryTerm::Name(text), EntryTerm::Constant)
        };
        for text in routine.parts.iter().chain(&[IN_ANY_BODY, classes]).flat_map(|part| part.split_whitespace()) {
            if let Some(word) = parse_word(text) {
                own.words.push(word);
            } else if let Some(number) = parse_number(text) {
                own.numbers.push(number);
            } else {
                let (text, count) = text.split_once('*').unwrap_or((text, "1"));
                let mut pieces = text.split_terminator(['(', ',', ')']);
                let entry = Entry::new(pieces.next().unwrap_or(text), pieces.map(term));
                *own.entries.entry(entry).or_default() += count.parse().unwrap_or(0);
                if let Entry("limit", [_, Some(EntryTerm::Constant(bits))]) = entry {
                    own.limits.push(bits);
                }
            }
        }
        own
    }

    /// Whether a routine of type `own` may have a constant, where some of its arguments are these constants.
    pub fn has_constant(&self, own: Type, ty: Type, bits: u64, arguments: &[u64]) -> bool {
        if ty.is_float() {
            let magnitude = bits & !ty.sign_bit();
            return self.numbers.iter().any(|&number| float_bits(ty, number) == magnitude)
                || ty == own && arguments.iter().any(|&whole| self.is_part_of(ty, magnitude, whole & !ty.sign_bit()));
        }
        let has_word = |word: u32| {
            let is_half = |whole: u64| [whole as u32, (whole >> 32) as u32].iter().any(|&half| (half ^ word) << 1 == 0);
            let numbers = self.numbers.iter().map(|&number| float_bits(own, number));
            self.words.contains(&word) || numbers.chain(arguments.iter().copied()).any(is_half)
        };
        has_word(bits as u32) && has_word((bits >> 32) as u32)
    }

    /// Whether a float is `whole`, or one of the two parts that a compiler has split that into by a mask.
    fn is_part_of(&self, ty: Type, part: u64, whole: u64) -> bool {
        let rest = |head: u64| float_bits(ty, float_value(ty, whole) - float_value(ty, head));
        let mut heads = self.words.iter().map(|&mask| whole & u64::from(mask));
        part == whole || ty == Type::F32 && heads.any(|head| part == head || part == rest(head))
    }

    pub fn lists(&self, entry: Entry) -> bool {
        self.entries.contains_key(&entry)
    }

    /// Whether no entry is used more often than it is listed.
    pub fn covers(&self, entries: &[Entry]) -> bool {
        entries.iter().all(|entry| {
            let most = self.entries.get(entry).copied().unwrap_or(0);
            most > 0 && entry.is_probed() || entries.iter().filter(|&own| own == entry).count() <= most
        })
    }
}
