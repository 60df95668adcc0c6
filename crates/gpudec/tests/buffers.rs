//! Where buffer instructions go and when they are out of range, by the chapters on memory in AMD's manuals.

mod support;

use support::bodies::{Body, UNTOUCHED};

/// The last word of a descriptor with a format, before gfx10 and from then on.
const GCN: u32 = 0x2_7000;
const RDNA: u32 = 0x101_4000;
const ADDS_LANE: u32 = 1 << 23;
const SWIZZLES: u32 = 1 << 31;

fn numbers() -> Vec<u32> {
    (100..1124).collect()
}

/// Puts a descriptor of `data` with `n` records in `s[16:19]`, and one of all of `out` in `s[20:23]`.
fn descriptors(gpu: &str, upper: u32, flags: u32) -> String {
    let plain = if gpu.starts_with("gfx1") { RDNA | 3 << 28 } else { GCN };
    format!(
        "s_mov_b32 s16, s10; s_and_b32 s17, s11, 0xffff; s_or_b32 s17, s17, {upper:#x}; s_mov_b32 s18, s12
        s_mov_b32 s19, {flags:#x}; s_mov_b64 s[20:21], s[8:9]; s_mov_b32 s22, 0x4000; s_mov_b32 s23, {plain:#x}"
    )
}

fn spelled(gpu: &str, code: &str) -> String {
    let mut code = code.replace("NONE", if gpu.starts_with("gfx12") { "null" } else { "0" });
    if gpu.starts_with("gfx12") {
        code = code.replace("s_add_u32", "s_add_co_u32").replace("s_addc_u32", "s_add_co_ci_u32");
    }
    if !gpu.starts_with("gfx11") && !gpu.starts_with("gfx12") {
        return code;
    }
    code.replace("dwordx4", "b128").replace("dwordx2", "b64").replace("dword", "b32")
}

/// Each lane stores `v4` after `code`. The descriptor is made of constants, and then read from memory.
fn check(gpu: &str, [upper, flags, records]: [u32; 3], code: &str, expected: &[u32]) {
    let store = "buffer_store_dword v4, v1, s[20:23], NONE offen";
    let start = descriptors(gpu, upper, flags);
    Body::new(gpu, &spelled(gpu, &format!("{start}; {code}; {store}"))).check(&numbers(), records, expected);

    let start = descriptors(gpu, 0, 0);
    let read = "s_add_u32 s6, s10, 4096; s_addc_u32 s7, s11, 0; s_load_dwordx2 s[2:3], s[6:7], 0; s_or_b32 s17, s17, s2; s_mov_b32 s19, s3";
    let data = [numbers(), vec![upper, flags]].concat();
    Body::new(gpu, &spelled(gpu, &format!("{start}; {read}; {code}; {store}"))).check(&data, records, expected);
}

#[test]
fn each_word_of_a_wide_load_is_checked() {
    for (gpu, flags) in [("gfx700", GCN), ("gfx803", GCN), ("gfx942", GCN), ("gfx1030", RDNA | 3 << 28)] {
        let code = "buffer_load_dwordx4 v[2:5], v1, s[16:19], 0 offen";
        check(gpu, [0, flags, 20], code, &[102, 103, 104, 0, 0, 0]);
    }
}

#[test]
fn each_word_of_a_wide_store_is_checked() {
    let code = "s_mov_b32 s22, s12; v_lshlrev_b32 v2, 3, v0; buffer_store_dwordx2 v[0:1], v2, s[20:23], 0 offen";
    let body = Body::new("gfx900", &format!("{}; {code}", descriptors("gfx900", 0, GCN)));
    body.check(&[], 20, &[0, 0, 1, 4, 2, UNTOUCHED, UNTOUCHED]);
}

#[test]
fn a_word_that_straddles_the_end_is_out_of_range_from_gfx10_on() {
    let code = "buffer_load_dword v4, v1, s[16:19], NONE offen";
    check("gfx900", [0, GCN, 10], code, &[100, 101, 102, 0]);
    for gpu in ["gfx1010", "gfx1100", "gfx1201"] {
        check(gpu, [0, RDNA | 3 << 28, 10], code, &[100, 101, 0, 0]);
    }
}

#[test]
fn the_scalar_offset_counts_except_on_gfx9() {
    let code = "s_mov_b32 s4, 8; buffer_load_dword v4, v1, s[16:19], s4 offen";
    check("gfx900", [0, GCN, 16], code, &[102, 103, 104, 105, 0]);
    for (gpu, flags) in [("gfx600", GCN), ("gfx803", GCN), ("gfx1030", RDNA | 3 << 28), ("gfx1201", RDNA | 3 << 28)] {
        check(gpu, [0, flags, 16], code, &[102, 103, 0]);
        check(gpu, [0, flags, 4], code, &[0, 0, 0]);
    }
}

#[test]
fn the_largest_size_still_has_an_end() {
    let code = "s_mov_b32 s18, -1; v_cmp_gt_u32 vcc, 2, v0; v_cndmask_b32 v2, -1, v1, vcc
        buffer_load_dword v4, v2, s[16:19], 0 offen";
    check("gfx942", [0, GCN, 0], code, &[100, 101, 0, 0]);
}

#[test]
fn the_two_offsets_are_added_in_32_bits() {
    let code = "v_add_u32 v2, -8, v1; buffer_load_dword v4, v2, s[16:19], 0 offen offset:4";
    check("gfx900", [0, GCN, 12], code, &[0, 100, 101, 102, 0]);
}

#[test]
fn records_and_their_strides() {
    // Two lanes to a record of eight bytes, at the offsets 0 and 8.
    let code = "v_lshrrev_b32 v2, 1, v0; v_and_b32 v3, 4, v1; v_lshlrev_b32 v3, 1, v3
        buffer_load_dword v4, v[2:3], s[16:19], NONE idxen offen";
    let (both, index_only) = ([100, 0, 102, 0, 0, 0], [100, 102, 102, 104, 0, 0]);
    check("gfx700", [8 << 16, GCN, 2], code, &both);
    check("gfx803", [8 << 16, GCN, 16], code, &[100, 102, 102, 0, 0, 0]);
    check("gfx900", [8 << 16, GCN, 2], code, &index_only);
    for gpu in ["gfx1030", "gfx1100"] {
        check(gpu, [8 << 16, RDNA, 2], code, &both);
        check(gpu, [8 << 16, RDNA | 1 << 28, 2], code, &index_only);
        check(gpu, [8 << 16, RDNA | 2 << 28, 2], code, &[100, 102, 102, 104, 104, 106]);
        check(gpu, [8 << 16, RDNA | 2 << 28, 0], code, &[0; 6]);
    }
    // gfx12 can multiply the stride by four.
    check("gfx1201", [2 << 16, RDNA | 1 << 18, 2], code, &both);
}

#[test]
fn a_record_for_each_lane() {
    let code = "buffer_load_dword v4, off, s[16:19], NONE offset:4";
    check("gfx900", [12 << 16, ADDS_LANE, 1], code, &[101, 104, 107, 110]);
    check("gfx1100", [12 << 16, RDNA | ADDS_LANE | 1 << 28, 3], code, &[101, 104, 107, 0]);
}

#[test]
fn swizzled_records_are_interleaved_word_by_word() {
    // Groups of eight records of two words.
    let code = "buffer_load_dwordx2 v[3:4], v0, s[16:19], NONE idxen";
    let expected = [108, 109, 110, 111, 112, 113, 114, 115, 124, 125, 0];
    check("gfx803", [SWIZZLES | 8 << 16, GCN | 1 << 19, 10], code, &expected);
    check("gfx900", [SWIZZLES | 8 << 16, GCN, 10], code, &expected);
    check("gfx1100", [1 << 30 | 8 << 16, RDNA | 3 << 28, 10], code, &expected);
}

#[test]
fn a_descriptor_without_a_format_has_no_buffer() {
    check("gfx900", [0, 0, 64], "buffer_load_dword v4, v1, s[16:19], 0 offen", &[0, 0]);
}

#[test]
fn an_atomic_is_in_range_as_a_whole_or_not_at_all() {
    let code = "v_lshlrev_b32 v2, 3, v0; v_mov_b32 v4, 1; v_mov_b32 v5, 0
        buffer_atomic_add_x2 v[4:5], v2, s[16:19], 0 offen glc";
    check("gfx900", [0, GCN, 20], code, &[100, 102, 0, 0]);
}

#[test]
fn scalar_buffer_loads_give_zero_past_the_end() {
    for gpu in ["gfx803", "gfx1030", "gfx1100"] {
        for (word, expected) in [(4, 104), (5, 105), (6, 0)] {
            let code = format!("s_buffer_load_dwordx4 s[4:7], s[16:19], 16; v_mov_b32 v4, s{word}");
            check(gpu, [0, 0, 24], &code, &[expected]);
            check(gpu, [8 << 16, 0, 3], &code, &[expected]);
        }
    }
}

#[test]
fn scalar_loads_ignore_the_low_bits_of_each_part_of_the_address() {
    let body =
        |code: &str| Body::new("gfx942", &format!("{code}; v_mov_b32 v2, s4; global_store_dword v1, v2, s[8:9]"));
    let advance = |bytes: &str| format!("s_add_u32 s10, s10, {bytes}; s_addc_u32 s11, s11, 0");
    body("s_load_dword s4, s[10:11], s12").check(&numbers(), 6, &[101]);
    body("s_load_dword s4, s[10:11], 7").check(&numbers(), 0, &[101]);
    body(&format!("{}; s_load_dword s4, s[10:11], s12", advance("s12"))).check(&numbers(), 6, &[102]);

    let rounds = |bytes: &str| {
        let end = "s_sub_u32 s12, s12, 1; s_cmp_lg_u32 s12, 0; s_cbranch_scc1 .Lagain";
        body(&format!(".Lagain:; s_load_dword s4, s[10:11], 0; {}; {end}", advance(bytes)))
    };
    rounds("2").check(&numbers(), 4, &[101]);
    assert!(!rounds("8").source().contains('&'), "{}", rounds("8").source());
}

#[test]
fn local_memory_ends_at_m0_before_gfx9() {
    let code = "s_mov_b32 m0, -1; ds_write_b32 v1, v1; s_mov_b32 m0, 12; ds_read_b32 v4, v1";
    check("gfx803", [0, GCN, 0], code, &[0, 4, 8, 0, 0]);
    check("gfx900", [0, GCN, 0], code, &[0, 4, 8, 12, 16]);
}

#[test]
fn loads_can_go_straight_to_local_memory() {
    let read = "s_waitcnt vmcnt(0); s_barrier; ds_read_b32 v4, v1 offset:24";
    let buffer = format!("s_mov_b32 m0, 16; buffer_load_dword v1, s[16:19], 0 offen offset:4 lds; {read}");
    check("gfx90a", [0, GCN, 20], &buffer, &[102, 103, 104, 0]);
    let wide = "s_mov_b32 m0, 0; v_lshlrev_b32 v2, 5, v0; global_load_lds_dwordx4 v2, s[10:11]";
    check("gfx950", [0, GCN, 0], &format!("{wide}; {read}"), &[110, 111, 116, 117]);
}
