// launch: global=8x8 local=8x8 width=32 window=3
__kernel void max_pool(__global const float *image, __global float *pooled, uint width, uint window)
{
    uint x = get_global_id(0), y = get_global_id(1);
    float top = -INFINITY;
    for (uint row = 0; row < window; row++)
        for (uint column = 0; column < window; column++)
            top = fmax(top, image[(y * window + row) * width + x * window + column]);
    pooled[y * get_global_size(0) + x] = top;
}
