//! The compiled samples: their output, and every pass on them against the interpreter.

mod support;

use gpudec::{DecompileOptions, DiagnosticKind, ReadOptions};
use support::{decompile, oracle, sample, try_decompile};

const COMPILED: [&str; 5] = ["blur", "control", "memory", "arithmetic", "atomics"];

#[test]
fn output() {
    for name in COMPILED {
        insta::assert_snapshot!(name, decompile(&sample(&format!("{name}.hsaco"))));
    }
    insta::assert_snapshot!("scale", decompile(&sample("scale.asm")));
}

#[test]
fn every_pass_keeps_the_meaning() {
    let newer = COMPILED.map(|name| format!("{name}.hsaco"));
    let older = COMPILED[1..].iter().map(|name| format!("variants/{name}.llvm15.hsaco"));
    for name in newer.into_iter().chain(older).chain(["scale.asm".to_owned()]) {
        for (literal, seed) in [(false, 1), (true, 2)] {
            assert!(oracle::check(&name, &sample(&name), literal, seed) >= 5, "{name}");
        }
    }
}

#[test]
fn older_compiler_leaves_no_gaps() {
    for name in &COMPILED[1..] {
        assert!(decompile(&sample(&format!("variants/{name}.llvm15.hsaco"))).contains("__kernel"));
    }
}

#[test]
fn all_code_object_versions_give_the_same() {
    let newest = decompile(&sample("blur.hsaco"));
    for version in 2..=5 {
        let bytes = sample(&format!("variants/blur.v{version}.hsaco"));
        let info = gpudec::read(&bytes, &ReadOptions::default()).unwrap().programs[0].info();
        assert_eq!(info.container, format!("HSA code object, version {version}"));
        assert_eq!(decompile(&bytes), newest, "version {version}");
    }
}

#[test]
fn object_gives_the_same_before_linking() {
    let kernel =
        |source: String| source.split("__kernel ").find(|text| text.contains("void tables(")).unwrap().to_owned();
    assert_eq!(kernel(decompile(&sample("variants/memory.o"))), kernel(decompile(&sample("memory.hsaco"))));
}

#[test]
fn an_instruction_is_a_gap_and_the_other_kernel_is_still_written() {
    let decompiled = try_decompile(&sample("cross_lane.hsaco")).unwrap();
    let gaps: Vec<_> =
        decompiled.diagnostics.iter().filter(|diagnostic| diagnostic.kind == DiagnosticKind::Gap).collect();
    assert_eq!(gaps.len(), 1);
    assert_eq!(gaps[0].function, "face");
    assert!(decompiled.source.contains(&format!(" /* {:#x}: v_cubeid_f32", gaps[0].address.unwrap())));
    assert!(decompiled.source.contains("__builtin_amdgcn_ballot_w64(data[gid] >= 8)"));
}

#[test]
fn literal_leaves_division_as_it_is_computed() {
    let bytes = sample("arithmetic.hsaco");
    let mut options = DecompileOptions::default();
    (options.literal, options.function) = (true, Some("divide".to_owned()));
    let source = gpudec::read(&bytes, &ReadOptions::default()).unwrap().programs[0].decompile(&options).unwrap().source;
    assert!(source.contains("mul_hi(") && !source.contains("/ 7") && !source.contains("narrow"), "{source}");
}
