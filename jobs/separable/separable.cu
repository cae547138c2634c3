#include "tutti_prelude.h"

#define TAPS 17
// A triangle that sums to 1.
#define WEIGHT(k) (((k) < 9 ? (k) + 1 : TAPS - (k)) / 81.0f)

KERNEL void blur_rows(GLOBAL float* RESTRICT between, GLOBAL const float* RESTRICT image, int size) {
    SHARED float pixels[row_block * row_tile + TAPS - 1];
    const int left = BLOCK_ID_X * row_block * row_tile, y = BLOCK_ID_Y, pitch = size + TAPS - 1;
#pragma unroll
    for (int t = 0; t <= row_tile; ++t) {
        const int x = t * row_block + THREAD_ID_X;
        if (x < row_block * row_tile + TAPS - 1) pixels[x] = image[y * pitch + min(left + x, pitch - 1)];
    }
    BARRIER();
#pragma unroll
    for (int t = 0; t < row_tile; ++t) {
        const int x = t * row_block + THREAD_ID_X;
        float sum = 0;
#pragma unroll
        for (int k = 0; k < TAPS; ++k) sum += WEIGHT(k) * pixels[x + k];
        if (left + x < size) between[y * size + left + x] = sum;
    }
}

KERNEL void blur_columns(GLOBAL float* RESTRICT out, GLOBAL const float* RESTRICT between, int size) {
    const int x = GLOBAL_ID_X, top = BLOCK_ID_Y * column_tile;
    if (x >= size) return;
    float pixels[column_tile + TAPS - 1];
#pragma unroll
    for (int k = 0; k < column_tile + TAPS - 1; ++k)
        pixels[k] = between[min(top + k, size + TAPS - 2) * size + x];
#pragma unroll
    for (int t = 0; t < column_tile; ++t) {
        float sum = 0;
#pragma unroll
        for (int k = 0; k < TAPS; ++k) sum += WEIGHT(k) * pixels[t + k];
        if (top + t < size) out[(top + t) * size + x] = sum;
    }
}
