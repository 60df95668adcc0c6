// launch: global=16x16 local=8x8 cells=0..1 size=16
__kernel void life(__global const uchar *cells, __global uchar *next, uint size)
{
    uint x = get_global_id(0), y = get_global_id(1), around = 0;
    for (uint dy = size - 1; dy <= size + 1; dy++)
        for (uint dx = size - 1; dx <= size + 1; dx++)
            around += cells[(y + dy) % size * size + (x + dx) % size];
    next[y * size + x] = around == 3 || (around == 4 && cells[y * size + x]);
}
