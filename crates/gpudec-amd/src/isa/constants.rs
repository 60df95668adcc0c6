//! The constants that an operand code can stand for.

use gpudec_core::Line;

use super::registers::translate;
use super::{DataType, Isa};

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

pub fn is_inline(code: u16) -> bool {
    matches!(code, 128..=208 | 240..=248)
}

fn inline_integer(code: u16) -> i64 {
    if code <= 192 { i64::from(code) - 128 } else { 192 - i64::from(code) }
}

/// The bits of a constant for an operand of this type. Where that has several parts, they are those of the first.
fn width(ty: DataType) -> u32 {
    match ty {
        DataType::I64 | DataType::U64 | DataType::F64 | DataType::Doubles(_) | DataType::Mask => 64,
        _ => ty.bits().clamp(16, 32),
    }
}

/// The bits that an inline constant gives an operand of this type.
pub fn inline_bits(code: u16, ty: DataType) -> u64 {
    let Some(&(_, half, single, double)) =
        code.checked_sub(FIRST_FLOAT).and_then(|index| FLOATS.get(usize::from(index)))
    else {
        return inline_integer(code) as u64 & u64::MAX >> (64 - width(ty));
    };
    match (ty, width(ty)) {
        (DataType::Bf16 | DataType::Bf16x2, _) => (single >> 16).into(),
        (DataType::F16Twice, _) => u64::from(half) * 0x1_0001,
        (DataType::F16x2, _) | (_, 16) => half.into(),
        (_, 64) => double,
        _ => single.into(),
    }
}

/// Returns whether LLVM's assembler takes the text for the same constant.
#[inline]
pub fn write_inline(code: u16, ty: DataType, out: &mut Line) -> bool {
    match code.checked_sub(FIRST_FLOAT).map(|index| FLOATS[usize::from(index)]) {
        None => out.push_decimal(inline_integer(code)),
        Some((_, half, ..)) if matches!(ty, DataType::I16 | DataType::U16) => {
            out.push_hex(half.into());
            return false;
        }
        Some((text, ..)) => out.push_str(if width(ty) == 64 && text.len() > 4 { "0.15915494309189532" } else { text }),
    }
    ty != DataType::F16Twice || code < FIRST_FLOAT
}

/// The inline constant that gives these bits to an operand of this type.
#[inline]
pub fn inline_code(isa: Isa, bits: u64, ty: DataType) -> Option<u16> {
    // LLVM reads a 16-bit integer's constant as a 32-bit integer.
    let ty = if matches!(ty, DataType::I16 | DataType::U16) { DataType::U32 } else { ty };
    let spare = 64 - width(ty);
    let index = match ((bits << spare) as i64 >> spare, ty) {
        (number @ 0..=64, _) => return Some(128 + number as u16),
        (number @ -16..0, _) => return Some((192 - number) as u16),
        (_, DataType::U32 | DataType::I32 | DataType::F32) => FLOATS.iter().position(|float| float.2 == bits as u32),
        _ => (0..FLOATS.len()).find(|&index| inline_bits(FIRST_FLOAT + index as u16, ty) == bits << spare >> spare),
    };
    translate(isa, FIRST_FLOAT + index? as u16)
}

/// The inline float that is spelled so, at any precision.
pub fn parse_inline_float(isa: Isa, number: f64) -> Option<u16> {
    let found = (FIRST_FLOAT..).zip(FLOATS).find(|(_, float)| (f32::from_bits(float.2) - number as f32).abs() < 1e-7);
    translate(isa, found?.0)
}
