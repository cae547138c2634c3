#include "backends/cuda/cuda_module.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "backends/cuda/cuda_buffer.h"
#include "backends/cuda/cuda_tensor_map.h"

namespace tutti::detail::cuda {
namespace {

int function_attribute(CUfunction function, CUfunction_attribute which) {
    int value = 0;
    check(driver().cuFuncGetAttribute(&value, which, function), "reading a kernel's attributes");
    return value;
}

std::string bytes_of_handle(std::uint64_t handle) {
    return {reinterpret_cast<const char*>(&handle), sizeof handle};
}

std::size_t volume(const std::array<std::size_t, 3>& axes) { return axes[0] * axes[1] * axes[2]; }

[[noreturn]] void refuse_launch(const std::string& reason) {
    throw DeviceError(Status::launch_error, reason);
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
    refuse_launch(
        fmt::format("the launch is cooperative, so its {} blocks must all run at once, but only {} fit on "
                    "each of {} multiprocessors",
                    volume(launch.grid), blocks_on_each, multiprocessors));
}

}  // namespace

CudaModule::CudaModule(const Binary& binary, CUstream stream)
    : stream_(stream), cooperative_names_(binary.cooperative_entries) {
    if (TritonImage::is_one(binary.image)) {
        for (const TritonImage::Kernel& kernel : triton_.emplace(binary.image).kernels())
            load(kernel.cubin, {kernel.name});
        return;
    }
    load(binary.image, binary.entries);
    variables_ = Cubin(binary.image).variables();
}

void CudaModule::load(const std::string& cubin, const std::vector<std::string>& names) {
    Owned<CUmodule>& module = modules_.emplace_back(driver().cuModuleUnload);
    check(driver().cuModuleLoadData(module.place(), cubin.data()), "loading the program");
    for (const std::string& name : names) {
        names_.push_back(name);
        check(driver().cuModuleGetFunction(&functions_.emplace_back(), module.get(), name.c_str()),
              "finding " + name);
    }
}

Resources CudaModule::resources() const {
    Resources most;
    for (CUfunction function : functions_) {
        most.registers = std::max(most.registers, function_attribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS));
        most.spill_bytes =
            std::max(most.spill_bytes, function_attribute(function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES));
        most.shared_bytes =
            std::max(most.shared_bytes, function_attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES));
    }
    if (triton_) most.shared_bytes += triton_->most_shared_bytes();
    return most;
}

CUdeviceptr CudaModule::symbol_address(const std::string& name, std::size_t bytes) const {
    CUdeviceptr address = 0;
    std::size_t size = 0;
    const auto variable = variables_.find(name);
    const std::string& symbol = variable == variables_.end() ? name : variable->second.name;
    check(driver().cuModuleGetGlobal(&address, &size, modules_.front().get(), symbol.c_str()),
          "finding the symbol " + name);
    if (size < bytes)
        refuse_launch(fmt::format("the symbol {} holds {} bytes, but the job gives {}", name, size, bytes));
    return address;
}

void CudaModule::set_symbol(const std::string& name, std::string_view bytes) {
    const CUdeviceptr address = symbol_address(name, bytes.size());
    check(driver().cuMemcpyHtoDAsync(address, bytes.data(), bytes.size(), stream_), "filling " + name);
    check(driver().cuStreamSynchronize(stream_), "filling " + name);
}

void CudaModule::prepare(const Launch& planned) {
    if (triton_) triton_->reserve_scratch(planned);
    const Launch launch = as_launched(planned);
    CUfunction function = functions_.at(launch.entry);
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

/// None if the driver cannot tell.
std::vector<std::size_t> CudaModule::parameter_sizes(const Launch& launch) const {
    if (driver().parameter_info == nullptr) return {};
    std::vector<std::size_t> sizes;
    std::size_t offset = 0;
    std::size_t size = 0;
    // The first position that the driver refuses is the end of the list.
    while (driver().parameter_info(functions_[launch.entry], sizes.size(), &offset, &size) == CUDA_SUCCESS)
        sizes.push_back(size);
    check_argument_count(names_[launch.entry], sizes.size(), launch);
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
        check(driver().cuMemcpyHtoDAsync(copy.get(), bytes.data(), bytes.size(), stream_),
              "writing a tensor map");
        check(driver().cuStreamSynchronize(stream_), "writing a tensor map");
    }
}

std::vector<std::string> CudaModule::argument_values(const Launch& launch) const {
    const std::vector<std::size_t> sizes = parameter_sizes(launch);
    std::vector<std::string> values;
    for (const LaunchArgument& argument : launch.arguments) {
        const std::size_t k = values.size();
        std::string& value = values.emplace_back(argument.bytes);
        if (argument.tensor_map) {
            value = encode_tensor_map(argument, *argument.tensor_map);
            if (!sizes.empty() && sizes[k] == sizeof(CUdeviceptr))
                value = bytes_of_handle(tensor_maps_.at(value).get());
        } else if (argument.buffer != nullptr) {
            value = bytes_of_handle(static_cast<CudaBuffer*>(argument.buffer)->handle(argument.kind));
        }
        if (sizes.empty() || sizes[k] == value.size()) continue;
        refuse_launch(fmt::format("argument {} of {} has {} bytes, but '{}' has {}", k + 1,
                                  names_[launch.entry], sizes[k], argument.name, value.size()));
    }
    return values;
}

std::vector<CUlaunchAttribute> CudaModule::attributes_of(const Launch& launch) const {
    std::vector<CUlaunchAttribute> attributes;
    if (launch.cooperative || std::ranges::count(cooperative_names_, names_[launch.entry]) > 0) {
        require_resident_grid(functions_[launch.entry], launch);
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
    CUfunction function = functions_.at(launch.entry);
    std::vector<std::string> values = argument_values(launch);

    const auto& [grid, block] = std::tie(launch.grid, launch.block);
    const std::size_t most_threads = function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    if (volume(block) > most_threads) {
        refuse_launch(
            fmt::format("the block is too large: the kernel's registers or launch bounds allow {} threads",
                        most_threads));
    }
    if (grid[0] > INT_MAX || grid[1] > USHRT_MAX || grid[2] > USHRT_MAX) {
        refuse_launch(fmt::format("a grid of {} x {} x {} blocks is too large", grid[0], grid[1], grid[2]));
    }
    std::vector<CUlaunchAttribute> attributes = attributes_of(launch);
    const auto narrow = [](std::size_t count) { return static_cast<unsigned>(count); };
    const CUlaunchConfig settings{narrow(grid[0]),
                                  narrow(grid[1]),
                                  narrow(grid[2]),
                                  narrow(block[0]),
                                  narrow(block[1]),
                                  narrow(block[2]),
                                  narrow(launch.shared_bytes),
                                  stream_,
                                  attributes.data(),
                                  narrow(attributes.size())};
    return {function, std::move(values), std::move(attributes), settings};
}

void CudaModule::enqueue(const Launch& launch) const {
    BoundLaunch bound = bind(launch);
    std::vector<void*> addresses(bound.values.size());
    std::ranges::transform(bound.values, addresses.begin(), [](std::string& value) { return value.data(); });
    check(driver().cuLaunchKernelEx(&bound.settings, bound.function, addresses.data(), nullptr),
          "the launch");
}

}  // namespace tutti::detail::cuda
