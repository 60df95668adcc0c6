// Work across lanes, which the output marks as gaps.
__kernel void vote(__global uint *data)
{
    size_t id = get_global_id(0);
    if (__builtin_amdgcn_ballot_w64(data[id] > 7) != 0)
        data[id] = 1;
}

__kernel void plain(__global uint *data)
{
    data[get_global_id(0)] = 2;
}
