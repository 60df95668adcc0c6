//! A lane that is switched off still follows its wavefront, and gets what is written to it on the way.

mod support;

use support::lanes::{CLANG, assert_result, kernel};

/// Runs `skipped` for the lanes below 8, behind a short cut. `v3` starts as 7, and is the result.
fn behind_short_cut(skipped: &str) -> String {
    let body = format!(
        "v_mov_b32 v3, 7; v_cmp_gt_u32 vcc, 8, v0; s_and_saveexec_b64 s[8:9], vcc; s_cbranch_execz .L1; {skipped}; .L1:
        s_or_b64 exec, exec, s[8:9]; global_store_dword v1, v3, s[4:5]"
    );
    kernel("gfx900", 128, &body)
}

#[test]
fn lane_that_is_written_by_its_number_keeps_the_value() {
    assert_result(&behind_short_cut("v_writelane_b32 v3, s6, 20"), |_| 0, |id| if id == 20 { 3 } else { 7 });
}

#[test]
fn skipped_code_may_switch_all_lanes_on() {
    let work = "s_mov_b64 s[10:11], exec; s_mov_b64 exec, -1; v_mov_b32 v3, 1; s_mov_b64 exec, s[10:11]";
    assert_result(&behind_short_cut(work), |_| 0, |id| if id < 64 { 1 } else { 7 });
}

#[test]
fn inverted_comparison_has_the_idle_lanes() {
    let work = "v_cmp_gt_u32 vcc, 4, v0; s_mov_b64 s[10:11], exec; s_not_b64 exec, vcc; v_mov_b32 v3, 1
        s_mov_b64 exec, s[10:11]";
    assert_result(&behind_short_cut(work), |_| 0, |id| if (4..64).contains(&id) { 1 } else { 7 });
}

#[test]
fn vote_counts_for_the_lanes_that_took_no_part() {
    let body = "v_cmp_gt_u32 vcc, 8, v0; s_and_saveexec_b64 s[8:9], vcc; v_cmp_eq_u32 vcc, 5, v0
        s_and_b64 s[10:11], vcc, vcc; s_cselect_b32 s12, 1, 2; s_mov_b64 exec, s[8:9]; v_mov_b32 v3, s12
        global_store_dword v1, v3, s[4:5]";
    assert_result(&kernel("gfx900", 128, body), |_| 0, |id| if id < 64 { 1 } else { 2 });
}

#[test]
fn lane_that_has_left_a_loop_sees_the_vote_of_its_last_round() {
    let body =
        "v_and_b32 v2, 1, v0; s_mov_b64 s[8:9], exec; .L1:; v_cmp_eq_u32 vcc, 1, v2; s_and_b64 s[10:11], vcc, vcc
        s_cselect_b32 s12, 1, 2; v_add_u32 v2, -1, v2; v_cmp_gt_i32 vcc, 0, v2; s_andn2_b64 exec, exec, vcc
        s_cbranch_execnz .L1; s_mov_b64 exec, s[8:9]; v_mov_b32 v3, s12; global_store_dword v1, v3, s[4:5]";
    assert_result(&kernel("gfx900", 64, body), |_| 0, |_| 2);
}

#[test]
fn nothing_is_known_of_a_scalar_that_skipped_code_sets() {
    let body = "s_mov_b32 s12, 5; v_cmp_gt_u32 vcc, 8, v0; s_and_saveexec_b64 s[8:9], vcc; s_cbranch_execz .L1
        s_mov_b32 s12, s6; .L1:; s_mov_b64 exec, s[8:9]; s_and_b32 s12, s12, 2; v_mov_b32 v3, s12
        global_store_dword v1, v3, s[4:5]";
    assert_result(&kernel("gfx900", 128, body), |_| 0, |id| if id < 64 { 2 } else { 0 });
}

#[test]
fn sum_after_a_loop_has_the_scalar_of_the_last_round() {
    let body =
        "v_and_b32 v2, 3, v0; s_mov_b64 s[8:9], exec; .L1:; v_readfirstlane_b32 s12, v2; v_cmp_eq_u32 vcc, s12, v2
        s_and_saveexec_b64 s[10:11], vcc; v_add_u32 v4, s12, v0; s_xor_b64 exec, exec, s[10:11]; s_cbranch_execnz .L1
        s_mov_b64 exec, s[8:9]; v_add_u32 v3, s12, v0; v_sub_u32 v3, v3, v4; global_store_dword v1, v3, s[4:5]";
    assert_result(&kernel("gfx900", 64, body), |_| 0, |id| 3 - (id & 3));
}

#[test]
fn sides_of_a_branch_exchange_in_order_though_one_has_a_loop() {
    let body = "v_mov_b32 v3, 0; v_cmp_lt_u32 vcc, 31, v0; s_and_saveexec_b64 s[8:9], vcc; .L1:; v_add_u32 v2, s6, v0
        ds_write_b32 v1, v2; s_sub_u32 s6, s6, 1; s_cbranch_scc0 .L1; s_andn2_b64 exec, s[8:9], exec
        ds_read_b32 v3, v1 offset:128; s_waitcnt lgkmcnt(0); s_mov_b64 exec, s[8:9]; global_store_dword v1, v3, s[4:5]";
    assert_result(&kernel("gfx900", 64, body), |_| 0, |id| if id < 32 { id + 32 } else { 0 });
}

#[test]
fn first_lane_of_none_is_the_first_of_all() {
    let body = "v_mov_b32 v3, 7; v_cmp_gt_u32 vcc, 8, v0; s_and_saveexec_b64 s[8:9], vcc; v_mov_b32 v3, 1
        v_readfirstlane_b32 s12, v3; s_mov_b64 exec, s[8:9]; v_mov_b32 v3, s12; global_store_dword v1, v3, s[4:5]";
    assert_result(&kernel("gfx900", 128, body), |_| 0, |id| if id < 64 { 1 } else { 7 });
}

#[test]
fn scalar_is_set_for_lanes_that_use_it_by_lanes_that_do_not() {
    let body = "s_mov_b32 s12, 5; v_mov_b32 v3, 0; v_cmp_gt_u32 vcc, 8, v0; s_and_saveexec_b64 s[8:9], vcc
        s_cbranch_execz .L2; s_mov_b64 s[10:11], exec; v_and_b32 v2, 1, v0; .L1:; v_readfirstlane_b32 s13, v2
        v_cmp_eq_u32 vcc, s13, v2; s_and_saveexec_b64 s[14:15], vcc; s_and_b32 s12, s12, 4
        s_load_dword s12, s[4:5], s12; s_waitcnt lgkmcnt(0); s_xor_b64 exec, exec, s[14:15]; s_cbranch_execnz .L1
        s_mov_b64 exec, s[10:11]; .L2:; s_andn2_b64 exec, s[8:9], exec; v_mov_b32 v3, s12; s_mov_b64 exec, s[8:9]
        global_store_dword v1, v3, s[4:5]";
    let expected = |id| [0, 9, 5][usize::from(id >= 8) + usize::from(id >= 64)];
    assert_result(&kernel("gfx900", 128, body), |_| 9, expected);
}

#[test]
fn branch_on_no_lane_may_lead_to_other_work() {
    let store = "global_store_dword v1, v3, s[4:5]";
    let start = "v_mov_b32 v3, 7; s_mov_b32 s12, 1; v_cmp_gt_u32 vcc, 8, v0; s_and_saveexec_b64 s[8:9], vcc
        s_cbranch_execz .L1";
    let restore = "s_mov_b64 exec, s[8:9]";
    for (rest, first_lanes, first_wave, second_wave) in [
        (format!("{store}; s_endpgm; .L1:; {restore}; {store}"), 7, 0, 7),
        (format!("s_branch .L2; .L1:; {restore}; v_mov_b32 v3, 2; .L2:; {restore}; {store}"), 7, 7, 2),
        (
            format!("s_branch .L2; .L1:; s_load_dword s12, s[4:5], 800; .L2:; {restore}; v_mov_b32 v3, s12; {store}"),
            1,
            1,
            0,
        ),
    ] {
        let expected = |id| [first_lanes, first_wave, second_wave][usize::from(id >= 8) + usize::from(id >= 64)];
        assert_result(&kernel("gfx900", 128, &format!("{start}; {rest}")), |_| 0, expected);
    }
}

#[test]
fn lanes_in_lockstep_exchange_from_one_round_to_the_next() {
    let body = "v_mov_b32 v3, v0; v_xor_b32 v4, 4, v1; v_and_b32 v2, 1, v0; .L1:; s_mov_b64 s[8:9], exec
        s_mov_b64 exec, -1; ds_write_b32 v1, v3; ds_read_b32 v3, v4; s_waitcnt lgkmcnt(0); s_mov_b64 exec, s[8:9]
        v_add_u32 v2, -1, v2; v_cmp_gt_i32 vcc, 0, v2; s_andn2_b64 exec, exec, vcc; s_cbranch_execnz .L1
        s_mov_b64 exec, -1; global_store_dword v1, v3, s[4:5]";
    assert_result(&kernel("gfx900", 128, body), |_| 0, |id| id);
}

#[test]
fn gather_from_one_idle_lane_stays_a_gather() {
    let work = "v_mov_b32 v4, 80; ds_bpermute_b32 v3, v4, v0; s_waitcnt lgkmcnt(0)";
    let source = assert_result(&behind_short_cut(work), |_| 0, |id| if id < 8 { 0 } else { 7 });
    assert!(source.contains("ds_bpermute(in_each_lane("), "{source}");
}

#[test]
fn lane_that_has_left_a_loop_gets_what_later_rounds_write_to_all() {
    let body = "v_and_b32 v2, 1, v0; v_mov_b32 v4, 1; s_mov_b64 s[8:9], exec; .L1:; s_mov_b64 s[10:11], exec
        s_mov_b64 exec, -1; v_mov_b32 v3, v4; v_mov_b32 v4, v0; s_mov_b64 exec, s[10:11]; v_add_u32 v2, -1, v2
        v_cmp_gt_i32 vcc, 0, v2; s_andn2_b64 exec, exec, vcc; s_cbranch_execnz .L1; s_mov_b64 exec, s[8:9]
        global_store_dword v1, v3, s[4:5]";
    assert_result(&kernel("gfx900", 128, body), |_| 0, |id| id);
}

#[test]
fn write_to_all_in_a_later_round_sees_a_lanes_last_result() {
    let body = "v_and_b32 v2, 1, v0; v_mov_b32 v4, 1; s_mov_b64 s[8:9], exec; .L1:; s_mov_b64 s[10:11], exec
        s_mov_b64 exec, -1; v_xor_b32 v3, 8, v4; s_mov_b64 exec, s[10:11]; v_add_u32 v4, 1, v4; v_add_u32 v2, -1, v2
        v_cmp_gt_i32 vcc, 0, v2; s_andn2_b64 exec, exec, vcc; s_cbranch_execnz .L1; s_mov_b64 exec, s[8:9]
        global_store_dword v1, v3, s[4:5]";
    assert_result(&kernel("gfx900", 128, body), |_| 0, |_| 10);
}

#[test]
fn scalar_after_a_loop_with_two_entries_is_that_of_the_last_round() {
    let body = "v_and_b32 v2, 3, v0; s_mov_b32 s12, 0; s_mov_b64 s[8:9], exec; s_bitcmp1_b32 s6, 0; s_cbranch_scc1 .L2
        .L1:; v_add_u32 v2, -1, v2; v_cmp_gt_i32 vcc, 0, v2; s_andn2_b64 exec, exec, vcc; s_cbranch_execz .L3
        .L2:; s_add_u32 s12, s12, 1; s_branch .L1; .L3:; s_mov_b64 exec, s[8:9]; v_mov_b32 v3, s12
        global_store_dword v1, v3, s[4:5]";
    for ending in ["", CLANG] {
        assert_result(&(kernel("gfx900", 128, body) + ending), |_| 0, |_| 4);
    }
}

#[test]
fn sides_that_both_invert_a_mask_are_no_copies() {
    let side = |value| format!("v_cmp_gt_u32 vcc, 4, v0; s_not_b64 exec, vcc; v_mov_b32 v3, {value}");
    let body = format!(
        "v_mov_b32 v3, 7; v_cmp_gt_u32 vcc, 8, v0; s_and_saveexec_b64 s[8:9], vcc; s_cbranch_execz .L1; {}; s_branch .L2
        .L1:; {}; .L2:; s_mov_b64 exec, s[8:9]; global_store_dword v1, v3, s[4:5]",
        side(1),
        side(2)
    );
    assert_result(&(kernel("gfx900", 128, &body) + CLANG), |_| 0, |id| if id < 4 { 7 } else { 1 + id / 64 });
}

#[test]
fn lane_that_has_left_a_loop_ends_with_the_others() {
    let body = "s_mov_b64 s[8:9], exec; .L1:; v_cmp_gt_u32 vcc, 4, v0; s_andn2_b64 exec, exec, vcc; s_cbranch_execz .L3
        v_and_b32 v2, 1, v0; v_cmp_ge_u32 vcc, 1, v2; s_and_saveexec_b64 s[10:11], vcc; s_cbranch_execz .L2
        v_mov_b32 v3, 5; global_store_dword v1, v3, s[4:5]; s_endpgm; .L2:; s_mov_b64 exec, s[10:11]; s_branch .L1
        .L3:; s_mov_b64 exec, s[8:9]; v_mov_b32 v3, 7; global_store_dword v1, v3, s[4:5]";
    assert_result(&kernel("gfx900", 128, body), |_| 0, |id| if id < 4 { 0 } else { 5 });
}

#[test]
fn lane_that_has_left_a_loop_takes_the_others_exit() {
    let body = |exit: &str| {
        format!(
            "s_mov_b64 s[8:9], exec; s_mov_b32 s10, 0; v_mov_b32 v3, 5
            .L1:; v_cmp_eq_u32 vcc, s10, v0; s_andn2_b64 exec, exec, vcc; s_cbranch_execz .L2
            s_add_u32 s10, s10, 1; s_cmp_lg_u32 s10, 4; s_cbranch_scc1 .L1
            {exit}; global_store_dword v1, v3, s[4:5]; s_endpgm
            .L2:; s_mov_b64 exec, s[8:9]; v_mov_b32 v3, 7; global_store_dword v1, v3, s[4:5]"
        )
    };
    for maker in ["", CLANG] {
        assert_result(&(kernel("gfx900", 128, &body("s_nop 0")) + maker), |_| 0, |id| if id < 4 { 0 } else { 5 });
    }
    assert_result(&kernel("gfx900", 128, &body("s_mov_b64 exec, s[8:9]")), |_| 0, |_| 5);
}

/// Each lane counts its rounds in v3, and leaves in the one that has the low bits of its number. s[10:11] has those that
/// stay, and s[12:13] those of this round.
fn loop_with_break(exit: &str, rest: &str, after: &str) -> String {
    let body = format!(
        "s_mov_b64 s[8:9], exec; s_mov_b64 s[10:11], exec; v_and_b32 v2, 3, v0; v_mov_b32 v3, 0; s_mov_b32 s14, 0
        .L1:; v_cmp_eq_u32 vcc, s14, v2; s_and_saveexec_b64 s[12:13], vcc; s_andn2_b64 s[10:11], s[10:11], exec; {exit}
        s_add_u32 s14, s14, 1; {rest}; v_add_u32 v3, 1, v3; s_mov_b64 exec, s[10:11]; s_branch .L1
        .L2:; {after}; s_mov_b64 exec, s[8:9]; global_store_dword v1, v3, s[4:5]"
    );
    kernel("gfx900", 128, &body)
}

const BREAK_BY_MASK: &str = "s_cbranch_scc0 .L2; s_and_b64 exec, s[12:13], s[10:11]";
const BREAK_BY_EXEC: &str = "s_and_b64 exec, s[12:13], s[10:11]; s_cbranch_execz .L2";

#[test]
fn saved_mask_brings_back_a_lane_that_has_left_a_loop() {
    for exit in [BREAK_BY_MASK, BREAK_BY_EXEC] {
        assert_result(&loop_with_break(exit, "s_nop 0", "s_nop 0"), |_| 0, |id| id % 4);
        assert_result(&loop_with_break(exit, "s_mov_b64 exec, s[12:13]", "s_nop 0"), |_| 0, |id| (id % 4 + 1).min(3));
        assert_result(&loop_with_break(exit, "s_mov_b64 exec, s[8:9]", "s_nop 0"), |_| 0, |_| 3);
    }
}

#[test]
fn lane_that_breaks_by_a_mask_waits_for_the_last() {
    let after = |after: &str| loop_with_break(BREAK_BY_MASK, "s_nop 0", after);
    assert_result(&after("v_mov_b32 v3, 9"), |_| 0, |id| if id % 4 == 3 { 9 } else { id % 4 });
    assert_result(&after("s_mov_b64 exec, s[8:9]; v_mov_b32 v3, s14"), |_| 0, |_| 3);
}

#[test]
fn branch_on_a_saved_mask_passes_a_wider_one() {
    let body = "v_mov_b32 v3, 0; v_cmp_gt_u32 s[10:11], 4, v0; s_mov_b64 s[8:9], exec; s_mov_b32 s14, 1
        .L1:; v_cmp_gt_u32 vcc, 9, v0; s_and_saveexec_b64 s[12:13], vcc; v_add_u32 v3, 1, v3; s_mov_b64 exec, s[12:13]
        s_sub_u32 s14, s14, 1; s_cbranch_scc0 .L1
        s_cmp_eq_u64 s[10:11], 0; s_cbranch_scc1 .L2; s_and_b64 exec, exec, s[10:11]; v_mov_b32 v3, 1
        s_mov_b64 exec, s[8:9]; v_add_u32 v3, 4, v3; .L2:; global_store_dword v1, v3, s[4:5]";
    let expected = |id| [(4, 5), (9, 6), (64, 4)].into_iter().find(|own| id < own.0).map_or(0, |own| own.1);
    assert_result(&kernel("gfx900", 128, body), |_| 0, expected);
}
