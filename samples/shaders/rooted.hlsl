// profiles: ps_5_1 ps_6_0
Texture2D colours : register(t2, space1);
SamplerState smooth : register(s0);
cbuffer Tint : register(b1) { float4 tint; };

[RootSignature("RootFlags(ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT | DENY_HULL_SHADER_ROOT_ACCESS),"
    "RootConstants(num32BitConstants = 4, b1), UAV(u3, flags = DATA_VOLATILE), SRV(t7), CBV(b0, space = 2),"
    "DescriptorTable(SRV(t2, space = 1, numDescriptors = 3), UAV(u4, numDescriptors = unbounded, offset = 8),"
    "    visibility = SHADER_VISIBILITY_PIXEL),"
    "StaticSampler(s0, filter = FILTER_MIN_LINEAR_MAG_POINT_MIP_LINEAR, addressV = TEXTURE_ADDRESS_CLAMP, maxLOD = 2.5),"
    "StaticSampler(s1, filter = FILTER_COMPARISON_ANISOTROPIC, comparisonFunc = COMPARISON_GREATER, mipLODBias = -1)")]
float4 main(float2 uv : TEXCOORD) : SV_Target { return colours.Sample(smooth, uv) * tint; }
