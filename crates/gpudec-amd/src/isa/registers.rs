//! Operand codes: the numbers that name registers and constants. Instruction sets number the special registers in
//! several ways, and are translated to one.

use gpudec_core::Line;

use super::sets::*;

pub mod code {
    pub const SGPRS: u16 = 106;
    pub const VCC: u16 = 106;
    pub const TTMP: u16 = 108;
    pub const M0: u16 = 124;
    pub const NULL: u16 = 125;
    pub const EXEC: u16 = 126;
    pub const FLAT_SCRATCH: u16 = 210;
    pub const XNACK_MASK: u16 = 212;
    pub const TBA: u16 = 214;
    pub const TMA: u16 = 216;
    /// The base and the limit of local memory among flat addresses, and then those of private memory.
    pub const APERTURES: u16 = 235;
    pub const VCCZ: u16 = 251;
    pub const EXECZ: u16 = 252;
    pub const SCC: u16 = 253;
    pub const LDS_DIRECT: u16 = 254;
    pub const LITERAL: u16 = 255;
    pub const VGPR: u16 = 256;
    pub const AGPR: u16 = 512;
}

/// Numbered registers: their prefix, first code and count.
const FILES: [(&str, u16, u16); 4] =
    [("v", code::VGPR, 256), ("s", 0, code::SGPRS), ("a", code::AGPR, 256), ("ttmp", code::TTMP, 16)];
/// Pairs whose halves are `_lo` and `_hi`.
const PAIRS: [(&str, u16); 6] = [
    ("vcc", code::VCC),
    ("exec", code::EXEC),
    ("flat_scratch", code::FLAT_SCRATCH),
    ("xnack_mask", code::XNACK_MASK),
    ("tba", code::TBA),
    ("tma", code::TMA),
];
/// Operands with one name, whatever their width.
const NAMED: [(&str, u16); 11] = [
    ("m0", code::M0),
    ("null", code::NULL),
    ("src_shared_base", code::APERTURES),
    ("src_shared_limit", code::APERTURES + 1),
    ("src_private_base", code::APERTURES + 2),
    ("src_private_limit", code::APERTURES + 3),
    ("src_pops_exiting_wave_id", code::APERTURES + 4),
    ("src_vccz", code::VCCZ),
    ("src_execz", code::EXECZ),
    ("src_scc", code::SCC),
    ("src_lds_direct", code::LDS_DIRECT),
];

/// Our code for one that an instruction holds, unless that is reserved.
pub fn translate(isa: Isa, raw: u16) -> Option<u16> {
    Some(match raw {
        102 | 103 if isa.is(GFX8_9) => raw - 102 + code::FLAT_SCRATCH,
        104 | 105 if isa.is(GFX7) => raw - 104 + code::FLAT_SCRATCH,
        104 | 105 if isa.is(GFX8_9) => raw - 104 + code::XNACK_MASK,
        104 | 105 if isa.is(GFX6) => return None,
        108..=111 if isa.is(GFX9.before()) => raw - 108 + code::TBA,
        112..=123 if isa.is(GFX9.before()) => raw - 112 + code::TTMP,
        124 | 125 if isa.is(GFX11.onward()) => raw ^ 1,
        125 if !isa.is(RDNA) => return None,
        235..=239 if isa.is(GFX9.before()) => return None,
        239 | 251 | 252 if isa.is(GFX11.onward()) => return None,
        248 if isa.is(GFX6_7) => return None,
        254 if isa.is(UNIFIED_REGISTERS) => return None,
        209..=234 | 249 | 250 => return None,
        _ => raw,
    })
}

/// What an instruction holds for one of our codes.
pub fn untranslate(isa: Isa, code: u16) -> Option<u16> {
    std::iter::once(code).chain(102..126).find(|&raw| translate(isa, raw) == Some(code))
}

/// The prefix and the number of a numbered register.
pub fn numbered(first: u16) -> Option<(&'static str, u16)> {
    FILES
        .iter()
        .find(|&&(_, start, length)| (start..start + length).contains(&first))
        .map(|file| (file.0, first - file.1))
}

/// Whether so many registers from `first` on exist as one operand.
#[inline(always)]
pub fn is_register_range(isa: Isa, first: u16, count: u16) -> bool {
    let scalars = |start: u16, length: u16| {
        first + count <= start + length && (first - start) & (count.next_power_of_two().min(4) - 1) == 0
    };
    match first {
        code::VGPR.. => {
            first % 256 + count <= 256 && (count == 1 || first.is_multiple_of(2) || !isa.is(UNIFIED_REGISTERS))
        }
        ..code::SGPRS => scalars(
            0,
            if isa.is(RDNA) {
                106
            } else if isa.is(GFX8_9) {
                102
            } else {
                104
            },
        ),
        code::TTMP..code::M0 => scalars(code::TTMP, if isa.is(GFX9.before()) { 12 } else { 16 }),
        code::NULL => true,
        code::M0 | code::LDS_DIRECT => count == 1,
        code::APERTURES..=239 | code::VCCZ..=code::SCC => count <= 2,
        _ => PAIRS.iter().any(|&(_, start)| first == start && count <= 2 || first == start + 1 && count == 1),
    }
}

#[inline(always)]
pub fn write_registers(first: u16, count: u16, out: &mut Line) {
    let number = match first {
        code::VGPR..code::AGPR => {
            out.push_str("v");
            first - code::VGPR
        }
        ..code::SGPRS => {
            out.push_str("s");
            first
        }
        code::VCC if count == 2 => return out.push_str("vcc"),
        _ => match write_name(first, count, out) {
            Some(number) => number,
            None => return,
        },
    };
    if count == 1 {
        return out.push_decimal(number.into());
    }
    out.push_str("[");
    out.push_decimal(number.into());
    out.push_str(":");
    out.push_decimal((number + count - 1).into());
    out.push_str("]");
}

/// Returns the number that must follow, if any.
fn write_name(first: u16, count: u16, out: &mut Line) -> Option<u16> {
    if let Some(&(name, _)) = PAIRS.iter().find(|pair| pair.1 == first & !1) {
        out.extend([name, if count == 1 { ["_lo", "_hi"][usize::from(first & 1)] } else { "" }]);
        return None;
    }
    out.extend(NAMED.iter().find(|named| named.1 == first).map(|named| named.0));
    numbered(first).inspect(|(prefix, _)| out.push_str(prefix)).map(|(_, number)| number)
}

/// The first code, and the count if the name tells it.
pub fn parse_register(text: &str) -> Option<(u16, Option<u16>)> {
    let numbered = FILES.iter().chain(&[("acc", code::AGPR, 256)]).find_map(|&(prefix, start, length)| {
        let numbers = text.strip_prefix(prefix)?;
        let range = numbers.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(numbers);
        let (first, last) = range.split_once(':').unwrap_or((range, range));
        let (first, last): (u16, u16) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
        (first <= last && last < length).then(|| (start + first, Some(last - first + 1)))
    });
    let paired = || {
        PAIRS.iter().find_map(|&(name, start)| match text.strip_prefix(name)? {
            "" => Some((start, Some(2))),
            "_lo" => Some((start, Some(1))),
            "_hi" => Some((start + 1, Some(1))),
            _ => None,
        })
    };
    let named = || {
        let found = NAMED.iter().find(|named| named.0 == text || named.0.strip_prefix("src_") == Some(text));
        found.map(|named| (named.1, None)).or((text == "lds").then_some((code::LDS_DIRECT, None)))
    };
    numbered.or_else(paired).or_else(named)
}
