#![allow(dead_code, reason = "each test file uses a part of this")]

pub mod any_input;
pub mod bodies;
pub mod drivers;
pub mod lanes;
pub mod oracle;

use std::path::{Path, PathBuf};

use gpudec::{DecompileOptions, Decompiled, Error, ReadOptions};

pub fn sample_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../samples").join(name)
}

pub fn sample(name: &str) -> Vec<u8> {
    std::fs::read(sample_path(name)).unwrap()
}

pub fn sample_text(name: &str) -> String {
    String::from_utf8(sample(name)).unwrap()
}

/// The code of instructions with `;` between them.
pub fn assembled(gpu: &str, text: &str) -> Vec<u8> {
    let isa = gpudec_amd::Gpu::named(gpu).unwrap().isa();
    text.split(';').flat_map(|line| gpudec_amd::isa::assemble(isa, line, None).unwrap().bytes).collect()
}

pub fn try_decompile(bytes: &[u8]) -> Result<Decompiled, Error> {
    gpudec::read(bytes, &ReadOptions::default())?.programs[0].decompile(&DecompileOptions::default())
}

/// The source, which must have no gaps.
pub fn decompile(bytes: &[u8]) -> String {
    let decompiled = try_decompile(bytes).unwrap();
    assert!(decompiled.is_complete(), "{:#?}", decompiled.diagnostics);
    decompiled.source
}

/// A listing of `test(__global uint *data, uint n)` for groups of 128. Before `body`, `v0` is the local id, `s2` is `n`,
/// `v[2:3]` is `&data[v0]` and `v1` is `data[v0]`. After it, `v1` is stored back.
pub fn listing(body: &str) -> String {
    format!(
        ".amdcl2
        .gpu Fiji
        .kernel test
        .config
        .dims x
        .cws 128, 1, 1
        .vgprsnum 16
        .ieeemode
        .useargs
        .arg data, \"uint*\", uint*, global
        .arg n, \"uint\", uint
        .text
        s_load_dwordx2 s[0:1], s[4:5], 0x0
        s_load_dword s2, s[4:5], 0x8
        v_lshlrev_b32 v2, 2, v0
        v_mov_b32 v3, s1
        v_add_u32 v2, vcc, s0, v2
        v_addc_u32 v3, vcc, 0, v3, vcc
        flat_load_dword v1, v[2:3]
        {}
        flat_store_dword v[2:3], v1
        s_endpgm",
        body.replace(';', "\n")
    )
}
