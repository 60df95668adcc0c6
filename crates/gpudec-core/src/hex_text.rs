//! Bytes as people paste them.

/// A group of eight digits is a word, as listings show those. Any other group is bytes in the order of memory.
pub fn hex_bytes(text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for group in text.split(|letter: char| letter.is_whitespace() || ",[]".contains(letter)) {
        let mut group = hex::decode(group.trim_start_matches("0x").trim_start_matches("0X")).ok()?;
        if group.len() == 4 {
            group.reverse();
        }
        bytes.extend(group);
    }
    (!bytes.is_empty()).then_some(bytes)
}
