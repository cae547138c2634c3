#include "backends/opencl/opencl_module.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "backends/opencl/deferred_build.h"

namespace tutti::detail::opencl {

void Range::enqueue(cl_command_queue queue, cl_event* event) const {
    check(clEnqueueNDRangeKernel(queue, kernel.get(), 3, nullptr, global.data(), local.data(), 0, nullptr,
                                 event),
          "the launch");
}

OpenclModule::OpenclModule(cl_context context, cl_device_id device, const Binary& binary)
    : device_(device), entries_(binary.entries) {
    if (is_deferred(binary.image)) {
        program_ = build_deferred(context, device, binary.image);
        return;
    }
    const std::size_t size = binary.image.size();
    const auto* image = reinterpret_cast<const unsigned char*>(binary.image.data());
    program_ = create<BuiltProgram>("loading the program", clCreateProgramWithBinary, context, 1, &device,
                                    &size, &image, nullptr);
    check(clBuildProgram(program_.get(), 1, &device, "", nullptr, nullptr), "loading the program");
}

Resources OpenclModule::resources() const {
    Resources most;
    for (std::size_t entry = 0; entry < entries_.size(); ++entry)
        most.shared_bytes =
            std::max(most.shared_bytes, static_cast<std::int32_t>(local_bytes(instantiate(entry))));
    return most;
}

Range OpenclModule::bind(const Launch& launch) const {
    Range range{instantiate(launch.entry), {}, launch.block};
    std::ranges::transform(launch.grid, launch.block, range.global.begin(), std::multiplies<>());
    cl_kernel kernel = range.kernel.get();
    const std::string& name = entries_[launch.entry];
    check_argument_count(name, query<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS), launch);
    for (cl_uint k = 0; k < launch.arguments.size(); ++k) {
        const LaunchArgument& argument = launch.arguments[k];
        const bool is_local = argument.kind == LaunchArgument::Kind::local;
        range.sizes.push_back(is_local ? argument.local_bytes : argument.bytes.size());
        check(clSetKernelArg(kernel, k, range.sizes[k], is_local ? nullptr : argument.bytes.data()),
              fmt::format("passing '{}' as argument {} of {}", argument.name, k + 1, name));
    }
    const auto limit = query<cl_ulong>(clGetDeviceInfo, device_, CL_DEVICE_LOCAL_MEM_SIZE);
    if (const cl_ulong needed = local_bytes(range.kernel); needed > limit) {
        throw DeviceError(
            Status::launch_error,
            fmt::format("{} needs {} bytes of local memory, but the device has {}", name, needed, limit));
    }
    return range;
}

Kernel OpenclModule::instantiate(std::size_t entry) const {
    const std::string& name = entries_.at(entry);
    return create<Kernel>("finding " + name, clCreateKernel, program_.get(), name.c_str());
}

cl_ulong OpenclModule::local_bytes(const Kernel& kernel) const {
    return query<cl_ulong>(clGetKernelWorkGroupInfo, kernel.get(), device_, CL_KERNEL_LOCAL_MEM_SIZE);
}

}  // namespace tutti::detail::opencl
