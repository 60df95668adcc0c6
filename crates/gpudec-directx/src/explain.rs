//! What an instruction does, for people.

use gpudec_core::{hex_bytes, printable};

use crate::explanation::Explanation;
use crate::{Profile, d3d9, dxbc, dxil};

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
