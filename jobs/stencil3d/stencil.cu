#include "tutti_prelude.h"

// The field has a halo of one cell on every side.
KERNEL void stencil(GLOBAL float* RESTRICT next, GLOBAL const float* RESTRICT field, int size) {
    const int x = GLOBAL_ID_X, y = GLOBAL_ID_Y, first_z = GLOBAL_ID_Z * tile_z;
    if (x >= size || y >= size || first_z >= size) return;
    const int row = size + 2, plane = row * row;
    GLOBAL const float* cell = field + (first_z + 1) * plane + (y + 1) * row + x + 1;
    float below = cell[-plane], centre = cell[0];
#pragma unroll
    for (int k = 0; k < tile_z; ++k) {
        if (first_z + k >= size) return;
        const float above = cell[plane];
        const float around = cell[-1] + cell[1] + cell[-row] + cell[row] + below + above;
        next[((first_z + k) * size + y) * size + x] = 0.4f * centre + 0.1f * around;
        below = centre;
        centre = above;
        cell += plane;
    }
}
