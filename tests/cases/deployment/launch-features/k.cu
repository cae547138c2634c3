#include <cooperative_groups.h>
#include <cuda.h>

__constant__ float gain[1];

// Each block copies one row of 16 into dynamic shared memory.
__device__ void scale_row(float* y, const CUtensorMap* x, int row) {
    extern __shared__ __align__(128) float box[];
    const unsigned to = __cvta_generic_to_shared(box), barrier = to + 64;
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
                 "mbarrier.arrive.expect_tx.shared.b64 _, [%0], 64;"
                 "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%1], [%2, {0, %3}], [%0];"
                 "{ .reg .pred p; w: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra w; }"
                 ::"r"(barrier), "r"(to), "l"(x), "r"(row) : "memory");
    for (int k = 0; k < 16; ++k) y[16 * row + k] = gain[0] * box[k] + cooperative_groups::this_cluster().num_blocks();
}

__global__ void by_value(float* y, const __grid_constant__ CUtensorMap x) { scale_row(y, &x, blockIdx.x); }
__global__ void by_pointer(float* y, const CUtensorMap* x) { scale_row(y, x, 2 + blockIdx.x); }
