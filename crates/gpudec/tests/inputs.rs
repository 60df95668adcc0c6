//! Listings as people save them, the driver's container, and inputs that are damaged.

mod support;

use gpudec::ReadOptions;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use support::{decompile, sample, sample_text, try_decompile};

fn error(bytes: &[u8]) -> String {
    try_decompile(bytes).unwrap_err().to_string()
}

#[test]
fn listing_as_people_save_it() {
    let clean = sample_text("scale.asm");
    let with_hex: String = clean
        .lines()
        .map(|line| line.replacen("        s_", "/*000000000010: bf8c007f         */ s_", 1) + "\n")
        .collect();
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants = [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\u{feff}{clean}"),
        format!("My kernel: scale (2nd try)\n=========\n\n{clean}"),
        clean.replace('\n', "  \n\n"),
        clean.replace("    ", "\t"),
        clean
            .replace("s_load_dword", "S_LOAD_DWORD")
            .replace("vcc", "VCC")
            .replace(".text", ".TEXT")
            .replace("0x", "0X"),
        clean.replace("s_endpgm", "s_endpgm # done"),
        clean.trim_end().to_owned(),
        with_hex,
    ];
    let expected = decompile(clean.as_bytes());
    for variant in variants.iter().map(String::as_bytes).chain([&utf16[..]]) {
        assert_eq!(decompile(variant), expected, "{}", String::from_utf8_lossy(variant));
    }
}

#[test]
fn hsa_form_of_the_settings_gives_the_same() {
    let clean = sample_text("scale.asm");
    let switches =
        ".use_private_segment_buffer\n.use_kernarg_segment_ptr\n.control_directive\n.fill 128, 1, 0x00\n.hsaconfig";
    let hsa = clean.replace(".config", ".hsaconfig").replace(".useargs", switches);
    assert_eq!(decompile(hsa.as_bytes()), decompile(clean.as_bytes()));
    assert!(error(clean.replace(".64bit", ".hsalayout").as_bytes()).contains("without -L"));
}

#[test]
fn bad_line_is_named() {
    let clean = sample_text("scale.asm");
    for (good, bad, message) in [
        ("v_mul_lo_u32", "v_mul_low", "line 48: `v_mul_low` is not an instruction of gfx803"),
        ("v2, v2, s3", "v2, v2", "line 48: `v_mul_lo_u32` cannot take the operands `v2, v2`"),
        ("v[0:1], 2, v[0:1]", "v0, 2, v[0:1]", "line 42: `v_lshlrev_b64` cannot take the operands `v0, 2, v[0:1]`"),
        (".L152_0:", "", "line 35: the label `.l152_0` is not defined in this kernel"),
        ("s_endpgm", "", "line 49: the kernel stops here without `s_endpgm`, so the listing is cut off"),
        (".cws 64", ".cws many", "line 11: `many` is not a number"),
        (".useargs", ".useless", "line 16: the setting `.useless` is not known"),
        ("\"uint\", uint", "\"uint\", quux", "line 24: the argument `count, \"uint\", quux` is not understood"),
        (".gdata:", ".fill 4000000000, 4, 0", "line 5: the listing asks for more than 64 MiB of data"),
        (".amdcl2", ".gallium", "line 1: `.gallium` listings are not supported, only `.amdcl2` ones"),
    ] {
        assert_eq!(error(clean.replace(good, bad).as_bytes()), message);
    }
    assert!(
        error(clean.replace("Fiji", "GFX1000").as_bytes()).starts_with("line 2: the GPU `GFX1000` is not supported")
    );
}

#[test]
fn foreign_files_are_refused() {
    assert_eq!(error(b""), "the file is empty");
    assert!(error(b"\x89PNG\r\n\x1a\n\xff\xfe").starts_with("offset 0x0: this is no HSA code object"));
    let patched = |offset: usize, byte: u8| {
        let mut bytes = sample("blur.hsaco");
        bytes[offset] = byte;
        error(&bytes)
    };
    assert!(patched(18, 62).starts_with("offset 0x12: this ELF file is for machine 62"));
    assert!(patched(48, 0x36).starts_with("offset 0x30: the GPU with ELF machine number 0x36 is not supported"));
    assert!(patched(8, 5).starts_with("offset 0x8: code object version 7"));
}

#[test]
fn binary_cut_off_anywhere_is_refused() {
    let bytes = sample("blur.hsaco");
    for length in 4..bytes.len() {
        assert!(error(&bytes[..length]).contains("cut off"), "{length}");
    }
}

#[test]
fn text_from_the_input_stays_text() {
    let hostile = sample_text("scale.asm")
        .replace(".kernel scale", ".kernel a*/b\u{1b}[2J")
        .replace(".arg count", ".arg barrier");
    let decompiled = try_decompile(hostile.as_bytes()).unwrap();
    assert!(decompiled.source.contains("void a__b__2J(__global uint *values, uint my_barrier)"));
    assert!(decompiled.diagnostics[0].to_string().starts_with("a*/b\\u{1b}[2J: renamed"));
}

/// A 64-bit ELF file with these sections, and symbols that each cover one of them.
fn elf(machine: u16, sections: &[(&str, u32, u64, Vec<u8>)], symbols: &[(&str, u8, usize)]) -> Vec<u8> {
    let mut strings = vec![0];
    let mut string = |text: &str| {
        strings.extend(text.bytes().chain([0]));
        (strings.len() - text.len() - 1) as u64
    };
    let fields = |fields: &[(u64, usize)]| {
        fields.iter().flat_map(|&(value, size)| value.to_le_bytes().into_iter().take(size)).collect::<Vec<u8>>()
    };
    let mut table = vec![0; 24];
    for &(name, kind, index) in symbols {
        table.extend(fields(&[
            (string(name), 4),
            (kind.into(), 2),
            (index as u64 + 1, 2),
            (0, 8),
            (sections[index].3.len() as u64, 8),
        ]));
    }
    let mut all: Vec<_> =
        sections.iter().map(|(name, kind, flags, bytes)| (string(name), *kind, *flags, bytes.clone())).collect();
    all.extend([(0, 2, 0, table), (0, 3, 0, strings)]);
    let (mut body, mut headers, count) = (Vec::new(), vec![0; 64], all.len() as u64);
    for (name, kind, flags, bytes) in all {
        let (offset, size) = (64 + body.len() as u64, bytes.len() as u64);
        headers.extend(fields(&[
            (name, 4),
            (kind.into(), 4),
            (flags, 8),
            (0, 8),
            (offset, 8),
            (size, 8),
            (count, 8),
            (1, 8),
            (0, 8),
        ]));
        body.extend(bytes);
    }
    let header = fields(&[
        (0x01_0102_464c_457f, 8),
        (0, 8),
        (1, 2),
        (machine.into(), 2),
        (1, 4),
        (0, 8),
        (0, 8),
        (64 + body.len() as u64, 8),
    ]);
    [header, fields(&[(0, 4), (64, 2), (0, 4), (64, 2), (count + 1, 2), (count, 2)]), body, headers].concat()
}

/// `fill(__global int *out, int value)`, as the driver would store it.
fn driver_binary() -> Vec<u8> {
    let put = |bytes: &mut [u8], fields: &[(usize, u32)]| {
        fields.iter().for_each(|&(at, value)| bytes[at..at + 4].copy_from_slice(&value.to_le_bytes()))
    };
    let mut metadata = vec![0; 0x110 + 3 + 3 * 88];
    put(&mut metadata, &[(0, 0x110), (56, 64), (64, 1), (72, 1), (160, 2)]);
    put(&mut metadata[0x113..], &[(0, 88), (8, 3), (16, 4), (52, 7), (64, 4), (68, 1)]);
    put(&mut metadata[0x113 + 88..], &[(0, 88), (8, 5), (16, 3), (40, 1), (52, 8), (76, 4)]);
    metadata.extend(b"out\0int*\0value\0int\0");
    let mut code = vec![0; 256];
    put(&mut code, &[(16, 256), (52, 0x8c), (56, 0b1001)]);
    let text = "s_load_dwordx4 s[0:3], s[4:5], 0x0; v_mov_b32 v0, s0; v_mov_b32 v1, s1; v_mov_b32 v2, s2; flat_store_dword v[0:1], v2; s_endpgm";
    let gpu = gpudec_amd::Gpu::named("gfx803").unwrap();
    code.extend(text.split(';').flat_map(|line| gpudec_amd::isa::assemble(gpu, line).unwrap().bytes));
    let mut note = vec![0; 32];
    put(&mut note, &[(0, 4), (4, 16), (8, 3), (12, u32::from_le_bytes(*b"AMD\0")), (20, 8), (28, 4)]);
    let inner = elf(224, &[(".note", 7, 0, note), (".hsatext", 1, 4, code)], &[("&__OpenCL_fill_kernel", 10, 1)]);
    elf(
        0xaf5b,
        &[(".rodata", 1, 0, metadata), (".text", 1, 4, inner)],
        &[("__OpenCL_&__OpenCL_fill_kernel_metadata", 1, 0)],
    )
}

#[test]
fn binary_of_the_driver() {
    let expected = "__kernel __attribute__((reqd_work_group_size(64, 1, 1)))\nvoid fill(__global int *out, int value)\n{\n    out[0] = value;\n}\n";
    assert_eq!(decompile(&driver_binary()), expected);
}

fn damaged_inputs() -> impl Strategy<Value = Vec<u8>> {
    let names =
        ["blur.hsaco", "variants/blur.v2.hsaco", "variants/memory.o", "control.hsaco", "atomics.hsaco", "scale.asm"];
    let inputs: Vec<Vec<u8>> = names.into_iter().map(sample).chain([driver_binary()]).collect();
    (proptest::sample::select(inputs), proptest::collection::vec(any::<(prop::sample::Index, u8)>(), 1..8)).prop_map(
        |(mut bytes, changes)| {
            changes.into_iter().for_each(|(index, byte)| *index.get_mut(&mut bytes) ^= byte);
            bytes
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn damage_gives_an_error_or_output_whose_gaps_are_reported(bytes in damaged_inputs()) {
        for program in gpudec::read(&bytes, &ReadOptions::default()).into_iter().flat_map(|contents| contents.programs) {
            program.disassemble(None).into_iter().flatten().for_each(drop);
            if let Ok(decompiled) = program.decompile(&Default::default()) {
                prop_assert_eq!(decompiled.is_complete(), !decompiled.source.contains("unsupported_"));
            }
        }
    }
}
