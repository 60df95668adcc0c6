// launch: global=256 local=64 targets=0.5..9 limit=12
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
__kernel void newton(__global const double *targets, __global double *roots, int limit)
{
    size_t i = get_global_id(0);
    double x = 1.0;
    for (int step = 0; step < limit; step++) {
        double error = x * exp(x) - targets[i];
        if (fabs(error) < 1e-13)
            break;
        x -= error / (exp(x) * (x + 1.0));
    }
    roots[i] = x;
}
