// profiles: ps_6_0
// Resources in structs and a member in a namespace, which a program finds by their paths.
struct Layer { Texture2D unused; Texture2D albedo; SamplerState filter; float4 tint; };
Layer layers[2] : register(t3) : register(s1);
namespace Fog { float density; }

float4 main(float2 uv : TEXCOORD) : SV_Target
{
    return layers[0].albedo.Sample(layers[0].filter, uv) * layers[1].tint + layers[1].albedo.Sample(layers[1].filter, uv) * Fog::density;
}
