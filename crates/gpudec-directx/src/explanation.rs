//! What each format says of an instruction, and how it finds the one that is meant.

pub struct Explanation {
    pub heading: String,
    pub description: &'static str,
    pub encoding: String,
    pub operands: Vec<String>,
}

/// The row whose name a text starts with, before any suffixes and operands.
pub fn longest_prefix<'a, Row>(rows: &'a [Row], text: &str, name: impl Fn(&Row) -> &str) -> Result<&'a Row, String> {
    let lower = text.to_ascii_lowercase();
    let fits = |row: &&Row| {
        lower.strip_prefix(&name(row).to_ascii_lowercase()).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
    };
    rows.iter()
        .rev()
        .filter(fits)
        .max_by_key(|row| name(row).len())
        .ok_or_else(|| format!("`{text}` is no instruction of this shader model"))
}
