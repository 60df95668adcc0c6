//! Shaders that tempt a decompiler to be silently wrong. What Microsoft's compilers make of the text that is asked for
//! here is checked by `conformance/run hlsl samples/shaders`.

mod support;

use support::{decompile, run_with, sample};

const VS_3_0: u32 = 0xfffe0300;
/// `dcl_texcoord v1`, `dcl_position o0`
const PORTS: [u32; 6] = [0x0200001f, 0x80000005, 0x900f0001, 0x0200001f, 0x80000000, 0xe00f0000];
/// `frc r0.x, v1.x`, `mul r0.x, r0.x, c0.x`, `mova a0.x, r0.x`
const BOUNDED_INDEX: [u32; 10] = [
    0x02000013, 0x80010000, 0x90000001, 0x03000005, 0x80010000, 0x80000000, 0xa0000000, 0x0200002e, 0xb0010000,
    0x80000000,
];
/// `mul r0.x, v1.x, c0.x`, `mova a0.x, r0.x`
const FREE_INDEX: [u32; 7] = [0x03000005, 0x80010000, 0x90000001, 0xa0000000, 0x0200002e, 0xb0010000, 0x80000000];

fn shader(name: &str) -> Vec<u8> {
    sample(&format!("shaders/{name}.cso"))
}

fn bytecode(parts: &[&[u32]]) -> Vec<u8> {
    parts.concat().iter().chain(&[0xffff]).flat_map(|word| word.to_le_bytes()).collect()
}

fn def(register: u32, numbers: [f32; 4]) -> Vec<u32> {
    [0x05000051, 0xa00f0000 + register].into_iter().chain(numbers.map(f32::to_bits)).collect()
}

/// `mov o0, cBASE[a0.x]`
fn indexed_read(base: u32) -> [u32; 4] {
    [0x03000001, 0xe00f0000, 0xa0e42000 + base, 0xb0000000]
}

/// The parts must come in this order. All white space counts as one space.
fn assert_reads(source: &str, parts: &[&str]) {
    let text = source.split_whitespace().collect::<Vec<_>>().join(" ");
    parts
        .iter()
        .fold(text.as_str(), |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("{part} in {source}")).1);
}

fn assert_sample_reads(name: &str, parts: &[&str]) {
    assert_reads(&decompile(&shader(name)), parts);
}

fn assert_gap(bytes: &[u8], mark: &str, cause: &str) {
    let (status, source, notes) = run_with(&["-"], bytes);
    assert!(status == 3 && source.contains(mark) && notes.contains(cause), "{source}{notes}");
}

#[test]
fn a_precise_comparison_and_a_precise_reciprocal_stay() {
    for name in ["exact.ps_5_0", "exact.ps_6_0"] {
        assert_sample_reads(
            name,
            &["precise bool holds = input.texcoord.x < input.texcoord.y;", "precise float", "1.0 / input.texcoord1.y"],
        );
    }
}

#[test]
fn model_4_is_strict_and_keeps_what_it_fuses() {
    assert_sample_reads("exact.ps_4_0", &["flags=/Gis ", " - input.texcoord.z - input.texcoord.w", "1.0 / input."]);
    assert_sample_reads("fused.vs_4_0", &["flags=/Gis #define lerp(x, y, s) mad(s, (y) - (x), x)", "mad(mul(lerp("]);
}

#[test]
fn only_direct3d_9_drops_the_reduction_of_an_angle() {
    for name in ["exact.ps_5_0", "exact.ps_6_0"] {
        assert_sample_reads(name, &["sin(frac(input.texcoord1.z * 0.15915494 + 0.5) * 6.2831855 - 3.1415927)"]);
    }
    // mad r0.x, v1.x, c0.x, c0.y; frc r0.x, r0.x; mad r0.x, r0.x, c0.z, c0.w; sincos r1.y, r0.x; mov o0, r1.y
    let code = [
        0x04000004, 0x80010000, 0x90000001, 0xa0000000, 0xa0550000, 0x02000013, 0x80010000, 0x80000000, 0x04000004,
        0x80010000, 0x80000000, 0xa0aa0000, 0xa0ff0000, 0x02000025, 0x80020001, 0x80000000, 0x02000001, 0xe00f0000,
        0x80550001,
    ];
    let (pi, tau) = (std::f32::consts::PI, std::f32::consts::TAU);
    let source = decompile(&bytecode(&[&[VS_3_0], &def(0, [0.159_154_94, 0.5, tau, -pi]), &PORTS, &code]));
    assert!(source.contains("sin(") && !source.contains("frac("), "{source}");
}

#[test]
fn fxc_gets_no_order_of_floats_to_negate() {
    assert_sample_reads(
        "orders.ps_5_0",
        &["while (true) { if ((sum < input.texcoord.y) == false) break;", "texcoord.w) == false) discard;"],
    );
    assert_sample_reads("orders.ps_3_0", &["i < 255; ", "if (!(sum < input.texcoord.y)) break;"]);
}

#[test]
fn wave_operations_and_uniform_indices_stay_in_their_loops() {
    assert_sample_reads(
        "rounds.cs_6_0",
        &[
            "if (tmp2 == tmp) { value = tables[tmp2][groupIndex];",
            "break; } }",
            "(i < 3) { WaveIsFirstLane() /* keeps the two loops apart */; [loop] while (true) {",
            "WaveActiveSum(value);",
            "WaveIsFirstLane() /* keeps the above in the loop */; break; } } }",
            "WaveActiveMax(value)",
        ],
    );
    assert_sample_reads("search.cs_5_1", &["while (true) {", "= tables[i][groupIndex]; break; }"]);
}

#[test]
fn level_9_gets_no_bits_and_no_unsigned_number_that_may_wrap() {
    assert_sample_reads(
        "palette.vs_4_0_level_9_1",
        &["[input.texcoord1.x / 2]", "[(uint)max(input.texcoord.x * 3.0, 0.0)]", "[input.texcoord1.y * 2 + shift]"],
    );
}

#[test]
fn an_index_that_is_rounded_down_is_no_integer_input() {
    assert_sample_reads("palette.vs_2_0", &["float4 texcoord :", "colours[(int)floor(input.texcoord.x * 3.0)]"]);
}

#[test]
fn an_input_with_a_fraction_that_matters_stays_a_float() {
    // frc r1, v1; add o0, c100[a0.x], r1
    let code = [0x02000013, 0x800f0001, 0x90e40001, 0x04000002, 0xe00f0000, 0xa0e42064, 0xb0000000, 0x80e40001];
    let source = decompile(&bytecode(&[&[VS_3_0], &def(0, [2.0; 4]), &PORTS, &FREE_INDEX, &code]));
    assert_reads(&source, &["float4 texcoord :", "(int)round(input.texcoord.x * 2.0)", "frac(input.texcoord)"]);
}

#[test]
fn an_array_covers_what_its_index_reaches() {
    let source = |scale: f32, index: &[u32], base: u32| {
        decompile(&bytecode(&[&[VS_3_0], &def(0, [scale; 4]), &PORTS, index, &indexed_read(base)]))
    };
    assert_reads(&source(-3.0, &BOUNDED_INDEX, 8), &["float4 constants5[4] : register(c5);", "* -3.0) + 3, 0)]"]);
    assert_reads(&source(15.0, &BOUNDED_INDEX, 240), &["float4 constants240[16] : register(c240);"]);
    assert_reads(&source(2.0, &FREE_INDEX, 100), &["float4 constants1[255] : register(c1);", "* 2 + 99]"]);
    assert_sample_reads("reversed.vs_2_0", &["return colours[8 - input.texcoord.x] * tint;"]);
}

#[test]
fn an_index_reaches_what_the_shader_defines() {
    let definitions = [def(0, [3.0; 4]), def(6, [10.0, 20.0, 30.0, 40.0])].concat();
    let source = decompile(&bytecode(&[&[VS_3_0], &definitions, &PORTS, &BOUNDED_INDEX, &indexed_read(4)]));
    let defined = "(float)(tmp2 >= 2.0) * (float)(tmp2 < 3.0) * float4(10.0, 20.0, 30.0, 40.0)";
    assert_reads(
        &source,
        &["(float)(tmp2 >= 3.0) * constant7", defined, "(float)(tmp2 < 2.0) * constants4[min(tmp, 1)]"],
    );
    // Without a bound the arrays take all other registers.
    let unbounded = bytecode(&[&[VS_3_0], &definitions, &PORTS, &FREE_INDEX, &indexed_read(4)]);
    assert_gap(&unbounded, "float4(10.0, 20.0, 30.0, 40.0)", "where this array ends");
}

#[test]
fn an_array_that_leaves_no_register_for_a_literal_is_a_gap() {
    // mova a0.x, v1.x; frc r1, v1; add o0, c0[a0.x], r1
    let code = [
        0x0200002e, 0xb0010000, 0x90000001, 0x02000013, 0x800f0001, 0x90e40001, 0x04000002, 0xe00f0000, 0xa0e42000,
        0xb0000000, 0x80e40001,
    ];
    assert_gap(&bytecode(&[&[VS_3_0], &PORTS, &code]), "unsupported_array_length(", "where this array ends");
}

#[test]
fn powers_logarithms_and_roots_take_magnitudes() {
    // pow o0.x, v1.x, c0.x; log o0.y, v1.y; rsq o0.z, -v1.z; mul r0.x, v1.w, v1.w; rsq o0.w, r0.x
    let code = [
        0x03000020, 0xe0010000, 0x90000001, 0xa0000000, 0x0200000f, 0xe0020000, 0x90550001, 0x02000007, 0xe0040000,
        0x91aa0001, 0x03000005, 0x80010000, 0x90ff0001, 0x90ff0001, 0x02000007, 0xe0080000, 0x80000000,
    ];
    assert_reads(
        &decompile(&bytecode(&[&[VS_3_0], &def(0, [3.0; 4]), &PORTS, &code])),
        &["pow(abs(input.texcoord.x), 3.0), log2(abs(input.texcoord.y)), rsqrt(", "abs(input.texcoord.z)"],
    );
}

#[test]
fn constants_of_early_pixel_shaders_lie_from_minus_one_to_one() {
    // mad r0, v0, c0, c1
    let code = [4, 0x800f0000, 0x90e40000, 0xa0e40000, 0xa0e40001];
    let definition = [[0x51].as_slice(), &def(0, [3.0, -2.0, 0.5, 0.25])[1..]].concat();
    let source = decompile(&bytecode(&[&[0xffff0101], &definition, &code]));
    assert_reads(&source, &["clamp(constant1, -1.0, 1.0)"]);
    assert!(source.contains("0.25") && !source.contains("3.0") && !source.contains("2.0"), "{source}");
}

#[test]
fn a_preshader_is_a_gap_that_names_its_parameters() {
    let tag = |letters: &[u8; 4]| u32::from_le_bytes(*letters);
    // A header, a constant in c0, its type, and its name.
    let table = [tag(b"CTAB"), 28, 0, 0, 1, 28, 0, 0, 64, 2, 1, 48, 0, 3 << 16, 1 << 16 | 1, 1, 0, tag(b"age\0")];
    let comment = |words: &[u32]| [&[0xfffe | (words.len() as u32) << 16], words].concat();
    let preshader = comment(&[&[tag(b"PRES"), 0x46580201], comment(&table).as_slice()].concat());
    // mov o0, c0
    let bytes = bytecode(&[&[VS_3_0], &preshader, &PORTS, &[0x02000001, 0xe00f0000, 0xa0e40000]]);
    assert_gap(&bytes, "unsupported_preshader() /* 0x4: preshader(age) */", "on the CPU");
}

#[test]
fn constants_keep_their_default_values() {
    for name in ["defaults.ps_3_0", "defaults.ps_5_1"] {
        let source = decompile(&shader(name));
        for value in [" = {1.0, 2.0, 3.0, 4.0, 5.0, 6.0};", " = 7;", " = true;"] {
            assert_reads(&source, &[value]);
        }
    }
}

#[test]
fn a_root_signature_is_an_attribute_or_a_gap() {
    for name in ["rooted.ps_5_1", "rooted.ps_6_0"] {
        assert_sample_reads(
            name,
            &[
                "[RootSignature( \"RootFlags(ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT | DENY_HULL_SHADER_ROOT_ACCESS), \"",
                "RootConstants(num32BitConstants = 4, b1)",
                "UAV(u3, flags = DATA_VOLATILE)",
                "UAV(u4, numDescriptors = unbounded, offset = 8), visibility = SHADER_VISIBILITY_PIXEL)",
                "FILTER_MIN_LINEAR_MAG_POINT_MIP_LINEAR, addressV = TEXTURE_ADDRESS_CLAMP, maxLOD = 2.5)",
            ],
        );
    }
    let mut bytes = shader("rooted.ps_5_1");
    let version = bytes.windows(4).position(|window| window == b"RTS0").unwrap() + 8;
    bytes[version] = 9;
    assert_gap(&bytes, "unsupported_root_signature(", "its version");
}

#[test]
fn a_constant_keeps_the_name_of_an_idiom() {
    assert_sample_reads("shadowing.ps_6_0", &["float length;", "length * sqrt(dot("]);
}

#[test]
fn writing_one_cell_of_a_16_bit_matrix_is_a_gap() {
    let source = decompile(&shader("half_matrices.cs_6_2"));
    assert_reads(&source, &["doubled[groupIndex].basis = whole;"]);
    assert_gap(&shader("half_cell.cs_6_2"), "unsupported_store(", "a part of a 16-bit matrix");
}

#[test]
fn arithmetic_on_the_bits_of_a_bool_is_a_gap() {
    // The type of `count`, a scalar `int`, becomes `bool`.
    let mut bytes = shader("defaults.ps_5_1");
    let ty = bytes.windows(8).position(|window| window == [0, 0, 2, 0, 1, 0, 1, 0]).unwrap();
    bytes[ty + 2] = 1;
    assert_gap(&bytes, "unsupported_bits(", "the bits of a `bool`");
}
