//! The order of accesses to memory, which a binary often keeps with no instruction of its own.

mod support;

use support::decompile;
use support::lanes::{CLANG, assert_result, kernel};

const LOAD: &str = "global_load_dword v2, v1, s[4:5]; s_waitcnt vmcnt(0)";
const STORE: &str = "s_waitcnt vmcnt(0) lgkmcnt(0); global_store_dword v1, v3, s[4:5]";

fn input(id: u32) -> u32 {
    id * 3 + 1
}

fn source(gpu: &str, body: &str) -> String {
    decompile(kernel(gpu, 128, body).as_bytes())
}

fn assert_in_order(source: &str, parts: &[&str]) {
    let body = &source[source.find("__kernel").unwrap()..];
    let rest = parts.iter().try_fold(body, |rest, part| Some(rest.split_once(part)?.1));
    assert!(rest.is_some(), "{parts:?}\n{source}");
}

#[test]
fn neighbours_in_a_wavefront_get_its_barrier() {
    for (address, other) in [
        ("v_xor_b32 v4, 4, v1", (|id| id ^ 1) as fn(u32) -> u32),
        ("s_lshl_b32 s8, s6, 2; v_xor_b32 v4, s8, v1", |id| id ^ 3),
        ("v_and_b32 v4, 63, v2; v_and_b32 v5, 64, v0; v_or_b32 v4, v4, v5; v_lshlrev_b32 v4, 2, v4", |id| {
            id & 64 | input(id) & 63
        }),
    ] {
        let listing =
            kernel("gfx900", 128, &format!("{LOAD}; ds_write_b32 v1, v2; {address}; ds_read_b32 v3, v4; {STORE}"));
        let source = assert_result(&listing, input, |id| input(other(id)));
        assert_in_order(&source, &["shared[lid] = ", "wave_barrier();", "= shared["]);
    }
}

#[test]
fn overwriting_waits_for_a_neighbours_read() {
    let body = format!("v_xor_b32 v4, 4, v1; global_load_dword v3, v4, s[4:5]; {STORE}");
    let source = assert_result(&kernel("gfx900", 128, &body), input, |id| input(id ^ 1));
    assert_in_order(&source, &["= data[lid ^ 1];", "wave_barrier();", "data[lid] = "]);
}

#[test]
fn group_of_one_wavefront_gets_its_barrier_for_global_memory_back() {
    let body = format!(
        "global_store_dword v1, v0, s[4:5] offset:512; v_sub_u32 v4, 252, v1; global_load_dword v3, v4, s[4:5] offset:512; {STORE}"
    );
    let source = assert_result(&kernel("gfx900", 64, &body), input, |id| 63 - id);
    assert!(source.matches("barrier(CLK_GLOBAL_MEM_FENCE)").count() == 1 && !source.contains("amdgcn"), "{source}");
}

#[test]
fn sides_of_a_branch_that_exchange_run_in_turn() {
    let body = format!(
        "{LOAD}; v_and_b32 v4, 1, v0; v_cmp_eq_u32 vcc, 1, v4; s_and_saveexec_b64 s[8:9], vcc; ds_write_b32 v1, v2
        v_mov_b32 v3, 0; s_andn2_b64 exec, s[8:9], exec; ds_read_b32 v3, v1 offset:4; s_mov_b64 exec, s[8:9]; {STORE}"
    );
    let source = assert_result(&kernel("gfx900", 128, &body), input, |id| if id % 2 == 0 { input(id + 1) } else { 0 });
    assert_in_order(&source, &["shared[lid] = ", "\n    wave_barrier();", "shared[lid + 1]"]);
}

#[test]
fn own_elements_and_those_behind_a_barrier_need_no_more() {
    let halve = |half: u32| {
        format!(
            "s_barrier; v_cmp_gt_u32 vcc, {half}, v0; s_and_saveexec_b64 s[8:9], vcc; ds_read_b32 v3, v1 offset:{}
            s_waitcnt lgkmcnt(0); v_add_u32 v2, v2, v3; ds_write_b32 v1, v2; s_mov_b64 exec, s[8:9]",
            4 * half
        )
    };
    let body = format!("{LOAD}; ds_write_b32 v1, v2; {}; {}; v_mov_b32 v3, v2; {STORE}", halve(64), halve(32));
    let sum = |id: u32| (id..128).step_by(if id < 32 { 32 } else { 64 }).map(input).sum();
    let source = assert_result(&kernel("gfx900", 128, &body), input, sum);
    assert!(source.matches("barrier(").count() == 2 && !source.contains("fence("), "{source}");
}

#[test]
fn barrier_orders_what_is_read_through_a_const_pointer() {
    let body = format!("v_sub_u32 v4, 508, v1; global_load_dword v3, v4, s[4:5]; s_barrier; {STORE}");
    let listing =
        kernel("gfx900", 128, &body).replace("address_space: global", "address_space: global, .is_const: true");
    assert_result(&listing, input, |id| input(127 - id));
    assert_in_order(&decompile(listing.as_bytes()), &["barrier(CLK_GLOBAL_MEM_FENCE)"]);
}

#[test]
fn loop_that_waits_keeps_its_load() {
    let spin = |load: &str| {
        format!(".L1:; {load}; s_waitcnt vmcnt(0) lgkmcnt(0); v_cmpx_eq_u32 vcc, 0, v3; s_cbranch_execnz .L1")
    };
    for (store, load, space) in [
        ("ds_write_b32 v1, v0", "ds_read_b32 v3, v1 offset:4", "local"),
        ("global_store_dword v1, v0, s[4:5]", "global_load_dword v3, v1, s[4:5] offset:4", "global"),
    ] {
        let body = format!("s_mov_b64 s[8:9], exec; {store}; {}; s_mov_b64 exec, s[8:9]; {STORE}", spin(load));
        let cast = format!("(volatile __{space} uint *)");
        assert_in_order(&source("gfx900", &body), &[&cast, "do {", &cast, "} while", "mem_fence("]);
    }
}

#[test]
fn load_that_a_loop_may_not_reach_is_plain() {
    let body = format!(
        "v_mov_b32 v3, 0; .L1:; s_bitcmp1_b32 s6, 1; s_cbranch_scc1 .L2; {LOAD}; v_add_u32 v3, v2, v3
        .L2:; s_sub_u32 s6, s6, 1; s_cbranch_scc0 .L1; {STORE}"
    );
    assert!(!source("gfx900", &body).contains("volatile"));
}

/// A store, then `between`, then an atomic.
fn publish(gpu: &str, between: &str, bits: &str) -> String {
    let (store, atomic) =
        if gpu.len() == 7 && gpu >= "gfx11" { ("store_b32", "atomic_add_u32") } else { ("store_dword", "atomic_add") };
    let atomic = format!("global_{atomic} v1, v2, s[4:5] offset:512 {bits}");
    source(gpu, &format!("global_{store} v1, v0, s[4:5]; v_mov_b32 v2, 5; {between}; {atomic}"))
}

#[test]
fn fences_have_their_orders_and_scopes() {
    let (device, system) = ("memory_scope_device", "memory_scope_all_svm_devices");
    for (gpu, code, order, scope) in [
        ("gfx900", "s_waitcnt vmcnt(0)", "release", device),
        ("gfx900", "s_waitcnt vmcnt(0); buffer_wbinvl1_vol", "acq_rel", device),
        ("gfx90a", "buffer_wbl2; s_waitcnt vmcnt(0)", "release", system),
        ("gfx942", "buffer_wbl2 sc1; s_waitcnt vmcnt(0)", "release", device),
        ("gfx942", "s_waitcnt vmcnt(0); buffer_inv sc1", "acquire", device),
        ("gfx942", "buffer_wbl2 sc0 sc1; s_waitcnt vmcnt(0); buffer_inv sc0 sc1", "acq_rel", system),
        ("gfx1030", "s_waitcnt_vscnt null, 0", "release", device),
        ("gfx1100", "s_waitcnt_vscnt null, 0; buffer_gl1_inv; buffer_gl0_inv", "acq_rel", device),
        ("gfx1201", "s_wait_storecnt 0", "release", device),
        ("gfx1201", "global_wb scope:SCOPE_SYS; s_wait_storecnt 0", "release", system),
    ] {
        let source = publish(gpu, code, "");
        assert_in_order(&source, &["data[lid] = ", &format!("memory_order_{order},"), scope, "atomic_add("]);
        assert!(source.matches("fence(").count() == 1 && source.contains("-cl-std=CL2.0"), "{source}");
    }
    assert_in_order(&publish("gfx1030", "s_waitcnt_vscnt null, 0; buffer_gl0_inv", ""), &["mem_fence(", "atomic_add("]);
}

#[test]
fn wait_for_a_load_is_no_fence() {
    let source = publish("gfx900", &format!("{LOAD}; v_add_u32 v2, 1, v2"), "");
    assert!(!source.contains("fence") && !source.contains("CL2.0"), "{source}");
}

#[test]
fn wait_for_a_load_that_the_atomic_does_not_need_may_be_a_release() {
    let body = "global_store_dword v1, v0, s[4:5]; global_load_dword v3, v1, s[4:5] offset:1024; s_waitcnt vmcnt(0)
        v_add_u32 v3, 1, v3; v_mov_b32 v2, 5; global_atomic_add v1, v2, s[4:5] offset:512
        global_store_dword v1, v3, s[4:5] offset:1536";
    assert_in_order(&source("gfx900", body), &["data[lid] = ", "memory_order_release", "atomic_add("]);
}

#[test]
fn cache_bits_are_kept() {
    assert_in_order(&publish("gfx942", "", "sc1"), &["system_atomic_add_uint("]);
    assert_in_order(&publish("gfx1201", "", "scope:SCOPE_DEV"), &[" atomic_add("]);
    assert_in_order(
        &source("gfx942", "global_store_dword v1, v0, s[4:5] sc1"),
        &["((volatile __global uint *)data)[lid] = "],
    );
    assert!(!source("gfx900", "global_store_dword v1, v0, s[4:5] glc slc").contains("volatile"));
}

#[test]
fn coherent_load_of_two_words_is_not_torn() {
    let body = format!("v_lshlrev_b32 v4, 3, v0; global_load_dwordx2 v[2:3], v4, s[4:5] glc; s_barrier; {STORE}");
    let source = assert_result(&kernel("gfx900", 128, &body), input, |id| input(2 * id + 1));
    assert!(source.matches("volatile").count() == 1 && source.contains("(volatile __global ulong *)"), "{source}");
}

#[test]
fn compiled_barrier_behind_a_short_cut_stays_in_its_branch() {
    let body = format!(
        "{LOAD}; v_cmp_gt_u32 vcc, 3, v2; s_and_saveexec_b64 s[8:9], vcc; s_cbranch_execz .L1; ds_write_b32 v1, v2
        s_waitcnt lgkmcnt(0); s_barrier; v_sub_u32 v4, 508, v1; ds_read_b32 v3, v4; {STORE}; .L1:"
    );
    let listing = kernel("gfx900", 128, &body) + CLANG;
    let source = decompile(listing.as_bytes());
    assert_in_order(&source, &["if (", "shared[lid] = ", "barrier(", "= shared["]);
    assert!(!source.contains("amdgcn"), "{source}");
}

#[test]
fn exchange_for_an_unusual_launch_gets_its_barrier() {
    for test in ["s_cmp_eq_u32 s2, 77; s_cbranch_scc0 .L1", "v_lshl_add_u32 v5, s2, 7, v0; v_cmpx_lt_u32 vcc, 9999, v5"]
    {
        let body =
            format!("{LOAD}; {test}; ds_write_b32 v1, v2; v_xor_b32 v4, 4, v1; ds_read_b32 v3, v4; {STORE}; .L1:");
        assert_in_order(&source("gfx900", &body), &["shared[lid] = ", "wave_barrier();", "= shared["]);
    }
}

#[test]
fn sides_exchange_in_order_though_both_pass_one_block() {
    let body = "v_mov_b32 v3, 0; v_mov_b32 v2, 1; v_cmp_gt_u32 vcc, 32, v0; s_and_saveexec_b64 s[8:9], vcc
        v_cmp_gt_u32 vcc, 8, v0; s_mov_b64 s[10:11], exec; s_not_b64 exec, vcc; global_store_dword v1, v2, s[4:5] offset:512
        s_mov_b64 exec, s[10:11]; ds_write_b32 v1, v0 offset:128; s_xor_b64 exec, s[8:9], exec; ds_read_b32 v3, v1
        s_waitcnt lgkmcnt(0); s_mov_b64 exec, s[8:9]; global_store_dword v1, v3, s[4:5]";
    assert_result(&kernel("gfx900", 64, body), |_| 0, |id| id.saturating_sub(32));
}

#[test]
fn sides_exchange_in_order_in_lockstep() {
    let body = "s_mov_b32 s12, 0; v_cmp_eq_u32 vcc, 5, v0; s_and_saveexec_b64 s[8:9], vcc; s_cbranch_execz .L1
        v_readfirstlane_b32 s12, v0; .L1:; s_mov_b64 exec, s[8:9]; v_mov_b32 v3, 0; v_xor_b32 v4, 4, v1; v_and_b32 v2, 1, v0
        v_cmp_eq_u32 vcc, 1, v2; s_and_saveexec_b64 s[8:9], vcc; ds_write_b32 v1, v0; s_andn2_b64 exec, s[8:9], exec
        ds_read_b32 v3, v4; s_waitcnt lgkmcnt(0); s_mov_b64 exec, s[8:9]; v_add_u32 v3, s12, v3
        global_store_dword v1, v3, s[4:5]";
    let expected = |id| (id + 1) * (1 - id % 2) + if id < 64 { 5 } else { 0 };
    assert_result(&kernel("gfx900", 128, body), |_| 0, expected);
}
