// profiles: cs_6_2
// flags: -enable-16bit-types
// gap: DXC cannot write one cell, and other threads may write the others.
struct Frame { half2x3 basis; };
RWStructuredBuffer<Frame> frames;

[numthreads(2, 1, 1)]
void main(uint id : SV_GroupIndex) { frames[id].basis._m00 = 3; }
