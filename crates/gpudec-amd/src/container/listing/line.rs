//! One line of a listing: its code, and the address and bytes that a disassembler put in its comment.

use std::borrow::Cow;

pub(super) struct Line<'a> {
    pub number: usize,
    pub whole: &'a str,
    /// Without comments, and trimmed.
    pub code: Cow<'a, str>,
    pub address: Option<u64>,
    pub bytes: Vec<u8>,
}

fn is_hex(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

/// Where the comment that ends a line starts.
fn comment_start(text: &str) -> usize {
    let (mut is_quoted, mut is_escaped) = (false, false);
    for (at, letter) in text.bytes().enumerate() {
        match letter {
            b'"' if !is_escaped => is_quoted = !is_quoted,
            b';' if !is_quoted => return at,
            // A section's flag may be written `#alloc`.
            b'#' if !is_quoted && !text[..at].trim_end().ends_with(',') => return at,
            b'/' if !is_quoted && text[at..].starts_with("//") => return at,
            _ => {}
        }
        is_escaped = letter == b'\\' && !is_escaped;
    }
    text.len()
}

impl<'a> Line<'a> {
    pub fn new(whole: &'a str, number: usize) -> Line<'a> {
        let mut line = Line { number, whole, code: Cow::Borrowed(""), address: None, bytes: Vec::new() };
        let mut rest = whole.trim();
        while let Some((comment, after)) = rest.strip_prefix("/*").and_then(|rest| rest.split_once("*/")) {
            line.read_comment(comment);
            rest = after.trim_start();
        }
        let (code, comment) = rest.split_at(comment_start(rest));
        line.read_comment(comment.trim_start_matches(['/', ';']));
        line.code = match code.split_once("/*") {
            Some((before, after)) if !code.contains('"') => {
                format!("{before} {}", after.rsplit_once("*/").map_or("", |parts| parts.1)).trim().to_owned().into()
            }
            _ => code.trim().into(),
        };
        // llvm-objdump puts a symbol's address before it.
        if let Some((address, _)) = code.split_once(' ').filter(|(address, _)| address.len() == 16 && is_hex(address)) {
            line.read_comment(&format!("{address}:"));
        }
        line
    }

    /// Takes `000000001A00: F4000100 F8000008`, either part of that alone, our own `0x1a00`, and `encoding: [0x00,0x01]`.
    fn read_comment(&mut self, comment: &str) {
        let mut words = comment.split_whitespace().peekable();
        let Some(&first) = words.peek() else { return };
        if first == "encoding:" {
            let bytes = comment.split(['[', ']']).nth(1).unwrap_or_default().split(',');
            self.bytes = bytes
                .map(|byte| u8::from_str_radix(byte.trim().strip_prefix("0x")?, 16).ok())
                .collect::<Option<_>>()
                .unwrap_or_default();
            return;
        }
        let address = first
            .strip_suffix(':')
            .filter(|digits| digits.len() >= 4)
            .or(first.strip_prefix("0x"))
            .or((first.len() == 12).then_some(first));
        if let Some(digits) = address.filter(|digits| is_hex(digits)) {
            self.address = u64::from_str_radix(digits, 16).ok().filter(|address| address >> 56 == 0);
            words.next();
        }
        let is_placed = first.ends_with(':');
        for word in words
            .take_while(|word| is_hex(word) && (word.len() == 8 || is_placed && word.len() < 8 && word.len() % 2 == 0))
        {
            self.bytes.extend(&u32::from_str_radix(word, 16).unwrap_or(0).to_le_bytes()[..word.len() / 2]);
        }
    }

    /// The first word of its code, in lower case.
    pub fn word(&self) -> String {
        self.code.split_whitespace().next().unwrap_or_default().to_ascii_lowercase()
    }

    /// Whether this is one of its operands, in any case.
    pub fn names(&self, register: &str) -> bool {
        self.code.split([' ', ',', '\t']).any(|word| word.eq_ignore_ascii_case(register))
    }

    pub fn is_instruction(&self) -> bool {
        crate::isa::is_mnemonic(
            &split_label(&self.code).1.split_whitespace().next().unwrap_or_default().to_ascii_lowercase(),
        )
    }
}

/// The label that a line starts with, if any, and the rest.
pub(super) fn split_label(code: &str) -> (Option<&str>, &str) {
    let quoted = code.strip_prefix('"').and_then(|rest| rest.split_once("\":"));
    // llvm-objdump writes `0000000000001900 <name>:`.
    let dumped = code
        .split_once('<')
        .filter(|(address, _)| address.is_empty() || is_hex(address.trim_end()))
        .and_then(|(_, rest)| rest.rsplit_once(">:"));
    let after_address = code
        .split_once(' ')
        .filter(|(address, _)| address.len() == 16 && is_hex(address))
        .map_or(code, |parts| parts.1);
    let plain = after_address
        .split_once(':')
        .filter(|(label, _)| !label.is_empty() && !label.contains([' ', '\t', '[', '(', '"']));
    quoted.or(dumped).or(plain).map_or((None, code), |(label, rest)| (Some(label), rest.trim()))
}

/// The first word in lower case, and the rest.
pub(super) fn split_word(code: &str) -> (String, &str) {
    let (word, rest) = code.split_once(char::is_whitespace).unwrap_or((code, ""));
    (word.to_ascii_lowercase(), rest.trim())
}

/// The bytes of each string in quotes.
pub(super) fn strings(text: &str) -> Vec<Vec<u8>> {
    let (mut strings, mut bytes) = (Vec::new(), text.bytes().peekable());
    while bytes.any(|byte| byte == b'"') {
        let mut string = Vec::new();
        while let Some(byte) = bytes.next().filter(|&byte| byte != b'"') {
            let escaped = (byte == b'\\').then(|| bytes.next()).flatten();
            let mut digits = |first: u32, radix: u32, most: usize| {
                let more = std::iter::from_fn(|| bytes.next_if(|&digit| char::from(digit).is_digit(radix))).take(most);
                more.fold(first, |value, digit| value * radix + char::from(digit).to_digit(radix).unwrap_or(0)) as u8
            };
            string.push(match escaped {
                Some(first @ b'0'..=b'7') => digits((first - b'0').into(), 8, 2),
                Some(b'x') => digits(0, 16, 2),
                Some(letter) => {
                    b"btnfr".iter().position(|&known| known == letter).map_or(letter, |index| [8, 9, 10, 12, 13][index])
                }
                None => byte,
            });
        }
        strings.push(string);
    }
    strings
}
