// Compiled as CUDA, HIP and OpenCL. Each kernel takes the same arguments, and keeps one part of the device busy.
#ifdef __OPENCL_VERSION__
#define KERNEL __kernel
#define GLOBAL __global
#define THREAD get_local_id(0)
#define THREADS get_local_size(0)
#define BLOCK get_group_id(0)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#else
#define KERNEL extern "C" __global__
#define GLOBAL
#define THREAD threadIdx.x
#define THREADS blockDim.x
#define BLOCK blockIdx.x
#endif

// peak_program.h has both numbers too.
#define VECTORS 4
#define CHAINS 32

#define PLACE(k) ((BLOCK * VECTORS + (k)) * THREADS + THREAD)

KERNEL void tutti_write(GLOBAL uint4 *data, unsigned value) {
    uint4 vector;
    vector.x = vector.y = vector.z = vector.w = value + THREAD;
    for (int k = 0; k < VECTORS; ++k) data[PLACE(k)] = vector;
}

KERNEL void tutti_read(GLOBAL uint4 *data, unsigned impossible) {
    unsigned bits = 0;
    for (int k = 0; k < VECTORS; ++k) {
        const uint4 vector = data[PLACE(k)];
        bits |= vector.x | vector.y | vector.z | vector.w;
    }
    if (bits == impossible) data[0].x = bits;
}

KERNEL void tutti_copy(GLOBAL uint4 *data, unsigned distance) {
    uint4 vectors[VECTORS];
    for (int k = 0; k < VECTORS; ++k) vectors[k] = data[PLACE(k)];
    for (int k = 0; k < VECTORS; ++k) data[PLACE(k) + distance] = vectors[k];
}

// The chains are independent, so that no multiply-add waits for another.
#define DEFINE_ARITHMETIC(name, real)                                                              \
    KERNEL void name(GLOBAL uint4 *data, unsigned rounds) {                                        \
        real sums[CHAINS], total = 0;                                                              \
        const real step = (real)rounds;                                                            \
        _Pragma("unroll") for (int k = 0; k < CHAINS; ++k) sums[k] = (real)(THREAD + k);           \
        _Pragma("unroll 8") for (unsigned turn = 0; turn < rounds; ++turn) {                       \
            _Pragma("unroll") for (int k = 0; k < CHAINS; ++k) sums[k] = sums[k] * (real)0.75f + step; \
        }                                                                                          \
        _Pragma("unroll") for (int k = 0; k < CHAINS; ++k) total += sums[k];                       \
        if (total < 0) data[0].x = 0;                                                              \
    }
DEFINE_ARITHMETIC(tutti_fp32, float)
#if !defined(__OPENCL_VERSION__) || defined(cl_khr_fp64)
DEFINE_ARITHMETIC(tutti_fp64, double)
#endif
