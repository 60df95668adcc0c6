// profiles: vs_6_2
// flags: -enable-16bit-types
struct Part { half gain; float weight; half3 tint; float3x2 frame; uint16_t id; row_major half2x3 twist; };
cbuffer Parts { half lead; Part parts[3]; half trail; };

float4 main(uint index : INDEX) : SV_Position
{
    Part part = parts[index % 3];
    return float4(part.tint * part.gain + part.twist[1], part.id) + part.frame[2].xyxy * part.weight + lead + trail;
}
