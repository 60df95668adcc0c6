//! Source text with its source map.

use std::ops::Range;

#[derive(Clone, Default)]
pub struct Text {
    pub source: String,
    /// In the order of the text. Empty unless the functions have kept their history.
    pub statements: Vec<Statement>,
}

/// A simple statement, or the part of another that holds its condition.
#[derive(Clone)]
pub struct Statement {
    /// Whole lines.
    pub bytes: Range<usize>,
    /// Of the instructions that it comes from: the one that gives its result, and then the others in order.
    pub addresses: Vec<u64>,
}

impl Text {
    /// Puts text in place of the first so many bytes, which hold no statement.
    pub fn replace_start(&mut self, count: usize, parts: &[&str]) {
        let start = parts.concat();
        self.source.drain(..count);
        self.source.insert_str(0, &start);
        for Statement { bytes, .. } in &mut self.statements {
            *bytes = bytes.start + start.len() - count..bytes.end + start.len() - count;
        }
    }
}
