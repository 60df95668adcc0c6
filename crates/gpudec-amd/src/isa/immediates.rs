//! Operands that are numbers in the instruction, and the notations that they are written in.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Immediate {
    /// Sixteen bits whose sign is extended.
    Signed,
    Unsigned,
    /// Decimal up to 64, and hexadecimal above.
    Count,
    /// Left out when zero.
    Optional,
    /// A signed number of words from the next instruction.
    Relative,
    Counters,
    Message,
    HardwareRegister,
    IndexMode,
    ExportTarget,
    /// An attribute, with its channel in the two low bits.
    Attribute,
    Vertex,
}

/// Each counter's name, position and largest value, which means that it is not waited for.
const COUNTERS: [(&str, u32, u32); 3] = [("vmcnt", 0, 15), ("expcnt", 4, 7), ("lgkmcnt", 8, 15)];
const HARDWARE_REGISTERS: [&str; 8] = ["", "MODE", "STATUS", "TRAPSTS", "HW_ID", "GPR_ALLOC", "LDS_ALLOC", "IB_STS"];
const MESSAGES: [(u32, &str); 5] = [(1, "INTERRUPT"), (2, "GS"), (3, "GS_DONE"), (4, "SAVEWAVE"), (15, "SYSMSG")];
const GEOMETRY_OPERATIONS: [&str; 4] = ["NOP", "CUT", "EMIT", "EMIT_CUT"];
const SYSTEM_OPERATIONS: [&str; 5] = ["", "ECC_ERR_INTERRUPT", "REG_RD", "HOST_TRAP_ACK", "TTRACE_PC"];
const INDEXED: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];
const VERTICES: [&str; 3] = ["p10", "p20", "p0"];

/// Decimal, or hexadecimal after `0x`, perhaps negative.
pub fn parse_number(text: &str) -> Option<i128> {
    let (sign, digits) = text.trim().strip_prefix('-').map_or((1, text.trim()), |digits| (-1, digits));
    let magnitude = digits.strip_prefix("0x").map_or_else(|| digits.parse::<u64>(), |hex| u64::from_str_radix(hex, 16));
    Some(sign * i128::from(magnitude.ok()?))
}

/// The arguments of `name(a, b)`. There is always one, though it may be empty.
pub fn call_arguments<'a>(text: &'a str, name: &str) -> Option<Vec<&'a str>> {
    Some(text.strip_prefix(name)?.strip_prefix('(')?.strip_suffix(')')?.split(',').map(str::trim).collect())
}

impl Immediate {
    /// `None` for a reserved value.
    pub fn text(self, value: u32) -> Option<String> {
        Some(match self {
            Immediate::Optional if value == 0 => String::new(),
            Immediate::Optional | Immediate::Relative => value.to_string(),
            Immediate::Count if value <= 64 => value.to_string(),
            Immediate::Signed | Immediate::Unsigned | Immediate::Count => format!("{value:#x}"),
            Immediate::Counters => {
                let counts = COUNTERS.map(|(name, shift, most)| (name, value >> shift & most, most));
                let waits_for_none = counts.iter().all(|&(_, count, most)| count == most);
                let shown = counts.iter().filter(|&&(_, count, most)| count != most || waits_for_none);
                shown.map(|(name, count, _)| format!("{name}({count})")).collect::<Vec<_>>().join(" ")
            }
            Immediate::Message => message(value),
            Immediate::HardwareRegister => {
                let (id, offset, width) = (value & 63, value >> 6 & 31, (value >> 11) + 1);
                let name = HARDWARE_REGISTERS
                    .get(id as usize)
                    .filter(|_| id > 0)
                    .map_or(id.to_string(), |name| format!("HW_REG_{name}"));
                if (offset, width) == (0, 32) {
                    format!("hwreg({name})")
                } else {
                    format!("hwreg({name}, {offset}, {width})")
                }
            }
            Immediate::IndexMode if value > 15 => format!("{value:#x}"),
            Immediate::IndexMode => {
                let names: Vec<&str> = (0..4).filter(|bit| value >> bit & 1 == 1).map(|bit| INDEXED[bit]).collect();
                format!("gpr_idx({})", names.join(","))
            }
            Immediate::ExportTarget => match value {
                0..=7 => format!("mrt{value}"),
                8 => "mrtz".to_owned(),
                9 => "null".to_owned(),
                12..=15 => format!("pos{}", value - 12),
                32..=63 => format!("param{}", value - 32),
                _ => return None,
            },
            Immediate::Attribute => format!("attr{}.{}", value >> 2, ["x", "y", "z", "w"][value as usize & 3]),
            Immediate::Vertex => (*VERTICES.get(value as usize)?).to_owned(),
        })
    }

    /// Reads text in lower case, in LLVM's notation or CLRX's.
    pub fn parse(self, text: &str) -> Option<u32> {
        if let Some(number) = parse_number(text) {
            return u32::try_from(number).ok().or(i16::try_from(number).ok().map(|number| u32::from(number as u16)));
        }
        match self {
            Immediate::Counters => {
                text.split([' ', '&', ',']).filter(|part| !part.is_empty()).try_fold(0xf7f, |value, part| {
                    let (count, shift, most) = COUNTERS.iter().find_map(|&(name, shift, most)| {
                        Some((call_arguments(part, name)?[0].parse::<u32>().ok()?, shift, most))
                    })?;
                    (count <= most).then(|| value & !(most << shift) | count << shift)
                })
            }
            Immediate::Message => {
                let arguments = call_arguments(text, "sendmsg")?;
                let id = MESSAGES.iter().find(|message| {
                    is_name(arguments[0], message.1, &["msg_"]) || message.0 == 15 && arguments[0] == "system"
                });
                let id = id.map(|message| message.0).or(small_number(arguments[0], 15))?;
                let names = if id == 15 { &SYSTEM_OPERATIONS[..] } else { &GEOMETRY_OPERATIONS };
                let operation =
                    arguments.get(1).map_or(Some(0), |text| lookup(text, names, &["gs_op_", "sysmsg_op_"], 7))?;
                Some(id | operation << 4 | arguments.get(2).map_or(Some(0), |text| small_number(text, 3))? << 8)
            }
            Immediate::HardwareRegister => {
                let arguments = call_arguments(text, "hwreg")?;
                let (offset, width) = match arguments[1..] {
                    [] => (0, 32),
                    [offset, width] => (small_number(offset, 31)?, small_number(width, 32)?),
                    _ => return None,
                };
                Some(
                    lookup(arguments[0], &HARDWARE_REGISTERS, &["hw_reg_"], 63)?
                        | offset << 6
                        | width.checked_sub(1)? << 11,
                )
            }
            Immediate::IndexMode | Immediate::ExportTarget | Immediate::Attribute | Immediate::Vertex => {
                (0..256).find(|&value| self.text(value).is_some_and(|own| own.eq_ignore_ascii_case(text)))
            }
            _ => None,
        }
    }
}

fn is_name(text: &str, name: &str, prefixes: &[&str]) -> bool {
    let bare = prefixes.iter().find_map(|prefix| text.strip_prefix(prefix)).unwrap_or(text);
    !name.is_empty() && bare.replace('-', "_").eq_ignore_ascii_case(name)
}

fn small_number(text: &str, largest: u32) -> Option<u32> {
    u32::try_from(parse_number(text.trim_start_matches('@'))?).ok().filter(|&number| number <= largest)
}

fn lookup(text: &str, names: &[&str], prefixes: &[&str], largest: u32) -> Option<u32> {
    names
        .iter()
        .position(|name| is_name(text, name, prefixes))
        .map(|index| index as u32)
        .or(small_number(text, largest))
}

fn message(value: u32) -> String {
    let (id, operation, stream) = (value & 15, value >> 4 & 7, value >> 8 & 3);
    let name = MESSAGES.iter().find(|message| message.0 == id).map(|message| message.1);
    let details = match (id, operation as usize, stream) {
        (1 | 4, 0, 0) => Some(String::new()),
        (3, 0, 0) => Some(", GS_OP_NOP".to_owned()),
        (2 | 3, operation @ 1..=3, _) => Some(format!(", GS_OP_{}, {stream}", GEOMETRY_OPERATIONS[operation])),
        (15, operation @ 1..=4, 0) => Some(format!(", SYSMSG_OP_{}", SYSTEM_OPERATIONS[operation])),
        _ => None,
    };
    match name.zip(details) {
        Some((name, details)) => format!("sendmsg(MSG_{name}{details})"),
        None if value == id | operation << 4 | stream << 8 => format!("sendmsg({id}, {operation}, {stream})"),
        None => value.to_string(),
    }
}
