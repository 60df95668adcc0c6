//! The GPUs, and the instruction set that each has.

use std::fmt;

bitflags::bitflags! {
    /// A set of instruction set generations.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Generations: u16 {
        const GFX8 = 1;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gpu {
    pub name: &'static str,
    pub generation: Generations,
    /// `EF_AMDGPU_MACH` in the flags of an ELF header.
    machine: u8,
    code_names: &'static [&'static str],
    /// Whether `d16` memory operations put two halves in each register.
    pub(crate) packs_d16: bool,
}

const fn gfx8(name: &'static str, machine: u8, code_names: &'static [&'static str]) -> Gpu {
    Gpu { name, generation: Generations::GFX8, machine, code_names, packs_d16: false }
}

const GPUS: &[Gpu] = &[
    gfx8("gfx801", 0x28, &["carrizo"]),
    gfx8("gfx802", 0x29, &["gfx800", "iceland", "tonga"]),
    gfx8("gfx803", 0x2a, &["gfx804", "fiji", "polaris10", "polaris11", "polaris12", "ellesmere", "baffin"]),
    gfx8("gfx805", 0x3c, &["tongapro"]),
    Gpu { packs_d16: true, ..gfx8("gfx810", 0x2b, &["stoney"]) },
];

impl Gpu {
    /// By its name or a code name, in any case. Features, as in `gfx801:xnack+`, do not change the instructions.
    pub fn named(name: &str) -> Result<Gpu, String> {
        let bare = name.split([':', '+']).next().unwrap_or(name).to_ascii_lowercase();
        let found = GPUS.iter().find(|gpu| gpu.name == bare || gpu.code_names.contains(&bare.as_str()));
        found.copied().ok_or_else(|| unsupported(format_args!("the GPU `{name}`")))
    }

    pub(crate) fn of_machine(machine: u8) -> Result<Gpu, String> {
        let found = GPUS.iter().find(|gpu| gpu.machine == machine);
        found.copied().ok_or_else(|| unsupported(format_args!("the GPU with ELF machine number {machine:#x}")))
    }

    pub(crate) fn wave_size(self) -> u32 {
        64
    }
}

fn unsupported(what: fmt::Arguments) -> String {
    let names: Vec<&str> = GPUS.iter().map(|gpu| gpu.name).collect();
    format!("{what} is not supported; these are: {}", names.join(", "))
}
