//! A mask is a scalar, so code that only other lanes run changes an idle lane's bit of it.

mod support;

use support::lanes::{CLANG, assert_result, kernel};

/// Gives 2 where the bit of `s[12:13]` is set, and 1 elsewhere.
const CHOOSE: &str = "v_cndmask_b32 v3, 1, 2, s[12:13]; global_store_dword v1, v3, s[4:5]";

/// The result is the same whoever is said to have made the code.
fn assert_both(gpu: &str, body: &str, expected: fn(u32) -> u32) {
    for ending in ["", CLANG] {
        assert_result(&(kernel(gpu, 128, body) + ending), |_| 0, expected);
    }
}

/// `s[12:13]` starts with the lanes from 2 on, and the lanes below 8 run `work` behind a short cut.
fn behind_short_cut(work: &str) -> String {
    format!(
        "v_cmp_le_u32 s[12:13], 2, v0; v_cmp_gt_u32 vcc, 8, v0; s_and_saveexec_b64 s[8:9], vcc; s_cbranch_execz .L1
        {work}; .L1:; s_mov_b64 exec, s[8:9]; {CHOOSE}"
    )
}

/// The even lanes run `work` once, and the odd ones twice.
fn in_loop(work: &str, after: &str) -> String {
    format!(
        "v_and_b32 v2, 1, v0; s_mov_b64 s[8:9], exec; .L1:; {work}; v_add_u32 v2, -1, v2; v_cmp_gt_i32 vcc, 0, v2
        s_andn2_b64 exec, exec, vcc; s_cbranch_execnz .L1; .L2:; s_mov_b64 exec, s[8:9]; {after}"
    )
}

#[test]
fn skipped_comparison_clears_the_bit() {
    let compare = "v_cmp_gt_u32 s[12:13], 4, v0";
    for work in [compare.into(), format!("s_cmp_eq_u32 s6, 0; s_cbranch_scc1 .L2; {compare}; .L2:; v_mov_b32 v5, 0")] {
        assert_both("gfx900", &behind_short_cut(&work), |id| if (4..64).contains(&id) { 1 } else { 2 });
    }
}

#[test]
fn skipped_logic_changes_the_bit() {
    assert_both("gfx900", &behind_short_cut("s_not_b64 s[12:13], s[12:13]"), |id| 2 - u32::from((2..64).contains(&id)));
    assert_both("gfx900", &behind_short_cut("s_mov_b64 s[12:13], 0"), |id| 1 + id / 64);
}

#[test]
fn skipped_comparison_runs_in_lanes_that_are_switched_on_for_it() {
    let body = behind_short_cut("s_mov_b64 exec, -1; v_cmp_gt_u32 s[12:13], 20, v0");
    assert_both("gfx900", &body, |id| if (20..64).contains(&id) { 1 } else { 2 });
}

#[test]
fn one_of_two_unequal_sides_clears_the_bit() {
    let body = behind_short_cut("v_cmp_gt_u32 s[12:13], 4, v0; s_branch .L2");
    let body = body.replace(".L1:", ".L1:; global_store_dword v1, v0, s[4:5]; .L2:");
    assert_both("gfx900", &body, |id| if (4..64).contains(&id) { 1 } else { 2 });
}

#[test]
fn merged_bits_need_no_vote() {
    let merge = "v_cmp_gt_u32 vcc, 4, v0; s_andn2_b64 s[12:13], s[12:13], exec; s_or_b64 s[12:13], s[12:13], vcc";
    let skipped =
        assert_result(&kernel("gfx900", 128, &behind_short_cut(merge)), |_| 0, |id| 2 - u32::from(id / 4 == 1));
    let repeated = format!("s_mov_b64 s[12:13], 0; {}", in_loop(merge, CHOOSE));
    let repeated = assert_result(&kernel("gfx900", 128, &repeated), |_| 0, |id| 1 + u32::from(id < 4));
    assert!(!skipped.contains("ballot") && !repeated.contains("ballot"), "{skipped}{repeated}");
}

#[test]
fn later_rounds_clear_the_bit() {
    let compare = "v_cmp_ne_u32 s[12:13], 0, s6";
    let carry = "v_addc_co_u32 v3, vcc, 1, 0, s[12:13]; global_store_dword v1, v3, s[4:5]";
    let branch = "v_mov_b32 v3, 1; s_and_b64 exec, exec, s[12:13]; v_mov_b32 v3, 2; s_mov_b64 exec, s[8:9]
        global_store_dword v1, v3, s[4:5]";
    assert_both("gfx900", &in_loop(compare, branch), |id| 1 + id % 2);
    let chosen_twice = format!("{compare}; {}", CHOOSE.replace("s[4:5]", "s[4:5] offset:512"));
    assert_both("gfx900", &in_loop(&chosen_twice, CHOOSE), |id| 1 + id % 2);
    for after in [CHOOSE, carry] {
        let body = in_loop(compare, after);
        let skippable = body.replacen(".L1:", "s_mov_b64 s[12:13], 0; s_cmp_eq_u32 s6, 0; s_cbranch_scc1 .L2; .L1:", 1);
        assert_both("gfx900", &body, |id| 1 + id % 2);
        assert_both("gfx900", &skippable, |id| 1 + id % 2);
    }
}

#[test]
fn number_that_others_set_serves_as_a_mask() {
    let body = "v_mov_b32 v3, 1; s_mov_b32 s12, 5; v_cmp_gt_u32 vcc_lo, 1, v0; s_and_saveexec_b32 s8, vcc_lo
        s_cbranch_execz .L1; s_mov_b32 s12, s6; .L1:; s_and_b32 exec_lo, s8, s12; v_mov_b32 v3, 2; s_mov_b32 exec_lo, s8
        global_store_dword v1, v3, s[4:5]";
    assert_both("gfx1030", body, |id| 1 + u32::from(if id < 32 { id < 2 } else { [0, 2].contains(&(id % 32)) }));
}

#[test]
fn branch_sees_the_bits_of_idle_lanes() {
    let body =
        "v_mov_b32 v3, 1; v_cmp_gt_u32 s[10:11], 8, v0; v_cmp_eq_u32 vcc, 40, v0; s_and_saveexec_b64 s[8:9], s[10:11]
        s_cbranch_vccz .L1; v_mov_b32 v3, 2; .L1:; s_mov_b64 exec, s[8:9]; global_store_dword v1, v3, s[4:5]";
    assert_both("gfx900", body, |id| 1 + u32::from(id < 8));
}

#[test]
fn test_of_a_mask_with_lanes_that_have_no_work_item_is_a_gap() {
    let body =
        "v_cmp_gt_u32 vcc, 99, v0; s_not_b64 vcc, vcc; v_mov_b32 v3, 1; s_cbranch_vccz .L1; v_mov_b32 v3, 2; .L1:
        global_store_dword v1, v3, s[4:5]";
    assert_both("gfx900", body, |id| 1 + id / 64);
    let partial = support::try_decompile(kernel("gfx900", 32, body).as_bytes()).unwrap();
    assert!(!partial.is_complete() && format!("{:?}", partial.diagnostics).contains("lanes with no work-item"));
}
