// launch: global=256 local=64 second=0.1..2 rate=0.01
__kernel void adam(__global float *weights, __global const float *gradient, __global float *first, __global float *second, float rate)
{
    size_t i = get_global_id(0);
    float g = gradient[i];
    float m = first[i] = 0.9f * first[i] + 0.1f * g;
    float v = second[i] = 0.999f * second[i] + 0.001f * g * g;
    weights[i] -= rate * m / (sqrt(v) + 1e-8f);
}
