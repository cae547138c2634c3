#include "backends/gpu/gpu_module.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "backends/gpu/gpu_buffer.h"

namespace tutti::detail::gpu {

std::string bytes_of_handle(std::uint64_t handle) {
    return {reinterpret_cast<const char*>(&handle), sizeof handle};
}

std::vector<void*> addresses_of(std::vector<std::string>& values) {
    std::vector<void*> addresses(values.size());
    std::ranges::transform(values, addresses.begin(), [](std::string& value) { return value.data(); });
    return addresses;
}

void refuse_launch(const std::string& reason) { throw DeviceError(Status::launch_error, reason); }

void GpuModule::load(const std::string& image, const std::vector<std::string>& names) {
    Owned<void*>& module = modules_.emplace_back(api_.unload_module);
    api_.check(api_.load_module(module.place(), image.data()), "loading the program");
    for (const std::string& name : names) {
        names_.push_back(name);
        api_.check(api_.find_function(&functions_.emplace_back(), module.get(), name.c_str()),
                   "finding " + name);
    }
}

void GpuModule::load(const Binary& binary) {
    load(binary.image, binary.entries);
    variables_ = ElfImage(binary.image).variables();
}

int GpuModule::attribute(Function function, FunctionAttribute which) const {
    int value = 0;
    api_.check(api_.function_attribute(&value, which, function), "reading a kernel's attributes");
    return value;
}

Resources GpuModule::resources() const {
    Resources most;
    for (Function function : functions_) {
        most.registers = std::max(most.registers, attribute(function, registers));
        most.spill_bytes = std::max(most.spill_bytes, attribute(function, local_bytes));
        most.shared_bytes = std::max(most.shared_bytes, attribute(function, static_shared_bytes));
    }
    return most;
}

Address GpuModule::symbol_address(const std::string& name, std::size_t bytes) const {
    Address address = 0;
    std::size_t size = 0;
    const auto variable = variables_.find(name);
    const std::string& symbol = variable == variables_.end() ? name : variable->second.name;
    api_.check(api_.find_variable(&address, &size, modules_.front().get(), symbol.c_str()),
               "finding the symbol " + name);
    if (size < bytes)
        refuse_launch(fmt::format("the symbol {} holds {} bytes, but the job gives {}", name, size, bytes));
    return address;
}

void GpuModule::set_symbol(const std::string& name, std::string_view bytes) {
    const Address address = symbol_address(name, bytes.size());
    api_.check(api_.copy_to_device(address, bytes.data(), bytes.size(), stream_), "filling " + name);
    api_.check(api_.wait_for_stream(stream_), "filling " + name);
}

std::string GpuModule::value_of(const LaunchArgument& argument, std::size_t /*size*/) const {
    if (argument.buffer == nullptr) return argument.bytes;
    return bytes_of_handle(static_cast<GpuBuffer*>(argument.buffer)->handle(argument.kind));
}

std::vector<std::string> GpuModule::argument_values(const Launch& launch) const {
    const std::vector<std::size_t> sizes = parameter_sizes(launch);
    std::vector<std::string> values;
    for (const LaunchArgument& argument : launch.arguments) {
        const std::size_t k = values.size();
        const std::string& value = values.emplace_back(value_of(argument, sizes.empty() ? 0 : sizes[k]));
        if (sizes.empty() || sizes[k] == value.size()) continue;
        refuse_launch(fmt::format("argument {} of {} has {} bytes, but '{}' has {}", k + 1,
                                  names_[launch.entry], sizes[k], argument.name, value.size()));
    }
    return values;
}

void GpuModule::check_geometry(const Launch& launch) const {
    const std::size_t allowed = attribute(function(launch.entry), most_threads);
    if (volume(launch.block) > allowed) {
        refuse_launch(fmt::format(
            "the block is too large: the kernel's registers or launch bounds allow {} threads", allowed));
    }
    const std::array<std::size_t, 3>& grid = launch.grid;
    if (grid[0] > INT_MAX || grid[1] > USHRT_MAX || grid[2] > USHRT_MAX)
        refuse_launch(fmt::format("a grid of {} x {} x {} blocks is too large", grid[0], grid[1], grid[2]));
}

}  // namespace tutti::detail::gpu
