__kernel __attribute__((reqd_work_group_size(128, 1, 1)))
void blur(__global const float *in, __global float *out, uint n)
{
    __local float row[128];
    size_t gid = get_global_id(0);
    uint lid = get_local_id(0);
    row[lid] = in[gid];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid > 0 && gid < n)
        out[gid] = 0.5f * (row[lid - 1] + row[lid]);
}
