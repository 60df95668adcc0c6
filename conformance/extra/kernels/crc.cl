// launch: global=64 local=64 length=13
__kernel void crc(__global const uchar *text, __constant uint *table, __global uint *out, uint length)
{
    size_t id = get_global_id(0);
    uint crc = 0xffffffff;
    for (uint i = 0; i < length; i++)
        crc = table[(crc ^ text[id * length + i]) & 0xff] ^ (crc >> 8);
    out[id] = ~crc;
}
