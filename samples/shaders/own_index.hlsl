// profiles: cs_5_0
// The load's destination includes the register that holds its index.
StructuredBuffer<uint4> links;
RWStructuredBuffer<uint4> ends;

[numthreads(4, 1, 1)]
void main(uint id : SV_GroupIndex) { ends[id] = links[links[id].y].wzyx + 1; }
