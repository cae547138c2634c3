#include "tutti_prelude.h"

// A body is its position and its mass. The bodies pass through shared memory a block at a time.
KERNEL void potential_of(GLOBAL float* RESTRICT potential, GLOBAL const float4* RESTRICT bodies, int count) {
    SHARED float4 others[block_size_x];
    const int first = BLOCK_ID_X * block_size_x * per_thread + THREAD_ID_X;
    float4 own[per_thread];
    float sums[per_thread];
#pragma unroll
    for (int k = 0; k < per_thread; ++k) {
        own[k] = bodies[min(first + k * block_size_x, count - 1)];
        sums[k] = 0;
    }
    for (int j = THREAD_ID_X, done = 0; done < count; j += block_size_x, done += block_size_x) {
        others[THREAD_ID_X] = j < count ? bodies[j] : MAKE_VECTOR(float4, 0.0f, 0.0f, 0.0f, 0.0f);
        BARRIER();
#pragma unroll 8
        for (int m = 0; m < block_size_x; ++m) {
            const float4 other = others[m];
#pragma unroll
            for (int k = 0; k < per_thread; ++k) {
                const float x = other.x - own[k].x, y = other.y - own[k].y, z = other.z - own[k].z;
                sums[k] += other.w / sqrt(x * x + y * y + z * z + 0.01f);
            }
        }
        BARRIER();
    }
#pragma unroll
    for (int k = 0; k < per_thread; ++k) {
        if (first + k * block_size_x < count) potential[first + k * block_size_x] = sums[k];
    }
}
