#include "cli/device_options.h"

namespace tutti {

void DeviceOptions::declare(Options& options) {
    options.add("--backend", &backend, "cuda, opencl or host; default: the job's first that has a device");
    options.add("--platform", &platform, "Only OpenCL platforms with this in their name");
    options.add("--device", &device, "Only the device with this number, or those with this in their name");
    options.add("--compile-only", &compile_only, "This rank drives no device, and compiles for the others");
}

DeviceFilter DeviceOptions::filter() const {
    const std::optional<Backend> chosen = parse_backend(backend);
    if (!backend.empty() && (!chosen || *chosen == Backend::replay)) {
        throw InputError("--backend takes cuda, opencl or host, not '" + backend + "'");
    }
    return {chosen, platform, device, compile_only};
}

}  // namespace tutti
