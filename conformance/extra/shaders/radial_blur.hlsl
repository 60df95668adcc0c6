// profiles: ps_4_0 ps_5_0 ps_6_0
Texture2D frame;
SamplerState smooth;
cbuffer Blur { float2 focus; float strength; uint taps; };

float4 main(float4 position : SV_Position, float2 uv : TEXCOORD0) : SV_Target
{
    float4 total = 0;
    uint count = (taps & 7) + 1;
    for (uint i = 0; i < count; i++)
        total += frame.SampleLevel(smooth, lerp(uv, focus, strength * i), 0);
    return total / count;
}
