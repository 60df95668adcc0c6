//! Breaks long lines where an expression is least bound together.
//!
//! The printer writes a marker in place of each space that a line may break at. Nothing else that it writes is outside ASCII.

pub const WIDTH: usize = 100;
const FIRST_MARKER: u32 = 0xe000;
const STEP: usize = 4;
/// Further in, breaking a line gains too little.
const MOST_INDENT: usize = 72;

/// Lines break first at the markers of the lowest depth.
pub fn marker(depth: u32) -> char {
    char::from_u32(FIRST_MARKER + depth).unwrap_or(' ')
}

fn is_marker(letter: char) -> bool {
    !letter.is_ascii()
}

pub fn unbroken(text: &str) -> String {
    text.replace(is_marker, " ")
}

/// Appends a statement that starts in column `indent`.
pub fn fill(out: &mut String, text: &str, indent: usize) {
    fill_from(out, text, indent, indent + STEP);
}

/// Returns the column that it ends in.
fn fill_from(out: &mut String, text: &str, mut column: usize, indent: usize) -> usize {
    let length = |text: &str| text.chars().count();
    let (end, markers) = (column + length(text), text.chars().filter(|&letter| is_marker(letter)));
    let Some(loosest) = (end > WIDTH && indent <= MOST_INDENT).then(|| markers.min()).flatten() else {
        out.extend(text.chars().map(|letter| if is_marker(letter) { ' ' } else { letter }));
        return end;
    };
    let mut was_broken = false;
    for (position, piece) in text.split(loosest).enumerate() {
        if position > 0 && (was_broken || column + 1 + length(piece) > WIDTH) {
            out.push('\n');
            out.extend(std::iter::repeat_n(' ', indent));
            column = indent;
        } else if position > 0 {
            out.push(' ');
            column += 1;
        }
        was_broken = column + length(piece) > WIDTH;
        column = fill_from(out, piece, column, indent + STEP);
    }
    column
}
