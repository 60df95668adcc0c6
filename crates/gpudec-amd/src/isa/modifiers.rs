//! The words that follow an instruction's operands.

use super::immediates::{call_arguments, parse_number};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modifier {
    Clamp,
    /// The output modifier: none, times 2, times 4, or halved.
    Scale,
    HighHalf,
    DstSel,
    DstUnused,
    Src0Sel,
    Src1Sel,
    /// Which lane each lane reads, in DPP.
    Lanes,
    RowMask,
    BankMask,
    BoundCtrl,
    ByteOffset,
    Offset0,
    Offset1,
    Swizzle,
    Gds,
    Glc,
    Slc,
    Idxen,
    Offen,
    Lds,
    Tfe,
    BufferFormat,
    Dmask,
    Unorm,
    R128,
    Lwe,
    Da,
    D16,
    Done,
    Compr,
    Vm,
}

const SCALES: [&str; 4] = ["", "mul:2", "mul:4", "div:2"];
const PARTS: [&str; 7] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
const UNUSED: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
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

enum Style {
    Flag,
    /// Left out when zero, as is `Mask`.
    Decimal,
    Mask,
    AlwaysMask,
    Named(&'static [&'static str]),
    /// Spelled by a function of its own, name and all.
    Own(fn(u32) -> Option<String>),
}

impl Modifier {
    /// `DstSel` and the source selectors hold this for the whole register.
    pub const WHOLE: u32 = 6;

    fn style(self) -> (&'static str, Style) {
        use Style::*;
        match self {
            Modifier::Clamp => ("clamp", Flag),
            Modifier::Scale => ("", Own(|scale| Some(SCALES[scale as usize & 3].to_owned()))),
            Modifier::HighHalf => ("high", Flag),
            Modifier::DstSel => ("dst_sel", Named(&PARTS)),
            Modifier::DstUnused => ("dst_unused", Named(&UNUSED)),
            Modifier::Src0Sel => ("src0_sel", Named(&PARTS)),
            Modifier::Src1Sel => ("src1_sel", Named(&PARTS)),
            Modifier::Lanes => ("", Own(lanes)),
            Modifier::RowMask => ("row_mask", AlwaysMask),
            Modifier::BankMask => ("bank_mask", AlwaysMask),
            Modifier::BoundCtrl => ("bound_ctrl", Decimal),
            Modifier::ByteOffset => ("offset", Decimal),
            Modifier::Offset0 => ("offset0", Decimal),
            Modifier::Offset1 => ("offset1", Decimal),
            Modifier::Swizzle => (
                "offset",
                Own(|pattern| Some(if pattern == 0 { String::new() } else { format!("offset:{}", swizzle(pattern)) })),
            ),
            Modifier::Gds => ("gds", Flag),
            Modifier::Glc => ("glc", Flag),
            Modifier::Slc => ("slc", Flag),
            Modifier::Idxen => ("idxen", Flag),
            Modifier::Offen => ("offen", Flag),
            Modifier::Lds => ("lds", Flag),
            Modifier::Tfe => ("tfe", Flag),
            Modifier::BufferFormat => ("format", Own(buffer_format)),
            Modifier::Dmask => ("dmask", Mask),
            Modifier::Unorm => ("unorm", Flag),
            Modifier::R128 => ("r128", Flag),
            Modifier::Lwe => ("lwe", Flag),
            Modifier::Da => ("da", Flag),
            Modifier::D16 => ("d16", Flag),
            Modifier::Done => ("done", Flag),
            Modifier::Compr => ("compr", Flag),
            Modifier::Vm => ("vm", Flag),
        }
    }

    /// Its value where the text does not mention it.
    pub fn default_value(self) -> u32 {
        match self {
            Modifier::DstSel | Modifier::Src0Sel | Modifier::Src1Sel => Modifier::WHOLE,
            Modifier::RowMask | Modifier::BankMask => 0xf,
            Modifier::Lanes => 0b11_10_01_00,
            Modifier::BufferFormat => 1,
            _ => 0,
        }
    }

    /// Empty if nothing is written for this value, and `None` if the value is reserved.
    pub fn text(self, value: u32) -> Option<String> {
        let (name, style) = self.style();
        Some(match style {
            Style::Flag | Style::Decimal | Style::Mask if value == 0 => String::new(),
            Style::Flag => name.to_owned(),
            Style::Decimal => format!("{name}:{value}"),
            Style::Mask | Style::AlwaysMask => format!("{name}:{value:#x}"),
            Style::Named(names) => format!("{name}:{}", names.get(value as usize)?),
            Style::Own(spell) => spell(value)?,
        })
    }

    pub fn is_valid(self, value: u32) -> bool {
        match self.style().1 {
            Style::Named(names) => (value as usize) < names.len(),
            _ => self != Modifier::Lanes || lanes(value).is_some(),
        }
    }

    /// The value that a word in lower case gives this modifier, in LLVM's spelling or CLRX's.
    pub fn parse(self, word: &str, largest: u32) -> Option<u32> {
        let (name, style) = self.style();
        let (key, setting) = word.split_once(':').map_or((word, None), |(key, setting)| (key, Some(setting)));
        if key != name && !name.is_empty() {
            return None;
        }
        let number = setting.and_then(parse_number).and_then(|number| u32::try_from(number).ok());
        let bare = |text: &str| text.to_ascii_lowercase().replace([':', '_', ' '], "").replace("unused", "");
        match style {
            // Old assemblers turn it on with `bound_ctrl:0`.
            _ if self == Modifier::BoundCtrl => Some(1),
            Style::Flag => setting.is_none().then_some(1),
            Style::Decimal | Style::Mask | Style::AlwaysMask => number,
            Style::Named(names) => {
                names.iter().position(|name| Some(bare(name)) == setting.map(bare)).map(|index| index as u32)
            }
            Style::Own(_) if self == Modifier::BufferFormat => parse_buffer_format(setting?),
            Style::Own(_) if self == Modifier::Swizzle => number.or_else(|| parse_swizzle(setting?)),
            // CLRX leaves out the count of the shifts that can only be by one.
            Style::Own(spell) => (0..=largest)
                .find(|&value| spell(value).is_some_and(|text| [bare(word), bare(word) + "1"].contains(&bare(&text)))),
        }
    }
}

fn quad(pattern: u32) -> String {
    [0, 2, 4, 6].map(|shift| (pattern >> shift & 3).to_string()).join(",")
}

fn lanes(control: u32) -> Option<String> {
    let count = control & 15;
    Some(match control {
        0..=0xff => format!("quad_perm:[{}]", quad(control)),
        0x101..=0x12f if count > 0 => format!("row_{}:{count}", ["shl", "shr", "ror"][(control >> 4 & 3) as usize]),
        0x130 | 0x134 | 0x138 | 0x13c => format!("wave_{}:1", ["shl", "rol", "shr", "ror"][count as usize / 4]),
        0x140..=0x143 => ["row_mirror", "row_half_mirror", "row_bcast:15", "row_bcast:31"][count as usize].to_owned(),
        _ => return None,
    })
}

/// A lane reads lane `((own & and) | or) ^ xor`, unless the top bit asks for a permutation of each four.
fn swizzle(pattern: u32) -> String {
    let [and, or, xor] = [0, 5, 10].map(|shift| pattern >> shift & 31);
    match pattern >> 8 {
        0x80 => format!("swizzle(QUAD_PERM,{})", quad(pattern)),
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

fn parse_swizzle(text: &str) -> Option<u32> {
    let arguments = call_arguments(text, "swizzle")?;
    let numbers: Vec<u32> =
        arguments.iter().filter_map(|argument| argument.parse().ok().filter(|&number| number <= 32)).collect();
    match (arguments[0], numbers.as_slice()) {
        ("quad_perm", &[a, b, c, d]) if (a | b | c | d) < 4 => Some(0x8000 | a | b << 2 | c << 4 | d << 6),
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

fn buffer_format(format: u32) -> Option<String> {
    let data = (format & 15 != 1).then(|| format!("BUF_DATA_FORMAT_{}", DATA_FORMATS[format as usize & 15]));
    let number = (format >> 4 != 0).then(|| format!("BUF_NUM_FORMAT_{}", NUMBER_FORMATS[format as usize >> 4 & 7]));
    let parts: Vec<String> = data.into_iter().chain(number).collect();
    Some(if parts.is_empty() { String::new() } else { format!("format:[{}]", parts.join(",")) })
}

fn parse_buffer_format(text: &str) -> Option<u32> {
    text.strip_prefix('[')?.strip_suffix(']')?.split(',').try_fold(1, |format, part| {
        let name = part.trim().trim_start_matches("buf_data_format_").trim_start_matches("buf_num_format_");
        let find =
            |names: &[&str]| names.iter().position(|known| known.eq_ignore_ascii_case(name)).map(|index| index as u32);
        find(&DATA_FORMATS)
            .map(|data| format & !15 | data)
            .or(find(&NUMBER_FORMATS).map(|number| format & 15 | number << 4))
    })
}
