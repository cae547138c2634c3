#include "cli/device_options.h"

#include <fmt/core.h>

namespace tutti {

std::optional<Backend> backend_option(const std::string& name) {
    if (name.empty()) return std::nullopt;
    if (const BackendTraits* traits = find_backend(name)) return traits->backend;
    throw InputError(fmt::format("--backend takes {}, not '{}'", backend_choices(), name));
}

void DeviceOptions::declare(Options& options) {
    options.add("--backend", &backend, backend_choices() + "; default: the job's first that has a device");
    options.add("--platform", &platform,
                fmt::format("Only {} platforms with this in their name",
                            backend_titles(&BackendTraits::has_platforms)));
    options.add("--device", &device, "Only the device with this number, or those with this in their name");
    options.add("--compile-only", &compile_only, "This rank drives no device, and compiles for the others");
}

DeviceFilter DeviceOptions::filter() const {
    return {backend_option(backend), platform, device, compile_only};
}

}  // namespace tutti
