// The rest of OpenCL: images, program-scope variables, printf and halves.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

__kernel void darken(__read_only image2d_t in, __write_only image2d_t out, sampler_t nearest)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, nearest, at) * 0.5f);
}

#if __OPENCL_C_VERSION__ >= 200
__global uint launches = 3;

__kernel void count(__global uint *out)
{
    out[get_global_id(0)] = atomic_inc(&launches);
}
#endif

// The compiler's printf calls this. The buffer starts with how much of it is used, and with its size.
__global char *__printf_alloc(uint bytes)
{
    volatile __global uint *buffer = (__global uint *)((__constant size_t *)__builtin_amdgcn_implicitarg_ptr())[9];
    for (uint used = buffer[0], seen; used + bytes + 8 <= buffer[1]; used = seen) {
        seen = atomic_cmpxchg(buffer, used, used + bytes);
        if (seen == used)
            return (__global char *)buffer + 8 + used;
    }
    return 0;
}

__kernel void report(__global const int *data)
{
    printf("%d is at %u\n", data[get_global_id(0)], (uint)get_global_id(0));
}

__kernel void halves(__global half2 *data)
{
    size_t id = get_global_id(0);
    data[id] = data[id] * data[id + 1];
}
