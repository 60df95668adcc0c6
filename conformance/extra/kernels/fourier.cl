// launch: global=64 local=64 n=16
__kernel void fourier(__global const float2 *signal, __global float2 *spectrum, int n)
{
    int k = get_global_id(0);
    float2 sum = 0.0f;
    for (int t = 0; t < n; t++) {
        float angle = -2.0f * M_PI_F * (k * t % n) / n;
        float c = cos(angle), s = sin(angle);
        sum += (float2)(signal[t].x * c - signal[t].y * s, signal[t].x * s + signal[t].y * c);
    }
    spectrum[k] = sum + 100.0f;
}
