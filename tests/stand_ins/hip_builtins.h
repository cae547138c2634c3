// What hiprtc's built-in header gives a kernel, for hip_on_cpu.cpp, which compiles it for the host. A block's
// threads are fibers, so that barriers and shuffles work, in wavefronts of the target's width.
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>

#define __HIP__ 1
#define __HIPCC__ 1
#define __HIP_DEVICE_COMPILE__ 1
#define __HIP_PLATFORM_AMD__ 1
#define __global__
#define __device__
#define __host__
#define __constant__
#define __shared__ static
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))

#ifdef __GFX9__
constexpr int warpSize = 64;
#else
constexpr int warpSize = 32;
#endif

#define STAND_IN_VECTORS(stem, type)                                 \
    struct stem##1 {                                                 \
        type x;                                                      \
    };                                                               \
    struct alignas(2 * sizeof(type)) stem##2 {                       \
        type x, y;                                                   \
    };                                                               \
    struct stem##3 {                                                 \
        type x, y, z;                                                \
    };                                                               \
    struct alignas(4 * sizeof(type)) stem##4 {                       \
        type x, y, z, w;                                             \
    };                                                               \
    inline stem##2 make_##stem##2(type x, type y) { return {x, y}; } \
    inline stem##4 make_##stem##4(type x, type y, type z, type w) { return {x, y, z, w}; }
STAND_IN_VECTORS(char, signed char)
STAND_IN_VECTORS(uchar, unsigned char)
STAND_IN_VECTORS(short, short)
STAND_IN_VECTORS(ushort, unsigned short)
STAND_IN_VECTORS(int, int)
STAND_IN_VECTORS(uint, unsigned)
STAND_IN_VECTORS(long, long)
STAND_IN_VECTORS(ulong, unsigned long)
STAND_IN_VECTORS(longlong, long long)
STAND_IN_VECTORS(ulonglong, unsigned long long)
STAND_IN_VECTORS(float, float)
STAND_IN_VECTORS(double, double)

struct dim3 {
    constexpr dim3(unsigned a = 1, unsigned b = 1, unsigned c = 1) : x(a), y(b), z(c) {}
    unsigned x, y, z;
};
static uint3 threadIdx, blockIdx;
static dim3 blockDim, gridDim;

namespace stand_in {

constexpr unsigned most_threads = 1024;
alignas(16) __attribute__((used)) inline char dynamic_shared[64 << 10] asm("dynamic_shared");

struct Meeting {
    unsigned alive, arrived, round;

    void end_if_full() {
        if (arrived < alive) return;
        arrived = 0;
        ++round;
    }
};

struct Fiber {
    ucontext_t context;
    bool is_done;
    alignas(16) char stack[64 << 10];
};

static struct {
    void (*kernel)(void**);
    void** values;
    int fault;
    unsigned threads, started, thread, fiber;
    Meeting block, warps[most_threads / warpSize];
    uint64_t lanes[most_threads];
    ucontext_t scheduler;
    Fiber fibers[most_threads];
} run;

static void become(unsigned thread) {
    run.thread = thread;
    threadIdx = {thread % blockDim.x, thread / blockDim.x % blockDim.y, thread / blockDim.x / blockDim.y};
}

static void meet(Meeting& meeting) {
    const unsigned thread = run.thread, round = meeting.round;
    ++meeting.arrived;
    meeting.end_if_full();
    while (meeting.round == round) swapcontext(&run.fibers[run.fiber].context, &run.scheduler);
    become(thread);
}

/// One fiber runs thread after thread, until one of them waits.
static void run_threads() {
    while (run.started < run.threads) {
        become(run.started++);
        run.kernel(run.values);
        Meeting* const left[] = {&run.block, &run.warps[run.thread / warpSize]};
        for (Meeting* meeting : left) {
            --meeting->alive;
            meeting->end_if_full();
        }
    }
    run.fibers[run.fiber].is_done = true;
}

static void run_block() {
    run.started = 0;
    run.block = {run.threads};
    for (unsigned first = 0; first < run.threads; first += warpSize)
        run.warps[first / warpSize] = {run.threads - first < warpSize ? run.threads - first : warpSize};
    for (unsigned made = 0, k = 0; run.block.alive > 0; ++k) {
        if (k == made && run.started == run.threads) k = 0;
        Fiber& fiber = run.fibers[run.fiber = k];
        if (k == made) {
            ++made;
            getcontext(&fiber.context);
            fiber.context.uc_stack = {fiber.stack, 0, sizeof fiber.stack};
            fiber.context.uc_link = &run.scheduler;
            fiber.is_done = false;
            makecontext(&fiber.context, run_threads, 0);
        }
        if (!fiber.is_done) swapcontext(&run.scheduler, &fiber.context);
    }
}

template <class... Parameters>
void call(void (*kernel)(Parameters...), void** values) {
    const struct Call {
        Call(void (*function)(Parameters...), Parameters... arguments) { function(arguments...); }
    } in_order{kernel, *static_cast<Parameters*>(*values++)...};
}

/// Gives the error that the kernel asked for, or 0.
template <auto kernel>
int launch(const unsigned* grid, const unsigned* block, void** values) {
    gridDim = {grid[0], grid[1], grid[2]};
    blockDim = {block[0], block[1], block[2]};
    run.kernel = [](void** given) { call(kernel, given); };
    run.values = values;
    run.threads = block[0] * block[1] * block[2];
    run.fault = 0;
    for (blockIdx.z = 0; blockIdx.z < grid[2]; ++blockIdx.z) {
        for (blockIdx.y = 0; blockIdx.y < grid[1]; ++blockIdx.y) {
            for (blockIdx.x = 0; blockIdx.x < grid[0]; ++blockIdx.x) run_block();
        }
    }
    return run.fault;
}

/// hip_on_cpu.cpp has the same.
struct Entry {
    int (*launch)(const unsigned*, const unsigned*, void**);
    unsigned count, sizes[32];
};

template <auto kernel, class... Parameters>
constexpr Entry entry_of(void (*)(Parameters...)) {
    return {launch<kernel>, sizeof...(Parameters), {sizeof(Parameters)...}};
}

template <class To, class From>
To bits_as(From from) {
    return __builtin_bit_cast(To, from);
}

}  // namespace stand_in

/// For tests: the next call that waits for this launch gives that error, once.
static void stand_in_fault(int error) { stand_in::run.fault = error; }

static void __syncthreads() { stand_in::meet(stand_in::run.block); }
inline void __threadfence() {}
inline long long wall_clock64() { return clock() * (100'000'000 / CLOCKS_PER_SEC); }

template <class Number>
static Number __shfl_xor(Number value, int mask, int width = warpSize) {
    using stand_in::run;
    const unsigned thread = run.thread, other = mask < width ? thread ^ mask : thread;
    memcpy(&run.lanes[thread], &value, sizeof value);
    meet(run.warps[thread / warpSize]);
    memcpy(&value, &run.lanes[other], sizeof value);
    meet(run.warps[thread / warpSize]);
    return value;
}

template <class Number, class Other>
Number atomicAdd(Number* place, Other value) {
    const Number old = *place;
    *place = old + value;
    return old;
}

template <class Number, class Other>
Number atomicCAS(Number* place, Other expected, Other value) {
    const Number old = *place;
    if (old == Number(expected)) *place = value;
    return old;
}

template <class A, class B>
auto min(A a, B b) {
    return b < a ? b : a;
}
template <class A, class B>
auto max(A a, B b) {
    return a < b ? b : a;
}
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float __uint_as_float(unsigned bits) { return stand_in::bits_as<float>(bits); }
inline float __int_as_float(int bits) { return stand_in::bits_as<float>(bits); }
inline unsigned __float_as_uint(float x) { return stand_in::bits_as<unsigned>(x); }
inline double __longlong_as_double(long long bits) { return stand_in::bits_as<double>(bits); }
inline long long __double_as_longlong(double x) { return stand_in::bits_as<long long>(x); }

struct __half {
    _Float16 value;
};
inline __half __ushort_as_half(unsigned short bits) { return stand_in::bits_as<__half>(bits); }
inline unsigned short __half_as_ushort(__half x) { return stand_in::bits_as<unsigned short>(x); }
inline float __half2float(__half x) { return x.value; }
inline __half __float2half_rn(float x) { return {static_cast<_Float16>(x)}; }
