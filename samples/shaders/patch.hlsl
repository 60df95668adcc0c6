// profiles: hs_5_0 hs_6_0
struct Point { float3 position : POSITION; };
struct Factors { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
float detail;

Factors factors(InputPatch<Point, 3> points)
{
    Factors result;
    for (int edge = 0; edge < 3; edge++)
        result.edges[edge] = detail * points[edge].position.z;
    result.inside = max(result.edges[0], result.edges[2]);
    return result;
}

[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)]
[patchconstantfunc("factors")]
Point main(InputPatch<Point, 3> points, uint id : SV_OutputControlPointID) { return points[id]; }
