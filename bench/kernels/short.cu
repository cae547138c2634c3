// A few microseconds of streaming through the L2 cache.
extern "C" __global__ void scale(float* y, const float* x, int n) {
#pragma unroll
    for (int k = 0; k < items; ++k) {
        const int i = (blockIdx.x * items + k) * block_size_x + threadIdx.x;
        if (i < n) y[i] = 2.0f * x[i] + (IN_PLACE ? y[i] : 1.0f);
    }
}
