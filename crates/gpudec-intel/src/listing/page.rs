//! A listing for people, which IGA also takes: labels named after their offsets, columns, and each offset as a comment.

use std::collections::BTreeSet;
use std::io;

use gpudec_core::{Line, Listing, Text};

/// Text is handed over in pieces of about this size, which stay in the cache.
const PIECE: usize = 48 << 10;
const MNEMONIC_COLUMN: usize = 8;
const DESTINATION_COLUMN: usize = 33;
const OPERAND_WIDTH: usize = 18;
const COMMENT_COLUMN: usize = 104;

/// What a page shows besides the instructions, by their offsets.
#[derive(Default)]
pub struct AddressMarks {
    pub labels: BTreeSet<u64>,
    pub relocated: BTreeSet<u64>,
    /// In order.
    pub remarks: Vec<(u64, String)>,
}

/// For bytes that are no instruction. As in IGA, the highest word comes first.
pub fn raw_directive(bytes: &[u8]) -> String {
    if bytes.len() == 16 {
        let words = bytes.as_chunks().0.iter().rev().map(|&word| format!(" {:#010x}", u32::from_le_bytes(word)));
        return words.fold(".inline_inst".to_owned(), |text, word| text + &word);
    }
    bytes.iter().fold(".byte".to_owned(), |text, byte| text + &format!(" {byte:#04x}"))
}

pub fn write(listing: &Listing, marks: &AddressMarks, write: &mut dyn FnMut(&str) -> io::Result<()>) -> io::Result<()> {
    let (mut labels, mut remarks) = (marks.labels.iter().peekable(), marks.remarks.iter().peekable());
    let mut text = Text::with_capacity(PIECE.min(listing.entries().len() * 128));
    for entry in listing.entries() {
        text.line(|line| {
            labels.next_if_eq(&&entry.address).into_iter().for_each(|&label| write_label(label, line));
            write_columns(&listing.text, entry.text_start, entry.text_length as usize, line);
            line.push_str("// ");
            line.push_hex(entry.address);
            if marks.relocated.range(entry.address..entry.address + u64::from(entry.size)).next().is_some() {
                line.push_str(", relocated");
            }
            if let Some((_, remark)) = remarks.next_if(|remark| remark.0 == entry.address) {
                line.extend(["; ", remark]);
            }
            line.push_str("\n");
        });
        if text.len() > PIECE {
            write(text.as_str())?;
            text.truncate(0);
        }
    }
    labels.for_each(|&label| text.line(|line| write_label(label, line)));
    write(text.as_str())
}

fn write_label(offset: u64, line: &mut Line) {
    line.push_str("L");
    line.push_decimal(offset as i64);
    line.push_str(":\n");
}

/// Spreads an instruction's words out, up to where its comment starts.
#[inline]
fn write_columns(texts: &Text, start: usize, length: usize, line: &mut Line) {
    let own = &texts.as_bytes()[start..start + length];
    let (mut column, mut next_operand, mut at) = (0, 0, 0);
    while at < length {
        let word = &own[at..own[at..].iter().position(|&letter| letter == b' ').map_or(length, |end| at + end)];
        let wanted = match word {
            [b'(', ..] if at == 0 => 0,
            _ if next_operand == 0 => {
                next_operand = DESTINATION_COLUMN;
                MNEMONIC_COLUMN
            }
            // The channels and the condition stay with the mnemonic. `(sat)` and `(abs)` start operands.
            [b'(', b'0'..=b'9', ..] | [b'(', _, _, b')', b'f', ..] => 0,
            _ if own[0] == b'.' => 0,
            _ => {
                next_operand += OPERAND_WIDTH;
                next_operand - OPERAND_WIDTH
            }
        };
        let spaces = wanted.saturating_sub(column).max(usize::from(at > 0));
        line.push_spaces(spaces);
        line.push_part(texts, start + at, word.len());
        (column, at) = (column + spaces + word.len(), at + word.len() + 1);
    }
    line.push_spaces(COMMENT_COLUMN.saturating_sub(column).max(1));
}
