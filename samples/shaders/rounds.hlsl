// profiles: cs_6_0
// Each loop goes over the distinct keys of a wave.
StructuredBuffer<uint> keys;
StructuredBuffer<uint> tables[4];
RWStructuredBuffer<uint> results;

[numthreads(32, 1, 1)]
void main(uint id : SV_GroupIndex)
{
    uint key = keys[id] & 3, found, total = 0;
    for (;;) {
        uint first = WaveReadLaneFirst(key);
        if (first == key) {
            found = tables[first][id];
            break;
        }
    }
    [loop] for (uint step = 0; step < 3; step++) {
        for (;;) {
            if (WaveReadLaneFirst(key) == key) {
                uint sum = WaveActiveSum(found);
                [branch] if (sum & 1)
                    results[id + 32] = sum;
                total += sum;
                break;
            }
        }
        key = (key + found) & 3;
    }
    results[id] = total + WaveActiveMax(found);
}
