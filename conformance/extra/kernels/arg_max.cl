// launch: global=256 local=64
__kernel __attribute__((reqd_work_group_size(64, 1, 1)))
void arg_max(__global const int *values, __global uint *winners, __local uint *best, uint size)
{
    uint lane = get_local_id(0);
    best[lane] = get_global_id(0);
    for (uint reach = min(size, 32u); reach > 0; reach >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < reach && values[best[lane + reach]] > values[best[lane]])
            best[lane] = best[lane + reach];
    }
    if (lane == 0)
        winners[get_group_id(0)] = best[0];
}
