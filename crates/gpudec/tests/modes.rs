//! What the MODE register and the chip's settings do to results, by AMD's manuals.

mod support;

use support::bodies::Body;

const NAN: u32 = 0x7fc0_0000;
const INFINITY: u32 = 0x7f80_0000;
const LEAST_NORMAL: u32 = 0x80_0000;
const DIVISION: &str = "v_div_scale_f32 v4, s[2:3], v3, v3, v2; v_rcp_f32 v5, v4; v_div_scale_f32 v6, vcc, v2, v3, v2
    ON; v_fma_f32 v7, -v4, v5, 1.0; v_fma_f32 v5, v7, v5, v5; v_mul_f32 v7, v6, v5; v_fma_f32 v8, -v4, v7, v6
    v_fma_f32 v7, v8, v5, v7; v_fma_f32 v4, -v4, v7, v6; OFF; v_div_fmas_f32 v4, v4, v5, v7
    v_div_fixup_f32 v2, v4, v3, v2; v_mov_b32 v3, 0";

/// Each lane has two words of `data` in `v[2:3]`, and stores them after `code`.
fn on_pairs(target: &str, code: &str) -> Body {
    let pair = if target.starts_with("gfx11") || target.starts_with("gfx12") { "b64" } else { "dwordx2" };
    let start = format!("v_lshlrev_b32 v1, 3, v0; global_load_{pair} v[2:3], v1, s[10:11]");
    Body::new(target, &format!("{start}; {code}; global_store_{pair} v1, v[2:3], s[8:9]"))
}

/// `cases` has what `v2` and `v3` start with, and what `v2` ends with.
fn check(target: &str, code: &str, cases: &[[u32; 3]]) {
    let data: Vec<u32> = cases.iter().cycle().take(64).flat_map(|case| [case[0], case[1]]).collect();
    let actual = on_pairs(target, code).run(&data, 0);
    for (case, actual) in cases.iter().zip(actual.chunks(2)) {
        let is_nan = |bits: u32| f32::from_bits(bits).is_nan();
        let agrees = actual[0] == case[2] || case[2] == NAN && is_nan(actual[0]);
        assert!(agrees, "{target}: {code} on {case:x?} gives {:x}", actual[0]);
    }
}

fn bits(number: f32) -> u32 {
    number.to_bits()
}

#[test]
fn the_clamp_passes_nan_without_dx10_clamp() {
    let code = "v_add_f32_e64 v2, v2, v2 clamp";
    check("gfx942, dx10_clamp 0", code, &[[NAN, 0, NAN], [bits(8.0), 0, bits(1.0)], [bits(-3.0), 0, 0]]);
    check("gfx942", code, &[[NAN, 0, 0]]);
    check("gfx1201", code, &[[NAN, 0, 0]]);
    check("gfx900", &format!("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 8, 1), 0; {code}"), &[[NAN, 0, NAN]]);
}

#[test]
fn halves_saturate_with_fp16_overflow() {
    let target = "gfx942, fp16_overflow 1";
    check(target, "v_cvt_f16_f32 v2, v2", &[[bits(1e6), 0, 0x7bff], [bits(-7e4), 0, 0xfbff], [INFINITY, 0, 0x7c00]]);
    check(target, "v_pk_mul_f16 v2, v2, v3", &[[0x7c00_7000, 0x4000_7000, 0x7c00_7bff]]);
    check(target, "v_rcp_f16 v2, v2", &[[0, 0, 0x7c00], [1, 0, 0x7bff]]);
    check("gfx942", "v_cvt_f16_f32 v2, v2", &[[bits(1e6), 0, 0x7c00]]);
}

#[test]
fn each_denormal_mode_for_floats() {
    let (halved, doubled) = ([LEAST_NORMAL, bits(0.5)], [0x8040_0000, bits(2.0)]);
    for (mode, small, large) in [(1, 0, 0x8080_0000), (2, 0x40_0000, 0x8000_0000), (3, 0x40_0000, 0x8080_0000)] {
        let cases = [[halved[0], halved[1], small], [doubled[0], doubled[1], large]];
        check(&format!("gfx900, float_denorm_mode_32 {mode}"), "v_mul_f32 v2, v2, v3", &cases);
        for target in ["gfx1030, float_denorm_mode_32 0", "gfx1030, float_denorm_mode_32 3"] {
            check(target, &format!("s_denorm_mode {mode}; v_mul_f32 v2, v2, v3"), &cases);
        }
    }
    let cases = [[halved[0], halved[1], 0], [doubled[0], doubled[1], 0x8000_0000]];
    let flush = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0";
    check("gfx900, float_denorm_mode_32 3", &format!("{flush}; v_mul_f32 v2, v2, v3"), &cases);
    let compare = "v_cmp_lt_f32 vcc, 0, v2; v_cndmask_b32 v2, 0, 1, vcc";
    check("gfx900, float_denorm_mode_32 2", compare, &[[1, 0, 0], [LEAST_NORMAL, 0, 1]]);
}

#[test]
fn a_fused_operation_with_denormals_rounds_once_in_a_function_that_flushes() {
    let code = "s_denorm_mode 3; v_fma_f32 v2, v2, v2, v3";
    let cases = [[0x3f80_0800, 1], [0x3f80_0800, 0x8000_0001], [0x1f00_0001, 5], [INFINITY, 0]];
    let cases = cases.map(|[x, z]| [x, z, bits(f32::from_bits(x).mul_add(f32::from_bits(x), f32::from_bits(z)))]);
    check("gfx1030, float_denorm_mode_32 0", code, &cases);
}

#[test]
fn halves_and_doubles_can_be_flushed() {
    let target = "gfx942, float_denorm_mode_16_64 0";
    check(target, "v_mul_f64 v[2:3], v[2:3], 0.5; v_mov_b32 v2, v3", &[[0, 0x10_0000, 0], [0, 0x20_0000, 0x10_0000]]);
    check(target, "v_add_f16 v2, v2, v3", &[[0x200, 0x400, 0x400], [0x8600, 0x400, 0x8000]]);
    check(target, "v_cvt_f32_f16 v2, v2", &[[1, 0, 0]]);
}

#[test]
fn some_instructions_never_have_denormals() {
    let target = "gfx90a, float_denorm_mode_32 3";
    check(target, "v_mad_f32 v2, v2, 0.5, v3", &[[LEAST_NORMAL, LEAST_NORMAL, LEAST_NORMAL], [0, 1, 0]]);
    check(target, "v_mad_f16 v2, v2, 1.0, 0", &[[0x3ff, 0, 0]]);
    check(target, "v_dot2_f32_f16 v2, v2, v3, 0", &[[0x3c00_0001, 0x4000_7800, bits(2.0)]]);
    check(target, "v_rcp_f32 v2, v2", &[[0x7f_0000, 0, INFINITY], [0x7f00_0000, 0, 0]]);
    check(target, "v_exp_f32 v2, v2", &[[bits(-130.0), 0, 0]]);
    let chosen = "v_cmp_lt_f32 vcc, v2, v3; v_cndmask_b32 v3, 0, v3, vcc; v_add_f32 v2, v2, v3; v_exp_f32 v2, v2";
    check(target, chosen, &[[bits(-130.0), bits(1.0), 0]]);
    check(target, "v_sqrt_f32 v2, v2", &[[2, 0, 0]]);
}

#[test]
fn a_class_test_sees_denormals_in_any_mode() {
    for (mask, of_denormal, of_zero) in [(0x60, 0, 1), (0x198, 1, 0), (0x180, 1, 0)] {
        let code = format!("v_mov_b32 v3, {mask}; v_cmp_class_f32 vcc, v2, v3; v_cndmask_b32 v2, 0, 1, vcc");
        check("gfx900, float_denorm_mode_32 0", &code, &[[1, 0, of_denormal], [0, 0, of_zero]]);
    }
}

#[test]
fn a_flushed_denormal_has_the_exponent_of_zero() {
    check("gfx900, float_denorm_mode_32 0", "v_frexp_exp_i32_f32 v2, v2", &[[1, 0, 0]]);
    check("gfx900, float_denorm_mode_32 3", "v_frexp_exp_i32_f32 v2, v2", &[[1, 0, -148i32 as u32]]);
}

#[test]
fn a_signalling_nan_passes_a_maximum_in_ieee_mode() {
    let (signalling, code) = (0x7f80_0001, "v_max_f32 v2, v2, v3");
    check("gfx900", code, &[[signalling, bits(2.0), NAN], [NAN, bits(2.0), bits(2.0)], [0x8000_0000, 0, 0]]);
    check("gfx900, ieee_mode 0", code, &[[signalling, bits(2.0), bits(2.0)]]);
}

#[test]
fn the_output_modifier_depends_on_the_mode() {
    let (code, x) = ("v_mul_f32_e64 v2, v2, v3 mul:4", bits(1.5));
    check("gfx900", code, &[[x, x, bits(2.25)]]);
    check("gfx900, ieee_mode 0, float_denorm_mode_32 3", code, &[[x, x, bits(2.25)]]);
    check("gfx900, ieee_mode 0", code, &[[x, x, bits(9.0)], [0x8000_0000, x, 0]]);
    check("gfx1201, float_denorm_mode_32 3", code, &[[x, x, bits(9.0)], [1, x, 0]]);
}

#[test]
fn the_mode_can_be_saved_and_restored() {
    let code = "s_getreg_b32 s4, hwreg(HW_REG_MODE); s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 8), 3
        s_setreg_b32 hwreg(HW_REG_MODE), s4; v_mul_f32 v2, 0.5, v2; v_or_b32 v2, s4, v2";
    check("gfx900, float_denorm_mode_32 3", code, &[[LEAST_NORMAL, 0, 0x40_03f0]]);
}

#[test]
fn a_mode_that_cannot_be_followed_is_a_gap() {
    let (add, set) = ("v_add_f32 v2, v2, v3", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 4), 0");
    for code in [
        format!("s_setreg_b32 hwreg(HW_REG_MODE, 4, 4), s12; {add}"),
        format!("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 3; {add}"),
        format!(".Lagain:; {add}; {set}; s_sub_u32 s12, s12, 1; s_cbranch_scc0 .Lagain"),
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 28, 1), 1".to_owned(),
    ] {
        assert!(on_pairs("gfx900, float_denorm_mode_32 3", &code).has_gap(), "{code}");
    }
}

#[test]
fn a_division_that_turns_denormals_on_is_still_a_division() {
    let set = |mode: u32| format!("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), {mode}");
    let division = DIVISION.replace("ON", &set(3)).replace("OFF", &set(0));
    let rounds = format!(".Lagain:; {division}; v_mov_b32 v3, 4.0; s_sub_u32 s12, s12, 1; s_cbranch_scc0 .Lagain");
    check(
        "gfx900, float_denorm_mode_32 0",
        &rounds,
        &[[bits(1.0), bits(3.0), bits(1.0 / 3.0)], [LEAST_NORMAL, 1, INFINITY], [LEAST_NORMAL, bits(2.0), 0]],
    );
}

/// Numbers of every size, with more of them near the ends of the range.
fn spread(count: u64, bits: u32, significand: u32) -> Vec<u64> {
    let largest = (1 << (bits - 1 - significand)) - 1;
    let number = |index: u64| {
        let random = (index + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let random = (random ^ random >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let near = random >> 8 & 3;
        let exponent = [near, largest - near, largest / 2 + near, (random >> 20) % largest][random as usize >> 62];
        let fraction =
            random >> 10 & ((1 << significand) - 1) & if random >> 7 & 3 == 0 { 7 << (significand - 3) } else { !0 };
        (random >> 6 & 1) << (bits - 1) | exponent << significand | fraction
    };
    (0..count).map(number).collect()
}

#[test]
fn the_steps_of_a_division_are_right_for_floats_of_every_size() {
    let code = DIVISION.replace("ON;", "").replace("OFF;", "");
    for numbers in spread(128 * 24, 32, 23).chunks(128) {
        let quotient = |x: u32, y: u32| f32::from_bits(x) / f32::from_bits(y);
        let cases = numbers.chunks(2).map(|pair| [pair[0] as u32, pair[1] as u32]);
        // The two forms may differ in the bits of a NaN.
        let cases = cases.map(|[x, y]| if quotient(x, y).is_nan() { [0, 1, 0] } else { [x, y, bits(quotient(x, y))] });
        check("gfx900, float_denorm_mode_32 3", &code, &cases.collect::<Vec<_>>());
    }
}

#[test]
fn the_steps_of_a_division_are_right_for_doubles_of_every_size() {
    let body = on_pairs(
        "gfx900",
        "global_load_dwordx2 v[4:5], v1, s[10:11] offset:512
        v_div_scale_f64 v[6:7], s[2:3], v[4:5], v[4:5], v[2:3]; v_rcp_f64 v[8:9], v[6:7]
        v_fma_f64 v[10:11], -v[6:7], v[8:9], 1.0; v_fma_f64 v[8:9], v[8:9], v[10:11], v[8:9]
        v_fma_f64 v[10:11], -v[6:7], v[8:9], 1.0; v_fma_f64 v[8:9], v[8:9], v[10:11], v[8:9]
        v_div_scale_f64 v[10:11], vcc, v[2:3], v[4:5], v[2:3]; v_mul_f64 v[12:13], v[10:11], v[8:9]
        v_fma_f64 v[6:7], -v[6:7], v[12:13], v[10:11]; v_div_fmas_f64 v[6:7], v[6:7], v[8:9], v[12:13]
        v_div_fixup_f64 v[2:3], v[6:7], v[4:5], v[2:3]",
    );
    let words = |numbers: &[f64]| -> Vec<u32> {
        numbers.iter().flat_map(|number| [number.to_bits() as u32, (number.to_bits() >> 32) as u32]).collect()
    };
    for numbers in spread(128 * 24, 64, 52).chunks(128) {
        let mut numbers: Vec<f64> = numbers.iter().map(|&bits| f64::from_bits(bits)).collect();
        for lane in 0..64 {
            if (numbers[lane] / numbers[lane + 64]).is_nan() {
                (numbers[lane], numbers[lane + 64]) = (0.0, 1.0);
            }
        }
        let quotients: Vec<f64> = (0..64).map(|lane| numbers[lane] / numbers[lane + 64]).collect();
        body.check(&words(&numbers), 0, &words(&quotients));
    }
}

#[test]
fn a_load_of_a_half_clears_the_other_with_ecc() {
    let code = "global_load_short_d16_hi v2, v1, s[10:11] offset:4";
    check("gfx942:sramecc+", code, &[[0x1111_2222, 0x3333, 0x3333_0000]]);
    check("gfx942:sramecc-", code, &[[0x1111_2222, 0x3333, 0x3333_2222]]);
    check("gfx1030", code, &[[0x1111_2222, 0x3333, 0x3333_2222]]);
    check("gfx942", &format!("{code}; v_lshrrev_b32 v2, 16, v2"), &[[0x1111_2222, 0x3333, 0x3333]]);
    assert!(on_pairs("gfx942", code).has_gap());
}

#[test]
fn shifted_bytes_go_into_one_half() {
    let code = "v_ashr_pk_i8_i32 v2, v3, 12, 2";
    check("gfx950", code, &[[0xabcd_1234, -1000i32 as u32, 0xabcd_0380]]);
    check("gfx950", &format!("{code} op_sel:[0,0,0,1]"), &[[0xabcd_1234, 20, 0x0305_1234]]);
}

#[test]
fn a_wide_shift_and_add_takes_counts_up_to_four() {
    check("gfx942", "v_lshl_add_u64 v[2:3], v[2:3], v3, 1", &[[1, 4, 17], [1, 5, 2], [1, 9, 3]]);
}
