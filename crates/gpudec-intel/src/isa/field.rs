//! Where values lie in an instruction's bits.

use std::fmt;
use std::str::FromStr;

use arrayvec::ArrayVec;

/// A number in some bits. An empty field reads as 0, and can hold nothing else.
#[derive(Clone, Debug, Default)]
pub struct Field {
    runs: ArrayVec<BitRun, 10>,
    width: u8,
    /// The shift and the mask that read the first run. Most fields have no other.
    first: (u8, u64),
}

#[derive(Clone, Copy, Debug)]
struct BitRun {
    in_instruction: u8,
    in_value: u8,
    width: u8,
}

impl BitRun {
    #[inline]
    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width)
    }
}

/// Lists a value's bits from the lowest: `33 51-55` is bit 33 and then five more, and `_3` is three zeros that are not
/// stored.
pub fn field(notation: &str) -> Field {
    let number = |text: &str| text.parse::<u8>().expect("a table names bits by their numbers");
    let mut field = Field::default();
    for word in notation.split_whitespace() {
        if let Some(zeros) = word.strip_prefix('_') {
            field.width += number(zeros);
            continue;
        }
        let (low, high) = word.split_once('-').unwrap_or((word, word));
        let run = BitRun { in_instruction: number(low), in_value: field.width, width: number(high) - number(low) + 1 };
        field.width += run.width;
        if field.runs.is_empty() {
            field.first = (run.in_instruction.wrapping_sub(run.in_value), run.mask() << run.in_value);
        }
        field.runs.push(run);
    }
    field
}

impl Field {
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub fn width(&self) -> u32 {
        self.width.into()
    }

    #[inline(always)]
    pub fn get(&self, bits: u128) -> u64 {
        let first = bits.rotate_right(self.first.0.into()) as u64 & self.first.1;
        if self.runs.len() < 2 { first } else { first | self.get_rest(bits) }
    }

    fn get_rest(&self, bits: u128) -> u64 {
        let part = |run: &BitRun| ((bits >> run.in_instruction) as u64 & run.mask()) << run.in_value;
        self.runs[1..].iter().fold(0, |value, run| value | part(run))
    }

    #[inline]
    pub fn is_set(&self, bits: u128) -> bool {
        self.get(bits) != 0
    }

    pub fn get_signed(&self, bits: u128) -> i64 {
        let spare = (64 - self.width()) % 64;
        (self.get(bits) << spare) as i64 >> spare
    }

    /// The bits of as much of a value as fits.
    #[inline]
    pub fn place(&self, value: u64) -> u128 {
        let part = |run: &BitRun| u128::from(value >> run.in_value & run.mask()) << run.in_instruction;
        self.runs.iter().fold(0, |bits, run| bits | part(run))
    }

    pub fn mask(&self) -> u128 {
        self.place(u64::MAX)
    }
}

impl fmt::Display for Field {
    /// As manuals write it, with the highest bits first.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let run = |run: &BitRun| match run.width {
            1 => run.in_instruction.to_string(),
            width => format!("{}:{}", run.in_instruction + width - 1, run.in_instruction),
        };
        f.write_str(&self.runs.iter().rev().map(run).collect::<Vec<_>>().join(","))
    }
}

/// A field, and what each of its numbers stands for. With no values at all, the instruction lacks the property.
#[derive(Clone, Debug)]
pub struct Codes<T> {
    pub field: Field,
    values: Vec<Option<T>>,
}

impl<T> Default for Codes<T> {
    fn default() -> Codes<T> {
        Codes { field: Field::default(), values: Vec::new() }
    }
}

/// `values` has a word for each number from 0, or `-` if that is reserved.
pub fn codes<T: FromStr>(bits: &str, values: &str) -> Codes<T> {
    let value = |word: &str| (word != "-").then(|| word.parse().ok().expect("a table lists values by their names"));
    Codes { field: field(bits), values: values.split_whitespace().map(value).collect() }
}

impl<T: Copy + PartialEq> Codes<T> {
    pub fn is_absent(&self) -> bool {
        self.values.is_empty()
    }

    /// `None` for a reserved number.
    #[inline]
    pub fn get(&self, bits: u128) -> Option<T> {
        *self.values.get(self.field.get(bits) as usize)?
    }

    /// As [`Codes::get`], with an inner `None` if the property is absent.
    #[inline]
    pub fn get_optional(&self, bits: u128) -> Option<Option<T>> {
        if self.is_absent() { Some(None) } else { self.get(bits).map(Some) }
    }

    pub fn values(&self) -> impl Iterator<Item = T> {
        self.values.iter().flatten().copied()
    }

    pub fn only(mut self, kept: T) -> Codes<T> {
        self.values.iter_mut().for_each(|value| _ = value.take_if(|value| *value != kept));
        self
    }

    pub fn without(mut self, reserved: T) -> Codes<T> {
        self.values.iter_mut().for_each(|value| _ = value.take_if(|value| *value == reserved));
        self
    }
}

/// An instruction while it is encoded. Each method returns whether the value fits, and agrees with what is there.
#[derive(Clone, Copy, Default)]
pub struct FieldWriter {
    pub bits: u128,
    /// The bits that mean something. Compaction may change the others.
    pub used: u128,
}

impl FieldWriter {
    pub fn put(&mut self, field: &Field, value: impl Into<u64>) -> bool {
        let value = value.into();
        let (bits, mask) = (field.place(value), field.mask());
        let fits = field.get(bits) == value && (self.bits ^ bits) & self.used & mask == 0;
        if fits {
            (self.bits, self.used) = (self.bits | bits, self.used | mask);
        }
        fits
    }

    pub fn put_signed(&mut self, field: &Field, value: i64) -> bool {
        let bits = field.place(value as u64);
        field.get_signed(bits) == value && self.put(field, field.get(bits))
    }

    pub fn put_code<T: Copy + PartialEq>(&mut self, codes: &Codes<T>, value: T) -> bool {
        (0u64..).zip(&codes.values).any(|(code, &own)| own == Some(value) && self.put(&codes.field, code))
    }

    pub fn put_optional<T: Copy + PartialEq>(&mut self, codes: &Codes<T>, value: Option<T>) -> bool {
        value.map_or(codes.is_absent(), |value| self.put_code(codes, value))
    }
}
