//! The common commands on Intel's binaries, which ocloc made.

mod support;

use serde_json::{Value, json};
use support::{run, run_with, sample};

fn json_lines(arguments: &[&str]) -> Vec<Value> {
    run(arguments).1.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn listings_and_descriptions() {
    let outputs = [
        &["disasm", "intel/sum.bmg.zebin", "--function", "sum"][..],
        &["disasm", "intel/sum.skl.bare"],
        &["info", "intel/sum.bmg.zebin", "intel/sum.skl.patchtokens"],
        &["explain", "--target", "pvc", "mad (16) r2:f r4:f -r6.1<0;0>:f r8:f {F@1}"],
    ];
    insta::assert_snapshot!(
        outputs
            .map(|arguments| {
                let (status, out, error) = run(arguments);
                assert_eq!((status, &*error), (0, ""));
                out
            })
            .join("\n")
    );
}

#[test]
fn both_containers_describe_a_kernel_alike() {
    for file in ["intel/sum.skl.bare", "intel/sum.acm-g10.zebin", "intel/sum.bmg.zebin"] {
        let info: Value = serde_json::from_str(&run(&["info", "--format", "json", file]).1).unwrap();
        let (program, kernel) = (&info["programs"][0], &info["programs"][0]["functions"][0]["kernel"]);
        assert_eq!(
            [&program["vendor"], &kernel["group_size"], &kernel["local_bytes"]],
            [&json!("intel"), &json!([64, 1, 1]), &json!(256)]
        );
        let declared = |argument: &Value| {
            json!([argument["name"], argument["type_name"], argument["address_space"], argument["size"]])
        };
        let arguments: Vec<Value> = kernel["arguments"].as_array().unwrap().iter().map(declared).collect();
        assert_eq!(
            json!(arguments),
            json!([["out", "int*", "global", 8], ["in", "int*", "global", 8], ["count", "int", null, 4]]),
            "{file}"
        );
    }
}

#[test]
fn a_loop_is_a_branch_back_and_a_cycle() {
    for file in ["intel/sum.skl.bare", "intel/sum.bmg.zebin"] {
        let lines = json_lines(&["disasm", "--format", "jsonl", "--function", "sum", file]);
        let back = lines
            .iter()
            .find(|line| line["target"].as_u64().is_some_and(|target| Some(target) < line["address"].as_u64()))
            .unwrap();
        assert_eq!(
            (&back["flow"], &lines[back["target_index"].as_u64().unwrap() as usize]["address"]),
            (&json!("branch"), &back["target"])
        );
        assert!(back["text"].as_str().unwrap().contains(&format!(" L{}", back["target"])));
        assert_eq!(
            lines
                .iter()
                .filter(|line| line["flow"] == "end")
                .map(|line| line["text"].to_string().contains("EOT"))
                .collect::<Vec<_>>(),
            [true]
        );

        let graph: Value =
            serde_json::from_str(&run(&["cfg", "--format", "json", "--function", "sum", file]).1).unwrap();
        let blocks = graph["functions"][0]["blocks"].as_array().unwrap();
        let goes_back = |(index, block): (usize, &Value)| {
            block["successors"].as_array().unwrap().iter().any(|edge| edge["to"].as_u64() <= Some(index as u64))
        };
        assert_eq!(blocks.iter().enumerate().filter(|&block| goes_back(block)).count(), 1);
    }
}

#[test]
fn a_fat_archive_has_a_program_for_each_device() {
    let (status, newest, note) = run(&["disasm", "intel/sum.tgllp.fat"]);
    assert!(status == 0 && newest.starts_with("// tgllp") && note.contains("there is also skl"), "{note}");
    assert!(run(&["disasm", "--target", "gen9", "intel/sum.tgllp.fat"]).1.starts_with("// skl"));
    assert!(run(&["disasm", "--target", "bmg", "intel/sum.tgllp.fat"]).2.contains("only for skl, tgllp"));

    let folder = tempfile::tempdir().unwrap();
    assert_eq!(run(&["extract", "intel/sum.tgllp.fat", "-o", folder.path().to_str().unwrap()]).0, 0);
    assert_eq!(std::fs::read(folder.path().join("sum.tgllp.skl.bin")).unwrap(), sample("intel/sum.skl.patchtokens"));
}

#[test]
fn bare_code_goes_on_after_bytes_that_are_no_instruction() {
    let nop = 0x60u128.to_le_bytes();
    let code = [&nop[..], &0x7fu128.to_le_bytes(), &nop, &[1, 2, 3]].concat();
    let (status, out, error) = run_with(&["disasm", "--raw", "--target", "12p1", "--format", "jsonl", "-"], &code);
    let texts: Vec<Value> =
        out.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["text"].clone()).collect();
    assert_eq!(
        texts,
        ["nop", ".inline_inst 0x00000000 0x00000000 0x00000000 0x0000007f", "nop", ".byte 0x01 0x02 0x03"]
    );
    assert!(status == 3 && error.contains("at 0x10"), "{error}");
}

#[test]
fn it_cannot_be_decompiled() {
    let (status, out, error) = run(&["intel/sum.bmg.zebin"]);
    assert!(status == 1 && out.is_empty() && error.contains("Intel code can only be disassembled"), "{error}");
}
