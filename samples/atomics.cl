__kernel void statistics(__global const int *in, __global int *totals)
{
    int value = in[get_global_id(0)];
    atomic_add(&totals[0], value);
    atomic_min(&totals[1], value);
    if (value & 1)
        atomic_inc(&totals[2]);
    atomic_or(&totals[3], value & 0xff);
}

// What each work-item stores does not depend on the order in which they get their slots.
__kernel void claim(__global const uint *in, __global uint *next, __global uint *slots)
{
    if (in[get_global_id(0)] & 2) {
        uint slot = atomic_add(next, 3);
        slots[slot & 1023] = slot;
    }
}
