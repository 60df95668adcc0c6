//! Float immediates as text, which always reads back as the same bits.

use half::f16;

use super::Type;

/// The bits of the fraction, if the type's immediates are written as floats.
fn fraction_bits(ty: Type) -> Option<u32> {
    match ty {
        Type::Hf => Some(10),
        Type::F => Some(23),
        Type::Df => Some(52),
        _ => None,
    }
}

fn sign(ty: Type) -> u64 {
    1 << (ty.bits() - 1)
}

/// `None` if no decimal of seven digits is exact.
pub fn write(bits: u64, ty: Type) -> Option<String> {
    let quiet = 1 << (fraction_bits(ty)? - 1);
    let value = match ty {
        Type::Hf => f16::from_bits(bits as u16).to_f64(),
        Type::F => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    };
    let minus = if bits & sign(ty) == 0 { "" } else { "-" };
    if value.is_nan() {
        return Some(format!("{minus}{}nan(0x{:X})", if bits & quiet == 0 { 's' } else { 'q' }, bits & (quiet - 1)));
    }
    if value.is_infinite() {
        return Some(format!("{minus}inf"));
    }
    let is_exact = |text: &String| {
        text.parse().is_ok_and(|read: f64| if ty == Type::Df { read == value } else { read as f32 == value as f32 })
    };
    let text = [format!("{value:.5e}"), format!("{value:.6e}")].into_iter().find(is_exact)?;
    let (digits, exponent) = text.split_once('e')?;
    let (exponent, is_short): (i32, _) = (exponent.parse().ok()?, digits.len() - minus.len() == 7);
    // As C's `%g`, or else `%e`.
    Some(match is_short {
        true if (-4..6).contains(&exponent) => {
            let plain = text.parse::<f64>().ok()?.to_string();
            if plain.contains('.') { plain } else { plain + ".0" }
        }
        true => format!("{}e{exponent:+03}", digits.trim_end_matches('0').trim_end_matches('.')),
        false => format!("{digits}e{exponent:+03}"),
    })
}

/// A decimal, `inf`, or a NaN such as `qnan(0x1)`, without a sign. `None` if it is none of these, or too large.
pub fn read(text: &str, ty: Type, payload: impl Fn(&str) -> Option<u64>) -> Option<u64> {
    let (fraction, text) = (fraction_bits(ty)?, text.to_ascii_lowercase());
    let (infinity, quiet) = (sign(ty) - (1 << fraction), 1 << (fraction - 1));
    if let Some((kind, rest)) = text.split_once("nan") {
        let number = rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let payload = if rest.is_empty() { 0 } else { payload(number?).filter(|&payload| payload < quiet)? };
        return match kind {
            "q" | "" => Some(infinity | quiet | payload),
            _ => (kind == "s" && payload > 0).then_some(infinity | payload),
        };
    }
    let value: f64 = text.parse().ok()?;
    let bits = match ty {
        Type::Hf => f16::from_f32(value as f32).to_bits().into(),
        Type::F => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    };
    (bits != infinity || text == "inf").then_some(bits)
}

pub fn negated(bits: u64, ty: Type) -> Option<u64> {
    fraction_bits(ty).map(|_| bits ^ sign(ty))
}
