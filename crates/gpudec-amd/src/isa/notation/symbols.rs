//! Hardware registers, messages and versions.

use super::{call_arguments, small_number};
use crate::isa::sets::*;

type Symbols = &'static [(u32, &'static str, Sets)];

const HARDWARE_REGISTERS: Symbols = &[
    (1, "MODE", GFX12.before()),
    (1, "WAVE_MODE", GFX12),
    (2, "STATUS", GFX12.before()),
    (2, "WAVE_STATUS", GFX12),
    (3, "TRAPSTS", GFX12.before()),
    (4, "HW_ID", RDNA.before()),
    (4, "WAVE_STATE_PRIV", GFX12),
    (5, "GPR_ALLOC", GFX12.before()),
    (5, "WAVE_GPR_ALLOC", GFX12),
    (6, "LDS_ALLOC", GFX12.before()),
    (6, "WAVE_LDS_ALLOC", GFX12),
    (7, "IB_STS", ALL),
    (10, "PERF_SNAPSHOT_DATA", GFX12),
    (11, "PERF_SNAPSHOT_PC_LO", GFX12),
    (12, "PERF_SNAPSHOT_PC_HI", GFX12),
    (15, "SH_MEM_BASES", GFX9.to(GFX11)),
    (15, "PERF_SNAPSHOT_DATA1", GFX12),
    (16, "TBA_LO", GFX9.to(GFX10)),
    (16, "PERF_SNAPSHOT_DATA2", GFX12),
    (17, "TBA_HI", GFX9.to(GFX10)),
    (17, "WAVE_EXCP_FLAG_PRIV", GFX12),
    (18, "TMA_LO", GFX9.to(GFX10)),
    (18, "PERF_SNAPSHOT_PC_LO", GFX11),
    (18, "WAVE_EXCP_FLAG_USER", GFX12),
    (19, "TMA_HI", GFX9.to(GFX10)),
    (19, "PERF_SNAPSHOT_PC_HI", GFX11),
    (19, "WAVE_TRAP_CTRL", GFX12),
    (20, "XCC_ID", GFX94),
    (20, "FLAT_SCR_LO", GFX10.to(GFX11)),
    (20, "WAVE_SCRATCH_BASE_LO", GFX12),
    (21, "SQ_PERF_SNAPSHOT_DATA", GFX94),
    (21, "FLAT_SCR_HI", GFX10.to(GFX11)),
    (21, "WAVE_SCRATCH_BASE_HI", GFX12),
    (22, "SQ_PERF_SNAPSHOT_DATA1", GFX94),
    (22, "XNACK_MASK", GFX101),
    (23, "SQ_PERF_SNAPSHOT_PC_LO", GFX94),
    (23, "HW_ID1", GFX10.to(GFX11)),
    (23, "WAVE_HW_ID1", GFX12),
    (24, "SQ_PERF_SNAPSHOT_PC_HI", GFX94),
    (24, "HW_ID2", GFX10.to(GFX11)),
    (24, "WAVE_HW_ID2", GFX12),
    (25, "POPS_PACKER", GFX10),
    (26, "WAVE_SCHED_MODE", GFX12),
    (27, "PERF_SNAPSHOT_DATA", GFX11),
    (29, "SHADER_CYCLES", GFX103.to(GFX11)),
    (29, "SHADER_CYCLES_LO", GFX12),
    (30, "SHADER_CYCLES_HI", GFX12),
    (31, "WAVE_DVGPR_ALLOC_LO", GFX12),
    (32, "WAVE_DVGPR_ALLOC_HI", GFX12),
];
const MESSAGES: Symbols = &[
    (1, "INTERRUPT", ALL),
    (2, "GS", GFX11.before()),
    (2, "HS_TESSFACTOR", GFX11.onward()),
    (3, "GS_DONE", GFX11.before()),
    (3, "DEALLOC_VGPRS", GFX11.onward()),
    (4, "SAVEWAVE", GFX8.to(GFX10)),
    (5, "STALL_WAVE_GEN", GFX9.to(GFX11)),
    (6, "HALT_WAVES", GFX9.to(GFX11)),
    (7, "ORDERED_PS_DONE", GFX9.to(GFX10)),
    (8, "EARLY_PRIM_DEALLOC", GFX9.to(GFX10)),
    (9, "GS_ALLOC_REQ", GFX9.onward()),
    (10, "GET_DOORBELL", GFX9.to(GFX10)),
    (11, "GET_DDID", GFX10),
    (15, "SYSMSG", GFX11.before()),
    (128, "RTN_GET_DOORBELL", GFX11.onward()),
    (129, "RTN_GET_DDID", GFX11.onward()),
    (130, "RTN_GET_TMA", GFX11.onward()),
    (131, "RTN_GET_REALTIME", GFX11.onward()),
    (132, "RTN_SAVE_WAVE", GFX11.onward()),
    (133, "RTN_GET_TBA", GFX11.onward()),
    (134, "RTN_GET_TBA_TO_PC", GFX11.onward()),
    (135, "RTN_GET_SE_AID_ID", GFX12),
];
const GEOMETRY_OPERATIONS: Symbols = &[(0, "NOP", ALL), (1, "CUT", ALL), (2, "EMIT", ALL), (3, "EMIT_CUT", ALL)];
const SYSTEM_OPERATIONS: Symbols =
    &[(1, "ECC_ERR_INTERRUPT", ALL), (2, "REG_RD", ALL), (3, "HOST_TRAP_ACK", GFX9.before()), (4, "TTRACE_PC", ALL)];
const VERSIONS: Symbols = &[(0, "GFX7", ALL), (4, "GFX10", ALL), (6, "GFX11", ALL), (9, "GFX12", ALL)];
const VERSION_BITS: Symbols = &[(1 << 13, "W64_BIT", ALL), (1 << 14, "W32_BIT", ALL), (1 << 15, "MDP_BIT", ALL)];

fn name(symbols: Symbols, value: u32, isa: Isa) -> Option<&'static str> {
    symbols.iter().find(|symbol| symbol.0 == value && isa.is(symbol.2)).map(|symbol| symbol.1)
}

/// Compilers have renamed some symbols, with `WAVE_` in front, and used those of other generations.
fn lookup(symbols: Symbols, text: &str, prefix: &str, isa: Isa) -> Option<u32> {
    let wanted = text.strip_prefix(prefix).unwrap_or(text).replace('-', "_");
    let named = symbols.iter().filter(|symbol| {
        [symbol.1, symbol.1.trim_start_matches("WAVE_")].iter().any(|name| name.eq_ignore_ascii_case(&wanted))
    });
    named.min_by_key(|symbol| !isa.is(symbol.2)).map(|symbol| symbol.0).or(small_number(text, 255))
}

pub fn hardware_register(value: u32, isa: Isa) -> String {
    let (id, offset, width) = (value & 63, value >> 6 & 31, (value >> 11) + 1);
    let name = name(HARDWARE_REGISTERS, id, isa).map_or(id.to_string(), |name| format!("HW_REG_{name}"));
    if (offset, width) == (0, 32) { format!("hwreg({name})") } else { format!("hwreg({name}, {offset}, {width})") }
}

pub fn parse_hardware_register(text: &str, isa: Isa) -> Option<u32> {
    let arguments = call_arguments(text, "hwreg")?;
    let (offset, width) = match arguments[1..] {
        [] => (0, 32),
        [offset, width] => (small_number(offset, 31)?, small_number(width, 32)?),
        _ => return None,
    };
    let id = lookup(HARDWARE_REGISTERS, arguments[0], "hw_reg_", isa).filter(|&id| id < 64)?;
    Some(id | offset << 6 | width.checked_sub(1)? << 11)
}

/// The text, and whether it says all.
pub fn message(value: u32, isa: Isa) -> (String, bool) {
    let has_operations = isa.is(GFX11.before());
    let (id, operation, stream) =
        if has_operations { (value & 15, value >> 4 & 7, value >> 8 & 3) } else { (value & 255, 0, 0) };
    let is_whole = value == id | operation << 4 | stream << 8;
    let details = match (id, operation, stream) {
        _ if !has_operations => Some(String::new()),
        (3, 0, 0) => Some(", GS_OP_NOP".to_owned()),
        (2 | 3, 0, _) => None,
        (2 | 3, ..) => name(GEOMETRY_OPERATIONS, operation, isa).map(|name| format!(", GS_OP_{name}, {stream}")),
        (15, _, 0) => name(SYSTEM_OPERATIONS, operation, isa).map(|name| format!(", SYSMSG_OP_{name}")),
        (_, 0, 0) => Some(String::new()),
        _ => None,
    };
    match name(MESSAGES, id, isa).zip(details) {
        Some((name, details)) => (format!("sendmsg(MSG_{name}{details})"), is_whole),
        None if is_whole => (format!("sendmsg({id}, {operation}, {stream})"), true),
        None => (value.to_string(), true),
    }
}

pub fn parse_message(text: &str, isa: Isa) -> Option<u32> {
    let arguments = call_arguments(text, "sendmsg")?;
    let id = if arguments[0] == "system" { 15 } else { lookup(MESSAGES, arguments[0], "msg_", isa)? };
    let (operations, prefix) =
        if id == 15 { (SYSTEM_OPERATIONS, "sysmsg_op_") } else { (GEOMETRY_OPERATIONS, "gs_op_") };
    let operation =
        arguments.get(1).map_or(Some(0), |text| lookup(operations, text, prefix, isa).filter(|&number| number < 8))?;
    Some(id | operation << 4 | arguments.get(2).map_or(Some(0), |text| small_number(text, 3))? << 8)
}

pub fn version(value: u32, isa: Isa) -> String {
    if value & 0x1f00 != 0 {
        return format!("{value:#x}");
    }
    let first = name(VERSIONS, value & 255, isa).map_or((value & 255).to_string(), |name| format!("UC_VERSION_{name}"));
    VERSION_BITS.iter().filter(|bit| value & bit.0 != 0).fold(first, |text, (_, name, _)| {
        if text.contains('|') { format!("({text})|UC_VERSION_{name}") } else { format!("{text}|UC_VERSION_{name}") }
    })
}

pub fn parse_version(text: &str, isa: Isa) -> Option<u32> {
    text.split('|').map(|part| part.trim_matches(['(', ')', ' '])).try_fold(0, |value, part| {
        Some(
            value
                | [VERSIONS, VERSION_BITS].into_iter().find_map(|symbols| lookup(symbols, part, "uc_version_", isa))?,
        )
    })
}
