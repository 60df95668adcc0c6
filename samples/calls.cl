// Calls through a table, and a pointer that may be local or global.
#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable

__attribute__((noinline)) uint twice(uint x) { return 2 * x; }
__attribute__((noinline)) uint square(uint x) { return x * x; }
__attribute__((noinline)) uint flip(uint x) { return ~x; }

uint (*__constant steps[3])(uint) = {twice, square, flip};

__kernel void table(__global uint *data)
{
    size_t id = get_global_id(0);
    data[id] = steps[data[id] % 3](data[id]);
}

__kernel __attribute__((reqd_work_group_size(128, 1, 1)))
void either(__global uint *data)
{
    __local uint near[128];
    size_t id = get_global_id(0);
    near[get_local_id(0)] = 5;
    uint *chosen = data[id] & 1 ? (uint *)&near[get_local_id(0)] : (uint *)&data[id];
    *chosen += 7;
    data[id] += near[get_local_id(0)];
}
