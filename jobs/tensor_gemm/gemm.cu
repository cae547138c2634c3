// c = a * transpose(b). One warp fetches tiles into a ring of buffers, and two warpgroups multiply them.
// Blocks stay resident and walk over the tiles of c. Those of a cluster share each tile of b.
#include <cuda.h>
#include <cuda_fp16.h>

#include "wgmma.cuh"

constexpr int tile_m = 128, tile_k = 64, multipliers = 256;
constexpr int a_bytes = 2 * tile_m * tile_k, b_bytes = 2 * tile_n * tile_k;

__device__ inline void wait_for(unsigned barrier, unsigned parity) {
    asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra again; }"
                 ::"r"(barrier), "r"(parity) : "memory");
}

__device__ inline void arrive_in_block(unsigned barrier, unsigned block) {
    asm volatile("{ .reg .b32 far; mapa.shared::cluster.u32 far, %0, %1; mbarrier.arrive.shared::cluster.b64 _, [far]; }"
                 ::"r"(barrier), "r"(block) : "memory");
}

__device__ inline void fetch(unsigned to, const CUtensorMap& from, int row, int column, unsigned barrier) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                 ::"r"(to), "l"(&from), "r"(column), "r"(row), "r"(barrier) : "memory");
}

__device__ inline void fetch_for_all(unsigned to, const CUtensorMap& from, int row, int column, unsigned barrier) {
    if (cluster_size == 1) return fetch(to, from, row, column, barrier);
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
                 " [%0], [%1, {%2, %3}], [%4], %5;"
                 ::"r"(to), "l"(&from), "r"(column), "r"(row), "r"(barrier), "h"((short)((1 << cluster_size) - 1)) : "memory");
}

__device__ inline void sync_cluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

// Neighbouring tiles lie in a band of rows, so that they find each other's data in L2.
__device__ inline int2 corner_of(int tile, int n) {
    const int in_band = band_rows * (n / tile_n);
    const int row = tile / in_band * band_rows + tile % band_rows;
    return make_int2(tile % in_band / band_rows * tile_n, (row * cluster_size + blockIdx.x % cluster_size) * tile_m);
}

// A thread holds pairs of columns. Four neighbours trade them, so that each stores 16 bytes at once.
__device__ inline void store_rows(__half* corner, const float (&sums)[tile_n / 2], int n) {
    const int lane = threadIdx.x % 4;
#pragma unroll
    for (int part = 0; part < tile_n / 16; ++part) {
        const int lower = part % 2, first = part / 2 * 16 + lower * 2;
        unsigned pairs[4];
#pragma unroll
        for (int k = 0; k < 4; ++k) {
            const __half2 pair = __floats2half2_rn(sums[first + 4 * k], sums[first + 4 * k + 1]);
            pairs[k] = reinterpret_cast<const unsigned&>(pair);
        }
#pragma unroll
        for (int bit = 1; bit <= 2; ++bit) {
#pragma unroll
            for (int k = 0; k < 4; ++k) {
                if (k & bit) continue;
                const unsigned got = __shfl_xor_sync(~0u, lane & bit ? pairs[k] : pairs[k + bit], bit);
                pairs[k] = lane & bit ? got : pairs[k];
                pairs[k + bit] = lane & bit ? pairs[k + bit] : got;
            }
        }
        *reinterpret_cast<uint4*>(corner + lower * 8 * n + part / 2 * 32 + lane * 8) =
            make_uint4(pairs[0], pairs[1], pairs[2], pairs[3]);
    }
}

__global__ void __launch_bounds__(multipliers + 32)
gemm(__half* c, const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, int n) {
    extern __shared__ char room[];
    const unsigned ring = (static_cast<unsigned>(__cvta_generic_to_shared(room)) + 1023) / 1024 * 1024;
    const unsigned filled = ring + buffers * (a_bytes + b_bytes), emptied = filled + 8 * buffers;
    if (threadIdx.x < buffers) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(filled + 8 * threadIdx.x));
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(emptied + 8 * threadIdx.x), "r"(2 * cluster_size));
        asm volatile("fence.mbarrier_init.release.cluster;");
    }
    sync_cluster();

    const int tiles = n / (tile_m * cluster_size) * (n / tile_n);
    unsigned turn = 0;
    if (threadIdx.x == multipliers) {
        for (int tile = blockIdx.x / cluster_size; tile < tiles; tile += gridDim.x / cluster_size) {
            const int2 corner = corner_of(tile, n);
            const int share = blockIdx.x % cluster_size * (tile_n / cluster_size);
            for (int k = 0; k < n; k += tile_k, ++turn) {
                const unsigned slot = turn % buffers, to = ring + slot * (a_bytes + b_bytes), barrier = filled + 8 * slot;
                wait_for(emptied + 8 * slot, turn / buffers % 2 ^ 1);
                asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(a_bytes + b_bytes) : "memory");
                fetch(to, a, corner.y, k, barrier);
                fetch_for_all(to + a_bytes + share * 2 * tile_k, b, corner.x + share, k, barrier);
            }
        }
    } else if (threadIdx.x < multipliers) {
        const int half = threadIdx.x / 128, thread = threadIdx.x % 128;
        const auto release = [&](unsigned done) {
            if (thread < cluster_size) arrive_in_block(emptied + 8 * (done % buffers), thread);
        };
        for (int tile = blockIdx.x / cluster_size; tile < tiles; tile += gridDim.x / cluster_size) {
            float sums[tile_n / 2] = {};
            pin(sums);
            for (int k = 0; k < n; k += tile_k, ++turn) {
                const unsigned slot = turn % buffers, from = ring + slot * (a_bytes + b_bytes);
                wait_for(filled + 8 * slot, turn / buffers % 2);
                asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
                for (int at = 0; at < 2 * tile_k; at += 32)
                    multiply_add(sums, describe(from + half * a_bytes / 2 + at), describe(from + a_bytes + at));
                asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
                if (k > 0) release(turn - 1);
            }
            asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
            pin(sums);
            release(turn - 1);
            const int2 corner = corner_of(tile, n);
            const size_t row = corner.y + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
            store_rows(c + row * n + corner.x, sums, n);
        }
    }
    // No block may leave while another can still signal its barriers.
    sync_cluster();
}
