// launch: global=256 local=64 from=-1..1 to=-1..1
__kernel void haversine(__global const float2 *from, __global const float2 *to, __global float *kilometres)
{
    size_t i = get_global_id(0);
    float2 a = from[i], b = to[i];
    float2 half_step = sin((b - a) * 0.5f);
    float h = half_step.x * half_step.x + cos(a.x) * cos(b.x) * half_step.y * half_step.y;
    kilometres[i] = 12742.0f * asin(sqrt(h));
}
