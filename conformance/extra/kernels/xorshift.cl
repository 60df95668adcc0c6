// launch: global=256 local=64 samples=20
__kernel void xorshift(__global uint *seeds, __global uint *inside, uint samples)
{
    size_t id = get_global_id(0);
    uint state = seeds[id], hits = 0;
    for (uint i = 0; i < samples; i++) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        uint x = state & 0x7fff, y = state >> 17;
        if (x * x + y * y < 0x40000000)
            hits++;
    }
    seeds[id] = state;
    inside[id] = hits;
}
