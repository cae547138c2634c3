// A small kernel whose compile time goes almost all to its headers.
#include <cooperative_groups.h>
#include <cuda_fp16.h>

extern "C" __global__ void __launch_bounds__(block_size_x) pair_sums(float* out, const __half* in, int n) {
    const auto warp = cooperative_groups::tiled_partition<32>(cooperative_groups::this_thread_block());
#pragma unroll
    for (int k = 0; k < items; ++k) {
        const int i = strided ? (blockIdx.x * items + k) * block_size_x + threadIdx.x
                              : (k * gridDim.x + blockIdx.x) * block_size_x + threadIdx.x;
        const float value = i < n ? __half2float(in[i]) : 0.0f;
        const float sum = value + warp.shfl_xor(value, 1);
        if (i < n) out[i] = sum;
    }
}
