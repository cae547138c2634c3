// Compiled as CUDA, HIP and OpenCL.
#ifdef __OPENCL_VERSION__
typedef ulong u64;
#define KERNEL __kernel
#define DEVICE
#define GLOBAL __global
#define FIRST get_global_id(0)
#define STRIDE get_global_size(0)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define HAS_DOUBLE
#endif
#else
typedef unsigned long long u64;
#define KERNEL extern "C" __global__
#define DEVICE __device__
#define GLOBAL
#define FIRST (blockIdx.x * (u64)blockDim.x + threadIdx.x)
#define STRIDE (gridDim.x * (u64)blockDim.x)
#define as_float __uint_as_float
#define HAS_DOUBLE
#endif

typedef struct {
    float relative, absolute, update, grain;
} Tolerance;

// Tolerance::bound, for either width of float. It only ever passes finite pairs: the host judges the rest.
#define DEFINE_WITHIN(name, real)                                                                 \
    DEVICE bool name(real actual, real wanted, real before, Tolerance t) {                        \
        const real error = fabs(actual - wanted);                                                 \
        const real plain = t.absolute + t.relative * fabs(wanted);                                \
        if (!isfinite(error) || error > plain) return false;                                      \
        if (t.update == 0) return true;                                                           \
        const real rounding = plain * t.grain;                                                    \
        const real change = fmax(fabs(wanted - before), (real)t.update);                          \
        return error <= 2 * (sqrt(change) * sqrt(rounding) + rounding);                           \
    }
DEFINE_WITHIN(floats_within, float)
#ifdef HAS_DOUBLE
DEFINE_WITHIN(doubles_within, double)
#endif

DEVICE bool close_floats(unsigned a, unsigned b, unsigned before, Tolerance t) {
    return a == b || floats_within(as_float(a), as_float(b), as_float(before), t);
}

DEVICE unsigned widen_half(unsigned h) {
    if ((h & 0x7c00u) == 0x7c00u) return 0x7f800000u | h;
    union { float value; unsigned bits; } wide;
    const unsigned exponent = (h >> 10) & 31u;
    wide.value = ldexp((float)((h & 1023u) + (exponent ? 1024u : 0u)), (int)(exponent ? exponent : 1u) - 25);
    return wide.bits | (h & 0x8000u) << 16;
}

// Sets *doubt unless the two allocations surely agree: in every bit outside the words [first, end), and as
// `kind` (a CompareAs) says inside them. `initial` is the allocation as it was before the launch.
KERNEL void tutti_compare(GLOBAL const unsigned *actual, GLOBAL const unsigned *wanted,
                          GLOBAL const unsigned *initial, u64 words, u64 first, u64 end, unsigned kind,
                          float rtol, float atol, float update, float grain, GLOBAL unsigned *doubt) {
    const Tolerance t = {rtol, atol, update, grain};
    for (u64 w = FIRST; w < words; w += STRIDE) {
        const unsigned a = actual[w], b = wanted[w];
        if (a == b) continue;
        bool fine = false;
        if (w >= first && w < end) {
            const unsigned c = update == 0 ? 0 : initial[w];
            if (kind == 1) fine = true;
            if (kind == 2) fine = close_floats(a, b, c, t);
#ifdef HAS_DOUBLE
            if (kind == 3)
                fine = doubles_within(((GLOBAL const double *)actual)[w / 2], ((GLOBAL const double *)wanted)[w / 2],
                                      ((GLOBAL const double *)initial)[w / 2], t);
#endif
            if (kind == 4)
                fine = close_floats(widen_half(a & 0xffffu), widen_half(b & 0xffffu), widen_half(c & 0xffffu), t) &&
                       close_floats(widen_half(a >> 16), widen_half(b >> 16), widen_half(c >> 16), t);
            if (kind == 5)
                fine = close_floats(a << 16, b << 16, c << 16, t) &&
                       close_floats(a & 0xffff0000u, b & 0xffff0000u, c & 0xffff0000u, t);
        }
        if (!fine) *doubt = 1;
    }
}

// Overwrites what earlier launches left in shared memory. The pattern is a large number in every type, but no
// NaN, so that a kernel which multiplies an unused element by zero stays right.
#ifdef __OPENCL_VERSION__
KERNEL void tutti_spoil_shared(unsigned words, volatile __local unsigned *memory) {
    for (unsigned w = get_local_id(0); w < words; w += get_local_size(0)) memory[w] = 0x5a5a5a5au;
}
#else
KERNEL void tutti_spoil_shared(unsigned words) {
    extern __shared__ unsigned memory[];
    for (unsigned w = threadIdx.x; w < words; w += blockDim.x) ((volatile unsigned *)memory)[w] = 0x5a5a5a5au;
}
#endif

#ifndef __OPENCL_VERSION__
__device__ u64 nanoseconds() {
#ifdef __HIPCC__
    return 10 * (u64)wall_clock64();  // At 100 MHz. Where it is 25 MHz, the hold only waits longer.
#else
    u64 now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
#endif
}

// Holds the stream until the host sets flags[0]. It gives up, and sets flags[1], so that a driver call which
// waits for the device cannot deadlock.
KERNEL void tutti_hold(volatile unsigned *flags) {
    const u64 start = nanoseconds();
    while (flags[0] == 0) {
        if (nanoseconds() - start > 50000000ull) {
            flags[1] = 1;
            return;
        }
    }
}

KERNEL void tutti_idle() {}
#endif
