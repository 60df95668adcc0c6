// profiles: ps_5_0
// Members named like an intrinsic and like the decompiler's own variables. Tests patch `keyword` into `discard`.
cbuffer Names { float4 dot; float4 tmp; float4 input; float4 output; float4 keyword; };

float4 main(float4 colour : COLOR, out float depth : SV_Depth) : SV_Target
{
    float4 mixed = colour * input + tmp;
    depth = mul(mixed, dot);
    return mixed * mixed + output * keyword;
}
