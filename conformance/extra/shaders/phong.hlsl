// profiles: ps_3_0 ps_5_0 ps_6_0
float3 lightPosition, eye, ambient, diffuse;
float shininess;

float4 main(float3 world : TEXCOORD0, float3 normal : TEXCOORD1) : SV_Target
{
    float3 n = normalize(normal);
    float3 toLight = normalize(lightPosition - world);
    float3 toEye = normalize(eye - world);
    float specular = pow(max(dot(reflect(-toLight, n), toEye), 0.01), abs(shininess) + 1);
    return float4(ambient + diffuse * saturate(dot(n, toLight)) + specular, 1);
}
