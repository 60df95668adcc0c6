//! Which lane each lane reads, in DPP and in swizzles.

use super::{call_arguments, list};
use crate::isa::sets::*;

/// `None` for a reserved value.
pub fn control(control: u32, isa: Isa) -> Option<String> {
    let (count, is_gcn) = (control & 15, !isa.is(RDNA));
    Some(match control {
        0..=0xff => format!("quad_perm:[{}]", list(control, 4, 2)),
        0x101..=0x12f if count > 0 => format!("row_{}:{count}", ["shl", "shr", "ror"][(control >> 4 & 3) as usize]),
        0x130 | 0x134 | 0x138 | 0x13c if is_gcn => {
            format!("wave_{}:1", ["shl", "rol", "shr", "ror"][count as usize / 4])
        }
        0x140 | 0x141 => ["row_mirror", "row_half_mirror"][count as usize].to_owned(),
        0x142 | 0x143 if is_gcn => format!("row_bcast:{}", count * 16 - 17),
        0x150..=0x15f if isa.is(UNIFIED_REGISTERS) => format!("row_newbcast:{count}"),
        0x150..=0x16f if !is_gcn => format!("row_{}:{count}", if control < 0x160 { "share" } else { "xmask" }),
        _ => return None,
    })
}

/// A lane reads lane `((own & and) | or) ^ xor`, unless the top bit asks for a permutation of each four.
pub fn swizzle(pattern: u32, isa: Isa) -> String {
    let [and, or, xor] = [0, 5, 10].map(|shift| pattern >> shift & 31);
    match pattern >> 8 {
        0x80 => format!("swizzle(QUAD_PERM,{})", list(pattern, 4, 2)),
        0xc0..0xe0 if isa.is(GFX9.onward()) => format!("swizzle(ROTATE,{},{or})", xor & 1),
        0xe0.. if isa.is(GFX9.onward()) => format!("swizzle(FFT,{and})"),
        0x81.. => pattern.to_string(),
        _ if and == 31 && or == 0 && xor.is_power_of_two() => format!("swizzle(SWAP,{xor})"),
        _ if and == 31 && or == 0 && xor > 0 && (xor + 1).is_power_of_two() => format!("swizzle(REVERSE,{})", xor + 1),
        _ if and < 31 && (32 - and).is_power_of_two() && or < 32 - and && xor == 0 => {
            format!("swizzle(BROADCAST,{},{or})", 32 - and)
        }
        _ => {
            let [from_zero, from_one] = [0, 31].map(|own| (own & and | or) ^ xor);
            let letters = (0..5)
                .rev()
                .map(|bit| ['0', 'p', 'i', '1'][((from_zero >> bit & 1) * 2 + (from_one >> bit & 1)) as usize]);
            format!("swizzle(BITMASK_PERM,\"{}\")", letters.collect::<String>())
        }
    }
}

pub fn parse_swizzle(text: &str) -> Option<u32> {
    let arguments = call_arguments(text, "swizzle")?;
    let numbers: Vec<u32> =
        arguments.iter().filter_map(|argument| argument.parse().ok().filter(|&number| number <= 32)).collect();
    match (arguments[0], numbers.as_slice()) {
        ("quad_perm", &[a, b, c, d]) if (a | b | c | d) < 4 => Some(0x8000 | a | b << 2 | c << 4 | d << 6),
        ("rotate", &[direction @ 0..=1, count @ 0..=31]) => Some(0xc000 | direction << 10 | count << 5),
        ("fft", &[mask @ 0..=31]) => Some(0xe000 | mask),
        ("swap", &[xor @ 1..=16]) => Some(31 | xor << 10),
        ("reverse", &[size @ 2..=32]) => Some(31 | (size - 1) << 10),
        ("broadcast", &[size @ 2..=32, lane @ 0..=31]) => Some((32 - size) | lane << 5),
        ("bitmask_perm", _) => arguments
            .get(1)
            .map(|letters| letters.trim_matches('"'))
            .filter(|letters| letters.len() == 5)?
            .chars()
            .try_fold(0, |pattern, letter| {
                let bits = [('0', 0), ('1', 1 << 5), ('p', 1), ('i', 1 | 1 << 10)]
                    .into_iter()
                    .find(|entry| entry.0 == letter)?
                    .1;
                Some(pattern << 1 | bits)
            }),
        _ => None,
    }
}
