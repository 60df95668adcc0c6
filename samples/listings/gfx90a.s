	.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
	.amdhsa_code_object_version 6
	.text
	.hidden	next                            ; -- Begin function next
	.globl	next
	.p2align	2
	.type	next,@function
next:                                   ; @next
; %bb.0:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mov_b32_e32 v1, v0
	v_and_b32_e32 v0, 1, v1
	v_cmp_eq_u32_e32 vcc, 1, v0
                                        ; implicit-def: $vgpr0
	s_and_saveexec_b64 s[4:5], vcc
	s_xor_b64 s[4:5], exec, s[4:5]
	s_cbranch_execnz .LBB0_3
; %bb.1:
	s_andn2_saveexec_b64 s[4:5], s[4:5]
	s_cbranch_execnz .LBB0_4
.LBB0_2:
	s_or_b64 exec, exec, s[4:5]
	s_setpc_b64 s[30:31]
.LBB0_3:
	v_mad_u64_u32 v[0:1], s[6:7], v1, 3, 1
                                        ; implicit-def: $vgpr1
	s_andn2_saveexec_b64 s[4:5], s[4:5]
	s_cbranch_execz .LBB0_2
.LBB0_4:
	v_lshrrev_b32_e32 v0, 1, v1
	s_or_b64 exec, exec, s[4:5]
	s_setpc_b64 s[30:31]
.Lfunc_end0:
	.size	next, .Lfunc_end0-next
                                        ; -- End function
	.set next.num_vgpr, 2
	.set next.num_agpr, 0
	.set next.numbered_sgpr, 32
	.set next.num_named_barrier, 0
	.set next.private_seg_size, 0
	.set next.uses_vcc, 1
	.set next.uses_flat_scratch, 0
	.set next.has_dyn_sized_stack, 0
	.set next.has_recursion, 0
	.set next.has_indirect_call, 0
	.section	.AMDGPU.csdata,"",@progbits
; Function info:
; codeLenInByte = 72
; TotalNumSgprs: 36
; NumVgprs: 2
; NumAgprs: 0
; TotalNumVgprs: 2
; ScratchSize: 0
; MemoryBound: 0
	.text
	.protected	steps                   ; -- Begin function steps
	.globl	steps
	.p2align	8
	.type	steps,@function
steps:                                  ; @steps
; %bb.0:
	s_load_dwordx2 s[4:5], s[4:5], 0x0
	v_lshlrev_b32_e32 v0, 2, v0
	s_add_u32 s0, s0, s7
	s_addc_u32 s1, s1, 0
	v_mov_b32_e32 v4, 0
	s_waitcnt lgkmcnt(0)
	global_load_dword v1, v0, s[4:5]
	v_mov_b32_e32 v3, s5
	v_add_co_u32_e32 v2, vcc, s4, v0
	v_addc_co_u32_e32 v3, vcc, 0, v3, vcc
	s_mov_b32 s32, 0
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v0, 0xff, v1
	v_cmp_lt_u32_e32 vcc, 1, v0
	s_and_saveexec_b64 s[8:9], vcc
	s_cbranch_execz .LBB1_4
; %bb.1:
	s_mov_b64 s[10:11], 0
	v_mov_b32_e32 v4, 0
.LBB1_2:                                ; =>This Inner Loop Header: Depth=1
	v_and_b32_e32 v1, 3, v0
	v_lshlrev_b32_e32 v1, 2, v1
	s_getpc_b64 s[4:5]
	s_add_u32 s4, s4, weights@rel32@lo+4
	s_addc_u32 s5, s5, weights@rel32@hi+12
	global_load_dword v1, v1, s[4:5]
	s_getpc_b64 s[4:5]
	s_add_u32 s4, s4, next@rel32@lo+4
	s_addc_u32 s5, s5, next@rel32@hi+12
	s_waitcnt vmcnt(0)
	v_add_u32_e32 v4, v1, v4
	s_swappc_b64 s[30:31], s[4:5]
	v_cmp_gt_u32_e32 vcc, 2, v0
	s_or_b64 s[10:11], vcc, s[10:11]
	s_andn2_b64 exec, exec, s[10:11]
	s_cbranch_execnz .LBB1_2
; %bb.3:
	s_or_b64 exec, exec, s[10:11]
.LBB1_4:
	s_or_b64 exec, exec, s[8:9]
	global_store_dword v[2:3], v4, off
	s_endpgm
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel steps
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 8
		.amdhsa_user_sgpr_count 6
		.amdhsa_user_sgpr_private_segment_buffer 1
		.amdhsa_user_sgpr_dispatch_ptr 0
		.amdhsa_user_sgpr_queue_ptr 0
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_user_sgpr_dispatch_id 0
		.amdhsa_user_sgpr_flat_scratch_init 0
		.amdhsa_user_sgpr_kernarg_preload_length 0
		.amdhsa_user_sgpr_kernarg_preload_offset 0
		.amdhsa_user_sgpr_private_segment_size 0
		.amdhsa_uses_dynamic_stack 0
		.amdhsa_system_sgpr_private_segment_wavefront_offset 0
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_system_sgpr_workgroup_id_y 0
		.amdhsa_system_sgpr_workgroup_id_z 0
		.amdhsa_system_sgpr_workgroup_info 0
		.amdhsa_system_vgpr_workitem_id 0
		.amdhsa_next_free_vgpr 5
		.amdhsa_next_free_sgpr 33
		.amdhsa_accum_offset 8
		.amdhsa_reserve_vcc 1
		.amdhsa_reserve_flat_scratch 0
		.amdhsa_float_round_mode_32 0
		.amdhsa_float_round_mode_16_64 0
		.amdhsa_float_denorm_mode_32 3
		.amdhsa_float_denorm_mode_16_64 3
		.amdhsa_dx10_clamp 1
		.amdhsa_ieee_mode 1
		.amdhsa_fp16_overflow 0
		.amdhsa_tg_split 0
		.amdhsa_exception_fp_ieee_invalid_op 0
		.amdhsa_exception_fp_denorm_src 0
		.amdhsa_exception_fp_ieee_div_zero 0
		.amdhsa_exception_fp_ieee_overflow 0
		.amdhsa_exception_fp_ieee_underflow 0
		.amdhsa_exception_fp_ieee_inexact 0
		.amdhsa_exception_int_div_zero 0
	.end_amdhsa_kernel
	.text
.Lfunc_end1:
	.size	steps, .Lfunc_end1-steps
                                        ; -- End function
	.set steps.num_vgpr, max(5, next.num_vgpr)
	.set steps.num_agpr, max(0, next.num_agpr)
	.set steps.numbered_sgpr, max(33, next.numbered_sgpr)
	.set steps.num_named_barrier, max(0, next.num_named_barrier)
	.set steps.private_seg_size, 0+max(next.private_seg_size)
	.set steps.uses_vcc, or(1, next.uses_vcc)
	.set steps.uses_flat_scratch, or(0, next.uses_flat_scratch)
	.set steps.has_dyn_sized_stack, or(0, next.has_dyn_sized_stack)
	.set steps.has_recursion, or(0, next.has_recursion)
	.set steps.has_indirect_call, or(0, next.has_indirect_call)
	.section	.AMDGPU.csdata,"",@progbits
; Kernel info:
; codeLenInByte = 188
; TotalNumSgprs: 37
; NumVgprs: 5
; NumAgprs: 0
; TotalNumVgprs: 5
; ScratchSize: 0
; MemoryBound: 0
; FloatMode: 240
; IeeeMode: 1
; LDSByteSize: 0 bytes/workgroup (compile time only)
; SGPRBlocks: 4
; VGPRBlocks: 0
; NumSGPRsForWavesPerEU: 37
; NumVGPRsForWavesPerEU: 5
; AccumOffset: 8
; Occupancy: 8
; WaveLimiterHint : 0
; COMPUTE_PGM_RSRC2:SCRATCH_EN: 0
; COMPUTE_PGM_RSRC2:USER_SGPR: 6
; COMPUTE_PGM_RSRC2:TRAP_HANDLER: 0
; COMPUTE_PGM_RSRC2:TGID_X_EN: 1
; COMPUTE_PGM_RSRC2:TGID_Y_EN: 0
; COMPUTE_PGM_RSRC2:TGID_Z_EN: 0
; COMPUTE_PGM_RSRC2:TIDIG_COMP_CNT: 0
; COMPUTE_PGM_RSRC3_GFX90A:ACCUM_OFFSET: 1
; COMPUTE_PGM_RSRC3_GFX90A:TG_SPLIT: 0
	.text
	.protected	__clang_ocl_kern_imp_steps ; -- Begin function __clang_ocl_kern_imp_steps
	.globl	__clang_ocl_kern_imp_steps
	.p2align	2
	.type	__clang_ocl_kern_imp_steps,@function
__clang_ocl_kern_imp_steps:             ; @__clang_ocl_kern_imp_steps
; %bb.0:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s12, s33
	s_mov_b32 s33, s32
	s_xor_saveexec_b64 s[4:5], -1
	buffer_store_dword v5, off, s[0:3], s33 ; 4-byte Folded Spill
	s_mov_b64 exec, s[4:5]
	v_and_b32_e32 v2, 0x3ff, v31
	v_lshlrev_b32_e32 v2, 2, v2
	v_add_co_u32_e32 v2, vcc, v0, v2
	v_addc_co_u32_e32 v3, vcc, 0, v1, vcc
	global_load_dword v0, v[2:3], off
	v_writelane_b32 v5, s30, 0
	v_mov_b32_e32 v4, 0
	s_addk_i32 s32, 0x400
	v_writelane_b32 v5, s31, 1
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v0, 0xff, v0
	v_cmp_lt_u32_e32 vcc, 1, v0
	s_and_saveexec_b64 s[8:9], vcc
	s_cbranch_execz .LBB2_4
; %bb.1:
	s_mov_b64 s[10:11], 0
	v_mov_b32_e32 v4, 0
.LBB2_2:                                ; =>This Inner Loop Header: Depth=1
	v_and_b32_e32 v1, 3, v0
	v_lshlrev_b32_e32 v1, 2, v1
	s_getpc_b64 s[4:5]
	s_add_u32 s4, s4, weights@rel32@lo+4
	s_addc_u32 s5, s5, weights@rel32@hi+12
	global_load_dword v1, v1, s[4:5]
	s_getpc_b64 s[4:5]
	s_add_u32 s4, s4, next@rel32@lo+4
	s_addc_u32 s5, s5, next@rel32@hi+12
	s_waitcnt vmcnt(0)
	v_add_u32_e32 v4, v1, v4
	s_swappc_b64 s[30:31], s[4:5]
	v_cmp_gt_u32_e32 vcc, 2, v0
	s_or_b64 s[10:11], vcc, s[10:11]
	s_andn2_b64 exec, exec, s[10:11]
	s_cbranch_execnz .LBB2_2
; %bb.3:
	s_or_b64 exec, exec, s[10:11]
.LBB2_4:
	s_or_b64 exec, exec, s[8:9]
	global_store_dword v[2:3], v4, off
	v_readlane_b32 s31, v5, 1
	v_readlane_b32 s30, v5, 0
	s_mov_b32 s32, s33
	s_xor_saveexec_b64 s[4:5], -1
	buffer_load_dword v5, off, s[0:3], s33  ; 4-byte Folded Reload
	s_mov_b64 exec, s[4:5]
	s_mov_b32 s33, s12
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]
.Lfunc_end2:
	.size	__clang_ocl_kern_imp_steps, .Lfunc_end2-__clang_ocl_kern_imp_steps
                                        ; -- End function
	.set __clang_ocl_kern_imp_steps.num_vgpr, max(32, next.num_vgpr)
	.set __clang_ocl_kern_imp_steps.num_agpr, max(0, next.num_agpr)
	.set __clang_ocl_kern_imp_steps.numbered_sgpr, max(34, next.numbered_sgpr)
	.set __clang_ocl_kern_imp_steps.num_named_barrier, max(0, next.num_named_barrier)
	.set __clang_ocl_kern_imp_steps.private_seg_size, 16+max(next.private_seg_size)
	.set __clang_ocl_kern_imp_steps.uses_vcc, or(1, next.uses_vcc)
	.set __clang_ocl_kern_imp_steps.uses_flat_scratch, or(0, next.uses_flat_scratch)
	.set __clang_ocl_kern_imp_steps.has_dyn_sized_stack, or(0, next.has_dyn_sized_stack)
	.set __clang_ocl_kern_imp_steps.has_recursion, or(0, next.has_recursion)
	.set __clang_ocl_kern_imp_steps.has_indirect_call, or(0, next.has_indirect_call)
	.section	.AMDGPU.csdata,"",@progbits
; Function info:
; codeLenInByte = 260
; TotalNumSgprs: 38
; NumVgprs: 32
; NumAgprs: 0
; TotalNumVgprs: 32
; ScratchSize: 16
; MemoryBound: 0
	.text
	.p2alignl 6, 3212836864
	.fill 256, 4, 3212836864
	.section	.AMDGPU.gpr_maximums,"",@progbits
	.set amdgpu.max_num_vgpr, 32
	.set amdgpu.max_num_agpr, 0
	.set amdgpu.max_num_sgpr, 34
	.set amdgpu.max_num_named_barrier, 0
	.text
	.hidden	weights                         ; @weights
	.type	weights,@object
	.section	.rodata,"a",@progbits
	.globl	weights
	.p2align	2, 0x0
weights:
	.long	3                               ; 0x3
	.long	5                               ; 0x5
	.long	8                               ; 0x8
	.long	13                              ; 0xd
	.size	weights, 16

	.ident	"Debian clang version 22.1.8 (1~deb12u1)"
	.ident	"clang version 19.1.7 (https://github.com/conda-forge/clangdev-feedstock 966d7cbbe6cf2286c2ec30c49d8e957ba220cf18)"
	.section	".note.GNU-stack","",@progbits
	.addrsig
	.amdgpu_metadata
---
amdhsa.kernels:
  - .agpr_count:     0
    .args:
      - .address_space:  global
        .offset:         0
        .size:           8
        .type_name:      'uint*'
        .value_kind:     global_buffer
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 8
    .language:       OpenCL C
    .language_version:
      - 1
      - 2
    .max_flat_workgroup_size: 256
    .name:           steps
    .private_segment_fixed_size: 0
    .sgpr_count:     37
    .sgpr_spill_count: 0
    .symbol:         steps.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     5
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgcn-amd-amdhsa--gfx90a
amdhsa.version:
  - 1
  - 2
...

	.end_amdgpu_metadata
