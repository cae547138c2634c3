#include "tutti_prelude.h"

#define CHUNK (block_size_x * per_thread)

// The sum of `own` over the threads up to this one. The block's total is then last in `work`.
DEVICE int scan_block(SHARED_POINTER int* work, int own) {
    work[THREAD_ID_X] = own;
    BARRIER();
    for (int span = 1; span < block_size_x; span *= 2) {
        if (THREAD_ID_X >= span) own += work[THREAD_ID_X - span];
        BARRIER();
        work[THREAD_ID_X] = own;
        BARRIER();
    }
    return own;
}

KERNEL void LAUNCH_BOUNDS(block_size_x, 1, 1)
    total_chunks(GLOBAL int* RESTRICT totals, GLOBAL const int* RESTRICT x, int count) {
    SHARED int work[block_size_x];
    int sum = 0;
#pragma unroll
    for (int k = 0; k < per_thread; ++k) {
        const int i = BLOCK_ID_X * CHUNK + k * block_size_x + THREAD_ID_X;
        sum += i < count ? x[i] : 0;
    }
    sum = scan_block(work, sum);
    if (THREAD_ID_X == block_size_x - 1) totals[BLOCK_ID_X] = sum;
}

// One block replaces each total by the sum of those before it.
KERNEL void LAUNCH_BOUNDS(block_size_x, 1, 1) scan_totals(GLOBAL int* totals, int count) {
    SHARED int work[block_size_x];
    const int chunks = (count + CHUNK - 1) / CHUNK;
    int carried = 0;
    for (int first = 0; first < chunks; first += block_size_x) {
        const int i = first + THREAD_ID_X;
        const int own = i < chunks ? totals[i] : 0;
        const int before = carried + scan_block(work, own) - own;
        if (i < chunks) totals[i] = before;
        carried += work[block_size_x - 1];
        BARRIER();
    }
}

KERNEL void LAUNCH_BOUNDS(block_size_x, 1, 1)
    scan_chunks(GLOBAL int* RESTRICT sums, GLOBAL const int* RESTRICT totals, GLOBAL const int* RESTRICT x,
                int count) {
    SHARED int work[block_size_x];
    SHARED int chunk[CHUNK];
    const int first = BLOCK_ID_X * CHUNK;
#pragma unroll
    for (int k = 0; k < per_thread; ++k) {
        const int i = k * block_size_x + THREAD_ID_X;
        chunk[i] = first + i < count ? x[first + i] : 0;
    }
    BARRIER();
    int own = 0;
    for (int k = 0; k < per_thread; ++k) own += chunk[THREAD_ID_X * per_thread + k];
    int sum = totals[BLOCK_ID_X] + scan_block(work, own) - own;
    for (int k = 0; k < per_thread; ++k) {
        sum += chunk[THREAD_ID_X * per_thread + k];
        chunk[THREAD_ID_X * per_thread + k] = sum;
    }
    BARRIER();
#pragma unroll
    for (int k = 0; k < per_thread; ++k) {
        const int i = k * block_size_x + THREAD_ID_X;
        if (first + i < count) sums[first + i] = chunk[i];
    }
}
