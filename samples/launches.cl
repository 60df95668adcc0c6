// Kernels to run, and with -DCHANGED the same with one small change each.
#ifdef CHANGED
#define OR_CHANGED(original, changed) changed
#else
#define OR_CHANGED(original, changed) original
#endif

__kernel void sizes(__global uint *out)
{
    out[get_global_id(0)] = 10000 * get_num_groups(0) + 100 * get_local_size(0) + get_enqueued_local_size(0);
}

__kernel void boundary(__global int *out, int count)
{
    if ((int)get_global_id(0) OR_CHANGED(<, <=) count)
        out[get_global_id(0)] = -1;
}

__kernel void password(__global uint *data, uint key)
{
    data[get_global_id(0)] = key - 77 == 0x1badf00d ? OR_CHANGED(1, 2) : 0;
}

__kernel void one_point(__global float *data)
{
    float x = data[get_global_id(0)];
    data[get_global_id(0)] = OR_CHANGED(x == 7.125f ? 0 :, ) 3 * x;
}

__kernel void not_a_number(__global float *out, __global const float2 *in)
{
    float2 x = in[get_global_id(0)];
    out[get_global_id(0)] = OR_CHANGED(x.x < x.y, !(x.x >= x.y)) ? 1 : 2;
}

__kernel void in_place(__global uint *out, __global uint *in, __global uint *copy)
{
    size_t id = get_global_id(0);
    uint before = in[id];
    out[id] = before + 1;
    copy[id] = OR_CHANGED(in[id], before);
}

__kernel void gather(__global uint *out, volatile __global uint *count)
{
    out[atomic_inc(count)] = get_global_id(0) OR_CHANGED(, + 1);
}

// Only rounding tells these two apart, and it decides the result.
__kernel void rounded(__global int *out, __global const float *in)
{
    float x = in[get_global_id(0)];
    out[2 * get_global_id(0)] = as_int(OR_CHANGED(x * 3.1f * 1.7f, x * 5.27f));
    out[2 * get_global_id(0) + 1] = x > 1;
}

__kernel void reversed(__global uint *data, __local uint *slots)
{
    uint id = get_local_id(0);
    slots[id] = data[get_global_id(0)];
    OR_CHANGED(barrier(CLK_LOCAL_MEM_FENCE), mem_fence(CLK_LOCAL_MEM_FENCE));
    data[get_global_id(0)] = slots[get_local_size(0) - 1 - id];
}

__kernel void checked(__global uint *data)
{
    if (data[get_global_id(0)] == 13)
        __builtin_trap();
    while (data[get_global_id(0)] == 14)
        mem_fence(CLK_GLOBAL_MEM_FENCE);
}

__kernel void resample(__global float4 *out, __read_only image2d_t in, sampler_t sampler, float2 place)
{
    out[0] = read_imagef(in, sampler, place);
    out[1] = (float4)(get_image_width(in), get_image_height(in), 0, 0);
}
