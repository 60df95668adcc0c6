// profiles: vs_2_0
// The operand names the register behind `colours`.
float4 colours[8];
float4 tint;

float4 main(int slot : TEXCOORD) : POSITION { return colours[8 - slot] * tint; }
