// profiles: ps_4_0 ps_5_0 ps_6_0
// What must be computed as it is written: a test for NaN, an order, a compensated sum, and an angle that is reduced.
float4 main(float4 v : TEXCOORD0, float4 w : TEXCOORD1) : SV_Target
{
    precise bool below = v.x < v.y;
    precise float lost = (v.z + v.w) - v.z - v.w;
    precise float share = w.x * (1 / w.y);
    return float4(below ? 3 : 8, lost, share, sin(frac(w.z * 0.15915494 + 0.5) * 6.2831855 - 3.1415927));
}
