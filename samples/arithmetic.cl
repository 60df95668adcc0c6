#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void divide(__global const int *a, __global int4 *out, int divisor, uint width)
{
    uint id = get_global_id(0);
    out[id] = (int4)(a[id] / divisor, (uint)a[id] % width, a[id] / 7, (uint)a[id] / 1000);
}

__kernel void mix_bits(__global ulong *state, ulong seed)
{
    size_t id = get_global_id(0);
    ulong x = (state[id] + seed) * 0x2545f4914f6cdd1dUL;
    state[id] = x ^ (x >> 31) ^ rotate((uint)x, 7u) ^ popcount((uint)(x >> 40));
}

__kernel void narrow(__global const char *a, __global ushort *b, char bias, ushort gain)
{
    size_t id = get_global_id(0);
    b[id] = (a[id] + bias) * gain + (b[id] >> 3);
}

__kernel void reals(__global float *x, __global double *y, double scale)
{
    size_t id = get_global_id(0);
    x[id] = sqrt(x[id]) + floor(x[id + 512]) - (int)x[id + 1024];
    y[id] = fma(y[id], scale, 0.25) / y[id + 512];
}
