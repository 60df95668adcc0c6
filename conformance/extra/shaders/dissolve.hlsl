// profiles: ps_4_0 ps_5_0 ps_6_0
Texture2D base;
Texture2D<float> mask;
SamplerState linearWrap;
cbuffer Burn { float3 glow; float progress; float edge; };

float4 main(float4 position : SV_Position, float2 uv : TEXCOORD0) : SV_Target
{
    float left = mask.Sample(linearWrap, uv * 3) - progress * 0.1;
    clip(left);
    float4 colour = base.Sample(linearWrap, uv);
    if (left < edge)
        colour.rgb += glow * (1 - left / edge);
    return colour;
}
