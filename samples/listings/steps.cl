__constant uint weights[4] = {3, 5, 8, 13};

__attribute__((noinline)) uint next(uint x)
{
    return x & 1 ? 3 * x + 1 : x / 2;
}

__kernel void steps(__global uint *data)
{
    uint x = data[get_local_id(0)] & 255, sum = 0;
    while (x > 1) {
        sum += weights[x & 3];
        x = next(x);
    }
    data[get_local_id(0)] = sum;
}
