// profiles: cs_5_0 cs_6_0
StructuredBuffer<float4> pixels;
RWStructuredBuffer<uint> bins;
groupshared uint counts[32];

[numthreads(32, 1, 1)]
void main(uint lane : SV_GroupIndex, uint3 id : SV_DispatchThreadID)
{
    counts[lane] = 0;
    GroupMemoryBarrierWithGroupSync();
    float luminance = dot(pixels[id.x].rgb, float3(0.2126, 0.7152, 0.0722));
    InterlockedAdd(counts[(uint)(saturate(luminance) * 31)], 1);
    GroupMemoryBarrierWithGroupSync();
    InterlockedAdd(bins[lane], counts[lane]);
}
