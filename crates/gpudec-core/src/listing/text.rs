//! A listing for people, which an assembler also takes.

use std::io::{self, Write};

use super::store::{write_comment, write_gap};
use super::{Listing, Status, Store, Target};
use crate::{Line, SourceLine, Text, demangle, printable};

type LineText<'a> = dyn Fn(SourceLine) -> Option<String> + 'a;

/// How to write a listing.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct TextOptions<'a> {
    /// With the escape sequences that colour a terminal.
    pub colour: bool,
    /// Says where the source line changes, if the binary has debug information. The function gives the text of a line,
    /// if it can.
    pub source: Option<&'a LineText<'a>>,
}

/// By the number of the listing, and the label's place in that.
fn write_label((number, position): (usize, usize), line: &mut Line) {
    line.push_str(".L");
    line.push_decimal(number as i64);
    line.push_str("_");
    line.push_decimal(position as i64);
}

impl Listing<'_> {
    /// With labels in place of branch offsets. `number` keeps the labels of several listings apart.
    pub fn write_text(&self, number: usize, options: &TextOptions, out: &mut dyn Write) -> io::Result<()> {
        if let Some(page) = &self.page {
            let is_label = |line: &str| line.ends_with(':') && !line.contains(' ');
            return page(self, &mut |lines| match options.colour {
                true => out.write_all(coloured(lines, is_label).as_bytes()),
                false => out.write_all(lines.as_bytes()),
            });
        }
        let (labelled, Store { entries, notable, .. }) = (self.labelled(), &*self.store);
        let mut write = |lines: &[u8]| match options.colour {
            true => {
                let is_label = |line: &str| !line.starts_with(['\t', '/']);
                out.write_all(coloured(&String::from_utf8_lossy(lines), is_label).as_bytes())
            }
            false => out.write_all(lines),
        };
        let mut text = Text::with_capacity(4 * self.function.len());
        text.extend(["// ", &self.heading, "\n"]);
        if let Some(name) = demangle(self.function) {
            text.extend(["// ", &printable(&name), "\n"]);
        }
        text.extend([&symbol(self.function), ":\n"]);
        let (mut index, mut labels, mut noted, mut last_line) = (0, 0, 0, None);
        while let Some(entry) = entries.get(index) {
            if labelled.get(labels) == Some(&index) {
                text.line(|line| {
                    write_label((number, labels), line);
                    line.push_str(":\n");
                });
                labels += 1;
            }
            if let Some(source) = options.source
                && let Some(line) =
                    self.machine.lines().at(entry.address).filter(|&line| last_line.replace(line) != Some(line))
            {
                let quoted = source(line).map_or(String::new(), |text| format!(": {}", text.trim().replace('\t', " ")));
                text.extend(["\t// ", &printable(&format!("{}:{}{quoted}", line.file, line.line)), "\n"]);
            }
            let next = |indices: &[usize], passed: usize| indices.get(passed).map_or(entries.len(), |&next| next);
            if next(notable, noted) == index {
                let position = |address| labelled.binary_search_by_key(&address, |&at| entries[at].address).ok();
                let label = entry.target.address().and_then(position).map(|position| (number, position));
                self.write_with_remark(index, label, &mut text);
                (index, noted) = (index + 1, noted + 1);
            } else {
                let end = if options.source.is_some() { index + 1 } else { next(&labelled, labels) };
                let end = end.min(next(notable, noted));
                write(text.as_bytes())?;
                text.truncate(0);
                write(self.whole_lines(index..end))?;
                index = end;
            }
        }
        write(text.as_bytes())
    }

    /// An instruction that has a target, or that is kept as words.
    fn write_with_remark(&self, index: usize, label: Option<(usize, usize)>, text: &mut Text) {
        let entry = &self.entries[index];
        text.push_str("\t");
        if let (Status::Valid, Target::Relative(_), Some(label)) = (entry.status, entry.target, label) {
            let before_distance = self.text.as_bytes()[entry.text_range()].iter().rposition(|&letter| letter == b' ');
            return text.line(|line| {
                line.push_part(&self.text, entry.text_start, before_distance.map_or(0, |space| space + 1));
                write_label(label, line);
                write_gap(line.len(), line);
                write_comment(entry.address, line);
                line.push_str("\n");
            });
        }
        let (own, start) = (self.text_of(index), text.len());
        if entry.status == Status::Unspellable {
            let words =
                self.bytes_of(index).as_chunks().0.iter().map(|&word| format!("{:#010x}", u32::from_le_bytes(word)));
            text.extend([".long ", &words.collect::<Vec<_>>().join(", ")]);
        } else {
            text.push_str(own);
        }
        let length = text.len() - start;
        text.line(|line| {
            write_gap(length, line);
            write_comment(entry.address, line);
        });
        match (entry.target.address(), label) {
            _ if entry.status == Status::Unspellable => text.extend([" ", own]),
            (Some(_), Some(label)) => text.line(|line| {
                line.push_str(" to ");
                write_label(label, line);
            }),
            (Some(address), None) => text.extend([
                " to ",
                &self.machine.function_at(address).map_or_else(|| format!("{address:#x}"), printable),
            ]),
            (None, _) => {}
        }
        text.push_str("\n");
    }
}

/// In quotes unless an assembler takes it as it is.
pub fn symbol(name: &str) -> String {
    let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.bytes().all(|letter| letter.is_ascii_alphanumeric() || matches!(letter, b'_' | b'.' | b'$'));
    if is_plain {
        name.to_owned()
    } else {
        format!("\"{}\"", printable(name).replace('\\', "\\\\").replace('"', "\\\""))
    }
}

/// Colours whole lines by the look of their words, which serves every vendor's syntax.
fn coloured(text: &str, is_label: fn(&str) -> bool) -> String {
    const COMMENT: &str = "\x1b[2m";
    const LABEL: &str = "\x1b[1;33m";
    const MNEMONIC: &str = "\x1b[1;34m";
    const REGISTER: &str = "\x1b[32m";
    const NUMBER: &str = "\x1b[35m";
    const PLAIN: &str = "\x1b[0m";
    let mut out = String::new();
    for line in text.lines() {
        let is_label = is_label(line);
        let comment_start = if is_label { None } else { line.find("//").or_else(|| line.find("; ")) };
        let (code, comment) = line.split_at(comment_start.unwrap_or(line.len()));
        let mut starts_operation = true;
        for piece in code.split_inclusive(|letter: char| !is_label && "\t ,()|".contains(letter)) {
            let word = if is_label { piece } else { piece.trim_end_matches(['\t', ' ', ',', '(', ')', '|']) };
            let after_letters =
                word.trim_start_matches('-').trim_start_matches(|letter: char| letter.is_ascii_lowercase());
            let is_predicate = starts_operation && piece.ends_with(')');
            let colour = match word {
                "" | "::" | "=" => "",
                _ if word.starts_with('%') => REGISTER,
                _ if is_label || word.starts_with(".L") => LABEL,
                _ if is_predicate => REGISTER,
                _ if starts_operation => MNEMONIC,
                _ if word.trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit()) => NUMBER,
                _ if after_letters.starts_with(|next: char| next.is_ascii_digit() || next == '[') => REGISTER,
                _ => "",
            };
            starts_operation = word == "::" || word == "=" || starts_operation && word.is_empty() || is_predicate;
            out.extend([colour, word, if colour.is_empty() { "" } else { PLAIN }, &piece[word.len()..]]);
        }
        out.extend(if comment.is_empty() { ["", "", "", "\n"] } else { [COMMENT, comment, PLAIN, "\n"] });
    }
    out
}
