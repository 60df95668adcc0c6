// profiles: ps_4_0 ps_6_0
// entry: RenderScenePS
bool textured;
Texture2D mesh;
SamplerState filter;

float4 RenderScenePS(float4 position : SV_Position, float4 diffuse : COLOR0, float2 uv : TEXCOORD0) : SV_Target
{
    float4 colour;
    if (textured)
        colour = mesh.Sample(filter, uv) * diffuse;
    else
        colour = diffuse;
    return colour;
}
