// launch: global=64 local=64 text=0..2 length=30
__kernel void run_length(__global const uchar *text, __global uint *longest, uint length)
{
    size_t id = get_global_id(0);
    uint run = 0, best = 0;
    uchar previous = 255;
    for (uint i = 0; i < length; i++) {
        uchar letter = text[id + i];
        run = letter == previous ? run + 1 : 1;
        best = max(best, run);
        previous = letter;
    }
    longest[id] = best;
}
