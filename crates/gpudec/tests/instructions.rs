//! What single instructions compute, as lifted and after all passes. The values follow AMD's definitions.

mod support;

use gpudec_amd::{container, lift};
use gpudec_ir::Phase;
use gpudec_ir::interpret::{Argument, Launch, run};
use gpudec_ir::passes::Pipeline;
use gpudec_source::opencl::LANGUAGE;

/// Runs `body` with `input` in `v1`, `s2` and `v4`, and gives `v1`.
fn result(body: &str, input: u32) -> u32 {
    let text = support::listing(&format!("v_mov_b32 v4, v1; {body}"));
    let program = container::read(text.as_bytes(), None).unwrap();
    let pipeline = Pipeline::new(lift::FRONT, LANGUAGE, Default::default());
    let mut function = lift::lift(&program, &program.functions[0], pipeline.rules.at(Phase::Wave)).unwrap().function;
    let arguments =
        vec![Argument::buffer(input.to_le_bytes().repeat(128)), Argument::Value(input.to_le_bytes().to_vec())];
    let launch = Launch::linear(128, 128, arguments);
    let lifted = run(&function, &launch, 64).unwrap();
    pipeline.raise(&mut function, &mut |_, _| {});
    assert_eq!(run(&function, &launch, 1).unwrap(), lifted, "{body}");
    support::decompile(text.as_bytes());
    u32::from_le_bytes(lifted[0][..4].try_into().unwrap())
}

fn check(cases: &[(&str, u32, u32)]) {
    for &(body, input, expected) in cases {
        let actual = result(body, input);
        assert_eq!(actual, expected, "{body} on {input:#x} gives {actual:#x}");
    }
}

#[test]
fn vector_integers() {
    check(&[
        ("v_mul_i32_i24 v1, 2, v1", 0x7f80_0001, 0xff00_0002),
        ("v_mul_hi_u32_u24 v1, v1, v1", 0xff80_0000, 0x4000),
        ("v_mul_hi_i32 v1, v1, 4", 0x8000_0000, 0xffff_fffe),
        ("v_lshlrev_b32 v1, 33, v1", 3, 6),
        ("v_ashrrev_i16 v1, 20, v1", 0x1234_8000, 0xf800),
        ("v_subrev_u32 v1, vcc, 5, v1; v_addc_u32 v1, vcc, 0, v1, vcc", 3, 0xffff_ffff),
        ("v_add_u32 v1, vcc, v1, v1 clamp vop3", 0x9000_0000, 0xffff_ffff),
        ("v_bfe_i32 v1, v1, 4, 8", 0xf80, 0xffff_fff8),
        ("v_bfe_i32 v1, v1, 28, 8", 0x8000_0000, 0xffff_fff8),
        ("v_bfe_i32 v1, -1, 0, v1", 32, 0),
        ("v_bfe_u32 v1, -1, 3, v1", 37, 31),
        ("v_bfi_b32 v1, 15, 0, v1", 0xabc, 0xab0),
        ("v_bfm_b32 v1, v1, 4", 3, 0x70),
        ("v_alignbit_b32 v1, 1, v1, 36", 0x20, 0x1000_0002),
        ("v_alignbyte_b32 v1, 1, v1, 5", 0x200, 0x0100_0002),
        ("s_mov_b32 s3, 0x0d0c0904; v_perm_b32 v1, 7, v1, s3", 0x8000_0000, 0xff00_ff07),
        ("v_perm_b32 v1, 7, 9, v1", 0x0c04_0c00, 0x0007_0009),
        ("v_bfrev_b32 v1, v1", 0x1234_5678, 0x1e6a_2c48),
        ("v_ffbh_u32 v1, v1", 0, 0xffff_ffff),
        ("v_ffbh_i32 v1, v1", 0xffff_f000, 20),
        ("v_ffbl_b32 v1, v1", 0x50, 4),
        ("v_med3_i32 v1, v1, -3, 9", 0x8000_0000, 0xffff_fffd),
        ("v_sad_u8 v1, v1, 9, 1", 0x0302_0104, 12),
        ("v_lerp_u8 v1, v1, 0, 1", 0x0303, 0x0102),
        ("v_mad_i64_i32 v[4:5], vcc, v1, 3, 1; v_mov_b32 v1, v5", 0x8000_0000, 0xffff_fffe),
        (
            "v_add_u16 v1, v1, v1 dst_sel:byte2 dst_unused:preserve src0_sel:byte1 src1_sel:byte3",
            0x80ff_8211,
            0x8002_8211,
        ),
        ("v_mov_b32 v1, sext(v1) dst_sel:word0 dst_unused:sext src0_sel:byte2", 0x0080_0000, 0xffff_ff80),
    ]);
}

#[test]
fn scalars() {
    let with_scc = |body: &str| format!("{body}; s_addc_u32 s3, s3, s3; v_mov_b32 v1, s3");
    for (body, input, value, scc) in [
        ("s_add_i32 s3, s2, 1", 0x7fff_ffff, 0x8000_0000u32, 1),
        ("s_add_u32 s3, s2, 1", 0x7fff_ffff, 0x8000_0000, 0),
        ("s_sub_i32 s3, s2, 1", 0x8000_0000, 0x7fff_ffff, 1),
        ("s_sub_u32 s3, 1, s2", 2, 0xffff_ffff, 1),
        ("s_min_i32 s3, s2, 4", 0xffff_ffff, 0xffff_ffff, 1),
        ("s_max_u32 s3, s2, 4", 3, 4, 0),
        ("s_bfe_i32 s3, s2, 0x40008", 0x900, 0xffff_fff9, 1),
        ("s_bfe_u32 s3, s2, 0x280004", 0xf000_0000, 0x0f00_0000, 1),
        ("s_absdiff_i32 s3, s2, 7", 2, 5, 1),
        ("s_nand_b32 s3, s2, -1", 0xffff_ffff, 0, 0),
        ("s_bcnt0_i32_b32 s3, s2", 0xff, 24, 1),
        ("s_mov_b32 s3, s2; s_bitset0_b32 s3, 33; s_cmpk_lt_i32 s3, 0xffff", 7, 5, 0),
        ("s_sext_i32_i8 s3, s2; s_cmpk_gt_u32 s3, 0xffff", 0x180, 0xffff_ff80, 1),
        ("s_mov_b32 s3, 9; s_bitcmp0_b32 s2, 1; s_cmovk_i32 s3, 0xfffe", 1, 0xffff_fffe, 1),
    ] {
        check(&[(&with_scc(body), input, value.wrapping_mul(2) + scc)]);
    }
}

#[test]
fn floats() {
    let bits = f32::to_bits;
    check(&[
        ("v_cvt_i32_f32 v1, v1", bits(3e10), 0x7fff_ffff),
        ("v_cvt_u32_f32 v1, v1", bits(-5.0), 0),
        ("v_cvt_i32_f32 v1, v1", bits(f32::NAN), 0),
        ("v_cvt_flr_i32_f32 v1, v1", bits(-0.5), 0xffff_ffff),
        ("v_cvt_rpi_i32_f32 v1, v1", bits(-2.5), 0xffff_fffe),
        ("v_cvt_f32_ubyte2 v1, v1", 0x1207_5678, bits(7.0)),
        ("v_cvt_f16_f32 v1, v1; v_add_f16 v1, 1.0, v1; v_cvt_f32_f16 v1, v1", bits(0.5), bits(1.5)),
        ("v_sub_f32 v1, -abs(v1), 0.5 clamp", bits(2.0), 0),
        ("v_subrev_f32 v1, 4.0, v1", bits(1.0), bits(-3.0)),
        ("v_madmk_f32 v1, v1, 0x40400000, v4", bits(2.0), bits(8.0)),
        ("v_mul_legacy_f32 v1, 0, v1", bits(f32::INFINITY), 0),
        ("v_med3_f32 v1, v1, 1.0, 0.5", bits(f32::NAN), bits(0.5)),
        ("v_fract_f32 v1, v1", bits(-1e-20), 0x3f7f_ffff),
        ("v_frexp_mant_f32 v1, v1", bits(-12.0), bits(-0.75)),
        ("v_frexp_exp_i32_f32 v1, v1", bits(-12.0), 4),
        ("v_frexp_exp_i32_f32 v1, v1", bits(f32::INFINITY), 0),
        ("v_sin_f32 v1, v1", bits(0.25), bits(1.0)),
        ("v_cmp_nlt_f32 vcc, 1.0, v1; v_cndmask_b32 v1, 2, 3, vcc", bits(f32::NAN), 3),
        ("v_cmp_lg_f32 vcc, 1.0, v1; v_cndmask_b32 v1, 2, 3, vcc", bits(f32::NAN), 2),
        // The first 53 bits of 2/π, and the next.
        ("v_cvt_f64_u32 v[4:5], v1; v_trig_preop_f64 v[4:5], v[4:5], 0; v_mov_b32 v1, v4", 1, 0x6dc9_c882),
        ("v_cvt_f64_u32 v[4:5], v1; v_trig_preop_f64 v[4:5], v[4:5], 1; v_mov_b32 v1, v5", 1, 0x3c94_a7f0),
    ]);
}

#[test]
fn every_float_class_under_common_and_odd_masks() {
    let classes =
        [0x7f80_0001, 0x7fc0_0000, 0xff80_0000, 0xbf80_0000, 0x8000_0001, 0x8000_0000, 0, 1, 0x3f80_0000, 0x7f80_0000];
    for mask in [0x3, 0x207, 0x260, 0x198, 0x1f8, 0x180, 0x3c, 0x90, 0x1] {
        for (class, input) in classes.into_iter().enumerate() {
            check(&[(
                &format!("v_mov_b32 v5, {mask}; v_cmp_class_f32 vcc, v1, v5; v_cndmask_b32 v1, 0, 1, vcc"),
                input,
                mask >> class & 1,
            )]);
        }
    }
}
