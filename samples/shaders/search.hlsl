// profiles: cs_5_1
// Only inside the loop do all lanes agree on the index.
StructuredBuffer<uint> keys;
StructuredBuffer<uint> tables[4];
RWStructuredBuffer<uint> results;

[numthreads(32, 1, 1)]
void main(uint id : SV_GroupIndex)
{
    uint found;
    [loop] for (uint i = 0; ; i++) {
        [branch] if (i >= (keys[id] & 3)) {
            found = tables[i][id];
            break;
        }
    }
    results[id] = found;
}
