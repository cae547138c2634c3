#include "backends/cuda/cuda_module.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "backends/cuda/cuda_buffer.h"

namespace tutti::detail::cuda {
namespace {

int function_attribute(CUfunction function, CUfunction_attribute which) {
    int value = 0;
    check(driver().cuFuncGetAttribute(&value, which, function), "reading a kernel's attributes");
    return value;
}

std::string value_of(const LaunchArgument& argument) {
    if (argument.buffer == nullptr) return argument.bytes;
    const std::uint64_t handle = static_cast<CudaBuffer*>(argument.buffer)->handle(argument.kind);
    return {reinterpret_cast<const char*>(&handle), sizeof handle};
}

[[noreturn]] void refuse_launch(const std::string& reason) {
    throw DeviceError(Status::launch_error, reason);
}

}  // namespace

CudaModule::CudaModule(const Binary& binary, CUstream stream) : stream_(stream), names_(binary.entries) {
    check(driver().cuModuleLoadData(module_.place(), binary.image.data()), "loading the program");
    for (const std::string& name : names_) {
        check(driver().cuModuleGetFunction(&functions_.emplace_back(), module_.get(), name.c_str()),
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
    return most;
}

void CudaModule::set_symbol(const std::string& name, std::string_view bytes) {
    CUdeviceptr address = 0;
    std::size_t size = 0;
    check(driver().cuModuleGetGlobal(&address, &size, module_.get(), name.c_str()),
          "finding the symbol " + name);
    if (size < bytes.size())
        refuse_launch(
            fmt::format("the symbol {} holds {} bytes, but the job gives {}", name, size, bytes.size()));
    check(driver().cuMemcpyHtoDAsync(address, bytes.data(), bytes.size(), stream_), "filling " + name);
    check(driver().cuStreamSynchronize(stream_), "filling " + name);
}

void CudaModule::allow_shared_memory(const Launch& launch) const {
    CUfunction function = functions_.at(launch.entry);
    constexpr auto limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    const int wanted = static_cast<int>(std::min<std::size_t>(launch.shared_bytes, INT_MAX));
    if (wanted <= function_attribute(function, limit)) return;
    check(driver().cuFuncSetAttribute(function, limit, wanted),
          fmt::format("asking for {} bytes of dynamic shared memory", launch.shared_bytes));
}

void CudaModule::check_signature(const Launch& launch, const std::vector<std::string>& values) const {
    if (driver().parameter_info == nullptr) return;
    std::vector<std::size_t> sizes;
    std::size_t offset = 0;
    std::size_t size = 0;
    // The first position that the driver refuses is the end of the list.
    while (driver().parameter_info(functions_[launch.entry], sizes.size(), &offset, &size) == CUDA_SUCCESS)
        sizes.push_back(size);
    const std::string& name = names_[launch.entry];
    check_argument_count(name, sizes.size(), launch);
    for (std::size_t k = 0; k < sizes.size(); ++k) {
        if (sizes[k] == values[k].size()) continue;
        refuse_launch(fmt::format("argument {} of {} has {} bytes, but '{}' has {}", k + 1, name, sizes[k],
                                  launch.arguments[k].name, values[k].size()));
    }
}

void CudaModule::enqueue(const Launch& launch) const {
    CUfunction function = functions_.at(launch.entry);
    std::vector<std::string> values(launch.arguments.size());
    std::vector<void*> addresses(values.size());
    std::ranges::transform(launch.arguments, values.begin(), value_of);
    std::ranges::transform(values, addresses.begin(), [](std::string& value) { return value.data(); });
    check_signature(launch, values);

    const auto& [grid, block] = std::tie(launch.grid, launch.block);
    const std::size_t most_threads = function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    if (block[0] * block[1] * block[2] > most_threads) {
        refuse_launch(
            fmt::format("the block is too large: the kernel's registers or launch bounds allow {} threads",
                        most_threads));
    }
    if (grid[0] > INT_MAX || grid[1] > USHRT_MAX || grid[2] > USHRT_MAX) {
        refuse_launch(fmt::format("a grid of {} x {} x {} blocks is too large", grid[0], grid[1], grid[2]));
    }
    check(driver().cuLaunchKernel(function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                  launch.shared_bytes, stream_, addresses.data(), nullptr),
          "the launch");
}

}  // namespace tutti::detail::cuda
