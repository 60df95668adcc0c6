//! Operands that are numbers in the instruction.

use gpudec_core::Line;

use super::{counters, parse_number, symbols};
use crate::isa::sets::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Immediate {
    /// Sixteen bits whose sign is extended.
    Signed,
    Unsigned,
    /// An offset, whose sign the decoder has extended.
    Displacement,
    /// Decimal up to 64, and hexadecimal above.
    Count,
    /// Left out when zero.
    Optional,
    /// A signed number of words from the next instruction.
    Relative,
    Counters,
    Dependencies,
    Delay,
    Message,
    HardwareRegister,
    Version,
    IndexMode,
    ExportTarget,
    /// An attribute, with its channel in the two low bits.
    Attribute,
    Vertex,
}

const INDEXED: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];
const VERTICES: [&str; 3] = ["p10", "p20", "p0"];

fn export_target(value: u32, isa: Isa) -> Option<String> {
    Some(match value {
        0..=7 => format!("mrt{value}"),
        8 => "mrtz".to_owned(),
        9 if isa.is(GFX11.before()) => "null".to_owned(),
        12..=16 if value < 16 || isa.is(RDNA) => format!("pos{}", value - 12),
        20 if isa.is(RDNA) => "prim".to_owned(),
        21 | 22 if isa.is(GFX11.onward()) => format!("dual_src_blend{}", value - 21),
        32..=63 if isa.is(GFX11.before()) => format!("param{}", value - 32),
        _ => return None,
    })
}

impl Immediate {
    #[inline]
    pub fn is_valid(self, value: u32, isa: Isa) -> bool {
        match self {
            Immediate::ExportTarget => export_target(value, isa).is_some(),
            Immediate::Vertex => value < 3,
            _ => true,
        }
    }

    /// Whether its text may have spaces in it, and so takes the rest of the line.
    pub fn is_phrase(self) -> bool {
        matches!(self, Immediate::Counters | Immediate::Dependencies | Immediate::Delay | Immediate::Version)
    }

    pub fn write(self, value: u32, isa: Isa, out: &mut Line) -> bool {
        match self {
            Immediate::Optional | Immediate::Relative => out.push_decimal(value.into()),
            Immediate::Count if value <= 64 => out.push_decimal(value.into()),
            Immediate::Displacement => {
                out.push_str(if (value as i32) < 0 { "-" } else { "" });
                out.push_hex((value as i32).unsigned_abs().into());
            }
            Immediate::Counters => return counters::write(counters::memory(isa), value, out),
            Immediate::Dependencies if value & !counters::idle(counters::dependencies(isa)) == 0 => {
                return counters::write(counters::dependencies(isa), value, out);
            }
            Immediate::Delay => return counters::write_delay(value, out),
            Immediate::Message => {
                let (text, is_exact) = symbols::message(value, isa);
                out.push_str(&text);
                return is_exact;
            }
            Immediate::HardwareRegister => out.push_str(&symbols::hardware_register(value, isa)),
            Immediate::Version => out.push_str(&symbols::version(value, isa)),
            Immediate::IndexMode if value < 16 => {
                let names: Vec<&str> = (0..4).filter(|bit| value >> bit & 1 == 1).map(|bit| INDEXED[bit]).collect();
                out.extend(["gpr_idx(", &names.join(","), ")"]);
            }
            Immediate::ExportTarget => out.extend(export_target(value, isa)),
            Immediate::Attribute => {
                out.push_str(&format!("attr{}.{}", value >> 2, ["x", "y", "z", "w"][value as usize & 3]))
            }
            Immediate::Vertex => out.extend(VERTICES.get(value as usize).copied()),
            Immediate::Signed
            | Immediate::Unsigned
            | Immediate::Count
            | Immediate::Dependencies
            | Immediate::IndexMode => {
                out.push_hex(value.into());
                return self != Immediate::IndexMode;
            }
        }
        !(self == Immediate::Attribute && value >> 2 > 32)
    }

    pub fn parse(self, text: &str, isa: Isa) -> Option<u32> {
        if let Some(number) = parse_number(text) {
            let negative = if self == Immediate::Displacement {
                i32::try_from(number).ok().map(|number| number as u32)
            } else {
                i16::try_from(number).ok().map(|number| u32::from(number as u16))
            };
            return u32::try_from(number).ok().or(negative);
        }
        match self {
            Immediate::Counters => counters::parse(counters::memory(isa), text),
            Immediate::Dependencies => counters::parse(counters::dependencies(isa), text),
            Immediate::Delay => counters::parse_delay(text),
            Immediate::Message => symbols::parse_message(text, isa),
            Immediate::HardwareRegister => symbols::parse_hardware_register(text, isa),
            Immediate::Version => symbols::parse_version(text, isa),
            Immediate::IndexMode | Immediate::ExportTarget | Immediate::Attribute | Immediate::Vertex => {
                (0..256).find(|&value| Line::capture(|line| self.write(value, isa, line)).0.eq_ignore_ascii_case(text))
            }
            _ => None,
        }
    }
}
