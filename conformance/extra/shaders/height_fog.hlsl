// profiles: ps_4_0 ps_5_0 ps_6_0
Texture2D albedo;
SamplerState wrap;
cbuffer Fog { float3 camera; float density; float3 fogColour; float falloff; };

float4 main(float4 position : SV_Position, float3 world : WORLD, float2 uv : TEXCOORD0) : SV_Target
{
    float4 surface = albedo.Sample(wrap, uv);
    float thickness = distance(world, camera) * abs(density) * exp(-abs(falloff * world.y));
    return float4(lerp(fogColour, surface.rgb, exp(-thickness)), surface.a);
}
