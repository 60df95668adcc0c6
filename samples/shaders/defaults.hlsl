// profiles: ps_3_0 ps_5_1
float2x3 frame = {1, 2, 3, 4, 5, 6};
int count = 7;
bool lit = true;

float4 main(float2 uv : TEXCOORD) : SV_Target { return float4(mul(uv, frame), lit ? count : 0); }
