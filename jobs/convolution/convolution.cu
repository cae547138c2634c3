#include "tutti_prelude.h"

#define FILTER 15
#define BORDER (FILTER - 1)
#define BLOCK_WIDTH (block_size_x * tile_x)
#define BLOCK_HEIGHT (block_size_y * tile_y)

#ifndef TUTTI_OPENCL
__constant__ float weights[FILTER * FILTER];
#define WEIGHTS_ARGUMENT
#else
#define WEIGHTS_ARGUMENT __constant float *weights,
#endif

// A thread computes tile_y rows in a run, which share most of their input, of tile_x columns a block apart.
KERNEL void LAUNCH_BOUNDS(block_size_x, block_size_y, 1)
    convolution(GLOBAL float* RESTRICT out, GLOBAL const float* RESTRICT image, WEIGHTS_ARGUMENT int w,
                int h) {
    const int left = BLOCK_ID_X * BLOCK_WIDTH;
    const int top = BLOCK_ID_Y * BLOCK_HEIGHT;
    const int column = THREAD_ID_X;
    const int row = THREAD_ID_Y * tile_y;

#if use_shared
    SHARED float patch[BLOCK_HEIGHT + BORDER][BLOCK_WIDTH + BORDER + padding];
    for (int y = THREAD_ID_Y; y < BLOCK_HEIGHT + BORDER; y += block_size_y) {
        for (int x = THREAD_ID_X; x < BLOCK_WIDTH + BORDER; x += block_size_x) {
            const bool inside = top + y < h + BORDER && left + x < w + BORDER;
            patch[y][x] = inside ? image[(top + y) * (w + BORDER) + left + x] : 0.0f;
        }
    }
    BARRIER();
#define PIXEL(y, x, offset) patch[y][(x) + (offset)]
#else
#define PIXEL(y, x, offset) \
    image[min(top + (y), h + BORDER - 1) * (w + BORDER) + min(left + (x), w - 1) + (offset)]
#endif

    float sums[tile_y][tile_x] = {{0.0f}};
#pragma unroll
    for (int y = 0; y < tile_y + BORDER; ++y) {
#pragma unroll
        for (int fx = 0; fx < FILTER; ++fx) {
#pragma unroll
            for (int tx = 0; tx < tile_x; ++tx) {
                const float pixel = PIXEL(row + y, column + tx * block_size_x, fx);
#pragma unroll
                for (int ty = 0; ty < tile_y; ++ty) {
                    if (y >= ty && y - ty < FILTER) sums[ty][tx] += pixel * weights[(y - ty) * FILTER + fx];
                }
            }
        }
    }

#pragma unroll
    for (int ty = 0; ty < tile_y; ++ty) {
#pragma unroll
        for (int tx = 0; tx < tile_x; ++tx) {
            const int x = left + column + tx * block_size_x;
            const int y = top + row + ty;
            if (x < w && y < h) out[y * w + x] = sums[ty][tx];
        }
    }
}
