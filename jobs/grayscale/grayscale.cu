#include "luma.h"
#include "tutti_prelude.h"

KERNEL void grayscale(GLOBAL uchar* RESTRICT gray, GLOBAL const uchar4* RESTRICT rgba, int count) {
    const int first = BLOCK_ID_X * block_size_x * per_thread + THREAD_ID_X;
    // All loads come first, so that they are in flight together.
    uchar4 pixels[per_thread];
#pragma unroll
    for (int k = 0; k < per_thread; ++k) pixels[k] = rgba[min(first + k * block_size_x, count - 1)];
#pragma unroll
    for (int k = 0; k < per_thread; ++k) {
        if (first + k * block_size_x < count) gray[first + k * block_size_x] = luma(pixels[k]);
    }
}
