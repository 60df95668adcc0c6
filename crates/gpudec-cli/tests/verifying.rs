//! `verify`: what it confirms, the differences that it finds, and what a host relies on in the output.

mod support;

use gpudec_ir::{Math, Op, Type, eval};
use std::collections::BTreeMap;

use gpudec::{Agreement, ReadOptions, Verdict, VerifyOptions};
use support::{listing, run, sample, try_decompile};

fn verdicts(bytes: &[u8], other: Option<&[u8]>) -> BTreeMap<String, Verdict> {
    let read = |bytes| gpudec::read(bytes, &ReadOptions::default()).unwrap().programs;
    let (programs, others, mut all) = (read(bytes), other.map(read).unwrap_or_default(), BTreeMap::new());
    let mut keep = |verdict: Verdict, _| _ = all.insert(verdict.function.clone(), verdict);
    programs[0].verify(&others.iter().collect::<Vec<_>>(), &VerifyOptions::default(), &mut keep).unwrap();
    all
}

fn named(verdicts: &BTreeMap<String, Verdict>, agreement: Agreement) -> Vec<&str> {
    verdicts.values().filter(|verdict| verdict.agreement == agreement).map(|own| own.function.as_str()).collect()
}

/// Of two listings of one kernel.
fn verdict(first: &str, second: &str) -> Verdict {
    verdicts(first.as_bytes(), Some(second.as_bytes())).remove("test").unwrap()
}

#[test]
fn source_and_another_gpus_build_agree() {
    for other in [None, Some(sample("variants/launches.gfx803.hsaco"))] {
        let all = verdicts(&sample("launches.hsaco"), other.as_deref());
        assert_eq!(
            (named(&all, Agreement::Unknown), named(&all, Agreement::Same).len()),
            (vec!["checked"], 10),
            "{all:#?}"
        );
        assert_eq!((all["checked"].detail.as_str(), all["password"].coverage), ("nothing was written", 1.0));
    }
}

#[test]
fn each_small_change_is_found_and_rounding_is_not() {
    let all = verdicts(&sample("launches.hsaco"), Some(&sample("variants/launches.changed.hsaco")));
    let changed = ["boundary", "gather", "in_place", "not_a_number", "one_point", "password", "reversed"];
    assert_eq!(named(&all, Agreement::Different), changed, "{all:#?}");
    assert_eq!(all["rounded"].agreement, Agreement::Same);
}

#[test]
fn saved_launch_shows_the_difference() {
    let (folder, changed) = (tempfile::tempdir().unwrap(), "variants/launches.changed.hsaco");
    let saved = folder.path().to_str().unwrap();
    let (status, report, _) = run(&["verify", "launches.hsaco", changed, "--function", "in_place", "-o", saved]);
    assert!(status == 4 && report.starts_with("differs in_place: ") && report.contains("(`copy`) gets 0x"), "{report}");
    let mut command: Vec<&str> = report.lines().nth(1).unwrap().split_whitespace().skip(1).collect();
    let written = ["launches.hsaco", changed].map(|binary| {
        command[1] = binary;
        assert_eq!(run(&command).0, 0);
        std::fs::read(folder.path().join("1/out/argument3.npy")).unwrap()
    });
    assert!(written[0] != written[1]);
}

#[test]
fn given_launch_replaces_the_made_up_ones() {
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().join("data.npy");
    std::fs::write(&data, gpudec::Array::new("<i4", &[64], vec![0; 256]).to_npy()).unwrap();
    let status = |count: &str| {
        let files = ["verify", "launches.hsaco", "variants/launches.changed.hsaco", "--function", "boundary"];
        let rest =
            ["--global", "64", "--local", "64", "-o", folder.path().to_str().unwrap(), data.to_str().unwrap(), count];
        run(&[&files[..], &rest].concat()).0
    };
    assert_eq!([status("64"), status("63"), status("-5")], [0, 4, 3]);
}

#[test]
fn gap_or_too_little_code_is_no_pass() {
    let (status, report, _) = run(&["verify", "cross_lane.hsaco"]);
    assert!(status == 3 && report.contains("unknown face: ") && report.contains("same    vote: "), "{report}");

    // No launch finds the number whose square this is.
    let hidden = "v_mul_lo_u32 v1, v1, v1; v_xor_b32 v1, s2, v1;".repeat(20);
    let text =
        listing(&format!("s_mul_i32 s3, s2, s2; s_cmp_eq_u32 s3, 0x4a3b2c11; s_cbranch_scc0 .L1; {hidden} .L1:"));
    let verdict = verdict(&text, &text);
    assert_eq!((verdict.agreement, verdict.detail.as_str()), (Agreement::Unknown, "too little of the code ran"));
}

#[test]
fn what_a_host_relies_on_is_compared() {
    let text = listing("v_add_f32 v1, v1, v1");
    let difference = |old: &str, new: &str| {
        let verdict = verdict(&text, &text.replace(old, new));
        assert_eq!(verdict.agreement, Agreement::Different, "{new}");
        verdict.detail
    };
    assert!(difference(".kernel test", ".kernel other").contains("no such kernel"));
    assert!(difference(".cws 128", ".cws 64").contains("requires groups of 64x1x1 instead of 128x1x1"));
    assert!(difference(".arg n, \"uint\", uint", "").contains("takes 1 arguments instead of 2"));
    assert!(difference(".ieeemode", ".ieeemode\n.floatmode 0xf0").contains("keeps denormals"));
}

#[test]
fn shaders_are_verified_too() {
    for shader in [
        "palette.vs_2_0.cso",
        "lit.ps_3_0.cso",
        "lit.ps_5_0.cso",
        "flow.cs_6_0.cso",
        "patch.hs_5_0.cso",
        "doubles.cs_6_0.cso",
    ] {
        let (status, report, _) = run(&["verify", &format!("shaders/{shader}")]);
        assert_eq!(status, 0, "{shader}: {report}");
    }
    assert_eq!(run(&["verify", "shaders/flow.cs_5_0.cso", "shaders/flow.cs_6_0.cso"]).0, 0);
    assert_eq!(run(&["verify", "shaders/lit.ps_6_0.cso", "shaders/scene.ps_6_0.cso"]).0, 4);
    assert_eq!(run(&["verify", "shaders/lit.ps_6_0.cso", "launches.hsaco"]).0, 1);
}

#[test]
fn output_keeps_limits_places_and_variables() {
    let decompiled = try_decompile(&sample("host.hsaco")).unwrap();
    let source = &decompiled.source;
    assert!(source.starts_with("// gpudec: language=opencl target=gfx90a flags=-cl-std=CL2.0\n"), "{source}");
    assert!(source.contains("amdgpu_flat_work_group_size(1, 1024)))\nvoid amplify("));
    assert!(source.contains("*= as_float(globals[1]);") && source.contains(r".set gain, globals + 0\n.size gain, 16"));
    assert!(source.contains("typedef struct __attribute__((aligned(16))) {\n    uchar unused0[12];"));
    // Two floats lie at a multiple of four, where one long would not.
    assert!(source.contains("typedef struct {\n    uchar unused0[4];\n    float field4;\n}"));
    let with_gaps: Vec<&str> = decompiled.diagnostics.iter().map(|gap| gap.function.as_str()).collect();
    assert_eq!(with_gaps, ["mirror", "mirror", "both", "backward"]);
}

#[test]
fn output_tells_a_partial_group_from_a_whole_one() {
    for file in ["launches.hsaco", "variants/launches.gfx803.hsaco"] {
        let (_, source, _) = run(&[file, "--function", "sizes"]);
        let calls =
            ["get_num_groups(0) * 10000", "get_local_size(0) * 100", "get_enqueued_local_size(0)", "-cl-std=CL2.0"];
        assert!(calls.iter().all(|call| source.contains(call)), "{source}");
    }
}

#[test]
fn first_line_has_the_modes_that_are_not_clangs_own() {
    let first_line = |bytes: &[u8]| try_decompile(bytes).unwrap().source.lines().next().unwrap().to_owned();
    assert!(first_line(&sample("variants/control.gfx1030.hsaco")).ends_with("target=gfx1030 flags=-mwavefrontsize64"));
    let text = listing("v_add_f32 v1, v1, v1");
    assert!(first_line(text.as_bytes()).ends_with("target=gfx803"));
    let keeps = text.replace(".ieeemode", ".ieeemode\n.floatmode 0xf0");
    assert!(first_line(keeps.as_bytes()).ends_with("flags=-Xclang -fdenormal-fp-math-f32=ieee"));
}

#[test]
fn reciprocal_of_a_large_number_is_zero() {
    let body = "global_load_dword v2, v1, s[4:5]; s_waitcnt vmcnt(0); v_ldexp_f32 v2, v2, s6; v_mov_b32 v3, 64
        v_cmp_eq_u32 vcc, 0, v0; v_cndmask_b32 v3, 0, v3, vcc; v_ldexp_f32 v2, v2, v3; v_rcp_f32 v2, v2
        global_store_dword v1, v2, s[4:5]";
    let keeps_denormals = ".amdhsa_float_denorm_mode_32 3\n.end_amdhsa_kernel";
    let listing = support::lanes::kernel("gfx900", 64, body).replace(".end_amdhsa_kernel", keeps_denormals);
    let source = support::decompile(listing.as_bytes());
    assert!(source.contains("as_uint(gpu_reciprocal("), "{source}");
    let reciprocal = |x: f32| eval(Op::Math(Math::Reciprocal), Type::F32, Type::F32, &[x.to_bits().into()]);
    let expected = [0.25, 0.0, f32::NEG_INFINITY].map(|x| Some(x.to_bits().into()));
    assert_eq!([4.0, 1e38, -1e-38].map(reciprocal), expected);
}

#[test]
fn approximations_in_compiled_code_take_a_denormal_for_zero() {
    let source = |code: &str| {
        let body = format!("global_load_dword v2, v1, s[4:5]; {code}; global_store_dword v1, v2, s[4:5]");
        let ending = ".amdhsa_float_denorm_mode_32 3\n.end_amdhsa_kernel\n.ident \"clang version 22\"";
        support::decompile(support::lanes::kernel("gfx900", 64, &body).replace(".end_amdhsa_kernel", ending).as_bytes())
    };
    for (code, expected) in [
        ("v_log_f32 v2, v2", "log2(flushed("),
        ("v_rsq_f32 v2, v2", "rsqrt(flushed("),
        ("v_exp_f32 v2, v2", "as_uint(gpu_exp2("),
        ("v_add_f32 v2, 1.0, v2; v_sqrt_f32 v2, v2", "sqrt(as_float("),
    ] {
        assert!(source(code).contains(expected), "{}", source(code));
    }
    let eval = |function: Math, x: f32| eval(Op::Math(function), Type::F32, Type::F32, &[x.to_bits().into()]);
    assert_eq!([eval(Math::Flush, -1e-40), eval(Math::FlushingExp2, -130.0)], [Some(1 << 31), Some(0)]);
}

#[test]
fn register_that_a_lane_never_set_is_no_difference() {
    let body = |junk: &str| {
        let body = format!(
            "{junk}; v_cmp_gt_u32 vcc, 8, v0; s_and_saveexec_b64 s[8:9], vcc; v_add_u32 v3, 1, v0; s_mov_b64 exec, s[8:9]
            global_store_dword v1, v3, s[4:5]"
        );
        support::lanes::kernel("gfx900", 64, &body)
    };
    assert_eq!(verdict(&body("s_nop 0"), &body("v_mov_b32 v3, 0")).agreement, Agreement::Unknown);
    assert_eq!(verdict(&body("v_mov_b32 v3, 1"), &body("v_mov_b32 v3, 0")).agreement, Agreement::Different);
}

#[test]
fn change_after_a_loop_of_integer_divisions_is_no_matter_of_rounding() {
    let common_divisor = |addend: i32| {
        let body = format!(
            "global_load_dword v2, v1, s[4:5]; v_mov_b32 v3, 360; s_waitcnt vmcnt(0); s_mov_b64 s[8:9], exec
            .L1:; v_cvt_f32_u32 v4, v3; v_sub_u32 v5, 0, v3; v_rcp_iflag_f32 v4, v4; v_mul_f32 v4, 0x4f7ffffe, v4
            v_cvt_u32_f32 v4, v4; v_mul_lo_u32 v5, v5, v4; v_mul_hi_u32 v5, v4, v5; v_add_u32 v4, v4, v5
            v_mul_hi_u32 v4, v2, v4; v_mul_lo_u32 v4, v4, v3; v_sub_u32 v4, v2, v4; {step}; {step}; v_mov_b32 v2, v3
            v_mov_b32 v3, v4; v_cmp_eq_u32 vcc, 0, v4; s_andn2_b64 exec, exec, vcc; s_cbranch_execnz .L1
            s_mov_b64 exec, s[8:9]; v_add_u32 v2, {addend}, v2; global_store_dword v1, v2, s[4:5]",
            step = "v_sub_u32 v5, v4, v3; v_cmp_ge_u32 vcc, v4, v3; v_cndmask_b32 v4, v4, v5, vcc"
        );
        support::lanes::kernel("gfx900", 64, &body)
    };
    assert_eq!(verdict(&common_divisor(1), &common_divisor(-1)).agreement, Agreement::Different);
}
