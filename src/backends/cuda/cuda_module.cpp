#include "backends/cuda/cuda_module.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "backends/cuda/cuda_tensor_map.h"

namespace tutti::detail::cuda {
namespace {

using gpu::volume;

int function_attribute(CUfunction function, CUfunction_attribute which) {
    int value = 0;
    check(driver().cuFuncGetAttribute(&value, which, function), "reading a kernel's attributes");
    return value;
}

void require_resident_grid(CUfunction function, const Launch& launch) {
    CUdevice device = 0;
    int multiprocessors = 0;
    int blocks_on_each = 0;
    const std::string action = "sizing a cooperative launch";
    check(driver().cuCtxGetDevice(&device), action);
    check(driver().cuDeviceGetAttribute(&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device),
          action);
    check(driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(
              &blocks_on_each, function, static_cast<int>(volume(launch.block)), launch.shared_bytes),
          action);
    if (volume(launch.grid) <= static_cast<std::size_t>(multiprocessors) * blocks_on_each) return;
    gpu::refuse_launch(
        fmt::format("the launch is cooperative, so its {} blocks must all run at once, but only {} fit on "
                    "each of {} multiprocessors",
                    volume(launch.grid), blocks_on_each, multiprocessors));
}

}  // namespace

CudaModule::CudaModule(const Binary& binary, gpu::Stream stream)
    : GpuModule(common_calls(), stream), cooperative_names_(binary.cooperative_entries) {
    if (TritonImage::is_one(binary.image)) {
        for (const TritonImage::Kernel& kernel : triton_.emplace(binary.image).kernels())
            load(kernel.cubin, {kernel.name});
        return;
    }
    load(binary);
}

Resources CudaModule::resources() const {
    Resources most = GpuModule::resources();
    if (triton_) most.shared_bytes += triton_->most_shared_bytes();
    return most;
}

void CudaModule::prepare(const Launch& planned) {
    if (triton_) triton_->reserve_scratch(planned);
    const Launch launch = as_launched(planned);
    CUfunction function = kernel(launch.entry);
    constexpr auto limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    const int wanted = static_cast<int>(std::min<std::size_t>(launch.shared_bytes, INT_MAX));
    if (wanted > function_attribute(function, limit)) {
        check(driver().cuFuncSetAttribute(function, limit, wanted),
              fmt::format("asking for {} bytes of dynamic shared memory", launch.shared_bytes));
    }
    constexpr auto carveout = CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT;
    if (launch.carveout != function_attribute(function, carveout))
        check(driver().cuFuncSetAttribute(function, carveout, launch.carveout), "setting the carve-out");
    constexpr std::size_t largest_portable_cluster = 8;
    if (volume(launch.cluster) > largest_portable_cluster) {
        check(driver().cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1),
              "allowing large clusters");
    }
    upload_tensor_maps(launch);
}

std::vector<std::size_t> CudaModule::parameter_sizes(const Launch& launch) const {
    if (driver().parameter_info == nullptr) return {};
    std::vector<std::size_t> sizes;
    std::size_t offset = 0;
    std::size_t size = 0;
    // The first position that the driver refuses is the end of the list.
    while (driver().parameter_info(kernel(launch.entry), sizes.size(), &offset, &size) == CUDA_SUCCESS)
        sizes.push_back(size);
    check_argument_count(name_of_entry(launch.entry), sizes.size(), launch);
    return sizes;
}

void CudaModule::upload_tensor_maps(const Launch& launch) {
    for (std::size_t k = 0; k < launch.arguments.size(); ++k) {
        const LaunchArgument& argument = launch.arguments[k];
        if (!argument.tensor_map) continue;
        const std::vector<std::size_t> sizes = parameter_sizes(launch);
        if (sizes.empty() || sizes[k] != sizeof(CUdeviceptr)) continue;
        const std::string bytes = encode_tensor_map(argument, *argument.tensor_map);
        Owned<CUdeviceptr>& copy = tensor_maps_.try_emplace(bytes, driver().cuMemFree).first->second;
        if (copy.get() != 0) continue;
        check(driver().cuMemAlloc(copy.place(), bytes.size()), "allocating a tensor map");
        check(driver().cuMemcpyHtoDAsync(copy.get(), bytes.data(), bytes.size(),
                                         static_cast<CUstream>(stream())),
              "writing a tensor map");
        check(driver().cuStreamSynchronize(static_cast<CUstream>(stream())), "writing a tensor map");
    }
}

std::string CudaModule::value_of(const LaunchArgument& argument, std::size_t size) const {
    if (!argument.tensor_map) return GpuModule::value_of(argument, size);
    const std::string bytes = encode_tensor_map(argument, *argument.tensor_map);
    return size == sizeof(CUdeviceptr) ? gpu::bytes_of_handle(tensor_maps_.at(bytes).get()) : bytes;
}

std::vector<CUlaunchAttribute> CudaModule::attributes_of(const Launch& launch) const {
    std::vector<CUlaunchAttribute> attributes;
    if (launch.cooperative || std::ranges::count(cooperative_names_, name_of_entry(launch.entry)) > 0) {
        require_resident_grid(kernel(launch.entry), launch);
        attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE});
        attributes.back().value.cooperative = 1;
    }
    if (volume(launch.cluster) > 1) {
        attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION});
        auto& cluster = attributes.back().value.clusterDim;
        cluster.x = launch.cluster[0];
        cluster.y = launch.cluster[1];
        cluster.z = launch.cluster[2];
    }
    if (triton_) triton_->add_attributes(launch, attributes);
    return attributes;
}

BoundLaunch CudaModule::bind(const Launch& planned) const {
    const Launch launch = as_launched(planned);
    CUfunction function = kernel(launch.entry);
    std::vector<std::string> values = argument_values(launch);
    check_geometry(launch);

    const auto& [grid, block] = std::tie(launch.grid, launch.block);
    std::vector<CUlaunchAttribute> attributes = attributes_of(launch);
    const auto narrow = [](std::size_t count) { return static_cast<unsigned>(count); };
    const CUlaunchConfig settings{narrow(grid[0]),
                                  narrow(grid[1]),
                                  narrow(grid[2]),
                                  narrow(block[0]),
                                  narrow(block[1]),
                                  narrow(block[2]),
                                  narrow(launch.shared_bytes),
                                  static_cast<CUstream>(stream()),
                                  attributes.data(),
                                  narrow(attributes.size())};
    return {function, std::move(values), std::move(attributes), settings};
}

void CudaModule::enqueue(const Launch& launch) const {
    BoundLaunch bound = bind(launch);
    std::vector<void*> addresses = gpu::addresses_of(bound.values);
    check(driver().cuLaunchKernelEx(&bound.settings, bound.function, addresses.data(), nullptr),
          "the launch");
}

}  // namespace tutti::detail::cuda
