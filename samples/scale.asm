.amdcl2
.gpu Fiji
.64bit
.globaldata
.gdata:
    .byte 0x02, 0x00, 0x00, 0x00, 0x03, 0x00, 0x00, 0x00
    .byte 0x05, 0x00, 0x00, 0x00, 0x07, 0x00, 0x00, 0x00
.kernel scale
    .config
        .dims x
        .cws 64, 1, 1
        .sgprsnum 16
        .vgprsnum 4
        .floatmode 0xc0
        .ieeemode
        .useargs
        .arg _.global_offset_0, "size_t", long
        .arg _.global_offset_1, "size_t", long
        .arg _.global_offset_2, "size_t", long
        .arg _.printf_buffer, "size_t", void*, global, , rdonly
        .arg _.vqueue_pointer, "size_t", long
        .arg _.aqlwrap_pointer, "size_t", long
        .arg values, "uint*", uint*, global,
        .arg count, "uint", uint
    .text
        s_load_dword    s7, s[4:5], 0x0
        s_load_dwordx2  s[0:1], s[4:5], 0x30
        s_load_dword    s2, s[4:5], 0x38
        s_lshl_b32      s6, s6, 6
        s_waitcnt       lgkmcnt(0)
        s_add_u32       s6, s6, s7
        v_add_u32       v0, vcc, s6, v0
        v_cmp_lt_u32    vcc, v0, s2
        s_and_saveexec_b64 s[4:5], vcc
        s_cbranch_execz .L152_0
        s_and_b32       s2, s2, 3
        s_lshl_b32      s2, s2, 2
        s_mov_b32       s8, .gdata&0xffffffff
        s_mov_b32       s9, .gdata>>32
        s_load_dword    s3, s[8:9], s2
        v_mov_b32       v1, 0
        v_lshlrev_b64   v[0:1], 2, v[0:1]
        v_mov_b32       v2, s1
        v_add_u32       v0, vcc, s0, v0
        v_addc_u32      v1, vcc, v2, v1, vcc
        flat_load_dword v2, v[0:1]
        s_waitcnt       vmcnt(0) & lgkmcnt(0)
        v_mul_lo_u32    v2, v2, s3
        flat_store_dword v[0:1], v2
.L152_0:
        s_endpgm
