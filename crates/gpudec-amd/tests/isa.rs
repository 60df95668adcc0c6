//! The decoder, the printer and the assembler. `conformance/amd_isa.py` holds every mnemonic against LLVM.

use gpudec_amd::isa::{Decoded, Isa, assemble, decode, decode_all};
use gpudec_amd::{Gpu, Lister, container};
use gpudec_core::Status;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn isa(gpu: &str) -> Isa {
    Gpu::named(gpu).unwrap().isa()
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
        assert_eq!(decode(isa("gfx803"), &bytes(hex)).unwrap().to_string(), text);
        assert_eq!(assemble(isa("gfx803"), text, None).unwrap().bytes, bytes(hex), "{text}");
    }
}

#[test]
fn each_generation_as_llvm_writes_it() {
    for (gpu, hex, text) in [
        ("gfx600", "008030e00c140280", "buffer_load_dword v20, v[12:13], s[8:11], 0 addr64"),
        ("gfx600", "ff00004a64e6096a", "v_add_i32_e32 v0, vcc, 0x6a09e664, v0"),
        ("gfx700", "ff5c61c008000200", "s_load_dwordx2 s[66:67], s[92:93], 0x20008"),
        ("gfx900", "fa9852dc00000208", "global_load_dword v8, v0, s[2:3] offset:-1798 slc"),
        ("gfx900", "00508fd300010000", "v_pk_add_f16 v0, v0, s0 op_sel:[0,1] op_sel_hi:[0,0]"),
        ("gfx900", "d740a0d300000010", "v_mad_mix_f32 v215, s0, s0, s0 op_sel_hi:[0,1,1]"),
        ("gfx90a", "4040b0d300050202", "v_pk_fma_f32 v[64:65], v[0:1], v[2:3], 0 op_sel_hi:[0,0,1]"),
        ("gfx942", "068071de01010200", "global_store_dword v1, v1, s[2:3] offset:6 sc0 sc1"),
        ("gfx950", "ea0034d200000008", "v_bitop3_b32 v234, s0, s0, s0 bitop3:0x40"),
        ("gfx1010", "e9000138a9224408", "v_or_b32_dpp v0, v169, v128 dpp8:[2,4,0,2,4,0,2,0]"),
        (
            "gfx1010",
            "8a3080f24242490200000000",
            "image_sample v66, [v66, v0], s[36:43], s[72:75] dim:SQ_RSRC_IMG_2D unorm glc slc dlc",
        ),
        ("gfx1100", "810010c820000000", "v_dual_fmac_f32 v0, 1, v0 :: v_dual_mov_b32 v1, s32"),
        ("gfx1100", "240087bf", "s_delay_alu instid0(VALU_DEP_4) | instskip(SKIP_1)"),
        ("gfx1100", "69400fce", "lds_param_load v105, attr16.x wait_vdst:15"),
        (
            "gfx1201",
            "004005eea000080014021a50",
            "global_load_b64 v[160:161], v20, s[0:1] offset:5249538 scope:SCOPE_DEV",
        ),
        ("gfx1201", "00a000f515000480", "s_load_b96 s[0:2], s[0:1], s64 offset:0x40015 th:TH_LOAD_HT"),
    ] {
        assert_eq!(decode(isa(gpu), &bytes(hex)).unwrap().to_string(), text);
        assert_eq!(assemble(isa(gpu), text, None).unwrap().bytes, bytes(hex), "{text}");
    }
}

#[test]
fn gpus_by_any_name() {
    for (name, gpu) in [("Bonaire", "gfx704"), ("GFX90A:xnack+", "gfx90a:xnack+"), ("gfx11-generic", "gfx11-generic")] {
        assert_eq!(Gpu::named(name).unwrap().to_string(), gpu);
    }
    assert!(Gpu::named("gfx1250").unwrap_err().contains("gfx600 to gfx1201"));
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
        assert_eq!(
            decode(isa("gfx803"), &assemble(isa("gfx803"), theirs, None).unwrap().bytes).unwrap().to_string(),
            llvm
        );
    }
}

#[test]
fn illegal_operands_make_no_instruction() {
    // A pair that starts at an odd register, a literal in a long encoding, a reserved selector, and a missing literal.
    for hex in ["000181be", "000001d1ff000000", "f902007e00060700", "ff02007e"] {
        assert!(decode(isa("gfx803"), &bytes(hex)).is_none(), "{hex}");
    }
}

fn any_gpu() -> impl Strategy<Value = Gpu> {
    proptest::sample::select(Gpu::all().collect::<Vec<_>>())
}

/// Most instructions have more zeros than ones.
fn likely_code() -> impl Strategy<Value = Vec<u8>> {
    any::<(u128, u128)>().prop_map(|(bits, sparse)| (bits & (sparse | 0xffff_0000)).to_le_bytes().to_vec())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn text_assembles_to_the_same_instruction(gpu in any_gpu(), code in likely_code()) {
        let isa = gpu.isa();
        let Some((text, true)) = decode(isa, &code).map(|instruction| instruction.text()) else { return Ok(()) };
        let again = assemble(isa, &text, None).map(|assembled| decode(isa, &assembled.bytes).unwrap().to_string());
        prop_assert_eq!(again, Ok(text));
    }

    #[test]
    fn short_cuts_of_a_listing_write_what_the_printer_writes(gpu in any_gpu(), code in likely_code(), flip in 0..64usize) {
        let mut changed = code.clone();
        changed[flip / 8] ^= 1u8 << (flip % 8);
        let code = [&code[..], &changed, &code, &changed].concat();
        prop_assert_eq!(listed(gpu, &code), printed(gpu, &code));
    }
}

/// Each text, and whether it assembles to the same bytes.
fn listed(gpu: Gpu, code: &[u8]) -> Vec<(String, bool)> {
    let program = container::raw(code, gpu).unwrap();
    let listing = Lister::new(&program, code.len()).list(&program.functions[0]);
    let entries = listing.entries().iter().enumerate();
    entries.map(|(index, entry)| (listing.text_of(index).to_owned(), entry.status == Status::Valid)).collect()
}

fn printed(gpu: Gpu, code: &[u8]) -> Vec<(String, bool)> {
    let text = |(_, decoded)| match decoded {
        Decoded::Valid(instruction) => instruction.text(),
        data => (data.to_string(), false),
    };
    decode_all(gpu.isa(), code, 0).map(text).collect()
}

/// Random bits seldom make these, and one opcode's formats must not be taken for each other.
#[test]
fn neighbours_of_plain_instructions_are_listed_as_they_are_printed() {
    for (gpu, lines) in [
        (
            "gfx90a",
            &[
                "global_load_dword v1, v[2:3], off offset:-8 glc",
                "global_load_dword v1, v2, s[6:7]",
                "scratch_store_dword off, v1, s4 offset:16",
                "v_fma_f64 v[0:1], -v[2:3], |s[4:5]|, -|v[6:7]|",
                "v_fma_f16 v1, v2, -v3, 1.0",
                "v_pk_fma_f16 v1, v2, s3, 1.0",
                "v_pk_mov_b32 v[0:1], s[2:3], s[2:3] op_sel:[0,1]",
                "v_fma_mixlo_f16 v1, -v2, |s3|, 2.0",
                "s_or_b64 exec, exec, ttmp[4:5]",
            ][..],
        ),
        ("gfx950", &["v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[4:11], v[12:19], v[20:23], v24, v25"]),
        (
            "gfx1100",
            &[
                "global_store_b32 v[2:3], v1, off dlc",
                "scratch_load_b32 v1, off, off offset:4",
                "v_fma_f32 v3, 0x3f317217, m0, -v2",
                "v_mul_u32_u24_e32 v0, 0x3f800001, v1",
                "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], 1.0",
                "v_pk_add_f16 v1, s2, s3 neg_lo:[1,0] clamp",
                "v_mad_u64_u32 v[0:1], null, s14, v8, v[0:1]",
            ],
        ),
    ] {
        let gpu = Gpu::named(gpu).unwrap();
        for line in lines {
            let mut own = assemble(gpu.isa(), line, None).unwrap().bytes;
            own.resize(16, 0);
            let own = u128::from_le_bytes(own.try_into().unwrap());
            let flips = (0..64).flat_map(|first| (0..=first).map(move |second| 1 << first | 1 << second));
            let code: Vec<u8> = flips.flat_map(|flip: u128| [own, own ^ flip]).flat_map(u128::to_le_bytes).collect();
            let difference = listed(gpu, &code).into_iter().zip(printed(gpu, &code)).find(|pair| pair.0 != pair.1);
            assert_eq!(difference, None, "near {line}");
        }
    }
}
