// profiles: vs_4_0 vs_5_0 vs_6_0
cbuffer Object { row_major float4x4 world; row_major float4x4 viewProjection; float weight; };

struct Vertex { float3 rest : POSITION0; float3 target : POSITION1; float3 normal : NORMAL; };
struct Surface { float4 position : SV_Position; float3 world : WORLD; float3 normal : NORMAL; };

Surface main(Vertex vertex)
{
    Surface surface;
    float4 placed = mul(float4(lerp(vertex.rest, vertex.target, weight), 1), world);
    surface.position = mul(placed, viewProjection);
    surface.world = placed.xyz;
    surface.normal = normalize(mul(vertex.normal, (float3x3)world));
    return surface;
}
