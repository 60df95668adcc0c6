//! Every generation and setting, the rest of OpenCL, HIP, and code without metadata.

mod support;

use std::process::Command;

use support::{assembled, decompile, oracle, run, run_with, sample, sample_path};

#[test]
fn every_pass_keeps_the_meaning_on_other_generations() {
    let builds = ["control", "memory", "atomics"]
        .into_iter()
        .flat_map(|name| ["gfx600", "gfx942", "gfx1030", "gfx1201"].map(|gpu| format!("variants/{name}.{gpu}.hsaco")));
    for name in builds.chain(["variants/control.unoptimised.hsaco".to_owned(), "calls.hsaco".to_owned()]) {
        decompile(&sample(&name));
        assert!(oracle::check(&name, &sample(&name), false, 1) >= 5, "{name}");
    }
}

#[test]
fn output() {
    for name in ["features", "calls", "fill"] {
        insta::assert_snapshot!(name, decompile(&sample(&format!("{name}.hsaco"))));
    }
}

#[test]
fn unoptimised_code_shows_the_same_built_in_functions() {
    let source = decompile(&sample("variants/features.unoptimised.hsaco"));
    for call in ["read_image", "write_image", "printf(\"%d is at %u\\n\""] {
        assert!(source.contains(call), "{call} in {source}");
    }
}

#[test]
fn a_template_is_chosen_by_either_name() {
    let (status, source, _) = run(&["fill.hsaco", "--function", "fill<float>"]);
    assert!(status == 0 && source.contains("/* void fill<float>(float*, float) */") && !source.contains("<int>"));
    assert_eq!(run(&["fill.hsaco", "--function", "_Z4fillIfEvPT_S0_"]).1, source);
}

#[test]
fn any_number_of_threads_gives_the_same() {
    let [one, many] = ["1", "5"].map(|threads| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gpudec"));
        let input = sample_path("variants/control.unoptimised.hsaco");
        command.arg(input).env("RAYON_NUM_THREADS", threads).output().unwrap()
    });
    assert!(one.status.success() && one == many);
}

#[test]
fn bare_code_comes_with_what_was_assumed() {
    let code = assembled(
        "gfx900",
        "s_load_dwordx2 s[0:1], s[4:5], 0x0; v_lshlrev_b32 v1, 2, v0; s_waitcnt lgkmcnt(0)
        ; global_store_dword v1, v0, s[0:1]; s_endpgm",
    );
    let (status, source, notes) = run_with(&["--raw", "--target", "gfx900", "-"], &code);
    assert!(status == 0 && source.contains("get_local_id(0)"), "{source}{notes}");
    assert!(notes.contains("s[4:5] points to the arguments"), "{notes}");
}

#[test]
fn a_graphics_stage_is_named_and_left_out() {
    let (_, source, notes) = run(&["containers/pipeline.o"]);
    assert!(notes.contains("disassembled") && source.matches("__kernel").count() <= 1, "{notes}");
}
