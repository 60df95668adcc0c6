// profiles: cs_5_0 cs_6_0
RWStructuredBuffer<int> cells;
StructuredBuffer<bool> enabled;
groupshared int lowest;

[numthreads(8, 1, 1)]
void main(uint id : SV_GroupIndex)
{
    if (id == 0)
        lowest = 100;
    GroupMemoryBarrierWithGroupSync();
    int value = cells[id];
    [loop] for (int step = 0; step < value && enabled[step]; step++) {
        [forcecase] switch (cells[step + 8]) {
        case 1: cells[id + 16] = step; break;
        case 2: case 4: InterlockedMin(lowest, step - 3); break;
        default: cells[id + 24] += 2; break;
        }
    }
    GroupMemoryBarrierWithGroupSync();
    cells[id] = lowest + (float)enabled[id];
}
