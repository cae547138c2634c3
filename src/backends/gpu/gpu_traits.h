#pragma once

#include "backends/traits.h"

namespace tutti::detail::gpu {

/// All but the launch bounds, which mean something else in each language.
inline KernelSpelling kernel_spelling() {
    return {
        .inlined = "static __device__ __forceinline__",
        .thread_id = "threadIdx.{1}",
        .block_id = "blockIdx.{1}",
        .barrier = "__syncthreads()",
        .shared_qualifiers = {"__shared__"},
        .index_variables = R"(    const uint3 threadIdx = {tutti.thread[0], tutti.thread[1], tutti.thread[2]};
    const uint3 blockIdx = {tutti.block[0], tutti.block[1], tutti.block[2]};
    const dim3 blockDim(tutti.block_size[0], tutti.block_size[1], tutti.block_size[2]);
    const dim3 gridDim(tutti.grid_size[0], tutti.grid_size[1], tutti.grid_size[2]);
    (void)threadIdx, (void)blockIdx, (void)blockDim, (void)gridDim;
)"};
}

}  // namespace tutti::detail::gpu
