// launch: global=256 local=64 count=7
__kernel void ray_sphere(__global const float4 *rays, __global const float4 *spheres, __global int *hit, int count)
{
    size_t id = get_global_id(0);
    float3 direction = normalize(rays[id].xyz);
    float nearest = 1e9f;
    int which = -1;
    for (int s = 0; s < count; s++) {
        float4 sphere = spheres[s];
        float along = dot(sphere.xyz, direction);
        float gap = sphere.w * sphere.w - dot(sphere.xyz, sphere.xyz) + along * along;
        if (gap > 0.0f && along - sqrt(gap) < nearest) {
            nearest = along - sqrt(gap);
            which = s;
        }
    }
    hit[id] = which;
}
