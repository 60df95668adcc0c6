__kernel void gravity(__global const float4 *bodies, __global float4 *pull, int n)
{
    size_t id = get_global_id(0);
    float3 sum = 0.0f;
    for (int i = 0; i < n; i++) {
        float3 apart = bodies[i].xyz - bodies[id].xyz;
        sum += apart * (bodies[i].w * exp(-dot(apart, apart)));
    }
    pull[id] = (float4)(normalize(sum), length(sum));
}
