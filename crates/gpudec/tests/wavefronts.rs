//! Mask arithmetic as compilers and people write it, and what must not be read for one lane alone.

mod support;

use support::{decompile, listing, oracle, try_decompile};

/// The source, after the interpreter has confirmed every pass.
fn checked(body: &str) -> String {
    let text = listing(body).replace(".dims x", ".dims x\n.localsize 512");
    (1..4).for_each(|seed| _ = oracle::check("test", text.as_bytes(), false, seed));
    decompile(text.as_bytes())
}

fn gap(body: &str) -> String {
    let decompiled = try_decompile(listing(body).as_bytes()).unwrap();
    assert!(!decompiled.is_complete() && decompiled.source.contains("unsupported_"), "{}", decompiled.source);
    decompiled.diagnostics.iter().map(|diagnostic| diagnostic.message.as_str()).collect()
}

#[test]
fn else_without_any_branch() {
    let source = checked(
        "v_cmp_gt_i32 vcc, 0, v1; s_and_saveexec_b64 s[8:9], vcc; v_mov_b32 v1, 5
        s_andn2_b64 exec, s[8:9], exec; v_add_u32 v1, vcc, 3, v1; s_mov_b64 exec, s[8:9]",
    );
    assert!(source.contains("< 0 ? 5 : "), "{source}");
}

#[test]
fn scalars_still_run_while_a_lane_is_off() {
    let source = checked(
        "s_mov_b32 s3, 1; v_cmp_gt_i32 vcc, 0, v1; s_and_saveexec_b64 s[8:9], vcc; s_add_u32 s3, s2, 9
        s_mov_b64 exec, s[8:9]; v_mov_b32 v1, s3",
    );
    assert!(source.contains("= n + 9;") && !source.contains("if"), "{source}");
}

#[test]
fn loop_that_keeps_its_live_lanes_in_a_scalar() {
    let source = checked(
        "s_mov_b64 s[8:9], exec; s_mov_b64 s[10:11], exec
        .L1:; v_cmp_gt_u32 vcc, 64, v1; s_and_saveexec_b64 s[12:13], vcc; s_andn2_b64 s[10:11], s[10:11], exec
        s_cbranch_scc0 .L2; s_and_b64 exec, s[12:13], s[10:11]; v_lshrrev_b32 v1, 3, v1; s_branch .L1
        .L2:; s_mov_b64 exec, s[8:9]",
    );
    assert!(source.contains("while (") && source.contains(" >= 64)") && source.contains(" >>= 3;"), "{source}");
}

#[test]
fn loop_with_two_entries() {
    let source = checked(
        "s_and_b32 s3, s2, 7; s_bitcmp1_b32 s2, 0; s_cbranch_scc1 .L2
        .L1:; v_mul_lo_u32 v1, v1, 3; flat_store_dword v[2:3], v1
        .L2:; v_xor_b32 v1, s3, v1; flat_store_dword v[2:3], v1; s_sub_u32 s3, s3, 1; s_cbranch_scc0 .L1",
    );
    assert!(!source.contains("goto") && source.matches("* 3").count() == 1, "{source}");
}

#[test]
fn lanes_that_are_off_reach_the_same_barrier() {
    let source = checked(
        "v_lshlrev_b32 v4, 2, v0; v_cmp_gt_i32 vcc, 0, v1; s_and_saveexec_b64 s[8:9], vcc; ds_write_b32 v4, v1; s_barrier
        s_mov_b64 exec, s[8:9]; v_xor_b32 v4, 0x100, v4; ds_read_b32 v1, v4",
    );
    assert!(source.contains("\n    barrier(") && source.matches("barrier(").count() == 1, "{source}");
}

#[test]
fn waterfall_loop_indexes_registers() {
    let source = checked(
        "v_mov_b32 v8, 10; v_mov_b32 v9, 20; v_mov_b32 v10, s2; v_mov_b32 v11, 40; v_and_b32 v4, 3, v1; s_mov_b64 s[8:9], exec
        .L1:; v_readfirstlane_b32 s3, v4; v_cmp_eq_u32 vcc, s3, v4; s_and_saveexec_b64 vcc, vcc; s_mov_b32 m0, s3
        v_movrels_b32 v1, v8; s_xor_b64 exec, exec, vcc; s_cbranch_execnz .L1; s_mov_b64 exec, s[8:9]",
    );
    assert!(source.contains("[4] = {10, 20, n, 40};") && !source.contains("while"), "{source}");
}

#[test]
fn mask_survives_a_spill_to_lanes() {
    let source = checked(
        "v_cmp_gt_i32 vcc, 0, v1; s_and_saveexec_b64 s[8:9], vcc; v_writelane_b32 v7, s8, 0; v_writelane_b32 v7, s9, 1
        s_mov_b64 s[8:9], 0; v_not_b32 v1, v1; v_readlane_b32 s10, v7, 0; v_readlane_b32 s11, v7, 1; s_mov_b64 exec, s[10:11]",
    );
    assert!(source.contains("< 0 ? ~value : value"), "{source}");
}

#[test]
fn constant_mask_picks_lanes_by_number() {
    assert!(
        checked("s_mov_b64 s[8:9], exec; s_mov_b32 exec_hi, 0; v_mov_b32 v1, 1; s_mov_b64 exec, s[8:9]")
            .contains("1UL << lid")
    );
}

#[test]
fn vote_on_a_uniform_value_is_a_plain_branch() {
    assert!(
        checked(
            "v_mov_b32 v4, s2; v_cmp_lt_u32 vcc, 5, v4; s_cbranch_vccz .L1; v_mov_b32 v1, 0; .L1:; v_add_u32 v1, vcc, 2, v1"
        )
        .contains("n > 5")
    );
}

#[test]
fn real_cross_lane_work_stays_work_across_lanes() {
    for body in [
        "v_cmp_gt_i32 vcc, 0, v1; s_cbranch_vccz .L1; v_mov_b32 v1, 0; .L1:",
        "v_readfirstlane_b32 s3, v1; v_mov_b32 v1, s3",
        "v_readlane_b32 s3, v1, 5; v_mov_b32 v1, s3",
        "v_cmp_gt_i32 vcc, 0, v1; s_bcnt1_i32_b64 s3, vcc; v_mov_b32 v1, s3",
        // Whether any lane took the other side.
        "v_cmp_gt_i32 vcc, 0, v1; s_and_saveexec_b64 s[8:9], vcc; s_andn2_b64 s[10:11], s[8:9], exec; s_cbranch_scc0 .L1
        v_mov_b32 v1, 0; .L1:; s_mov_b64 exec, s[8:9]",
        // One lane adds for all, but not the sum of their operands.
        "v_mbcnt_lo_u32_b32 v4, exec_lo, 0; v_mbcnt_hi_u32_b32 v4, exec_hi, v4; v_cmp_eq_u32 vcc, 0, v4; v_mov_b32 v5, s0
        v_mov_b32 v6, s1; s_and_saveexec_b64 s[8:9], vcc; flat_atomic_add v[5:6], v1; s_mov_b64 exec, s[8:9]",
        // Lanes leave the loop with different counts, though the count is uniform inside it.
        "s_mov_b64 s[8:9], exec; v_mov_b32 v4, 0; .L1:; v_add_u32 v4, vcc, 1, v4; v_cmpx_lt_u32 vcc, v4, v0; s_cbranch_execnz .L1
        s_mov_b64 exec, s[8:9]; v_readfirstlane_b32 s3, v4; v_mov_b32 v1, s3",
    ] {
        let source = try_decompile(listing(body).as_bytes()).unwrap().source;
        assert!(source.contains("__builtin_amdgcn_") || source.contains("unsupported_"), "{body}\n{source}");
    }
    assert!(decompile(listing("v_mov_b32 v1, v1 row_shr:1").as_bytes()).contains("__builtin_amdgcn_update_dpp("));
}

#[test]
fn what_has_no_translation_is_a_gap_in_its_place() {
    assert!(
        gap("v_cubeid_f32 v1, v1, v1, v1").contains("v_cubeid_f32 v1, v1, v1, v1: the instruction is not translated")
    );
    assert!(gap(".int 0xffffffff").contains("no instruction"));
    assert!(gap("s_setreg_imm32_b32 hwreg(mode, 0, 2), 3; v_add_f32 v1, 1.0, v1").contains("modifiers"));
    assert!(gap("buffer_load_dword v1, v0, s[8:11], 0 offen").contains("not translated with these operands"));
    assert!(gap("s_load_dword s3, s[4:5], 0x40; v_mov_b32 v1, s3").contains("launch data"));
    assert!(gap("s_swappc_b64 s[30:31], s[0:1]").contains("target is not known"));
    assert!(gap("s_getpc_b64 s[8:9]; s_swappc_b64 s[30:31], s[8:9]").contains("recursive"));
}

#[test]
fn deep_nesting_stays_within_what_compilers_take() {
    let tests: String = (0..400)
        .map(|n| {
            format!(
                "s_cmp_eq_u32 s2, {n}; s_cbranch_scc1 .L1; v_add_u32 v1, vcc, {n}, v1; flat_store_dword v[2:3], v1;"
            )
        })
        .collect();
    let source = decompile(listing(&format!("{tests} .L1:; v_not_b32 v1, v1")).as_bytes());
    assert!(source.lines().all(|line| line.len() - line.trim_start().len() <= 4 * 64));
    assert_eq!(source.matches("data[").count(), 402);
}

#[test]
fn one_lane_that_adds_zero_stands_for_all() {
    let source = checked(
        "v_mbcnt_lo_u32_b32 v4, exec_lo, 0; v_mbcnt_hi_u32_b32 v4, exec_hi, v4; v_cmp_eq_u32 vcc, 0, v4; v_mov_b32 v5, s0
        v_mov_b32 v6, s1; v_mov_b32 v7, 0; s_and_saveexec_b64 s[8:9], vcc; flat_atomic_add v[5:6], v7; s_mov_b64 exec, s[8:9]
        v_add_u32 v1, vcc, 1, v1",
    );
    assert!(source.contains("atomic_add(data, 0);") && !source.contains("ballot"), "{source}");
}
