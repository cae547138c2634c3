#include "backends/device.h"

#include <fmt/core.h>
#include <sys/utsname.h>

#include "backends/host/host_device.h"
#include "backends/opencl/opencl_device.h"

#ifdef TUTTI_HAS_CUDA
#include "backends/cuda/cuda_device.h"
#endif

namespace tutti {

std::vector<DeviceInfo> list_devices(Backend backend) {
    if (backend == Backend::host) return {describe_host()};
    if (backend == Backend::opencl) return list_opencl_devices();
#ifdef TUTTI_HAS_CUDA
    return list_cuda_devices();
#else
    throw std::runtime_error("CUDA was left out of this build");
#endif
}

std::unique_ptr<Device> open_device(const DeviceInfo& info, Language language) {
    if (language == Language::opencl) return open_opencl_device(info);
#ifdef TUTTI_HAS_CUDA
    if (language == Language::cuda) return open_cuda_device(info);
    if (language == Language::cuda_host) return open_host_device(open_cuda_accelerator(info));
#endif
    return open_host_device(std::make_unique<Accelerator>());
}

void check_argument_count(const std::string& kernel, std::size_t taken, const Launch& launch) {
    if (taken == launch.arguments.size()) return;
    throw DeviceError(Status::launch_error, fmt::format("{} takes {} arguments, but the job passes {}",
                                                        kernel, taken, launch.arguments.size()));
}

std::string host_name() {
    utsname system{};
    if (::uname(&system) != 0) fail_with_errno("cannot read the host's name");
    return system.nodename;
}

}  // namespace tutti
