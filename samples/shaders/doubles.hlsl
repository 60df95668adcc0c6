// profiles: cs_5_0 cs_6_0
// The formulas of functions that HLSL has for floats only.
StructuredBuffer<double3> points;
RWStructuredBuffer<double3> results;

[numthreads(4, 1, 1)]
void main(uint id : SV_GroupIndex)
{
    double3 a = points[id], b = points[id + 4];
    double t = saturate(a.x);
    results[id] = a.yzx * b.zxy - a.zxy * b.yzx;
    results[id + 4] = a + (b - a) * t;
    results[id + 8] = double3(a.x * b.x + a.y * b.y + a.z * b.z, t * t * (3 - 2 * t), min(max(b.x, -0.5L), 0.5L));
}
