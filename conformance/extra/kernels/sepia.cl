// launch: global=256 local=64 amount=0.7
__kernel void sepia(__global const float4 *pixels, __global float4 *out, float amount)
{
    size_t i = get_global_id(0);
    float4 colour = pixels[i];
    float grey = dot(colour.xyz, (float3)(0.299f, 0.587f, 0.114f));
    float4 toned = (float4)(grey * 1.2f, grey, grey * 0.8f, colour.w);
    out[i] = clamp(colour + (toned - colour) * amount, 0.0f, 1.0f);
}
