// profiles: vs_1_1 vs_3_0 vs_5_0
float4x3 bones[12];
float4 sway;

float4 main(float4 position : POSITION, int4 indices : BLENDINDICES, float weight : BLENDWEIGHT) : POSITION
{
    float3 moved = mul(position, bones[indices.x]) * weight + mul(position, bones[indices.y]) * (1 - weight);
    return float4(moved + sway.xyz * sway.w, 1);
}
