// profiles: cs_5_0 cs_6_0
// The same bits are a float here and an integer there, and two of the choices are a NaN and a denormal.
ByteAddressBuffer source;
RWByteAddressBuffer target;

[numthreads(4, 1, 1)]
void main(uint id : SV_GroupIndex)
{
    uint2 words = source.Load2(8 * id);
    uint chosen = words.y == 1 ? 0x7fa00001 : words.y == 2 ? 0x00000123 : words.x;
    target.Store2(8 * id, uint2(chosen, asuint(asfloat(chosen) * 3 + asfloat(chosen) * asfloat(chosen))));
}
