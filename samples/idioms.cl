// What compilers take apart or write out, and the output should have as the source does.

typedef struct {
    float mass;
    uint hits;
    ushort kind;
    float charge;
    float spare;
} Particle;

__kernel void unrolled(__global const float *samples, __constant float *taps, __global float *out)
{
    size_t id = get_global_id(0);
    float sum = 0.0f;
    for (int i = 0; i < 12; i++)
        sum += samples[id + i] * taps[i];
    out[id] = sum;
}

__kernel void partly_unrolled(__global const uint *words, __global uint *out)
{
    size_t id = get_global_id(0);
    uint hash = 17;
#pragma unroll 4
    for (int i = 0; i < 64; i++)
        hash = (hash ^ words[id + i]) * 16777619u;
    out[id] = hash;
}

__kernel void structs(__global Particle *particles, __global float *out)
{
    size_t id = get_global_id(0);
    if (particles[id].kind > 100 && (uint)id % 7 != 0)
        particles[id].hits++;
    out[id] = particles[id].mass * particles[id].charge;
}

__kernel void geometry(__global const float4 *edges, __global float4 *out)
{
    size_t id = get_global_id(0);
    float3 u = edges[id].xyz, v = edges[id + 1].xyz;
    out[id] = (float4)(cross(u, v), dot(u, v));
}

__kernel void library(__global const float *in, __global float4 *out)
{
    size_t id = get_global_id(0);
    float x = in[id], y = in[id + 1];
    out[2 * id] = (float4)(sin(x), cos(y), atan2(x, y), pow(x, y));
    out[2 * id + 1] = (float4)(exp(-x), log(y), tanh(x), sqrt(y) + rsqrt(x));
}

__kernel void divide(__global const long *in, __global long *out, long divisor)
{
    size_t id = get_global_id(0);
    out[id] = in[id] / divisor;
}

__kernel __attribute__((reqd_work_group_size(8, 8, 1)))
void rows(__global const uint *in, __global uint *out)
{
    __local uint tile[8][9];
    uint x = get_local_id(0), y = get_local_id(1);
    tile[y][x] = in[get_global_id(0) + 16 * y];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0) + 16 * y] = tile[x][y];
}

__kernel void search(__global const uint *keys, __global int *found, int n)
{
    size_t id = get_global_id(0);
    for (int i = 0; i < n; i++) {
        if (keys[i] < keys[id] / 4) {
            found[id] = i;
            return;
        }
    }
    found[id] = -1;
}

__kernel void cases(__global const uint *codes, __global uint *out)
{
    size_t id = get_global_id(0);
    uint code = codes[id];
    switch (code >> 29) {
    case 0: out[id] = code * 3; break;
    case 1: out[id + 300] = as_uint(as_uchar4(code).wzyx); break;
    case 4: out[id + 600] = clamp((int)code >> 20, -5, 300); break;
    case 6: out[id + 900] = bitselect(code, codes[id + 1], codes[id + 2]); break;
    }
}
