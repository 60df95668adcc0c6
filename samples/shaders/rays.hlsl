// profiles: lib_6_3
struct Payload { float4 colour; };
cbuffer Sky { float4 skyColour; };

[shader("miss")]
void Miss(inout Payload payload) { payload.colour = skyColour; }
