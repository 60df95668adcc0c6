//! Numbers as text, for the printers that `format!` would slow down.

#[inline]
pub fn push_decimal(out: &mut String, number: i64) {
    let digit = |value: i64| char::from(b'0' + (value % 10) as u8);
    match number {
        0..10 => out.push(digit(number)),
        10..100 => {
            out.push(digit(number / 10));
            out.push(digit(number));
        }
        _ => out.push_str(itoa::Buffer::new().format(number)),
    }
}

/// With `0x`, and without leading zeros.
#[inline]
pub fn push_hex(out: &mut String, number: u64) {
    out.push_str("0x");
    for position in (0..=number.checked_ilog2().unwrap_or(0) / 4).rev() {
        out.push(char::from(b"0123456789abcdef"[(number >> (4 * position) & 15) as usize] & 0x7f));
    }
}
