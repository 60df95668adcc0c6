// What a host relies on in HIP: variables that it fills, a struct's place, large groups, and local memory of any size.
#define KERNEL extern "C" __attribute__((global)) void
#define ID __builtin_amdgcn_workitem_id_x()

__attribute__((constant)) float gain[4];
__attribute__((device)) unsigned launches;

struct alignas(16) Box {
    float low[3], scale;
};

struct Pair {
    float first, second;
};

struct View {
    float *data;
    unsigned count;
};

KERNEL amplify(float *data)
{
    data[ID] *= gain[1];
    if (ID == 0)
        launches++;
}

KERNEL boxed(float *data, Box box, int count, Pair pair)
{
    if (ID < count)
        data[ID] = data[ID] * box.scale + pair.second;
}

KERNEL negate(View view)
{
    if (ID < view.count)
        view.data[ID] = -view.data[ID];
}

KERNEL mirror(unsigned *data, unsigned last)
{
    extern __attribute__((shared)) unsigned slots[];
    slots[ID] = data[ID];
    __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "workgroup");
    __builtin_amdgcn_s_barrier();
    data[ID] = slots[last - ID];
}

KERNEL both(unsigned *data, unsigned last)
{
    __attribute__((shared)) unsigned own[64];
    extern __attribute__((shared)) unsigned slots[];
    own[ID % 64] = 1;
    slots[last + ID] = data[ID];
    __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "workgroup");
    __builtin_amdgcn_s_barrier();
    data[ID] = slots[last] + own[last];
}

KERNEL backward(unsigned *data, unsigned count)
{
    __attribute__((shared)) unsigned own[64];
    extern __attribute__((shared)) unsigned slots[];
    own[ID % 64] = 1;
    slots[count - 1 - ID] = data[ID];
    __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "workgroup");
    __builtin_amdgcn_s_barrier();
    data[ID] = slots[count - ID] + own[count];
}
