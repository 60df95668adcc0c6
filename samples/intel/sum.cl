__constant int weights[4] = {3, 1, 4, 1};

__kernel __attribute__((reqd_work_group_size(64, 1, 1)))
void sum(__global int *out, __global const int *in, int count)
{
    __local int totals[64];
    int total = 0;
    for (int i = 0; i < count; i++)
        total += weights[in[i] & 3];
    totals[get_local_id(0)] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = totals[63 - get_local_id(0)];
}
