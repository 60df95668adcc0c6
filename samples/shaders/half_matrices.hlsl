// profiles: cs_6_2
// flags: -enable-16bit-types
// DXC miscompiles an access to a part of these matrices, so the output must take each as a whole.
struct Frame { half2x3 basis; };
StructuredBuffer<Frame> frames;
RWStructuredBuffer<Frame> doubled;

[numthreads(2, 1, 1)]
void main(uint id : SV_GroupIndex) { doubled[id].basis = frames[id].basis * 2; }
