#include "tutti_prelude.h"

KERNEL void distances(GLOBAL float* RESTRICT out, GLOBAL const float* RESTRICT a,
                      GLOBAL const float* RESTRICT b, int points, int length) {
    const int x = GLOBAL_ID_X, y = GLOBAL_ID_Y;
    if (x >= points || y >= points) return;
    float sum = 0;
    for (int k = 0; k < length; ++k) {
        const float difference = a[y * length + k] - b[x * length + k];
        sum += difference * difference;
    }
    out[y * points + x] = sum;
}
