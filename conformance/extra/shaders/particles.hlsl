// profiles: cs_5_0 cs_6_0
struct Particle { float3 position; float age; float3 velocity; float size; };
RWStructuredBuffer<Particle> particles;
cbuffer Step { float3 gravity; float dt; float4 ground; };

[numthreads(32, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    float3 velocity = particles[id.x].velocity + gravity * dt;
    float3 position = particles[id.x].position + velocity * dt;
    if (dot(position, ground.xyz) < ground.w)
        velocity = reflect(velocity, ground.xyz) * 0.8;
    particles[id.x].position = position;
    particles[id.x].velocity = velocity;
    particles[id.x].age += dt;
}
