//! The command: its streams, files and exit statuses.

mod support;

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use support::{decompile, sample, sample_path};

/// The exit status, standard output and standard error of a run in the folder of the samples.
fn run_with(arguments: &[&str], input: &[u8]) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gpudec"));
    command
        .args(arguments)
        .current_dir(sample_path(""))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn run(arguments: &[&str]) -> (i32, String, String) {
    run_with(arguments, b"")
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

#[test]
fn decompile_is_the_default_and_reads_standard_input() {
    let expected = (0, decompile(&sample("scale.asm")), String::new());
    assert_eq!(run(&["scale.asm"]), expected);
    assert_eq!(run(&["decompile", "--target", "polaris10", "scale.asm"]), expected);
    assert_eq!(run_with(&["-"], &sample("scale.asm")), expected);
}

#[test]
fn output_file_is_replaced_only_by_a_whole_result() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.cl");
    fs::write(&output, "precious").unwrap();
    for inputs in [&["-i", "blur.cl"][..], &["scale.asm", "missing.bin"], &[text(&output)]] {
        let (status, _, errors) = run(&[inputs, &["-o", text(&output)]].concat());
        assert_eq!((status, errors.lines().count()), (1, 1), "{errors}");
        assert_eq!(fs::read_to_string(&output).unwrap(), "precious");
    }
    assert_eq!(run(&["--input", "scale.asm", "--output", text(&output)]), (0, String::new(), String::new()));
    assert_eq!(fs::read_to_string(&output).unwrap(), decompile(&sample("scale.asm")));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn errors_name_the_file() {
    assert_eq!(
        run_with(&["-"], b""),
        (1, String::new(), "gpudec: error: standard input: the file is empty\n".to_owned())
    );
    assert!(
        run(&["blur.hsaco", "--function", "blurr"])
            .2
            .starts_with("gpudec: error: blur.hsaco: there is no function `blurr`")
    );
    assert!(
        run(&["blur.hsaco", "--target", "gfx801"]).2.ends_with("there is no program for gfx801, only for gfx803\n")
    );
    assert!(run(&["scale.asm", "-o", "no/such/folder.cl"]).2.starts_with("gpudec: error: no/such/folder.cl: "));
}

#[test]
fn usage_errors_exit_with_two() {
    for arguments in
        [&[][..], &["disasm"], &["disasm", "--raw", "blur.hsaco"], &["info", "--format", "yaml", "blur.hsaco"]]
    {
        assert_eq!(run(arguments).0, 2, "{arguments:?}");
    }
}

#[test]
fn gaps_exit_with_three_and_are_named() {
    let (status, source, errors) = run(&["cross_lane.hsaco"]);
    assert_eq!(status, 3);
    assert!(
        source.contains("unsupported_any(") && errors.starts_with("gpudec: gap: cross_lane.hsaco: vote at 0x"),
        "{errors}"
    );
    assert_eq!(run(&["cross_lane.hsaco", "--function", "plain"]).0, 0);
}

#[test]
fn annotations_are_addresses_of_the_listing() {
    let listing = run(&["disasm", "scale.asm"]).1;
    let store = listing.lines().find(|line| line.contains("flat_store_dword")).unwrap().split("//").nth(1).unwrap();
    assert!(run(&["--annotate", "scale.asm"]).1.contains(&format!("table[count & 3]; //{store}")));
}

#[test]
fn listing_and_info() {
    insta::assert_snapshot!("disasm", run(&["disasm", "scale.asm"]).1);
    insta::assert_snapshot!("info", run(&["info", "blur.hsaco"]).1);
    insta::assert_snapshot!("info_json", run(&["info", "--format", "json", "scale.asm"]).1);
}

#[test]
fn decoding_goes_on_after_an_invalid_word() {
    let code = [0xff, 0xff, 0xff, 0xff, 0xfe, 0xff, 0x82, 0xbf, 0x07];
    let (status, lines, _) = run_with(&["disasm", "--raw", "--target", "gfx803", "--format", "jsonl", "-"], &code);
    let records: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let expected = [
        json!({"function": "raw", "address": 0, "size": 4, "text": ".long 0xffffffff"}),
        json!({"function": "raw", "address": 4, "size": 4, "text": "s_branch 65534", "target": 0}),
        json!({"function": "raw", "address": 8, "size": 1, "text": ".byte 0x07"}),
    ];
    assert_eq!((status, &records[..]), (3, &expected[..]));
}
