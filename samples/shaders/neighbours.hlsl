// profiles: ps_5_0
// One `mov` reads both members.
cbuffer Fog { float nearPlane; float farPlane; };

float2 main() : SV_Target { return float2(nearPlane, farPlane); }
