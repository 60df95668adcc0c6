// profiles: ps_6_0
// The output may not call the function that has this constant's name.
float length;

float4 main(float3 v : TEXCOORD) : SV_Target { return sqrt(dot(v, v)) * length; }
