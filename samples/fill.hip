// A C++ template, whose kernel has a mangled name.
template <typename Number> __attribute__((global)) void fill(Number *out, Number value)
{
    out[__builtin_amdgcn_workitem_id_x()] = value;
}

template __attribute__((global)) void fill<float>(float *, float);
template __attribute__((global)) void fill<int>(int *, int);
