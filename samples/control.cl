__kernel void first_match(__global const uchar *text, __global int *found, int window, int length)
{
    int id = get_global_id(0);
    for (int start = 0; start < window; start++) {
        int k = 0;
        while (k < length && (text[id + start + k] & 1))
            k++;
        if (k == length) {
            found[id] = start;
            return;
        }
    }
    found[id] = -1;
}

__kernel void skip_and_stop(__global const uint *data, __global uint *out, uint n)
{
    uint id = get_global_id(0), sum = 0;
    for (uint i = 0; i < n; i++) {
        uint value = data[id + i];
        if (value & 1)
            continue;
        sum += data[value >> 21];
        if (sum % 5 == 0)
            break;
    }
    out[id] = sum;
}

__kernel void dispatch(__global uint *state, uint steps)
{
    size_t id = get_global_id(0);
    uint x = state[id];
    for (uint i = 0; i < steps; i++) {
        switch (x >> 29) {
        case 0: x += 77; break;
        case 2: state[id + 512] = x;
        case 3: x *= 9; break;
        default: x = x << 3 ^ i;
        }
    }
    state[id] = x;
}

__attribute__((noinline)) uint digit_sum(uint x)
{
    uint sum = 0;
    for (; x; x /= 10)
        sum += x % 10;
    return sum;
}

__kernel void call(__global uint *data)
{
    size_t id = get_global_id(0);
    if (data[id] & 4)
        data[id] = digit_sum(data[id]);
}
