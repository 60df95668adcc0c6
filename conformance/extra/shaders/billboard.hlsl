// profiles: vs_3_0 vs_5_0 vs_6_0
float4x4 viewProjection;
float3 cameraPosition, up;

struct Corner { float4 position : SV_Position; float2 uv : TEXCOORD0; };

Corner main(float3 centre : POSITION, float2 offset : TEXCOORD0)
{
    float3 right = normalize(cross(up, cameraPosition - centre));
    Corner corner;
    corner.position = mul(float4(centre + right * offset.x + up * offset.y, 1), viewProjection);
    corner.uv = offset * 0.5 + 0.5;
    return corner;
}
