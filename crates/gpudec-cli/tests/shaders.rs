//! DirectX shaders. `conformance/run hlsl samples/shaders` recompiles and runs the same samples.

mod support;

use gpudec::{Flow, ReadOptions};
use proptest::prelude::*;
use support::{decompile, run, run_with, sample, sample_path};

fn shader(name: &str) -> Vec<u8> {
    sample(&format!("shaders/{name}.cso"))
}

fn hlsl(name: &str) -> String {
    decompile(&shader(name))
}

fn names() -> Vec<String> {
    let files = std::fs::read_dir(sample_path("shaders")).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<String> =
        files.filter_map(|name| Some(name.to_str()?.strip_suffix(".cso")?.to_owned())).collect();
    names.sort();
    names
}

fn position(bytes: &[u8], wanted: &[u8]) -> usize {
    bytes.windows(wanted.len()).position(|window| window == wanted).unwrap()
}

fn patched(mut bytes: Vec<u8>, old: &[u8], new: &[u8]) -> Vec<u8> {
    let at = position(&bytes, old);
    bytes[at..at + new.len()].copy_from_slice(new);
    bytes
}

fn bytecode(words: &[u32]) -> Vec<u8> {
    words.iter().chain(&[0xffff]).flat_map(|word| word.to_le_bytes()).collect()
}

fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "{part} in {text}"));
}

#[test]
fn output() {
    let source = |name: String| format!("// {name}\n{}", run(&[&format!("shaders/{name}.cso")]).1);
    let sources = names().into_iter().filter(|name| !name.contains("lib")).map(source);
    insta::assert_snapshot!(sources.collect::<Vec<_>>().join("\n"));
}

#[test]
fn listings() {
    let listing = |name: &str| run(&["disasm", &format!("shaders/{name}.cso")]).1;
    insta::assert_snapshot!(["skinning.vs_1_1", "patch.hs_5_0", "scene.ps_6_0"].map(listing).join("\n"));
}

#[test]
fn both_compilers_give_one_if_with_one_sample() {
    for source in ["scene.ps_4_0", "scene.ps_6_0"].map(hlsl) {
        assert_eq!([source.matches("if (").count(), source.matches("Sample(").count()], [1, 1], "{source}");
        assert_has(&source, &["if (textured)", "mesh.Sample(filter, input.texcoord) * input.color"]);
    }
}

#[test]
fn one_move_names_both_neighbours() {
    assert_has(&run(&["disasm", "shaders/neighbours.ps_5_0.cso"]).1, &["mov o0.xy, cb0[0].xyxx"]);
    assert_has(&hlsl("neighbours.ps_5_0"), &["return float2(nearPlane, farPlane);"]);
}

#[test]
fn a_load_that_overwrites_its_index_reads_one_element() {
    assert_has(&run(&["disasm", "shaders/own_index.cs_5_0.cso"]).1, &["r0.xyzw, r0.x, l(0), t0.xyzw"]);
    assert_has(&hlsl("own_index.cs_5_0"), &["ends[groupIndex] = links[links[groupIndex].y].wzyx + 1;"]);
}

#[test]
fn mixed_members_keep_their_order_and_types() {
    let members = "half gain;\n    float weight;\n    half3 tint;\n    float3x2 frame;\n    uint16_t id;\n    row_major half2x3 twist;";
    let source = hlsl("mixed_members.vs_6_2");
    assert_has(
        &source,
        &["flags=-enable-16bit-types\n", members, "half lead;\n    Part parts[3];\n    half trail;", "].twist[1]"],
    );
}

#[test]
fn bits_that_a_float_could_lose_stay_integers() {
    for source in ["bits.cs_5_0", "bits.cs_6_0"].map(hlsl) {
        let choice = source.lines().find(|line| line.contains("0x7fa00001")).unwrap_or_else(|| panic!("{source}"));
        assert!(!choice.contains("float") && source.contains("291"), "{source}");
    }
}

#[test]
fn members_keep_any_name_but_a_keyword() {
    let source = hlsl("names.ps_5_0");
    assert_has(
        &source,
        &["float4 dot;\n    float4 tmp;\n    float4 input;\n    float4 output;", "Input input2", "Output output2;"],
    );
    assert!(
        source.find("return dot(x1, x2);") < source.find("float4 dot;") && source.contains("= dot_float4("),
        "{source}"
    );
    let (status, source, notes) = run_with(&["-"], &patched(shader("names.ps_5_0"), b"keyword", b"discard"));
    assert!(status == 3 && source.contains("float4 my_discard;") && notes.contains("the name `discard`"), "{notes}");
}

#[test]
fn text_from_a_binary_stays_text() {
    let (_, source, notes) = run_with(&["-"], &patched(shader("names.ps_5_0"), b"keyword", b"a;}\n#\x1b["));
    assert!(!source.contains("a;}") && !(source + &notes).contains('\x1b'));
}

#[test]
fn a_truth_in_a_structured_buffer_is_a_mask_for_fxc() {
    assert_has(&hlsl("flow.cs_5_0"), &["(float)enabled[groupIndex]"]);
}

#[test]
fn model_1_pixel_shaders_are_written_for_model_2() {
    // tex t0; mul r0.xyz, t0_bx2, v0; + mov r0.w, 1-t0.w
    let words = [0xffff0101, 66, 0xb00f0000, 5, 0x80070000, 0xb4e40000, 0x90e40000, 0x40000001, 0x80080000, 0xb6ff0000];
    let (status, source, notes) = run_with(&["-"], &bytecode(&words));
    assert!(status == 3 && notes.contains("no ps_1_1") && notes.contains("what kind of texture"), "{notes}");
    assert_has(
        &source,
        &[
            "profile=ps_2_0",
            "unsupported_tex(sampler_0, input.texcoord.xyz)",
            "(tmp.xyz * 2.0 - 1.0) * input.color.xyz, 1.0 - tmp.w",
        ],
    );
    assert_has(&run_with(&["disasm", "-"], &bytecode(&words)).1, &["mul r0.xyz, t0_bx2, v0\n", "+ mov r0.w, 1-t0.w\n"]);
}

#[test]
fn paired_instructions_read_before_either_writes() {
    // mov r0, v0; mov r0.xyz, v1; + mov r0.w, r0.z
    let words = [0xffff0101, 1, 0x800f0000, 0x90e40000, 1, 0x80070000, 0x90e40001, 0x40000001, 0x80080000, 0x80aa0000];
    assert_has(&decompile(&bytecode(&words)), &["float4(input.color1.xyz, input.color.z)"]);
}

#[test]
fn a_bump_matrix_is_a_gap() {
    let words = [0xffff0101, 66, 0xb00f0000, 67, 0xb00f0001, 0xb0e40000, 1, 0x800f0000, 0xb0e40001];
    let (status, source, notes) = run_with(&["-"], &bytecode(&words));
    assert!(
        status == 3 && source.contains("unsupported_texbem(") && notes.contains("at 0xc: texbem t1, t0"),
        "{notes}"
    );
}

#[test]
fn an_unknown_instruction_is_a_gap_and_decoding_goes_on() {
    let bytes = patched(shader("own_index.cs_5_0"), &0x0a00001e_u32.to_le_bytes(), &0x0a0007ff_u32.to_le_bytes());
    let (status, listing, _) = run_with(&["disasm", "-"], &bytes);
    assert!(status == 3 && listing.contains(".long 0x0a0007ff, ") && listing.ends_with("ret\n"), "{listing}");
    assert_eq!(run_with(&["-"], &bytes).0, 3);
}

#[test]
fn a_cut_container_names_the_part_and_the_offset() {
    for (name, part) in [("scene.ps_4_0", "SHDR"), ("scene.ps_6_0", "STAT")] {
        let bytes = shader(name);
        let start = position(&bytes, part.as_bytes()) + 8;
        let (status, _, error) = run_with(&["-"], &bytes[..start + 20]);
        assert!(status == 1 && error.contains(&format!("offset {start:#x}: in the {part} part")), "{error}");
    }
    let (status, _, error) = run_with(&["-"], &shader("skinning.vs_3_0")[..64]);
    assert!(status == 1 && error.contains("offset 0x8: "), "{error}");
}

#[test]
fn a_wrong_checksum_is_only_a_note() {
    for name in names() {
        assert!(!run(&["info", &format!("shaders/{name}.cso")]).2.contains("checksum"), "{name}");
    }
    let (status, source, notes) = run_with(&["-"], &patched(shader("neighbours.ps_5_0"), b"farPlane", b"FAR"));
    assert!(status == 0 && source.contains("FARPlane") && notes.contains("checksum"), "{notes}");
}

#[test]
fn unknown_parts_are_passed_over() {
    assert_has(
        &decompile(&patched(shader("neighbours.ps_5_0"), b"RDEF", b"WHAT")),
        &["float2 cb0_0;", "return cb0_0;"],
    );
}

#[test]
fn shaders_are_found_in_other_files() {
    let shaders = ["scene.ps_4_0", "skinning.vs_3_0", "scene.ps_6_0"].map(shader);
    let file = [b"MZ DXBC \x00\x03\xfe\xff".as_slice(), &shaders[0], b"x", &shaders[1], &shaders[2], b"end"].concat();
    let extracted = gpudec::extract(&file, &ReadOptions::default()).unwrap();
    assert!(extracted.iter().map(|own| &*own.bytes).eq(shaders.iter().map(Vec::as_slice)));
    assert_has(&run_with(&["info", "-"], &file).1, &["3 programs", "for vs_3_0, in the bytes from 0x"]);
    let (_, source, notes) = run_with(&["-"], &file);
    assert!(source == hlsl("scene.ps_4_0") && notes.contains("first of 3"), "{notes}");
    assert_eq!(run_with(&["-", "--target", "PS_6_0"], &file).1, hlsl("scene.ps_6_0"));
    assert_has(&run_with(&["-", "--target", "cs_5_0"], &file).2, &["only for ps_4_0, vs_3_0, ps_6_0"]);
}

#[test]
fn a_library_is_described_and_refused() {
    assert_has(&run(&["info", "shaders/rays.lib_6_3.cso"]).1, &["for lib_6_3", "?Miss@", "cbuffer Sky"]);
    let (status, source, error) = run(&["shaders/rays.lib_6_3.cso"]);
    assert!(status == 1 && source.is_empty() && error.contains("this is a library"), "{error}");
}

#[test]
fn a_switch_leads_to_each_case() {
    for (name, targets) in [("flow.cs_5_0", 4), ("flow.cs_6_0", 3)] {
        let bytes = shader(name);
        let contents = gpudec::read(&bytes, &ReadOptions::default()).unwrap();
        let function = contents.programs[0].disassemble(None).unwrap().next().unwrap();
        let switch = function.instructions().find(|own| own.text().starts_with("switch")).unwrap();
        let block = function.blocks().into_iter().find(|block| block.instructions.contains(&switch.index())).unwrap();
        assert_eq!((switch.flow(), switch.cases().len(), block.successors.len()), (Flow::Switch, 3, targets), "{name}");
    }
}

#[test]
fn json_has_operands_and_registers() {
    let lines = run(&["disasm", "--format", "jsonl", "shaders/neighbours.ps_5_0.cso"]).1;
    let moved: serde_json::Value =
        serde_json::from_str(lines.lines().find(|line| line.contains("\"mov\"")).unwrap()).unwrap();
    assert_eq!(
        (&moved["reads"], &moved["writes"]),
        (&serde_json::json!(["cb0[0].x", "cb0[0].y"]), &serde_json::json!(["o0.x", "o0.y"]))
    );
    let info: serde_json::Value =
        serde_json::from_str(&run(&["info", "--format", "json", "shaders/neighbours.ps_5_0.cso"]).1).unwrap();
    assert_eq!(info["programs"][0]["shader"]["resources"][0]["members"][1]["offset"], 4);
}

#[test]
fn instructions_are_explained() {
    let explain = |target: &str, what: &str| run(&["explain", "--target", target, what]).1;
    assert_has(&explain("ps_5_0", "sample_l_indexable(texture2d)"), &["sample_l\n", "opcode 72", "coordinates"]);
    assert_has(&explain("ps_5_0", "05000036 00100012 00000000 00004001 3f800000"), &["mov r0.x, l(1.000000)\n"]);
    assert_has(&explain("ps_3_0", "texldp"), &["Samples a texture"]);
    assert_has(&explain("ps_6_0", "call float @dx.op.unary.f32(i32 7, float %1)"), &["Saturate\n"]);
    assert_has(&explain("ps_6_0", "%2 = udiv i32 %1, 3"), &["udiv\n"]);
    assert_eq!(run(&["explain", "--target", "ps_5_0", "frobnicate"]).0, 1);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn damage_causes_no_panic(name in prop::sample::select(names()), changes in prop::collection::vec((any::<prop::sample::Index>(), 0..8u8), 1..4)) {
        let mut bytes = shader(&name);
        for (at, bit) in changes {
            *at.get_mut(&mut bytes) ^= 1 << bit;
        }
        support::any_input::shader(&bytes);
    }
}
