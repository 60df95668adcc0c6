//! The formats of typed buffer accesses. Before RDNA a format is a layout and a kind of number; RDNA numbers the pairs.

use super::small_number;
use crate::isa::sets::*;

const DATA_FORMATS: [&str; 16] = [
    "INVALID",
    "8",
    "16",
    "8_8",
    "32",
    "16_16",
    "10_11_11",
    "11_11_10",
    "10_10_10_2",
    "2_10_10_10",
    "8_8_8_8",
    "32_32",
    "16_16_16_16",
    "32_32_32",
    "32_32_32_32",
    "RESERVED_15",
];
const NUMBER_FORMATS: [&str; 8] = ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "RESERVED_6", "FLOAT"];

/// For each layout, a bit for each kind of number that goes with it.
const PAIRS_10: [u8; 15] = [1, 0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0xbf, 0xbf, 0x3f, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0];
const PAIRS_11: [u8; 15] = [1, 0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0x80, 0x80, 0x33, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0];

fn number_name(number: usize, isa: Isa) -> &'static str {
    if number == 6 && isa.is(GFX6_7) { "SNORM_OGL" } else { NUMBER_FORMATS[number] }
}

/// The layout and the kind of number of each of RDNA's formats.
fn pairs(isa: Isa) -> impl Iterator<Item = (usize, usize)> {
    let layouts = if isa.is(GFX10) { PAIRS_10 } else { PAIRS_11 }.into_iter().enumerate();
    layouts.flat_map(|(layout, numbers)| {
        (0..8).filter(move |number| numbers >> number & 1 == 1).map(move |number| (layout, number))
    })
}

/// How many words an element has, if the format passes them on unchanged.
pub fn plain_words(format: u32, isa: Isa) -> Option<u32> {
    let (layout, number) =
        if isa.is(RDNA) { pairs(isa).nth(format as usize)? } else { (format as usize & 15, format as usize >> 4) };
    let is_plain = matches!(NUMBER_FORMATS[number], "UINT" | "SINT" | "FLOAT");
    (is_plain && DATA_FORMATS[layout].starts_with("32")).then(|| DATA_FORMATS[layout].split('_').count() as u32)
}

/// What follows `format:`.
pub fn text(format: u32, isa: Isa) -> String {
    if isa.is(RDNA) {
        return match pairs(isa).nth(format as usize) {
            Some((0, _)) => "[BUF_FMT_INVALID]".to_owned(),
            Some((layout, number)) => format!("[BUF_FMT_{}_{}]", DATA_FORMATS[layout], NUMBER_FORMATS[number]),
            None => format.to_string(),
        };
    }
    let data = (format & 15 != 1).then(|| format!("BUF_DATA_FORMAT_{}", DATA_FORMATS[format as usize & 15]));
    let number = (format >> 4 != 0).then(|| format!("BUF_NUM_FORMAT_{}", number_name(format as usize >> 4 & 7, isa)));
    format!("[{}]", data.into_iter().chain(number).collect::<Vec<_>>().join(","))
}

pub fn parse(text: &str, isa: Isa) -> Option<u32> {
    let whole =
        small_number(text, 127).or_else(|| (0..128).find(|&format| self::text(format, isa).eq_ignore_ascii_case(text)));
    whole.or_else(|| {
        let mut parts = text.strip_prefix('[')?.strip_suffix(']')?.split(',');
        let (layout, number) = parts.try_fold((1, 0), |(layout, number), part| {
            let name = part.trim().trim_start_matches("buf_data_format_").trim_start_matches("buf_num_format_");
            let as_layout =
                DATA_FORMATS.iter().position(|known| known.eq_ignore_ascii_case(name)).map(|layout| (layout, number));
            as_layout.or((0..8)
                .find(|&number| number_name(number, isa).eq_ignore_ascii_case(name))
                .map(|number| (layout, number)))
        })?;
        Some(if isa.is(RDNA) { pairs(isa).position(|pair| pair == (layout, number))? } else { layout | number << 4 }
            as u32)
    })
}
