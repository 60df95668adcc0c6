// profiles: ps_3_0 ps_5_0 ps_6_0
float4 fill, border;
float2 halfSize;
float radius;

float4 main(float2 place : TEXCOORD0) : SV_Target
{
    float2 corner = abs(place) - halfSize + radius;
    float gap = length(max(corner, 0)) + min(max(corner.x, corner.y), 0) - radius;
    float4 colour = lerp(fill, border, smoothstep(-0.5, -0.25, gap));
    colour.a *= 1 - smoothstep(0, 4, gap);
    return colour;
}
