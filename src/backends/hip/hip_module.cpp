#include "backends/hip/hip_module.h"

#include <fmt/core.h>

#include "backends/hip/hip_driver.h"

namespace tutti::detail::hip {

HipModule::HipModule(const Binary& binary, gpu::Stream stream)
    : GpuModule(driver(), stream), kernels_(kernels_in(binary.image)) {
    load(binary);
}

std::vector<std::size_t> HipModule::parameter_sizes(const Launch& launch) const {
    const auto kernel = kernels_.find(name_of_entry(launch.entry));
    if (kernel == kernels_.end()) return {};
    check_argument_count(kernel->first, kernel->second.parameter_sizes.size(), launch);
    return kernel->second.parameter_sizes;
}

std::vector<std::string> HipModule::bind(const Launch& launch) const {
    std::vector<std::string> values = argument_values(launch);
    check_geometry(launch);
    if (const std::size_t threads = launch.grid[0] * launch.block[0]; threads > UINT32_MAX)
        gpu::refuse_launch(fmt::format("HIP takes fewer than 2^32 threads along an axis, not {}", threads));
    return values;
}

void HipModule::enqueue(const Launch& launch) const {
    std::vector<std::string> values = bind(launch);
    enqueue_on(stream(), launch, gpu::addresses_of(values).data());
}

void HipModule::enqueue_on(gpu::Stream queue, const Launch& launch, void** values) const {
    const auto& [grid, block] = std::tie(launch.grid, launch.block);
    const auto shared_bytes = static_cast<unsigned>(std::min<std::size_t>(launch.shared_bytes, UINT32_MAX));
    driver().check(driver().launch(function(launch.entry), grid[0], grid[1], grid[2], block[0], block[1],
                                   block[2], shared_bytes, queue, values, nullptr),
                   "the launch");
}

}  // namespace tutti::detail::hip
