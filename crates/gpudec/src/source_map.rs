//! Which instructions each statement comes from.

use std::fmt::Write;
use std::ops::Range;

use gpudec_source::Text;

/// A simple statement of the source, or the line of another that holds its condition.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statement {
    /// Counted from 0.
    pub lines: Range<usize>,
    /// Of all the instructions that it comes from: the one that gives its result, and then the others in order.
    pub addresses: Vec<u64>,
}

pub(crate) fn statements(text: &Text) -> Vec<Statement> {
    let (mut position, mut line) = (0, 0);
    let mut line_at = |byte: usize| {
        line += text.source[std::mem::replace(&mut position, byte)..byte].matches('\n').count();
        line
    };
    let located = |own: &gpudec_source::Statement| Statement {
        lines: line_at(own.bytes.start)..line_at(own.bytes.end),
        addresses: own.addresses.clone(),
    };
    text.statements.iter().map(located).collect()
}

/// Follows each line of a statement with its main address, and the last line with the others too. `instructions` are the
/// addresses of all, in order.
pub(crate) fn annotate(source: &str, statements: &[Statement], instructions: &[u64]) -> String {
    let (mut text, mut statements) = (String::with_capacity(2 * source.len()), statements.iter().peekable());
    let are_neighbours = |first: &u64, second: &u64| {
        instructions.binary_search(first).is_ok_and(|index| instructions.get(index + 1) == Some(second))
    };
    for (number, line) in source.lines().enumerate() {
        text.push_str(line);
        if let Some(statement) = statements.peek().filter(|next| next.lines.contains(&number)) {
            _ = write!(text, " // {:#x}", statement.addresses[0]);
        }
        if let Some(ended) = statements.next_if(|next| next.lines.end == number + 1) {
            for (run, index) in ended.addresses[1..].chunk_by(are_neighbours).zip(0..) {
                _ = write!(text, "{}{:#x}", if index == 0 { ", with " } else { " " }, run[0]);
                run[1..].last().inspect(|last| _ = write!(text, "-{last:#x}"));
            }
        }
        text.push('\n');
    }
    text
}
