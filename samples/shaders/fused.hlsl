// profiles: vs_4_0
float4x4 transform;

float4 main(float4 from : POSITION0, float4 to : POSITION1, float2 share : TEXCOORD) : SV_Position
{
    return mul(lerp(from, to, share.x), transform) * share.y + from;
}
