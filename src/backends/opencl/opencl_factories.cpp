#include "backends/factories.h"
#include "backends/opencl/opencl_compiler.h"
#include "backends/opencl/opencl_device.h"
#include "backends/opencl/opencl_guest.h"
#include "backends/opencl/opencl_inspector.h"

namespace tutti::detail {

BackendFactories opencl_factories() {
    return {.list_devices = list_opencl_devices,
            .open_device = [](const DeviceInfo& info, Language) { return open_opencl_device(info); },
            .make_compiler = [](Language, const std::string&) { return make_opencl_compiler(); },
            .identify_compilers = [](Language) { return std::vector<CompilerIdentity>(); },
            .inspector = &opencl::inspector,
            .open_guest = open_opencl_guest};
}

}  // namespace tutti::detail
