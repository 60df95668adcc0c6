// launch: global=64 local=64 starts=0..12 edges=0..63 levels=0..3 level=1
__kernel void frontier(__global const uint *starts, __global const uint *edges, __global const int *levels, __global int *reached, int level)
{
    size_t node = get_global_id(0);
    if (levels[node] != level)
        return;
    for (uint e = starts[node]; e < starts[node + 1]; e++) {
        uint other = edges[e];
        if (levels[other] > level)
            atomic_inc(&reached[other]);
    }
}
