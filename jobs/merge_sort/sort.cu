#include "tutti_prelude.h"

// A bitonic sort of first_run keys in shared memory.
KERNEL void LAUNCH_BOUNDS(block_size_x, 1, 1) sort_runs(GLOBAL int* keys) {
    SHARED int run[first_run];
    GLOBAL int* own = keys + BLOCK_ID_X * first_run;
    for (int i = THREAD_ID_X; i < first_run; i += block_size_x) run[i] = own[i];
    BARRIER();
    for (int length = 2; length <= first_run; length *= 2) {
        for (int span = length / 2; span > 0; span /= 2) {
            for (int pair = THREAD_ID_X; pair < first_run / 2; pair += block_size_x) {
                const int i = 2 * pair - (pair & (span - 1));
                const int low = min(run[i], run[i + span]), high = max(run[i], run[i + span]);
                run[i] = (i & length) == 0 ? low : high;
                run[i + span] = (i & length) == 0 ? high : low;
            }
            BARRIER();
        }
    }
    for (int i = THREAD_ID_X; i < first_run; i += block_size_x) own[i] = run[i];
}

// Each thread finds by bisection where its part of the output starts in the two runs, and merges from there.
KERNEL void merge_runs(GLOBAL const int* RESTRICT keys, GLOBAL int* RESTRICT spare, int level, int count) {
    const int length = first_run << level, first = GLOBAL_ID_X * per_thread;
    if (first >= count) return;
    const int before = first & (2 * length - 1);
    GLOBAL const int* a = keys + first - before;
    GLOBAL const int* b = a + length;
    int i = max(0, before - length), end = min(before, length);
    while (i < end) {
        const int middle = (i + end) / 2;
        if (a[middle] <= b[before - 1 - middle]) {
            i = middle + 1;
        } else {
            end = middle;
        }
    }
    int j = before - i;
    for (int k = 0; k < per_thread; ++k) {
        const bool from_a = j == length || (i < length && a[i] <= b[j]);
        spare[first + k] = from_a ? a[i++] : b[j++];
    }
}
