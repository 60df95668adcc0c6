// profiles: ps_3_0 ps_5_0 ps_6_0
float3x3 toWorld;
float3 light, tint;

float4 main(float3 normal : NORMAL, float3 view : TEXCOORD0) : SV_Target
{
    float3 n = normalize(mul(normal, toWorld));
    float shine = pow(saturate(dot(reflect(view, n), light)), 12.5);
    return float4(lerp(tint, cross(n, light), shine), smoothstep(2, 10, length(view)));
}
