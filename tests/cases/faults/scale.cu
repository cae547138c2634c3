// scale.cl for CUDA.
__global__ void scale(float *y, float *x, const int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
#define NOT_A_NUMBER __int_as_float(0x7fc00000)
#include "modes.inc"
}
