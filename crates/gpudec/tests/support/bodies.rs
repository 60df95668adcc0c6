//! Runs a few instructions for any GPU, as lifted and after all passes.

use gpudec_amd::{container, lift};
use gpudec_ir::Phase;
use gpudec_ir::interpret::{Argument, Launch, run};
use gpudec_ir::passes::Pipeline;
use gpudec_ir::{Function, Op};
use gpudec_source::opencl::LANGUAGE;

/// What `out` holds where nothing was stored.
pub const UNTOUCHED: u32 = 0x5a5a_5a5a;
const OUT_WORDS: usize = 4096;

/// The code of `test(uint *out, uint *data, uint n)` for one wavefront. It starts with `out` in `s[8:9]`, `data` in
/// `s[10:11]`, `n` in `s12`, the lane in `v0` and four times that in `v1`.
pub struct Body {
    pub listing: String,
    lanes: u32,
}

impl Body {
    /// `target` is a GPU and then settings of the descriptor, as in `gfx900, dx10_clamp 0`. Instructions end in `;`.
    pub fn new(target: &str, code: &str) -> Body {
        let (gpu, settings) = target.split_once(',').unwrap_or((target, ""));
        let is_narrow = gpu.starts_with("gfx1") && !settings.contains("wavefront_size32 0");
        let lanes = if is_narrow { 32 } else { 64 };
        let settings: String =
            settings.split_terminator(',').map(|line| format!(".amdhsa_{}\n", line.trim())).collect();
        let (wide, word, offset) = match gpu {
            _ if gpu.starts_with("gfx11") || gpu.starts_with("gfx12") => ("b128", "b32", 16),
            _ if gpu.starts_with("gfx6") || gpu.starts_with("gfx7") => ("dwordx4", "dword", 4),
            _ => ("dwordx4", "dword", 16),
        };
        let pointer = |offset: u32| {
            format!(
                "{{ .offset: {offset}, .size: 8, .type_name: 'uint*', .value_kind: global_buffer, .address_space: global }}"
            )
        };
        let (out, data, code) = (pointer(0), pointer(8), code.replace(';', "\n"));
        let listing = format!(
            r#".amdgcn_target "amdgcn-amd-amdhsa--{gpu}"
.text
.type test,@function
test:
s_load_{wide} s[8:11], s[0:1], 0
s_load_{word} s12, s[0:1], {offset}
v_lshlrev_b32 v1, 2, v0
{code}
s_endpgm
.section .rodata
.amdhsa_kernel test
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_group_segment_fixed_size 1024
{settings}.end_amdhsa_kernel
.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {{ .name: test, .symbol: test.kd, .reqd_workgroup_size: [{lanes}, 1, 1], .wavefront_size: {lanes},
      .args: [{out}, {data}, {{ .offset: 16, .size: 4, .type_name: uint, .value_kind: by_value }}] }}
...
.end_amdgpu_metadata
"#
        );
        Body { listing, lanes }
    }

    /// The words of `out`. The kernel must have no gap, and the passes must not change what it does.
    pub fn run(&self, data: &[u32], n: u32) -> Vec<u32> {
        let program = container::read(self.listing.as_bytes(), None).unwrap();
        let pipeline = Pipeline::new(lift::FRONT, LANGUAGE, Default::default());
        let mut function =
            lift::lift(&program, &program.functions[0], pipeline.rules.at(Phase::Wave)).unwrap().function;
        self.source();
        let lifted = self.interpret(&function, self.lanes, data, n);
        pipeline.raise(&mut function, &mut |_, _| {});
        let is_alone = function.live_with(|op| matches!(op, Op::Call(_))).is_empty();
        let raised = self.interpret(&function, if is_alone { 1 } else { self.lanes }, data, n);
        assert!(raised == lifted, "the passes change the result of {}", self.listing);
        lifted
    }

    /// What the first lanes store.
    pub fn check(&self, data: &[u32], n: u32, expected: &[u32]) {
        let actual = &self.run(data, n)[..expected.len()];
        assert!(actual == expected, "{actual:x?} is not {expected:x?} in {}", self.listing);
    }

    pub fn source(&self) -> String {
        super::decompile(self.listing.as_bytes())
    }

    pub fn has_gap(&self) -> bool {
        !super::try_decompile(self.listing.as_bytes()).unwrap().is_complete()
    }

    fn interpret(&self, function: &Function, lanes: u32, data: &[u32], n: u32) -> Vec<u32> {
        let bytes = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
        let mut data = data.to_vec();
        data.resize(data.len().max(OUT_WORDS), 0);
        let buffers = [&[UNTOUCHED; OUT_WORDS][..], &data].map(|words| Argument::buffer(bytes(words)));
        let arguments = buffers.into_iter().chain([Argument::Value(bytes(&[n]))]).collect();
        let launch = Launch::linear(self.lanes, self.lanes, arguments);
        let buffers =
            run(function, &launch, lanes as usize).unwrap_or_else(|fault| panic!("{fault} in {}", self.listing));
        buffers[0].chunks(4).map(|word| gpudec_ir::little_endian(word) as u32).collect()
    }
}
