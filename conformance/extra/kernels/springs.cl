// launch: global=64 local=64 springs=float:0.5..2 dt=0.01
typedef struct { float rest, stiffness, stretch, speed, damping, mass; } Spring;

__kernel void springs(__global Spring *springs, float dt)
{
    size_t i = get_global_id(0);
    float force = -springs[i].stiffness * (springs[i].stretch - springs[i].rest) - springs[i].damping * springs[i].speed;
    springs[i].speed += force / springs[i].mass * dt;
    springs[i].stretch += springs[i].speed * dt;
}
