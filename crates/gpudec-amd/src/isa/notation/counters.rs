//! What a wait instruction waits for.

use gpudec_core::Line;

use super::{called, small_number};
use crate::isa::bits::{Bits, bit, bits};
use crate::isa::sets::*;

/// A counter is not waited for if its field has the largest value.
pub type Counters = &'static [(&'static str, Bits)];

pub fn memory(isa: Isa) -> Counters {
    const EXPORTS: (&str, Bits) = ("expcnt", bits(4, 3));
    const VECTOR: (&str, Bits) = ("vmcnt", bits(0, 4).then(bits(14, 2)));
    const GENERATIONS: [(Sets, Counters); 4] = [
        (GFX9.before(), &[("vmcnt", bits(0, 4)), EXPORTS, ("lgkmcnt", bits(8, 4))]),
        (GFX9, &[VECTOR, EXPORTS, ("lgkmcnt", bits(8, 4))]),
        (GFX10, &[VECTOR, EXPORTS, ("lgkmcnt", bits(8, 6))]),
        (GFX11.onward(), &[("vmcnt", bits(10, 6)), ("expcnt", bits(0, 3)), ("lgkmcnt", bits(4, 6))]),
    ];
    GENERATIONS.iter().find(|generation| isa.is(generation.0)).map_or(&[], |generation| generation.1)
}

pub fn dependencies(isa: Isa) -> Counters {
    const ALL: Counters = &[
        ("depctr_hold_cnt", bit(7)),
        ("depctr_sa_sdst", bit(0)),
        ("depctr_va_vdst", bits(12, 4)),
        ("depctr_va_sdst", bits(9, 3)),
        ("depctr_va_ssrc", bit(8)),
        ("depctr_va_vcc", bit(1)),
        ("depctr_vm_vsrc", bits(2, 3)),
    ];
    &ALL[usize::from(isa.is(GFX101))..]
}

/// The value that waits for nothing.
pub fn idle(counters: Counters) -> u32 {
    counters.iter().fold(0, |value, (_, field)| value | field.mask() as u32)
}

pub fn write(counters: Counters, value: u32, out: &mut Line) -> bool {
    let (idle, mut separator) = (idle(counters), "");
    for &(name, field) in counters {
        let count = field.get(value.into());
        if count != field.largest() || value & idle == idle {
            out.extend([std::mem::replace(&mut separator, " "), name, "("]);
            out.push_decimal(count.into());
            out.push_str(")");
        }
    }
    value & !idle == 0
}

pub fn parse(counters: Counters, text: &str) -> Option<u32> {
    text.split([' ', '&', ',']).filter(|part| !part.is_empty()).try_fold(idle(counters), |value, part| {
        let (count, field) = counters.iter().find_map(|&(name, field)| {
            Some((
                small_number(
                    called(part, name).or(called(part, name.trim_start_matches("depctr_")))?,
                    field.largest(),
                )?,
                field,
            ))
        })?;
        Some(value & !field.mask() as u32 | field.place(count) as u32)
    })
}

const INSTRUCTIONS: &[&str] = &[
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];
const DELAYS: [(&str, Bits, &[&str]); 3] = [
    ("instid0", bits(0, 4), INSTRUCTIONS),
    ("instskip", bits(4, 3), &["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"]),
    ("instid1", bits(7, 4), INSTRUCTIONS),
];

/// The operand of `s_delay_alu`.
pub fn write_delay(value: u32, out: &mut Line) -> bool {
    if DELAYS.iter().any(|(_, field, names)| field.get(value.into()) as usize >= names.len()) {
        out.push_hex(value.into());
        return true;
    }
    let mut separator = "";
    for (name, field, names) in DELAYS {
        if let chosen @ 1.. = field.get(value.into()) {
            out.extend([std::mem::replace(&mut separator, " | "), name, "(", names[chosen as usize], ")"]);
        }
    }
    out.push_str(if separator.is_empty() { "0" } else { "" });
    value >> 11 == 0
}

pub fn parse_delay(text: &str) -> Option<u32> {
    text.split('|').try_fold(0, |value, part| {
        let field = DELAYS.iter().find_map(|&(name, field, names)| {
            let chosen = called(part.trim(), name)?.trim_start_matches("instid_").trim_start_matches("instskip_");
            Some(field.place(names.iter().position(|name| name.eq_ignore_ascii_case(chosen))? as u32) as u32)
        });
        Some(value | field?)
    })
}
