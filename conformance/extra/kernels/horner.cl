// launch: global=256 local=64 x=-1..1
__kernel void horner(__global const float *x, __constant float *coefficients, __global float *out)
{
    size_t i = get_global_id(0);
    float value = 0.0f;
    for (int k = 0; k < 10; k++)
        value = value * x[i] + coefficients[k];
    out[i] = value;
}
