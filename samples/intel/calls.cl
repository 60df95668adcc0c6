// Built with its functions kept apart, so that the binary has symbols and relocations for them.
__global int calls = 1;

__attribute__((noinline)) int collatz(int value)
{
    int steps = 0;
    for (; value > 1; steps++)
        value = value % 2 ? 3 * value + 1 : value / 2;
    return steps;
}

__attribute__((noinline)) int twice(int value) { return 2 * value + calls; }

__kernel void steps(__global int *data, int count)
{
    for (int i = 0; i < count; i++)
        data[get_global_id(0) + i] = collatz(data[i]) + twice(i);
}
