//! The words that follow an instruction's operands.

use gpudec_core::Line;

use super::{Immediate, buffer_formats, lanes, list, parse_list, parse_number};
use crate::isa::Isa;
use crate::isa::bits::Bits;

/// Each modifier, with its name in the text, its style, and what it does.
macro_rules! modifiers {
    ($($modifier:ident $name:literal $style:expr, $purpose:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Modifier {
            $(#[doc = $purpose] $modifier,)*
        }

        const MODIFIERS: &[(&str, Style, &str)] = {
            use Style::*;
            &[$(($name, $style, $purpose),)*]
        };
    };
}

modifiers! {
    Clamp "clamp" Flag, "limits a float result to between 0 and 1, and makes an integer one saturate";
    Scale "omod" Scale, "multiplies the result by 2 or 4, or halves it";
    HighHalf "high" Flag, "uses the high half of the attribute";
    OpSel "op_sel" List, "for each source and then the result, chooses the high half";
    OpSelHi "op_sel_hi" ListOfOnes, "for each source, chooses the high half for the result's high half";
    IsHalf "op_sel_hi" List, "for each source, says that it is a half";
    NegLo "neg_lo" List, "for each source, negates it for the result's low half";
    NegHi "neg_hi" List, "for each source, negates it for the result's high half";
    Neg "neg" List, "for each matrix, negates it";
    ByteSel "byte_sel" Decimal, "chooses the byte that is read or written";
    TruthTable "bitop3" Table, "the result for each combination of three bits";
    IndexKey "index_key" Decimal, "chooses the part of the register that holds the sparse indices";
    Cbsz "cbsz" Decimal, "the size of the group of blocks that share a block of A, or A's format";
    Abid "abid" Decimal, "the block of A that is shared, or the set of sparse indices";
    Blgp "blgp" Decimal, "how the lanes of B are rearranged, or B's format";
    DstSel "dst_sel" Named(&PARTS), "the part of the register that is written";
    DstUnused "dst_unused" Named(&UNUSED), "what becomes of the rest of that register";
    Src0Sel "src0_sel" Named(&PARTS), "the part of the first source that is read";
    Src1Sel "src1_sel" Named(&PARTS), "the part of the second source that is read";
    Lanes "dpp_ctrl" Lanes, "which lane each lane takes its first source from";
    EightLanes "dpp8" EightLanes, "which lane of its eight each lane takes its first source from";
    RowMask "row_mask" AlwaysMask, "the rows of 16 lanes that are written";
    BankMask "bank_mask" AlwaysMask, "the groups of 4 lanes in each row that are written";
    BoundCtrl "bound_ctrl" Decimal, "a lane that is not there gives zero, and does not stop the write";
    FetchInactive "fi" Decimal, "inactive lanes can be read";
    ByteOffset "offset" Decimal, "is added to the address";
    SignedOffset "offset" Signed, "is added to the address";
    Displacement "offset" Displacement, "is added to the address";
    Offset0 "offset0" Decimal, "is added to the first address, in elements";
    Offset1 "offset1" Decimal, "is added to the second address, in elements";
    Swizzle "offset" Swizzle, "which lane each lane reads";
    Gds "gds" Flag, "uses the global data share and not the local one";
    Glc "glc" Flag, "passes by the nearest cache, or makes an atomic give the old value";
    Slc "slc" Flag, "says that the data will not be used again soon";
    Dlc "dlc" Flag, "passes by the middle cache";
    SystemCoherent "scc" Flag, "keeps the access coherent with the whole system";
    Sc0 "sc0" Flag, "the low bit of the scope, or makes an atomic give the old value";
    Sc1 "sc1" Flag, "the high bit of the scope";
    Nt "nt" Flag, "says that the data will not be used again soon";
    LoadHint "th" Hint, "how soon the data will be used again";
    StoreHint "th" Hint, "how soon the data will be used again";
    AtomicHint "th" Hint, "whether the old value is given, and how soon the data will be used again";
    Scope "scope" Scope, "how far the access is coherent";
    NonVolatile "nv" Flag, "says that the data does not change";
    ScaleOffset "scale_offset" Flag, "multiplies the offset by the size of the data";
    Idxen "idxen" Flag, "the address has an index";
    Offen "offen" Flag, "the address has an offset";
    Addr64 "addr64" Flag, "the address has 64 bits, and is not checked against the buffer's size";
    Lds "lds" Flag, "the data goes to or comes from local memory";
    Tfe "tfe" Flag, "one more register says whether the access failed";
    BufferFormat "format" BufferFormat, "the layout and type of an element";
    Dmask "dmask" Mask, "the channels that are read or written";
    Dimension "dim" Named(&DIMENSIONS), "the kind of image";
    Unorm "unorm" Flag, "coordinates count texels";
    R128 "r128" Flag, "the resource has four registers";
    A16 "a16" Flag, "coordinates have 16 bits";
    Lwe "lwe" Flag, "warns when the level of detail is not resident";
    Da "da" Flag, "the image is an array";
    D16 "d16" Flag, "channels have 16 bits";
    Done "done" Flag, "this is the last export of its kind";
    Compr "compr" Flag, "each register holds two channels";
    Vm "vm" Flag, "EXEC says which pixels are valid";
    RowEnable "row_en" Flag, "M0 gives the row of a mesh shader's export";
    WaitExp "wait_exp" AlwaysDecimal, "first waits until at most so many parameter loads are outstanding";
    WaitVdst "wait_vdst" AlwaysDecimal, "first waits until at most so many vector results are outstanding";
    WaitVaVdst "wait_va_vdst" AlwaysDecimal, "first waits until at most so many vector results are outstanding";
    WaitVmVsrc "wait_vm_vsrc" AlwaysDecimal, "if zero, first waits until memory instructions have read their sources";
}

const SCALES: [&str; 4] = ["", "mul:2", "mul:4", "div:2"];
const PARTS: [&str; 7] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
const UNUSED: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
const SCOPES: [&str; 4] = ["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];
const DIMENSIONS: [&str; 8] = [
    "SQ_RSRC_IMG_1D",
    "SQ_RSRC_IMG_2D",
    "SQ_RSRC_IMG_3D",
    "SQ_RSRC_IMG_CUBE",
    "SQ_RSRC_IMG_1D_ARRAY",
    "SQ_RSRC_IMG_2D_ARRAY",
    "SQ_RSRC_IMG_2D_MSAA",
    "SQ_RSRC_IMG_2D_MSAA_ARRAY",
];

/// Most are left out when they are zero.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    Flag,
    Decimal,
    AlwaysDecimal,
    Signed,
    Displacement,
    Mask,
    AlwaysMask,
    /// Decimal up to ten.
    Table,
    Named(&'static [&'static str]),
    /// Of its bits.
    List,
    /// Left out when all its bits are set.
    ListOfOnes,
    Scale,
    Lanes,
    EightLanes,
    Swizzle,
    BufferFormat,
    /// Its value has the scope in the two low bits.
    Hint,
    Scope,
}

impl Modifier {
    /// `DstSel` and the source selectors hold this for the whole register.
    pub const WHOLE: u32 = 6;

    pub fn name(self) -> &'static str {
        MODIFIERS[self as usize].0
    }

    pub fn purpose(self) -> &'static str {
        MODIFIERS[self as usize].2
    }

    fn style(self) -> Style {
        MODIFIERS[self as usize].1
    }

    pub fn is_cache_policy(self) -> bool {
        (Modifier::Glc as u8..=Modifier::NonVolatile as u8).contains(&(self as u8))
    }

    /// The value at which it is left out of the text, if there is one.
    pub fn silent_value(self, bits: Bits) -> Option<u32> {
        use Style::*;
        match self.style() {
            AlwaysDecimal | Displacement | AlwaysMask | Named(_) | Lanes | EightLanes => None,
            _ => self.default_value(bits),
        }
    }

    /// Its value where the text does not mention it. `None` if the text must.
    pub fn default_value(self, bits: Bits) -> Option<u32> {
        Some(match self {
            Modifier::DstSel | Modifier::Src0Sel | Modifier::Src1Sel => Modifier::WHOLE,
            Modifier::RowMask | Modifier::BankMask | Modifier::OpSelHi | Modifier::WaitVmVsrc => bits.largest(),
            Modifier::Lanes | Modifier::EightLanes | Modifier::Displacement => return None,
            Modifier::BufferFormat => 1,
            _ => 0,
        })
    }

    #[inline]
    pub fn is_valid(self, value: u32, isa: Isa) -> bool {
        match self.style() {
            Style::Named(names) => (value as usize) < names.len(),
            Style::Lanes => value < 0x100 || lanes::control(value, isa).is_some(),
            _ => true,
        }
    }

    /// The name of a temporal hint that is not the default, unless it is reserved.
    fn hint(self, value: u32) -> Option<String> {
        let (hint, scope) = (value as usize >> 2, value & 3);
        let (kind, names) = match self {
            Modifier::LoadHint => ("LOAD", ["", "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT", ""]),
            Modifier::StoreHint => ("STORE", ["", "NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"]),
            _ if scope < 2 => ("ATOMIC", ["", "RETURN", "NT", "NT_RETURN", "", "", "", ""]),
            _ => ("ATOMIC", ["", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", "CASCADE_RT", "CASCADE_NT", "CASCADE_NT"]),
        };
        let name = if (hint, scope) == (3, 3) && self != Modifier::AtomicHint { "BYPASS" } else { names[hint] };
        (!name.is_empty()).then(|| format!("TH_{kind}_{name}"))
    }

    /// Writes a space and the modifier, unless it is left out at this value.
    pub fn write(self, value: u32, bits: Bits, isa: Isa, out: &mut Line) -> bool {
        let style = self.style();
        if Some(value) == self.silent_value(bits) || style == Style::Hint && value < 4 {
            return true;
        }
        out.push_str(" ");
        if !matches!(style, Style::Scale | Style::Lanes) {
            out.push_str(self.name());
            out.push_str(if style == Style::Flag { "" } else { ":" });
        }
        match style {
            Style::Flag => {}
            Style::Decimal | Style::AlwaysDecimal => out.push_decimal(value.into()),
            Style::Table if value <= 10 => out.push_decimal(value.into()),
            Style::Signed => out.push_decimal(bits.signed(value).into()),
            Style::Displacement => return Immediate::Displacement.write(bits.signed(value) as u32, isa, out),
            Style::Mask | Style::AlwaysMask | Style::Table => out.push_hex(value.into()),
            Style::Named(names) => out.extend(names.get(value as usize).copied()),
            Style::Scope => out.push_str(SCOPES[value as usize & 3]),
            Style::List | Style::ListOfOnes => {
                (0..bits.width()).for_each(|index| {
                    out.extend([if index == 0 { "[" } else { "," }, ["0", "1"][value as usize >> index & 1]])
                });
                out.push_str("]");
            }
            Style::EightLanes => out.extend(["[", &list(value, 8, 3), "]"]),
            Style::Scale => out.push_str(SCALES[value as usize & 3]),
            Style::Lanes => out.extend(lanes::control(value, isa)),
            Style::BufferFormat => out.push_str(&buffer_formats::text(value, isa)),
            Style::Swizzle => {
                let text = lanes::swizzle(value, isa);
                out.push_str(&text);
                return lanes::parse_swizzle(&text.to_ascii_lowercase()).is_none_or(|again| again == value);
            }
            Style::Hint => {
                let name = self.hint(value);
                let kind = if self == Modifier::AtomicHint { "TH_ATOMIC_" } else { "" };
                out.push_str(name.as_deref().unwrap_or(&format!("{kind}{:#x}", value >> 2)));
                return name.is_some() && !(self == Modifier::AtomicHint && value >> 2 & 5 == 5);
            }
        }
        true
    }

    /// The value that a word gives this modifier, if the word is for it.
    pub fn parse(self, word: &str, bits: Bits, isa: Isa) -> Option<u32> {
        let style = self.style();
        let bare = |text: &str| text.to_ascii_lowercase().replace([':', '_', ' '], "");
        match style {
            Style::Scale => return (1..4).find(|&value| SCALES[value as usize] == word),
            Style::Lanes if word.starts_with("quad_perm:") => {
                return parse_list(&word["quad_perm:".len()..], 2).filter(|list| list.1 == 4).map(|list| list.0);
            }
            // CLRX leaves out the count of the shifts that can only be by one.
            Style::Lanes if word.starts_with("row_") && !word.starts_with("row_mask") || word.starts_with("wave_") => {
                return (0x100..0x170).find(|&value| {
                    lanes::control(value, isa).is_some_and(|text| [bare(word), bare(word) + "1"].contains(&bare(&text)))
                });
            }
            _ => {}
        }
        // CLRX and AMD's tools write `inst_offset`.
        let setting = word.trim_start_matches("inst_").strip_prefix(self.name())?;
        if setting.is_empty() {
            return (bits.width() == 1).then_some(1);
        }
        let setting = setting.strip_prefix(':')?;
        let number = parse_number(setting);
        let unsigned = number.and_then(|number| u32::try_from(number).ok());
        let named = |names: &[&str]| {
            let short =
                |text: &str| ["unused", "sqrsrcimg"].iter().fold(bare(text), |text, prefix| text.replace(prefix, ""));
            names.iter().position(|name| short(name) == short(setting)).map(|index| index as u32)
        };
        match style {
            // Old assemblers turn it on with `bound_ctrl:0`.
            _ if self == Modifier::BoundCtrl => Some(1),
            Style::Signed | Style::Displacement => bits.wrap(i32::try_from(number?).ok()?),
            Style::Named(names) => named(names),
            Style::Scope => named(&SCOPES),
            Style::List | Style::ListOfOnes => {
                // Tools differ in how many sources they list. The result's bit is the last.
                let (value, count) = parse_list(setting, 1)?;
                let padding = self.default_value(bits)?.checked_shr(count).map_or(0, |rest| rest << count);
                let is_result = self == Modifier::OpSel && count == 4 && bits.width() < 4 && bits.mask() >> 14 & 1 == 1;
                Some(if is_result {
                    value & bits.largest() >> 1 | value >> 3 << (bits.width() - 1)
                } else {
                    (value | padding) & bits.largest()
                })
            }
            Style::EightLanes => parse_list(setting, 3).filter(|list| list.1 == 8).map(|list| list.0),
            Style::BufferFormat => buffer_formats::parse(setting, isa),
            Style::Swizzle => unsigned.or_else(|| lanes::parse_swizzle(setting)),
            Style::Hint if setting.ends_with("_rt") && setting.matches('_').count() == 2 => Some(0),
            Style::Hint => (4..=bits.largest())
                .find(|&value| self.hint(value).is_some_and(|name| name.eq_ignore_ascii_case(setting)))
                .map(|value| value & !3),
            _ => unsigned,
        }
    }
}
