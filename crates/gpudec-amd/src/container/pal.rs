//! The metadata of PAL pipelines, which AMD's Vulkan and Direct3D drivers use.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::image::ObjectImage;
use crate::Function;
use crate::isa::parse_number;
use crate::program::{Kernel, Setup, Unknown};

/// Pairs of a register and its value, from before the metadata had names.
const NOTE_REGISTERS: u32 = 12;
const COMPUTE_RESOURCES: u32 = 0x2e12;
/// The register and the bit that give each stage wavefronts of 32.
const WAVE32_BITS: [(&str, u32, u32); 5] =
    [("cs", 0x2e00, 15), ("ps", 0xa1b6, 15), ("hs", 0xa2d5, 21), ("gs", 0xa2d5, 22), ("vs", 0xa2d5, 23)];

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Pipeline {
    #[serde(rename = ".hardware_stages")]
    stages: BTreeMap<String, Stage>,
    #[serde(rename = ".registers")]
    registers: BTreeMap<Register, i64>,
}

/// A listing writes a register as `0x2e12 (COMPUTE_PGM_RSRC1)`.
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(untagged)]
enum Register {
    Number(u32),
    Text(String),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stage {
    #[serde(rename = ".entry_point")]
    entry_point: String,
    #[serde(rename = ".entry_point_symbol")]
    symbol: String,
    #[serde(rename = ".wavefront_size")]
    wave_size: Option<u32>,
    #[serde(rename = ".sgpr_count")]
    scalar_registers: u32,
    #[serde(rename = ".vgpr_count")]
    vector_registers: u32,
    #[serde(rename = ".lds_size")]
    local_bytes: u32,
    #[serde(rename = ".scratch_memory_size")]
    private_bytes: u32,
    #[serde(rename = ".threadgroup_dimensions")]
    group_size: Option<[u32; 3]>,
    /// From version 3 on, in place of the register.
    #[serde(rename = ".float_mode")]
    float_mode: Option<u8>,
    #[serde(rename = ".ieee_mode")]
    is_ieee: bool,
}

/// Says which function is which stage, and how each is started.
pub(super) fn describe_stages(image: &ObjectImage, pipelines: &[&Pipeline], functions: &mut [Function]) {
    let number = |register: &Register| match register {
        Register::Number(number) => Some(*number),
        Register::Text(text) => u32::try_from(parse_number(text.split(' ').next()?)?).ok(),
    };
    let named = pipelines
        .iter()
        .flat_map(|pipeline| &pipeline.registers)
        .filter_map(|(register, &value)| Some((number(register)?, value as u32)));
    let pairs = image.notes(b"AMD", NOTE_REGISTERS, "").flat_map(|note| {
        (0..note.bytes.len() as u64 / 8)
            .filter_map(move |index| note.u32(8 * index).ok().zip(note.u32(8 * index + 4).ok()))
    });
    let registers: BTreeMap<u32, u32> = named.chain(pairs).collect();
    let register = |number: u32| registers.get(&number).copied().unwrap_or(0);
    let stages = pipelines.iter().flat_map(|pipeline| &pipeline.stages);
    let by_symbol: BTreeMap<&str, (&str, &Stage)> = stages
        .flat_map(|(name, stage)| {
            [&stage.entry_point, &stage.symbol].map(|symbol| (symbol.as_str(), (name.trim_start_matches('.'), stage)))
        })
        .collect();

    let undescribed = Stage::default();
    for function in functions {
        let conventional = function.name.strip_prefix("_amdgpu_").and_then(|name| name.strip_suffix("_main"));
        let listed = |name: &str| {
            pipelines.iter().find_map(|pipeline| pipeline.stages.get(&format!(".{name}"))).unwrap_or(&undescribed)
        };
        let Some((name, stage)) =
            by_symbol.get(function.name.as_str()).copied().or(conventional.map(|name| (name, listed(name))))
        else {
            continue;
        };
        let is_wave32 = stage.wave_size.map_or_else(
            || WAVE32_BITS.iter().any(|&(own, number, bit)| own == name && register(number) >> bit & 1 == 1),
            |lanes| lanes == 32,
        );
        let &Stage { scalar_registers, vector_registers, local_bytes, private_bytes, group_size, .. } = stage;
        let mut resources = [register(COMPUTE_RESOURCES), register(COMPUTE_RESOURCES + 1)];
        if resources[0] == 0 {
            let usual = crate::lift::usual_modes(function.isa);
            let named = |mode: u8| u32::from(mode) << 12 | usual & 1 << 21 | u32::from(stage.is_ieee) << 23;
            resources[0] = stage.float_mode.map_or(usual, named);
        }
        let setup = Setup {
            resources,
            is_wave32,
            scalar_registers,
            vector_registers,
            local_bytes,
            private_bytes,
            ..Setup::default()
        };
        let unknown = Some(Unknown::UserData);
        function.kernel = (name == "cs").then(|| Kernel { setup, group_size, unknown, ..Kernel::default() });
        (function.isa, function.stage) =
            (function.isa.with_wave_size(if is_wave32 { 32 } else { 64 }), Some(name.to_owned()));
    }
}
