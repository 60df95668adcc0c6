//! Takes a line apart, and knows where it is.

use std::fmt::Display;
use std::str::FromStr;

/// What is wrong with a line, and at which of its bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct Mistake {
    pub at: usize,
    pub cause: String,
}

pub type Result<T> = std::result::Result<T, Mistake>;

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    line: &'a str,
    pub rest: &'a str,
}

/// In decimal, or in hexadecimal or binary with a prefix.
pub fn integer(text: &str) -> Option<u64> {
    match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&text[2..], 16).ok(),
        [b'0', b'b' | b'B', ..] => u64::from_str_radix(&text[2..], 2).ok(),
        _ => text.parse().ok(),
    }
}

impl<'a> Cursor<'a> {
    pub fn new(line: &'a str) -> Cursor<'a> {
        Cursor { line, rest: line }
    }

    /// Where the next token starts.
    pub fn at(&mut self) -> usize {
        self.rest = self.rest.trim_start();
        self.line.len() - self.rest.len()
    }

    pub fn mistake(&mut self, cause: impl Display) -> Mistake {
        Mistake { at: self.at(), cause: cause.to_string() }
    }

    pub fn expected(&mut self, what: &str) -> Mistake {
        let found: String = self.rest.split_whitespace().take(1).flat_map(str::chars).take(40).collect();
        self.mistake(if found.is_empty() {
            format!("the line ends where {what} should be")
        } else {
            format!("`{found}` stands where {what} should be")
        })
    }

    /// Moves past a text, in any letter case, if it comes next.
    pub fn eat(&mut self, text: &str) -> bool {
        self.at();
        let after = self.rest.split_at_checked(text.len()).filter(|(start, _)| start.eq_ignore_ascii_case(text));
        after.inspect(|(_, after)| self.rest = after).is_some()
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        self.at();
        let (taken, rest) = self.rest.split_at(self.rest.find(|letter| !belongs(letter)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    pub fn word(&mut self) -> &'a str {
        self.take_while(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    }

    /// Moves only if `read` finds something.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Cursor<'a>) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        read(&mut ahead).inspect(|_| *self = ahead)
    }

    pub fn require<T>(&mut self, what: &str, read: impl FnOnce(&mut Cursor<'a>) -> Option<T>) -> Result<T> {
        self.attempt(read).ok_or_else(|| self.expected(what))
    }

    pub fn name<T: FromStr>(&mut self, what: &str) -> Result<T> {
        self.require(what, |ahead| ahead.word().parse().ok())
    }

    pub fn number<T: TryFrom<i128>>(&mut self, what: &str) -> Result<T> {
        self.require(what, |ahead| {
            let sign = if ahead.eat("-") { -1 } else { 1 };
            (sign * i128::from(integer(ahead.word())?)).try_into().ok()
        })
    }
}
