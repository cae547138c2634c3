#include "tutti_prelude.h"

DEVICE void store_block_sum(GLOBAL float* result, SHARED_POINTER float* sums, float own) {
    sums[THREAD_ID_X] = own;
    for (int span = block_size_x / 2; span > 0; span /= 2) {
        BARRIER();
        if (THREAD_ID_X < span) sums[THREAD_ID_X] += sums[THREAD_ID_X + span];
    }
    if (THREAD_ID_X == 0) *result = sums[0];
}

KERNEL void LAUNCH_BOUNDS(block_size_x, 1, 1)
    sum_vectors(GLOBAL float* RESTRICT partial, GLOBAL const float4* RESTRICT x, int vectors) {
    SHARED float sums[block_size_x];
    const int threads = GRID_DIM_X * block_size_x;
    float sum = 0;
#pragma unroll 1
    for (int i = GLOBAL_ID_X; i < vectors; i += loads * threads) {
        float4 values[loads];
#pragma unroll
        for (int k = 0; k < loads; ++k) values[k] = x[min(i + k * threads, vectors - 1)];
#pragma unroll
        for (int k = 0; k < loads; ++k) {
            sum +=
                i + k * threads < vectors ? (values[k].x + values[k].y) + (values[k].z + values[k].w) : 0.0f;
        }
    }
    store_block_sum(partial + BLOCK_ID_X, sums, sum);
}

KERNEL void LAUNCH_BOUNDS(block_size_x, 1, 1)
    sum_partials(GLOBAL float* RESTRICT total, GLOBAL const float* RESTRICT partial, int partials) {
    SHARED float sums[block_size_x];
    float sum = 0;
    for (int i = THREAD_ID_X; i < partials; i += block_size_x) sum += partial[i];
    store_block_sum(total, sums, sum);
}
