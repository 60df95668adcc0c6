//! The command: its streams, files and exit statuses.

mod support;

use std::fs;
use std::path::Path;

use support::{decompile, run, run_with, sample};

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
        source.contains("unsupported_v_cubeid_f32(") && errors.starts_with("gpudec: gap: cross_lane.hsaco: face at 0x"),
        "{errors}"
    );
    assert_eq!(run(&["cross_lane.hsaco", "--function", "vote"]).0, 0);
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
fn several_gpus_go_to_a_folder_or_the_newest_to_standard_output() {
    let (bundle, folder) = ("containers/compressed-bundle.hsaco", tempfile::tempdir().unwrap());
    let (status, newest, notes) = run(&["disasm", bundle]);
    assert!(status == 0 && newest.starts_with("// gfx1100") && notes.contains("gfx90a"), "{notes}");
    assert_eq!(run(&["disasm", bundle, "-o", text(folder.path())]).0, 0);
    let written = |gpu: &str| fs::read_to_string(folder.path().join(format!("compressed-bundle.{gpu}.s"))).unwrap();
    assert_eq!(written("gfx1100"), newest);
    assert_eq!(written("gfx90a"), run(&["disasm", bundle, "--target", "gfx90a"]).1);
}

#[test]
fn extract_writes_each_program_byte_for_byte() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(run(&["extract", "containers/archive.a", "-o", text(folder.path())]).0, 0);
    let [plain, unpacked, other] =
        ["", ".2", ".3"].map(|number| fs::read(folder.path().join(format!("archive{number}.gfx906.hsaco"))).unwrap());
    assert!(sample("containers/plain-bundle.o").windows(plain.len()).any(|part| part == plain));
    assert!(plain == unpacked && plain != other);
}

#[test]
fn explain_takes_a_mnemonic_or_bytes() {
    let explain = |what: &str| run(&["explain", "--target", "gfx900", what]);
    insta::assert_snapshot!("explain", explain("s_and_saveexec_b64").1 + &explain("fa9852dc00000208").1);
    assert_eq!(explain("v_dual_mov_b32").0, 1);
}

#[test]
fn colour_adds_nothing_but_colour() {
    let coloured = run(&["disasm", "--color", "always", "blur.hsaco"]).1;
    assert!(coloured.contains('\u{1b}'));
    assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), run(&["disasm", "blur.hsaco"]).1);
}

#[test]
fn slips_get_a_suggestion() {
    for (arguments, meant) in [
        (&["blur.hsaco", "--function", "bulr"][..], "blur"),
        (&["fill.hsaco", "--function", "fil"], "fill"),
        (&["blur.hsaco", "--target", "gxf803"], "gfx803"),
        (&["blur.hsaco", "--target", "Polarris10"], "polaris10"),
        (&["explain", "--target", "tglllp", "mad"], "tgllp"),
    ] {
        let errors = run(arguments).2;
        assert!(errors.ends_with(&format!("; did you mean `{meant}`?\n")), "{errors}");
    }
    assert!(!run(&["blur.hsaco", "--target", "gfx1250"]).2.contains("did you mean"));
}

#[test]
fn completions_and_man_pages_know_the_options() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(run(&["completions", shell]).1.contains("wave-size"), "{shell}");
    }
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(run(&["man", "-o", text(folder.path())]).0, 0);
    assert!(fs::read_to_string(folder.path().join("gpudec-view.1")).unwrap().contains("\\-\\-source"));
}

#[test]
fn limits_are_named_with_the_flags_that_raise_them() {
    for (file, flag) in [("containers/compressed-bundle.hsaco", "--max-unpacked"), ("blur.hsaco", "--max-function")] {
        let (status, _, errors) = run(&[file, flag, "0"]);
        assert!(status == 1 && errors.contains(&format!("that {flag} raises")), "{errors}");
        assert_eq!(run(&[file, flag, "1"]).0, 0);
    }
}

#[test]
fn counts_past_their_limit_are_refused() {
    let shaders = support::sample("shaders/lit.ps_5_0.cso").repeat(3);
    let (bundle, kernels) = (support::sample("containers/compressed-bundle.hsaco"), support::sample("control.hsaco"));
    for (input, what) in [(shaders, "3 programs"), (bundle, "programs"), (kernels, "functions")] {
        let (status, _, errors) = run_with(&["info", "-", "--max-count", "1"], &input);
        assert!(status == 1 && errors.contains(&format!("{what}, past the limit of 1 that --max-count")), "{errors}");
        assert_eq!(run_with(&["info", "-", "--max-count", "100"], &input).0, 0);
    }
}
