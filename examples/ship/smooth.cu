#include "tutti_prelude.h"

KERNEL void smooth(GLOBAL float* RESTRICT y, GLOBAL const float* RESTRICT x, float gain, int n) {
#pragma unroll
    for (int k = 0; k < items; ++k) {
        const int i = (BLOCK_ID_X * items + k) * block_size_x + THREAD_ID_X;
        if (i < n) y[i] = gain * (x[i] + x[i + 1] + x[i + 2]);
    }
}
