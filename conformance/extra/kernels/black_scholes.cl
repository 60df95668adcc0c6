// launch: global=256 local=64 price=5..30 strike=5..30 years=0.25..4 rate=0.02 volatility=0.3
__kernel void black_scholes(__global const float *price, __global const float *strike, __global const float *years,
                            __global float *call, float rate, float volatility)
{
    size_t i = get_global_id(0);
    float root = sqrt(years[i]);
    float d1 = (log(price[i] / strike[i]) + (rate + 0.5f * volatility * volatility) * years[i]) / (volatility * root);
    float d2 = d1 - volatility * root;
    call[i] = price[i] * 0.5f * erfc(-d1 * M_SQRT1_2_F) - strike[i] * exp(-rate * years[i]) * 0.5f * erfc(-d2 * M_SQRT1_2_F);
}
