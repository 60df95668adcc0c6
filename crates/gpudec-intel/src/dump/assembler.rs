//! Assembles a whole listing, and records where its lines and labels were before it was edited.

use std::collections::{HashMap, HashSet};

use gpudec_core::{Error, Place, Result};

use super::cut::Ending;
use super::manifest::Unlisted;
use super::moves::{ENTRY_ALIGNMENT, Moves};
use crate::Platform;
use crate::isa::{Isa, Mistake, Parsed};

/// A label such as `L1088` is named after the offset that it had.
pub fn old_offset(label: &str) -> Option<u64> {
    label.strip_prefix(['L', 'l'])?.parse().ok()
}

enum StatementBody<'a> {
    Instruction(Box<Parsed<'a>>),
    Bytes(Vec<u8>),
}

struct Statement<'a> {
    body: StatementBody<'a>,
    offset: u64,
    /// The offset in its comment.
    origin: Option<u64>,
    line: Line<'a>,
}

#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    text: &'a str,
    /// The byte after its labels.
    start: usize,
}

impl Line<'_> {
    fn error(self, Mistake { at, cause }: Mistake) -> Error {
        Place::Column(self.number, self.text[..self.start + at].chars().count() + 1).error(cause)
    }
}

/// `entries` are the old offsets at which threads start, and `old_size` is that of the code that was dumped.
pub fn assemble(
    isa: &'static Isa,
    text: &str,
    unlisted: &Unlisted,
    entries: &[u64],
    old_size: Option<u64>,
) -> Result<Moves> {
    let (text, entries) = (without_block_comments(text)?, HashSet::<&u64>::from_iter(entries));
    let (mut statements, mut labels, mut offset) = (Vec::new(), HashMap::new(), 0);
    let mut ending = Ending::default();
    for (whole_line, number) in text.split_inclusive('\n').zip(1..) {
        let text = whole_line.trim_end_matches('\n');
        let (text, comment) = text.split_once("//").unwrap_or((text, ""));
        let mut line = Line { number, text, start: 0 };

        while let Some((label, rest)) = split_label(&text[line.start..]) {
            if old_offset(label).is_some_and(|old| entries.contains(&old) && old.is_multiple_of(ENTRY_ALIGNMENT)) {
                let padding = padding(isa, offset);
                statements.push(Statement { offset, origin: None, line, body: StatementBody::Bytes(padding.clone()) });
                offset += padding.len() as u64;
            }
            if labels.insert(label.to_ascii_lowercase(), offset).is_some() {
                return Err(line.error(Mistake { at: 0, cause: format!("there is already a label `{label}`") }));
            }
            line.start = text.len() - rest.len();
        }
        let (size, body) = match &text[line.start..] {
            rest if rest.trim().is_empty() => continue,
            rest if rest.trim_start().starts_with('.') => {
                directive(rest).map(|bytes| (bytes.len() as u64, StatementBody::Bytes(bytes)))
            }
            rest => isa
                .parse(rest)
                .map(|parsed| (parsed.instruction.size().into(), StatementBody::Instruction(Box::new(parsed)))),
        }
        .map_err(|mistake| line.error(mistake))?;
        let instruction = if let StatementBody::Instruction(parsed) = &body { Some(&parsed.instruction) } else { None };
        ending.add(instruction, size, origin_in(comment), whole_line);
        statements.push(Statement { body, offset, origin: origin_in(comment), line });
        offset += size;
    }

    let has_offsets = 2 * statements.iter().filter(|statement| statement.origin.is_some()).count() > statements.len();
    let old_end = old_size.map(|size| size.saturating_sub(unlisted.zeros.into()));
    if offset == 0 && old_end != Some(0) {
        return Err(Place::Whole.error("the listing has no instructions"));
    }
    let is_whole =
        old_end.is_some_and(|end| labels.contains_key(&format!("l{end}")) || end == offset && text.ends_with('\n'));
    if !is_whole && ending.is_cut(old_end, has_offsets) {
        let remedy = old_end.map_or("`illegal`".to_owned(), |end| format!("the label `L{end}:`"));
        return Err(Place::Line(text.lines().count())
            .error(format!("the listing is cut off; if it is meant to end here, add {remedy}")));
    }

    let (mut code, mut origins) = (Vec::with_capacity(offset as usize), Vec::new());
    for Statement { body, offset, origin, line } in statements {
        match body {
            StatementBody::Bytes(bytes) => code.extend(bytes),
            StatementBody::Instruction(mut parsed) => {
                let encoded = parsed.encode(offset, |name| labels.get(&name.to_ascii_lowercase()).copied());
                let is_unchanged = |bytes: &&[u8]| {
                    isa.decode(bytes).is_some_and(|old| {
                        old.size() as usize == bytes.len() && old.text() == parsed.instruction.text()
                    })
                };
                match origin
                    .and_then(|origin| unlisted.spellings.get(&origin))
                    .map(|bytes| &bytes.0[..])
                    .filter(is_unchanged)
                {
                    Some(bytes) => code.extend(bytes),
                    None => code.extend(encoded.map_err(|mistake| line.error(mistake))?),
                }
            }
        }
        origins.extend(origin.map(|origin| (origin, offset, line.number)));
    }
    code.resize(code.len() + usize::from(unlisted.zeros), 0);
    let labels = labels.into_iter().filter_map(|(name, offset)| Some((old_offset(&name)?, offset)));
    Ok(Moves::new(isa, code, labels.collect(), has_offsets, origins, old_size))
}

/// With spaces in their place, so that lines and columns stay.
fn without_block_comments(text: &str) -> Result<String> {
    let (mut plain, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(start) = rest.find('/') {
        let (before, comment) = rest.split_at(start);
        plain.push_str(before);
        let length = if let Some(inside) = comment.strip_prefix("/*") {
            let unclosed = || {
                Place::Column(
                    plain.matches('\n').count() + 1,
                    plain.rsplit('\n').take(1).flat_map(str::chars).count() + 1,
                )
                .error("this comment has no end")
            };
            let length = inside.find("*/").ok_or_else(unclosed)? + 4;
            plain.extend(comment[..length].chars().map(|letter| if letter == '\n' { letter } else { ' ' }));
            length
        } else {
            let length = if comment.starts_with("//") { comment.find('\n').unwrap_or(comment.len()) } else { 1 };
            plain.push_str(&comment[..length]);
            length
        };
        rest = &comment[length..];
    }
    Ok(plain + rest)
}

fn split_label(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start();
    let (label, rest) = text.split_at(text.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')?);
    if label.is_empty() {
        return None;
    }
    Some((label, rest.trim_start().strip_prefix(':')?))
}

fn hexadecimal(word: &str) -> Option<u64> {
    u64::from_str_radix(word.strip_prefix("0x").or_else(|| word.strip_prefix("0X"))?, 16).ok()
}

fn origin_in(comment: &str) -> Option<u64> {
    hexadecimal(comment.trim_start().split([' ', '\t', ',', ';']).next()?)
}

/// As `gpudec disasm` writes bytes that are no instruction. The highest word comes first.
fn directive(text: &str) -> std::result::Result<Vec<u8>, Mistake> {
    let mut words = text.split([' ', '\t', ',']).filter(|word| !word.is_empty());
    let name = words.next().unwrap_or_default().to_ascii_lowercase();
    let bytes =
        words.map(hexadecimal).collect::<Option<Vec<u64>>>().and_then(|numbers| match (&*name, numbers.len()) {
            (".inline_inst", 4) => Some(
                numbers
                    .into_iter()
                    .rev()
                    .map(|word| u32::try_from(word).ok().map(u32::to_le_bytes))
                    .collect::<Option<Vec<_>>>()?
                    .concat(),
            ),
            (".byte", 8) => numbers.into_iter().map(|byte| u8::try_from(byte).ok()).collect(),
            _ => None,
        });
    let cause = "the only directives are `.inline_inst` with four words and `.byte` with eight bytes, in hexadecimal";
    bytes.ok_or_else(|| Mistake { at: text.len() - text.trim_start().len(), cause: cause.to_owned() })
}

/// Instructions that do nothing, up to where a thread can start.
fn padding(isa: &'static Isa, offset: u64) -> Vec<u8> {
    let encode = |text: &str| {
        isa.parse(text).and_then(|mut parsed| parsed.encode(0, |_| None)).map_or(Vec::new(), |bytes| bytes.to_vec())
    };
    let short = if isa.platform >= Platform::XeLp {
        "sync.nop null {Compacted}"
    } else {
        "mov (8) null:ud r0<8;8,1>:ud {Compacted}"
    };
    let length = (offset.next_multiple_of(ENTRY_ALIGNMENT) - offset) as usize;
    [encode(short).repeat(length % 16 / 8), encode("nop").repeat(length / 16)].concat()
}
