//! The notations for numbers in an instruction. Each is written as LLVM writes it, and read in lower case, as LLVM, CLRX
//! or AMD's tools write it. A function that writes returns whether the text stands for no other value.

pub(crate) mod buffer_formats;
mod counters;
mod immediates;
mod lanes;
mod modifiers;
mod symbols;

pub use immediates::Immediate;
pub use modifiers::Modifier;

/// Decimal, or hexadecimal after `0x`, perhaps negative.
pub fn parse_number(text: &str) -> Option<i128> {
    let (sign, digits) = text.trim().strip_prefix('-').map_or((1, text.trim()), |digits| (-1, digits));
    let magnitude = digits.strip_prefix("0x").map_or_else(|| digits.parse::<u64>(), |hex| u64::from_str_radix(hex, 16));
    Some(sign * i128::from(magnitude.ok()?))
}

/// What stands between the brackets of `name(...)`.
pub fn called<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    Some(text.strip_prefix(name)?.strip_prefix('(')?.strip_suffix(')')?.trim())
}

/// The arguments of `name(a, b)`. There is always one, though it may be empty.
fn call_arguments<'a>(text: &'a str, name: &str) -> Option<Vec<&'a str>> {
    Some(called(text, name)?.split(',').map(str::trim).collect())
}

fn small_number(text: &str, largest: u32) -> Option<u32> {
    u32::try_from(parse_number(text.trim_start_matches('@'))?).ok().filter(|&number| number <= largest)
}

/// So many fields of a value, lowest first, with commas between.
fn list(value: u32, count: u32, width: u32) -> String {
    (0..count).map(|index| (value >> (index * width) & ((1 << width) - 1)).to_string()).collect::<Vec<_>>().join(",")
}

/// The value of `[a,b,c]`, and the number of its fields.
fn parse_list(text: &str, width: u32) -> Option<(u32, u32)> {
    text.strip_prefix('[')?.strip_suffix(']')?.split(',').try_fold((0, 0), |(value, count), field| {
        Some((value | small_number(field, (1 << width) - 1)?.checked_shl(count * width)?, count + 1))
    })
}
