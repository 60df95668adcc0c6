//! What an instruction does, for people.

use gpudec_core::{hex_bytes, printable};

use crate::{Profile, d3d9, dxbc, dxil};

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

/// `what` is a mnemonic, a whole instruction, or its words or bytes in hexadecimal.
pub fn explain(profile: Profile, what: &str) -> Result<String, String> {
    let (what, bytes) = (what.trim(), hex_bytes(what).filter(|bytes| bytes.len() >= 4));
    let Explanation { heading, description, encoding, operands } = match profile.major {
        ..4 => d3d9::explain(bytes.as_deref().ok_or(what), profile),
        4 | 5 => dxbc::explain(bytes.as_deref().ok_or(what), (profile.major, profile.minor) >= (5, 1)),
        _ => dxil::explain(what),
    }?;
    let operands: String = operands
        .iter()
        .enumerate()
        .map(|(position, operand)| format!("  operand {position:<2}  {operand}\n"))
        .collect();
    Ok(format!("{}\n  {description}.\n\n  encoding    {encoding}\n{operands}", printable(&heading)))
}
