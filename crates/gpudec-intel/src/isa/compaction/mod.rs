//! Compaction: an instruction takes 64 bits in place of 128 if each group of its fields is among the common ones in a
//! table of the hardware.

#[rustfmt::skip]
mod tables;

use std::sync::OnceLock;

use self::tables::*;
use super::field::{Field, FieldWriter, field};
use super::opcodes::{OpcodeShape, Row};
use crate::Platform::{self, *};

pub const COMPACTED: u128 = 1 << 29;
/// Where an immediate lies in the full instruction.
const LAST_WORD: u128 = 0xffff_ffff << 96;

#[derive(Debug)]
pub struct CompactForm {
    platform: Platform,
    parts: Vec<CompactField>,
    /// The bits of the full instruction that are all set if its last source is an immediate, and where that has its type.
    immediate: Option<(u128, Field)>,
    /// Where the compact one has that immediate, in place of the parts that fill the last word.
    short_immediate: Field,
}

/// Some bits of a compact instruction, which are those of the full one or an index to them.
#[derive(Debug)]
struct CompactField {
    compact: Field,
    full: Field,
    mask: u128,
    table: Vec<u128>,
}

fn indexed(compact: &str, full: &str, table: &[u64]) -> CompactField {
    let full = field(full);
    CompactField {
        compact: field(compact),
        mask: full.mask(),
        table: table.iter().map(|&entry| full.place(entry)).collect(),
        full,
    }
}

fn copied(compact: &str, full: &str) -> CompactField {
    indexed(compact, full, &[])
}

impl CompactField {
    #[inline]
    fn expand(&self, compact: u64) -> u128 {
        let value = self.compact.get(compact.into());
        self.table.get(value as usize).copied().unwrap_or_else(|| self.full.place(value))
    }

    /// The first value that gives all of the bits, or else those that are used.
    fn compact(&self, FieldWriter { bits, used }: FieldWriter, ignored: u128) -> Option<u128> {
        let index = |mask: u128| self.table.iter().position(|entry| (entry ^ bits) & mask & self.mask & !ignored == 0);
        let value =
            if self.table.is_empty() { self.full.get(bits) } else { index(u128::MAX).or_else(|| index(used))? as u64 };
        Some(self.compact.place(value))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum CompactFamily {
    OneSource,
    TwoSources,
    ThreeSources,
    Systolic,
}

impl CompactForm {
    pub fn of(platform: Platform, row: &Row, sources: usize) -> Option<&'static CompactForm> {
        static ALL: [[OnceLock<CompactForm>; 4]; 8] = [const { [const { OnceLock::new() }; 4] }; 8];
        let family = match row.shape {
            OpcodeShape::Sync if platform == XeLp => CompactFamily::TwoSources,
            OpcodeShape::Unary | OpcodeShape::Wait | OpcodeShape::Sync => CompactFamily::OneSource,
            OpcodeShape::Binary => CompactFamily::TwoSources,
            OpcodeShape::Math | OpcodeShape::Return if platform < XeLp && sources == 1 => CompactFamily::OneSource,
            OpcodeShape::Math | OpcodeShape::Jump if platform < XeLp => CompactFamily::TwoSources,
            OpcodeShape::Send if platform == Gen8 => CompactFamily::TwoSources,
            OpcodeShape::ExtendedTernary if platform == XeHpg => return None,
            OpcodeShape::Ternary | OpcodeShape::ExtendedTernary | OpcodeShape::TruthTable if platform != Gen11 => {
                CompactFamily::ThreeSources
            }
            OpcodeShape::Systolic => CompactFamily::Systolic,
            _ => return None,
        };
        Some(ALL[platform as usize][family as usize].get_or_init(|| CompactForm::new(platform, family)))
    }

    fn new(platform: Platform, family: CompactFamily) -> CompactForm {
        let is_xe = platform >= XeLp;
        let immediate = match family {
            CompactFamily::OneSource if is_xe => Some(("46", "40-43")),
            CompactFamily::TwoSources if is_xe => Some(("47", "88-91")),
            CompactFamily::OneSource => Some(("41-42", "")),
            CompactFamily::TwoSources => Some(("89-90", "")),
            _ => None,
        };
        CompactForm {
            platform,
            parts: if immediate.is_some() { basic_parts(platform) } else { ternary_parts(platform, family) },
            immediate: immediate.map(|(kind, ty)| (field(kind).mask(), field(ty))),
            short_immediate: field(if is_xe { "52-63" } else { "56-63 35-39" }),
        }
    }

    /// The type of a full instruction's immediate, if it has one.
    #[inline]
    fn immediate_type(&self, bits: u128) -> Option<u64> {
        self.immediate.as_ref().filter(|(kind, _)| bits & kind == *kind).map(|(_, ty)| ty.get(bits))
    }

    /// Xe keeps the high bits of floats and the low bits of integers. Half-words are repeated.
    fn widen(&self, compact: u64, ty: u64) -> Option<u32> {
        let (short, signed) =
            (self.short_immediate.get(compact.into()) as u32, self.short_immediate.get_signed(compact.into()) as u32);
        let twice = |half: u32| (half & 0xffff) * 0x1_0001;
        Some(match ty {
            _ if self.platform < XeLp => signed,
            0 | 2 | 4 | 8 => short,
            1 => twice(short),
            5 => twice(signed),
            6 => signed,
            9 => twice(short << 4),
            10 => short << 20,
            _ => return None,
        })
    }

    #[inline]
    pub fn expand(&self, compact: u64) -> Option<u128> {
        let bits = self.parts.iter().fold(0, |bits, part| bits | part.expand(compact));
        let Some(ty) = self.immediate_type(bits) else { return Some(bits) };
        Some(bits & !LAST_WORD | u128::from(self.widen(compact, ty)?) << 96)
    }

    pub fn compact(&self, full: FieldWriter) -> Option<u64> {
        let mut compact = COMPACTED;
        let ty = self.immediate_type(full.bits);
        if let Some(ty) = ty {
            let word = (full.bits >> 96) as u32;
            let short = [word, word >> 4, word >> 20].map(|short| self.short_immediate.place(short.into()));
            compact |= short.into_iter().find(|&short| self.widen(short as u64, ty) == Some(word))?;
        }
        let ignored = if ty.is_some() { LAST_WORD } else { 0 };
        for part in self.parts.iter().filter(|part| part.mask & !ignored != 0) {
            compact |= part.compact(full, ignored)?;
        }
        ((self.expand(compact as u64)? ^ full.bits) & full.used == 0).then_some(compact as u64)
    }
}

const XE_TYPES: &str = "35-43 46-50 66 88-91 98";

fn basic_parts(platform: Platform) -> Vec<CompactField> {
    let choose = |until: Platform, old: &'static [u64], new: &'static [u64]| if platform <= until { old } else { new };
    match platform {
        Gen8 | Gen9 | Gen11 => vec![
            copied("0-7 23 24-27 40-47 48-55", "0-6 30 28 24-27 53-60 69-76"),
            copied("56-63", "101-108"),
            indexed("8-12", "8 34 9-10 12-23 31 32-33", &GEN8_CONTROL),
            indexed("13-17", "35-46 89-94 61-63", choose(Gen9, &GEN8_TYPES, &GEN11_TYPES)),
            indexed("18-22", "48-52 64-68 96-100", &GEN8_ELEMENTS),
            indexed("30-34", "77-88", &GEN8_REGIONS),
            indexed("35-39", "109-120", &GEN8_REGIONS),
        ],
        XeLp | XeHpg => vec![
            copied("0-23 40-47", "0-6 30 8-15 56-63 72-79"),
            copied("56-63", "104-111"),
            indexed("24-28", "16-28 31-34 92-95", &LP_CONTROL),
            indexed("30-34", XE_TYPES, &LP_TYPES),
            indexed("35-39", "51-55 67-71 99-103", &LP_ELEMENTS),
            indexed("48-51", "44-45 64-65 80-87", choose(XeLp, &LP_FIRST, &HPG_FIRST)),
            indexed("52-55", "96-97 112-121", choose(XeLp, &LP_SECOND, &HPG_SECOND)),
        ],
        XeHpc | Xe2 | Xe3 => vec![
            copied("0-17 32-47", "0-6 30 8-17 56-63 72-79"),
            copied("56-63", "104-111"),
            indexed("18-22", "18-28 31-32 34 92-95", choose(XeHpc, &HPC_CONTROL, &XE2_CONTROL)),
            indexed("26-28 30-31", XE_TYPES, choose(XeHpc, &HPC_TYPES, &XE2_TYPES)),
            indexed("48-51", "33 51-55 67-71 87", choose(XeHpc, &HPC_ELEMENTS, &XE2_ELEMENTS)),
            indexed("23-25", "44-45 64-65 80-86", choose(XeHpc, &HPC_FIRST, &XE2_FIRST)),
            indexed("52-55", "96-97 99-103 112-118 120-121", choose(XeHpc, &HPC_SECOND, &XE2_SECOND)),
        ],
    }
}

fn ternary_parts(platform: Platform, family: CompactFamily) -> Vec<CompactField> {
    const SOURCES: &str = "35 43-47 64-66 83-87 91 96-98 112-114";
    const ELEMENTS: &str = "51-55 67-71 99-103 115-119";
    match platform {
        Gen8 | Gen9 | Gen11 => {
            let (control, sources) = match platform {
                Gen8 => (
                    indexed("8-9", "8-28 32-34", &GEN8_TERNARY_CONTROL),
                    indexed("10-11", "37-55 65-72 86-93 107-114 83 104 125", &GEN8_TERNARY_SOURCES),
                ),
                _ => (
                    indexed("8-9", "8-28 32-36", &GEN9_TERNARY_CONTROL),
                    indexed("10-11", "37-55 65-72 86-93 107-114 83-84 104-105 125-126", &GEN9_TERNARY_SOURCES),
                ),
            };
            vec![
                copied("0-6 12-18 28 30-33", "0-6 56-62 64 30-31 85 106"),
                copied("34-63", "73-75 94-96 115-117 76-82 97-103 118-124"),
                control,
                sources,
            ]
        }
        XeLp | XeHpg => vec![
            copied("0-23 40-63", "0-6 30 8-15 56-63 72-79 120-127 104-111"),
            match platform {
                XeLp => indexed("24-28", "16-28 31-34 36-42 48 50 80-82 88-90 92-95", &LP_TERNARY_CONTROL),
                _ => indexed("24-28", "16-28 31-34 36-42 48-50 80-82 88-90 92-95", &HPG_TERNARY_CONTROL),
            },
            indexed("30-34", SOURCES, if platform == XeLp { &LP_TERNARY_SOURCES } else { &HPG_TERNARY_SOURCES }),
            indexed("35-39", ELEMENTS, &LP_TERNARY_ELEMENTS),
        ],
        XeHpc | Xe2 | Xe3 => {
            let (control, sources) = match (family, platform) {
                (CompactFamily::Systolic, _) => (&SYSTOLIC_CONTROL, &SYSTOLIC_SOURCES),
                (_, XeHpc) => (&HPC_TERNARY_CONTROL, &HPC_TERNARY_SOURCES),
                _ => (&XE2_TERNARY_CONTROL, &XE2_TERNARY_SOURCES),
            };
            vec![
                copied("0-17 32-63", "0-6 30 8-17 56-63 72-79 120-127 104-111"),
                indexed("18-21", "18-28 31-32 34 36-42 48-50 80-82 88-90 92-95", control),
                indexed("22-25", SOURCES, sources),
                indexed(
                    "26-28 30-31",
                    ELEMENTS,
                    if platform == XeHpc { &HPC_TERNARY_ELEMENTS } else { &XE2_TERNARY_ELEMENTS },
                ),
            ]
        }
    }
}
