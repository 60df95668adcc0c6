//! The GPUs, and the instruction set that each has.

use std::fmt;

use crate::isa::{Isa, sets::*};

#[derive(Debug, PartialEq, Eq)]
struct Chip {
    name: &'static str,
    set: Sets,
    /// `EF_AMDGPU_MACH` in the flags of an ELF header.
    machine: u8,
    /// Other names, with spaces between.
    aliases: &'static str,
}

const fn chip(name: &'static str, set: Sets, machine: u8, aliases: &'static str) -> Chip {
    Chip { name, set, machine, aliases }
}

/// From the oldest to the newest.
const CHIPS: &[Chip] = &[
    chip("gfx600", GFX6, 0x20, "tahiti"),
    chip("gfx601", GFX6, 0x21, "pitcairn verde capeverde"),
    chip("gfx602", GFX6, 0x3a, "oland hainan"),
    chip("gfx700", GFX7, 0x22, "kaveri spectre spooky"),
    chip("gfx701", GFX7, 0x23, "hawaii"),
    chip("gfx702", GFX7, 0x24, ""),
    chip("gfx703", GFX7, 0x25, "kabini kalindi mullins godavari"),
    chip("gfx704", GFX7, 0x26, "bonaire"),
    chip("gfx705", GFX7, 0x3b, ""),
    chip("gfx801", GFX803, 0x28, "carrizo"),
    chip("gfx802", GFX803, 0x29, "gfx800 iceland tonga"),
    chip("gfx803", GFX803, 0x2a, "gfx804 fiji polaris10 polaris11 polaris12 ellesmere baffin vegam dummy"),
    chip("gfx805", GFX803, 0x3c, "tongapro"),
    chip("gfx810", GFX810, 0x2b, "stoney goose horse"),
    chip("gfx9-generic", GFX9_GENERIC, 0x51, ""),
    chip("gfx900", GFX900, 0x2c, "gfx901 vega10"),
    chip("gfx902", GFX900, 0x2d, "gfx903 raven vega11"),
    chip("gfx904", GFX904, 0x2e, "gfx905 vega12"),
    chip("gfx906", GFX906, 0x2f, "gfx907 vega20"),
    chip("gfx908", GFX908, 0x30, "arcturus"),
    chip("gfx909", GFX900, 0x31, "raven2"),
    chip("gfx90a", GFX90A, 0x3f, "aldebaran"),
    chip("gfx90c", GFX900, 0x32, "renoir"),
    chip("gfx9-4-generic", GFX94_GENERIC, 0x5f, ""),
    chip("gfx940", GFX942, 0x40, ""),
    chip("gfx941", GFX942, 0x4b, ""),
    chip("gfx942", GFX942, 0x4c, ""),
    chip("gfx950", GFX950, 0x4f, ""),
    chip("gfx10-1-generic", GFX1010, 0x52, ""),
    chip("gfx1010", GFX1010, 0x33, "gfx1000 navi10"),
    chip("gfx1011", GFX1011, 0x34, "navi12"),
    chip("gfx1012", GFX1011, 0x35, "navi14"),
    chip("gfx1013", GFX1013, 0x42, ""),
    chip("gfx10-3-generic", GFX103, 0x53, ""),
    chip("gfx1030", GFX103, 0x36, "navi21"),
    chip("gfx1031", GFX103, 0x37, "navi22"),
    chip("gfx1032", GFX103, 0x38, "navi23"),
    chip("gfx1033", GFX103, 0x39, "vangogh"),
    chip("gfx1034", GFX103, 0x3e, "navi24"),
    chip("gfx1035", GFX103, 0x3d, "rembrandt"),
    chip("gfx1036", GFX103, 0x45, "raphael"),
    chip("gfx11-generic", GFX110, 0x54, ""),
    chip("gfx1100", GFX110, 0x41, "navi31"),
    chip("gfx1101", GFX110, 0x46, "navi32"),
    chip("gfx1102", GFX110, 0x47, "navi33"),
    chip("gfx1103", GFX110, 0x44, "phoenix"),
    chip("gfx1150", GFX115, 0x43, ""),
    chip("gfx1151", GFX115, 0x4a, ""),
    chip("gfx1152", GFX115, 0x55, ""),
    chip("gfx1153", GFX115, 0x58, ""),
    chip("gfx12-generic", GFX12, 0x59, ""),
    chip("gfx1200", GFX12, 0x48, "navi44"),
    chip("gfx1201", GFX12, 0x4e, "navi48"),
];

/// Chips that are known to come after those above, with their machine numbers.
const TOO_NEW: [(&str, u8); 2] = [("gfx1250", 0x49), ("gfx1251", 0x5a)];
const RANGE: &str = "gpudec reads gfx600 to gfx1201";

/// A chip, and the settings that code for it depends on: `Some(true)` is written `+`, and `None` is either.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gpu {
    chip: &'static Chip,
    pub(crate) sramecc: Option<bool>,
    pub(crate) xnack: Option<bool>,
}

impl Gpu {
    fn of(chip: &'static Chip) -> Gpu {
        Gpu { chip, sramecc: None, xnack: None }
    }

    /// Whether compilers for OpenCL flush denormal floats unless they are told otherwise.
    pub fn flushes_by_default(self) -> bool {
        self.isa().is(GFX9.before()) && self.chip.name != "gfx801"
    }

    pub fn all() -> impl Iterator<Item = Gpu> {
        CHIPS.iter().map(Gpu::of)
    }

    /// By its name or an alias, in any case, with features as in `gfx90a:xnack+` or the older `gfx906+xnack`.
    pub fn named(text: &str) -> Result<Gpu, String> {
        let lower = text.trim().to_ascii_lowercase();
        let (name, features) = lower.split_at(lower.find([':', '+']).unwrap_or(lower.len()));
        let chip =
            CHIPS.iter().find(|chip| chip.name == name || chip.aliases.split_whitespace().any(|own| own == name));
        let is_newer =
            name.strip_prefix("gfx").and_then(|number| number.parse::<u32>().ok()).is_some_and(|number| number >= 1250);
        let mut gpu = Gpu::of(chip.ok_or_else(|| {
            let names = CHIPS.iter().flat_map(|chip| chip.aliases.split_whitespace().chain([chip.name]));
            let help = gpudec_core::suggestion(name, names).unwrap_or(RANGE.to_owned());
            if is_newer { too_new(name) } else { format!("the GPU `{text}` is not known; {help}") }
        })?);
        for feature in features.split(if features.starts_with(':') { ':' } else { '+' }).skip(1) {
            let setting = match feature.trim_end_matches(['+', '-']) {
                "xnack" => &mut gpu.xnack,
                "sramecc" | "sram-ecc" => &mut gpu.sramecc,
                _ => return Err(format!("`{feature}` in `{text}` is no feature; there are `xnack` and `sramecc`")),
            };
            *setting = Some(!feature.ends_with('-'));
        }
        Ok(gpu)
    }

    pub(crate) fn of_machine(machine: u8) -> Result<Gpu, String> {
        if let Some(chip) = CHIPS.iter().find(|chip| chip.machine == machine) {
            return Ok(Gpu::of(chip));
        }
        Err(match TOO_NEW.iter().find(|entry| entry.1 == machine) {
            Some((name, _)) => too_new(name),
            None if (1..0x20).contains(&machine) => TERASCALE.to_owned(),
            None => format!("the GPU with ELF machine number {machine:#x} is not known; {RANGE}"),
        })
    }

    /// Without its features.
    pub fn name(self) -> &'static str {
        self.chip.name
    }

    /// Greater for a newer chip.
    pub fn rank(self) -> usize {
        CHIPS.iter().position(|chip| chip == self.chip).unwrap_or(0)
    }

    /// Whether a user who asks for this one means `other` too: the same chip, with no feature set the other way.
    pub fn includes(self, other: Gpu) -> bool {
        let agree = |wanted: Option<bool>, found: Option<bool>| wanted.zip(found).is_none_or(|(a, b)| a == b);
        self.chip == other.chip && agree(self.xnack, other.xnack) && agree(self.sramecc, other.sramecc)
    }

    /// Whether its registers have ECC. `None` if the code is for devices with and without.
    pub(crate) fn has_ecc(self) -> Option<bool> {
        if self.isa().is(GFX906.to(GFX950)) { self.sramecc } else { Some(false) }
    }

    /// With the wavefront size that compilers choose by default.
    pub fn isa(self) -> Isa {
        Isa::new(self.chip.set)
    }
}

pub(crate) const TERASCALE: &str =
    "the code is for a TeraScale GPU (Radeon HD 2000 to 6000), an architecture older than GCN, which is not supported";

fn too_new(name: &str) -> String {
    format!("{name} is not supported yet; {RANGE}")
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.chip.name)?;
        for (feature, setting) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            setting.map_or(Ok(()), |is_on| write!(f, ":{feature}{}", if is_on { '+' } else { '-' }))?;
        }
        Ok(())
    }
}
