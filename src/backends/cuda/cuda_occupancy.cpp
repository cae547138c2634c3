#include "backends/cuda/cuda_occupancy.h"

#include <algorithm>

#include "backends/cuda/cuda_module.h"
#include "core/profile.h"

namespace tutti::detail::cuda {
namespace {

constexpr const char* finding_occupancy = "finding the occupancy";
constexpr int threads_in_warp = 32;

int multiprocessor_limit(CUdevice_attribute which) {
    CUdevice device = 0;
    int value = 0;
    check(driver().cuCtxGetDevice(&device), finding_occupancy);
    check(driver().cuDeviceGetAttribute(&value, which, device), finding_occupancy);
    return value;
}

int rounded_up(int count, int unit) { return (count + unit - 1) / unit * unit; }

/// The driver tells how many blocks fit, but not why. What the other causes do not explain is shared memory.
std::string what_limits(CUfunction function, int blocks, int warps_in_block, int most_warps) {
    if (blocks * warps_in_block == most_warps) return "nothing";
    if (blocks == most_warps / warps_in_block) return "block size";
    if (blocks == multiprocessor_limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR))
        return "block count";
    int registers = 0;
    check(driver().cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function), finding_occupancy);
    // A warp gets its registers in units of 256, from one quarter of the multiprocessor.
    const int in_quarter = multiprocessor_limit(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR) / 4;
    const int warps = 4 * (in_quarter / rounded_up(std::max(registers, 1) * threads_in_warp, 256));
    return blocks == warps / warps_in_block ? "registers" : "shared memory";
}

}  // namespace

NamedValues occupancy_of(const Launch& planned) {
    auto& module = *static_cast<CudaModule*>(planned.module);
    module.prepare(planned);
    const Launch launch = module.as_launched(planned);
    CUfunction function = module.kernel(launch.entry);
    const auto threads = static_cast<int>(launch.block[0] * launch.block[1] * launch.block[2]);
    int blocks = 0;
    check(
        driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, threads, launch.shared_bytes),
        finding_occupancy);
    if (blocks == 0) return {};
    const int warps_in_block = rounded_up(threads, threads_in_warp) / threads_in_warp;
    const int most_warps =
        multiprocessor_limit(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) / threads_in_warp;
    const auto grid = static_cast<double>(launch.grid[0] * launch.grid[1] * launch.grid[2]);
    return {{"dynamic_shared_bytes", static_cast<std::int64_t>(launch.shared_bytes)},
            {"occupancy", static_cast<double>(blocks * warps_in_block) / most_warps},
            {occupancy_limit_extra, what_limits(function, blocks, warps_in_block, most_warps)},
            {"waves", grid / blocks / multiprocessor_limit(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)}};
}

}  // namespace tutti::detail::cuda
