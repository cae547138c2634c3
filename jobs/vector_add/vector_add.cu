#include "tutti_prelude.h"

KERNEL void vector_add(GLOBAL float* RESTRICT c, GLOBAL const float* RESTRICT a,
                       GLOBAL const float* RESTRICT b, int count) {
    const int first = BLOCK_ID_X * block_size_x * per_thread + THREAD_ID_X;
#pragma unroll
    for (int k = 0; k < per_thread; ++k) {
        const int i = first + k * block_size_x;
        if (i < count) c[i] = a[i] + b[i];
    }
}
