// Each kernel reads one number for each work-item and writes one, except for the matrix products.
#define KERNEL(name) __kernel void name(__global const uint *in, __global uint *out)
#define ID get_local_id(0)
#define LANE (ID % WAVE)
#if WAVE == 64
#define ballot __builtin_amdgcn_ballot_w64
#else
#define ballot __builtin_amdgcn_ballot_w32
#endif
#define dpp(old, value, control, rows) __builtin_amdgcn_update_dpp(old, value, control, rows, 15, false)

KERNEL(butterfly_sum) {
    uint sum = in[ID];
    for (uint step = 1; step < 32; step *= 2)
        sum += __builtin_amdgcn_ds_bpermute((LANE ^ step) * 4, sum);
    out[ID] = sum;
}

KERNEL(row_maximum) {
    uint most = in[ID];
    most = max(most, (uint)dpp(0u, most, 0xb1, 15));
    most = max(most, (uint)dpp(0u, most, 0x4e, 15));
    most = max(most, (uint)dpp(0u, most, 0x141, 15));
    out[ID] = max(most, (uint)dpp(0u, most, 0x140, 15));
}

KERNEL(swizzle_minimum) {
    uint least = in[ID];
    least = min(least, (uint)__builtin_amdgcn_ds_swizzle(least, 0x041f));
    least = min(least, (uint)__builtin_amdgcn_ds_swizzle(least, 0x081f));
    out[ID] = min(least, (uint)__builtin_amdgcn_ds_swizzle(least, 0x101f));
}

KERNEL(lane_loop_sum) {
    uint own = in[ID], sum = 0;
    for (uint lane = 0; lane < in[0] % 8 + 8; lane++)
        sum += __builtin_amdgcn_readlane(own, lane);
    out[ID] = sum;
}

KERNEL(row_scan) {
    uint sum = in[ID];
    sum += dpp(0u, sum, 0x111, 15);
    sum += dpp(0u, sum, 0x112, 15);
    sum += dpp(0u, sum, 0x114, 15);
    out[ID] = sum + dpp(0u, sum, 0x118, 15);
}

KERNEL(shuffle_scan) {
    uint sum = in[ID];
    for (uint step = 1; step < 32; step *= 2) {
        uint lower = __builtin_amdgcn_ds_bpermute((LANE - step) * 4, sum);
        if (LANE % 32 >= step)
            sum += lower;
    }
    out[ID] = sum;
}

KERNEL(odd_lanes_below) {
    ulong odd = ballot(in[ID] & 1);
    out[ID] = __builtin_amdgcn_mbcnt_hi(odd >> 32, __builtin_amdgcn_mbcnt_lo(odd, 0));
}

KERNEL(rotate_up) {
    out[ID] = __builtin_amdgcn_ds_permute((LANE & 32 | (LANE + 3) % 32) * 4, in[ID]);
}

KERNEL(shift_in_odd_rows) {
    out[ID] = dpp(7u, in[ID], 0x101, 10);
}

KERNEL(first_of_the_odd) {
    uint own = in[ID];
    out[ID] = own & 1 ? __builtin_amdgcn_readfirstlane(own) : 0;
}

KERNEL(count_votes) {
    out[ID] = popcount(ballot(in[ID] % 3 == 0));
}

KERNEL(halve_until_all_small) {
    uint own = in[ID];
    while (ballot(own > 100))
        own /= 2;
    out[ID] = own;
}

#if RDNA
KERNEL(swap_rows) {
    uint own = in[ID];
    out[ID] = __builtin_amdgcn_permlanex16(own, own, 0x76543210, 0xfedcba98, false, false);
}

KERNEL(reverse_eights) {
    out[ID] = __builtin_amdgcn_mov_dpp8(in[ID], 01234567);
}
#endif

// c += a * b for 16 by 16 matrices in row order.
#define PRODUCT(name) __kernel void name(__global const float *a, __global const float *b, __global float *c)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#if MFMA
PRODUCT(mfma) {
    uint column = ID % 16, group = ID / 16;
    float4 sum;
    for (uint i = 0; i < 4; i++)
        sum[i] = c[(4 * group + i) * 16 + column];
    for (uint k = group; k < 16 + group; k += 4)
        sum = __builtin_amdgcn_mfma_f32_16x16x4f32(a[column * 16 + k], b[k * 16 + column], sum, 0, 0, 0);
    for (uint i = 0; i < 4; i++)
        c[(4 * group + i) * 16 + column] = sum[i];
}
#endif

#if WMMA
PRODUCT(wmma) {
    uint column = ID % 16, group = ID / 16;
    half16 row_of_a, column_of_b;
    float8 sum;
    for (uint k = 0; k < 16; k++) {
        row_of_a[k] = a[column * 16 + k];
        column_of_b[k] = b[k * 16 + column];
    }
    for (uint i = 0; i < 8; i++)
        sum[i] = c[(2 * i + group) * 16 + column];
    sum = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(row_of_a, column_of_b, sum);
    for (uint i = 0; i < 8; i++)
        c[(2 * i + group) * 16 + column] = sum[i];
}
#endif
