// launch: global=256 local=64 exponent=0..5000 modulus=65521
__kernel void modular_power(__global const uint *base, __global const uint *exponent, __global uint *out, uint modulus)
{
    size_t i = get_global_id(0);
    uint b = base[i] % modulus, result = 1;
    for (uint e = exponent[i]; e != 0; e >>= 1) {
        if (e & 1)
            result = result * b % modulus;
        b = b * b % modulus;
    }
    out[i] = result;
}
