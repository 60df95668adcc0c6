//! Listings as people save them, the driver's container, and inputs that are damaged.

mod support;

use gpudec::ReadOptions;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use support::drivers::{catalyst_binary, driver_binary, gallium_binary};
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
        ("v_mul_lo_u32", "v_mul_low", "line 48: `v_mul_low` is not an instruction of this GPU"),
        ("v2, v2, s3", "v2, v2", "line 48: `v_mul_lo_u32` cannot take the operands `v2, v2`"),
        ("v[0:1], 2, v[0:1]", "v0, 2, v[0:1]", "line 42: `v_lshlrev_b64` cannot take the operands `v0, 2, v[0:1]`"),
        (".L152_0:", "", "line 35: the label `.L152_0` is not defined"),
        ("s_endpgm", "", "line 50: the kernel stops here without `s_endpgm`, so the listing is cut off"),
        (".cws 64", ".cws many", "line 11: `many` is not a number"),
        (".useargs", ".useless", "line 16: the setting `.useless` is not known"),
        ("\"uint\", uint", "\"uint\", quux", "line 24: the argument `count, \"uint\", quux` is not understood"),
        (".gdata:", ".fill 4000000000, 4, 0", "line 5: the listing asks for more than 256 MiB"),
    ] {
        assert_eq!(error(clean.replace(good, bad).as_bytes()), message);
    }
    assert!(error(clean.replace("Fiji", "Voodoo").as_bytes()).starts_with("line 2: the GPU `Voodoo` is not known"));
}

#[test]
fn foreign_files_are_refused() {
    assert_eq!(error(b""), "the file is empty");
    assert!(error(b"\x89PNG\r\n\x1a\n\xff\xfe").starts_with("offset 0x0: this is no GPU binary"));
    let patched = |offset: usize, byte: u8| {
        let mut bytes = sample("blur.hsaco");
        bytes[offset] = byte;
        error(&bytes)
    };
    assert!(patched(18, 62).contains("for the CPU"));
    assert!(patched(48, 0x49).starts_with("offset 0x30: ") && patched(48, 0x49).contains("gfx1250"));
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
    assert!(decompiled.source.contains(r#" __asm__("a\052\057b\033\1332J");"#), "{}", decompiled.source);
}

#[test]
fn binary_of_the_driver() {
    let expected = "// gpudec: language=opencl target=gfx803\n__kernel __attribute__((reqd_work_group_size(64, 1, 1)))\nvoid fill(__global int *out, int value)\n{\n    out[0] = value;\n}\n";
    assert_eq!(decompile(&driver_binary()), expected);
}

fn damaged_inputs() -> impl Strategy<Value = Vec<u8>> {
    let names = [
        "blur.hsaco",
        "variants/blur.v2.hsaco",
        "variants/memory.o",
        "control.hsaco",
        "atomics.hsaco",
        "scale.asm",
        "containers/archive.a",
        "containers/pipeline.o",
        "containers/compressed-bundle.hsaco",
        "listings/debug.o",
        "listings/gfx90a.s",
        "listings/gfx1201.txt",
    ];
    let inputs: Vec<Vec<u8>> =
        names.into_iter().map(sample).chain([driver_binary(), catalyst_binary(0x3fd), gallium_binary()]).collect();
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
            for function in program.disassemble(None).into_iter().flatten() {
                function.write_json_lines(&mut std::io::sink()).unwrap();
            }
            if let Ok(decompiled) = program.decompile(&Default::default()) {
                prop_assert_eq!(decompiled.is_complete(), !decompiled.source.contains("unsupported_"));
            }
        }
    }
}

#[test]
fn bundle_that_claims_100_gib_is_refused_unread() {
    let bundle = [&b"CCOB\x03\0\x01\0"[..], &64u64.to_le_bytes(), &(100u64 << 30).to_le_bytes(), &[0; 40]].concat();
    assert!(error(&bundle).contains("would unpack to 107374182400 bytes, past the limit"));
}

#[test]
fn containers_nested_10000_deep_are_refused() {
    let bundled = |inner: &[u8]| {
        let target = b"hipv4-amdgcn-amd-amdhsa--gfx803";
        let numbers = [1, 56 + target.len(), inner.len(), target.len()].map(|number| (number as u64).to_le_bytes());
        [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &numbers.concat(), target, inner].concat()
    };
    let archived = |inner: &[u8]| [format!("!<arch>\n{:48}{:<10}`\n", "a.a/", inner.len()).as_bytes(), inner].concat();
    for wrap in [bundled, archived] {
        let message = error(&(0..10_000).fold(sample("blur.hsaco"), |inner, _| wrap(&inner)));
        assert!(message.contains("the limit of"), "{message}");
    }
}

#[test]
fn samples_of_the_drivers_are_as_their_layouts_say() {
    for (name, bytes) in
        [("amdcl2", driver_binary()), ("catalyst", catalyst_binary(0x3fd)), ("gallium", gallium_binary())]
    {
        assert_eq!(sample(&format!("containers/{name}.bin")), bytes);
    }
}

#[test]
fn search_for_shaders_that_is_given_up_says_so() {
    let shader = sample("shaders/lit.ps_5_0.cso");
    let found = |false_starts: usize| {
        let bytes = [
            b"pak!",
            &shader[..],
            &[&b"DXBC"[..], &[0; 16], &[1, 0, 0, 0], &[0xff; 8]].concat().repeat(false_starts),
            &shader,
        ]
        .concat();
        let contents = gpudec::read(&bytes, &ReadOptions::default()).unwrap();
        (contents.programs.len(), Vec::from_iter(contents.unreadable.iter().map(|own| own.error.to_string())))
    };
    assert_eq!(found(4000), (2, vec![]));
    let (count, errors) = found(5000);
    assert!(count == 1 && errors.len() == 1 && errors[0].contains("the search for shaders ends here"), "{errors:?}");
}
