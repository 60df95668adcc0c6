// launch: global=64 local=64 width=9
__kernel void softmax(__global const float *logits, __global float *out, uint width)
{
    size_t start = get_global_id(0) * width;
    float top = -INFINITY, total = 0.0f;
    for (uint c = 0; c < width; c++)
        top = fmax(top, logits[start + c]);
    for (uint c = 0; c < width; c++)
        total += exp(logits[start + c] - top);
    for (uint c = 0; c < width; c++)
        out[start + c] = exp(logits[start + c] - top) / total;
}
