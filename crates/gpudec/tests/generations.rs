//! Corners of single instructions on which generations differ, or that need a newer GPU. The values follow AMD's manuals.

mod support;

use support::bodies::Body;

/// `code` has `n` in `s12` and `v2`, and the first lanes end with `expected` in `v2`.
fn check(target: &str, code: &str, n: u32, expected: &[u32]) {
    let word = if target.starts_with("gfx11") || target.starts_with("gfx12") { "b32" } else { "dword" };
    let code = format!("v_mov_b32 v2, s12; {code}; global_store_{word} v1, v2, s[8:9]");
    Body::new(target, &code).check(&[], n, expected);
}

#[test]
fn integer_results_can_be_clamped() {
    for (code, n, expected) in [
        ("v_mul_u32_u24_e64 v2, v2, v2 clamp", 0x1_0000, u32::MAX),
        ("v_mad_i32_i24 v2, v2, v2, -1 clamp", 0x80_0000, 0x7fff_ffff),
        ("v_mad_u16 v2, v2, v2, 1 clamp", 0x100, 0xffff),
        ("v_pk_mad_i16 v2, v2, v2, v2 clamp", 0x0003_7000, 0x000c_7fff),
        ("v_sad_u8 v2, v2, 0, v2 clamp", 0xffff_fff0, u32::MAX),
        ("s_mov_b64 vcc, -1; v_subb_co_u32_e64 v2, s[2:3], v2, v2, vcc clamp", 5, 0),
        ("v_dot4_i32_i8 v2, v2, v2, v2 clamp", 0x7fff_ff80, 0x7fff_ffff),
        ("v_dot2_u32_u16 v2, v2, v2, 0 clamp", u32::MAX, u32::MAX),
        ("v_dot2c_i32_i16 v2, v2, v2", 0x0002_ffff, 0x0003_0004),
    ] {
        check("gfx908", code, n, &[expected]);
    }
}

#[test]
fn a_signed_multiply_add_gives_its_true_sign() {
    let code =
        "v_mov_b32 v4, -1; v_mov_b32 v5, s12; v_mad_i64_i32 v[4:5], vcc, 2, 3, v[4:5]; v_cndmask_b32 v2, 0, 1, vcc";
    check("gfx900", code, 0x7fff_ffff, &[0]);
    check("gfx900", code, 0x8000_0000, &[1]);
}

#[test]
fn the_maximum_of_equal_scalars_sets_scc_in_newer_manuals() {
    let code = "s_max_u32 s2, s12, 7; s_cselect_b32 s2, 1, 0; v_mov_b32 v2, s2";
    for (target, scc) in [("gfx900", 0), ("gfx942", 1), ("gfx1100", 0), ("gfx1201", 1)] {
        check(target, code, 7, &[scc]);
    }
}

#[test]
fn a_lane_that_dpp_skips_keeps_its_whole_register() {
    check("gfx900", "v_add_u16_dpp v2, v0, v0 row_shr:1 row_mask:0xf bank_mask:0xf", 0xabcd_1234, &[0xabcd_1234, 1, 3]);
    let carry = "v_mov_b32 v3, 0; v_sub_co_u32_dpp v3, vcc, v3, v2 row_shr:1 row_mask:0xf bank_mask:0xf
        v_cndmask_b32 v2, 0, 1, vcc";
    check("gfx900", carry, 1, &[0, 1, 1]);
}

#[test]
fn permutes_cross_the_halves_of_a_wavefront_from_gfx12_on() {
    let code = "ds_bpermute_b32 v2, v2, v0";
    check("gfx1100, wavefront_size32 0", code, 4 * 35, &[3]);
    check("gfx1201, wavefront_size32 0", code, 4 * 35, &[35]);
    check("gfx1201", code, 4 * 35, &[3]);
}

#[test]
fn a_narrow_wavefront_has_no_halves_to_swap() {
    check("gfx1100", "v_permlane64_b32 v2, v0", 9, &[9, 9]);
    check("gfx1100, wavefront_size32 0", "v_permlane64_b32 v2, v0", 9, &[32, 33]);
}

#[test]
fn indexing_sets_only_its_fields_of_m0() {
    let code = "s_mov_b32 m0, -1; s_set_gpr_idx_on s12, gpr_idx(SRC0); v_mov_b32 v3, v0; s_set_gpr_idx_off
        v_add_u32 v2, m0, v3";
    check("gfx900", code, 0x101, &[0xffff_1f01, 0xffff_1f05]);
}

#[test]
fn the_sine_of_a_huge_angle_is_zero() {
    check("gfx900", "v_sin_f32 v2, v2", f32::MAX.to_bits(), &[0]);
    check("gfx900", "v_cos_f16 v2, v2", 0x7bff, &[0x3c00]);
}

#[test]
fn a_fused_half_is_rounded_once() {
    // 3 * 683 is halfway between two halves, and the least denormal decides.
    check(
        "gfx900",
        "v_mov_b32 v3, 0x4200; v_mov_b32 v4, 1; v_fma_f16 v2, v2, v3, v4; v_add_f16 v2, 0, v2",
        0x6156,
        &[0x6801],
    );
}

#[test]
fn a_dot_product_repeats_an_inline_constant_on_gfx12() {
    check("gfx1201", "v_dot2_f32_f16 v2, v2, 2.0, 0", 0x3c00_4000, &[6f32.to_bits()]);
}

#[test]
fn halves_of_registers_move_on_gfx12() {
    check("gfx1201", "v_mov_b16 v2.h, v0.l", 0x1234_5678, &[0x5678, 0x1_5678]);
}
