//! A listing for people, which an assembler also takes.

use std::io::{self, Write};

use super::{Listing, Status, Target};
use crate::{SourceLine, demangle, printable, push_hex};

/// How to write a listing.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct TextOptions<'a> {
    /// With the escape sequences that colour a terminal.
    pub colour: bool,
    /// Says where the source line changes, if the binary has debug information. The function gives the text of a line,
    /// if it can.
    pub source: Option<&'a dyn Fn(SourceLine) -> Option<String>>,
}

/// Up to the column of the comments.
const PADDING: &str = "                                                                ";
/// Text is written in pieces of about this size, which stay in the cache.
const PIECE: usize = 60 << 10;

impl Listing<'_> {
    /// With labels in place of branch offsets. `number` keeps the labels of several listings apart.
    pub fn write_text(&self, number: usize, options: &TextOptions, out: &mut dyn Write) -> io::Result<()> {
        let labelled = self.labelled();
        let label = |position: usize| format!(".L{number}_{position}");
        let mut flush = |text: &mut String| {
            let written =
                if options.colour { out.write_all(coloured(text).as_bytes()) } else { out.write_all(text.as_bytes()) };
            text.clear();
            written
        };
        let mut text = String::with_capacity(PIECE.min(self.entries.len() * 80) + 1024);
        text.extend(["// ", &self.heading, "\n"]);
        text.extend(demangle(self.function).map(|name| format!("// {}\n", printable(&name))));
        text.extend([&symbol(self.function), ":\n"]);
        let (mut labels, mut last_line) = (labelled.iter().enumerate().peekable(), None);
        for (index, entry) in self.entries.iter().enumerate() {
            if let Some((position, _)) = labels.next_if(|label| *label.1 == index) {
                text.extend([&label(position), ":\n"]);
            }
            if let Some(source) = options.source
                && let Some(line) =
                    self.machine.lines().at(entry.address).filter(|&line| last_line.replace(line) != Some(line))
            {
                let quoted = source(line).map_or(String::new(), |text| format!(": {}", text.trim()));
                text.extend(["    // ", &printable(&format!("{}:{}{quoted}", line.file, line.line)), "\n"]);
            }
            let (start, own) = (text.len(), self.text_of(index));
            let target = self.target_index(index).and_then(|target| labelled.binary_search(&target).ok()).map(label);
            text.push_str("    ");
            let remark = match (entry.status, entry.target, target) {
                (Status::Unspellable, ..) => {
                    let words = self
                        .bytes_of(index)
                        .as_chunks()
                        .0
                        .iter()
                        .map(|&word| format!("{:#010x}", u32::from_le_bytes(word)));
                    text.extend([".long ", &words.collect::<Vec<_>>().join(", ")]);
                    Some(own.to_owned())
                }
                (_, Target::Relative(_), Some(label)) => {
                    text.extend([own.trim_end_matches(|letter: char| letter != ' '), &label]);
                    None
                }
                (_, target, label) => {
                    text.push_str(own);
                    let name = |address: u64| {
                        self.machine.function_at(address).map_or_else(|| format!("{address:#x}"), printable)
                    };
                    target.address().map(|address| format!("to {}", label.unwrap_or_else(|| name(address))))
                }
            };
            text.push_str(&PADDING[(text.len() - start).min(PADDING.len() - 1)..]);
            text.push_str("// ");
            push_hex(&mut text, entry.address);
            if let Some(remark) = remark {
                text.extend([" ", &remark]);
            }
            text.push('\n');
            if text.len() > PIECE {
                flush(&mut text)?;
            }
        }
        flush(&mut text)
    }
}

/// In quotes unless an assembler takes it as it is.
fn symbol(name: &str) -> String {
    let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.$".contains(letter));
    if is_plain {
        name.to_owned()
    } else {
        format!("\"{}\"", printable(name).replace('\\', "\\\\").replace('"', "\\\""))
    }
}

/// Colours whole lines by the look of their words, which serves every vendor's syntax.
fn coloured(text: &str) -> String {
    const COMMENT: &str = "\x1b[2m";
    const LABEL: &str = "\x1b[1;33m";
    const MNEMONIC: &str = "\x1b[1;34m";
    const REGISTER: &str = "\x1b[32m";
    const NUMBER: &str = "\x1b[35m";
    const PLAIN: &str = "\x1b[0m";
    let mut out = String::new();
    for line in text.lines() {
        let is_label = !line.starts_with([' ', '/']);
        let (code, comment) = line.split_at(line.find("//").filter(|_| !is_label).unwrap_or(line.len()));
        let mut starts_operation = true;
        for piece in code.split_inclusive(|letter: char| !is_label && " ,()|".contains(letter)) {
            let word = if is_label { piece } else { piece.trim_end_matches([' ', ',', '(', ')', '|']) };
            let after_letters =
                word.trim_start_matches('-').trim_start_matches(|letter: char| letter.is_ascii_lowercase());
            let colour = match word {
                "" | "::" => "",
                _ if is_label || word.starts_with(".L") => LABEL,
                _ if starts_operation => MNEMONIC,
                _ if word.trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit()) => NUMBER,
                _ if after_letters.starts_with(|next: char| next.is_ascii_digit() || next == '[') => REGISTER,
                _ => "",
            };
            starts_operation = word == "::" || starts_operation && word.is_empty();
            out.extend([colour, word, if colour.is_empty() { "" } else { PLAIN }, &piece[word.len()..]]);
        }
        out.extend(if comment.is_empty() { ["", "", "", "\n"] } else { [COMMENT, comment, PLAIN, "\n"] });
    }
    out
}
