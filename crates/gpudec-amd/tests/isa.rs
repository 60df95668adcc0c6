//! The decoder, the printer and the assembler. `conformance/amd_isa.py` holds every mnemonic against LLVM.

use gpudec_amd::Gpu;
use gpudec_amd::isa::{assemble, decode};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn gpu() -> Gpu {
    Gpu::named("gfx803").unwrap()
}

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

#[test]
fn each_encoding_as_llvm_writes_it() {
    for (hex, text) in [
        ("ff609a87022caa80", "s_or_b64 s[26:27], 0x80aa2c02, s[96:97]"),
        ("ff0ea6be01000000", "s_ff0_i32_b32 s38, lit(0x1)"),
        ("c00d11bf", "s_set_gpr_idx_on 64, gpr_idx(SRC0,SRC2,DST)"),
        ("897294b8", "s_getreg_b32 s20, hwreg(9, 10, 15)"),
        ("2a018cbf", "s_waitcnt vmcnt(10) expcnt(2) lgkmcnt(1)"),
        ("220190bf", "s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 1)"),
        ("38022dc020000000", "s_buffer_load_dwordx8 s[8:15], ttmp[0:3], s32 glc"),
        ("ff00fc7c10000a82", "v_cmpx_nlt_f64_e32 vcc, 0x820a0010, v[0:1]"),
        ("ff008857ffff0000", "v_lshrrev_b16_e32 v196, 0xffff, v0"),
        ("8000eed1010001ea", "v_fma_f16 v128, -s1, neg(0), neg(0) mul:2"),
        (
            "f9000c1641091411",
            "v_max_f32_sdwa v6, -v65, -v0 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:WORD_0 src1_sel:BYTE_1",
        ),
        ("fa101642f140010a", "v_subrev_f16_dpp v11, v241, v8 row_mirror row_mask:0x0 bank_mask:0xa"),
        ("421041d4", "v_interp_p2_f32_e32 v16, v66, attr4.x"),
        ("018475d24305124c", "v_interp_p1lv_f16 v1, -v2, attr3.y, |v4| high clamp mul:2"),
        ("0c207bd800000000", "ds_swizzle_b32 v0, v0 offset:swizzle(BITMASK_PERM,\"0ip00\") gds"),
        ("e9196ed842000021", "ds_read2_b32 v[33:34], v66 offset0:233 offset1:25"),
        ("000085dd02040000", "flat_atomic_cmpswap_x2 v[0:1], v[2:3], v[4:7] glc"),
        ("000051e000000001", "buffer_load_dword off, s[0:3], s1 lds"),
        (
            "34186ce800000040",
            "tbuffer_load_format_d16_x v0, v0, s[0:3], s64 format:[BUF_DATA_FORMAT_32_32_32] offen offset:2100",
        ),
        ("002ce5f000120400", "image_sample_c_cl_o v[18:20], v[0:2], s[16:23], s[0:3] dmask:0xc glc tfe"),
        ("8c1400c400000000", "exp mrtz off, off, v0, v0 compr vm"),
    ] {
        assert_eq!(decode(gpu(), &bytes(hex)).unwrap().to_string(), text);
        assert_eq!(assemble(gpu(), text).unwrap().bytes, bytes(hex), "{text}");
    }
}

#[test]
fn spellings_of_clrx() {
    for (theirs, llvm) in [
        ("v_cmp_lg_i32 vcc, 0, v1", "v_cmp_ne_i32_e32 vcc, 0, v1"),
        ("v_add_u32 v0, vcc, v0, s4", "v_add_u32_e64 v0, vcc, v0, s4"),
        ("v_ceil_f32 v1, v2 vop3", "v_ceil_f32_e64 v1, v2"),
        ("v_add_f32 v2, -0, abs(v16) div:2", "v_add_f32_e64 v2, neg(0), |v16| div:2"),
        ("v_cmp_class_f64 vcc, 15, v[49:50]", "v_cmp_class_f64_e32 vcc, 15, v49"),
        ("s_waitcnt vmcnt(0) & lgkmcnt(0)", "s_waitcnt vmcnt(0) lgkmcnt(0)"),
        ("buffer_load_dword v1, v0, s[0:3], s5 offset:4", "buffer_load_dword v1, off, s[0:3], s5 offset:4"),
        (
            "v_mov_b32 v1, v2 wave_shl bound_ctrl",
            "v_mov_b32_dpp v1, v2 wave_shl:1 row_mask:0xf bank_mask:0xf bound_ctrl:1",
        ),
    ] {
        assert_eq!(decode(gpu(), &assemble(gpu(), theirs).unwrap().bytes).unwrap().to_string(), llvm);
    }
}

#[test]
fn illegal_operands_make_no_instruction() {
    // A pair that starts at an odd register, a literal in a long encoding, a reserved selector, and a missing literal.
    for hex in ["000181be", "000001d1ff000000", "f902007e00060700", "ff02007e"] {
        assert!(decode(gpu(), &bytes(hex)).is_none(), "{hex}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn text_assembles_to_the_same_instruction(word: u64, sparse: u64) {
        let Some(instruction) = decode(gpu(), &(word & (sparse | 0xffff_0000)).to_le_bytes()) else { return Ok(()) };
        let text = instruction.to_string();
        // Swizzle patterns that pick the same lanes share one spelling, which may assemble to one with a shorter name.
        prop_assume!(!text.contains("BITMASK_PERM"));
        let again = assemble(gpu(), &text).map(|assembled| decode(gpu(), &assembled.bytes).unwrap().to_string());
        prop_assert_eq!(again, Ok(text));
    }
}
