// launch: global=16x16 local=8x8 width=16 height=16 alpha=0.2
__kernel void heat(__global const float *now, __global float *next, int width, int height, float alpha)
{
    int x = get_global_id(0), y = get_global_id(1), at = y * width + x;
    if (x == 0 || y == 0 || x == width - 1 || y == height - 1) {
        next[at] = now[at];
        return;
    }
    next[at] = now[at] + alpha * (now[at - 1] + now[at + 1] + now[at - width] + now[at + width] - 4.0f * now[at]);
}
