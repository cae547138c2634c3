#include "tutti_prelude.h"

#define THREADS (block_size_x * block_size_y)
#define ROWS (block_size_y * tile_y)
#define COLUMNS (block_size_x * tile_x)
#define A_LOADS (ROWS * tile_k / 4 / THREADS)
#define B_LOADS (COLUMNS * tile_k / 4 / THREADS)

#ifdef TUTTI_CUDA
#define BOUNDS __launch_bounds__(THREADS, blocks_per_sm)
#else
#define BOUNDS LAUNCH_BOUNDS(block_size_x, block_size_y, 1)
#endif

#define UNPACK(array, first, stride, vector)  \
    (array)[first] = (vector).x;              \
    (array)[first + stride] = (vector).y;     \
    (array)[first + 2 * stride] = (vector).z; \
    (array)[first + 3 * stride] = (vector).w

// C = A B for square matrices in row order, read and written four floats at a time.
KERNEL void BOUNDS matmul(GLOBAL float4* RESTRICT c, GLOBAL const float4* RESTRICT a,
                          GLOBAL const float4* RESTRICT b, int size) {
    // A is stored transposed, with padding against bank conflicts.
    SHARED float4 a_tile[buffers][tile_k][ROWS / 4 + 1];
    SHARED float4 b_tile[buffers][tile_k][COLUMNS / 4];

    // A warp covers 8 x 4 threads, so that it reads few different words of both tiles.
    const uint thread = THREAD_ID_Y * block_size_x + THREAD_ID_X;
    const uint x = thread / 32 % (block_size_x / 8) * 8 + thread % 8;
    const uint y = thread / 32 / (block_size_x / 8) * 4 + thread % 32 / 8;
    const int pitch = size / 4;
    a += BLOCK_ID_Y * ROWS * pitch;
    b += BLOCK_ID_X * (COLUMNS / 4);
    c += BLOCK_ID_Y * ROWS * pitch + BLOCK_ID_X * (COLUMNS / 4);

    float sums[tile_y][tile_x] = {{0.0f}};
    float4 a_next[A_LOADS];
    float4 b_next[B_LOADS];
    int buffer = 0;

    // Each turn fetches the next tiles while it multiplies the current ones. The first only fetches.
    for (int next = 0; next <= size; next += tile_k) {
        if (next < size) {
#pragma unroll
            for (int k = 0; k < A_LOADS; ++k) {
                const uint i = thread + k * THREADS;
                a_next[k] = a[i / (tile_k / 4) * pitch + next / 4 + i % (tile_k / 4)];
            }
#pragma unroll
            for (int k = 0; k < B_LOADS; ++k) {
                const uint i = thread + k * THREADS;
                b_next[k] = b[(next + i / (COLUMNS / 4)) * pitch + i % (COLUMNS / 4)];
            }
        }
        if (next > 0) {
#pragma unroll
            for (int k = 0; k < tile_k; ++k) {
                float a_part[tile_y];
                float b_part[tile_x];
#pragma unroll
                for (int i = 0; i < tile_y / 4; ++i) {
                    const float4 four = a_tile[buffer][k][i * block_size_y + y];
                    UNPACK(a_part, 4 * i, 1, four);
                }
#pragma unroll
                for (int j = 0; j < tile_x / 4; ++j) {
                    const float4 four = b_tile[buffer][k][j * block_size_x + x];
                    UNPACK(b_part, 4 * j, 1, four);
                }
#pragma unroll
                for (int i = 0; i < tile_y; ++i) {
#pragma unroll
                    for (int j = 0; j < tile_x; ++j) sums[i][j] += a_part[i] * b_part[j];
                }
            }
        }
#if buffers == 1
        BARRIER();
#else
        buffer ^= 1;
#endif
        if (next < size) {
#pragma unroll
            for (int k = 0; k < A_LOADS; ++k) {
                const uint i = thread + k * THREADS;
                SHARED_POINTER float* column = (SHARED_POINTER float*)a_tile[buffer][i % (tile_k / 4) * 4];
                UNPACK(column, i / (tile_k / 4), (ROWS + 4), a_next[k]);
            }
#pragma unroll
            for (int k = 0; k < B_LOADS; ++k) {
                const uint i = thread + k * THREADS;
                b_tile[buffer][i / (COLUMNS / 4)][i % (COLUMNS / 4)] = b_next[k];
            }
        }
        BARRIER();
    }

#pragma unroll
    for (int i = 0; i < tile_y; ++i) {
        const int row = (i / 4 * block_size_y + y) * 4 + i % 4;
#pragma unroll
        for (int j = 0; j < tile_x; j += 4) {
            c[row * pitch + j / 4 * block_size_x + x] =
                MAKE_VECTOR(float4, sums[i][j], sums[i][j + 1], sums[i][j + 2], sums[i][j + 3]);
        }
    }
}
