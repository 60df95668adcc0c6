//! Names and strings, as records hold them and as LLVM writes them.

const LONGEST_NAME: usize = 2048;

pub fn bytes_of(fields: &[u64]) -> Vec<u8> {
    fields.iter().take(LONGEST_NAME).map(|&field| field as u8).collect()
}

/// As LLVM writes a string.
pub fn escaped(text: &[u8]) -> String {
    let letter = |&byte: &u8| {
        if matches!(byte, b' '..=b'~') && !b"\"\\".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("\\{byte:02X}")
        }
    };
    text.iter().map(letter).collect()
}

/// As LLVM writes a name.
pub fn quoted(name: &[u8]) -> String {
    let is_plain = !name.first().is_some_and(u8::is_ascii_digit)
        && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(byte));
    if is_plain { String::from_utf8_lossy(name).into_owned() } else { format!("\"{}\"", escaped(name)) }
}
