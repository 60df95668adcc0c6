//! Operand codes: the nine-bit numbers that name registers and inline constants.

use super::DataType;

pub mod code {
    pub const SGPRS: u16 = 102;
    pub const VCC: u16 = 106;
    pub const TTMP: u16 = 112;
    pub const M0: u16 = 124;
    pub const EXEC: u16 = 126;
    pub const VCCZ: u16 = 251;
    pub const EXECZ: u16 = 252;
    pub const SCC: u16 = 253;
    pub const LDS_DIRECT: u16 = 254;
    pub const LITERAL: u16 = 255;
    pub const VGPR: u16 = 256;
}

/// Numbered registers: their prefix, first code and count.
const FILES: [(&str, u16, u16); 3] = [("s", 0, code::SGPRS), ("ttmp", code::TTMP, 12), ("v", code::VGPR, 256)];
/// Pairs whose halves are `_lo` and `_hi`.
const PAIRS: [(&str, u16); 6] =
    [("flat_scratch", 102), ("xnack_mask", 104), ("vcc", code::VCC), ("tba", 108), ("tma", 110), ("exec", code::EXEC)];
/// Sources that have a name, which LLVM writes after `src_`.
const STATES: [(&str, u16); 4] =
    [("vccz", code::VCCZ), ("execz", code::EXECZ), ("scc", code::SCC), ("lds_direct", code::LDS_DIRECT)];

const FIRST_FLOAT: u16 = 240;
/// Each inline float's text, and its bits as a half, a float and a double.
const FLOATS: [(&str, u16, u32, u64); 9] = [
    ("0.5", 0x3800, 0x3f00_0000, 0x3fe0 << 48),
    ("-0.5", 0xb800, 0xbf00_0000, 0xbfe0 << 48),
    ("1.0", 0x3c00, 0x3f80_0000, 0x3ff0 << 48),
    ("-1.0", 0xbc00, 0xbf80_0000, 0xbff0 << 48),
    ("2.0", 0x4000, 0x4000_0000, 0x4000 << 48),
    ("-2.0", 0xc000, 0xc000_0000, 0xc000 << 48),
    ("4.0", 0x4400, 0x4080_0000, 0x4010 << 48),
    ("-4.0", 0xc400, 0xc080_0000, 0xc010 << 48),
    ("0.15915494", 0x3118, 0x3e22_f983, 0x3fc4_5f30_6dc9_c882),
];

/// Whether so many registers from `first` on exist as one operand.
pub fn is_register_range(first: u16, count: u16) -> bool {
    let in_file = |&(_, start, length): &(&str, u16, u16)| {
        let alignment = if start == code::VGPR { 1 } else { count.next_power_of_two().min(4) };
        first >= start && first + count <= start + length && (first - start).is_multiple_of(alignment)
    };
    FILES.iter().any(in_file)
        || PAIRS.iter().any(|&(_, start)| first == start && count <= 2 || first == start + 1 && count == 1)
        || matches!(first, code::M0 | code::LDS_DIRECT) && count == 1
        || (code::VCCZ..=code::SCC).contains(&first) && count <= 2
}

pub fn register_name(first: u16, count: u16) -> String {
    if let Some(&(prefix, start, _)) =
        FILES.iter().find(|&&(_, start, length)| (start..start + length).contains(&first))
    {
        let number = first - start;
        return if count == 1 {
            format!("{prefix}{number}")
        } else {
            format!("{prefix}[{number}:{}]", number + count - 1)
        };
    }
    if let Some(&(name, _)) = PAIRS.iter().find(|pair| pair.1 == first & !1) {
        return if count == 1 { format!("{name}_{}", ["lo", "hi"][usize::from(first & 1)]) } else { name.to_owned() };
    }
    STATES.iter().find(|state| state.1 == first).map_or("m0".to_owned(), |state| format!("src_{}", state.0))
}

/// The first code, and the count if the name tells it.
pub fn parse_register(text: &str) -> Option<(u16, Option<u16>)> {
    let numbered = FILES.iter().find_map(|&(prefix, start, length)| {
        let numbers = text.strip_prefix(prefix)?;
        let range = numbers.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(numbers);
        let (first, last) = range.split_once(':').unwrap_or((range, range));
        let (first, last): (u16, u16) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
        (first <= last && last < length).then(|| (start + first, Some(last - first + 1)))
    });
    let paired = PAIRS.iter().find_map(|&(name, start)| match text.strip_prefix(name)? {
        "" => Some((start, Some(2))),
        "_lo" => Some((start, Some(1))),
        "_hi" => Some((start + 1, Some(1))),
        _ => None,
    });
    let bare = text.strip_prefix("src_").unwrap_or(text);
    let state = STATES.iter().find(|state| state.0 == bare || bare == "lds" && state.1 == code::LDS_DIRECT);
    numbered.or(paired).or(state.map(|state| (state.1, None))).or((text == "m0").then_some((code::M0, Some(1))))
}

pub fn inline_integer(code: u16) -> Option<i64> {
    match code {
        128..=192 => Some(i64::from(code) - 128),
        193..=208 => Some(192 - i64::from(code)),
        _ => None,
    }
}

fn inline_float(code: u16) -> Option<(&'static str, u16, u32, u64)> {
    FLOATS.get(usize::from(code.checked_sub(FIRST_FLOAT)?)).copied()
}

/// The bits that an inline constant gives an operand of this type.
pub fn inline_bits(code: u16, ty: DataType) -> Option<u64> {
    let float = inline_float(code).map(|(_, half, single, double)| match ty.bits() {
        16 => half.into(),
        64 => double,
        _ => single.into(),
    });
    Some(float.or(inline_integer(code).map(|number| number as u64))? & (u64::MAX >> (64 - ty.bits().min(64))))
}

pub fn inline_text(code: u16, ty: DataType) -> Option<String> {
    let Some((text, half, ..)) = inline_float(code) else {
        return inline_integer(code).map(|number| number.to_string());
    };
    Some(match ty {
        DataType::I16 | DataType::U16 => format!("{half:#x}"),
        _ if ty.bits() == 64 && text.len() > 4 => "0.15915494309189532".to_owned(),
        _ => text.to_owned(),
    })
}

/// The inline constant that gives these bits to an operand of this type.
pub fn inline_code(bits: u64, ty: DataType) -> Option<u16> {
    // LLVM reads a 16-bit integer's constant as a 32-bit integer.
    let (ty, floats) =
        if matches!(ty, DataType::I16 | DataType::U16) { (DataType::U32, 0) } else { (ty, FLOATS.len() as u16) };
    let bits = bits & u64::MAX >> (64 - ty.bits().min(64));
    (128..=208).chain(FIRST_FLOAT..FIRST_FLOAT + floats).find(|&code| inline_bits(code, ty) == Some(bits))
}

/// The inline float that is spelled so, at any precision.
pub fn parse_inline_float(text: &str) -> Option<u16> {
    let number = text.parse::<f64>().ok()? as f32;
    (FIRST_FLOAT..).zip(FLOATS).find(|(_, float)| (f32::from_bits(float.2) - number).abs() < 1e-7).map(|(code, _)| code)
}
