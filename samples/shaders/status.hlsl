// profiles: ps_6_0
// DXC forgets the status of a load whose struct is not used, and the output reads the members apart from that load.
struct Tile { float2 corner; int depth; };
StructuredBuffer<Tile> tiles;

float2 main(uint index : INDEX) : SV_Target
{
    uint status;
    float2 corner = tiles.Load(index, status).corner;
    return CheckAccessFullyMapped(status) ? corner : -1;
}
