#include "tutti_prelude.h"

KERNEL void transpose(GLOBAL float* RESTRICT out, GLOBAL const float* RESTRICT matrix, int size) {
    const int x = GLOBAL_ID_X, y = GLOBAL_ID_Y;
    if (x < size && y < size) out[x * size + y] = matrix[y * size + x];
}
