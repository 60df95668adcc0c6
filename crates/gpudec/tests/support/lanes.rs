//! Small kernels whose lanes work together, run as the binary has them and as the source will.

use gpudec_amd::{container, lift};
use gpudec_ir::Function;
use gpudec_ir::Phase;
use gpudec_ir::interpret::{Argument, Launch, Machine, Settings};
use gpudec_ir::passes::Pipeline;
use gpudec_ir::rules::Selection;
use gpudec_source::opencl::LANGUAGE;

pub const WORDS: usize = 256;
/// At the end of a listing, it says that a compiler made the code.
pub const CLANG: &str = ".ident \"clang version 22\"";

/// A listing of `test(__global uint *data, uint n)` for groups of `items`, with 1 KiB of local memory. Before `body`, `v0`
/// is the local id, `v1` is four times that, `s[4:5]` is `data` and `s6` is `n`.
pub fn kernel(gpu: &str, items: u32, body: &str) -> String {
    let is_rdna = gpu.len() == "gfx1030".len();
    let (lanes, mode) = match gpu {
        _ if is_rdna => (32, ".amdhsa_wavefront_size32 1"),
        "gfx90a" | "gfx942" => (64, ".amdhsa_accum_offset 16"),
        _ => (64, ""),
    };
    let load = if gpu >= "gfx11" && is_rdna { "s_load_b128" } else { "s_load_dwordx4" };
    format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--{gpu}\"
        .text
        .globl test
        .type test,@function
        test:
        {load} s[4:7], s[0:1], 0
        v_lshlrev_b32 v1, 2, v0
        s_waitcnt lgkmcnt(0)
        {}
        s_endpgm
        .section .rodata
        .amdhsa_kernel test
        .amdhsa_group_segment_fixed_size 1024
        .amdhsa_user_sgpr_kernarg_segment_ptr 1
        .amdhsa_next_free_vgpr 16
        .amdhsa_next_free_sgpr 32
        {mode}
        .end_amdhsa_kernel
.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: test
    .symbol: test.kd
    .kernarg_segment_size: 16
    .group_segment_fixed_size: 1024
    .wavefront_size: {lanes}
    .reqd_workgroup_size: [{items}, 1, 1]
    .args:
      - {{ .name: data, .size: 8, .offset: 0, .type_name: 'uint*', .value_kind: global_buffer, .address_space: global }}
      - {{ .name: n, .size: 4, .offset: 8, .type_name: uint, .value_kind: by_value }}
...
.end_amdgpu_metadata
",
        body.replace(';', "\n")
    )
}

/// Runs one group on `data[i] = input(i)` and `n = 3`. Both forms must leave `expected(i)` in each work-item's word, and
/// the raised one must do so with no race between lanes. Returns the source.
pub fn assert_result(listing: &str, input: fn(u32) -> u32, expected: impl Fn(u32) -> u32) -> String {
    let (program, pipeline) = (
        container::read(listing.as_bytes(), None).unwrap(),
        Pipeline::new(lift::FRONT, LANGUAGE, Selection::default()),
    );
    let mut function = lift::lift(&program, &program.functions[0], pipeline.rules.at(Phase::Wave)).unwrap().function;
    let (items, source) = (function.signature.group_items(), super::decompile(listing.as_bytes()));
    let data: Vec<u8> = (0..WORDS as u32).flat_map(|index| input(index).to_le_bytes()).collect();
    let launch = Launch::linear(items, items, vec![Argument::buffer(data), Argument::Value(3u32.to_le_bytes().into())]);
    let check = |function: &Function| {
        let outcome = Machine::new(function, |_| None).run(&launch, &Settings::default());
        assert_eq!(outcome.fault, None, "{function}");
        let bytes = outcome.memory.argument(0).unwrap().to_vec();
        let words = bytes.chunks(4).take(items as usize).map(|word| gpudec_ir::little_endian(word) as u32);
        assert_eq!(Vec::from_iter(words), Vec::from_iter((0..items).map(&expected)), "{function}\n{source}");
        outcome.races
    };
    check(&function);
    pipeline.raise(&mut function, &mut |_, _| {});
    assert!(check(&function).between_lanes.is_none(), "{source}");
    source
}
