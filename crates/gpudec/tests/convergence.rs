//! What a lane gets from the others depends on which of them are with it. That must not change.

mod support;

use support::lanes::{assert_result, kernel};

/// With `v2 = data[id]` before the body, which leaves its result in `v3`.
fn test(body: &str) -> String {
    let load = "global_load_dword v2, v1, s[4:5]; s_mov_b64 s[8:9], exec; s_waitcnt vmcnt(0)";
    kernel("gfx900", 64, &format!("{load}; {body}; s_mov_b64 exec, s[8:9]; global_store_dword v1, v3, s[4:5]"))
}

fn key(id: u32) -> u32 {
    id * id % 7
}

fn peers(id: u32) -> impl Iterator<Item = u32> {
    (0..64).filter(move |&other| key(other) == key(id))
}

/// Serves the lanes of one key in each round.
fn for_each_key(work: &str) -> String {
    format!(
        ".L1:; v_readfirstlane_b32 s10, v2; v_cmp_eq_u32 vcc, s10, v2; s_and_saveexec_b64 s[12:13], vcc; {work}
        s_xor_b64 exec, exec, s[12:13]; s_cbranch_execnz .L1"
    )
}

#[test]
fn ballot_sees_the_lanes_of_one_round() {
    let listing = test(&for_each_key("s_bcnt1_i32_b64 s11, exec; v_mov_b32 v3, s11"));
    let source = assert_result(&listing, key, |id| peers(id).count() as u32);
    assert!(source.contains("ballot_w64(true);\n            if (opaque_true())\n"), "{source}");
}

#[test]
fn first_lane_is_the_first_of_one_round() {
    let listing = test(&for_each_key("v_readfirstlane_b32 s11, v0; v_mov_b32 v3, s11"));
    assert_result(&listing, key, |id| peers(id).next().unwrap());
}

#[test]
fn rounds_of_an_inner_loop_start_again_with_all_lanes() {
    let inner = for_each_key("s_bcnt1_i32_b64 s11, exec; v_add_u32 v3, s11, v3");
    let listing = test(&format!(
        "v_mov_b32 v3, 0; .L0:; {inner}; s_mov_b64 exec, s[8:9]; s_sub_u32 s6, s6, 1; s_cmp_lg_u32 s6, 0; s_cbranch_scc1 .L0"
    ));
    let source = assert_result(&listing, key, |id| 3 * peers(id).count() as u32);
    assert_eq!(source.matches("while (").count() + source.matches("for (").count(), 2, "{source}");
    assert!(source.contains("opaque_true()"), "{source}");
}

#[test]
fn lanes_that_wake_at_the_start_of_a_round_are_in_step() {
    // Odd and even lanes take turns to be switched off at the end of a round.
    let body = "v_mov_b32 v3, 0; .L0:; s_mov_b64 exec, s[8:9]; v_cmp_gt_u32 vcc, s6, v2; s_bcnt1_i32_b64 s11, vcc
        v_add_u32 v3, s11, v3; v_add_u32 v4, s6, v0; v_and_b32 v4, 1, v4; v_cmpx_eq_u32 vcc, 0, v4; v_add_u32 v3, 10, v3
        s_sub_u32 s6, s6, 1; s_cmp_lg_u32 s6, 0; s_cbranch_scc1 .L0";
    assert_result(&test(body), |id| id, |id| 3 + 2 + 1 + 10 * (1 + id % 2));
}

#[test]
fn lanes_that_take_turns_at_a_counter_go_on_taking_turns() {
    let turn = "v_mov_b32 v4, 512; global_load_dword v3, v4, s[4:5]; s_waitcnt vmcnt(0); v_add_u32 v5, 1, v3
        global_store_dword v4, v5, s[4:5]";
    let source = assert_result(&test(&for_each_key(turn)), |id| id, |id| 128 + id);
    assert!(source.contains("opaque_true()"), "{source}");
}

#[test]
fn loop_whose_rounds_matter_to_nothing_goes() {
    let source = assert_result(&test(&for_each_key("s_mul_i32 s11, s10, 5; v_mov_b32 v3, s11")), key, |id| key(id) * 5);
    assert!(!source.contains("amdgcn") && !source.contains("while"), "{source}");
}

#[test]
fn scalar_that_other_lanes_set_is_chosen_by_a_vote() {
    let listing = test(
        "s_mov_b32 s10, 5; v_cmp_gt_u32 vcc, s6, v2; s_and_saveexec_b64 s[12:13], vcc; s_cbranch_execz .L1; s_mov_b32 s10, 9
        .L1:; s_mov_b64 exec, s[8:9]; v_mov_b32 v3, s10",
    );
    assert_result(&listing, |id| id + 3, |_| 5);
    let source = assert_result(&listing, |id| id, |_| 9);
    assert!(source.contains("? 9 : 5"), "{source}");
}

#[test]
fn code_that_needs_lockstep_keeps_it() {
    let below_three = "v_cmp_gt_u32 vcc, s6, v2; s_and_saveexec_b64 s[12:13], vcc";
    let end = "s_mov_b64 exec, s[8:9]; v_mov_b32 v3, s10";
    for (body, result) in [
        // The rounds of the lane that stayed longest.
        ("s_mov_b32 s10, 0; .L1:; s_add_u32 s10, s10, 1; v_cmpx_lt_u32 vcc, s10, v2; s_cbranch_execnz .L1", 63),
        // Whether any lane is active, as a number.
        (&format!("{below_three}; s_cselect_b32 s10, 1, 2"), 1),
        // A count of other lanes, which those that are off read too.
        (&format!("{below_three}; s_bcnt1_i32_b64 s10, exec"), 3),
        // A scalar that is loaded only if some lane is active.
        (&format!("s_mov_b32 s10, 5; {below_three}; s_cbranch_execz .L1; s_load_dword s10, s[4:5], 800; .L1:"), 200),
        // A condition that is set only then.
        (
            &format!(
                "{below_three}; s_cmp_eq_u32 s6, 0; s_cbranch_execz .L1; s_cmp_lg_u32 s6, 0; .L1:; s_cselect_b32 s10, 7, 8"
            ),
            7,
        ),
    ] {
        assert_result(&test(&format!("{body}; {end}")), |id| id, |_| result);
    }
}

#[test]
fn lane_that_is_switched_off_can_still_be_read() {
    let expected = |id| if id < 3 { 40 } else { 0 };
    for change in ["", "v_add_u32 v2, 1, v2"] {
        let body = format!(
            "v_mov_b32 v3, 0; v_cmp_gt_u32 vcc, s6, v2; s_and_saveexec_b64 s[12:13], vcc; {change}
            v_readlane_b32 s10, v2, 40; v_mov_b32 v3, s10"
        );
        assert_result(&test(&body), |id| id, expected);
    }
}

#[test]
fn lane_that_only_one_path_writes_keeps_its_own_value_on_the_other() {
    let body = "s_cmp_eq_u32 s6, 3; s_cbranch_scc1 .L1; v_writelane_b32 v2, s6, 9; .L1:; v_readlane_b32 s10, v2, 9
        v_mov_b32 v3, s10";
    assert_result(&test(body), |id| id * 2, |_| 18);
}

const ELECT: &str = "v_mbcnt_lo_u32_b32 v4, exec_lo, 0; v_mbcnt_hi_u32_b32 v4, exec_hi, v4; v_cmp_eq_u32 vcc, 0, v4
    s_and_saveexec_b64 s[12:13], vcc; s_cbranch_execz .L2; v_mov_b32 v4, 512";

#[test]
fn what_the_elected_lane_loads_is_its_own() {
    let body = format!(
        "v_mov_b32 v3, 7; s_bcnt1_i32_b64 s10, exec; {ELECT}; v_mov_b32 v5, s10; global_atomic_add v4, v5, s[4:5]
        global_load_dword v3, v4, s[4:5]; .L2:"
    );
    assert_result(&test(&body), |id| id, |id| if id == 0 { 128 + 64 } else { 7 });
}

/// Adds `s14` to `s11` for each active lane, whose number is `s10`.
fn sum_over_lanes(read: &str) -> String {
    format!(
        "s_mov_b64 s[16:17], exec; s_mov_b32 s11, 0; .L1:; s_ff1_i32_b64 s10, s[16:17]; {read}; s_add_i32 s11, s11, s14
        s_lshl_b64 s[18:19], 1, s10; s_andn2_b64 s[16:17], s[16:17], s[18:19]; s_cmp_lg_u64 s[16:17], 0; s_cbranch_scc1 .L1"
    )
}

#[test]
fn total_that_the_elected_lane_keeps_is_still_the_total() {
    let sum = sum_over_lanes("v_readlane_b32 s14, v2, s10");
    let body = format!("v_mov_b32 v3, 7; {sum}; {ELECT}; v_mov_b32 v3, s11; global_atomic_add v4, v3, s[4:5]; .L2:");
    let source = assert_result(&test(&body), |id| id, |id| if id == 0 { 63 * 32 } else { 7 });
    assert!(source.contains("wave_reduce_add_uint("), "{source}");
}

#[test]
fn scalar_that_is_added_for_each_lane_is_each_lanes_operand() {
    let sum = sum_over_lanes("s_mov_b32 s14, s6");
    let body = format!("v_mov_b32 v3, 7; {sum}; {ELECT}; v_mov_b32 v5, s11; global_atomic_add v4, v5, s[4:5]; .L2:");
    let source = assert_result(&test(&body), |id| id, |_| 7);
    assert!(source.contains("atomic_add(&data[128], n);") && !source.contains("amdgcn"), "{source}");
}

#[test]
fn vote_on_a_uniform_value_may_be_taken_in_halves() {
    let body = "v_mov_b32 v4, s6; v_cmp_lt_u32 vcc, 2, v4; s_or_b32 s10, vcc_lo, vcc_hi; s_cmp_lg_u32 s10, 0
        s_addc_u32 s10, 4, 0; v_mov_b32 v3, s10";
    let source = assert_result(&test(body), |id| id, |_| 5);
    assert!(!source.contains("amdgcn"), "{source}");
}
