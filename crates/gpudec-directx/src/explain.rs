//! What an instruction does, for people.

use gpudec_core::printable;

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

/// Words of eight digits are numbers, and anything shorter is a byte.
fn as_bytes(what: &str) -> Option<Vec<u8>> {
    let piece = |piece: &str| match piece.trim_start_matches("0x") {
        word if word.len() == 8 => Some(u32::from_str_radix(word, 16).ok()?.to_le_bytes().to_vec()),
        byte => Some(vec![u8::from_str_radix(byte, 16).ok()?]),
    };
    let pieces = what.split([' ', ',']).filter(|piece| !piece.is_empty()).map(piece).collect::<Option<Vec<_>>>()?;
    Some(pieces.concat()).filter(|bytes| bytes.len() >= 4)
}

/// `what` is a mnemonic, a whole instruction, or its words or bytes in hexadecimal.
pub fn explain(profile: Profile, what: &str) -> Result<String, String> {
    let (what, bytes) = (what.trim(), as_bytes(what));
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
