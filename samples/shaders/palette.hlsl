// profiles: vs_4_0_level_9_1 vs_2_0
float4 colours[8];
float4 after[2];
int shift;

float4 main(float2 pick : TEXCOORD0, int2 slot : TEXCOORD1) : SV_Position
{
    return colours[pick.x * 3] + colours[slot.x / 2] + colours[slot.y * 2 + shift] + after[1];
}
