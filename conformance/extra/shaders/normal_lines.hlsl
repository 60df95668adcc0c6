// profiles: gs_4_0 gs_5_0 gs_6_0
cbuffer View { float4x4 viewProjection; float reach; };

struct Vertex { float3 position : POSITION; float3 normal : NORMAL; };
struct End { float4 position : SV_Position; float4 colour : COLOR; };

[maxvertexcount(2)]
void main(point Vertex input[1], inout LineStream<End> lines)
{
    End end;
    end.position = mul(viewProjection, float4(input[0].position, 1));
    end.colour = float4(input[0].normal * 0.5 + 0.5, 1);
    lines.Append(end);
    end.position = mul(viewProjection, float4(input[0].position + normalize(input[0].normal) * reach, 1));
    end.colour = 1;
    lines.Append(end);
}
