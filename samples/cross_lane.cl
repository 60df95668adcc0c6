// A vote, which has a built-in function, and an instruction that has none and so is a gap.
__kernel void vote(__global uint *data)
{
    size_t id = get_global_id(0);
    if (__builtin_amdgcn_ballot_w64(data[id] > 7) != 0)
        data[id] = 1;
}

__kernel void face(__global float *data)
{
    size_t id = get_global_id(0);
    data[id] = __builtin_amdgcn_cubeid(data[id], 1.0f, 2.0f);
}
