// profiles: as_6_5
struct Payload { uint first; float scales[4]; };
groupshared Payload shared_payload;
StructuredBuffer<float> sizes;

[numthreads(4, 1, 1)]
void main(uint id : SV_GroupIndex, uint group : SV_GroupID)
{
    shared_payload.first = 4 * group;
    shared_payload.scales[id] = sizes[4 * group + id] * 0.5;
    DispatchMesh(WaveActiveCountBits(sizes[id] > 0), 1, 1, shared_payload);
}
