__constant short offsets[5] = {3, -14, 159, -2653, 5897};
__constant float gains[4] = {0.5f, 1.25f, 2.0f, 4.5f};

typedef struct { float scale; float unused; float bias; } Ramp;

__kernel void tables(__global const uint *codes, __global float *out, Ramp ramp)
{
    size_t id = get_global_id(0);
    out[id] = (offsets[codes[id] % 5] * gains[codes[id] >> 30]) * ramp.scale + ramp.bias;
}

__kernel void stack(__global uint *data, uint n)
{
    uint id = get_global_id(0), kept[80];
    for (uint i = 0; i <= n; i++)
        kept[i] = data[id + 512 + i];
    data[id] = kept[data[id] % n];
}

__kernel void registers(__global uint *data, uint n)
{
    uint id = get_global_id(0), slots[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    for (uint i = 0; i < n; i++)
        slots[data[id + 512 + i] & 7] += i;
    data[id] = slots[n & 7];
}

__kernel void pixels(__global const uchar4 *in, __global short2 *out, __global half *levels, float2 tint)
{
    size_t id = get_global_id(0);
    uchar4 colour = in[id];
    out[id] = (short2)(colour.x - colour.z, colour.w * 3);
    vstore_half(vload_half(id, levels) * tint.y, id, levels);
}

__kernel void ping_pong(__global uint *front, __global uint *back, __local uint *spare, int flip)
{
    size_t id = get_global_id(0);
    __global uint *from = flip & 1 ? back : front, *to = flip & 1 ? front : back;
    spare[get_local_id(0)] = from[id];
    barrier(CLK_LOCAL_MEM_FENCE);
    to[id] = spare[get_local_id(0) ^ 64];
}

// The group fits one wavefront, so the compiler drops the barrier.
__kernel __attribute__((reqd_work_group_size(64, 1, 1)))
void rotate_group(__global int *data)
{
    __local int ring[64];
    ring[get_local_id(0)] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = ring[(get_local_id(0) + 1) & 63];
}

// The vector must not be mistaken for the array that the dimension indexes.
__kernel void any_dimension(__global ulong *out, uint4 scale)
{
    uint dimension = get_local_id(0) & 3;
    out[get_global_id(0)] = get_global_id(dimension) * scale.y + get_global_offset(scale.x & 3) + get_local_size(dimension);
}
