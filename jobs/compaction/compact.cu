#include "tutti_prelude.h"

// A block gathers its numbers in shared memory, and then reserves their places with one global atomic.
KERNEL void keep_odd(GLOBAL int* RESTRICT kept, GLOBAL int* kept_count, GLOBAL const int* RESTRICT x,
                     int count) {
    SHARED int gathered[block_size_x * per_thread];
    SHARED int found;
    SHARED int start;
    if (THREAD_ID_X == 0) found = 0;
    BARRIER();
    int values[per_thread];
#pragma unroll
    for (int k = 0; k < per_thread; ++k) {
        const int i = (BLOCK_ID_X * per_thread + k) * block_size_x + THREAD_ID_X;
        values[k] = i < count ? x[i] : 0;
    }
#pragma unroll
    for (int k = 0; k < per_thread; ++k) {
        if (values[k] % 2 != 0) gathered[ATOMIC_ADD(&found, 1)] = values[k];
    }
    BARRIER();
    if (THREAD_ID_X == 0) start = ATOMIC_ADD(kept_count, found);
    BARRIER();
    for (int k = THREAD_ID_X; k < found; k += block_size_x) kept[start + k] = gathered[k];
}
