#include "tutti_prelude.h"

#ifndef TUTTI_OPENCL
extern __shared__ int bins[];
#define BINS_ARGUMENT
#else
#define BINS_ARGUMENT , __local int* bins
#endif

// Row y of the grid counts the values in window y.
KERNEL void LAUNCH_BOUNDS(block_size_x, 1, 1)
    histogram(GLOBAL int* counts, GLOBAL const ushort* RESTRICT data, int count BINS_ARGUMENT) {
    const int lowest = BLOCK_ID_Y * window;
    for (int k = THREAD_ID_X; k < window; k += block_size_x) bins[k] = 0;
    BARRIER();
    for (int i = GLOBAL_ID_X; i < count; i += GRID_DIM_X * block_size_x) {
        const int k = data[i] - lowest;
        if (k >= 0 && k < window) ATOMIC_ADD(&bins[k], 1);
    }
    BARRIER();
    for (int k = THREAD_ID_X; k < window; k += block_size_x) {
        if (bins[k] != 0) ATOMIC_ADD(&counts[lowest + k], bins[k]);
    }
}

KERNEL void plain_histogram(GLOBAL int* counts, GLOBAL const ushort* data, int count BINS_ARGUMENT) {
    if (GLOBAL_ID_X < count) ATOMIC_ADD(&counts[data[GLOBAL_ID_X]], 1);
}
