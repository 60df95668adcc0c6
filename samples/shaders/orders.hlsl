// profiles: ps_5_0 ps_3_0
// A NaN ends the loop at once, and takes the `else`.
float4 main(float4 start : TEXCOORD) : SV_Target
{
    float size = start.x;
    [loop] while (true) {
        [branch] if (size < start.y)
            size += 0.25;
        else
            break;
    }
    [branch] if (start.z < start.w) {
    } else {
        discard;
    }
    return size;
}
