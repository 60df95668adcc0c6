//! What programs learn from `disasm`, `cfg` and `info`, from binaries and from their listings.

mod support;

use serde_json::{Value, json};
use support::drivers::{catalyst_binary, gallium_binary};
use support::{assembled, run, run_with, sample, sample_text};

/// The exit status, and the values of `fields` for each instruction.
fn records(arguments: &[&str], input: &[u8], fields: &[&str]) -> (i32, Value) {
    let (status, lines, _) = run_with(&[&["disasm", "--format", "jsonl", "-"], arguments].concat(), input);
    let values = |record: Value| fields.iter().map(|field| record[field].clone()).collect::<Value>();
    (status, lines.lines().map(|line| values(serde_json::from_str(line).unwrap())).collect())
}

fn raw(gpu: &str, code: &[u8], fields: &[&str]) -> (i32, Value) {
    records(&["--raw", "--target", gpu], code, fields)
}

fn instructions_and_graph(input: &[u8], arguments: &[&str]) -> (Value, String) {
    let (status, instructions) =
        records(arguments, input, &["function", "address", "size", "text", "flow", "target_index"]);
    assert_eq!(status, 0);
    (instructions, run_with(&[&["cfg", "--format", "json", "-"], arguments].concat(), input).1)
}

#[test]
fn a_binary_and_its_listings_are_the_same_program() {
    for gpu in ["gfx700", "gfx90a", "gfx1030", "gfx1201"] {
        let object = sample(&format!("listings/{gpu}.o"));
        let expected = instructions_and_graph(&object, &[]);
        assert_eq!(instructions_and_graph(&sample(&format!("listings/{gpu}.s")), &[]), expected, "clang, {gpu}");
        let own = run_with(&["disasm", "-"], &object).1;
        assert_eq!(instructions_and_graph(own.as_bytes(), &[]), expected, "gpudec, {gpu}");
        if gpu != "gfx700" {
            let dump = sample(&format!("listings/{gpu}.txt"));
            assert_eq!(instructions_and_graph(&dump, &["--target", gpu]), expected, "llvm-objdump, {gpu}");
        }
    }
}

#[test]
fn a_dump_without_its_gpu_or_its_comments() {
    let dump = sample_text("listings/gfx1201.txt");
    let (status, _, notes) = run_with(&["disasm", "-"], dump.as_bytes());
    assert!(status == 0 && notes.contains("read as those of gfx1200"), "{notes}");
    let bare: String = dump.lines().map(|line| line.split("//").next().unwrap().to_owned() + "\r\n").collect();
    assert!(run_with(&["disasm", "-"], bare.as_bytes()).2.contains("needs --target"));
    let target = ["--target", "gfx1201"];
    assert_eq!(instructions_and_graph(bare.as_bytes(), &target), instructions_and_graph(dump.as_bytes(), &target));
}

const SHADER_COMPILER: &str = "; ---- Disassembly ----
        shader main
          asic(GFX10_3)
          type(CS)
          wave_size(64)
          v_cmp_gt_u32  vcc, 0x00000064, v0            // 000000000000: 7D8800FF 00000064
          s_cbranch_vccz  label_0010                   // 000000000008: BF860001
          v_mov_b32     v1, 1.0                        // 00000000000C: 7E0202F2
        label_0010:
          s_endpgm                                     // 000000000010: BF810000
        end
        ; codeLenInByte = 20;";
const ANALYZER: &str = "_amdgpu_cs_main:
        v_cmp_gt_u32_e32 vcc, 0x64, v0
        s_cbranch_vccz _L0
        v_mov_b32_e32 v1, 1.0
        _L0:
        s_endpgm";

#[test]
fn every_dialect_as_people_save_it() {
    let files = ["scale.asm", "listings/gfx1030.s", "listings/gfx1030.txt"].map(sample_text);
    let own = run(&["disasm", "listings/gfx1030.o"]).1;
    for clean in [&files[0], &files[1], &files[2], &own, SHADER_COMPILER, ANALYZER] {
        let target = ["--target", if clean == files[0] { "gfx803" } else { "gfx1030" }];
        let read = |text: &str| records(&target, text.as_bytes(), &["address", "text", "target"]);
        let is_instruction =
            |line: &str| line.trim_start().starts_with(['s', 'v']) && line.trim_start().get(1..2) == Some("_");
        let shouted = |line: &str| match line.trim_start().split([' ', '\t']).next() {
            Some(mnemonic) if is_instruction(line) => {
                line.replacen(mnemonic, &mnemonic.to_uppercase(), 1).replace("vcc", "VCC") + "\n"
            }
            _ => format!("{line}\n"),
        };
        let variants = [
            clean.replace('\n', "\r\n"),
            format!("\u{feff}{clean}"),
            format!("My kernel (2nd try)\n=========\n\n{clean}"),
            clean.replace('\n', "\n\n"),
            clean.lines().map(shouted).collect(),
        ];
        let expected = read(clean);
        assert_eq!(expected.0, 0);
        variants.iter().for_each(|variant| assert_eq!(read(variant), expected, "{variant}"));
    }
}

#[test]
fn listings_of_amds_tools() {
    let expected = json!([
        [0, "v_cmp_gt_u32_e32 vcc, 0x64, v0", null],
        [8, "s_cbranch_vccz 1", 3],
        [12, "v_mov_b32_e32 v1, 1.0", null],
        [16, "s_endpgm", null]
    ]);
    let fields = ["address", "text", "target_index"];
    assert_eq!(records(&[], SHADER_COMPILER.as_bytes(), &fields), (0, expected.clone()));
    assert_eq!(records(&["--target", "gfx1030"], ANALYZER.as_bytes(), &fields), (0, expected));
}

#[test]
fn equal_branches_have_targets_of_their_own() {
    let code = assembled("gfx900", &["s_cbranch_scc1 65533"; 4].join("; "));
    let expected = json!([["next", null], ["next", null], ["branch", 0], ["branch", 1]]);
    assert_eq!(raw("gfx900", &code, &["flow", "target_index"]), (0, expected));
}

#[test]
fn decoding_goes_on_after_an_invalid_word() {
    let expected = json!([[0, ".long 0xffffffff", null], [4, "s_branch 65534", 0], [8, ".byte 0x07", null]]);
    let code = [0xff, 0xff, 0xff, 0xff, 0xfe, 0xff, 0x82, 0xbf, 0x07];
    assert_eq!(raw("gfx803", &code, &["address", "text", "target"]), (3, expected));
}

#[test]
fn an_operand_of_an_illegal_kind_makes_both_words_invalid() {
    for (gpu, words) in [("gfx1201", [0xcd02_0007u32, 0x000c_0605]), ("gfx950", [0xd3c0_0004, 0x0022_0602])] {
        let expected = words.map(|word| json!([format!(".long {word:#010x}"), false]));
        assert_eq!(raw(gpu, words.map(u32::to_le_bytes).as_flattened(), &["text", "valid"]), (3, json!(expected)));
    }
}

#[test]
fn stray_bits_keep_the_instruction_and_its_bytes() {
    let code = [0x04, 0x00, 0x61, 0xd7, 0x09, 0x06, 0x11, 0x04];
    assert_eq!(raw("gfx1030", &code, &["text", "valid"]), (0, json!([["v_writelane_b32 v4, s9, 3", true]])));
    let (status, listing, _) = run_with(&["disasm", "--raw", "--target", "gfx1030", "-"], &code);
    let (bytes, comment) = listing.lines().last().unwrap().split_once("//").unwrap();
    assert_eq!((status, bytes.trim()), (0, ".long 0xd7610004, 0x04110609"));
    assert!(comment.contains("v_writelane_b32 v4, s9, 3"));
}

#[test]
fn a_move_of_halves_names_them_on_gfx12() {
    let code = 0x7ed2_3928u32.to_le_bytes();
    assert_eq!(raw("gfx1201", &code, &["text"]), (0, json!([["v_mov_b16_e32 v105.l, v40.l"]])));
    let (_, listing, _) = run_with(&["disasm", "--raw", "--target", "gfx1201", "-"], &code);
    assert!(listing.contains(".long 0x7ed23928"), "LLVM 22 has no text for it:\n{listing}");
}

#[test]
fn an_address_width_that_is_not_encoded_is_not_claimed() {
    let code = [0x00, 0x02, 0x00, 0xf1, 0x06, 0x0c, 0x24, 0x00];
    let (status, found) = raw("gfx900", &code, &["text", "registers_known", "operands"]);
    assert_eq!((status, &found[0][0]), (0, &json!("image_gather4 v[12:15], v6, s[16:23], s[4:7] dmask:0x2")));
    assert_eq!(json!([found[0][1], found[0][2][0]["count"], found[0][2][1]["count"]]), json!([false, 4, null]));
}

#[test]
fn implicit_registers_and_flow() {
    let code = assembled(
        "gfx1030",
        "s_and_saveexec_b32 s0, vcc_lo; v_fmac_f32 v1, v2, v3; s_cbranch_scc1 65533; s_setpc_b64 s[30:31]; s_code_end",
    );
    let sorted = |names: &Value| {
        let mut names: Vec<&str> = names.as_array().unwrap().iter().map(|name| name.as_str().unwrap()).collect();
        names.sort_unstable();
        names.join(" ")
    };
    let (_, found) = raw("gfx1030", &code, &["reads", "writes", "flow"]);
    let found: Vec<_> = found
        .as_array()
        .unwrap()
        .iter()
        .map(|record| json!([sorted(&record[0]), sorted(&record[1]), record[2]]))
        .collect();
    let expected = json!([
        ["exec_lo vcc_lo", "exec_lo s0 scc", "next"],
        ["exec_lo v1 v2 v3", "v1", "next"],
        ["scc", "", "branch"],
        ["s30 s31", "", "return"],
        ["", "", "padding"]
    ]);
    assert_eq!(json!(found), expected);
}

#[test]
fn source_lines_before_and_after_linking() {
    for name in ["listings/debug.o", "listings/debug.hsaco"] {
        let (_, found) = records(&["--function", "next"], &sample(name), &["mnemonic", "file", "line"]);
        let shift = found.as_array().unwrap().iter().find(|record| record[0] == "v_lshrrev_b32_e32").unwrap();
        assert!(shift[1].as_str().unwrap().ends_with("listings/steps.cl") && shift[2] == 5, "{shift}");
        assert!(run(&["disasm", "--source", name]).1.contains("return x & 1 ? 3 * x + 1 : x / 2;"));
    }
}

#[test]
fn graphs() {
    for format in ["dot", "svg", "json"] {
        let (status, graph, _) = run(&["cfg", "--format", format, "--function", "steps", "listings/gfx90a.o"]);
        assert_eq!(status, 0);
        insta::assert_snapshot!(format, graph);
    }
}

#[test]
fn what_each_container_holds() {
    let summary = |input: &[u8]| {
        let info: Value = serde_json::from_str(&run_with(&["info", "--format", "json", "-"], input).1).unwrap();
        let function = |function: &Value| {
            json!([
                function["name"],
                function["stage"],
                function["wave_size"],
                function["kernel"]["arguments"].as_array().map(Vec::len)
            ])
        };
        let program = &info["programs"][0];
        json!([
            program["container"],
            program["target"],
            program["functions"].as_array().unwrap().iter().map(function).collect::<Value>()
        ])
    };
    assert_eq!(
        summary(&catalyst_binary(0x3fd)),
        json!(["Catalyst OpenCL 1.2 binary", "gfx600", [["fill", null, 64, 2]]])
    );
    assert_eq!(summary(&gallium_binary()), json!(["Mesa Gallium binary", "gfx600", [["fill", null, 64, 2]]]));
    assert_eq!(
        summary(&sample("containers/pipeline.o")),
        json!(["PAL pipeline", "gfx1030", [["store", "cs", 32, 0], ["brighten", "ps", 64, null]]])
    );
    assert!(run_with(&["info", "-"], &catalyst_binary(0x7d2)).2.contains("for the CPU"));
    assert!(
        run(&["containers/pipeline.o", "--function", "brighten"]).2.contains("can be disassembled but not decompiled")
    );
}

#[test]
fn a_function_by_its_demangled_name() {
    let listing = |name: &str| run(&["disasm", "containers/compressed-bundle.hsaco", "--function", name]).1;
    assert!(listing("scale<float>").contains("void scale<float>(float*, float, int)"));
    assert_eq!(listing("scale"), listing("_Z5scaleIfEvPT_S0_i"));
}
