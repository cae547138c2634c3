#include "tutti_prelude.h"

#ifndef TUTTI_OPENCL
#include <cuda_fp16.h>
DEVICE float from_float16(ushort bits) { return __half2float(__ushort_as_half(bits)); }
DEVICE float from_bfloat16(ushort bits) { return __uint_as_float((uint)bits << 16); }
#else
DEVICE float from_float16(ushort bits) { return vload_half(0, (const __private half*)&bits); }
DEVICE float from_bfloat16(ushort bits) { return as_float((uint)bits << 16); }
#endif

#define WIDEN(convert, v) MAKE_VECTOR(float4, convert(v.x), convert(v.y), convert(v.z), convert(v.w))
DEVICE float4 from_float16x4(ushort4 bits) { return WIDEN(from_float16, bits); }
DEVICE float4 from_bfloat16x4(ushort4 bits) { return WIDEN(from_bfloat16, bits); }

// The parameter `storage` names one of these.
#define load_float32(i) a32[i]
#define load_float16(i) from_float16x4(a16[i])
#define load_bfloat16(i) from_bfloat16x4(b16[i])

// One block for each row.
KERNEL void LAUNCH_BOUNDS(block_size_x, 1, 1)
    matvec(GLOBAL float* RESTRICT y, GLOBAL const float4* RESTRICT x, GLOBAL const float4* RESTRICT a32,
           GLOBAL const ushort4* RESTRICT a16, GLOBAL const ushort4* RESTRICT b16, int vectors) {
    SHARED float sums[block_size_x];
    float sum = 0;
    for (int j = THREAD_ID_X; j < vectors; j += block_size_x) {
        const float4 a = storage(BLOCK_ID_X * vectors + j);
        const float4 b = x[j];
        sum += a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
    }
    sums[THREAD_ID_X] = sum;
    for (int span = block_size_x / 2; span > 0; span /= 2) {
        BARRIER();
        if (THREAD_ID_X < span) sums[THREAD_ID_X] += sums[THREAD_ID_X + span];
    }
    if (THREAD_ID_X == 0) y[BLOCK_ID_X] = sums[0];
}
