//! Breaks long lines: a statement where its expression is least bound together, and a list between its items.

pub const WIDTH: usize = 100;
const STEP: usize = 4;
/// Further in, breaking a line gains too little.
const MOST_INDENT: usize = 72;

/// A space that a line may break at. Those of the lowest depth are taken first.
#[derive(Clone, Copy)]
pub struct Break {
    pub position: usize,
    pub depth: u32,
}

/// Breaks the last line of `out`, which starts at `start` with so many spaces.
pub fn fill(out: &mut String, start: usize, indent: usize, breaks: &[Break]) {
    if out.len() - start > WIDTH {
        let (start, line) = (start + indent, out.split_off(start + indent));
        fill_from(out, (&line, start), breaks, indent, indent + STEP);
    }
}

/// The text comes with its position. Returns the column that it ends in.
fn fill_from(
    out: &mut String,
    (text, start): (&str, usize),
    breaks: &[Break],
    mut column: usize,
    indent: usize,
) -> usize {
    let may_break = column + text.len() > WIDTH && indent <= MOST_INDENT;
    let Some(loosest) = may_break.then(|| breaks.iter().map(|own| own.depth).min()).flatten() else {
        out.push_str(text);
        return column + text.len();
    };
    let ends = breaks.iter().filter(|own| own.depth == loosest).map(|own| own.position - start).chain([text.len()]);
    let (mut from, mut was_broken) = (0, false);
    for (inner, end) in breaks.split(|own| own.depth == loosest).zip(ends) {
        let piece = &text[from..end];
        if from > 0 && (was_broken || column + 1 + piece.len() > WIDTH) {
            out.push('\n');
            out.extend(std::iter::repeat_n(' ', indent));
            column = indent;
        } else if from > 0 {
            out.push(' ');
            column += 1;
        }
        was_broken = column + piece.len() > WIDTH;
        (column, from) = (fill_from(out, (piece, start + from), inner, column, indent + STEP), end + 1);
    }
    column
}

/// Items with commas between, and a new line where one would grow too long.
pub struct List {
    line_start: usize,
    indent: usize,
    /// Where the last item starts.
    item: Option<usize>,
    is_first: bool,
}

impl List {
    /// The items stand below the first, but no further in than `most`.
    pub fn after(out: &str, most: usize) -> List {
        let line_start = out.rfind('\n').map_or(0, |newline| newline + 1);
        List { line_start, indent: (out.len() - line_start).min(most), item: None, is_first: true }
    }

    /// Writes the whole of an initializer that has lines of its own.
    pub fn initializer<T>(out: &mut String, items: impl IntoIterator<Item = T>, write: impl Fn(T, &mut String)) {
        out.push_str("{\n    ");
        let mut list = List::after(out, STEP);
        for item in items {
            list.open(out);
            write(item, out);
            list.close(out);
        }
        out.push_str("\n}");
    }

    pub fn open(&mut self, out: &mut String) {
        if !std::mem::take(&mut self.is_first) {
            out.push_str(", ");
            self.item = Some(out.len());
        }
    }

    pub fn close(&mut self, out: &mut String) {
        if let Some(start) = self.item
            && out.len() - self.line_start >= WIDTH
        {
            out.replace_range(start - 1..start, &["\n", &" ".repeat(self.indent)].concat());
            self.line_start = start;
        }
    }
}
