#include <cuda_fp16.h>

__global__ void plain_gemm(__half* c, const __half* a, const __half* b, int n) {
    const size_t column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < n; ++k) sum += __half2float(a[row * n + k]) * __half2float(b[column * n + k]);
    c[row * n + column] = __float2half(sum);
}
