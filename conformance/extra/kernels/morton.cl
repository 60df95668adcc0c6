// launch: global=256 local=64
uint spread(uint v)
{
    v &= 0xffff;
    v = (v | v << 8) & 0x00ff00ff;
    v = (v | v << 4) & 0x0f0f0f0f;
    v = (v | v << 2) & 0x33333333;
    return (v | v << 1) & 0x55555555;
}

__kernel void morton(__global const uint2 *points, __global uint *codes)
{
    size_t i = get_global_id(0);
    codes[i] = spread(points[i].x) | spread(points[i].y) << 1;
}
